"""UI-TARS's actions: calls such as `click(point='<point>20 30</point>')`, after "Action:"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.converters import DIRECTIONS
from agentlint.gym_env.errors import InvalidAction

_HEADING = re.compile(r"^[ \t]*Action:\s*", re.MULTILINE)
_HEADING_IN_LINE = re.compile(r"\bAction:\s*(?=\w+\()")
_NAME = re.compile(r"(\w+)\(\s*")
# The models leave quotes and line breaks in a value unescaped, so only what follows a quote shows that it closes.
_ARGUMENT = re.compile(
    r"""(\w+)\s*=\s*(['"])((?:\\.|[^\\])*?)\2\s*(?:,\s*(?=(?:\w+_box|\w*point|direction)\s*=)|(?=\)\s*(?:\Z|\n\w+\()))""",
    re.DOTALL,
)
_CLOSING = re.compile(r"\)\s*")
_TRAILERS = re.compile(r"(?:```|\[EOS\]|<\|im_end\|>)\Z")
_ESCAPES = {"n": "\n", "t": "\t", "'": "'", '"': '"', "\\": "\\"}
_CLICKS = {"click": ("left", 1), "left_single": ("left", 1), "left_double": ("left", 2), "right_single": ("right", 1)}
# Its own parser scrolls by this much, and its prompt promises this pause.
_NOTCHES = 5
_WAIT_SECONDS = 5


def read(reply: str, pointer: Sequence[float]) -> Iterator[Action]:
    heading = _HEADING.search(reply) or _HEADING_IN_LINE.search(reply)
    text, place = _TRAILERS.sub("", reply[heading.end() if heading else 0 :].strip()).rstrip(), 0
    while place < len(text):
        if not (name := _NAME.match(text, place)):
            raise InvalidAction("write 'Action:' and then a call, such as click(point='<point>20 30</point>')")
        arguments, place = {}, name.end()
        while argument := _ARGUMENT.match(text, place):
            value = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), argument[3])
            arguments[argument[1]], place = value, argument.end()
        if not (closing := _CLOSING.match(text, place)):
            raise InvalidAction(f"the arguments of {name[1]} must be written name='value', with nothing after the call")
        place = closing.end()
        yield _action(name[1], arguments)


def _action(name: str, arguments: Mapping[str, str]) -> Action:
    start = _point(arguments, "point", "start_point", "start_box")
    at = dict(zip("xy", start, strict=False))
    if not start and name in (*_CLICKS, "hover", "drag", "select"):
        raise InvalidAction(f"{name} needs a point")
    match name:
        case _ if name in _CLICKS:
            return {"type": "click", **at, "button": _CLICKS[name][0], "count": _CLICKS[name][1]}
        case "hover":
            return {"type": "move", **at}
        case "drag" | "select":
            if not (end := _point(arguments, "end_point", "end_box")):
                raise InvalidAction(f"{name} needs an end_point")
            return {"type": "drag", "path": [start, end]}
        case "scroll":
            if (direction := arguments["direction"].strip().lower()) not in DIRECTIONS:
                raise InvalidAction(f"direction must be one of {', '.join(DIRECTIONS)}")
            axis, sign = DIRECTIONS[direction]
            return {"type": "scroll", **at, axis: sign * _NOTCHES}
        case "hotkey" | "press":
            keys = arguments["hotkey" if "hotkey" in arguments else "key"]
            return {"type": "key", "keys": re.sub(r"(?i)\b(page|arrow) ", r"\1", keys).split()}
        case "type":
            return {"type": "type", "text": arguments["content"]}
        case "wait":
            return {"type": "wait", "seconds": _WAIT_SECONDS}
        case "finished":
            return {"type": "done", "answer": arguments.get("content", "")}
        case "call_user":
            return {"type": "give_up"}
    raise InvalidAction(f"unknown action {name!r}")


def _point(arguments: Mapping[str, str], *names: str) -> list[float]:
    """A point, or the centre of a box, in whatever brackets or tags. Empty if none of `names` is given."""
    text = next(filter(None, map(arguments.get, names)), "")
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if text and len(numbers) not in (2, 4):
        raise InvalidAction(f"{text[:80]!r} is neither a point nor a box")
    return [fmean(numbers[0::2]), fmean(numbers[1::2])] if numbers else []
