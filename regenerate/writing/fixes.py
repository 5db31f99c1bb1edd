"""Corrections to the team's own lines that runs keep failing on. They are offered, and made only after a yes."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.markdown.lines import split_lines
from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate.lessons.lesson import Lesson, LessonClaim, code
from agentlint.regenerate.review import Contradiction
from agentlint.regenerate.verify.verifier import Verifier
from agentlint.regenerate.writing.offers import Offer


class Fix(NamedTuple):
    contradiction: Contradiction
    offer: Offer  # its text is the whole line, corrected


def fixes_for(contradictions: Iterable[Contradiction], verifier: Verifier) -> list[Fix]:
    fixes = []
    for found in (one for one in contradictions if one.fix):
        said, (old, new) = found.statement, found.fix or ("", "")
        # Only where a command starts: `pytest` is also a word of the prose, and the end of `uv run pytest`.
        command = re.compile(rf"(?:^(?:\$ )?|(?<=`)|(?<=&& ))({re.escape(old)})(?=$|[ `])")
        starts = [
            one.span(1)
            for one in command.finditer(said.text)
            if said.text[: one.start(1)].count("`") % 2 or "`" not in said.text
        ]
        advice = Lesson(
            LessonClaim("fix", "", (old,)), f"- {code(new)}", found.evidence, 0, advises=(("", tuple(new.split())),)
        )
        if starts and verifier.verify(advice).doubt is None:
            text = said.text[: starts[0][0]] + new + said.text[starts[0][1] :]
            lesson = Lesson(
                LessonClaim("fix", "", (said.path, said.text)), text, found.evidence, len(found.evidence), is_offer=True
            )
            fixes.append(Fix(found, Offer(lesson, (said.path,))))
    return fixes


def apply_fix(writer: Writer, fix: Fix) -> None:
    """The line is found by its text, since the learned section may have moved it."""
    said = fix.contradiction.statement
    before = writer.read(said.path) or ""
    lines = split_lines(before)
    rows = [row for row, line in enumerate(lines) if line.strip("\ufeff \t\r\n") == said.text.lstrip("\ufeff")]
    if not rows:
        raise AgentlintError(f"{said.path}:{said.line}: has changed, so it was not corrected")
    row = min(rows, key=lambda row: abs(row + 1 - said.line))
    lines[row] = lines[row].replace(said.text, fix.offer.lesson.text, 1)
    writer.apply(Change(said.path, before, "".join(lines)))
