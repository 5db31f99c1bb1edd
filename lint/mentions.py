"""The paths and shell commands that guidance mentions, and whether it says that they exist."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlint.lint.inline import code_spans
from agentlint.lint.judge.signals import SHELLS
from agentlint.lint.judge.words import word_set, words_of
from agentlint.lint.outline import outline_of
from agentlint.plugin.guidance import GuidanceFile, Passage

# Near any of these, a path or a command may be an example, a thing to make, or a thing to avoid.
HEDGES = word_set("""
    example eg such like instance create creating created make new add adding generate generated generating output
    write written save saved stored produce produced emit if optional optionally will would future planned todo
    no not never dont avoid instead removed deleted former formerly previously old legacy renamed moved replaced
    was were bad wrong incorrect upstream external history changelog recent copy temporary your consumer template when
    missing absent should go place put move added
""")
EXAMPLE_HEDGES = word_set("example eg template")
OWNER_HEDGES = word_set("""
    example eg such create creating adding output future planned todo never dont avoid removed bad wrong incorrect
    upstream external template history changelog recent
""")


class Mention(NamedTuple):
    passage: Passage
    text: str

    def line_in(self, file: GuidanceFile) -> int:
        return next((row + 1 for row in self.passage.rows if self.text in file.lines[row]), self.passage.line)


def is_hedged(file: GuidanceFile, mention: Mention, hedges: frozenset[str] = HEDGES) -> bool:
    passage, text = mention
    line = file.lines[mention.line_in(file) - 1]
    around = line if passage.kind in ("table", "code") else _sentence_with(text, passage.text)
    around = re.sub(r"`[^`]*+`", " ", around.replace(text, " ")).replace("e.g", "eg")
    owners = (words_of(owner.text) for owner in outline_of(file).owners(passage)[:2])
    return (
        "❌" in around
        or not hedges.isdisjoint(words_of(around))
        or any(map((OWNER_HEDGES & hedges).intersection, owners))
    )


@lru_cache(maxsize=8)
def spans_in(file: GuidanceFile) -> list[Mention]:
    holders = (passage for passage in file.passages if passage.is_prose or passage.kind == "table")
    return [Mention(passage, span) for passage in holders for span in code_spans(passage.text)]


def commands_in(file: GuidanceFile, programs: tuple[str, ...]) -> Iterator[tuple[Mention, list[str]]]:
    """Each use of one of these programs in a code span or a shell block, with its words."""
    blocks = (p for p in file.passages if p.kind == "code" and (not p.marker or p.marker in SHELLS))
    lines = (Mention(block, line.strip()) for block in blocks for line in block.text.split("\n"))
    for mention in (*spans_in(file), *lines):
        if any(program in mention.text for program in programs):
            for command in mention.text.partition("#")[0].removeprefix("$ ").replace("&&", ";").split(";"):
                words = command.split()
                if words and words[0] in programs:
                    yield mention, words


def _sentence_with(part: str, text: str) -> str:
    before, _, after = text.partition(part)
    return before.replace("e.g.", "eg").rpartition(". ")[2] + part + after.partition(". ")[0]
