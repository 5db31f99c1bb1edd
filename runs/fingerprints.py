"""Short checksums of what was said and done, by which copies of a conversation are known."""

import hashlib
import io
import zlib
from collections.abc import Iterable

from agentlint.plugin.run import Step

MARK = 8  # characters
OPENING_EVENTS = 8
OPENING = OPENING_EVENTS * MARK
COMPARED_EVENTS = 64


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def fingerprint(steps: Iterable[Step], length: int | None = None) -> str:
    """A checksum, or mark, for each thing said and done, up to `length` characters. A growing log only adds marks."""
    marks = io.StringIO()
    for step in steps:
        if length is not None and marks.tell() >= length:
            break
        if step.role != "system":
            for event in filter(None, (step.text, repr(step.action.arguments) if step.action else "")):
                marks.write(f"{zlib.crc32(event.encode(errors='replace')):08x}")
    return marks.getvalue()[:length]


def overlap(one: str, other: str) -> float:
    """The share of the shorter fingerprint's first events that the longer one has anywhere."""
    shorter, longer = sorted((one, other), key=len)
    marks = [shorter[at : at + MARK] for at in range(0, min(len(shorter), COMPARED_EVENTS * MARK), MARK)]
    return sum(mark in longer for mark in marks) / len(marks) if marks else 0.0
