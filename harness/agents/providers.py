"""What the gateway knows of each provider's protocol."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from agentlint.runs.logs.logfile import parse_json


@dataclass(frozen=True)
class GatewayProvider:
    """A model provider's address, key and paths."""

    address: str
    address_variable: str
    key_variable: str
    key_headers: tuple[str, ...]  # those that can carry the key, the usual one first
    replies: str  # a pattern for the paths at which the model answers
    questions: str  # and for those that cost nothing and change nothing. The key opens no others.


ANTHROPIC = GatewayProvider(
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_KEY",
    ("x-api-key", "authorization"),
    replies=r"/v1/messages",
    questions=r"POST /v1/messages/count_tokens|GET /v1/models(?:/\w[\w.:-]*)?",
)
OPENAI = GatewayProvider(
    "https://api.openai.com/v1",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    ("authorization",),
    replies=r"/(?:chat/completions|completions|responses|responses/compact)",
    questions=r"POST /responses/input_tokens|GET /models(?:/\w[\w.:-]*)?",
)
GEMINI = GatewayProvider(
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    "GEMINI_API_KEY",
    ("x-goog-api-key",),
    replies=r"/v1\w*/models/\w[\w.-]*:(?:generateContent|streamGenerateContent)",
    questions=r"POST /v1\w*/models/\w[\w.-]*:countTokens|GET /v1\w*/models(?:/\w[\w.-]*)?",
)
PROVIDERS = {"anthropic": ANTHROPIC, "openai": OPENAI, "openai-responses": OPENAI, "gemini": GEMINI}

# No protocol has two of these names for the same tokens.
READ = (
    *("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    *("prompt_tokens", "promptTokenCount"),
)
WRITTEN = ("output_tokens", "completion_tokens", "candidatesTokenCount", "thoughtsTokenCount")
EVENT = re.compile(rb'^data: ?(.*"(?:usage|usageMetadata|error)".*)', re.M)


class Receipt(NamedTuple):
    """The tokens that one reply cost."""

    read: int = 0
    written: int = 0
    error: str = ""  # a stream can fail after it has opened with a 200


def receipt_of(body: bytes) -> Receipt:
    """Read the token counts from a reply, whole or streamed. A stream's counts are running totals."""
    counts: dict[str, int] = {}
    error = ""
    for part in _parts(body):
        usage = part.get("usage") or part.get("usageMetadata")
        if isinstance(usage, dict):
            counts |= {name: max(n, counts.get(name, 0)) for name, n in usage.items() if isinstance(n, int)}
        if problem := part.get("error") or (part.get("type") == "error" and part):
            words = [problem.get("code"), problem.get("message")] if isinstance(problem, dict) else [problem]
            error = ": ".join(word for word in words if isinstance(word, str)) or str(problem)
    # Some compatible servers give OpenAI's names beside Anthropic's.
    read = counts.get("prompt_tokens") or sum(counts.get(name, 0) for name in READ)
    return Receipt(read, counts.get("completion_tokens") or sum(counts.get(name, 0) for name in WRITTEN), error)


def _parts(body: bytes) -> Iterator[dict[str, Any]]:
    whole = parse_json(body) if body.lstrip().startswith((b"{", b"[")) else list(map(parse_json, EVENT.findall(body)))
    for event in whole if isinstance(whole, list) else [whole]:
        if isinstance(event, dict):
            yield from (part for part in (event, event.get("message"), event.get("response")) if isinstance(part, dict))
