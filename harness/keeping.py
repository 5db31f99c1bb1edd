"""Saves the harness's runs in a repository's run store."""

import time
from pathlib import Path

from agentlint.lint.repo.databases import run_store
from agentlint.lint.repo.repository import Repository
from agentlint.plugin import hookimpl
from agentlint.plugin.run import Run

# Each save redacts the whole run, so a fast one is saved less often than every step.
LEAST_WORK_PER_SAVE = 20


def keep_run(repository_root: Path, run: Run) -> str:
    """Save a run, redacted and without screenshots. Gives the id that it is kept under."""
    if not run.steps:
        return run.id
    with run_store(Repository(repository_root), "write") as store:
        run_id, _ = store.save(run)
        store.judge(run_id, "verifier", run.outcome)  # `save` passes over a run that has only gained its outcome
    return run_id


class Keeper:
    """Saves a run as it grows. Registered as a plugin, it keeps every run that finishes."""

    def __init__(self, repository_root: Path | str) -> None:
        self._root = Path(repository_root).resolve()
        self._due = 0.0
        self._unsaved: Run | None = None

    def on_progress(self, run: Run) -> None:
        self._unsaved = run
        if (started := time.monotonic()) >= self._due:
            self.flush()
            self._due = started + LEAST_WORK_PER_SAVE * (time.monotonic() - started)

    def flush(self) -> None:
        run, self._unsaved = self._unsaved, None
        if run:
            keep_run(self._root, run)

    @hookimpl
    def agentlint_run_finished(self, run: Run) -> None:
        self._unsaved = run
        self.flush()
