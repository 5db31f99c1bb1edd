"""How a model works an environment. One that the agent loop can drive has a `controls` attribute."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from agentlint.plugin.model import Tool, ToolCall
from agentlint.plugin.run import Action, Observation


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

    def recorded(self, action: Any) -> Action:
        """An action as a run keeps it."""

    def seen(self, observation: Any, info: Mapping[str, Any]) -> Observation:
        """What `reset` or `step` gave, less `observation["instruction"]`, as the model sees it and a run keeps it."""
