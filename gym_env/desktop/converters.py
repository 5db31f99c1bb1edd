"""The desktop as a model's tool: our own `computer` tool, and Anthropic's and OpenAI's actions as ours.

Each converter takes an SDK object or its dictionary, gives a list of actions, and raises `InvalidAction` with a
message fit to show the model.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from agentlint.gym_env.desktop.actions import BUTTONS, FIELDS, MAX_REPEAT, MAX_TEXT, Action, Size, parse
from agentlint.gym_env.desktop.stage import Frame
from agentlint.gym_env.errors import InvalidAction
from agentlint.gym_env.recording import computer_action, screen_seen
from agentlint.plugin import run
from agentlint.plugin.model import Tool, ToolCall

INFEASIBLE = "INFEASIBLE"
_LOOK: Action = {"type": "wait", "seconds": 0}
_PIXELS_PER_NOTCH = 120  # In Chromium.
CLICKS = {
    "left_click": ("left", 1),
    "right_click": ("right", 1),
    "middle_click": ("middle", 1),
    "double_click": ("left", 2),
    "triple_click": ("left", 3),
}
DIRECTIONS = {"up": ("dy", -1), "down": ("dy", 1), "left": ("dx", -1), "right": ("dx", 1)}
# Providers shrink larger pictures, and the model would then point at the wrong places.
LARGEST_SEEN = (1366, 800)
_INTEGER = {"type": "integer"}
PARAMETERS: dict[str, Any] = {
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
        "answer": {"type": "string", "description": "For done, if the task asks a question"},
    },
    "required": ["type"],
}


@dataclass(frozen=True)
class Scale:
    """The desktop's `screen`, and the size at which the `model` sees it, if that differs."""

    screen: Size = (1280, 720)
    model: Size | None = None

    def to_screen(self, point: Sequence[float]) -> list[int]:
        seen = self.model or self.screen
        x, y = point
        if not (0 <= x < seen[0] and 0 <= y < seen[1]):
            raise InvalidAction(f"({x}, {y}) is outside the {seen[0]}x{seen[1]} screen")
        return _rescale(point, seen, self.screen)

    def to_model(self, point: Sequence[float]) -> list[int]:
        return _rescale(point, self.screen, self.model or self.screen)

    def screenshot(self, pixels: Frame, region: Sequence[int] | None = None) -> Frame:
        """What to show the model: the screen, or the `region` (x0, y0, x1, y1) that a zoom asks for, enlarged."""
        width, height = self.model or self.screen
        x0, y0, x1, y1 = region or (0, 0, width, height)
        if not (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
            raise InvalidAction(f"the region {region} is empty or outside the {width}x{height} screen")
        zoom = min(width / (x1 - x0), height / (y1 - y0))
        size = round((x1 - x0) * zoom), round((y1 - y0) * zoom)
        across, down = self.screen
        box = x0 * across / width, y0 * down / height, x1 * across / width, y1 * down / height
        return np.array(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS, box))


class DesktopControls:
    """The `computer` tool: turns a model's calls into actions, and screenshots into what it is shown."""

    briefing = (
        "You work a computer through its screen, mouse and keyboard. You get a screenshot after each action. "
        "When the task is done, reply without an action. If it asks a question, make the first line the answer alone. "
        f"If it cannot be done, change nothing and reply {INFEASIBLE}."
    )

    def __init__(self, size: Size, has_marks: bool = False) -> None:
        shrink = min(1, *(largest / side for largest, side in zip(LARGEST_SEEN, size, strict=True)))
        width, height = seen = round(size[0] * shrink), round(size[1] * shrink)
        self._scale = Scale(size, seen)
        self._asked: Mapping[str, Any] = {}  # two of Anthropic's actions change only what comes back
        about = f"Use the mouse or the keyboard. The screen is {width}x{height} pixels, from the top left."
        mark = {"mark": {**_INTEGER, "description": "The number of an element, in place of x and y"}}
        parameters = PARAMETERS | {"properties": PARAMETERS["properties"] | mark} if has_marks else PARAMETERS
        # A tool with a screen is replaced by the provider's own, which knows of no marks.
        self.tools = (Tool("computer", about, parameters, screen=None if has_marks else seen),)

    def actions(self, call: ToolCall) -> Sequence[Action]:
        self._asked = {}
        if call.dialect == "openai":
            return from_openai(call.arguments, self._scale)
        if call.dialect == "anthropic":
            actions = from_anthropic(call.arguments, self._scale)
            self._asked = call.arguments
            return actions
        if call.arguments.get("mark") is not None:  # The environment knows where it is.
            return [dict(call.arguments)]
        fields = {name: value for name, value in call.arguments.items() if name != "mark"}
        action = parse(fields, self._scale.model or self._scale.screen)
        if action.get("x") is not None:
            action["x"], action["y"] = self._scale.to_screen((action["x"], action["y"]))
        if "path" in action:
            action["path"] = [self._scale.to_screen(stop) for stop in action["path"]]
        return [action]

    def finish(self, answer: str) -> Action:
        if re.match(rf"\W*{INFEASIBLE}\b", answer):
            return {"type": "give_up"}
        return {"type": "done", "answer": answer[:MAX_TEXT]} if answer else {"type": "done"}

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
        return screen_seen(
            pixels, info, pointer if asked.get("action") == "cursor_position" else observation.get("tree", "")
        )


def from_anthropic(block: Any, scale: Scale = Scale()) -> list[Action]:
    """A `tool_use` block of the computer tool or toolset, or the input of the computer tool's."""
    with _reading(block) as fields:
        if "input" in fields:
            fields = {"action": fields.get("name"), **fields["input"]}
        return [parse(_anthropic_action(fields, scale), scale.screen)]


def from_openai(call: Any, scale: Scale = Scale()) -> list[Action]:
    """A `computer_call` with one action or a batch, or an action alone. Safety checks are left to the caller."""
    with _reading(call) as fields:
        is_call = fields.get("type") == "computer_call"
        actions = (fields.get("actions") or [fields["action"]]) if is_call else [fields]
        return [parse(_openai_action(action, scale), scale.screen) for action in actions]


@contextmanager
def _reading(message: Any) -> Iterator[Mapping[str, Any]]:
    try:
        yield message.model_dump() if hasattr(message, "model_dump") else message
    except KeyError as error:
        raise InvalidAction(f"the action lacks {error}") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InvalidAction(f"the action is malformed: {error}") from None


def _anthropic_action(fields: Mapping[str, Any], scale: Scale) -> Action:
    name = fields["action"]
    at = dict(zip("xy", scale.to_screen(fields["coordinate"]), strict=True)) if fields.get("coordinate") else {}
    # The SDK puts held keys in "text", and Anthropic's demo in "key".
    held = {"modifiers": fields.get("text") or fields.get("key") or ()}
    match name:
        case _ if name in CLICKS:
            return {"type": "click", **at, "button": CLICKS[name][0], "count": CLICKS[name][1], **held}
        case "mouse_move":
            return {"type": "move", **at}
        case "left_mouse_down" | "left_mouse_up":
            return {"type": name.removeprefix("left_"), **at}
        case "left_click_drag":
            # The oldest version of the tool has no start, and drags from the pointer.
            start = [scale.to_screen(fields["start_coordinate"])] if fields.get("start_coordinate") else []
            return {"type": "drag", "path": [*start, scale.to_screen(fields["coordinate"])], **held}
        case "scroll":
            if fields["scroll_direction"] not in DIRECTIONS:
                raise InvalidAction(f"scroll_direction must be one of {', '.join(DIRECTIONS)}")
            axis, sign = DIRECTIONS[fields["scroll_direction"]]
            return {"type": "scroll", **at, axis: sign * min(fields["scroll_amount"], MAX_REPEAT), **held}
        case "type":
            return {"type": "type", "text": fields["text"]}
        case "key" | "hold_key":
            return {
                "type": "key",
                "keys": fields["text"],
                "repeat": fields.get("repeat"),
                "seconds": fields.get("duration"),
            }
        case "wait":
            return {"type": "wait", "seconds": fields.get("duration")}
        case "screenshot" | "cursor_position" | "zoom":
            return _LOOK
    raise InvalidAction(f"unknown action {name!r}")


def _openai_action(fields: Mapping[str, Any], scale: Scale) -> Action:
    def at() -> Action:
        return {**dict(zip("xy", scale.to_screen((fields["x"], fields["y"])), strict=True)), **held}

    held = {"modifiers": fields.get("keys")}
    match fields["type"]:
        case "click":
            return {"type": "click", **at(), "button": {"wheel": "middle"}.get(fields["button"], fields["button"])}
        case "double_click":
            return {"type": "click", **at(), "count": 2}
        case "move":
            return {"type": "move", **at()}
        case "drag":
            return {
                "type": "drag",
                "path": [scale.to_screen((stop["x"], stop["y"])) for stop in fields["path"]],
                **held,
            }
        case "scroll":
            distances = zip(
                (fields["scroll_x"], fields["scroll_y"]), scale.screen, scale.model or scale.screen, strict=True
            )
            dx, dy = (notches(distance * real / seen) for distance, real, seen in distances)
            return {"type": "scroll", **at(), "dx": dx, "dy": dy}
        case "keypress":
            return {"type": "key", "keys": fields["keys"]}
        case "type":
            return {"type": "type", "text": fields["text"]}
        case "wait":
            return {"type": "wait"}
        case "screenshot":
            return _LOOK
    raise InvalidAction(f"unknown action {fields['type']!r}")


def notches(pixels: float) -> int:
    """A short distance still scrolls."""
    count = min(max(1, round(abs(pixels) / _PIXELS_PER_NOTCH)), MAX_REPEAT)
    return int(math.copysign(count, pixels)) if pixels else 0


def _rescale(point: Sequence[float], source: Size, target: Size) -> list[int]:
    """From the centre of one pixel to the pixel that holds it."""
    return [min(int((value + 0.5) * new / old), new - 1) for value, old, new in zip(point, source, target, strict=True)]
