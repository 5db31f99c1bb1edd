"""How an environment's tasks are found. One that has any names a `TaskSet` subclass in its class's `task_set`."""

import fnmatch
import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Protocol

from agentlint.plugin.errors import AgentlintError, PluginError


@dataclass(frozen=True)
class TaskEntry:
    """A task, or a template of tasks, as commands see it in any environment."""

    name: str
    value: Any  # what `reset` takes as the option "task". It is pickled for workers
    family: str = ""  # the template that it comes from. A family is never on both sides of a split
    instruction: str = ""  # if it is known before a reset; for a template, an example
    varies: bool = False  # it is a template: each seed gives another task
    is_scored: bool = True
    commit: str = ""  # that it was mined from
    # The rest is read only from what `TaskSet.load` gives.
    has_solution: bool = False  # after a reset, the environment's `solution()` yields actions that solve it
    app: str = ""  # what it is set in, for `tasks list`
    keys: tuple[str, ...] = ()  # two tasks that share one are duplicates. With none, `identity` decides
    needs: Path | None = None  # a file or folder that it names by a relative path, which a split copies along


@dataclass(frozen=True)
class Validity:
    """What `tasks validate` found out about a task."""

    problems: tuple[str, ...] = ()
    is_solved: bool = False  # by its own solution
    probes: int = 0  # policies and near misses that its reward was tried on
    kinds: tuple[str, ...] = ()  # of the faults that they showed
    left_out: int = 0  # probes for which there was no time
    unprotected: str = ""  # how the agent's code could reach its verifier


class TaskSet(Protocol):
    """The tasks of one environment. Subclass it, and write `fingerprint`; the other methods have defaults.

    Tasks in files need `is_task` and `load`, and others need `built_in`. Raise an `AgentlintError` for a mistake that
    the user has to fix.
    """

    options: Mapping[str, Any]  # the environment's, as far as the command knows them
    # Whether a trial draws from each template, and counts each draw as a task. If not, the template is one task,
    # which each run's seed fills in.
    draws_for_trials: bool = False

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options

    def built_in(self) -> Sequence[TaskEntry]:
        """The tasks that come with the environment."""
        return ()

    def is_task(self, path: Path) -> bool:
        """Whether a file or folder is meant as one of its tasks, even a faulty one. It is asked about others' too."""
        return False

    def load(self, path: Path) -> TaskEntry:
        """The task at a path that `is_task` accepts."""
        raise PluginError(f"{type(self).__name__} has no method load, to read {path} with")

    @abstractmethod
    def fingerprint(self, task: TaskEntry) -> str:
        """A hash of all that decides an episode, or "" if the name stands for that. A trial reuses results by it."""

    def identity(self, task: TaskEntry) -> str:
        """The same for two tasks that ask the same. Training leaves out those that equal a held-out task."""
        return self.fingerprint(task) or task.name

    def find(self, source: str) -> Sequence[TaskEntry]:
        """What the user means by a name, a pattern or a path."""
        if named := [task for task in self.built_in() if fnmatch.fnmatchcase(task.name, source)]:
            return named
        if found := [self.load(path) for path in task_paths(Path(source), self.is_task)]:
            return found
        raise AgentlintError(f"{source}: is no built-in task of this environment, and holds none of its tasks")

    def default_sources(self, *, for_training: bool) -> Sequence[str]:
        """What to `find` if the user names nothing. With none, each reset draws a task from its seed."""
        return ["*"] if self.built_in() else []

    def draw(self, task: TaskEntry, random: Random) -> TaskEntry:
        """One task of a template that `varies`. By default the template itself, for the seed of `reset` to fill in."""
        return task

    def check(self, task: TaskEntry) -> Validity | None:
        """Its own verdict for `tasks validate`. With None, doing nothing must earn 0, and any solution 1."""
        return None

    def copy(self, path: Path, target: Path) -> None:
        """Copy a task for `tasks split`."""
        if path.is_dir():
            shutil.copytree(path, target, symlinks=True)
        else:
            shutil.copy(path, target)


def task_paths(root: Path, is_task: Callable[[Path], bool]) -> Iterator[Path]:
    """The tasks at or below `root`, in order. Hidden ones are passed over: `tasks dedupe` puts repeats there."""
    if root.exists() and is_task(root):
        yield root
    elif root.is_dir():
        for path in sorted(root.iterdir()):
            if not path.name.startswith(".") and (not path.is_symlink() or is_task(path)):
                yield from task_paths(path, is_task)
