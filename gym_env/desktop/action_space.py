"""The action space."""

from typing import Any

import gymnasium
import numpy as np

from agentlint.gym_env.desktop.actions import BUTTONS, FIELDS, Action, Size, parse
from agentlint.gym_env.errors import InvalidAction

COMMON_KEYS = ("enter", "tab", "esc", "backspace", "delete", "space", "up", "down", "left", "right", "ctrl+a", "ctrl+z")


class ActionSpace(gymnasium.Space[Action]):
    """Every valid action on a screen of `size`. A vector environment takes a list of them."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def contains(self, x: Any) -> bool:
        try:
            parse(x, self.size)
        except InvalidAction:
            return False
        return True

    def sample(self, mask: Any = None, probability: Any = None) -> Action:
        if mask is not None or probability is not None:
            raise NotImplementedError("to mask actions, wrap the environment in FlatActions")
        random = self.np_random
        start, end = random.integers(self.size, size=(2, 2)).tolist()
        values = {
            "x": start[0],
            "y": start[1],
            "path": [start, end],
            "button": str(random.choice(BUTTONS[:3], p=(0.8, 0.1, 0.1))),
            "count": int(random.choice((1, 2, 3), p=(0.8, 0.1, 0.1))),
            "dy": int(random.integers(-5, 6)),
            "text": "".join(random.choice(list("abcdefgh 123"), size=4)),
            "keys": str(random.choice(COMMON_KEYS)),
            "seconds": 0,
        }
        # Seldom the end, or a random episode would last five steps.
        weights = np.array([0.1 if kind in ("done", "give_up") else 1 for kind in FIELDS])
        kind = str(random.choice(list(FIELDS), p=weights / weights.sum()))
        return {"type": kind, **{name: values[name] for name in FIELDS[kind] if name in values}}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActionSpace) and other.size == self.size

    def __repr__(self) -> str:
        return f"ActionSpace({self.size})"
