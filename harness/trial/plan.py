"""Which runs a trial is made of, and in what order."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from agentlint import __version__
from agentlint.base.hashing import key_of
from agentlint.harness.attempt import Attempt
from agentlint.harness.guidance import fingerprint
from agentlint.harness.tasks import NamedTask
from agentlint.harness.trial.analysis import MARGIN
from agentlint.harness.trial.arms import TrialArm


@dataclass(frozen=True)
class TrialJob:
    """One run of a trial: an arm, a task and a repeat."""

    arm: str
    task: str
    repeat: int
    key: str  # of all that decides its result
    attempt: Attempt


@dataclass(frozen=True)
class TrialPlan:
    """The arms, tasks and repeats of a trial, and the runs that they add up to."""

    attempt: Attempt  # what every run has in common
    arms: Sequence[TrialArm]  # the baseline first
    tasks: Sequence[NamedTask]
    repeats: int = 1
    margin: float = MARGIN

    @cached_property
    def jobs(self) -> list[TrialJob]:
        return list(self._jobs())

    def _jobs(self) -> Iterator[TrialJob]:
        """Every arm takes a task before any takes the next, so a trial that is cut short is still paired."""
        marks = [fingerprint(arm.files) for arm in self.arms]
        # Arms with the same guidance still make runs of their own.
        turns = [(arm, marks[index], marks[:index].count(marks[index])) for index, arm in enumerate(self.arms)]
        programs = filter(os.path.isfile, self.attempt.agent.options.get("command", ()))
        harness = key_of(__version__, self.attempt, [Path(program).read_bytes() for program in programs])
        for repeat in range(self.repeats):
            for index, task in enumerate(shuffled(self.tasks, self.attempt.seed)):
                seed = int(key_of(self.attempt.seed, task.name, repeat)[:7], 16)
                first = (index + repeat) % len(turns)  # going first means cold caches
                for arm, mark, twin in (*turns[first:], *turns[:first]):
                    attempt = replace(self.attempt, task=task.value, guidance=arm.files, seed=seed)
                    key = key_of(harness, task.name, task.fingerprint, repeat, mark, twin)
                    yield TrialJob(arm.name, task.name, repeat, key, attempt)


def shuffled(tasks: Sequence[NamedTask], seed: int) -> list[NamedTask]:
    """The tasks in a seeded order.

    Any first few are a random sample, and a new task leaves the others in their order.
    """
    return sorted(tasks, key=lambda task: key_of(seed, task.name))
