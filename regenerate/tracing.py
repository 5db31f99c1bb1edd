"""Traces the runs, the long ones in other processes."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Run
from agentlint.regenerate.evidence.trace import Trace, trace_of
from agentlint.regenerate.writing.wording import shells_of
from agentlint.runs.commands.dialects import Dialect
from agentlint.runs.steps import opened
from agentlint.runs.workers import Workers, ahead, can_fork

# Of steps. A shorter run is traced sooner than it is sent, and a longer one is kept out of memory.
WORTH_SENDING = range(40, 5000)
RUNS_AHEAD = 12


class TracedRun(NamedTuple):
    trace: Trace
    shells: frozenset[Dialect]


def traced(runs: Iterable[Run], repository: Repository, workers: int) -> Iterator[TracedRun]:
    """In order. Only forks help: they need import nothing, and they hash a request as this process does."""
    with closing(Workers(workers if can_fork() else 0)) as pool:
        started = (
            (run, pool.start(_in_a_worker, run, repository.root) if len(run.steps) in WORTH_SENDING else None)
            for run in runs
        )
        for run, wait in ahead(started, RUNS_AHEAD * pool.number):
            yield (wait and wait()) or _traced(run, repository)


def _traced(run: Run, repository: Repository) -> TracedRun:
    run = replace(run, steps=opened(run.steps))
    return TracedRun(trace_of(run, repository), shells_of(run))


def _in_a_worker(run: Run, root: Path) -> TracedRun:
    return _traced(run, _repository_at(root))


_repository_at = cache(Repository)
