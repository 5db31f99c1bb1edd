"""Puts a streamed reply of Anthropic's back together, as the answer that an unstreamed request gets.

The SDK's own helper builds its typed messages, which compatible servers stray from, and retries no stream that fails.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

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


def assemble(sdk: Any, response: Any) -> tuple[int, Any]:
    """The status and the body."""
    try:
        return _assemble(event.json() for event in sdk.Stream.raw_events(response) if event.data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return _failure("its stream could not be read")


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
    return _failure("its stream ended early")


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


def _failure(said: str) -> tuple[int, Any]:
    return BROKEN_OFF, {"error": {"message": said}}
