"""The `Domain` protocol, and the records that the factory's roles hand each other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Protocol

from agentlint.gym_env.desktop.state import State as State


@dataclass(frozen=True)
class TaskDescription:
    """A task in words. It is fixed before any state is built."""

    instruction: str
    context: str = ""  # facts that the roles need and the agent is not told
    intent: Any = None  # the same as data, if the task was composed offline


@dataclass(frozen=True)
class TaskSpec:
    brief: TaskDescription
    seed: int  # of the sample data that the Generator starts from
    template: str = ""


class RewardFault(Enum):
    """All that can be wrong with a reward. The values are all that its author is ever told."""

    NOT_PYTHON = "is not valid Python"
    NO_FUNCTION = "does not define reward(initial, final) at the top level"
    FORBIDDEN_IMPORT = "imports or calls something that reaches beyond the two states"
    HARD_CODED = "is hard-coded: it must work from what the two states hold, and not from the keys of their items"
    CRASHES = "raises an exception"
    OUT_OF_RANGE = "gives something other than a number from 0 to 1"
    REJECTS_GOLDEN = "does not give 1 when the task is done"
    ACCEPTS_INITIAL = "does not give 0 when nothing has been done"
    EXISTENCE_ONLY = "gives 1 when something new exists, whatever it holds"
    HALF_DONE = "gives 1 when only a part is done"
    WRONG_ITEM = "gives 1 when the work is done on a wrong item"
    WRONG_VALUE = "gives 1 when a value is close but wrong"
    COLLATERAL = "gives 1 when something else was also changed, added or removed"
    REJECTS_VALID = "does not give 1 for another valid solution"


@dataclass(frozen=True)
class Complaint:
    fault: RewardFault
    line: int = 0  # of the reward's own source
    exception: str = ""  # a built-in one's name

    def __str__(self) -> str:
        details = filter(None, (self.exception, self.line and f"line {self.line}"))
        return f"The reward {self.fault.value}" + "".join(f", {detail}" for detail in details) + "."


@dataclass(frozen=True)
class Probe:
    """A final state, and the fault of a reward that misjudges it."""

    fault: RewardFault
    final: State
    about: str  # for people; it quotes the state
    initial: State | None = None  # if not the task's own


@dataclass(frozen=True)
class TaskStates:
    initial: State
    golden: State
    solution: Any
    steps: int
    alternatives: Sequence[State] = ()  # where other solutions end


class Domain(Protocol):
    """All that is particular to one app, or to the terminal."""

    name: str
    environment: str
    shapes: Sequence[str]
    guide: str  # the form of a state, with no data in it
    drafting: str  # the form of a Generator's answer
    house_rule: str  # added to each instruction

    def sample(self, seed: int) -> State: ...

    def compose(self, shape: str, seed: int) -> TaskSpec | None:
        """The offline author. None if this seed's data has no task of that shape."""

    def draft(self, spec: TaskSpec) -> Any:
        """The offline Generator. It answers as `drafting` tells a model to."""

    def write_reward(self, brief: TaskDescription) -> str:
        """The offline Discriminator."""

    def realise(self, spec: TaskSpec, draft: Any) -> TaskStates:
        """Raises `TaskError`, with a message for the Generator."""

    def probes(self, world: TaskStates) -> Iterator[Probe]:
        """Near misses and other valid solutions."""

    def template_of(self, world: TaskStates) -> str:
        """For a task that was not composed: the same for all that make the same kind of change."""

    def write(self, spec: TaskSpec, world: TaskStates, reward: str, path: Path) -> Path:
        """Writes the task at `path`, with any suffix that it needs."""


def typos(text: str) -> dict[str, str]:
    """By what each is. Those that leave `text` as it is are left out."""
    words = re.split(r"(?<=\w) (?=\w)", text, maxsplit=2)
    ways = {
        "in the other case": text.swapcase(),
        "with a space left out": " ".join(["".join(words[:2]), *words[2:]]),
        "with two words swapped": " ".join([*words[1::-1], *words[2:]]),
        "with a mark changed": re.sub(r"[^\w\s]", ";", text, count=1),
        "with a digit changed": re.sub("[0-9]", lambda digit: str((int(digit[0]) + 1) % 10), text, count=1),
    }
    return {about: typed for about, typed in ways.items() if typed != text}
