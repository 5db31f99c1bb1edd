"""The flags that `run`, `trial` and other commands share."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from agentlint.cli.options.agents import agent_options, take_agent
from agentlint.cli.options.models import Amount, Command, Count, model_options


def can_be_written(file: Path) -> bool:
    """Whether a file could be written, once its missing folders are made. Ask before a model is paid."""
    nearest = next(place for place in (file.absolute(), *file.absolute().parents) if place.exists())
    return os.access(nearest, os.W_OK) and nearest.is_dir() != (nearest == file.absolute())


def _all(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


# The command gets `workers` and `ray_address`, for an `Executor`.
executor_options = _all(
    click.option("-j", "--workers", type=Count(1), help="How many jobs run at once."),
    click.option("--ray", "ray_address", metavar="ADDRESS", help="Run the jobs on this Ray cluster."),
)


def attempt_options(command: Command) -> Command:
    """Passes the command `attempt`: an `Attempt` that lacks only its task, guidance and seed."""

    @functools.wraps(command)
    def with_attempt(**given: Any) -> Any:
        return command(attempt=_take_attempt(given), **given)

    return _all(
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
        model_options("judge", help="The model that answers a rubric's questions."),
    )(with_attempt)


def _take_attempt(given: dict[str, Any]) -> Any:
    from agentlint.plugin.extras import require_extra

    require_extra("harness", "gymnasium", "loky")
    from agentlint.gym_env.registration import SHORT_NAMES
    from agentlint.harness.attempt import Attempt
    from agentlint.harness.guidance import LOADERS
    from agentlint.harness.scene import Limits

    if given["load_as"] not in LOADERS:
        raise click.BadParameter(f"choose from {', '.join(LOADERS)}", param_hint="--load-as")
    env_options = dict(map(_setting, given.pop("env_options")))
    if sandbox := given.pop("sandbox"):
        env_options["sandbox"] = sandbox
    name, rubric, condense_with = given.pop("environment"), given.pop("rubric"), given.pop("condense_with")
    limits = Limits(*map(given.pop, ("max_steps", "max_run_tokens", "max_seconds", "condense_at")))
    agent = dataclasses.replace(take_agent(given), condense_with=condense_with)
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


def _setting(text: str) -> tuple[str, Any]:
    import json

    name, has_value, value = text.partition("=")
    if not has_value:
        raise click.BadParameter(f"'{text}' is not NAME=VALUE", param_hint="--env-option")
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError:
        return name.replace("-", "_"), value
