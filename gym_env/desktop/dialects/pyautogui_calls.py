"""Calls of pyautogui, written as Python. The code is parsed, and only what is listed here is given a meaning."""

import ast
import operator
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from agentlint.gym_env.desktop.actions import MAX_REPEAT, MODIFIERS, Action, parse_chord
from agentlint.gym_env.errors import InvalidAction

_BLOCK = re.compile(r"```(?:(?:python|py)\b[ \t]*)?\n?(.*?)```", re.DOTALL)
_SIGNALS = {"DONE": "done", "FAIL": "give_up", "WAIT": "wait"}  # OSWorld's
_MODULES = ("pyautogui", "time", "pyperclip")
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
# A loop can repeat much text many times. A character of a value costs 1.
_BUDGET, _STATEMENT_COST, _VALUE_COST = 200_000, 100, 10
_CLICKS = {"leftClick": "left", "rightClick": "right", "middleClick": "middle"}
_COUNTS = {"doubleClick": 2, "tripleClick": 3}
_BUTTONS = {"primary": "left", "secondary": "right"}
_ALIASES = {"move": "moveRel", "drag": "dragRel", "write": "typewrite", "shortcut": "hotkey", "vscroll": "scroll"}
# In pyautogui's order, as far as they matter.
PARAMETERS = {
    "click": "x y clicks interval button duration tween",
    **dict.fromkeys(_CLICKS, "x y interval duration tween"),
    **dict.fromkeys(_COUNTS, "x y interval button duration tween"),
    **dict.fromkeys(("mouseDown", "mouseUp"), "x y button duration tween"),
    **dict.fromkeys(("scroll", "hscroll"), "clicks x y"),
    "moveTo": "x y duration tween",
    "moveRel": "xOffset yOffset duration tween",
    "dragTo": "x y duration tween button",
    "dragRel": "xOffset yOffset duration tween button",
    **dict.fromkeys(("keyDown", "keyUp"), "key"),
    "press": "keys presses interval",
    "typewrite": "message interval",
}


def read(reply: str, pointer: Sequence[float]) -> Iterator[Action]:
    warnings.filterwarnings("ignore", module="<reply>")  # about escapes in its strings
    script = _Script(pointer)
    for code in _BLOCK.findall(reply) or [reply]:
        script.read(ast.parse(textwrap.dedent(code).strip(), "<reply>").body)
    if script.held:
        raise InvalidAction(f"{script.held[0]} is left down: release a key in the reply that presses it")
    # Each step waits for the screen to settle, so a pause between actions would only use one up.
    yield from [action for action in script.actions if action["type"] != "wait"] or script.actions[:1]


class _Script:
    """What a run of statements amounts to."""

    def __init__(self, pointer: Sequence[float]) -> None:
        self.actions: list[Action] = []
        self.held: list[str] = []
        self._is_tap = False  # nothing has been done since the last key went down
        self._pointer = list(pointer)
        self._names: dict[str, Any] = {}
        self._copied: str | None = None
        self._spent = 0

    def read(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._spend(_STATEMENT_COST + len(self.held))
            self._statement(statement)

    def _spend(self, cost: int) -> None:
        self._spent += cost
        if self._spent > _BUDGET:
            raise InvalidAction("the code is too long")

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Import(names) if all(each.name in _MODULES and not each.asname for each in names):
                pass
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case ast.Assign([ast.Attribute(ast.Name("pyautogui"), "FAILSAFE" | "PAUSE")], ast.Constant()):
                pass
            case ast.Expr(ast.Name(name)) if name in _SIGNALS:
                self.actions.append({"type": _SIGNALS[name]})
            case ast.Assign([ast.Name(name)], value):
                self._names[name] = self._value(value)
            case ast.Assign([ast.Tuple(targets)], value) if all(isinstance(each, ast.Name) for each in targets):
                self._names.update(zip(map(ast.unparse, targets), self._value(value), strict=True))
            case ast.For(ast.Name(name), values, body, []):
                for item in self._value(values):
                    self._names[name] = item
                    self.read(body)
            case ast.With([ast.withitem(ast.Call(ast.Attribute(ast.Name("pyautogui"), "hold"), [keys], []))], body):
                earlier, self.held = self.held, [*self.held, *parse_chord(self._value(keys))]
                self.read(body)
                self.held = earlier
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("time" | "pyautogui"), "sleep"), [seconds], [])):
                self.actions.append({"type": "wait", "seconds": self._value(seconds)})
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("pyperclip"), "copy"), [text], [])):
                self._copied = str(self._scalar(text))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("pyautogui"), name), values, keywords)):
                named = {str(each.arg): self._value(each.value) for each in keywords if each.arg != "tween"}
                self._call(_ALIASES.get(name, name), list(map(self._value, values)), named)
            case _:
                raise InvalidAction(f"only pyautogui's mouse and keyboard can be used: {ast.unparse(statement)[:80]}")

    def _value(self, node: ast.expr) -> Any:
        value = self._meaning(node)
        self._spend(_VALUE_COST + len(str(value)))
        return value

    def _meaning(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._names:
                return self._names[name]
            case ast.List(items) | ast.Tuple(items):
                return [self._scalar(item) for item in items]
            case ast.UnaryOp(ast.USub(), operand):
                return -self._number(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return _ARITHMETIC[type(sign)](self._number(left), self._number(right))
            case ast.Call(ast.Name("range"), bounds, []):
                if len(numbers := range(*(int(self._number(bound)) for bound in bounds))) > MAX_REPEAT:
                    raise InvalidAction(f"a loop may run {MAX_REPEAT} times at most")
                return list(numbers)
        raise InvalidAction(f"write the value itself in place of {ast.unparse(node)[:80]}")

    def _scalar(self, node: ast.expr) -> Any:
        """Lists of lists could double in size with each line."""
        if isinstance(value := self._value(node), list):
            raise InvalidAction(f"{ast.unparse(node)[:80]} must be a number or a string")
        return value

    def _number(self, node: ast.expr) -> float:
        """A float, which cannot grow as an integer or a string can."""
        if not isinstance(value := self._value(node), int | float):
            raise InvalidAction(f"{ast.unparse(node)[:80]} must be a number")
        return float(value)

    def _call(self, name: str, values: list[Any], named: dict[str, Any]) -> None:
        if name == "hotkey":
            self._press(values[0] if len(values) == 1 else values)
            return
        if name not in PARAMETERS:
            raise InvalidAction(f"pyautogui.{name} cannot be used; these can: hotkey, {', '.join(PARAMETERS)}")
        parameters = PARAMETERS[name].split()
        if len(values) > len(parameters) or not named.keys() <= {*parameters[len(values) :], "_pause"}:
            raise InvalidAction(f"{name} takes {', '.join(parameters)}")
        given = dict(zip(parameters, values, strict=False)) | named
        if {"x", "xOffset"}.isdisjoint(parameters):
            self._keyboard(name, given)
        else:
            self._mouse(name, given)

    def _keyboard(self, name: str, given: dict[str, Any]) -> None:
        if name == "keyDown":
            self.held, self._is_tap = [*self.held, *parse_chord(given["key"])], True
        elif name == "keyUp":
            if self._is_tap:
                self._press([])
            self.held = [key for key in self.held if key not in parse_chord(given["key"])]
        elif name == "typewrite" and isinstance(given["message"], str) and not self.held:
            self.actions.append({"type": "type", "text": given["message"]})
        else:
            keys = given["message" if name == "typewrite" else "keys"]
            keys, times = [keys] if name == "press" and isinstance(keys, str) else keys, int(given.get("presses", 1))
            if len(keys) * times > MAX_REPEAT:
                raise InvalidAction(f"a call may press {MAX_REPEAT} keys at most")
            for key in keys * times:
                self._press(key)

    def _press(self, keys: Any) -> None:
        self._is_tap, chord = False, [*self.held, *parse_chord(keys)]
        last = self.actions[-1] if self.actions else {}
        if chord == ["ctrl", "v"] and self._copied is not None:  # How scripts enter text that pyautogui cannot type.
            self.actions.append({"type": "type", "text": self._copied})
        elif isinstance(keys, str) and len(keys) == 1 and keys.isupper() and not self.held:
            self.actions.append({"type": "type", "text": keys})
        elif last.get("keys") == chord and last["repeat"] < MAX_REPEAT:
            last["repeat"] += 1
        else:
            self.actions.append({"type": "key", "keys": chord, "repeat": 1})
        if chord in (["ctrl", "c"], ["ctrl", "x"]):
            self._copied = None

    def _mouse(self, name: str, given: dict[str, Any]) -> None:
        is_relative = name.endswith("Rel")
        x, y = (given.get(f"{axis}Offset" if is_relative else axis) for axis in "xy")
        point = x if isinstance(x, list) else [x, y]
        if any(isinstance(value, str) for value in point):
            raise InvalidAction("give a point's coordinates: pictures cannot be searched for")
        self._pointer = [
            old + (new or 0) if is_relative else old if new is None else new
            for old, new in zip(self._pointer, point, strict=True)
        ]
        at = dict(zip("xy", self._pointer, strict=True)) if point != [None, None] or name.startswith("move") else {}
        button = str(given.get("button", _CLICKS.get(name, "left"))).lower()
        pressed, action = {"button": _BUTTONS.get(button, button)}, {}
        match name:
            case "moveTo" | "moveRel":
                action = {"type": "move", **at}
            case "dragTo" | "dragRel":
                action = {"type": "drag", "path": [self._pointer], **pressed}
            case "mouseDown" | "mouseUp":
                action = {"type": "mouse_down" if name == "mouseDown" else "mouse_up", **at, **pressed}
            case "scroll" | "hscroll":
                turns = max(-MAX_REPEAT, min(int(given["clicks"]), MAX_REPEAT))
                action = {"type": "scroll", **at, **({"dy": -turns} if name == "scroll" else {"dx": turns})}
            case _:
                action = {"type": "click", **at, **pressed, "count": given.get("clicks", _COUNTS.get(name, 1))}
        if self.held and (name.startswith("mouse") or not set(self.held) <= set(MODIFIERS)):
            raise InvalidAction(f"only {', '.join(MODIFIERS)} can be held, during a click, a drag or a scroll")
        self._is_tap = False
        self.actions.append(action | {"modifiers": self.held} if self.held else action)
