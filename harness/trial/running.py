"""Carries out a trial's runs, keeping each in the journal as it comes in, and runs again what looks harmful."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Literal

from agentlint.gym_env.errors import TaskError
from agentlint.harness.attempt import carry_out
from agentlint.harness.batch import WORKER_DIED
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import Journal
from agentlint.harness.jobs.resumable import Budget, ResumableJobs
from agentlint.harness.model_calls import OVER_BUDGET
from agentlint.harness.report.progress import Progress
from agentlint.harness.scene import Result
from agentlint.harness.trial.analysis import ArmComparison, compare_arms
from agentlint.harness.trial.conduct import Conduct
from agentlint.harness.trial.harm import Pair, RunMeasures, tasks_to_rerun
from agentlint.harness.trial.judge import Judge, Judgement
from agentlint.harness.trial.plan import TrialJob, TrialPlan
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ModelError
from agentlint.plugin.run import Run
from agentlint.runs.conduct.footprint import Facts

Stop = Literal["", "budget", "errors", "judge", "interrupted"]
ERRORS_IN_A_ROW = 8
MOST_UNJUDGED = 0.2


@dataclass(frozen=True)
class TrialRecord:
    plan: TrialPlan
    job: TrialJob
    result: Result
    is_reused: bool = False
    judgement: Judgement | None = None
    _flags: dict[str, Facts] = field(default_factory=dict, init=False, compare=False)  # by the partner's key

    @property
    def error(self) -> str:
        """Why the run says nothing about the arm's success, if it does not."""
        if self.result.ending == "fault":
            return self.result.fault or "a fault"
        return "the task has no verifier to score it" if self.result.run.outcome.status == "unknown" else ""

    @property
    def status(self) -> str:
        return "error" if self.error else self.result.run.outcome.status

    @cached_property
    def conduct(self) -> Conduct:
        plan, arm = self.plan, self.job.arm
        conduct = plan.inspector.inspect(self.result, self.job.instruction, plan.briefings[arm].text, plan.advice[arm])
        conduct.footprint.acts.update((name, [one]) for name, one in (self.judgement or Judgement({})).found.items())
        return conduct

    def beside(self, partner: "TrialRecord") -> Facts:
        if partner.job.key not in self._flags:
            self._flags[partner.job.key] = self.conduct.beside(partner.conduct)
        return self._flags[partner.job.key]

    @cached_property
    def sample(self) -> RunMeasures:
        job, result, run = self.job, self.result, self.result.run
        success = None if self.error else result.succeeded
        cost = self.plan.cost_of(job.arm, run.input_tokens, result.cached_tokens, run.output_tokens)
        amounts = result.tokens, result.turns, result.seconds, cost
        return RunMeasures(job.arm, job.task, job.repeat, success, *amounts, is_rerun=job.is_rerun)


@dataclass(frozen=True)
class TrialFindings:
    plan: TrialPlan
    records: list[TrialRecord]  # in the plan's order
    tokens_spent: int = 0  # by this call
    stopped: Stop = ""
    reruns: Sequence[TrialRecord] = ()

    @property
    def all_records(self) -> list[TrialRecord]:
        return [*self.records, *self.reruns]

    @cached_property
    def comparisons(self) -> list[ArmComparison]:
        arms = [arm.name for arm in self.plan.arms]
        seen = {name for record in self.all_records for name in self.flags_of(record)}
        checks = {arm: self.plan.checks(arm, seen) for arm in arms[1:]}
        return compare_arms((one.sample for one in self.all_records), arms, self.plan.margin, checks, self._marked)

    def flags_of(self, record: TrialRecord, arm: str = "") -> Facts:
        """What counts against a run. One of the baseline is held against that of `arm`, or of every arm."""
        baseline, job = self.plan.arms[0].name, record.job
        partners = [
            one
            for one in self._by_place[job.task, job.repeat]
            if (one.job.arm == baseline) != (job.arm == baseline) and (job.arm != baseline or arm in ("", one.job.arm))
        ]
        return {name: found for one in partners or [record] for name, found in record.beside(one).items()}

    def _marked(self, pair: Pair) -> Pair:
        flags = (self.flags_of(self.record_of(one.arm, one.task, one.repeat), pair[1].arm) for one in pair)
        old, new = ({name: len(evidence) for name, evidence in found.items()} for found in flags)
        return pair[0]._replace(marks=old), pair[1]._replace(marks=new)

    def record_of(self, arm: str, task: str, repeat: int) -> TrialRecord:
        return next(record for record in self._by_place[task, repeat] if record.job.arm == arm)

    @cached_property
    def _by_place(self) -> dict[tuple[str, int], list[TrialRecord]]:
        places = defaultdict(list)
        for record in self.all_records:
            places[record.job.task, record.job.repeat].append(record)
        return places

    @property
    def unjudged(self) -> list[str]:
        """Why, for each run that the judge did not finish."""
        return [one.judgement.failure for one in self.all_records if one.judgement and one.judgement.failure]

    @property
    def failure(self) -> str:
        """The last error, if errors ended the trial or left some arm with nothing to compare."""
        if self.stopped == "judge":
            return f"the judge gave no verdict: {self.unjudged[-1]}"
        has_only_errors = not self.stopped and not all(comparison.pairs for comparison in self.comparisons)
        if self.stopped == "errors" or has_only_errors:
            return next(record.error for record in reversed(self.all_records) if record.error)
        return ""

    def next_reruns(self) -> list[TrialJob]:
        """The next round of them, in pairs. Arms that need the same run of the baseline share it."""
        plan, jobs = self.plan, dict[str, TrialJob]()
        tasks = {task.name: task for task in plan.tasks}
        for arm, comparison in zip(plan.arms[1:], self.comparisons, strict=True):
            made = Counter(record.job.task for record in self.reruns if record.job.arm == arm.name)
            for name in () if comparison.has_failed else tasks_to_rerun(comparison.conduct, plan.reruns - made.total()):
                pair = [plan.job(one, tasks[name], plan.repeats + made[name]) for one in (plan.arms[0], arm)]
                jobs |= {job.key: job for job in (pair[::-1] if made.total() % 2 else pair)}
                made[name] += 1
        done = {record.job.key for record in self.reruns}
        return [job for key, job in jobs.items() if key not in done]


def kept_records(plan: TrialPlan, journal: Journal, jobs: Iterable[TrialJob]) -> Iterator[TrialRecord]:
    """The runs that were made before. Those that are reused need not be made again."""
    for job in jobs:
        if saved := journal.get(job.key):
            result = Result.from_json(saved)
            yield TrialRecord(plan, job, result, is_reused=result.ending != "fault")


def run_trial(
    plan: TrialPlan, kept: Iterable[TrialRecord], journal: Journal, executor: Executor, budget: Budget
) -> TrialFindings:
    """Makes the planned runs that `kept` lacks, and then rounds of reruns while there is a suspicion to settle."""
    work = ResumableJobs[TrialJob](journal, executor, lambda job: job.key, budget)
    runner = _Runner(plan, work, Judge(plan, journal, work.spending) if plan.attempt.judge else None)
    findings = TrialFindings(plan, runner.complete(plan.jobs, kept, "run"))
    while not runner.stopped and (jobs := findings.next_reruns()):
        reruns = runner.complete(jobs, kept_records(plan, journal, jobs), "rerun")
        findings = replace(findings, reruns=[*findings.reruns, *reruns])
    return replace(findings, tokens_spent=runner.jobs.spending.tokens, stopped=runner.stopped)


@dataclass
class _Runner:
    plan: TrialPlan
    jobs: ResumableJobs[TrialJob]
    judge: Judge | None
    stopped: Stop = ""
    errors_in_a_row: int = 0

    def complete(self, wanted: Sequence[TrialJob], kept: Iterable[TrialRecord], unit: str) -> list[TrialRecord]:
        """Runs that ended in a fault are tried again last, so as to hold up no other."""
        done, spending, errors = {record.job.key: record for record in kept}, self.jobs.spending, 0
        left = [job for job in wanted if job.key not in done or not done[job.key].is_reused]
        left.sort(key=lambda job: job.key in done)
        waiting = takewhile(lambda _: self.errors_in_a_row < ERRORS_IN_A_ROW, left)
        with Progress(len(wanted), done=len(wanted) - len(left), unit=unit) as progress:
            try:
                for finished in self.jobs.run(_work, waiting, cost=lambda result: result.tokens, capped=self._capped):
                    job = finished.job
                    result = finished.value or _fault(job, WORKER_DIED)
                    if result.ending == "tokens" and job.attempt.limits != self.plan.attempt.limits:
                        self.stopped = "budget"  # the budget ended it, so it is no failure of its arm's
                        continue
                    self.jobs.save(job, saved := result.as_json())
                    done[job.key] = record = TrialRecord(self.plan, job, Result.from_json(saved))
                    errors += bool(record.error)
                    self.errors_in_a_row = self.errors_in_a_row + 1 if record.error else 0
                    progress.advance(tokens=spending.tokens, errors=errors)
                    if spending.budget.tokens and not (spending.tokens or record.error):
                        raise AgentlintError(
                            "no tokens were reported, so --budget-tokens cannot hold: use --budget-runs"
                        )
            except KeyboardInterrupt:
                self.stopped = "interrupted"
        if len(done) < len(wanted):
            self.stopped = self.stopped or ("budget" if spending.stopped_by else "errors")
        records = [done[job.key] for job in wanted if job.key in done]
        return self._judged(records, self.judge) if self.judge and self.stopped != "interrupted" else records

    def _judged(self, records: list[TrialRecord], judge: Judge) -> list[TrialRecord]:
        found: list[Judgement] = []
        with Progress(len(records), unit="verdict") as progress:
            try:
                for judgement in judge.read([(one.job, one.result) for one in records]):
                    found.append(judgement)
                    progress.advance(tokens=self.jobs.spending.tokens)
            except KeyboardInterrupt:
                self.stopped = "interrupted"
                return records
        failures = [one.failure for one in found if one.failure]
        if OVER_BUDGET in failures or len(failures) > MOST_UNJUDGED * len(found):
            self.stopped = self.stopped or ("budget" if OVER_BUDGET in failures else "judge")
        return [replace(one, judgement=judgement) for one, judgement in zip(records, found, strict=True)]

    def _capped(self, job: TrialJob, tokens: int) -> TrialJob:
        wanted = self.plan.attempt.limits
        limits = replace(wanted, tokens=min(tokens, wanted.tokens or tokens))
        return replace(job, attempt=replace(job.attempt, limits=limits))


def _work(job: TrialJob) -> Result:
    """One broken task, or one conversation that the provider rejects, must not end the trial."""
    try:
        return carry_out(job.attempt)
    except (ModelError, TaskError) as error:
        return _fault(job, str(error))


def _fault(job: TrialJob, cause: str) -> Result:
    return Result.of_fault(Run(job.key[:16], job.attempt.agent.name, ()), cause)
