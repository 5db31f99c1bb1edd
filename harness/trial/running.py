"""Plans which runs a trial is made of, and carries them out, keeping each in the journal as it comes in."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Literal

from agentlint import __version__
from agentlint.base.hashing import key_of
from agentlint.gym_env.errors import TaskError
from agentlint.harness.attempt import Attempt, carry_out
from agentlint.harness.batch import WORKER_DIED
from agentlint.harness.executor import Executor
from agentlint.harness.guidance import fingerprint
from agentlint.harness.jobs.journal import Journal
from agentlint.harness.jobs.resumable import Budget, ResumableJobs
from agentlint.harness.report.progress import Progress
from agentlint.harness.scene import Result
from agentlint.harness.tasks import NamedTask
from agentlint.harness.trial.analysis import MARGIN, ArmComparison, RunMeasures, compare_arms
from agentlint.harness.trial.arms import TrialArm
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ModelError
from agentlint.plugin.run import Run

Stop = Literal["", "budget", "errors", "interrupted"]
ERRORS_IN_A_ROW = 8


@dataclass(frozen=True)
class TrialJob:
    arm: str
    task: str
    repeat: int
    key: str  # of all that decides its result
    attempt: Attempt


@dataclass(frozen=True)
class TrialPlan:
    attempt: Attempt  # what every run has in common
    arms: Sequence[TrialArm]  # the baseline first
    tasks: Sequence[NamedTask]
    repeats: int = 1
    margin: float = MARGIN

    @cached_property
    def jobs(self) -> list[TrialJob]:
        """Every arm takes a task before any takes the next, so a trial that is cut short is still paired."""
        marks = [fingerprint(arm.files) for arm in self.arms]
        # Arms with the same guidance still make runs of their own.
        turns = [(arm, marks[index], marks[:index].count(marks[index])) for index, arm in enumerate(self.arms)]
        programs = filter(os.path.isfile, self.attempt.agent.options.get("command", ()))
        harness = key_of(__version__, self.attempt, [Path(program).read_bytes() for program in programs])
        jobs = []
        for repeat in range(self.repeats):
            for index, task in enumerate(shuffled(self.tasks, self.attempt.seed)):
                seed = int(key_of(self.attempt.seed, task.name, repeat)[:7], 16)
                first = (index + repeat) % len(turns)  # going first means cold caches
                for arm, mark, twin in (*turns[first:], *turns[:first]):
                    attempt = replace(self.attempt, task=task.value, guidance=arm.files, seed=seed)
                    key = key_of(harness, task.name, task.fingerprint, repeat, mark, twin)
                    jobs.append(TrialJob(arm.name, task.name, repeat, key, attempt))
        return jobs


def shuffled(tasks: Sequence[NamedTask], seed: int) -> list[NamedTask]:
    """A seeded order in which any first few are a random sample, and a new task leaves the others in their order."""
    return sorted(tasks, key=lambda task: key_of(seed, task.name))


@dataclass(frozen=True)
class TrialRecord:
    job: TrialJob
    result: Result
    is_reused: bool = False

    @property
    def error(self) -> str:
        """Why the run says nothing about the guidance, if it does not."""
        if self.result.ending == "fault":
            return self.result.fault or "a fault"
        return "the task has no verifier to score it" if self.result.run.outcome.status == "unknown" else ""

    @property
    def status(self) -> str:
        return "error" if self.error else self.result.run.outcome.status

    @property
    def sample(self) -> RunMeasures:
        job, result = self.job, self.result
        success = None if self.error else result.succeeded
        return RunMeasures(job.arm, job.task, job.repeat, success, result.tokens, result.turns, result.seconds)


@dataclass(frozen=True)
class TrialFindings:
    plan: TrialPlan
    records: list[TrialRecord]  # in the plan's order
    tokens_spent: int = 0  # by this call
    stopped: Stop = ""

    @cached_property
    def comparisons(self) -> list[ArmComparison]:
        arms = [arm.name for arm in self.plan.arms]
        return compare_arms((record.sample for record in self.records), arms, self.plan.margin)

    @property
    def failure(self) -> str:
        """The last error, if errors ended the trial or left some arm with nothing to compare."""
        has_only_errors = not self.stopped and not all(comparison.pairs for comparison in self.comparisons)
        if self.stopped == "errors" or has_only_errors:
            return next(record.error for record in reversed(self.records) if record.error)
        return ""


def kept_records(plan: TrialPlan, journal: Journal) -> Iterator[TrialRecord]:
    """The plan's runs that were made before. Those that are reused need not be made again."""
    for job in plan.jobs:
        if saved := journal.get(job.key):
            result = Result.from_json(saved)
            yield TrialRecord(job, result, is_reused=result.ending != "fault")


def run_trial(
    plan: TrialPlan, kept: Iterable[TrialRecord], journal: Journal, executor: Executor, budget: Budget
) -> TrialFindings:
    """Makes the runs that `kept` lacks. Those that ended in a fault are tried again last, so as to hold up no other."""
    done = {record.job.key: record for record in kept}
    left = [job for job in plan.jobs if job.key not in done or not done[job.key].is_reused]
    jobs = ResumableJobs[TrialJob](journal, executor, lambda job: job.key, budget)
    spending, wanted = jobs.spending, plan.attempt.limits
    errors = in_a_row = 0
    waiting = takewhile(lambda _: in_a_row < ERRORS_IN_A_ROW, sorted(left, key=lambda job: job.key in done))

    def capped(job: TrialJob, tokens: int) -> TrialJob:
        limits = replace(wanted, tokens=min(tokens, wanted.tokens or tokens))
        return replace(job, attempt=replace(job.attempt, limits=limits))

    stopped: Stop = ""
    with Progress(len(plan.jobs), done=len(plan.jobs) - len(left)) as progress:
        try:
            for finished in jobs.run(_work, waiting, cost=lambda result: result.tokens, capped=capped):
                job = finished.job
                result = finished.value or _fault(job, WORKER_DIED)
                if result.ending == "tokens" and job.attempt.limits != wanted:
                    stopped = "budget"  # the budget ended it, so it is no failure of its arm's
                    continue
                jobs.save(job, saved := result.as_json())
                done[job.key] = record = TrialRecord(job, Result.from_json(saved))
                errors, in_a_row = (errors + 1, in_a_row + 1) if record.error else (errors, 0)
                progress.advance(tokens=spending.tokens, errors=errors)
                if budget.tokens and not (spending.tokens or record.error):
                    raise AgentlintError("no tokens were reported, so --budget-tokens cannot hold: use --budget-runs")
        except KeyboardInterrupt:
            stopped = "interrupted"
    if len(done) < len(plan.jobs):
        stopped = stopped or ("budget" if spending.stopped_by else "errors")
    return TrialFindings(plan, [done[job.key] for job in plan.jobs if job.key in done], spending.tokens, stopped)


def _work(job: TrialJob) -> Result:
    """One broken task, or one conversation that the provider rejects, must not end the trial."""
    try:
        return carry_out(job.attempt)
    except (ModelError, TaskError) as error:
        return _fault(job, str(error))


def _fault(job: TrialJob, cause: str) -> Result:
    return Result.of_fault(Run(job.key[:16], job.attempt.agent.name, ()), cause)
