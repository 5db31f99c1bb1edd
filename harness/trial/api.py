"""A trial in a repository, from finding its tasks to writing its report. `trial` and `refresh --trial` call this."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from agentlint.harness.attempt import Attempt
from agentlint.harness.executor import Executor
from agentlint.harness.guidance import refuse_unreadable
from agentlint.harness.jobs.journal import FILE_NAME, open_journal
from agentlint.harness.jobs.resumable import Budget, usual_workers
from agentlint.harness.keeping import keep_run
from agentlint.harness.scene import Result
from agentlint.harness.tasks import NamedTask, gather_tasks
from agentlint.harness.trial.analysis import MARGIN
from agentlint.harness.trial.arms import TrialArm
from agentlint.harness.trial.running import TrialFindings, TrialPlan, kept_records, run_trial, shuffled
from agentlint.harness.trial.summary import write_report
from agentlint.lint.project import Project
from agentlint.plugin.errors import AgentlintError

FOLDER = ".agentlint/trials"
MAX_RUNS = 100_000


@dataclass(frozen=True)
class TrialSetup:
    """All that a user chooses about a trial, but for its arms."""

    attempt: Attempt  # what every run has in common, and the seed
    sources: Sequence[str] = ()  # folders or names of tasks
    mined_tasks: str = ""  # the repository's folder of terminal tasks, for when no source is named
    max_tasks: int | None = None
    repeats: int = 1
    margin: float = MARGIN
    budget: Budget = field(default_factory=Budget)
    report: Path | None = None
    workers: int | None = None
    ray_address: str | None = None
    # Is given the plan, and how many of its runs are done already. It may raise to call the trial off.
    before_start: Callable[[TrialPlan, int], None] | None = None

    def attempt_in(self, project: Project) -> Attempt:
        return replace(self.attempt, disabled_plugins=tuple(project.settings.disable_plugins))

    def tasks(self, project: Project) -> list[NamedTask]:
        sources, attempt = self.sources, self.attempt_in(project)
        names_none = not sources and "tasks" not in attempt.env_options
        if names_none and self.mined_tasks and attempt.environment == "Terminal-v0":
            if not (mined := project.repository.root / self.mined_tasks).is_dir():
                raise AgentlintError("there are no tasks: make some with `agentlint tasks mine`, or name --tasks")
            sources = [str(mined)]
        tasks = gather_tasks(attempt, sources, draws=self.max_tasks)
        if not attempt.rubric and (unscored := [task.name for task in tasks if not task.is_scored]):
            raise AgentlintError(f"{unscored[0]}: has no verifier, so a trial could not tell success from failure")
        return tasks


class Trial:
    """A planned trial. Nothing is run or written before `conduct`."""

    def __init__(
        self, project: Project, setup: TrialSetup, arms: Sequence[TrialArm], tasks: Sequence[NamedTask]
    ) -> None:
        attempt = setup.attempt_in(project)
        for arm in arms:
            refuse_unreadable(arm.files, attempt.load_as, attempt.agent.name, f"in the arm {arm.name}, ")
        tasks = shuffled(tasks, attempt.seed)[: setup.max_tasks]
        if (runs := len(arms) * len(tasks) * setup.repeats) > MAX_RUNS:
            raise AgentlintError(f"that would be {runs:,} runs, and the limit is {MAX_RUNS:,}")
        self.setup, self.plan = setup, TrialPlan(attempt, arms, tasks, setup.repeats, setup.margin)
        self._root = project.repository.root
        self._folder = self._root / project.repository.real_path(FOLDER)
        self.report = setup.report or self._folder / "report.html"

    @cached_property
    def reusable_runs(self) -> int:
        """How many of the plan's runs an earlier command has made."""
        if not (self._folder / FILE_NAME).exists():
            return 0
        with open_journal(self._folder) as journal:
            return sum(record.is_reused for record in kept_records(self.plan, journal))

    def conduct(self, *, keep_runs: bool = False) -> TrialFindings:
        """Makes the runs that are left, and writes the report. `keep_runs` also puts them into the run store."""
        setup, plan = self.setup, self.plan
        with open_journal(self._folder, lambda saved: Result.from_json(saved).as_json()) as journal:
            kept = list(kept_records(plan, journal))
            done = sum(record.is_reused for record in kept)
            if setup.before_start:
                setup.before_start(plan, done)
            left = len(plan.jobs) - done
            workers = setup.workers or min(usual_workers([plan.attempt.agent.model]), os.cpu_count() or 1)
            with Executor(max(1, min(workers, left)), ray_address=setup.ray_address if left else None) as executor:
                findings = run_trial(plan, kept, journal, executor, setup.budget)
        for record in findings.records:
            if keep_runs and not record.error:
                keep_run(self._root, record.result.run)
        write_report(self.report, findings)
        return findings
