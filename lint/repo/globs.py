"""Path patterns: globs as agents write them, with `*`, `**` and `{a,b}`, and patterns as in `.gitignore`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


EVERY_FILE = frozenset({"*", "**", "**/*"})
MAX_GLOBS = 1_000  # as in Claude Code
LONGEST_GLOBS = 4_000  # characters; each expansion copies them
MAX_EXPANSIONS = 16  # of one pattern in a settings file, since each is held against every path
MAX_WILDCARDS = 8  # `pathspec`'s time can grow by a power of their number


def split_globs(text: str) -> list[str]:
    """Expands `{a,b}`, then splits at commas."""
    pending = [text] if len(text) <= LONGEST_GLOBS else []
    globs: set[str] = set()
    for _ in range(MAX_GLOBS):
        if not pending:
            return sorted(filter(None, globs))
        current = pending.pop()
        if braces := re.search(r"\{([^{}]*+)\}", current):
            pending += (current[: braces.start()] + option + current[braces.end() :] for option in braces[1].split(","))
        else:
            globs.update(glob.strip(" \"'[]") for glob in current.split(","))
    return []


def matching(patterns: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    """The paths that a pattern matches whole. `*` stays within a folder, and `**` crosses any number."""
    expanded = _expanded(patterns)
    if not expanded:
        return []
    return [
        path
        for path in paths
        if any(fnmatchcase(path.rpartition("/")[2], parts[-1]) and _matches(parts, path) for parts in expanded)
    ]


@lru_cache(maxsize=16)
def _expanded(patterns: tuple[str, ...]) -> list[list[str]]:
    return [glob.split("/") for pattern in patterns for glob in split_globs(pattern)[:MAX_EXPANSIONS]]


def _matches(parts: list[str], path: str) -> bool:
    names = path.split("/")
    reached = {0}  # how many names the parts so far can account for
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(names) and fnmatchcase(names[count], part)}
        if not reached:
            return False
    return len(names) in reached


def gitignore_spec(patterns: Iterable[str]) -> GitIgnoreSpec:
    """The compiled patterns of a `.gitignore`. A bad pattern raises `ValueError`."""
    from pathspec import GitIgnoreSpec

    meant = [re.sub(r"\*{3,}", "*", pattern) for pattern in patterns if not pattern.startswith("#")]
    for pattern in meant:
        if len(re.findall(r"\*+", pattern)) > MAX_WILDCARDS:
            raise ValueError(f"the pattern {pattern[:60]!r} has more than the limit of {MAX_WILDCARDS} wildcards")
    return GitIgnoreSpec.from_lines(meant)


def matches_as_gitignore(patterns: tuple[str, ...], path: str) -> bool:
    return bool(patterns) and _from_settings(patterns).match_file(path)


@cache
def _from_settings(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return gitignore_spec(pattern.removeprefix("./") for pattern in patterns)
