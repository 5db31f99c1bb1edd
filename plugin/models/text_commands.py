"""Tool calls as fenced blocks, for models with no tool calling.

A block's label names the tool. Its body is the tool's main argument, or `name: value` lines, or a JSON object.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from agentlint.plugin.model import Message, Reply, Tool, ToolCall

SHELLS = ("bash", "sh", "shell", "zsh", "console")
NO_OUTPUT = "(no output)"
_OPENING = re.compile(r"(?:^(?P<indent>[ \t]*)|[ \t])(?P<fence>`{3,})[ \t]*+(?P<label>[\w.+:-]*)[ \t]*\r?\n", re.M)
_CLOSING = re.compile(r"^[ \t]*+(`{3,}+)[ \t]*+(?=\r?$)", re.M)
_LONE_WORD = re.compile(r"^[ \t]*+(\w++)\r?$", re.M)
_LoneWords = dict[str, list[int]]  # where each line that holds only that word ends
_HEREDOC = re.compile(r"(?<!<)<<-?[ \t]*['\"\\]?(\w+)")


class _Block(NamedTuple):
    label: str
    body: str
    start: int
    end: int
    closed: bool


def as_text(messages: Sequence[Message], tools: Sequence[Tool]) -> list[Message]:
    """The conversation with no tool role. A result keeps its `call_id`, and its `warning` apart from its `text`."""
    plain = [_plain(message, tools) for message in messages]
    if not tools:
        return plain
    if plain and plain[0].role == "system":
        return [replace(plain[0], text=f"{plain[0].text}\n\n{instructions(tools)}".lstrip()), *plain[1:]]
    return [Message("system", instructions(tools)), *plain]


def read_commands(text: str, tools: Sequence[Tool]) -> tuple[ToolCall, ...]:
    """The first command alone: a model wrote any later one without having seen the first one's result."""
    found = _first_command(text, tools)
    return (found[0],) if found else ()


def with_commands(reply: Reply, tools: Sequence[Tool]) -> Reply:
    """The reply with its command as a call, and without what follows it, which is often an invented result."""
    found = _first_command(reply.message.text, tools)
    if not found or reply.stop == "refused" or (reply.stop == "cut_off" and not found[1].closed):
        return reply
    call, block = found
    return replace(reply, message=Message("assistant", reply.message.text[: block.end], calls=(call,)), stop="done")


def is_settled(text: str, tools: Sequence[Tool]) -> bool:
    """Whether a reply that is still being written holds a command that no further text could change."""
    if not (found := _first_command(text, tools)):
        return False
    call, block = found
    lone_words = _lone_words(block.body)
    in_heredoc = any(not _heredoc_end(heredoc, lone_words) for heredoc in _HEREDOC.finditer(block.body))
    return bool(block.label) and block.end < len(text.rstrip(" \t\r")) and not (call.problem or in_heredoc)


def instructions(tools: Sequence[Tool]) -> str:
    """Small models follow examples that come first, and copy a placeholder such as `<string>`."""
    if len(tools) == 1 and tools[0].name in SHELLS:
        examples = [_fenced(tools[0].name, "ls")]
    else:
        examples = [*map(_example, tools), "\n".join(line for tool in tools for line in _description(tool))]
    closing = "You will then be shown its output. When the task is done, reply with no block."
    return "\n\n".join(["Reply with one command in a fenced block, such as:", *examples, closing])


def storable(arguments: Any) -> Any:
    """Raises `ValueError` for what `json` reads but a run cannot hold, such as a huge number. NaN becomes null."""
    try:
        orjson.dumps([[[[[[arguments]]]]]])  # as deep as it will stand in a run
        return orjson.loads(orjson.dumps(arguments))
    except TypeError as error:
        raise ValueError(error) from None


def _example(tool: Tool) -> str:
    return _fenced(tool.name, "\n".join(f"{name}: ..." for name in tool.parameters.get("required") or ()))


def _description(tool: Tool) -> Iterator[str]:
    yield f"{tool.name}: {tool.description}"
    for name, schema in _properties(tool).items():
        kind = " | ".join(map(str, schema.get("enum", ()))) or schema.get("type", "value")
        if kind in ("array", "object"):
            shape = schema.get("items") or schema.get("properties")
            kind = f"JSON {kind}" + (f" of {json.dumps(shape)}" if shape else "")
        optional = "" if name in (tool.parameters.get("required") or ()) else "optional"
        if (hint := "; ".join(filter(None, (optional, str(kind), schema.get("description"))))) != "string":
            yield f"  {name}: {hint}"


def _properties(tool: Tool) -> dict[str, Mapping[str, Any]]:
    listed = tool.parameters.get("properties") or {}
    return {name: schema if isinstance(schema, Mapping) else {} for name, schema in listed.items()}


def _main_argument(tool: Tool) -> str | None:
    """The one argument that the tool needs, if that is free text."""
    properties = _properties(tool)
    match list(tool.parameters.get("required") or properties):
        case [str(name)] if (schema := properties.get(name, {})).get("type") == "string" and "enum" not in schema:
            return name
    return None


def _plain(message: Message, tools: Sequence[Tool]) -> Message:
    if message.role == "tool":
        silent = not (message.shown or message.images)
        return replace(message, role="user", warning=NO_OUTPUT if silent else message.warning)
    if not message.calls:
        return message
    as_written = [(call.name, call.arguments) for call in read_commands(message.text, tools)]
    if as_written == [(call.name, call.arguments) for call in message.calls]:
        return Message("assistant", message.text)
    blocks = [_fenced(call.name, _body(call, tools)) for call in message.calls]
    return Message("assistant", "\n\n".join(filter(None, (message.text, *blocks))))


def _body(call: ToolCall, tools: Sequence[Tool]) -> str:
    """The plainest spelling that reads back as the same arguments."""
    if tool := next((tool for tool in tools if tool.name == call.name), None):
        values = {name: v if isinstance(v, str) else json.dumps(v) for name, v in call.arguments.items()}
        for body in ("".join(values.values()), "\n".join(f"{name}: {value}" for name, value in values.items())):
            if _arguments(body, tool) == call.arguments and "\r" not in body:
                return body
    return json.dumps(call.arguments, ensure_ascii=False)


def _fenced(label: str, body: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{label}\n{body}\n{fence}"


def _first_command(text: str, tools: Sequence[Tool]) -> tuple[ToolCall, _Block] | None:
    labels = {tool.name.lower(): tool for tool in tools}
    shell = next((labels[name] for name in SHELLS if name in labels), None)
    blocks = list(_blocks(text))
    for block in blocks:
        tool = labels.get(block.label.lower()) or (shell if block.label.lower() in SHELLS else None)
        # Amid prose, a block with no label is more often a quotation than a command.
        if not block.label and len(blocks) == 1 and not (text[: block.start] + text[block.end :]).strip():
            tool = tools[0] if len(tools) == 1 else shell
        if tool:
            arguments = _arguments(block.body, tool)
            problem = "" if arguments is not None else f"Write it like this:\n{_example(tool)}"
            return ToolCall("command", tool.name, arguments or {}, problem=problem), block
    if shell and blocks:
        problem = f"Nothing was run. Start a command with ```{shell.name}, or reply with no block if you have finished."
        return ToolCall("command", shell.name, problem=problem), blocks[0]
    return None


def _blocks(text: str) -> Iterator[_Block]:
    position, lone_words = 0, _lone_words(text)
    while opening := _OPENING.search(text, position):
        closing = _closing(text, opening.end(), opening["fence"], lone_words)
        position = closing.end() if closing else len(text)
        lines = text[opening.end() : closing.start() if closing else None].replace("\r\n", "\n").split("\n")
        body = "\n".join(line.removeprefix(opening["indent"] or "") for line in lines).removesuffix("\n")
        yield _Block(opening["label"], body, opening.start(), position, bool(closing))


def _closing(text: str, position: int, fence: str, lone_words: _LoneWords) -> re.Match[str] | None:
    """The closing fence, past any here-document: one that writes Markdown holds fences of its own."""
    for closing in _CLOSING.finditer(text, position):
        while len(fence) == 3 and (heredoc := _HEREDOC.search(text, position, closing.start())):
            position = _heredoc_end(heredoc, lone_words) or heredoc.end()
        if position <= closing.start() and len(closing[1]) >= len(fence):
            return closing
    return None


def _lone_words(text: str) -> _LoneWords:
    ends: _LoneWords = {}
    for line in _LONE_WORD.finditer(text):
        ends.setdefault(line[1], []).append(line.end())
    return ends


def _heredoc_end(heredoc: re.Match[str], lone_words: _LoneWords) -> int | None:
    ends = lone_words.get(heredoc[1], [])
    return ends[place] if (place := bisect_right(ends, heredoc.end())) < len(ends) else None


def _arguments(body: str, tool: Tool) -> dict[str, Any] | None:
    properties = _properties(tool)
    if isinstance(whole := _json(body), dict) and (whole.keys() & properties.keys() or not _main_argument(tool)):
        return whole
    if not body.strip():
        return None if tool.parameters.get("required") else {}
    names = "|".join(map(re.escape, properties)) or "(?!)"
    before, *pairs = re.split(rf"^({names}):[ \t]*", body, flags=re.M)
    if before.strip():
        return {main: body} if (main := _main_argument(tool)) else None
    return {name: _value(text.strip(), properties[name]) for name, text in zip(pairs[::2], pairs[1::2], strict=True)}


def _value(text: str, schema: Mapping[str, Any]) -> Any:
    value = _json(text)
    return text if schema.get("type") == "string" and not isinstance(value, str) else value


def _json(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return storable(json.loads(text))
    return text
