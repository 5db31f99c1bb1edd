"""A task, and the templates that make tasks from a seed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import App
from agentlint.gym_env.desktop.state import State


@dataclass(frozen=True)
class Task:
    """One desktop task: an instruction, the app and state that it starts from, and its reward.

    `reward` takes the initial and the final state, and 1 or more is a success; a `Goal` is the usual one.

    `instruction` and `solution` may be functions of the initial state. `finished` lets the app end the episode.
    A task with no `app` is for an attached screen, and its states are empty.
    """

    instruction: str | Callable[[State], str]
    app: App | None = None
    state: State | None = None
    reward: Callable[[State, State], float] | None = None
    solution: Iterable[Action] | Callable[[State], Iterable[Action]] | None = None
    finished: Callable[[State], bool] | None = None


Template = Callable[[Random], Task]
