"""Places each run in git's history: the commit that its checkout was at when it started."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from agentlint.base.git import Git, as_lines
from agentlint.runs.store.run_store import RunSummary
from agentlint.runs.transcript import utc

OBJECT_ID = re.compile(r"[0-9a-f]{7,64}")


def commits_at_start(ask: Git, runs: Sequence[RunSummary], made: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A commit for each run that can be placed, by the best sign that there is.

    That is the commit that its log names; or the parent of the first that it `made`, unless the run is older, and so
    has pulled since; or the last one that had reached this branch by then.
    """
    first_made = {run: next(filter(OBJECT_ID.fullmatch, ids), "") for run, ids in made.items()}
    named = (f"{run.commit}^0" for run in runs if OBJECT_ID.fullmatch(run.commit))
    known = _resolved(ask, {*named, *(f"{one}^" for one in first_made.values() if one)})
    dates = dict(_dated(ask("rev-list", "--timestamp", "--no-walk", "--stdin", stdin=as_lines(known.values()))))
    branch = _dated(ask("rev-list", "--timestamp", "--first-parent", "HEAD"))
    # A commit arrived no later than its descendants, whatever its author's clock said.
    arrivals = list(accumulate((date for _, date in branch), min))[::-1]
    placed = {}
    for run in runs:
        parent, arrived = known.get(f"{first_made.get(run.id)}^"), bisect_right(arrivals, run.started)
        if f"{run.commit}^0" in known:
            placed[run.id] = known[f"{run.commit}^0"]
        elif parent and dates[parent] <= run.started:
            placed[run.id] = parent
        elif run.started and arrived:
            placed[run.id] = branch[-arrived][0]
    return placed


def _resolved(ask: Git, revisions: Iterable[str]) -> dict[str, str]:
    revisions = list(revisions)
    answers = ask("cat-file", "--batch-check=%(objectname)", stdin=as_lines(revisions)).decode().splitlines()
    return {name: found for name, found in zip(revisions, answers, strict=False) if OBJECT_ID.fullmatch(found)}


def _dated(listing: bytes) -> list[tuple[str, str]]:
    return [(commit, utc(int(seconds))) for seconds, commit in map(str.split, listing.decode().splitlines())]
