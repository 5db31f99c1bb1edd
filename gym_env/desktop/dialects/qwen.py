"""Qwen-VL's `computer_use` tool, called in JSON or, as later models do, in tags."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.converters import CLICKS, notches
from agentlint.gym_env.errors import InvalidAction

_FUNCTION = re.compile(r"<function=([^>\n]*)>((?:\s*<parameter=\w+>(?>.*?</parameter>))*+)\s*</function>", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=(\w+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_OPENING = re.compile(r"<tool_call>\s*")
# The tool calls the amount "pixels" and gives it no unit. A small one would not move the page if it were pixels.
_MOST_NOTCHES = 30


def read(reply: str, pointer: Sequence[float]) -> Iterator[Action]:
    for name, arguments in _calls(reply):
        if name != "computer_use":
            raise InvalidAction(f"the only tool is computer_use, not {name!r}")
        yield _action(json.loads(arguments) if isinstance(arguments, str) else arguments)


def _calls(reply: str) -> Iterator[tuple[str, Any]]:
    """A server that parses tool calls leaves no tags: its call's JSON alone will do."""
    if reply.lstrip().startswith("{"):
        reply = f"<tool_call>{reply}"
    end = 0
    while opening := _OPENING.search(reply, end):
        if tagged := _FUNCTION.match(reply, opening.end()):
            end = tagged.end()
            yield tagged[1], {name: _value(name, text) for name, text in _PARAMETER.findall(tagged[2])}
        else:
            call, end = json.JSONDecoder(strict=False).raw_decode(reply, opening.end())
            yield call["name"], call["arguments"]


def _value(name: str, text: str) -> Any:
    is_text = name in ("action", "text", "status") or (name == "keys" and not text.strip().startswith('["'))
    return text if is_text else json.loads(text)


def _action(fields: Mapping[str, Any]) -> Action:
    name = fields["action"]
    at = dict(zip("xy", fields["coordinate"], strict=True)) if fields.get("coordinate") else {}
    match name:
        case _ if name in CLICKS:
            return {"type": "click", **at, "button": CLICKS[name][0], "count": CLICKS[name][1]}
        case "mouse_move":
            return {"type": "move", **at}
        case "left_click_drag":
            return {"type": "drag", "path": [fields["coordinate"]]}
        case "scroll" | "hscroll":
            amount = fields["pixels"]
            turns = round(amount) if abs(amount) <= _MOST_NOTCHES else notches(amount)
            return {"type": "scroll", **at, **({"dy": -turns} if name == "scroll" else {"dx": turns})}
        case "type":
            return {"type": "type", "text": fields["text"]}
        case "key":
            return {"type": "key", "keys": fields["keys"]}
        case "wait":
            return {"type": "wait", "seconds": fields.get("time")}
        case "answer":
            return {"type": "done", "answer": fields["text"]}
        case "terminate" if fields["status"] in ("success", "failure"):
            return {"type": "done" if fields["status"] == "success" else "give_up"}
        case "terminate":
            raise InvalidAction("status must be success or failure")
    raise InvalidAction(f"unknown action {name!r}")
