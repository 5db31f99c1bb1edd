"""Which task a reset gets, and a guess at the next one, so that its programs can be started ahead."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np
from gymnasium.utils.seeding import np_random

from agentlint.gym_env.desktop.appearance import Appearance
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.task import Task, Template
from agentlint.gym_env.desktop.tasks import TEMPLATES

# A wrong guess costs a start of the program. The first guesses of a loop over seeds are wrong.
_MOST_MISSES = 3


@dataclass(frozen=True)
class Draw:
    name: str
    template: Template
    number: int

    @cached_property
    def task(self) -> Task:
        return self.template(Random(self.number))

    def dressed(self, vary: bool | None) -> Task:
        """The task, with a look for its mock app if `vary`. None means the built-in tasks: others may aim by pixels."""
        app = self.task.app
        is_varied = self.template is TEMPLATES.get(self.name) if vary is None else vary
        if not (is_varied and isinstance(app, MockApp)) or app.appearance:
            return self.task
        # A generator of its own, so that the look gives away nothing about the task.
        return replace(self.task, app=replace(app, appearance=Appearance.drawn(Random(f"look {self.number}"))))


def draw(generator: np.random.Generator, templates: Mapping[str, Template]) -> Draw:
    number = int(generator.integers(2**63))
    name = list(templates)[generator.integers(len(templates))]
    return Draw(name, templates[name], number)


def preview(generator: np.random.Generator, seed: int | None, templates: Mapping[str, Template]) -> Draw:
    """What a reset with `seed` would draw. `generator` is left as it is."""
    return draw(deepcopy(generator) if seed is None else np_random(seed)[0], templates)


class Forecast:
    """Expects resets to go on as they have: with no seed, or with seeds that repeat or rise by equal steps."""

    def __init__(self) -> None:
        self.expected: Draw | None = None
        self._seeds: tuple[int | None, int | None] = (None, None)
        self._misses = 0

    def note(self, seed: int | None, drawn: Draw) -> Draw:
        """`drawn`, or the same draw with its task already made."""
        self._seeds = (self._seeds[1], seed)
        expected, self.expected = self.expected, None
        if expected:
            self._misses = 0 if (expected.name, expected.number) == (drawn.name, drawn.number) else self._misses + 1
        return expected if expected and expected == drawn else drawn

    def guess(self, generator: np.random.Generator, templates: Mapping[str, Template]) -> Draw | None:
        """The next draw, or None while guesses keep failing."""
        earlier, last = self._seeds
        seed = None if earlier is None or last is None else max(0, 2 * last - earlier)
        self.expected = preview(generator, seed, templates)
        return self.expected if self._misses < _MOST_MISSES else None
