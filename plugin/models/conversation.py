"""Puts any conversation, such as one from a log, in the shape that every provider accepts."""

import base64
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import Any, NamedTuple

from agentlint.plugin.model import Message, Stop, Tool, ToolCall
from agentlint.plugin.models.text_commands import NO_OUTPUT, storable

SCREENSHOTS_KEPT = 3
SCREENSHOTS_DROPPED_AT_ONCE = 5  # each drop empties the provider's prompt cache
OLD_SCREENSHOT = "(An older screenshot is left out.)"
NO_RESULT = "(no result was recorded)"
_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


class Native(NamedTuple):
    """A reply in the provider's own terms. It goes back only to that `model`, and only while `message` is unedited."""

    model: str
    message: Message
    parts: Any


def with_native(message: Message, model: str, parts: Any) -> Message:
    return replace(message, native=Native(model, message, parts))


def well_formed(messages: Sequence[Message], model: str) -> list[Message]:
    """One system message at most, then turns that start and end with the user's side. None is empty, each call has
    a portable id and is followed by its one result, and `native` is the bare `parts`, or None."""
    turns = list(_paired(_with_recent_screenshots(messages), model))
    joined = [
        message
        for role, group in groupby(turns, lambda message: message.role)
        for message in (group if role == "tool" else [_joined(list(group))])
    ]
    start = 1 if joined and joined[0].role == "system" else 0
    if len(joined) == start or joined[start].role != "user":
        joined.insert(start, Message("user", "Begin."))
    return [*joined, Message("user", "Continue.")] if joined[-1].role == "assistant" else joined


def portable_name(name: str) -> str:
    """A tool's name in the letters and length that providers allow."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if safe == name and 0 < len(name) <= 64 else f"{safe[:55]}_{zlib.crc32(ascii(name).encode()):08x}"


def portable_tool(tool: Tool) -> Tool:
    parameters = {"type": "object", "properties": {}, **tool.parameters}
    return replace(tool, name=portable_name(tool.name), parameters=parameters)


def read_call(call_id: str | None, name: str | None, arguments: Any) -> ToolCall:
    """Make a `ToolCall`. `arguments` are as a model wrote them: JSON text, or what a server has already parsed."""
    call = ToolCall(str(call_id or ""), str(name or ""))
    try:
        parsed = json.loads(arguments.strip() or "{}", strict=False) if isinstance(arguments, str) else arguments or {}
        parsed = storable(parsed)
    except (ValueError, RecursionError) as error:
        return replace(call, problem=f"The arguments are not valid JSON: {error}")
    if not isinstance(parsed, dict):
        return replace(call, problem="The arguments must be a JSON object.")
    return replace(call, arguments=parsed)


def written_call(call: ToolCall) -> dict[str, str]:
    return {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}


def stop_of(message: Message, *, cut_off: bool, refused: bool = False) -> Stop:
    if refused or cut_off:
        return "refused" if refused else "cut_off"
    return "done" if message.calls or message.text.strip() else "empty"


def without_thinking(text: str) -> str:
    """`text` less its `<think>` part, which some servers leave in, and where a command would be run."""
    thought, closed, answer = text.partition("</think>")
    if text.lstrip().startswith("<think>") or (closed and thought.endswith("\n") and "<think>" not in thought):
        return answer.lstrip()
    return text


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _with_recent_screenshots(messages: Sequence[Message]) -> list[Message]:
    """Pictures that the user attached all stay."""
    results = [index for index, message in enumerate(messages) if message.images and message.call_id]
    spare = max(0, len(results) - SCREENSHOTS_KEPT)
    old = set(results[: spare - spare % SCREENSHOTS_DROPPED_AT_ONCE])
    return [
        replace(message, images=(), text=f"{message.text}\n{OLD_SCREENSHOT}".lstrip()) if index in old else message
        for index, message in enumerate(messages)
    ]


def _paired(messages: list[Message], model: str) -> Iterator[Message]:
    results = _results(messages)
    claimed, used, opening = set(results.values()), set[str](), True
    fresh = (name for number in count() if (name := f"call{number:05}") not in used)
    for index, message in enumerate(messages):
        if index in claimed or not (message.shown.strip() or message.images or message.calls):
            continue
        opening &= message.role == "system"
        if message.role != "assistant":
            yield Message("system" if opening else "user", message.shown, message.images)
            continue
        native = message.native
        own = isinstance(native, Native) and native.model == model and native.message == message
        calls = []
        for call in message.calls:
            # A server gets its own ids back as they were: some read the tool's name from them.
            usable = call.id and (own or (_PORTABLE_ID.fullmatch(call.id) and call.id not in used))
            calls.append(replace(call, id=call.id if usable else next(fresh), name=portable_name(call.name)))
            used.add(calls[-1].id)
        yield Message("assistant", message.shown, calls=tuple(calls), native=native.parts if own else None)
        for number, call in enumerate(calls):
            result = messages[results[index, number]] if (index, number) in results else Message("tool", NO_RESULT)
            text = result.shown if result.shown.strip() else "" if result.images else NO_OUTPUT
            yield Message("tool", text, result.images, call_id=call.id, is_error=result.is_error)


def _results(messages: Sequence[Message]) -> dict[tuple[int, int], int]:
    """The index of each call's result, by the index of the call's message and its place there. Ids may repeat."""
    waiting: dict[str, list[tuple[int, int]]] = {}
    found = {}
    for index, message in enumerate(messages):
        for number, call in reversed(list(enumerate(message.calls))):
            waiting.setdefault(call.id, []).append((index, number))
        if message.role == "tool" and waiting.get(message.call_id):
            found[waiting[message.call_id].pop()] = index
    return found


def _joined(group: list[Message]) -> Message:
    if len(group) == 1:
        return group[0]
    text = "\n\n".join(message.text for message in group if message.text)
    images = tuple(image for message in group for image in message.images)
    return Message(group[0].role, text, images, group[-1].calls)
