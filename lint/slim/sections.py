"""Sections, the units that stay or move, and what a user or their agent may choose for each."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple
from zlib import crc32

from agentlint.base.text import estimate_tokens, one_line
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import own_passages
from agentlint.plugin.guidance import GuidanceFile, Passage


class Section(NamedTuple):
    """A heading with its text, up to the next heading of any level. What opens a file has no heading."""

    heading: Passage | None
    body: tuple[Passage, ...]  # without the rules and comments that close it, which are about what follows
    tokens: int

    @property
    def passages(self) -> tuple[Passage, ...]:
        return (self.heading, *self.body) if self.heading else self.body

    @property
    def line(self) -> int:
        return self.passages[0].line

    @property
    def id(self) -> str:
        """A checksum of its words. It outlasts edits to other sections, and a copy in another file has the same."""
        words = "\n".join(without_number(one_line(passage.text)) for passage in self.passages)
        return f"{crc32(words.encode(errors='replace')):08x}"


class Choice(NamedTuple):
    """What is to become of a section, in place of what the model would do."""

    action: Literal["keep", "move", "archive", "rewrite"]
    reason: str = ""
    page: str = ""  # of a move: a name for the page; sections that give the same share one
    when: str = ""  # of a move: the pointer's opening, such as "Before cutting a release"
    staying: frozenset[int] | None = None  # indexes into the body; with None, a move's warnings stay
    text: str = ""  # of a rewrite: the Markdown that replaces the body
    paths: frozenset[str] | None = None  # the files whose copies it was made for; with None, all


Choices = Mapping[str, Choice]  # by the section's id, or the path of an imported file that is not split


@lru_cache(maxsize=64)
def sections_of(file: GuidanceFile) -> list[Section]:
    """Those that have text. What `regenerate` wrote is in none."""
    runs: list[list[Passage]] = []
    for passage in own_passages(file):
        if not runs or passage.kind == "heading" or runs[-1][-1].position + 1 != passage.position:
            runs.append([])
        runs[-1].append(passage)
    sections = []
    for run in runs:
        while run and (run[-1].kind == "break" or run[-1].is_comment):
            run.pop()
        heading = run[0] if run and run[0].kind == "heading" else None
        if body := tuple(run[1:] if heading else run):
            sections.append(Section(heading, body, tokens_of(file, run[0], run[-1])))
    return sections


def tokens_of(file: GuidanceFile, first: Passage, last: Passage | None = None) -> int:
    return estimate_tokens("".join(file.lines[first.line - 1 : (last or first).end_line]))


@lru_cache(maxsize=64)
def title_of(file: GuidanceFile) -> Passage | None:
    """The first heading, if it is of the first level, or if all the others stand under it."""
    headings = [passage for passage in file.passages if passage.kind == "heading"]
    is_a_title = headings and (headings[0].level == 1 or all(one.level > headings[0].level for one in headings[1:]))
    return headings[0] if is_a_title else None


def headings_over(file: GuidanceFile, section: Section) -> list[Passage]:
    """From the outermost down to its own, without the file's title unless that is its own."""
    if section.heading is None:
        return []
    above = (owner for owner in outline_of(file).owners(section.heading) if owner.kind == "heading")
    title = title_of(file)
    return [*reversed([one for one in above if not title or one.position != title.position]), section.heading]


def topic_of(file: GuidanceFile, section: Section) -> int:
    """The position of its outermost heading, or its own if it has none."""
    return (headings_over(file, section) or section.body)[0].position
