"""Recorded calls with their results, from across the logs, for the simulator to imitate."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentlint.harness.replay.transcripts import clipped, described
from agentlint.plugin.run import Action, Run, Step
from agentlint.runs.privacy.personal.deidentify import StandIns

MAX_EXAMPLES = 300
MAX_OF_A_KIND = 2
MAX_FROM_A_RUN = 10


class ExampleCall(NamedTuple):
    """A recorded call and its result, de-identified and clipped."""

    conversation: str
    call: str
    result: str


class ExampleCollector:
    """Keeps a few calls of each kind, so that its size does not grow with the logs."""

    def __init__(self, name_models: Sequence[str] = ()) -> None:
        self.examples: list[ExampleCall] = []
        self._name_models = name_models
        self._kinds: Counter[str] = Counter()

    def take(self, run: Run) -> None:
        if len(self.examples) >= MAX_EXAMPLES:
            return
        wanted: list[int] = []
        for index, step in enumerate(run.steps):
            if len(wanted) == MAX_FROM_A_RUN:
                break
            if step.action and step.observation and self._kinds[kind := _kind(step.action)] < MAX_OF_A_KIND:
                self._kinds[kind] += 1
                wanted.append(index)
        if wanted:
            hidden = StandIns(self._name_models).hide_run(run)
            self.examples += examples_in([hidden.steps[index] for index in wanted], run.origin or run.id)


def examples_in(steps: Iterable[Step], conversation: str = "") -> list[ExampleCall]:
    return [
        ExampleCall(conversation, clipped(described(step.action), 400), clipped(step.observation.text))
        for step in steps
        if step.action and step.observation
    ]


def most_like(action: Action, examples: Iterable[ExampleCall], count: int) -> list[ExampleCall]:
    asked = _words(clipped(described(action), 400))
    return heapq.nlargest(count, examples, lambda one: len(asked & (words := _words(one.call))) / len(asked | words))


def _kind(action: Action) -> str:
    command = action.command if action.command is not None else str(action.arguments.get("command", ""))
    return " ".join([action.tool, *re.findall(r"[a-z]+", command.rpartition("&&")[2][:60])[:2]])


def _words(text: str) -> set[str]:
    return {"", *re.findall(r"\w+", text)}
