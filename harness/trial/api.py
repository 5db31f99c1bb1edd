"""A trial in a repository, from finding its tasks to writing its report. `trial` and `refresh --trial` call this."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agentlint.harness.attempt import Attempt
from agentlint.harness.executor import Executor
from agentlint.harness.guidance import refuse_unreadable
from agentlint.harness.jobs.journal import FILE_NAME, open_journal
from agentlint.harness.jobs.resumable import Budget, usual_workers
from agentlint.harness.keeping import keep_run
from agentlint.harness.model_calls import without_secrets
from agentlint.harness.reruns import RERUNS
from agentlint.harness.scene import Result
from agentlint.harness.task_fit import leak_in, searchable
from agentlint.harness.tasks import NamedTask, gather_tasks
from agentlint.harness.trial.analysis import MARGIN
from agentlint.harness.trial.arms import TrialArm
from agentlint.harness.trial.forecast import Forecast, forecast
from agentlint.harness.trial.plan import TrialPlan, shuffled
from agentlint.harness.trial.prices import Prices
from agentlint.harness.trial.report import write_report
from agentlint.harness.trial.running import TrialFindings, TrialRecord, kept_records, run_trial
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
    reruns: int = RERUNS
    allowed: Sequence[str] = ()
    prices: Prices = field(default_factory=Prices)
    before_start: Callable[["Trial"], None] | None = None  # it may raise to call the trial off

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
        texts = [searchable(arm.files) for arm in arms]
        leaks = {task.name: [leak_in(text, task.answer_marks) for text in texts] for task in tasks}
        # Guidance that only some arms have would win such a task by telling the answer.
        self.left_out = {name: max(found) for name, found in leaks.items() if any(found) and not all(found)}
        if tasks and len(self.left_out) == len(tasks):
            raise AgentlintError(f"an arm's guidance gives every task away: {min(self.left_out.values())}")
        tasks = shuffled([task for task in tasks if task.name not in self.left_out], attempt.seed)[: setup.max_tasks]
        self.given_away = {task.name: leaks[task.name][0] for task in tasks if all(leaks[task.name])}
        if (runs := len(arms) * len(tasks) * setup.repeats) > MAX_RUNS:
            raise AgentlintError(f"that would be {runs:,} runs, and the limit is {MAX_RUNS:,}")
        terms = setup.repeats, setup.margin, setup.reruns, setup.allowed, setup.prices
        self.setup, self.plan = setup, TrialPlan(attempt, arms, tasks, *terms)
        _ = self.plan.price_list  # it refuses a wrong --price
        if not all(map(str.strip, setup.allowed)):
            raise AgentlintError("--allow: name a behaviour, or words of a rule")
        self._root = project.repository.root
        self._folder = self._root / project.repository.real_path(FOLDER)
        self._kept: list[TrialRecord] | None = None
        self.report = setup.report or self._folder / "report.html"

    @property
    def reusable(self) -> list[TrialRecord]:
        """The plan's runs that an earlier command has made."""
        if self._kept is None and (self._folder / FILE_NAME).exists():
            with open_journal(self._folder) as journal:
                self._kept = list(kept_records(self.plan, journal, self.plan.jobs))
        return [record for record in self._kept or () if record.is_reused]

    @property
    def forecast(self) -> Forecast:
        return forecast(self.plan, self.reusable)

    def conduct(self, *, keep_runs: bool = False) -> TrialFindings:
        """Makes the runs that are left, and writes the report. `keep_runs` also puts them into the run store."""
        setup, plan = self.setup, self.plan
        with open_journal(self._folder, _redacted) as journal:
            self._kept = list(kept_records(plan, journal, plan.jobs))
            if setup.before_start:
                setup.before_start(self)
            left = len(plan.jobs) - len(self.reusable)
            models = [arm.agent_from(plan.attempt.agent).model for arm in plan.arms]
            workers = setup.workers or min(usual_workers(models), os.cpu_count() or 1)
            with Executor(max(1, min(workers, left)), ray_address=setup.ray_address if left else None) as executor:
                findings = run_trial(plan, self._kept, journal, executor, setup.budget)
        for record in findings.all_records:
            if keep_runs and not record.error:
                keep_run(self._root, record.result.run)
        write_report(self.report, findings)
        return findings


def _redacted(saved: Mapping[str, Any]) -> dict[str, Any]:
    """A run, or the judge's replies about one."""
    return Result.from_json(saved).as_json() if "run" in saved else without_secrets(saved)
