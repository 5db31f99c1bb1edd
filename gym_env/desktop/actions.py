"""Actions are plain dictionaries. `parse` is the one gate between an agent and the desktop."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

from agentlint.gym_env.errors import InvalidAction

MODIFIERS = ("ctrl", "shift", "alt", "meta")
_ALIASES = {
    "ctrl": "control controll controlr controlleft controlright ctrlleft ctrlright",
    "shift": "shiftl shiftr shiftleft shiftright",
    "alt": "option altl altr altleft altright",
    "meta": "super superl superr metal metar cmd command win windows winleft winright",
    "enter": "return kpenter",
    "esc": "escape",
    "delete": "del",
    "insert": "ins",
    "space": "spacebar",
    "pageup": "pgup prior",
    "pagedown": "pgdn next",
    "printscreen": "print",
    "apps": "menu contextmenu",
    **dict.fromkeys(("backspace", "tab", "home", "end", "capslock", "numlock", "pause"), ""),
    **{arrow: f"arrow{arrow}" for arrow in ("left", "right", "up", "down")},
    **{f"f{number}": "" for number in range(1, 13)},
    **{str(digit): f"kp{digit}" for digit in range(10)},
    "+": "plus kpadd",
    "-": "minus kpsubtract",
    "*": "asterisk kpmultiply",
    "/": "slash kpdivide",
    "=": "equal equals",
    ",": "comma",
    ".": "period",
    ";": "semicolon",
    ":": "colon",
    "'": "apostrophe",
    "`": "grave",
    "\\": "backslash",
    "[": "bracketleft",
    "]": "bracketright",
    "<": "less",
    ">": "greater",
    "?": "question",
    "_": "underscore",
}
_NAMES = {alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())}
_NAMES |= {" ": "space", "\n": "enter", "\t": "tab"}
Action = dict[str, Any]
Size = tuple[int, int]

BUTTONS = ("left", "right", "middle", "back", "forward")
COMMON_KEYS = ("enter", "tab", "esc", "backspace", "delete", "space", "up", "down", "left", "right", "ctrl+a", "ctrl+z")
ENDINGS = ("done", "give_up")
MAX_TEXT = 10_000
MAX_SECONDS = 100
MAX_REPEAT = 100

_REQUIRED = object()
_AT_POINTER = {"x": None, "y": None}
# Each type's fields, with their defaults.
FIELDS: dict[str, dict[str, Any]] = {
    "move": {"x": _REQUIRED, "y": _REQUIRED, "modifiers": ()},
    "click": {**_AT_POINTER, "button": "left", "count": 1, "modifiers": ()},
    "mouse_down": {**_AT_POINTER, "button": "left"},
    "mouse_up": {**_AT_POINTER, "button": "left"},
    "drag": {"path": _REQUIRED, "button": "left", "modifiers": ()},
    "scroll": {**_AT_POINTER, "dx": 0, "dy": 0, "modifiers": ()},
    "type": {"text": _REQUIRED},
    "key": {"keys": _REQUIRED, "repeat": 1, "seconds": 0},
    "wait": {"seconds": 1},
    "done": {"answer": ""},
    "give_up": {},
}


def is_typable(character: str) -> bool:
    return character in "\n\t" or unicodedata.category(character) not in ("Cc", "Cs")


def parse_chord(chord: object) -> list[str]:
    """`"Control+Page_Down"` or `["CTRL", "A"]`, as canonical names."""
    if isinstance(chord, str):
        chord = [chord]
    if not isinstance(chord, list | tuple) or not all(isinstance(part, str) for part in chord):
        raise InvalidAction(f"keys must be a string such as 'ctrl+a' or a list of key names, not {chord!r}")
    # A plus sign separates keys, unless it is itself the key: "ctrl++".
    return [_canonical(key) for part in chord for key in re.split(r"(?<=[^+])\+", part)]


def _canonical(key: str) -> str:
    # Case is ignored: pyautogui would turn ctrl+A into ctrl+shift+a.
    if len(key) == 1 and is_typable(key):
        return _NAMES.get(key, key.lower()[0])
    name = re.sub(r"(?<=\w)[_ -](?=\w)", "", key.strip().lower())
    if name in _NAMES:
        return _NAMES[name]
    if len(name) == 1 and is_typable(name):
        return name
    raise InvalidAction(f"unknown key {key!r}")


def parse(action: object, size: Size) -> Action:
    """The action with every field checked and filled in, for a screen of `size`. Raises `InvalidAction`."""
    if not isinstance(action, Mapping):
        raise InvalidAction(f"an action is a dictionary with a 'type', not {type(action).__name__}")
    kind = _choice("type", action.get("type"), FIELDS)
    given = {name: value for name, value in action.items() if name != "type" and value is not None}
    if unknown := [name for name in given if name not in FIELDS[kind]]:
        raise InvalidAction(f"{kind} has no field {unknown[0]!r}; its fields are: {', '.join(FIELDS[kind]) or 'none'}")
    parsed: Action = {"type": kind}
    for name, default in FIELDS[kind].items():
        value = given.get(name, default)
        if value is _REQUIRED:
            raise InvalidAction(f"{kind} needs {name!r}")
        parsed[name] = None if value is None else _CHECKS[name](value, size)
    if ("x" in given) != ("y" in given):
        raise InvalidAction("x and y go together")
    if parsed.get("seconds", 0) * parsed.get("repeat", 1) > MAX_SECONDS:
        raise InvalidAction(f"an action may last {MAX_SECONDS} seconds at most")
    return parsed


def _choice(name: str, value: object, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InvalidAction(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return str(value)


def _number(name: str, value: Any, low: int, high: int) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        raise InvalidAction(f"{name} must be a number from {low} to {high}, not {value!r}")
    return float(value)


def _whole(name: str, value: object, low: int, high: int) -> int:
    number = _number(name, value, low, high)
    if not number.is_integer():
        raise InvalidAction(f"{name} must be a whole number, not {value!r}")
    return int(number)


def _pixel(name: str, value: object, extent: int) -> int:
    return math.floor(_number(name, value, 0, extent - 1) + 0.5)


def _path(path: Any, size: Size) -> list[list[int]]:
    try:
        points = [[_pixel("x", x, size[0]), _pixel("y", y, size[1])] for x, y in path]
    except (TypeError, ValueError):
        points = []
    if not 1 <= len(points) <= 200:
        raise InvalidAction("path must be a list of 1 to 200 [x, y] points")
    return points


def _text(text: object) -> str:
    if not isinstance(text, str) or len(text) > MAX_TEXT:
        raise InvalidAction(f"text must be a string of at most {MAX_TEXT} characters")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if untypable := [character for character in text if not is_typable(character)]:
        raise InvalidAction(f"text holds {untypable[0]!r}, which no key types; use a key action for control keys")
    return text


def _answer(answer: object) -> str:
    if isinstance(answer, bool) or not isinstance(answer, str | Real) or len(str(answer)) > MAX_TEXT:
        raise InvalidAction(f"answer must be a number, or a string of at most {MAX_TEXT} characters")
    return str(answer)


def _keys(chord: object) -> list[str]:
    keys = parse_chord(chord)
    if not 1 <= len(keys) <= 6:
        raise InvalidAction("keys must name 1 to 6 keys")
    return keys


_CHECKS: dict[str, Callable[[Any, Size], Any]] = {
    "x": lambda value, size: _pixel("x", value, size[0]),
    "y": lambda value, size: _pixel("y", value, size[1]),
    "path": _path,
    "button": lambda value, _: _choice("button", value, BUTTONS),
    "count": lambda value, _: _whole("count", value, 1, 3),
    "modifiers": lambda value, _: [_choice("a modifier", key, MODIFIERS) for key in dict.fromkeys(parse_chord(value))],
    "dx": lambda value, _: _whole("dx", value, -MAX_REPEAT, MAX_REPEAT),
    "dy": lambda value, _: _whole("dy", value, -MAX_REPEAT, MAX_REPEAT),
    "text": lambda value, _: _text(value),
    "answer": lambda value, _: _answer(value),
    "keys": lambda value, _: _keys(value),
    "repeat": lambda value, _: _whole("repeat", value, 1, MAX_REPEAT),
    "seconds": lambda value, _: _number("seconds", value, 0, MAX_SECONDS),
}
