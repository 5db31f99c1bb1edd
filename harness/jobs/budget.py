"""Keeps jobs on an executor within a budget."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from agentlint.harness.executor import Executor, Finished, Job, Value


@dataclass(frozen=True)
class Budget:
    """The most that one command may spend. What an earlier one paid for is free."""

    tokens: int | None = None
    seconds: float | None = None  # no job starts after this
    jobs: int | None = None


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
