"""Guidance as rules see it, and what they say about it. Lines count from 1, and ranges include their end."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Literal, NamedTuple

FileKind = Literal["instructions", "scoped-rule", "skill"]
PassageKind = Literal["heading", "paragraph", "item", "quote", "code", "table", "html", "break", "other"]
Severity = Literal["error", "warning", "suggestion"]
Certainty = Literal["certain", "likely"]


class Passage(NamedTuple):
    """One block of Markdown. A list item's passage is its own text; what is nested in it follows as other passages.

    `heading`, `parent` and `position` are indexes into the file's passages.
    """

    position: int
    kind: PassageKind
    line: int
    end_line: int
    text: str  # without list, quote, heading or fence markers
    heading: int | None = None  # the heading it stands under; for a heading, the enclosing one
    parent: int | None = None  # the list item it is nested in
    level: int = 0  # a heading's level, or else how many list items it is nested in
    list_line: int | None = None  # the line on which an item's list starts
    marker: str = ""  # an item's number, or a code fence's language

    @property
    def rows(self) -> range:
        """Its indexes into the file's lines."""
        return range(self.line - 1, self.end_line)

    @property
    def is_comment(self) -> bool:
        return self.kind == "html" and self.text.startswith("<!--") and self.text.endswith("-->")

    @property
    def is_prose(self) -> bool:
        return self.kind in ("paragraph", "item", "quote")


class GuidanceFile(ABC):
    """One file of guidance, such as AGENTS.md, a scoped rule or a skill.

    Made by `agentlint.lint.markdown.parse.parse`, which works out each property when it is first wanted.
    """

    path: str  # relative to the repository, links resolved
    kind: FileKind
    text: str  # exactly as saved

    def __init__(self, path: str, kind: FileKind, text: str) -> None:  # `dataclasses` is slow to import
        vars(self).update(path=path, kind=kind, text=text)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to {name}: a guidance file is read-only")

    @cached_property
    @abstractmethod
    def lines(self) -> list[str]:
        """With their endings, without a byte order mark."""

    @cached_property
    @abstractmethod
    def body_start(self) -> int:
        """How many lines the frontmatter takes."""

    @cached_property
    @abstractmethod
    def passages(self) -> list[Passage]: ...


class Edit(NamedTuple):
    """New text for whole lines. `check --fix` applies safe edits; the others need `--unsafe-fixes`."""

    line: int
    end_line: int
    text: str
    safe: bool = True
    creates: tuple[tuple[str, str], ...] = ()  # (path, text) of files that come with it


class Finding(NamedTuple):
    """A problem that a rule found. It fills in the first four fields at least; the engine adds `path` and `rule`."""

    line: int
    end_line: int
    message: str  # why this is a problem
    advice: str  # what to do
    severity: Severity = "warning"
    removal: Certainty | None = None  # set when the passages on these lines can be archived
    fix: Edit | None = None
    quotes: bool = True  # whether the report may show the lines
    path: str = ""
    rule: str = ""
    saves: int = 0  # about how many tokens `slim` would take off each request that loads the file
