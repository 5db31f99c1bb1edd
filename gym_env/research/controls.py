"""The research environment as two tools, for a model."""

from collections.abc import Mapping, Sequence
from typing import Any

from agentlint.gym_env.errors import InvalidAction
from agentlint.plugin.model import Tool, ToolCall
from agentlint.plugin.run import Action, Observation

MAX_ACTION = 64_000
ARGUMENTS = {"search": "query", "open": "source", "answer": "text"}


def parse(action: Any) -> tuple[str, str]:
    """An action's verb, and the rest of it."""
    if not isinstance(action, str) or len(action) > MAX_ACTION or "\0" in action:
        raise InvalidAction(f"An action is text of at most {MAX_ACTION:,} characters, with no NUL.")
    verb, rest, *_ = [*action.split(maxsplit=1), "", ""]
    verb = verb.lower().removesuffix(":")
    if verb not in ARGUMENTS or not (rest or verb == "answer"):
        raise InvalidAction("An action is 'search WORDS', 'open SOURCE' or 'answer TEXT'.")
    return verb, rest.strip()


def _tool(name: str, description: str) -> Tool:
    argument = ARGUMENTS[name]
    return Tool(
        name, description, {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    )


class ResearchControls:
    """The `search` and `open` tools: turns a model's calls into the environment's actions."""

    briefing = (
        "You answer a question from a collection of documents. Search them, and open what looks useful. "
        "Then reply with your answer and no tool call. After each statement, cite the source that you read it in, "
        "in square brackets, exactly as it was shown: [folder/page.md#section]."
    )
    tools = (
        _tool("search", "Search the documents by keywords."),
        _tool("open", "Read a source that a search or a page has named."),
    )

    def actions(self, call: ToolCall) -> Sequence[str]:
        value = call.arguments.get(ARGUMENTS[call.name])
        if not isinstance(value, str | int | float) or not str(value).strip():
            raise InvalidAction(f"{call.name} needs '{ARGUMENTS[call.name]}', as text.")
        parse(action := f"{call.name} {value}")
        return [action]

    def finish(self, answer: str) -> str:
        return f"answer {answer}".replace("\0", "")[:MAX_ACTION]

    def recorded(self, action: str) -> Action:
        verb, rest = parse(action)
        return Action(verb, {ARGUMENTS[verb]: rest})

    def seen(self, observation: Any, info: Mapping[str, Any]) -> Observation:
        return Observation(observation["output"], is_error=bool(info["error"]))
