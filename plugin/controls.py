"""How a model works an environment. One that the agent loop can drive has a `controls` attribute."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any, Protocol

from agentlint.plugin.model import Tool, ToolCall
from agentlint.plugin.run import Action, Observation


def _storable(part: Action | Observation, *_: object) -> str:
    """Environments deal in numpy's numbers, which a run cannot hold."""
    try:
        json.dumps(asdict(replace(part, screenshot=None) if isinstance(part, Observation) else part))
    except (TypeError, ValueError) as error:
        return f"cannot be stored: {error}"
    return ""


class Controls(Protocol):
    """The translation between a model's tool calls and an environment's actions and observations.

    `harness/conformance.py` checks these, and what else the environment must give.
    """

    @property
    def briefing(self) -> str:
        """The system prompt's opening: where the agent is, and how it finishes."""

    @property
    def tools(self) -> Sequence[Tool]: ...

    def actions(self, call: ToolCall) -> Sequence[Any]:
        """What to pass to `step`, in order. Raises `InvalidAction` with a message for the model."""

    def finish(self, answer: str) -> Any:
        """The action that ends the episode and has it scored. `answer` is the agent's last words."""

    def recorded(self, action: Any) -> Annotated[Action, _storable]:
        """An action as a run keeps it."""

    def seen(self, observation: Any, info: Mapping[str, Any]) -> Annotated[Observation, _storable]:
        """What `reset` or `step` gave, less `observation["instruction"]`, as the model sees it and a run keeps it."""
