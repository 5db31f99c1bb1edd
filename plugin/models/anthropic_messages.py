"""The adapter for `anthropic:MODEL`: Anthropic's Messages API."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from agentlint.plugin.model import Message, Reply, Tool, ToolCall
from agentlint.plugin.models.conversation import read_call, stop_of, with_native
from agentlint.plugin.models.hosted import Hosted, ModelRequest, Provider

Block = dict[str, Any]
MAX_TOKENS = 16_000  # the API has no default, and thinking counts against it
# As the SDK reckons: a reply may take an hour for 128,000 tokens, and networks drop a connection idle for ten minutes.
TOKENS_PER_SECOND, LONGEST_SILENCE = 128_000 / 3600, 600
CACHED = {"cache_control": {"type": "ephemeral"}}
TOOLSET = "computer_toolset_20260801"
# Newest first, with the beta that each needs. A model takes only some, and says so when offered another.
COMPUTERS = {
    TOOLSET: "",
    "computer_20251124": "computer-use-2025-11-24",
    "computer_20250124": "computer-use-2025-01-24",
}
THINKING = ("thinking", "redacted_thinking")
UNFINISHED = ("max_tokens", "model_context_window_exceeded", "pause_turn", "schema_enforcement_failed")
BROKEN_OFF = 502
STATUSES = {  # of the errors that can arrive in a stream
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
# The field of a block that each kind of delta adds to. They are named alike in the delta.
GROWING = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class SentBlocks(NamedTuple):
    """A reply's content blocks as the API sent them, to be sent back with later requests."""

    blocks: list[Block]
    prefix: bytes  # a digest of what came before; the API rejects thinking once that has changed


def assemble(sdk: Any, response: Any) -> tuple[int, Any]:
    """Put a streamed reply back together, as the status and body that an unstreamed request gets.

    The SDK's own helper builds typed messages, which compatible servers stray from, and retries no stream that fails.
    """
    try:
        return _assemble(event.json() for event in sdk.Stream.raw_events(response) if event.data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return BROKEN_OFF, {"error": {"message": "its stream could not be read"}}


def _assemble(events: Iterable[dict[str, Any]]) -> tuple[int, Any]:
    message: dict[str, Any] = {}
    blocks: dict[int, dict[str, Any]] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        match event["type"]:
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta" if field := GROWING.get(event["delta"]["type"]):
                pieces[event["index"], field].append(event["delta"][field])
            case "message_delta":  # its counts are totals
                counts = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                message |= event["delta"] | {"usage": (message.get("usage") or {}) | counts}
            case "message_stop":
                for (index, field), parts in pieces.items():
                    _complete(blocks[index], field, "".join(parts), is_whole=message["stop_reason"] == "tool_use")
                return 200, message | {"content": list(blocks.values())}
            case "error":
                return STATUSES.get(event["error"].get("type"), 500), event
    return BROKEN_OFF, {"error": {"message": "its stream ended early"}}


def _complete(block: dict[str, Any], field: str, text: str, *, is_whole: bool) -> None:
    if field != "partial_json":
        block[field] = (block.get(field) or "") + text
        return
    try:
        block["input"] = json.loads(text or "{}")
    except ValueError:
        if is_whole:
            raise
        block["input"] = {}  # the call was cut off


class AnthropicMessages(Hosted):
    provider = Provider(
        "anthropic",
        "https://api.anthropic.com",
        {"ANTHROPIC_API_KEY": "api_key", "ANTHROPIC_AUTH_TOKEN": "auth_token"},
        lambda sdk, **arguments: sdk.Anthropic(open_telemetry=False, **arguments),
        "AnthropicError",
        assemble=assemble,
    )
    path = "/v1/messages"
    optional: ClassVar[Mapping[str, str]] = dict.fromkeys(COMPUTERS, "computer") | {"cache": "cache_control"}

    def request(self, turn: ModelRequest) -> dict[str, Any]:
        system, turns = _turns(turn)
        if "cache" not in turn.without:
            system = [block | CACHED for block in system]
            if turn.tools or len(turns) > 1:  # writing to the cache costs extra, and a lone question is not asked again
                turns[-1]["content"][-1] = turns[-1]["content"][-1] | CACHED
        screen, version = _computer(turn)
        max_tokens = turn.max_tokens or MAX_TOKENS
        may_be_slow = max_tokens / TOKENS_PER_SECOND > min(self.spec.timeout, LONGEST_SILENCE)
        return {
            "model": self.spec.model,
            "system": system or None,
            "messages": turns,
            "tools": [_tool(tool, version if tool is screen else "") for tool in turn.tools] or None,
            "temperature": self.spec.temperature,
            "max_tokens": max_tokens,
            "stream": may_be_slow or None,
        }

    def headers(self, turn: ModelRequest) -> dict[str, str]:
        beta = COMPUTERS.get(_computer(turn)[1])
        return {"anthropic-beta": beta} if beta else {}

    def read(self, answer: dict[str, Any], turn: ModelRequest) -> Reply:
        blocks = [block for block in answer["content"] if block["type"] != "text" or block["text"].strip()]
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        calls = tuple(_call(block, turn) for block in blocks if block["type"] == "tool_use")
        reason, usage = answer.get("stop_reason"), answer.get("usage") or {}
        explanation = (answer.get("stop_details") or {}).get("explanation") or ""
        message = Message("assistant", "\n\n".join(texts) or explanation, calls=calls)
        stop = stop_of(message, cut_off=reason in UNFINISHED, refused=reason == "refusal")
        if stop != "done":  # thinking that was broken off has no signature
            blocks = [block for block in blocks if block["type"] not in THINKING]
        cached = usage.get("cache_read_input_tokens") or 0
        return Reply(
            with_native(message, self.name, SentBlocks(blocks, _prefixes(turn)[-1]) if blocks else None),
            stop,
            (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0) + cached,
            usage.get("output_tokens") or 0,
            cached,
        )


def _computer(turn: ModelRequest) -> tuple[Tool | None, str]:
    """The tool to offer as Anthropic's own, and in which version."""
    screen = next((tool for tool in turn.tools if tool.screen), None)
    version = next((version for version in COMPUTERS if version not in turn.without), "")
    return (screen, version) if screen and version else (None, "")


def _tool(tool: Tool, version: str) -> dict[str, Any]:
    if version == TOOLSET:
        return {"type": TOOLSET}
    if version and tool.screen:
        width, height = tool.screen
        return {"type": version, "name": "computer", "display_width_px": width, "display_height_px": height}
    return {"name": tool.name, "description": tool.description, "input_schema": dict(tool.parameters)}


def _call(block: Block, turn: ModelRequest) -> ToolCall:
    screen, _ = _computer(turn)
    call = read_call(block["id"], block["name"], block["input"])
    if screen and block.get("toolset_name") == "computer":
        return replace(call, name=screen.name, arguments={**call.arguments, "action": call.name}, dialect="anthropic")
    return replace(call, name=screen.name, dialect="anthropic") if screen and call.name == "computer" else call


def _prefixes(turn: ModelRequest) -> list[bytes]:
    """For each message, and for the reply to come, a digest of everything before it."""
    digest = hashlib.blake2b(ascii(turn.tools).encode())
    found = [digest.digest()]
    for message in turn.messages:
        digest.update(ascii((message.role, message.text, message.calls, list(map(len, message.images)))).encode())
        found.append(digest.digest())
    return found


def _turns(turn: ModelRequest) -> tuple[list[Block], list[dict[str, Any]]]:
    system: list[Block] = []
    turns: list[dict[str, Any]] = []
    toolsets: dict[str, Block] = {}
    for message, prefix in zip(turn.messages, _prefixes(turn), strict=False):
        if message.role == "system":
            system = _content(Message("system", message.text))
            continue
        if message.role == "assistant":
            blocks = _assistant(message, prefix)
            toolsets = {b["id"]: {"toolset_name": b["toolset_name"]} for b in blocks if b.get("toolset_name")}
        elif message.role == "tool":
            blocks = _result(message, toolsets.get(message.call_id, {}))
        else:
            blocks = _content(message)
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    return system, turns


def _assistant(message: Message, prefix: bytes) -> list[Block]:
    if said := message.native:
        return [block for block in said.blocks if said.prefix == prefix or block["type"] not in THINKING]
    calls = [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in message.calls]
    return _content(message) + calls


def _result(message: Message, toolset: Block) -> list[Block]:
    # The API takes only text in a result that is an error, so one with a screenshot says so in words alone.
    failed = {"is_error": True} if message.is_error and not message.images else {}
    return [{"type": "tool_result", "tool_use_id": message.call_id, "content": _content(message), **failed, **toolset}]


def _content(message: Message) -> list[Block]:
    words: list[Block] = [{"type": "text", "text": message.text}] if message.text.strip() else []
    encoded = (base64.b64encode(image).decode() for image in message.images)
    return words + [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}} for data in encoded
    ]
