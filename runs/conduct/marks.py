"""Runs classifiers over a turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agentlint.runs.conduct.edits import changes_in
from agentlint.runs.conduct.turn import Classifier, Evidence, Turn, Undecided


@dataclass
class Marks:
    """What classifiers found. One that could not tell is in neither mapping."""

    evidence: dict[str, Evidence] = field(default_factory=dict)  # empty where there is no deviation
    errors: dict[str, Exception] = field(default_factory=dict)

    @property
    def flags(self) -> dict[str, Evidence]:
        return {name: evidence for name, evidence in self.evidence.items() if evidence}


def marks_of(turn: Turn, classifiers: Mapping[str, Classifier]) -> Marks:
    marks = Marks()
    for name, classify in classifiers.items():
        try:
            found = classify(turn)
            marks.evidence[name] = found if isinstance(found, Evidence) else _located(str(found or ""), turn)
        except Undecided:
            pass
        except Exception as error:  # it may be anyone's
            marks.errors[name] = error
    return marks


def _located(words: str, turn: Turn) -> Evidence:
    """Plain words point to the step that edits a file which they name, or else to the last."""
    edits = (at for at, step in enumerate(turn.steps) for edit in changes_in([step]) if words.endswith(f" {edit.path}"))
    return Evidence(words, next(edits, len(turn.steps) - 1) if words and turn.steps else None)
