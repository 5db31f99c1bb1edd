"""Importing, as `runs import` and `refresh` both do it."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from agentlint.cli.output import count, paint, warn
from agentlint.cli.session import Session
from agentlint.lint.listing import git
from agentlint.lint.repository import Repository
from agentlint.runs.folder import STORE
from agentlint.runs.importing import Import, ImportReport
from agentlint.runs.labels import read_labels
from agentlint.runs.locate import agent_folders, discover, logs_under
from agentlint.runs.store import Store
from agentlint.runs.survival import judge_by_history

MAX_WARNINGS = 10


class Imported(NamedTuple):
    report: ImportReport
    outcomes: Counter[str]
    searched: bool

    @property
    def errors(self) -> list[str]:
        return self.report.errors

    def as_json(self) -> dict[str, Any]:
        saved = Counter(self.report.runs.values())
        return {
            "runs": len(self.report.runs),
            **{state: saved[state] for state in ("new", "updated", "unchanged")},
            "outcomes": {status: self.outcomes[status] for status in ("success", "failure", "unknown")},
            "labelled": self.report.labelled,
            "skipped_records": dict(self.report.skipped_records),
            "passed_over": self.report.passed_over,
            "warnings": self.report.warnings,
            "errors": self.errors,
        }

    def print(self) -> None:
        report = self.report
        for message in report.warnings[:MAX_WARNINGS]:
            warn(message)
        if len(report.warnings) > MAX_WARNINGS:
            warn(f"and {len(report.warnings) - MAX_WARNINGS} more")
        for message in self.errors:
            warn(message, "error")
        if report.runs:
            saved = _tally(Counter(report.runs.values()))
            click.echo(f"Read {count(len(report.runs), 'run')} ({saved}). Outcomes: {_tally(self.outcomes)}.")
        elif self.searched:
            folders = ", ".join(map(str, agent_folders().values()))
            click.echo(paint(f"Found no logs of this repository in {folders}. Name a file or folder to import it."))
        else:
            click.echo("Found no runs.")
        if skipped := report.skipped_records:
            click.echo(paint(f"Skipped {count(skipped.total(), 'record')}: {_tally(skipped)}."))
        if others := report.passed_over:
            click.echo(paint(f"Passed over {count(len(others), 'file')} with no run, such as {others[0]}."))


def import_runs(
    session: Session, store: Store, paths: Sequence[Path] = (), outcomes: Path | None = None, *, team: bool = False
) -> Imported:
    """Import the logs under `paths`, or with none, this repository's logs from the agents' own folders."""
    repository = session.repository
    labels = read_labels(outcomes) if outcomes else {}
    logs = [log for path in paths for log in (logs_under(path) if path.is_dir() else [path])]
    logs = logs if paths else discover(_checkouts(repository))
    importers = session.plugins.load_all("importers")
    job = Import(store, importers, repository.root / repository.real_path(STORE), revive=bool(paths))
    job.report.warnings += session.plugins.problems
    with click.progressbar(logs, label="Importing", file=sys.stderr, hidden=not sys.stderr.isatty()) as progress:
        job.read(progress, set(paths))
    if outcomes:
        job.label(labels, outcomes)
    if repository.is_git:
        judge_by_history(store, lambda *arguments: git(repository.root, *arguments).stdout)
    store.commit()
    return Imported(job.report, Counter(store.outcome(run_id).status for run_id in job.report.runs), not paths)


def _checkouts(repository: Repository) -> list[Path]:
    listing = git(repository.root, "worktree", "list", "--porcelain").stdout if repository.is_git else b""
    lines = os.fsdecode(listing).splitlines()
    return [repository.root, *(Path(line[9:]) for line in lines if line.startswith("worktree "))]


def _tally(counts: Counter[Any]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.most_common(6))
