"""One lesson before the verifier: what it cites, and the doubts that can be raised about it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agentlint.regenerate.lessons.lesson import PROSE_KINDS, Corpus, Lesson, Occurrence
from agentlint.regenerate.verify.facts import Facts
from agentlint.regenerate.verify.witness import Witness, Witnesses

QUESTIONED = 12  # runs, on any one point
QUOTED = 3  # runs, whose words a brief quotes for one wish
PLACEHOLDER = re.compile(r"<[\w .|/-]{1,40}>|…|(?<![^\s'\"])\.\.\.(?![^\s'\"])")


class Ground(NamedTuple):
    """One piece of evidence that a proposed line cites."""

    evidence: tuple[Occurrence, ...]
    trusted: str  # a user's words, an agent's calls or notes, or agentlint's own line
    printed: str = ""  # what tools printed
    is_said: bool = False  # it is prose: a user's, or an agent's note
    is_note: bool = False
    is_hearsay: bool = False  # a note that was only read


class Doubt(NamedTuple):
    reason: str
    outcome: Literal["offer", "drop", "withhold"] = "drop"  # the text of a withheld line is not even shown


class Case:
    def __init__(
        self, lesson: Lesson, grounds: Sequence[Ground], corpus: Corpus, facts: Facts, witnesses: Witnesses
    ) -> None:
        self.lesson, self.corpus, self.facts, self.witnesses = lesson, corpus, facts, witnesses
        self.grounds = [_less_what_was_pasted(one, witnesses) for one in grounds]
        self.is_prose = lesson.claim.kind in PROSE_KINDS
        items = [re.sub(r"^(?:-|\d+\.) ", "", line) for line in lesson.text.split("\n") if line]
        self.lines = [*items, *(lesson.skill[1:] if lesson.skill else ())]
        # Runs that were opened before are the cheapest to question.
        cited = dict.fromkeys(one.trace.id for one in lesson.evidence)
        self.cited = sorted(cited, key=lambda run_id: run_id not in witnesses.opened)
        self.evidence = lesson.evidence  # what is found to bear on it
        self.rests_on: list[str] = []  # the paths that it needs, and its commands, each after its folder and a tab

    def cited_runs(self, most: int = QUESTIONED) -> Iterator[Witness]:
        return map(self.witnesses.of, self.cited[:most])

    def mentions(self, name: str) -> bool:
        """Whether the evidence or the checkout has a name. Of `--include="*.go"`, the longest plain part is enough."""
        part = max(re.split(r"[*\"'=]", name), key=len).strip().rstrip("/")
        is_shown = any(part in one.trusted or part in one.printed for one in self.grounds)
        return is_shown or any(one.mentions(part) for one in self.cited_runs()) or self.facts.shows(part)


def _less_what_was_pasted(ground: Ground, witnesses: Witnesses) -> Ground:
    """A sentence that its user copied from an output counts as printed."""
    if not ground.is_said or ground.is_note:
        return ground
    pasted = {sentence for one in ground.evidence[:QUOTED] for sentence in witnesses.of(one.trace.id).pasted}
    copied = [one for one in pasted if one in ground.trusted.lower()]
    trusted = re.sub("|".join(map(re.escape, copied)), "", ground.trusted, flags=re.I)
    return ground._replace(trusted=trusted, printed="\n".join([ground.printed, *copied])) if copied else ground
