"""The options of `trial` and `refresh --trial`, read into a `TrialSetup`."""

from __future__ import annotations

import functools
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.harness import attempt_options, can_be_written, executor_options
from agentlint.cli.options.models import Amount, Command, Count
from agentlint.cli.render.output import INTERRUPTED
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.harness.trial.api import TrialSetup
    from agentlint.harness.trial.plan import TrialPlan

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
        "help": "Where to write the HTML report.  [default: .agentlint/trials/report.html]",
    },
    ("-y", "--yes"): {"is_flag": True, "help": "Do not ask before starting."},
}


def trial_options(command: Command) -> Command:
    """Adds the options, and passes the command `setup`."""

    @functools.wraps(command)
    def with_setup(**given: Any) -> Any:
        setup = _take_setup(given)
        return command(setup=setup, **given)

    decorated = attempt_options(executor_options(with_setup))
    for names, settings in reversed(OPTIONS.items()):
        decorated = click.option(*names, show_default=True, **settings)(decorated)
    return decorated


def _take_setup(given: dict[str, Any]) -> TrialSetup:
    require_extra("harness", "jinja2", "matplotlib", "scipy", "tqdm")
    from agentlint.factory.mining.mine import TASKS
    from agentlint.harness.jobs.budget import Budget
    from agentlint.harness.trial.api import TrialSetup

    if given["report"] and not can_be_written(given["report"]):
        raise AgentlintError(f"--report: {given['report']} cannot be written")
    minutes = given.pop("budget_minutes")
    return TrialSetup(
        replace(given.pop("attempt"), seed=given.pop("seed")),
        mined_tasks=TASKS,
        margin=given.pop("margin") / 100,
        budget=Budget(given.pop("budget_tokens"), minutes and 60 * minutes, given.pop("budget_runs")),
        before_start=functools.partial(_confirm, yes=given.pop("yes")),
        **{name: given.pop(name) for name in ("sources", "max_tasks", "repeats", "report", "workers", "ray_address")},
    )


def _confirm(plan: TrialPlan, done: int, *, yes: bool) -> None:
    from agentlint.cli.render.trial import announce

    announce(plan, done)
    if done < len(plan.jobs) and not yes and sys.stdin.isatty() and not click.confirm("Start?", default=True, err=True):
        sys.exit(INTERRUPTED)


@click.command()
@trial_options
def _setup(setup: TrialSetup) -> TrialSetup:
    return setup


# `refresh` takes these unread, since reading them needs a model and the harness's extra.
GATE_OPTIONS = _setup.params


def read_setup(is_wanted: bool, given: dict[str, Any]) -> TrialSetup | None:
    """The setup from `GATE_OPTIONS`, which are refused without --trial."""
    context = click.get_current_context()
    if is_wanted:
        setup: TrialSetup = context.invoke(_setup, **given)
        return setup
    for option in GATE_OPTIONS:
        if context.get_parameter_source(str(option.name)) == click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[-1]} needs --trial")
    return None
