"""The flags that choose an agent, and say what an outside one may use."""

from __future__ import annotations

import functools
import os
import shlex
from typing import TYPE_CHECKING, Any

import click

from agentlint.cli.options.models import Command, model_options
from agentlint.cli.render.output import warn

if TYPE_CHECKING:
    from agentlint.harness.scene import AgentSpec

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


def agent_options(command: Command) -> Command:
    """Add `--agent`, `--model` and the flags for outside agents."""
    agent = click.option(
        "--agent",
        default="loop",
        show_default=True,
        metavar="NAME",
        help="Our own loop, or claude-code, codex, gemini-cli, mini-swe-agent, stirrup or command.",
    )

    @functools.wraps(command)
    def with_notice(**given: Any) -> Any:
        if (permission := TO_RUN_COMMANDS.get(given["agent"])) and not given["agent_arguments"]:
            advice = f"To let it run commands in the sandbox, add --agent-args '{permission}'"
            warn(f"{given['agent']} keeps its own permissions, and nobody is there to approve a command. {advice}")
        return command(**given)

    return model_options(help="The model that works on the tasks.")(agent(outside_options(with_notice)))


def outside_options(command: Command) -> Command:
    for key, (flag, metavar, text) in reversed(OUTSIDE_FLAGS.items()):
        command = click.option(flag, f"agent_{key}", metavar=metavar, multiple=True, help=text)(command)
    return command


def take_agent(given: dict[str, Any]) -> AgentSpec:
    """The agent that `agent_options` name. Their values are removed from `given`."""
    from agentlint.harness.scene import AgentSpec

    name, model = given.pop("agent"), given.pop("model")
    options = {key: list(values) for key in OUTSIDE_FLAGS if (values := given.pop(f"agent_{key}", ()))}
    if name in IN_PROCESS and not model:
        hint = ", or an outside agent with --agent" if name == "loop" else ""
        raise click.UsageError(f"name a model with --model PROVIDER:MODEL{hint}")
    if options and name in IN_PROCESS:
        raise click.UsageError(f"{OUTSIDE_FLAGS[next(iter(options))][0]} is for an --agent that is a program")
    return AgentSpec(name, model, _checked(options) if options else {})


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
