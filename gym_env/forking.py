"""Forks an episode part-way, by playing its actions again in another copy and checking that both came to the same."""

import json
import zlib
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from agentlint.base.hashing import key_of
from agentlint.gym_env.errors import EnvironmentFault

Info = dict[str, Any]
_CARET_COLUMNS = 4  # A program's own caret may blink.


@dataclass(frozen=True)
class Checkpoint:
    """A point in an episode: how to get there, and hashes of what must be found there."""

    seed: int | None
    generator: np.random.Generator | None  # what drew the task, if there was no seed
    options: Info | None
    actions: tuple[Any, ...] = ()
    facts: Mapping[str, str] = field(default_factory=dict)
    columns: tuple[int, ...] = field(default=(), repr=False)  # of the screenshot

    def differences(self, other: "Checkpoint") -> list[str]:
        names = [name for name in {**self.facts, **other.facts} if self.facts.get(name) != other.facts.get(name)]
        is_same_size = len(self.columns) == len(other.columns)
        if not is_same_size or np.not_equal(self.columns, other.columns).sum() > _CARET_COLUMNS:
            names.append("screen")
        return names


class Forkable(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """A wrapper with which `reset(options={"checkpoint": ...})` goes on from another episode's `checkpoint()`.

    An environment's `progress()`, if it has one, gives the parts of its state that the two must share.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._start: Checkpoint | None = None  # None while no episode is running
        self._actions: list[Any] = []
        self._exit_codes: list[int | None] = []
        self._observation: Any = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """With a checkpoint, `seed` is for later resets alone."""
        if not (options and "checkpoint" in options):
            return self._begin(Checkpoint(seed, deepcopy(self.np_random) if seed is None else None, options))
        if len(options) > 1 or not isinstance(options["checkpoint"], Checkpoint):
            raise ValueError("the option 'checkpoint' is what checkpoint() gave, and goes with no other")
        # Or else all the copies in a group would go on to draw the same tasks.
        own = deepcopy(self.np_random) if seed is None else gymnasium.utils.seeding.np_random(seed)[0]
        try:
            return self._replay(options["checkpoint"])
        finally:
            self.np_random = own

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        self._observation, reward, terminated, truncated, info = self.env.step(action)
        self._actions.append(deepcopy(action))
        self._exit_codes.append(info.get("exit_code"))
        if terminated or truncated:
            self._start = None
        return self._observation, reward, terminated, truncated, info

    def checkpoint(self) -> Checkpoint:
        """This point of the running episode, which goes on unchanged."""
        if not self._start:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset()")
        facts = {"instruction": self._observation["instruction"], "exit codes": self._exit_codes}
        facts |= self.get_wrapper_attr("progress")() if self.has_wrapper_attr("progress") else {}
        by_column = np.ascontiguousarray(self._observation.get("screenshot", np.empty((0, 0))).swapaxes(0, 1))
        return replace(
            self._start,
            actions=tuple(self._actions),
            facts={name: key_of(json.dumps(value, sort_keys=True)) for name, value in facts.items()},
            columns=tuple(map(zlib.crc32, by_column)),
        )

    def _begin(self, start: Checkpoint) -> tuple[Any, Info]:
        self._start, self._actions, self._exit_codes = None, [], []
        self._observation, info = self.env.reset(seed=start.seed, options=start.options)
        self._start = start
        return self._observation, info

    def _replay(self, checkpoint: Checkpoint) -> tuple[Any, Info]:
        if checkpoint.generator:
            self.np_random = deepcopy(checkpoint.generator)
        _, info = self._begin(checkpoint)
        for number, action in enumerate(checkpoint.actions, 1):
            *_, info = self.step(action)
            if not self._start:
                raise EnvironmentFault(f"the fork ended at step {number}. {info['fault']}".strip())
        if differences := checkpoint.differences(self.checkpoint()):
            self._start = None
            raise EnvironmentFault(f"the fork differs from its checkpoint in its {' and '.join(differences)}")
        return self._observation, info
