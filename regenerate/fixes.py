"""Corrections to the team's own lines that runs keep failing on. They are offered, and made only after a yes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from agentlint.base.text import count
from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.markdown.lines import split_lines
from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate.lessons.lesson import Lesson, LessonClaim, code
from agentlint.regenerate.review import Contradiction
from agentlint.regenerate.verify.verifier import Verifier
from agentlint.regenerate.writing.offers import Offer
from agentlint.regenerate.writing.statements import Statement


class Fix(NamedTuple):
    """One command put right, on every line that gives it."""

    offer: Offer
    corrected: dict[Statement, str]  # each whole line, as it will be


def fixes_for(contradictions: Iterable[Contradiction], verifier: Verifier) -> list[Fix]:
    by_swap: dict[tuple[str, str], list[tuple[Contradiction, str]]] = defaultdict(list)
    for found in contradictions:
        if found.fix and (text := _corrected(found.statement.text, *found.fix)):
            by_swap[found.fix].append((found, text))
    fixes = []
    for (old, new), lines in by_swap.items():
        evidence = lines[0][0].evidence
        text = f"- Put {code(new)} in place of {code(old)} on {count(len(lines), 'line')}."
        advice = (("", tuple(new.split())),)
        lesson = Lesson(
            LessonClaim("fix", "", (old, new)), text, evidence, len(evidence), is_offer=True, advises=advice
        )
        if verifier.verify(lesson).doubt is None:
            paths = tuple(dict.fromkeys(found.statement.path for found, _ in lines))
            fixes.append(Fix(Offer(lesson, paths), {found.statement: text for found, text in lines}))
    return fixes


def correct(writer: Writer, said: Statement, text: str) -> None:
    """The line is found by its text, since the learned section may have moved it."""
    before = writer.read(said.path) or ""
    lines = split_lines(before)
    rows = [row for row, line in enumerate(lines) if line.strip("\ufeff \t\r\n") == said.text.lstrip("\ufeff")]
    if not rows:
        raise AgentlintError(f"{said.path}:{said.line}: has changed, so it was not corrected")
    row = min(rows, key=lambda row: abs(row + 1 - said.line))
    lines[row] = lines[row].replace(said.text, text, 1)
    writer.apply(Change(said.path, before, "".join(lines)))


def _corrected(line: str, old: str, new: str) -> str:
    """Only where a command starts: `pytest` is also a word of the prose, and the end of `uv run pytest`."""

    def in_code(found: re.Match[str]) -> str:
        is_code = "`" not in line or line.count("`", 0, found.start(2)) % 2
        return found[1] + new if is_code else found[0]

    text = re.sub(rf"(^(?:\$ )?|`|&& )({re.escape(old)})(?=$|[ `])", in_code, line)
    return "" if text == line else text
