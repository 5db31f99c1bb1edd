"""Key names. Models write them as xdotool, browsers or pyautogui do; pyautogui ignores all but its own."""

import re
import unicodedata

from agentlint.gym_env.errors import InvalidAction

MODIFIERS = ("ctrl", "shift", "alt", "meta")
_ALIASES = {
    "ctrl": "control controll controlr controlleft controlright ctrlleft ctrlright",
    "shift": "shiftl shiftr shiftleft shiftright",
    "alt": "option altl altr altleft altright",
    "meta": "super superl superr metal metar cmd command win windows winleft winright",
    "enter": "return kpenter",
    "esc": "escape",
    "backspace": "",
    "delete": "del",
    "insert": "ins",
    "tab": "",
    "space": "spacebar",
    "home": "",
    "end": "",
    "pageup": "pgup prior",
    "pagedown": "pgdn next",
    "capslock": "",
    "numlock": "",
    "printscreen": "print",
    "pause": "",
    "apps": "menu contextmenu",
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
