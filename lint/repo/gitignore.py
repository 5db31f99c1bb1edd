"""Patterns written as in `.gitignore`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_WILDCARDS = 8  # the library's time can grow by a power of their number


def compiled(patterns: Iterable[str]) -> GitIgnoreSpec:
    """A bad pattern raises `ValueError`."""
    from pathspec import GitIgnoreSpec

    meant = [re.sub(r"\*{3,}", "*", pattern) for pattern in patterns if not pattern.startswith("#")]
    for pattern in meant:
        if len(re.findall(r"\*+", pattern)) > MAX_WILDCARDS:
            raise ValueError(f"the pattern {pattern[:60]!r} has more than the limit of {MAX_WILDCARDS} wildcards")
    return GitIgnoreSpec.from_lines(meant)


def matches(patterns: tuple[str, ...], path: str) -> bool:
    return bool(patterns) and _from_settings(patterns).match_file(path)


@cache
def _from_settings(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return compiled(pattern.removeprefix("./") for pattern in patterns)
