"""The desktop as one tool, for a model."""

from collections.abc import Mapping, Sequence
from typing import Any

from agentlint.gym_env.desktop.actions import BUTTONS, FIELDS, Action, Size, parse
from agentlint.gym_env.desktop.converters import Scale, from_anthropic, from_openai
from agentlint.gym_env.errors import InvalidAction
from agentlint.gym_env.recording import computer_action, screen_seen
from agentlint.plugin import run
from agentlint.plugin.model import Tool, ToolCall

# Providers shrink larger pictures, and the model would then point at the wrong places.
LARGEST_SEEN = (1366, 800)
_INTEGER = {"type": "integer"}
PARAMETERS = {
    "type": "object",
    "properties": {
        "type": {"type": "string", "enum": list(FIELDS)},
        "x": _INTEGER,
        "y": _INTEGER,
        "button": {"type": "string", "enum": list(BUTTONS)},
        "count": {**_INTEGER, "description": "2 for a double click"},
        "modifiers": {"type": "array", "items": {"type": "string"}, "description": "Keys held meanwhile"},
        "path": {
            "type": "array",
            "items": {"type": "array", "items": _INTEGER},
            "description": "A drag's [x, y] stops",
        },
        "dx": {**_INTEGER, "description": "Wheel notches to the right"},
        "dy": {**_INTEGER, "description": "Wheel notches down"},
        "text": {"type": "string", "description": "What to type"},
        "keys": {"type": "string", "description": "A key or chord, such as enter or ctrl+a"},
        "seconds": {"type": "number"},
    },
    "required": ["type"],
}


class DesktopControls:
    """The `computer` tool: turns a model's calls into actions, and screenshots into what it is shown."""

    briefing = (
        "You work a computer through its screen, mouse and keyboard. You get a screenshot after each action. "
        "When the task is done, reply without an action."
    )

    def __init__(self, size: Size) -> None:
        shrink = min(1, *(largest / side for largest, side in zip(LARGEST_SEEN, size, strict=True)))
        width, height = seen = round(size[0] * shrink), round(size[1] * shrink)
        self._scale = Scale(size, seen)
        self._asked: Mapping[str, Any] = {}  # two of Anthropic's actions change only what comes back
        about = f"Use the mouse or the keyboard. The screen is {width}x{height} pixels, from the top left."
        self.tools = (Tool("computer", about, PARAMETERS, screen=seen),)

    def actions(self, call: ToolCall) -> Sequence[Action]:
        self._asked = {}
        if call.dialect == "openai":
            return from_openai(call.arguments, self._scale)
        if call.dialect == "anthropic":
            actions = from_anthropic(call.arguments, self._scale)
            self._asked = call.arguments
            return actions
        action = parse(call.arguments, self._scale.model or self._scale.screen)
        if action.get("x") is not None:
            action["x"], action["y"] = self._scale.to_screen((action["x"], action["y"]))
        if "path" in action:
            action["path"] = [self._scale.to_screen(stop) for stop in action["path"]]
        return [action]

    def finish(self, answer: str) -> Action:
        return {"type": "done"}

    def recorded(self, action: Any) -> run.Action:
        return computer_action(action)

    def seen(self, observation: Any, info: Mapping[str, Any]) -> run.Observation:
        asked, self._asked = self._asked, {}
        region = asked.get("region") if asked.get("action") == "zoom" else None
        try:
            pixels = self._scale.screenshot(observation["screenshot"], region)
        except (InvalidAction, TypeError, ValueError) as error:
            return screen_seen(self._scale.screenshot(observation["screenshot"]), {**info, "error": str(error)})
        pointer = "X={},Y={}".format(*self._scale.to_model(info["pointer"]))
        return screen_seen(pixels, info, pointer if asked.get("action") == "cursor_position" else "")
