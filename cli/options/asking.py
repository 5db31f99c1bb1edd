"""`--model` and `--agent`, for the commands that put a question in text to either."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from agentlint.cli.options.common import Command, option_group
from agentlint.cli.options.harness import OUTSIDE_FLAGS, outside_options, take_agent
from agentlint.cli.options.models import model_options
from agentlint.plugin.model import Model

if TYPE_CHECKING:
    from agentlint.plugin.manager import Plugins

AGENT_HELP = (
    "Ask your own logged-in claude-code, codex, copilot-cli, gemini-cli or opencode instead, with no tools. "
    "With --model or the options below, the agent runs in the sandbox, on a key."
)


class Asked(NamedTuple):
    """The model or agent that the user named."""

    name: str
    spec: object  # what its answers are cached under
    open: Callable[[Plugins], Model]


def asking_options(*, help: str) -> Callable[[Command], Command]:
    """Adds `--model`, `--agent` and their companions, and passes the command `asked`: an `Asked`, or None."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_asked(**given: Any) -> Any:
            named = {key: given.pop(key) for key in ("model", "agent", *(f"agent_{key}" for key in OUTSIDE_FLAGS))}
            return command(**given, asked=_asked(named))

        agent = click.option("--agent", metavar="NAME[:MODEL]", help=AGENT_HELP)
        return option_group(model_options(help=help), agent, outside_options)(with_asked)

    return decorate


def _asked(named: dict[str, Any]) -> Asked | None:
    spec, name = named["model"], named["agent"]
    wants_sandbox = any(named[f"agent_{key}"] for key in OUTSIDE_FLAGS)
    if wants_sandbox and not name:
        raise click.UsageError("the options for an outside agent need --agent")
    if not (spec or name):
        return None
    from agentlint.plugin.models import open_model
    from agentlint.plugin.models.own_agent import PROGRAMS, OwnAgent

    if not name:
        return Asked(spec.name, spec, functools.partial(open_model, spec))
    if name.partition(":")[0] in PROGRAMS and not (spec or wants_sandbox):
        return Asked(name, name, lambda _plugins: OwnAgent(name))
    if spec and ":" not in spec.name:
        raise click.UsageError(f"to choose your agent's model, write --agent {name}:{spec.name}")
    agent = take_agent(named)

    def in_the_sandbox(plugins: Plugins) -> Model:
        from agentlint.harness.agents.as_model import agent_as_model

        if name not in (known := {*PROGRAMS, *plugins.announced("agents")}):
            raise click.BadParameter(f"choose from {', '.join(sorted(known))}", param_hint="--agent")
        return agent_as_model(agent, plugins=plugins)

    return Asked(f"{name} with {spec.name}" if spec else name, agent, in_the_sandbox)
