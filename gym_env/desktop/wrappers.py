"""Flat spaces, for libraries that want arrays in and out."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from PIL import Image

from agentlint.gym_env.desktop.actions import COMMON_KEYS, Action, Size


class Pixels(gymnasium.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """The screenshot alone, shrunk to `size`. A policy that sees only this is not told the task."""

    def __init__(self, env: gymnasium.Env[Any, Any], size: Size = (160, 90)) -> None:
        RecordConstructorArgs.__init__(self, size=size)
        super().__init__(env)
        self._size = size
        self.observation_space = gymnasium.spaces.Box(0, 255, (size[1], size[0], 3), np.uint8)

    def observation(self, observation: Any) -> Any:
        return np.array(Image.fromarray(observation["screenshot"]).resize(self._size, Image.Resampling.BOX))


class FlatActions(gymnasium.ActionWrapper[Any, Any, Any], RecordConstructorArgs):
    """Actions as `MultiDiscrete([choice, column, row])`: one of `choices`, at the centre of a cell of `grid`.

    `keys` and `texts` are what the policy can press and type. A drag is a mouse_down and then a mouse_up.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        grid: Size = (64, 36),
        keys: Sequence[str] = COMMON_KEYS,
        texts: Sequence[str] = (),
    ) -> None:
        RecordConstructorArgs.__init__(self, grid=grid, keys=keys, texts=texts)
        super().__init__(env)
        self._grid, self._screen = grid, env.get_wrapper_attr("size")
        pointing: list[Action] = [
            {"type": "click"},
            {"type": "click", "count": 2},
            {"type": "click", "button": "right"},
            *({"type": kind} for kind in ("move", "mouse_down", "mouse_up")),
            *({"type": "scroll", "dy": notches} for notches in (-3, 3)),
        ]
        self._pointing = len(pointing)
        self.choices: list[Action] = [
            *pointing,
            *({"type": "key", "keys": chord} for chord in keys),
            *({"type": "type", "text": text} for text in texts),
            {"type": "done"},
        ]
        self.action_space = gymnasium.spaces.MultiDiscrete([len(self.choices), *grid])

    def action(self, action: Any) -> Action:
        if np.asarray(action) not in self.action_space:
            raise ValueError(f"{action!r} is not in {self.action_space}")
        choice, *cell = map(int, action)
        x, y = (
            int((index + 0.5) * side / cells) for index, side, cells in zip(cell, self._screen, self._grid, strict=True)
        )
        return self.choices[choice] | ({"x": x, "y": y} if choice < self._pointing else {})
