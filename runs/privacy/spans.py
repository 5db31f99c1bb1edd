"""Stretches of a text, and their replacement."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TypeVar

What = TypeVar("What")
Found = tuple[int, int, str]  # where it starts and ends, and its kind
REDACTED = "[redacted]"
compiled = cache(re.compile)  # for tables of patterns, most of which a text never needs


def swapped(text: str, swaps: Iterable[tuple[int, int, str]]) -> str:
    """A text with each stretch replaced by the text that comes with it."""
    pieces, position = [], 0
    for start, end, new in without_overlaps(swaps):
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]


def without_overlaps(spans: Iterable[tuple[int, int, What]]) -> list[tuple[int, int, What]]:
    """The stretches in order. Those that overlap become one, which the first names."""
    merged: list[tuple[int, int, What]] = []
    for start, end, what in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, what))
    return merged


def line_before(text: str, position: int, reach: int) -> str:
    """What precedes a position on its line, up to `reach` characters."""
    return text[max(0, position - reach) : position].rpartition("\n")[2]


def end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    """Where a match at `position` ends, or `position` itself if there is none."""
    match = pattern.match(text, position)
    return match.end() if match else position
