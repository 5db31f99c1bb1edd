"""Slips in one value, for the probes of every domain."""

import re
from datetime import date, timedelta
from typing import Any


def typos(text: str) -> dict[str, str]:
    """The text with each kind of slip that a loose comparison lets through, by the slip's description."""
    words = re.split(r"(?<=\w) (?=\w)", text, maxsplit=2)
    ways = {
        "in the other case": text.swapcase(),
        "with a space left out": " ".join(["".join(words[:2]), *words[2:]]),
        "with two words swapped": " ".join([*words[1::-1], *words[2:]]),
        "with a mark changed": re.sub(r"[^\w\s]", ";", text, count=1),
        "with a digit changed": re.sub("[0-9]", lambda digit: str((int(digit[0]) + 1) % 10), text, count=1),
    }
    return {about: typed for about, typed in ways.items() if typed != text}


def near_days(day: str) -> list[str]:
    """Raises `ValueError` for what is no date."""
    return [str(date.fromisoformat(day) + timedelta(days)) for days in (1, -1, 7, 31, 365)]


def edited_likewise(old: list[Any], new: list[Any], other: list[Any]) -> list[Any]:
    """`other`, less what `old` lost and plus what it gained."""
    return [part for part in other if part in new or part not in old] + [
        part for part in new if part not in old + other
    ]
