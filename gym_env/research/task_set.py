"""The research environment's `TaskSet`: built-in templates and question files."""

import fnmatch
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

from agentlint.base.hashing import key_of
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.fingerprints import content_key
from agentlint.gym_env.research import synthesis
from agentlint.gym_env.research.sample import TEMPLATES, sample_task
from agentlint.gym_env.research.task import ResearchTask, find_tasks, is_task_file, load_task
from agentlint.gym_env.rubrics import Scorer
from agentlint.plugin.task_set import TaskEntry, TaskSet, Validity

TaskSource = str | Path | ResearchTask | Sequence["TaskSource"]
Template = Callable[[Random], ResearchTask]


class ResearchTasks(TaskSet):
    """Finds research tasks. An entry's value is a `ResearchTask`, or the name of a built-in template."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        self._content_key = cache(content_key)  # tasks share their documents

    def built_in(self) -> list[TaskEntry]:
        return self.find("*")

    def is_task(self, path: Path) -> bool:
        return is_task_file(path)

    def load(self, path: Path) -> TaskEntry:
        return _entry(load_task(path))

    def fingerprint(self, task: TaskEntry) -> str:
        if task.varies:
            return ""
        question, given = task.value, self.options.get("documents")
        documents = Path(str(given)) if given else question.trusted_documents()
        return key_of(task.instruction, question.rubric, question.texts, documents and self._content_key(documents))

    def identity(self, task: TaskEntry) -> str:
        return str(task.value.fingerprint())

    def find(self, source: str) -> list[TaskEntry]:
        return [_entry(found) for found in select(source)]

    def default_sources(self, *, for_training: bool) -> list[str]:
        has_own_documents = self.options.keys() & {"documents", "search"}
        return ["*"] if for_training and not has_own_documents else []

    def draw(self, task: TaskEntry, random: Random) -> TaskEntry:
        return _entry(sample_task(task.name, random))

    def check(self, task: TaskEntry) -> Validity:
        scorer = Scorer(self.options.get("judge"), self.options.get("sandbox") or "bubblewrap")
        return Validity(tuple(synthesis.validate(task.value, scorer)), is_solved=task.has_solution)

    def copy(self, path: Path, target: Path) -> None:
        """The documents stay where they are, and the copy names them from its new place."""
        if not (documents := load_task(path).documents):
            super().copy(path, target)
            return
        line = f"documents: {json.dumps(os.path.relpath(documents, target.parent.resolve()), ensure_ascii=False)}"
        text = path.read_text(encoding="utf-8-sig")
        target.write_text(re.sub(r"(?m)^documents *:.*(?:\n +\S.*)*", lambda _: line, text, count=1), encoding="utf-8")


def select(source: TaskSource) -> list[ResearchTask | Template]:
    """The tasks and templates that `source` stands for."""
    if isinstance(source, ResearchTask):
        return [source]
    if not isinstance(source, str | Path):
        if found := [task for part in source for task in select(part)]:
            return found
        raise TaskError("the list of tasks is empty")
    if isinstance(source, str) and (names := fnmatch.filter(TEMPLATES, source)):
        return [partial(sample_task, name) for name in names]
    if not Path(source).exists():
        raise TaskError(f"{source}: is no file or folder, and no built-in task: {', '.join(TEMPLATES)}")
    return list(find_tasks([source]))


def _entry(task: ResearchTask | Template) -> TaskEntry:
    if callable(task):
        example = task(Random(0))
        return TaskEntry(example.template, example.template, example.template, example.instruction, varies=True)
    return TaskEntry(
        task.name,
        task,
        task.template,
        task.instruction,
        is_scored=bool(task.rubric),
        has_solution=bool(task.reference),
        app="research",
        keys=(key_of(task.fingerprint(), task.documents),),
    )
