"""Plays probes one at a time, within a budget, so that every kind has its turn."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from agentlint.factory.domain import Complaint, Probe, RewardFault, State
from agentlint.factory.orchestrator import FailedCheck, check_score
from agentlint.gym_env.desktop.code_reward import Crash


@dataclass
class Findings:
    """What has been found out about one reward: the first case of each kind of fault."""

    seconds: float  # for probes, beyond the first of each kind
    failures: dict[RewardFault, FailedCheck] = field(default_factory=dict)
    played: int = 0
    left_out: int = 0  # for want of time

    def add(self, fault: RewardFault, about: str) -> None:
        self.failures.setdefault(fault, FailedCheck(Complaint(fault), about))

    def note(self, probe: Probe, score: float | Crash) -> None:
        self.played += 1
        if failure := check_score(probe, score):
            self.failures.setdefault(failure.complaint.fault, failure)

    def play(self, probes: Iterable[Probe], golden: State | None, score: Callable[[State], float | Crash]) -> None:
        kinds: dict[RewardFault, list[Probe]] = {}
        for probe in probes:
            if probe.final != golden:
                kinds.setdefault(probe.fault, []).append(probe)
        deadline = time.monotonic() + self.seconds
        for turn, probe in enumerate(filter(None, chain(*zip_longest(*kinds.values())))):
            if probe.fault in self.failures:
                continue
            if turn >= len(kinds) and time.monotonic() > deadline:
                self.left_out += 1
            else:
                self.note(probe, score(probe.final))
