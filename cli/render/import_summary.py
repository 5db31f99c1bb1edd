"""Importing, as `runs import` and `refresh` both do it."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from agentlint.base.git import Git, git
from agentlint.base.processes import usable_cores
from agentlint.base.text import count
from agentlint.cli.render.output import paint, warn
from agentlint.lint.project import Project
from agentlint.runs.importing import ImportJob, ImportReport
from agentlint.runs.logs.locate import agent_folders
from agentlint.runs.sources import entire
from agentlint.runs.sources.discovery import SessionFinder
from agentlint.runs.sources.found_session import Log
from agentlint.runs.store.commit_outcomes import judge_by_history
from agentlint.runs.store.folder import STORE
from agentlint.runs.store.labels import read_labels
from agentlint.runs.store.run_store import Store

MAX_WARNINGS = 10
MAX_WORKERS = 3  # each takes about 50 MB


class ImportSummary(NamedTuple):
    report: ImportReport
    outcomes: Counter[str]
    searched: bool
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
        if unread := report.unread_calls:
            click.echo(paint(f"Could not read {count(unread.total(), 'tool call')}: {_tally(unread, most=None)}."))
        if others := report.passed_over:
            click.echo(paint(f"Passed over {count(len(others), 'file')} with no run, such as {others[0]}."))
        if self.set_aside:
            click.echo(f"Set aside {count(self.set_aside, 'run')} that did not work on this repository.")
        if self.team_unread:
            click.echo("Entire has saved the team's sessions in this repository. `--team` imports them too.")


def import_runs(
    session: Project, store: Store, paths: Sequence[Path] = (), outcomes: Path | None = None, *, team: bool = False
) -> ImportSummary:
    """Import the logs under `paths`, or with none, this repository's logs from the agents' own folders.

    With `team`, also the sessions on Entire's checkpoint refs.
    """
    repository = session.repository

    def ask_git(*arguments: str, stdin: bytes = b"") -> bytes:
        return git(repository.root, *arguments, stdin=stdin).stdout if repository.is_git else b""

    labels = read_labels(outcomes) if outcomes else {}
    importers = session.plugins.load_all("importers")
    job = ImportJob(store, importers, repository.root / repository.real_path(STORE), revive=bool(paths))
    discovery, set_aside = SessionFinder(repository.root, ask_git, importers), 0
    if paths:
        _read(job, discovery.named_logs(paths, job.report.errors), set(paths))
    else:
        _read(job, discovery.our_logs())
        set_aside = discovery.set_aside_foreign_runs(store)
        discovery.notes.save()
    job.report.warnings += [*session.plugins.problems, *discovery.problems]
    if team:
        job.revive = False
        _read(job, _team_logs(ask_git, store, job.report.warnings))
    if outcomes:
        job.label(labels, outcomes)
    if repository.is_git:
        judge_by_history(store, ask_git)
    store.commit()
    judged: Counter[str] = Counter(store.outcome(run_id).status for run_id in job.report.runs)
    team_unread = not (team or paths) and bool(entire.checkpoint_refs(ask_git))
    return ImportSummary(job.report, judged, not paths, set_aside, team_unread)


def _read(job: ImportJob, logs: list[Log], named: set[Path] | None = None) -> None:
    is_hidden = not (logs and sys.stderr.isatty())
    with click.progressbar(logs, label="Importing", file=sys.stderr, hidden=is_hidden) as progress:
        cores = min(usable_cores(), MAX_WORKERS)
        job.read(logs, named or set(), cores if cores > 1 else 0, progress.update)


def _team_logs(git: Git, store: Store, warnings: list[str]) -> list[Log]:
    """A session that came from the user's own log stays as it is: Entire's copy is redacted, and ends sooner."""
    if not entire.checkpoint_refs(git):
        warnings.append("this clone has none of Entire's checkpoint refs; agentlint does not fetch them")
        return []
    sessions, absent = entire.team_sessions(git)
    if absent:
        warnings.append(f"Entire's refs name {count(absent, 'transcript')} that this clone does not have")
    local = {run.id for run in store.summaries() if Path(run.source).parent != entire.SOURCE}
    return [log for session in sessions if session.id not in local for log in session.logs]


def _tally(counts: Counter[Any], most: int | None = 6) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.most_common(most))
