"""Counts what an outside agent asks of its model, and says when it has to stop."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from agentlint.harness.scene import Ending, Limits
from agentlint.runs.logs.logfile import parse_json

# Requests beside the conversation, as for a title or a summary, are no steps, but they must not go on for ever either.
ASIDES_PER_STEP = 5
# No protocol has two of these names for the same tokens.
READ = (
    *("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    *("prompt_tokens", "promptTokenCount"),
)
WRITTEN = ("output_tokens", "completion_tokens", "candidatesTokenCount", "thoughtsTokenCount")
CACHED = ("cache_read_input_tokens", "cached_input_tokens", "cached_tokens", "cachedContentTokenCount")
DETAILS = ("prompt_tokens_details", "input_tokens_details")
EVENT = re.compile(rb'^data: ?(.*"(?:usage|usageMetadata|error)".*)', re.M)


class Receipt(NamedTuple):
    """The tokens that one reply cost."""

    read: int = 0
    written: int = 0
    error: str = ""  # a stream can fail after it has opened with a 200
    cached: int = 0  # of those that were read


@dataclass(frozen=True)
class Failure:
    status: int  # 0 if there was no answer, or it broke off
    message: str
    is_absent: bool = False  # nothing listens at the address


class Meter:
    def __init__(self, limits: Limits, retries: int, stop: Callable[[], None]) -> None:
        self.turns = self.read = self.cached = self.written = 0
        self.failure: Failure | None = None  # of the latest turn
        self.ending: Ending | None = None  # why the agent was stopped
        self._limits, self._retries, self._stop = limits, retries, stop
        self._asides = self._waiting = self._failures_in_a_row = 0
        self._lock = threading.Condition()

    def admit(self, *, is_turn: bool) -> bool:
        """Whether a request may go on to the model.

        An agent is stopped when it asks for one reply too many, by which time it has acted on the last.
        """
        limits = self._limits
        with self._lock:
            self._asides += not is_turn
            # Sub-agents ask side by side.
            is_one_too_many = is_turn and self.turns + self._waiting >= limits.steps
            if is_one_too_many or self._asides > ASIDES_PER_STEP * limits.steps:
                self.end("steps")
            elif limits.tokens is not None and self.read + self.written >= limits.tokens:
                self.end("tokens")
            self._waiting += is_turn and not self.ending
            return not self.ending

    def settle(self, receipt: Receipt, failure: Failure | None, *, is_turn: bool) -> None:
        """Count a request that has ended."""
        with self._lock:
            self.read += receipt.read
            self.cached += receipt.cached
            self.written += receipt.written
            self._waiting -= is_turn
            self._lock.notify_all()
            if is_turn and not failure:
                self.turns += 1
            if self.ending or not (is_turn or (failure and not self.turns)):
                return
            self.failure = failure
            self._failures_in_a_row = self._failures_in_a_row + 1 if failure else 0
            # Left to themselves, agents retry for many minutes, even with a wrong key.
            retries = min(self._retries, 1) if failure and failure.is_absent and not self.turns else self._retries
            if failure and (failure.status == 401 or self._failures_in_a_row > retries):
                self.end("fault")

    def catch_up(self, seconds: float = 1) -> None:
        """Wait for open requests: an agent can read its last reply and exit before that reply is counted."""
        with self._lock:
            self._lock.wait_for(lambda: not self._waiting, seconds)

    def end(self, ending: Ending) -> None:
        with self._lock:
            self.ending = self.ending or ending
        self._stop()


def receipt_of(body: bytes) -> Receipt:
    """Read the token counts from a reply, whole or streamed. A stream's counts are running totals."""
    counts: dict[str, int] = {}
    error = ""
    for part in _parts(body):
        usage = part.get("usage") or part.get("usageMetadata")
        if isinstance(usage, dict):
            details = (usage[name] for name in DETAILS if isinstance(usage.get(name), dict))
            usage = usage | {"cached_tokens": next(details, usage).get("cached_tokens")}
            counts |= {name: max(n, counts.get(name, 0)) for name, n in usage.items() if isinstance(n, int)}
        if problem := part.get("error") or (part.get("type") == "error" and part):
            words = [problem.get("code"), problem.get("message")] if isinstance(problem, dict) else [problem]
            error = ": ".join(word for word in words if isinstance(word, str)) or str(problem)
    # Some compatible servers give OpenAI's names beside Anthropic's.
    read = counts.get("prompt_tokens") or sum(counts.get(name, 0) for name in READ)
    written = counts.get("completion_tokens") or sum(counts.get(name, 0) for name in WRITTEN)
    return Receipt(read, written, error, max(counts.get(name, 0) for name in CACHED))


def _parts(body: bytes) -> Iterator[dict[str, Any]]:
    whole = parse_json(body) if body.lstrip().startswith((b"{", b"[")) else list(map(parse_json, EVENT.findall(body)))
    for event in whole if isinstance(whole, list) else [whole]:
        if isinstance(event, dict):
            yield from (part for part in (event, event.get("message"), event.get("response")) if isinstance(part, dict))
