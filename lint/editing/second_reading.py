"""Has markdown-it read each edit before it is written. It shares no code with the parser that planned the edit."""

import re
from collections.abc import Container, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from agentlint.plugin.guidance import GuidanceFile

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LEAVES = ("inline", "fence", "code_block", "html_block")
# An edit may renumber a heading or a label, and lead a link from another place.
MAY_CHANGE = r"\d+|(?<=\]\()[^)\n]{0,400}|(?<=href=)\S+|(?<=src=)\S+|\s+"


class Block(NamedTuple):
    """A leaf of the document's tree."""

    within: tuple[str, ...]
    kind: str
    words: str


def reads_as(after: GuidanceFile, before: GuidanceFile, rows: Container[int], added: Container[int] = ()) -> bool:
    """Whether `after`, but for its `added` rows, has just the blocks that `before` has on these `rows`."""
    expected = [block for row, block in _blocks(before) if row in rows]
    return expected == [block for row, block in _blocks(after) if row not in added]


def _blocks(file: GuidanceFile) -> Iterator[tuple[int, Block]]:
    within: list[str] = []
    row = 0
    for token in _parser().parse("\n" * file.body_start + "".join(file.lines[file.body_start :])):
        row = token.map[0] if token.map else row
        if token.nesting > 0:
            within.append(token.type)
        elif token.nesting < 0:
            within.pop()
        elif token.type in LEAVES:
            is_code = token.type in ("fence", "code_block")
            words = token.content.rstrip() if is_code else re.sub(MAY_CHANGE, "", token.content)
            yield row, Block(tuple(within), token.type, words)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": 120}).enable("table").disable(["inline", "text_join"])
