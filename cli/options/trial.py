"""Sets up a trial, runs it and prints it, for `trial` and `refresh --trial`."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.main import COULD_NOT_RUN
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.harness import attempt_options, can_be_written, executor_options
from agentlint.cli.options.models import Amount, Command, Count
from agentlint.cli.render.output import INTERRUPTED, paint, warn
from agentlint.cli.render.report import COLOURS, print_table
from agentlint.lint.project import Project
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.harness.attempt import Attempt
    from agentlint.harness.tasks import NamedTask
    from agentlint.harness.trial.arms import TrialArm
    from agentlint.harness.trial.plan import TrialPlan
    from agentlint.harness.trial.running import TrialFindings

FOLDER = ".agentlint/trials"
MAX_RUNS = 100_000
POSITIVE = Count(1)
OPTIONS: dict[tuple[str, ...], dict[str, Any]] = {
    ("--tasks", "sources"): {"multiple": True, "metavar": "TASKS", "help": "Folders or names.  [default: mined ones]"},
    ("--max-tasks",): {"type": POSITIVE, "help": "Take a random sample of this many."},
    ("--repeats",): {"type": POSITIVE, "default": 1, "help": "Runs of each task in each arm."},
    ("--seed",): {"type": Count(0), "default": 0, "help": "Another seed makes new runs."},
    ("--margin",): {
        "type": Amount(1, 100, max_open=True),
        "default": 10,
        "metavar": "POINTS",
        "help": "The loss in success rate that 'not worse' must rule out.",
    },
    ("--budget-tokens",): {"type": POSITIVE, "help": "The most tokens that this command may spend."},
    ("--budget-runs",): {"type": POSITIVE, "help": "The most runs that it may make."},
    ("--budget-minutes",): {"type": Amount(0, min_open=True), "help": "Start no run after this long."},
    ("--report",): {
        "type": Destination(dir_okay=False, path_type=Path),
        "help": f"Where to write the HTML report.  [default: {FOLDER}/report.html]",
    },
    ("-y", "--yes"): {"is_flag": True, "help": "Do not ask before starting."},
}


@dataclass(frozen=True)
class TrialSetup:
    """What the flags asked for."""

    attempt: Attempt
    sources: Sequence[str]
    max_tasks: int | None
    repeats: int
    seed: int
    margin: float
    budget_tokens: int | None
    budget_runs: int | None
    budget_minutes: float | None
    report: Path | None
    yes: bool
    workers: int | None
    ray_address: str | None

    def tasks(self, session: Project) -> list[NamedTask]:
        from agentlint.factory.mining.mine import TASKS
        from agentlint.harness.tasks import gather_tasks

        sources = self.sources
        if not sources and self.attempt.environment == "Terminal-v0" and "tasks" not in self.attempt.env_options:
            if not (mined := session.repository.root / TASKS).is_dir():
                raise AgentlintError("there are no tasks: make some with `agentlint tasks mine`, or name --tasks")
            sources = [str(mined)]
        tasks = gather_tasks(replace(self.attempt, seed=self.seed), sources, draws=self.max_tasks)
        if not self.attempt.rubric and (unscored := [task.name for task in tasks if not task.is_scored]):
            raise AgentlintError(f"{unscored[0]}: has no verifier, so a trial could not tell success from failure")
        return tasks

    def plan(self, session: Project, arms: Sequence[TrialArm], tasks: Sequence[NamedTask]) -> TrialPlan:
        from agentlint.harness.guidance import refuse_unreadable
        from agentlint.harness.trial.plan import TrialPlan, shuffled

        for arm in arms:
            refuse_unreadable(arm.files, self.attempt.load_as, self.attempt.agent.name, f"in the arm {arm.name}, ")
        if self.report and not can_be_written(self.report):
            raise AgentlintError(f"--report: {self.report} cannot be written")
        tasks = shuffled(tasks, self.seed)[: self.max_tasks]
        if (runs := len(arms) * len(tasks) * self.repeats) > MAX_RUNS:
            raise AgentlintError(f"that would be {runs:,} runs, and the limit is {MAX_RUNS:,}")
        attempt = replace(self.attempt, seed=self.seed, disabled_plugins=tuple(session.settings.disable_plugins))
        return TrialPlan(attempt, arms, tasks, self.repeats, self.margin / 100)


def trial_options(command: Command) -> Command:
    """Passes the command `setup`."""

    @functools.wraps(command)
    def with_setup(**given: Any) -> Any:
        require_extra("harness", "jinja2", "matplotlib", "scipy", "tqdm")
        setup = TrialSetup(**{name: given.pop(name) for name in TrialSetup.__dataclass_fields__})
        return command(setup=setup, **given)

    decorated = attempt_options(executor_options(with_setup))
    for names, settings in reversed(OPTIONS.items()):
        decorated = click.option(*names, show_default=True, **settings)(decorated)
    return decorated


def preview(session: Project, plan: TrialPlan) -> dict[str, Any]:
    """Says what would be run, and writes nothing."""
    from agentlint.harness.jobs.journal import FILE_NAME, open_journal
    from agentlint.harness.trial.running import kept_records

    done = 0
    if (_folder(session) / FILE_NAME).exists():
        with open_journal(_folder(session)) as journal:
            done = sum(record.is_reused for record in kept_records(plan, journal))
    _announce(plan, done)
    names = {"arms": [{"name": arm.name} for arm in plan.arms], "tasks": [task.name for task in plan.tasks]}
    return {"planned": len(plan.jobs), "reused": done, **names}


def conduct(session: Project, setup: TrialSetup, plan: TrialPlan, *, keep_runs: bool = False) -> TrialFindings:
    from agentlint.harness.executor import Executor
    from agentlint.harness.jobs.budget import Budget
    from agentlint.harness.jobs.journal import open_journal
    from agentlint.harness.keeping import keep_run
    from agentlint.harness.scene import Result
    from agentlint.harness.trial.running import kept_records, run_trial

    budget = Budget(setup.budget_tokens, setup.budget_minutes and 60 * setup.budget_minutes, setup.budget_runs)
    with open_journal(_folder(session), lambda saved: Result.from_json(saved).as_json()) as journal:
        kept = list(kept_records(plan, journal))
        left = len(plan.jobs) - sum(record.is_reused for record in kept)
        _announce(plan, len(plan.jobs) - left)
        if left and not setup.yes and sys.stdin.isatty() and not click.confirm("Start?", default=True, err=True):
            sys.exit(INTERRUPTED)
        workers = max(1, min(setup.workers or _usual_workers(plan.attempt), left))
        with Executor(workers, ray_address=setup.ray_address if left else None) as executor:
            findings = run_trial(plan, kept, journal, executor, budget)
    for record in findings.records if keep_runs else ():
        if not record.error:
            keep_run(session.repository.root, record.result.run)
    # Only now, so that the plan comes first: on its first import, Matplotlib can take long and say so.
    from agentlint.harness.trial.page import write_report

    write_report(_report(session, setup), findings)
    if exit_status(findings) == COULD_NOT_RUN:
        warn(next(record.error for record in reversed(findings.records) if record.error), "error")
    return findings


def findings_json(session: Project, setup: TrialSetup, findings: TrialFindings) -> dict[str, Any]:
    from agentlint.harness.trial import summary

    return summary.as_json(findings) | {"report": str(_report(session, setup))}


def print_findings(session: Project, setup: TrialSetup, findings: TrialFindings) -> None:
    from agentlint.harness.trial import summary

    print_table(summary.arms_table(findings))
    for comparison in findings.comparisons:
        if comparison.pairs:
            title = f"{comparison.arm} against {comparison.baseline}"
            click.echo(f"{paint(title, bold=True)}, from {summary.basis(comparison)}")
            print_table(summary.measures_table(comparison))
        for said in summary.verdicts(comparison, findings.plan.repeats):
            click.echo(paint(said.text, fg=COLOURS[said.tone], bold=bool(said.tone)))
        click.echo()
    for notice in summary.notices(findings):
        click.echo(paint(notice))
    report = os.path.relpath(_report(session, setup)) if not setup.report else setup.report
    click.echo(paint(f"Spent {count(findings.tokens_spent, 'token')}. Report: {report}"))


def exit_status(findings: TrialFindings) -> int:
    if findings.stopped == "interrupted":
        return INTERRUPTED
    has_only_errors = not findings.stopped and not all(comparison.pairs for comparison in findings.comparisons)
    if findings.stopped == "errors" or has_only_errors:
        return COULD_NOT_RUN
    return int(any(comparison.verdict == "worse" for comparison in findings.comparisons))


def _announce(plan: TrialPlan, done: int) -> None:
    from agentlint.harness.trial import summary

    arms = ", ".join(arm.name for arm in plan.arms)
    reused = f" {done:,} are done already, so {len(plan.jobs) - done:,} are left." * bool(done)
    click.echo(paint(f"Planned {summary.size_of(plan)}. Arms: {arms}.{reused}"), err=True)
    for caution in summary.cautions(plan):
        warn(caution)


def _usual_workers(attempt: Attempt) -> int:
    """Each worker would load a local model's weights, and they would fight over the cores."""
    from agentlint.harness.jobs.resumable import USUAL_WORKERS

    is_local = attempt.agent.model and attempt.agent.model.provider == "hf"
    return 1 if is_local else min(USUAL_WORKERS, os.cpu_count() or 1)


def _folder(session: Project) -> Path:
    return session.repository.root / session.repository.real_path(FOLDER)


def _report(session: Project, setup: TrialSetup) -> Path:
    return setup.report or _folder(session) / "report.html"
