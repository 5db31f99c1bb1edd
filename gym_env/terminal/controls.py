"""How a model works the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from agentlint.gym_env.errors import InvalidAction
from agentlint.plugin.model import Tool, ToolCall
from agentlint.plugin.run import Action, Observation

SUBMIT = "submit"
MAX_COMMAND = 2**18
BASH_TOOL = Tool(
    "bash",
    "Run a command in a bash shell. The folder and variables last between commands.",
    {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


def answer_in(action: str) -> str | None:
    """What follows `submit`, or None if the action is a command for the shell."""
    word, answer, *_ = [*action.strip().split(maxsplit=1), "", ""]
    return answer if word == SUBMIT else None


def check_command(command: object) -> str:
    if not isinstance(command, str):
        raise InvalidAction(f"The command must be a string, not {type(command).__name__}.")
    if len(command) > MAX_COMMAND or "\0" in command:
        raise InvalidAction(f"A command has at most {MAX_COMMAND:,} characters, and no NUL.")
    return command


class TerminalControls:
    """The terminal's `Controls`: one bash tool."""

    briefing = (
        "You work in a bash shell, which starts in the task's folder. Commands cannot read input. "
        "When the task is done, reply without a command."
    )
    tools: Sequence[Tool] = (BASH_TOOL,)

    def actions(self, call: ToolCall) -> Sequence[str]:
        if not (command := check_command(call.arguments.get("command", ""))).strip():
            raise InvalidAction("The bash tool needs a command.")
        return [command]

    def finish(self, answer: str) -> str:
        return f"{SUBMIT} {answer}".replace("\0", "")[:MAX_COMMAND].rstrip()

    def recorded(self, action: Any) -> Action:
        return Action(BASH_TOOL.name, {"command": str(action)}, command=str(action))

    def seen(self, observation: Any, info: Mapping[str, Any]) -> Observation:
        is_error = bool(info["exit_code"] or info["error"] or info["fault"])
        return Observation(observation["output"], info["exit_code"], is_error)
