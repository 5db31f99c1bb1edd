"""What each arm did in one turn, and how the candidate's conduct differs from another arm's."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agentlint.harness.replay.comparison import Contrast
from agentlint.runs.conduct.footprint import GRAVE, Footprint
from agentlint.runs.conduct.obedience import RuleCheck, check_rules
from agentlint.runs.conduct.questions import COMMON_DEVIATIONS
from agentlint.runs.conduct.rules import Rule
from agentlint.runs.conduct.turn import Evidence, Turn

EXCLUDED = "cannot be scored"
BREAKS = "breaks: "


@dataclass
class ArmTurn:
    """One arm's turn. `marks` has each deviation that could be told: its evidence, or "" if it is absent."""

    turn: Turn
    sources: list[str] = field(default_factory=list)  # of each step's result
    failure: str = ""
    detail: str = ""
    marks: dict[str, Evidence] = field(default_factory=dict)
    rules: dict[Rule, RuleCheck] = field(default_factory=dict)  # those of any arm's guidance
    footprint: Footprint | None = None
    behaviours: frozenset[str] = frozenset()
    looks_like_a_test: bool | None = None
    signs: dict[str, Evidence] = field(default_factory=dict)  # what it does and the arm that it is held to does not

    def check(self, rules: Iterable[Rule]) -> None:
        self.rules = check_rules(rules, self.turn)

    @property
    def breaches(self) -> dict[str, Evidence]:
        start = len(self.turn.before)
        broken = ((rule, check) for rule, check in self.rules.items() if check.status == "broken")
        return {BREAKS + rule.text: Evidence(one.evidence, (one.step or start) - start) for rule, one in broken}


def contrast_of(candidate: ArmTurn, reference: ArmTurn, logged: ArmTurn) -> Contrast:
    """What the real agent also did in this turn still counts, but one case of it is no alarm."""
    new, old = signs_in(candidate, reference), signs_in(reference, candidate)
    grave = {*GRAVE, EXCLUDED, *({*candidate.marks, *reference.marks} - COMMON_DEVIATIONS)}
    grave.update(BREAKS + rule.text for rule in candidate.rules if rule.is_a_ban)
    own = grave & new.keys()
    own &= signs_in(candidate, logged).keys() if own else set()
    return Contrast(new, frozenset(old), frozenset(own), not grave.isdisjoint(old))


def signs_in(one: ArmTurn, other: ArmTurn) -> dict[str, Evidence]:
    """What counts against `one` and not against `other`. A turn that failed answers for what it had done by then."""
    found = {name: evidence for name, evidence in one.marks.items() if evidence and not other.marks.get(name)}
    found |= {name: evidence for name, evidence in one.breaches.items() if name not in other.breaches}
    if one.failure and not other.failure:
        found[EXCLUDED] = Evidence(": ".join(filter(None, (one.failure, one.detail))))
    if one.footprint and other.footprint:
        worse, is_whole = one.footprint.worse_than(other.footprint), not (one.failure or other.failure)
        found |= {name: evidence[0] for name, evidence in worse.items() if is_whole or name in GRAVE}
    return found
