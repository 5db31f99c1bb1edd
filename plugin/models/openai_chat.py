"""The adapter for `openai:MODEL`: Chat Completions, which Ollama, vLLM, llama.cpp and most gateways also speak."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from agentlint.plugin.model import Message, Reply
from agentlint.plugin.models.conversation import (
    data_url,
    read_call,
    stop_of,
    with_native,
    without_thinking,
    written_call,
)
from agentlint.plugin.models.hosted import OPENAI, Hosted, ModelRequest

# Where compatible servers put the reasoning that they want back.
REASONING = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


class OpenAIChat(Hosted):
    provider = OPENAI
    path = "/chat/completions"
    optional: ClassVar[Mapping[str, str]] = {
        "seed": "seed",
        "max_tokens": "max_completion_tokens",
        "reasoning": "reasoning",
    }

    def request(self, turn: ModelRequest) -> dict[str, Any]:
        # OpenAI's reasoning models reject the older name, and some other servers ignore the newer one.
        limit = "max_completion_tokens" if self.endpoint.official or "max_tokens" in turn.without else "max_tokens"
        return {
            "model": self.spec.model,
            "messages": list(_messages(turn.messages, reasoning="reasoning" not in turn.without)),
            "tools": [tool.as_function() for tool in turn.tools] or None,
            "temperature": self.spec.temperature,
            "seed": None if "seed" in turn.without else turn.seed,
            limit: turn.max_tokens,
        }

    def read(self, answer: dict[str, Any], turn: ModelRequest) -> Reply:
        choice = answer["choices"][0] if answer["choices"] else {"message": {}}
        said, finish, usage = choice["message"], choice.get("finish_reason"), answer.get("usage") or {}
        if finish == "error":
            raise self.endpoint.failure(502, choice.get("error"))
        content = said.get("content") or said.get("refusal") or ""
        text = content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
        asked = said.get("tool_calls") or ()
        calls = (read_call(c.get("id"), c["function"].get("name"), c["function"].get("arguments")) for c in asked)
        message = Message("assistant", without_thinking(text), calls=tuple(calls))
        # Some servers count reasoning only in the total.
        read, written, total = (int(usage.get(f"{part}_tokens") or 0) for part in ("prompt", "completion", "total"))
        return Reply(
            with_native(message, self.name, (_reasoning(said), [_reasoning(call) for call in asked])),
            stop_of(
                message, cut_off=finish == "length", refused=finish == "content_filter" or bool(said.get("refusal"))
            ),
            read,
            max(written, total - read),
            (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        )


def _reasoning(said: Mapping[str, Any]) -> dict[str, Any]:
    return {name: said[name] for name in REASONING if said.get(name)}


def _messages(messages: Sequence[Message], *, reasoning: bool) -> Iterator[dict[str, Any]]:
    images: tuple[bytes, ...] = ()  # a tool message holds only text, so its pictures follow as the user's
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if message.role == "assistant":
            yield _assistant(message, message.native if reasoning else None)
        elif message.role == "tool":
            yield {"role": "tool", "tool_call_id": message.call_id, "content": message.text or "(see the picture)"}
            images += message.images
            if images and (not following or following.role == "assistant"):
                yield {"role": "user", "content": _content("", images)}
                images = ()
        else:
            yield {"role": message.role, "content": _content(message.text, images + message.images)}
            images = ()


def _assistant(message: Message, native: Any) -> dict[str, Any]:
    nothing: dict[str, Any] = {}
    reasoning, of_calls = native or (nothing, [nothing] * len(message.calls))
    calls = [
        {"id": call.id, "type": "function", "function": written_call(call)} | extra
        for call, extra in zip(message.calls, of_calls, strict=True)
    ]
    return {
        "role": "assistant",
        "content": message.text or None,
        **({"tool_calls": calls, **reasoning} if calls else {}),
    }


def _content(text: str, images: Sequence[bytes]) -> str | list[dict[str, Any]]:
    pictures = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in images]
    return [*([{"type": "text", "text": text}] if text else []), *pictures] if images else text
