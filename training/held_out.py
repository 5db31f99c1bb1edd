"""Which tasks are trained on, and which are held out. Every draw follows from the seed, so resuming needs no state."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import TypeVar

from agentlint.base.hashing import key_of
from agentlint.harness.attempt import Attempt
from agentlint.harness.tasks import open_task_set
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.task_set import TaskEntry
from agentlint.training.recipe import Recipe

TRIES = 50
FROM_SEED = TaskEntry("", None, varies=True)  # whatever the environment draws at a reset
Item = TypeVar("Item")


class Split:
    """A recipe's tasks: the `held_out` attempts, and an endless order of others to train on.

    Fixed tasks are held out by whole families. A template can give some draws to each side.
    """

    def __init__(self, recipe: Recipe, base: Attempt) -> None:
        self._base, self._seed, wanted = base, recipe.seed, recipe.held_out
        if "tasks" in recipe.env_options:
            raise AgentlintError("name the tasks under the recipe's own key tasks, not under env_options")
        self._task_set = open_task_set(recipe.environment, recipe.env_options, Plugins(base.disabled_plugins))
        tasks = self._find(recipe.tasks or self._task_set.default_sources(for_training=True))
        if wanted.tasks:
            held = self._find(wanted.tasks)
            families = {task.family for task in held}
        else:
            fixed = sorted({task.family for task in tasks if not task.varies})
            share = max(round(len(fixed) * wanted.share), 1) if wanted.count and fixed else 0
            families = set(Random(f"{self._seed}/families").sample(fixed, share))
            held = [task for task in tasks if task.varies or task.family in families]
        unrelated = [task for task in tasks if task.family not in families]
        self._trained = unrelated or [task for task in tasks if task.varies]
        if not self._trained:
            raise AgentlintError(
                "every task is held out, or comes from the same template as one that is: "
                "add tasks, or set held_out.count to 0"
            )
        # A fixed task counts once.
        size = wanted.count if any(task.varies for task in held) else min(wanted.count, len(held))
        drawn = [self._draw(held, "held-out", index) for index in range(size)]
        self.held_out = [attempt for attempt, _ in drawn]
        self.shares_templates = bool(drawn) and not {t.family for t in held}.isdisjoint(t.family for t in self._trained)
        # It changes if other tasks come to be held out, as they do when a task folder gains or loses some.
        self.held_out_key = key_of([(attempt.seed, task.instruction or str(task.value)) for attempt, task in drawn])
        known = [task for _, task in drawn if task.instruction]
        self._held_identities = {self._task_set.identity(task) for task in known}
        self._held_instructions = {task.instruction for task in known}

    def training(self, index: int) -> Attempt:
        """The task at this place in an endless order, which goes through every source before it repeats one."""
        usable = None
        for retry in range(TRIES):
            attempt, task = self._draw(self._trained, "train", index, retry)
            if task.instruction and self._task_set.identity(task) in self._held_identities:
                continue
            if not self.is_held_out(task.instruction):
                return attempt
            usable = usable or attempt  # Some templates word every task alike, and vary only its files.
        if not usable:
            raise AgentlintError(f"{task.name}: is held out, and its source gives no other task to train on")
        return usable

    def is_held_out(self, instruction: str) -> bool:
        return instruction in self._held_instructions

    def _find(self, sources: Sequence[str]) -> list[TaskEntry]:
        """A task with no family becomes a family of its own."""
        if not sources:
            return [FROM_SEED]
        tasks = (task for source in sources for task in self._task_set.find(source))
        return [replace(task, family=task.family or self._task_set.identity(task)) for task in tasks]

    def _draw(self, tasks: Sequence[TaskEntry], use: str, index: int, retry: int = 0) -> tuple[Attempt, TaskEntry]:
        task = shuffled(tasks, index, f"{self._seed}/{use}")
        random = Random(f"{self._seed}/{use}/{index}/{retry}")
        seed = random.getrandbits(62)
        if task.varies and task is not FROM_SEED:
            task = self._task_set.draw(task, random)
        if task.varies:  # Only the reset will tell its instruction.
            task = replace(task, instruction="")
        return replace(self._base, seed=seed, task=task.value), task


def shuffled(items: Sequence[Item], index: int, seed: str) -> Item:
    """The item at `index` of an endless sequence of shuffles."""
    lap, place = divmod(index, len(items))
    return items[_order(len(items), f"{seed}/{lap}")[place]]


@lru_cache(maxsize=16)
def _order(length: int, seed: str) -> list[int]:
    return Random(seed).sample(range(length), length)
