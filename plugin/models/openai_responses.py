"""The adapter for `openai-responses:MODEL`: OpenAI's Responses API, with nothing stored on the server."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from agentlint.plugin.model import Message, Reply, Tool
from agentlint.plugin.models.conversation import (
    data_url,
    read_call,
    stop_of,
    with_native,
    without_thinking,
    written_call,
)
from agentlint.plugin.models.hosted import OPENAI, Hosted, ModelRequest

PREVIEW_MODEL = "computer-use-preview"
# A computer call's output must be a picture, even where the call failed or its screenshot has been dropped.
ONE_GREY_PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)


class OpenAIResponses(Hosted):
    provider = OPENAI
    path = "/responses"
    shortest_reply = 16
    optional: ClassVar[Mapping[str, str]] = {"include": "encrypted content is not supported", "computer": "computer"}

    def request(self, turn: ModelRequest) -> dict[str, Any]:
        screen = _screen(turn)
        preview = self.spec.model.startswith(PREVIEW_MODEL)
        return {
            "model": self.spec.model,
            "input": list(_items(turn.messages)),
            "tools": [_computer(tool, preview) if tool is screen else _function(tool) for tool in turn.tools] or None,
            "temperature": self.spec.temperature,
            "max_output_tokens": turn.max_tokens,
            "store": False,
            "include": None if "include" in turn.without else ["reasoning.encrypted_content"],
            "truncation": "auto" if preview else None,  # that model accepts nothing else
        }

    def read(self, answer: dict[str, Any], turn: ModelRequest) -> Reply:
        output, usage, screen = answer["output"], answer.get("usage") or {}, _screen(turn)
        parts = [part for item in output if item["type"] == "message" for part in item["content"]]
        refusals = [part["refusal"] for part in parts if part["type"] == "refusal"]
        calls = []
        for item in output:
            if item["type"] == "function_call":
                calls.append(read_call(item.get("call_id"), item.get("name"), item.get("arguments")))
            elif item["type"] == "computer_call":
                asked = {name: item[name] for name in ("type", "action", "actions") if item.get(name)}
                call = read_call(item["call_id"], screen.name if screen else "computer", asked)
                calls.append(replace(call, dialect="openai"))
                # Only a person may acknowledge one, and nobody is watching.
                refusals += [
                    f"Stopped by a safety check ({check.get('code')}): {check.get('message')}"
                    for check in item.get("pending_safety_checks") or ()
                ]
        texts = [without_thinking(part["text"]) for part in parts if part["type"] == "output_text"]
        message = Message("assistant", "\n\n".join(filter(None, texts + refusals)), calls=() if refusals else (*calls,))
        reason = (answer.get("incomplete_details") or {}).get("reason")
        incomplete = answer.get("status") not in (None, "completed")
        stop = stop_of(message, cut_off=incomplete, refused=bool(refusals) or reason == "content_filter")
        whole = stop == "done" and all(call.id and not call.problem for call in calls)
        return Reply(
            with_native(message, self.name, [item for item in output if _returnable(item)] if whole else None),
            stop,
            usage.get("input_tokens") or 0,
            usage.get("output_tokens") or 0,
            (usage.get("input_tokens_details") or {}).get("cached_tokens") or 0,
        )


def _screen(turn: ModelRequest) -> Tool | None:
    return None if "computer" in turn.without else next((tool for tool in turn.tools if tool.screen), None)


def _function(tool: Tool) -> dict[str, Any]:
    # Left to itself, this API makes a schema strict, and with that every optional argument required.
    return {"type": "function", **tool.as_function()["function"], "strict": False}


def _computer(tool: Tool, preview: bool) -> dict[str, Any]:
    if not (preview and tool.screen):
        return {"type": "computer"}
    width, height = tool.screen
    return {"type": "computer_use_preview", "display_width": width, "display_height": height, "environment": "linux"}


def _returnable(item: Mapping[str, Any]) -> bool:
    """Reasoning that is a bare id would be looked for in the store."""
    return item["type"] != "reasoning" or bool(item.get("encrypted_content") or item.get("content"))


def _items(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    on_screen: set[str] = set()
    remarks: list[str] = []  # a computer call's output holds no text, so that follows as the user's
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if message.role == "assistant":
            items = message.native or list(_assistant(message))
            on_screen = {item["call_id"] for item in items if item.get("type") == "computer_call"}
            yield from items
        elif message.role != "tool":
            yield {"role": message.role, "content": _content(message)}
        elif message.call_id in on_screen:
            picture = data_url(message.images[-1]) if message.images else ONE_GREY_PIXEL
            output = {"type": "computer_screenshot", "image_url": picture}
            yield {"type": "computer_call_output", "call_id": message.call_id, "output": output}
            remarks += filter(None, [message.text])
        else:
            yield {"type": "function_call_output", "call_id": message.call_id, "output": _content(message)}
        if remarks and not (following and following.role == "tool"):
            yield {"role": "user", "content": "\n\n".join(remarks)}
            remarks = []


def _assistant(message: Message) -> Iterator[dict[str, Any]]:
    if message.text:
        yield {"role": "assistant", "content": message.text}
    for call in message.calls:
        yield {"type": "function_call", "call_id": call.id, **written_call(call)}


def _content(message: Message) -> str | list[dict[str, Any]]:
    pictures = [{"type": "input_image", "image_url": data_url(image), "detail": "auto"} for image in message.images]
    words = [{"type": "input_text", "text": message.text}] if message.text else []
    return words + pictures if pictures else message.text
