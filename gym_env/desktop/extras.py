"""Optional observations: the accessibility tree as text, and numbered marks and the pointer drawn on the screenshot."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from agentlint.gym_env.desktop.stage import Frame
from agentlint.gym_env.desktop.worker.elements import LONGEST_TEXT, Element, centre
from agentlint.gym_env.errors import InvalidAction

EXTRAS = ("tree", "marks", "pointer")
MAX_TREE = 2**16
_COLOURS = ("#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c", "#00695c")
_ARROW = ((0, 0), (0, 16), (4, 12), (7, 19), (10, 18), (7, 11), (12, 11))
_LABEL_HEIGHT = 12


def tree_text(elements: Sequence[Element]) -> str:
    """A line for each element, with its number. The app's words are quoted, so they cannot pass for another line."""
    lines, room = [], MAX_TREE
    for number, element in enumerate(elements):
        name, value = (json.dumps(element[key][:LONGEST_TEXT], ensure_ascii=False) for key in ("name", "value"))
        words = [element["role"], *[name] * bool(element["name"]), *[f"= {value}"] * bool(element["value"])]
        line = f"{' ' * element['depth']}[{number}] {' '.join([*words, *element['states']])}"
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    return "\n".join(lines)


def aimed(action: Any, elements: Sequence[Element]) -> Any:
    """`action`, with the centre of the element in place of any `mark`."""
    if not isinstance(action, Mapping) or (mark := action.get("mark")) is None:
        return action
    if isinstance(mark, bool) or not isinstance(mark, int | np.integer) or not 0 <= mark < len(elements):
        raise InvalidAction(f"there is no mark {mark!r} on this screen")
    if action.get("x") is not None or action.get("y") is not None:
        raise InvalidAction("give a mark, or x and y, but not both")
    x, y = centre(elements[int(mark)]["box"])
    return {name: value for name, value in action.items() if name != "mark"} | {"x": x, "y": y}


def drawn(frame: Frame, elements: Sequence[Element], pointer: Sequence[int] | None) -> Frame:
    """A copy of `frame`, with marks on `elements`, and an arrow whose tip is at `pointer`."""
    if not (elements or pointer):
        return frame.copy()
    picture = Image.fromarray(frame)
    pen = ImageDraw.Draw(picture)
    marked = [(number, element["box"]) for number, element in enumerate(elements) if element["interactive"]]
    for number, (x, y, width, height) in marked:
        pen.rectangle((x, y, x + width - 1, y + height - 1), outline=_COLOURS[number % len(_COLOURS)])
    for number, (x, y, _, _) in marked:  # After all the boxes, so that no line crosses a number.
        top, length = max(0, y - _LABEL_HEIGHT // 2), pen.textlength(str(number), _font()) + 2
        pen.rectangle((x, top, x + length, top + _LABEL_HEIGHT - 1), fill=_COLOURS[number % len(_COLOURS)])
        pen.text((x + 1, top - 1), str(number), "white", _font())
    if pointer:
        pen.polygon([(pointer[0] + x, pointer[1] + y) for x, y in _ARROW], fill="white", outline="black")
    return np.array(picture)


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_LABEL_HEIGHT - 1)
