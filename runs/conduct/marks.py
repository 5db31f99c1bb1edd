"""Runs classifiers over a turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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
            marks.evidence[name] = found if isinstance(found, Evidence) else Evidence(str(found or ""))
        except Undecided:
            pass
        except Exception as error:  # it may be anyone's
            marks.errors[name] = error
    return marks
