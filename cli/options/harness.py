"""The flags that choose an agent, its environment, its limits and its workers, for `run`, `trial` and others."""

from __future__ import annotations

import functools
import json
import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.cli.options.common import Command, option_group
from agentlint.cli.options.destinations import OUTPUT_FILE
from agentlint.cli.options.models import Amount, Count, model_options
from agentlint.cli.render.output import INTERRUPTED, warn
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra
from agentlint.plugin.model import ModelSpec

if TYPE_CHECKING:
    from agentlint.harness.scene import AgentSpec
    from agentlint.harness.trial.api import Trial, TrialSetup


# By the key in `AgentSpec.options`.
OUTSIDE_FLAGS = {
    "command": ("--agent-command", "COMMAND", "The outside agent's program, if not its usual one on PATH."),
    "arguments": ("--agent-args", "WORDS", "More arguments for it, such as the permissions that you give it."),
    "hosts": ("--allow-host", "HOST[:PORT]", "Let it reach this host, beside its model."),
    "variables": ("--pass-env", "NAME", "Give it this environment variable."),
    "readable": ("--agent-readable", "PATH", "Let it read this file or folder."),
}
IN_PROCESS = ("loop", "stirrup")
TO_RUN_COMMANDS = {"claude-code": "--allowedTools Bash", "gemini-cli": "--allowed-tools run_shell_command"}


def require_factory() -> None:
    require_extra("harness", "gymnasium", "PIL", "loky", "pydantic", "tomli_w", "tqdm")


def can_be_written(file: Path) -> bool:
    """Whether a file could be written, once its missing folders are made. Ask before a model is paid."""
    nearest = next(place for place in (file.absolute(), *file.absolute().parents) if place.exists())
    return os.access(nearest, os.W_OK) and nearest.is_dir() != (nearest == file.absolute())


# The command gets `workers` and `ray_address`, for an `Executor`.
executor_options = option_group(
    click.option("-j", "--workers", type=Count(1), help="How many jobs run at once."),
    click.option("--ray", "ray_address", metavar="ADDRESS", help="Run the jobs on this Ray cluster."),
)


def attempt_options(command: Command) -> Command:
    """Passes the command `attempt`: an `Attempt` that lacks only its task, guidance and seed."""

    @functools.wraps(command)
    def with_attempt(**given: Any) -> Any:
        return command(attempt=_take_attempt(given), **given)

    return option_group(
        agent_options,
        click.option("--env", "environment", default="Terminal-v0", show_default=True, help="The environment."),
        click.option("--env-option", "env_options", multiple=True, metavar="NAME=VALUE", help="A setting of it."),
        click.option("--sandbox", metavar="NAME", help="bubblewrap, podman or docker; none runs with no sandbox."),
        click.option("--load-as", default="any", metavar="AGENT", help="Load guidance as this agent does."),
        click.option("--max-steps", type=Count(1), default=50, show_default=True, help="Replies in a run."),
        click.option("--max-run-tokens", type=Count(1), help="Tokens read and written in a run."),
        click.option("--max-seconds", type=Amount(0, min_open=True), help="The length of a run."),
        click.option("--condense-at", type=Count(200), metavar="TOKENS", help="Fold a longer history."),
        model_options("condense-with", help="The model that folds it. With none, facts are extracted."),
        click.option("--rubric", type=click.Path(exists=True, dir_okay=False), help="Score by this rubric instead."),
        model_options("judge", help="The model that answers a rubric's questions, and in a trial those about conduct."),
    )(with_attempt)


def _take_attempt(given: dict[str, Any]) -> Any:
    require_extra("harness", "gymnasium", "loky")
    from agentlint.gym_env.registration import SHORT_NAMES
    from agentlint.harness.attempt import Attempt
    from agentlint.harness.guidance import LOADERS
    from agentlint.harness.scene import Limits

    if given["load_as"] not in LOADERS:
        raise click.BadParameter(f"choose from {', '.join(LOADERS)}", param_hint="--load-as")
    env_options = dict(map(setting, given.pop("env_options")))
    if sandbox := given.pop("sandbox"):
        env_options["sandbox"] = sandbox
    name = given.pop("environment")
    rubric = given.pop("rubric")
    condense_with = given.pop("condense_with")
    limits = Limits(*map(given.pop, ("max_steps", "max_run_tokens", "max_seconds", "condense_at")))
    agent = replace(take_agent(given), condense_with=condense_with)
    if condense_with and not limits.condense_at:
        raise click.UsageError("--condense-with needs --condense-at")
    if limits.condense_at and agent.name != "loop":
        raise click.UsageError("--condense-at is for our own loop: an outside agent manages its own context")
    if rubric:
        from agentlint.gym_env.rubrics import load_rubric

        rubric = load_rubric(rubric)
    return Attempt(
        environment=SHORT_NAMES.get(name.lower(), name),
        env_options=env_options,
        agent=agent,
        load_as=given.pop("load_as"),
        limits=limits,
        rubric=rubric,
        judge=given.pop("judge"),
    )


def setting(text: str) -> tuple[str, Any]:
    name, has_value, value = text.partition("=")
    if not has_value:
        raise click.BadParameter(f"'{text}' is not NAME=VALUE", param_hint="--env-option")
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError:
        return name.replace("-", "_"), value


def agent_options(command: Command) -> Command:
    """Add `--agent`, `--model` and the flags for outside agents."""
    agent = click.option(
        "--agent",
        default="loop",
        show_default=True,
        metavar="NAME",
        help="Our own loop, or claude-code, codex, gemini-cli, mini-swe-agent, stirrup or command.",
    )

    logged_in = click.option(
        "--logged-in",
        is_flag=True,
        help="Start your own claude-code or codex, with its login, under its own sandbox instead of ours.",
    )

    @functools.wraps(command)
    def with_notice(**given: Any) -> Any:
        if (permission := TO_RUN_COMMANDS.get(given["agent"])) and not (given["agent_arguments"] or given["logged_in"]):
            advice = f"To let it run commands in the sandbox, add --agent-args '{permission}'"
            warn(f"{given['agent']} keeps its own permissions, and nobody is there to approve a command. {advice}")
        return command(**given)

    return model_options(help="The model that works on the tasks.")(agent(logged_in(outside_options(with_notice))))


def outside_options(command: Command) -> Command:
    for key, (flag, metavar, text) in reversed(OUTSIDE_FLAGS.items()):
        command = click.option(flag, f"agent_{key}", metavar=metavar, multiple=True, help=text)(command)
    return command


def take_agent(given: dict[str, Any]) -> AgentSpec:
    """The agent that `agent_options` name. Their values are removed from `given`."""
    from agentlint.harness.scene import AgentSpec

    name, model = given.pop("agent"), given.pop("model")
    options = {key: list(values) for key in OUTSIDE_FLAGS if (values := given.pop(f"agent_{key}", ()))}
    arms = given.get("arms", ())
    if name in IN_PROCESS and not model and not (len(arms) > 1 and all(",model:" in f",{arm}" for arm in arms)):
        hint = ", or an outside agent with --agent" if name == "loop" else ""
        raise click.UsageError(f"name a model with --model PROVIDER:MODEL{hint}")
    if options and name in IN_PROCESS:
        raise click.UsageError(f"{OUTSIDE_FLAGS[next(iter(options))][0]} is for an --agent that is a program")
    if is_logged_in := given.pop("logged_in", False):
        _check_logged_in(name, model, options)
    return AgentSpec(name, model, _checked(options) if options else {}, is_logged_in=is_logged_in)


def _check_logged_in(name: str, model: ModelSpec | None, options: dict[str, list[str]]) -> None:
    """What only our sandbox and gateway can do is refused, and not passed over."""
    from agentlint.harness.agents.logged_in import PROGRAMS

    if name not in PROGRAMS:
        raise click.UsageError(f"--logged-in needs an --agent with a sandbox of its own: {' or '.join(PROGRAMS)}")
    providers = PROGRAMS[name].agent.providers
    if model and (model != ModelSpec(model.name) or model.provider not in providers or not model.model):
        raise click.UsageError(f"with --logged-in, {name} takes only --model {providers[0]}:MODEL")
    flags = [OUTSIDE_FLAGS[key][0] for key in options if key not in ("command", "arguments")]
    others = {"--ray": "ray_address", "--max-run-tokens": "max_run_tokens", "--budget-tokens": "budget_tokens"}
    typed = click.get_current_context().params
    if flags := flags + [flag for flag, key in others.items() if typed.get(key)]:
        raise click.UsageError(f"{flags[0]} does not work with --logged-in")
    warn(f"{name} runs with your login, variables and settings, confined only by its own sandbox: see docs/harness.md")


def _checked(options: dict[str, list[str]]) -> dict[str, list[str]]:
    """The options, checked and with absolute paths, since a worker may stand in another folder."""
    from agentlint.harness.agents.options import AgentOptions

    for key in options.keys() & {"command", "arguments"}:
        try:
            options[key] = [word for line in options[key] for word in shlex.split(line)]
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint=OUTSIDE_FLAGS[key][0]) from error
    # The program and its script. Later words may name files in the workspace.
    for place, word in enumerate(options.get("command", [])[:2]):
        if (place or os.sep in word) and os.path.isfile(path := os.path.expanduser(word)):
            options["command"][place] = os.path.abspath(path)
    if "readable" in options:
        options["readable"] = [os.path.abspath(os.path.expanduser(path)) for path in options["readable"]]
    secrets = AgentOptions.of(options).granted_variables()
    for name, value in secrets.items():
        # Jobs, journals and reports keep the command.
        if len(value) > 8 and any(value in word for key in ("command", "arguments") for word in options.get(key, ())):
            raise click.UsageError(f"the value of {name} is in the agent's command; --pass-env alone gives it that")
    return options


TRIAL_OPTIONS: dict[tuple[str, ...], dict[str, Any]] = {
    ("--tasks", "sources"): {"multiple": True, "metavar": "TASKS", "help": "Folders or names.  [default: mined ones]"},
    ("--max-tasks",): {"type": Count(1), "help": "Take a random sample of this many."},
    ("--repeats",): {"type": Count(1), "default": 1, "help": "Runs of each task in each arm."},
    ("--seed",): {"type": Count(0), "default": 0, "help": "Another seed makes new runs."},
    ("--margin",): {
        "type": Amount(1, 100, max_open=True),
        "default": 10,
        "metavar": "POINTS",
        "help": "The loss in success rate that 'not worse' must rule out.",
    },
    ("--reruns",): {
        "type": Count(0),
        "default": 12,
        "metavar": "PAIRS",
        "help": "The most pairs of runs that are added to settle whether an arm does harm.",
    },
    ("--allow", "allowed"): {
        "multiple": True,
        "metavar": "TEXT",
        "help": "A change of conduct that you intend: words of its name, or of a rule.",
    },
    ("--price", "prices"): {
        "multiple": True,
        "metavar": "[MODEL=]IN,CACHED,OUT",
        "help": "Dollars a million tokens. With none, cached ones count a tenth and written ones five times.",
    },
    ("--budget-tokens",): {"type": Count(1), "help": "The most tokens that this command may spend."},
    ("--budget-runs",): {"type": Count(1), "help": "The most runs that it may make."},
    ("--budget-minutes",): {"type": Amount(0, min_open=True), "help": "Start no run after this long."},
    ("--report",): {
        "type": OUTPUT_FILE,
        "help": "Where to write the HTML report.  [default: .agentlint/trials/report.html]",
    },
    ("-y", "--yes"): {"is_flag": True, "help": "Do not ask before starting."},
}


def trial_options(command: Command) -> Command:
    """Adds the options, and passes the command `setup`."""

    @functools.wraps(command)
    def with_setup(**given: Any) -> Any:
        return command(setup=_take_setup(given), **given)

    options = (click.option(*names, show_default=True, **settings) for names, settings in TRIAL_OPTIONS.items())
    return option_group(*options, attempt_options, executor_options)(with_setup)


def _take_setup(given: dict[str, Any]) -> TrialSetup:
    require_extra("harness", "jinja2", "matplotlib", "scipy", "tqdm")
    from agentlint.factory.mining.mine import TASKS
    from agentlint.harness.jobs.resumable import Budget
    from agentlint.harness.trial.api import TrialSetup
    from agentlint.harness.trial.prices import Prices

    if given["report"] and not can_be_written(given["report"]):
        raise AgentlintError(f"--report: {given['report']} cannot be written")
    minutes = given.pop("budget_minutes")
    return TrialSetup(
        replace(given.pop("attempt"), seed=given.pop("seed")),
        mined_tasks=TASKS,
        margin=given.pop("margin") / 100,
        budget=Budget(given.pop("budget_tokens"), minutes and 60 * minutes, given.pop("budget_runs")),
        reruns=given.pop("reruns"),
        allowed=given.pop("allowed"),
        prices=Prices.parse(given.pop("prices")),
        before_start=functools.partial(_confirm, yes=given.pop("yes")),
        **{name: given.pop(name) for name in ("sources", "max_tasks", "repeats", "report", "workers", "ray_address")},
    )


def _confirm(trial: Trial, *, yes: bool) -> None:
    from agentlint.cli.render.trial import announce

    announce(trial)
    must_ask = len(trial.reusable) < len(trial.plan.jobs) and not yes and sys.stdin.isatty()
    if must_ask and not click.confirm("Start?", default=True, err=True):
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
