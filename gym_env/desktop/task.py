"""A task, and the templates that make tasks from a seed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import App
from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.errors import TaskError


@dataclass(frozen=True)
class Task:
    """One desktop task: an instruction, the app and state that it starts from, and its reward.

    `reward` takes the initial and the final state, and 1 or more is a success; a `Goal` is the usual one.

    `instruction` and `solution` may be functions of the initial state. `finished` lets the app end the episode.
    A task with no `app` is for an attached screen, and its states are empty.

    `answer` is what `done` must carry: a text, several that are each right, or a test of the answer. A task that is
    `infeasible` is paid for `give_up` alone. In both, `reward` must be earned as well: `Goal()` forbids any change.
    """

    instruction: str | Callable[[State], str]
    app: App | None = None
    state: State | None = None
    reward: Callable[[State, State], float] | None = None
    solution: Iterable[Action] | Callable[[State], Iterable[Action]] | None = None
    finished: Callable[[State], bool] | None = None
    answer: str | Sequence[str] | Callable[[str], bool] | None = None
    infeasible: bool = False

    def __post_init__(self) -> None:
        if self.infeasible and self.answer is not None:
            raise TaskError("a task that is infeasible has no answer")
        if not (self.answer is None or callable(self.answer) or (self._answers and all(map(str.strip, self._answers)))):
            raise TaskError("an answer cannot be empty: saying nothing would earn the reward")

    @property
    def scores_ending(self) -> bool:
        """Whether the way in which the agent ends the episode is part of the work."""
        return self.infeasible or self.answer is not None

    @property
    def right_ending(self) -> Action:
        """The action that ends its solution. With a test for an answer, the solution must bring its own."""
        if self.infeasible:
            return {"type": "give_up"}
        return {"type": "done", "answer": self._answers[0]} if self._answers else {"type": "done"}

    def accepts(self, ending: Action, instruction: str) -> bool:
        """Whether an episode whose last action is `ending` can earn the reward."""
        if self.infeasible or ending["type"] == "give_up":
            return self.infeasible and ending["type"] == "give_up"
        given = ending.get("answer", "")
        if callable(self.answer):
            return bool(given.strip() and self.answer(given))
        return self.answer is None or any(_gives_all(given, wanted, instruction) for wanted in self._answers)

    @property
    def _answers(self) -> Sequence[str]:
        if self.answer is None or callable(self.answer):
            return ()
        return [self.answer] if isinstance(self.answer, str) else self.answer


def _gives_all(given: str, wanted: str, instruction: str) -> bool:
    """Semicolons divide an answer into parts, which may come in any order."""
    from agentlint.gym_env.rubrics.answers import gives, short_answers

    parts, wanted_parts = short_answers(given), [part.strip() for part in wanted.split(";")]
    fits = [[gives(part, each, instruction) for part in parts] for each in wanted_parts]
    return len(parts) == len(wanted_parts) and all(map(any, fits)) and all(map(any, zip(*fits, strict=True)))


Template = Callable[[Random], Task]
