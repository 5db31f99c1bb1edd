"""Fetches an environment's `TaskSet`, and through it turns what the user named into the tasks of a run or trial."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from agentlint.gym_env.fingerprints import content_key
from agentlint.harness.attempt import Attempt
from agentlint.plugin.errors import PluginError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.task_set import TaskEntry, TaskSet

USUAL_DRAWS = 20


@dataclass(frozen=True)
class NamedTask:
    name: str  # no other in its list has it
    value: Any  # for `Attempt.task`
    fingerprint: str = ""  # of its content; empty if the name stands for that
    source: str = ""  # what its runs have as their `source`
    instruction: str = ""  # if it is known before a reset
    commit: str = ""  # that it was mined from
    is_scored: bool = True

    @property
    def answer_marks(self) -> Sequence[str]:
        """Text that would give a mined task's answer away."""
        marks = getattr(self.value, "metadata", {}).get("answer_marks") if self.commit else None
        return [str(mark) for mark in marks if mark] if isinstance(marks, list) else []


class NamesOnly(TaskSet):
    """Stands in where an environment offers no task set: each name is one task, and goes to `reset` as it is."""

    def find(self, source: str) -> list[TaskEntry]:
        return [TaskEntry(source, source, family=source)]

    def fingerprint(self, task: TaskEntry) -> str:
        return content_key(Path(task.name))


def open_task_set(environment: str, options: Mapping[str, Any], plugins: Plugins) -> TaskSet:
    """The task set that an environment's class offers, or else `NamesOnly`."""
    # It is not inherited: a subclass of a built-in environment may take other tasks, and must not claim its files.
    offered = getattr(plugins.load("environments", environment), "__dict__", {}).get("task_set")
    if TaskSet in type(offered).__mro__:
        raise PluginError(f"{environment}: its task_set must be the class {type(offered).__name__}, not an instance")
    if TaskSet not in getattr(offered, "__mro__", ()):
        return NamesOnly(options)
    task_set: TaskSet = plugins.guarded("environments", environment, offered, Callable[..., TaskSet])(options)
    return task_set


def gather_tasks(attempt: Attempt, sources: Sequence[str], *, draws: int | None = None) -> list[NamedTask]:
    """With no `sources`, the environment's own. `draws` is how many tasks to make, where they are made from a seed."""
    task_set = open_task_set(attempt.environment, attempt.env_options, Plugins(attempt.disabled_plugins))
    given = attempt.env_options.get("tasks") or task_set.default_sources(for_training=False)
    sources = sources or ([given] if isinstance(given, str) else given)
    if not sources:
        return [NamedTask(f"draw {number + 1}", None) for number in range(draws or USUAL_DRAWS)]
    entries = [entry for source in sources for entry in task_set.find(source)]
    variants = math.ceil(draws / len(entries)) if draws and entries else 1
    found = []
    for entry in entries:
        if entry.varies and task_set.draws_for_trials:
            found += [_named(task_set, task_set.draw(entry, Random(attempt.seed + n))) for n in range(variants)]
        else:
            found.append(_named(task_set, entry))
    # A copy of a task is no further evidence.
    tasks = list({task.fingerprint or task.name: task for task in found}.values())
    uses = Counter(task.name for task in tasks)
    return [replace(t, name=f"{t.name}-{t.fingerprint[:6]}") if uses[t.name] > 1 else t for t in tasks]


def _named(task_set: TaskSet, task: TaskEntry) -> NamedTask:
    value = task.value.resolve() if isinstance(task.value, Path) else task.value  # a worker may start elsewhere
    instruction = "" if task.varies else task.instruction
    return NamedTask(task.name, value, task_set.fingerprint(task), task.name, instruction, task.commit, task.is_scored)
