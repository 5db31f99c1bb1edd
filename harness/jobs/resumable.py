"""Runs jobs on an executor, within a budget, and skips those whose results a journal already holds."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic

from agentlint.harness.executor import Executor, Finished, Job, Value
from agentlint.harness.jobs.budget import Budget, Spending
from agentlint.harness.jobs.journal import Journal
from agentlint.plugin.model import ModelSpec

USUAL_WORKERS = 4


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
