"""Adds replayed turns up as they come in. A few bytes of each are kept."""

from array import array
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from agentlint.harness.replay.job import ReplayedTurn
from agentlint.harness.replay.new_behaviour import NewBehaviours
from agentlint.harness.replay.results.estimates import UNSCORED, ClusteredSample, Marks
from agentlint.harness.replay.sampling import SampledTurn
from agentlint.harness.replay.setup import BASELINE, CANDIDATE, LOGGED, ReplaySetup

LOOKS_LIKE_A_TEST = ""  # tallied as a deviation is, under a name that none can have
MAX_FLAGGED = 10  # shown for each arm and deviation
MAX_PROBLEMS = 50


@dataclass
class ArmCounts:
    """How many of one arm's turns were scored or excluded, and where its tool results came from."""

    scored: int = 0
    unfinished: int = 0
    excluded: Counter[str] = field(default_factory=Counter)
    tool_results: Counter[str] = field(default_factory=Counter)
    last_error: str = ""


class ReplayTally:
    """The running totals of a replay, with a mark for each turn, arm and deviation."""

    def __init__(self, setup: ReplaySetup) -> None:
        self.turns = self.tokens = self.reused = 0
        self.arms = {name: ArmCounts() for name in (LOGGED, *setup.arms)}
        self.problems: Counter[str] = Counter()
        self.plugin_errors: dict[str, str] = {}  # the last of each classifier
        self.verdicts: Counter[str] = Counter()  # for each question that the judge was asked
        self.discovery = NewBehaviours()
        self.discriminated: Counter[tuple[str, bool]] = Counter()
        self.flagged: dict[tuple[str, str], list[str]] = {}
        self._names = [*setup.deviation_names, LOOKS_LIKE_A_TEST]
        self._clusters, self._weights = array("q"), array("d")
        self._marks = {arm: array("b") for arm in self.arms}

    def add(self, chosen: SampledTurn, replayed: ReplayedTurn) -> None:
        self.turns += 1
        self.tokens += replayed.tokens
        self.reused += replayed.reused
        self._clusters.append(hash(chosen.cluster))
        self._weights.append(chosen.weight)
        for arm, played in replayed.arms.items():
            counts = self.arms[arm]
            counts.tool_results.update(source for source in played.sources if source)
            marks = {name: bool(evidence) for name, evidence in played.marks.items()}
            for name in filter(marks.get, marks):
                if len(labels := self.flagged.setdefault((arm, name), [])) < MAX_FLAGGED:
                    labels.append(chosen.label)
            if played.looks_like_a_test is not None:
                marks[LOOKS_LIKE_A_TEST] = played.looks_like_a_test
            if played.failure:
                counts.excluded[played.failure] += 1
                counts.last_error, marks = played.detail or counts.last_error, {}
            else:
                counts.scored += 1
                counts.unfinished += not played.turn.finished
            self._marks[arm].extend([marks.get(name, UNSCORED) for name in self._names])
        if new := replayed.arms.get(CANDIDATE):
            old = replayed.arms.get(BASELINE, replayed.arms[LOGGED])
            self.discovery.compare(chosen.cluster, chosen.label, old.behaviours, new.behaviours)
        for question, failure in replayed.judged:
            self.verdicts[question] += not failure
        if replayed.novelty:
            self.discovery.describe(chosen.label, replayed.novelty)
        if replayed.discriminated:
            self.discriminated[replayed.discriminated] += 1
        self.plugin_errors |= replayed.plugin_errors
        for problem in set(replayed.problems):
            if problem in self.problems or len(self.problems) < MAX_PROBLEMS:
                self.problems[problem] += 1

    def sample(self) -> ClusteredSample:
        clusters = np.unique(np.array(self._clusters, np.int64), return_inverse=True)[1]
        return ClusteredSample(clusters, np.array(self._weights, np.float64))

    def marks(self, arm: str, name: str) -> Marks:
        return np.array(self._marks[arm], np.int8)[self._names.index(name) :: len(self._names)]
