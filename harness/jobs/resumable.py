"""Runs jobs on an executor, within a budget, and skips those whose results a journal already holds."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Literal

from agentlint.harness.executor import Executor, Finished, Job, Value
from agentlint.harness.jobs.journal import Journal
from agentlint.plugin.model import ModelSpec

USUAL_WORKERS = 4


@dataclass(frozen=True)
class Budget:
    """The most that one command may spend. What an earlier one paid for is free."""

    tokens: int | None = None
    seconds: float | None = None  # no job starts after this
    jobs: int | None = None


def usual_workers(models: Iterable[ModelSpec | None]) -> int:
    """One for a local model: each worker would load its weights, and they would fight over the cores."""
    return 1 if any(model and model.provider == "hf" for model in models) else USUAL_WORKERS


class ResumableJobs(Generic[Job]):
    """The jobs of one command. `key` names a job in the journal. The caller says when to stop and what to save."""

    def __init__(
        self, journal: Journal, executor: Executor, key: Callable[[Job], str], budget: Budget | None = None
    ) -> None:
        self._journal, self._executor, self._key = journal, executor, key
        self.spending = Spending(budget or Budget())

    def saved(self, job: Job) -> Any:
        return self._journal.get(self._key(job))

    def save(self, job: Job, result: Any) -> None:
        self._journal.put(self._key(job), result)

    def run(
        self,
        work: Callable[[Job], Value],
        jobs: Iterable[Job],
        *,
        reuse: Callable[[Job, Any], bool] | None = None,
        wanted: Callable[[], bool] = lambda: True,
        cost: Callable[[Value], int] = lambda _: 0,
        capped: Callable[[Job, int], Job] | None = None,
    ) -> Iterator[Finished[Job, Value]]:
        """Gives the jobs that were run, in order of finishing. `cost` and `capped` are those of `Spending.map`.

        `reuse` is handed each job that has a saved result, and that result. If it returns true, the job is not run.
        `wanted` is asked before each job is drawn, and again when the running ones are in, as they may have failed.
        """
        waiting = iter(jobs)

        def unfinished() -> Iterator[Job]:
            while wanted() and (job := next(waiting, None)) is not None:
                if not (reuse and (saved := self.saved(job)) and reuse(job, saved)):
                    yield job

        while True:
            started = self.spending.jobs
            yield from self.spending.map(self._executor, work, unfinished(), cost, capped)
            if self.spending.stopped_by or self.spending.jobs == started:
                return


class Spending:
    """What a command has spent of its budget.

    Each running job has tokens set aside, at least as many as the dearest so far took. With too few, none starts.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.tokens = self.jobs = 0
        self.stopped_by: Literal["", "tokens", "seconds", "jobs"] = ""  # set only if jobs were left undone
        self._set_aside: list[tuple[Any, int]] = []  # for each running job
        self._dearest = 0
        self._started = time.monotonic()

    @property
    def running(self) -> int:
        return len(self._set_aside)

    def map(
        self,
        executor: Executor,
        function: Callable[[Job], Value],
        jobs: Iterable[Job],
        cost: Callable[[Value], int],
        capped: Callable[[Job, int], Job] | None = None,
    ) -> Iterator[Finished[Job, Value]]:
        """As `Executor.map`, until the budget is spent. `cost` gives a result's tokens.

        `capped` makes a job stop at so many tokens. With it, each gets its worker's share of all that is left.
        """
        waiting, held = iter(jobs), list[Job]()

        def admitted() -> Iterator[Job]:
            for job in itertools.chain([held.pop()] if held else [], waiting):
                left = self.budget.tokens and self.budget.tokens - self.tokens - sum(n for _, n in self._set_aside)
                is_short = left is not None and left < max(self._dearest, 1)
                # The running jobs may give some back. And until one has shown what it costs, they go one at a time.
                if self._set_aside and left is not None and (is_short or not self._dearest):
                    held.append(job)
                    return
                self.stopped_by = "tokens" if is_short else self._other_limit()
                if self.stopped_by:
                    return
                share = self._dearest
                if left and capped:
                    share = max(share, left // (executor.workers - self.running)) if share else left
                    job = capped(job, share)
                self.jobs += 1
                self._set_aside.append((job, share))
                yield job

        while True:
            for finished in executor.map(function, admitted()):
                tokens = 0 if finished.value is None else cost(finished.value)
                self._set_aside.pop([job is finished.job for job, _ in self._set_aside].index(True))
                self.tokens += tokens
                self._dearest = max(self._dearest, tokens)
                yield finished
            if not held:
                return

    def _other_limit(self) -> Literal["", "seconds", "jobs"]:
        if self.budget.seconds and time.monotonic() - self._started >= self.budget.seconds:
            return "seconds"
        return "jobs" if self.budget.jobs is not None and self.jobs >= self.budget.jobs else ""
