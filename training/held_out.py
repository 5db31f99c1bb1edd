"""Which tasks are trained on, and which are held out. Every draw follows from the seed, so resuming needs no state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from agentlint.base.hashing import key_of
from agentlint.gym_env.terminal import task as terminal
from agentlint.harness.attempt import Attempt
from agentlint.plugin.errors import AgentlintError
from agentlint.training.recipe import Recipe

DEFAULT_TERMINAL_TASKS = ("easy/*",)
TRIES = 50
Item = TypeVar("Item")


@dataclass(frozen=True)
class TaskSource:
    """A task, or a template of them. Sources of one `family` are held out together."""

    draw: Callable[[Random], Any]
    family: str
    varies: bool = False  # each seed gives another task, so some draws can be held out and others trained on


class Split:
    def __init__(self, recipe: Recipe, base: Attempt) -> None:
        self._base, self._seed, wanted = base, recipe.seed, recipe.held_out
        find = FINDERS.get(recipe.environment, _other_sources)
        if "tasks" in recipe.env_options:
            raise AgentlintError("name the tasks under the recipe's own key tasks, not under env_options")
        sources = find(recipe.tasks, recipe)
        if wanted.tasks:
            held = find(wanted.tasks, recipe)
            families = {source.family for source in held}
        else:
            everyone = sorted({source.family for source in sources if not source.varies})
            share = max(round(len(everyone) * wanted.share), 1) if wanted.count and everyone else 0
            families = set(Random(f"{self._seed}/families").sample(everyone, share))
            held = [source for source in sources if source.varies or source.family in families]
        unrelated = [source for source in sources if source.family not in families]
        self._sources = unrelated or [source for source in sources if source.varies]
        if not self._sources:
            raise AgentlintError(
                "every task is held out, or comes from the same template as one that is: "
                "add tasks, or set held_out.count to 0"
            )
        # A fixed task counts once.
        size = wanted.count if any(source.varies for source in held) else min(wanted.count, len(held))
        self.held_out = [self._attempt(held, "held-out", index)[0] for index in range(size)]
        self._unseen = {mark for attempt in self.held_out for mark in _marks(attempt.task)}

    def training(self, index: int) -> Attempt:
        """The task at this place in an endless order, which goes through every source before it repeats one."""
        usable = None
        for attempt, marks in islice((self._attempt(self._sources, "train", index, n) for n in count()), TRIES):
            if self._unseen.isdisjoint(marks):
                return attempt
            # Some templates word every task alike, and vary only its files.
            usable = usable or (attempt if marks[0] not in self._unseen else None)
        if not usable:
            raise AgentlintError(f"{attempt.task.name}: is held out, and its source gives no other task to train on")
        return usable

    def is_held_out(self, instruction: str) -> bool:
        return instruction in self._unseen

    def held_out_key(self) -> str:
        """Changes if other tasks come to be held out, as they do when a task folder gains or loses some."""
        return key_of([(each.seed, getattr(each.task, "instruction", str(each.task))) for each in self.held_out])

    def _attempt(
        self, sources: Sequence[TaskSource], use: str, index: int, retry: int = 0
    ) -> tuple[Attempt, list[str]]:
        source = shuffled(sources, index, f"{self._seed}/{use}")
        random = Random(f"{self._seed}/{use}/{index}/{retry}")
        attempt = replace(self._base, seed=random.getrandbits(62), task=source.draw(random))
        return attempt, _marks(attempt.task)


def shuffled(items: Sequence[Item], index: int, seed: str) -> Item:
    """The item at `index` of an endless sequence of shuffles."""
    lap, place = divmod(index, len(items))
    return items[_order(len(items), f"{seed}/{lap}")[place]]


@lru_cache(maxsize=16)
def _order(length: int, seed: str) -> list[int]:
    return Random(seed).sample(range(length), length)


def _marks(task: Any) -> list[str]:
    return [task.fingerprint(), task.instruction] if hasattr(task, "fingerprint") else []


def _given(task: Any, family: str, *, varies: bool = False) -> TaskSource:
    return TaskSource(lambda _: task, family, varies)


def _sources_of(found: Sequence[Any]) -> list[TaskSource]:
    return [
        TaskSource(each, each(Random(0)).template, varies=True)
        if callable(each)
        else _given(each, each.template or each.fingerprint())
        for each in found
    ]


def _terminal_sources(names: Sequence[str], _: Recipe) -> list[TaskSource]:
    return _sources_of(terminal.select(names or DEFAULT_TERMINAL_TASKS))


def _research_sources(names: Sequence[str], recipe: Recipe) -> list[TaskSource]:
    from agentlint.gym_env.research.env import select

    if not names and recipe.env_options.keys() & {"documents", "search"}:
        return _other_sources(names, recipe)
    return _sources_of(select(names or "*"))


def _desktop_sources(names: Sequence[str], _: Recipe) -> list[TaskSource]:
    from agentlint.gym_env.desktop import task_set
    from agentlint.gym_env.yaml_files.parsing import parse

    sources = []
    for name in names or task_set.DEFAULT_TASKS:
        found, path = task_set.select(name), Path(name)
        if not path.exists():
            sources += [_given(each, each, varies=True) for each in found]
            continue
        for file in task_set.task_files(path) if path.is_dir() else [path]:
            task = parse(file.read_bytes(), file)
            template = task.get("template")
            sources.append(_given(file, template or str(file), varies=not template and "choose" in task))
    return sources


def _other_sources(names: Sequence[str], _: Recipe) -> list[TaskSource]:
    """With no names, the environment draws a task from the seed."""
    return [_given(name, name) for name in names] or [_given(None, "", varies=True)]


FINDERS = {"Terminal-v0": _terminal_sources, "Desktop-v0": _desktop_sources, "Research-v0": _research_sources}
