"""Reads the actions in an open model's reply. The reply is data: nothing in it is ever executed."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from agentlint.gym_env.desktop.actions import ENDINGS, Action, Size, parse
from agentlint.gym_env.desktop.converters import Scale
from agentlint.gym_env.desktop.dialects import pyautogui_calls, qwen, ui_tars
from agentlint.gym_env.errors import InvalidAction

MAX_REPLY = 100_000
MAX_ACTIONS = 100
_PATCH = 28
# The default of Qwen2.5-VL's and UI-TARS-1.5's image processors.
MAX_PIXELS = 16384 * _PATCH**2
_USUAL_SCALE = Scale()


@dataclass(frozen=True)
class Dialect:
    """How a family of models writes actions, and the grid on which it points."""

    read: Callable[[str, Sequence[float]], Iterable[Action]]  # takes the reply and the pointer; both use the grid
    span: float | None = None  # the grid runs from 0 to this, whatever the picture's size; otherwise it is pixels
    in_patches: bool = False  # the pixels are those of the picture as the model's processor resizes it


DIALECTS = {
    "qwen2.5-vl": Dialect(qwen.read, in_patches=True),
    "qwen3-vl": Dialect(qwen.read, span=1000),
    "ui-tars": Dialect(ui_tars.read, span=1000),
    "ui-tars-1.5": Dialect(ui_tars.read, in_patches=True),
    "pyautogui": Dialect(pyautogui_calls.read),
    "pyautogui-relative": Dialect(pyautogui_calls.read, span=1),
}


def from_reply(
    reply: str,
    dialect: str,
    scale: Scale = _USUAL_SCALE,
    *,
    pointer: Sequence[int] = (0, 0),
    max_pixels: int = MAX_PIXELS,
) -> list[Action]:
    """The actions that `reply` asks for. Raises `InvalidAction`, with a message for the model, if any is unusable.

    `scale.model` is the size of the picture that was sent, and `max_pixels` the limit of the model's image processor.
    `pointer` is `info["pointer"]`, for moves by an offset.
    """
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}")
    if not isinstance(reply, str) or len(reply) > MAX_REPLY:
        raise InvalidAction(f"a reply is text of at most {MAX_REPLY:,} characters")
    rules, picture = DIALECTS[dialect], scale.model or scale.screen
    if rules.in_patches:
        picture = resized(picture, max_pixels)
    grid = (rules.span, rules.span) if rules.span else picture

    def to_screen(point: Any) -> list[int]:
        if not rules.span:
            return Scale(scale.screen, picture).to_screen(point)
        if not all(0 <= value <= rules.span for value in point):
            raise InvalidAction(f"{tuple(point)} is outside the screen, which runs from 0 to {rules.span}")
        return [
            min(round(value * side / rules.span), side - 1) for value, side in zip(point, scale.screen, strict=True)
        ]

    start = [value * cells / side for value, cells, side in zip(pointer, grid, scale.screen, strict=True)]
    actions: list[Action] = []
    try:
        # What a model considers in its reasoning is not what it does.
        for action in rules.read(reply.split("</think>", 1)[-1], start):
            if "x" in action:
                action["x"], action["y"] = to_screen((action["x"], action["y"]))
            if "path" in action:
                action["path"] = list(map(to_screen, action["path"]))
            actions.append(parse(action, scale.screen))
            if len(actions) > MAX_ACTIONS:
                raise InvalidAction(f"a reply may hold at most {MAX_ACTIONS} actions")
            if action["type"] in ENDINGS:
                break
    except KeyError as error:
        raise InvalidAction(f"the action lacks {error}") from None
    except (TypeError, ValueError, AttributeError, ArithmeticError, SyntaxError, RecursionError, MemoryError) as error:
        raise InvalidAction(f"the action is malformed: {error}") from None
    if not actions:
        raise InvalidAction("the reply holds no action")
    return actions


def resized(picture: Size, max_pixels: int = MAX_PIXELS) -> Size:
    """The size at which Qwen2.5-VL sees a picture: whole patches, within `max_pixels`."""
    across, down = (round(side / _PATCH) for side in picture)
    if across * down * _PATCH**2 > max_pixels:
        shrink = math.sqrt(math.prod(picture) / max_pixels)
        across, down = (math.floor(side / shrink / _PATCH) for side in picture)
    return max(1, across) * _PATCH, max(1, down) * _PATCH
