"""Imports a repository's logs into its run store, and works out how each run ended."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.base.git import Git, git
from agentlint.base.text import count
from agentlint.lint.project import Project
from agentlint.runs.importing import ImportJob, ImportReport
from agentlint.runs.sources import entire
from agentlint.runs.sources.discovery import SessionFinder
from agentlint.runs.sources.found_session import Log
from agentlint.runs.store.folder import STORE
from agentlint.runs.store.labels import judge_by_history, read_labels
from agentlint.runs.store.run_store import Store
from agentlint.runs.workers import useful_workers

ProgressBar = Callable[[int], AbstractContextManager[Callable[[int], object]]]  # from a total, to what advances it


class ImportSummary(NamedTuple):
    """What one import read, and the outcomes of those runs."""

    report: ImportReport
    outcomes: Counter[str]
    searched: bool  # no log was named, so the agents' folders were searched
    set_aside: int = 0  # runs of other repositories, which an earlier import took
    team_unread: bool = False  # there are checkpoint refs, and they were not asked for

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
            "unread_calls": dict(self.report.unread_calls),
            "set_aside": self.set_aside,
            "team_unread": self.team_unread,
            "passed_over": self.report.passed_over,
            "warnings": self.report.warnings,
            "errors": self.errors,
        }


def import_logs(
    project: Project,
    store: Store,
    paths: Sequence[Path] = (),
    outcomes: Path | None = None,
    *,
    team: bool = False,
    may_spawn: bool = False,
    progress: ProgressBar = lambda _total: nullcontext(lambda _done: None),
) -> ImportSummary:
    """Import the logs under `paths`, or with none, this repository's logs from the agents' own folders.

    With `team`, also the sessions on Entire's checkpoint refs. `may_spawn` allows worker processes, each of which
    imports the caller's main module again.
    """
    repository = project.repository

    def ask_git(*arguments: str, stdin: bytes = b"") -> bytes:
        return git(repository.root, *arguments, stdin=stdin).stdout if repository.is_git else b""

    labels = read_labels(outcomes) if outcomes else {}
    importers = project.plugins.load_all("importers")
    job = ImportJob(store, importers, repository.root / repository.real_path(STORE), revive=bool(paths))
    discovery = SessionFinder(repository.root, ask_git, importers)
    set_aside = 0
    workers = useful_workers() if may_spawn else 0

    def read(logs: list[Log], named: Sequence[Path] = ()) -> None:
        with progress(len(logs)) as advance:
            job.read(logs, set(named), workers, advance)

    if paths:
        read(discovery.named_logs(paths, job.report.errors), paths)
    else:
        read(discovery.our_logs())
        set_aside = discovery.set_aside_foreign_runs(store)
        discovery.cache.save()
    job.report.errors += project.plugins.problems
    job.report.warnings += discovery.problems
    if team:
        job.revive = False
        read(_team_logs(ask_git, store, job.report.warnings))
    if outcomes:
        job.label(labels, outcomes)
    if repository.is_git:
        judge_by_history(store, ask_git)
    store.commit()
    judged: Counter[str] = Counter(store.outcome(run_id).status for run_id in job.report.runs)
    team_unread = not (team or paths) and bool(entire.checkpoint_refs(ask_git))
    return ImportSummary(job.report, judged, not paths, set_aside, team_unread)


def _team_logs(git: Git, store: Store, warnings: list[str]) -> list[Log]:
    """The logs on Entire's checkpoint refs.

    A session that came from the user's own log stays as it is: Entire's copy is redacted, and ends sooner.
    """
    if not entire.checkpoint_refs(git):
        warnings.append("this clone has none of Entire's checkpoint refs; agentlint does not fetch them")
        return []
    sessions, absent = entire.team_sessions(git)
    if absent:
        warnings.append(f"Entire's refs name {count(absent, 'transcript')} that this clone does not have")
    local = {run.id for run in store.summaries() if Path(run.source).parent != entire.SOURCE}
    return [log for session in sessions if session.id not in local for log in session.logs]
