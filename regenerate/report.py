"""The result of a regeneration, and its form as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agentlint.lint.editing.writer import Change, Writer
from agentlint.regenerate.lessons.lesson import Occurrence
from agentlint.regenerate.review import Contradiction, MissedPassage
from agentlint.regenerate.writing.offers import Offer
from agentlint.regenerate.writing.rewrite import Decision


@dataclass
class Regeneration:
    """What became of each learned line, and what is left for the user to decide."""

    writer: Writer = field(repr=False)
    runs: int  # independent ones that did not fail
    min_runs: int
    decisions: list[Decision] = field(default_factory=list)
    offered: list[Offer] = field(default_factory=list)
    declined: int = 0  # offers that were turned down just now
    settled: list[str] = field(default_factory=list)  # files whose merge conflict was resolved, and nothing else done
    hand_edits: list[tuple[str, int]] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    missed: list[MissedPassage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def changes(self) -> list[Change]:
        return self.writer.changes()

    def as_json(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "lines": [_line_json(one) for one in self.decisions if one.state != "left out"],
            "left_out": [_line_json(one) for one in self.decisions if one.state == "left out"],
            "offered": [
                {"id": offer.id, "text": offer.text, "paths": offer.paths, **_evidence_json(offer.lesson.evidence)}
                for offer in self.offered
            ],
            "settled": self.settled,
            "hand_edits": [{"path": path, "line": line} for path, line in self.hand_edits],
            "contradicted": [
                {
                    "path": said.path,
                    "line": said.line,
                    "text": said.text,
                    "finding": finding,
                    **_evidence_json(evidence),
                }
                for said, finding, evidence in self.contradictions
            ],
            "restore": [
                {"id": item.entry.id, "path": item.record.path, "finding": lesson.text, **_evidence_json(evidence)}
                for item, lesson, evidence in self.missed
            ],
            "notes": self.notes,
            "errors": self.errors,
        }


def _line_json(decision: Decision) -> dict[str, Any]:
    line = decision.line
    fields = {"path": decision.path, "text": line.text, "kind": line.claim.kind, "state": decision.state}
    evidence = _evidence_json(decision.lesson.evidence if decision.lesson else ())
    return {**fields, "reason": decision.reason, **evidence, "runs": line.runs}


def _evidence_json(evidence: Sequence[Occurrence]) -> dict[str, Any]:
    rows = [
        {"run": one.trace.id, "step": one.step + 1, "steps_lost": one.steps_lost, "tokens_lost": one.tokens_lost}
        for one in evidence
    ]
    return {"runs": len(rows), "evidence": rows}
