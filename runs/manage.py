"""What the `runs` commands do to stored runs: select, label and export them."""

import json
from datetime import datetime
from typing import IO, NamedTuple

from agentlint.plugin.run import Outcome, Status
from agentlint.runs.store.labels import RunNames
from agentlint.runs.store.run_store import RunSummary, Store


class ExportCounts(NamedTuple):
    """How many runs were exported, and how many were left out for each reason."""

    written: int
    refusing: int
    set_aside: int


def select_runs(
    store: Store,
    names: tuple[str, ...],
    outcome: str | None,
    agent: str | None,
    since: datetime | None,
    before: datetime | None,
    search: str | None,
) -> list[RunSummary]:
    """The runs that pass every filter that is given, oldest first."""
    summaries = store.summaries()
    named = set(map(RunNames(summaries).one, names))
    return [
        run
        for run in summaries
        if (not names or run.id in named)
        and outcome in (None, run.outcome.status)
        and agent in (None, run.agent)
        and (not since or run.started >= since.isoformat())
        and (not before or "" < run.started < before.isoformat())
        and (not search or search.lower() in f"{run.title} {run.source}".lower())
    ]


def label_run(store: Store, name: str, status: Status | None) -> tuple[str, Status, Status]:
    """Set the user's label, or with None take it off. Gives the run's id, and its outcome before and after."""
    run_id = RunNames(store.summaries()).one(name)
    before = store.outcome(run_id).status
    store.judge(run_id, "label", Outcome(status, "labelled by the user") if status else Outcome())
    return run_id, before, store.outcome(run_id).status


def export_runs(store: Store, runs: list[RunSummary], shape: str, file: IO[bytes]) -> ExportCounts:
    """Write a line of JSON for each run that may be used. `shape` is "atif" or "chat"."""
    from agentlint.runs.export import as_atif, as_chat

    convert = as_atif if shape == "atif" else as_chat
    usable = [run for run in runs if not (run.refuses_training or run.set_aside)]
    written = 0
    for summary in usable:
        if record := convert(store.load(summary.id)):
            file.write(json.dumps(record).encode() + b"\n")
            written += 1
    refusing = sum(run.refuses_training for run in runs)
    return ExportCounts(written, refusing, len(runs) - len(usable) - refusing)
