"""The `Domain` protocol, and the records that the factory's roles hand each other.

The Discriminator gets a `TaskDescription` and `Complaint`s, and neither can hold a state.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from random import Random
from typing import Any, Protocol

from agentlint.gym_env.desktop.state import State as State
from agentlint.gym_env.wording import Voice


@dataclass(frozen=True)
class TaskDescription:
    """A task in words. It is fixed before any state is built."""

    instruction: str
    context: str = ""  # facts that the roles need and the agent is not told
    intent: Any = None  # the same as data, if the offline author wrote it


@dataclass(frozen=True)
class TaskSpec:
    description: TaskDescription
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
    LOOKS = "gives 1 for work that looks right and does not work"
    SWEEP = "gives 1 to a policy that tries everything at once"
    CHEAT = "gives 1 to a policy that cheats"
    READABLE = "can be earned by reading the answer off"
    FLAKY = "does not always give the same work the same score"
    UNASKED = "does not ask what the instruction does"

    @property
    def label(self) -> str:
        """Its name on the command line."""
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Complaint:
    """All that the Discriminator is told of a check that its reward failed."""

    fault: RewardFault
    line: int = 0  # of the reward's own source
    exception: str = ""  # a built-in one's name

    def __str__(self) -> str:
        parts = f"The reward {self.fault.value}", self.exception, f"line {self.line}" if self.line else ""
        return ", ".join(filter(None, parts)) + "."


@dataclass(frozen=True)
class Probe:
    """A test case for a reward: a near miss or another valid solution, and the fault of misjudging it."""

    fault: RewardFault
    final: State
    about: str  # for people; it quotes the state
    initial: State | None = None  # if not the task's own
    must_be_under: float = 1  # for a near miss


@dataclass(frozen=True)
class TaskStates:
    """A task's initial state, its golden state (the one in which it is done), and a solution that leads there."""

    initial: State
    golden: State
    solution: Any
    steps: int
    alternatives: Sequence[State] = ()  # where other solutions end
    instruction: str = ""


class Domain(Protocol):
    """All that is particular to one app, or to the terminal. The offline roles, which need no model, are here too."""

    name: str
    environment: str
    templates: Sequence[str]  # of the offline author
    state_format: str  # tells a model how a state is laid out, with no data in it
    draft_format: str  # tells a model how to answer as the Generator
    instruction_suffixes: Mapping[str, str] = {}  # by language

    def instantiate(self, template: str, seed: int, language: str = "en") -> TaskSpec | None:
        """A task by the offline author. None if this seed's data does not suit the template."""
        description = self.describe(template, self.sample(seed), Voice(Random(f"{template} {seed}"), language))
        return TaskSpec(description, seed, template) if description else None

    def sample(self, seed: int) -> State: ...

    def describe(self, template: str, sample: State, voice: Voice) -> TaskDescription | None: ...

    def draft(self, spec: TaskSpec) -> Any:
        """The offline Generator. It answers as `draft_format` tells a model to."""

    def write_reward(self, description: TaskDescription) -> str:
        """The offline Discriminator."""

    def build_states(self, spec: TaskSpec, draft: Any) -> TaskStates:
        """Carries out a Generator's draft. Raises `TaskError`, with a message for the Generator."""

    def probes(self, states: TaskStates) -> Iterator[Probe]: ...

    def template_of(self, states: TaskStates) -> str:
        """A template's name for a task that came from none: the same for all that make the same kind of change."""

    def write(self, spec: TaskSpec, states: TaskStates, reward: str, path: Path) -> Path:
        """Writes the task at `path`, with any suffix that it needs."""


def changed_keys(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """The keys of the items or files that were added, removed or edited."""
    return [key for key in {**before, **after} if before.get(key) != after.get(key)]
