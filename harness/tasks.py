"""Turns what the user named into a list of tasks, for any environment."""

import fnmatch
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from agentlint.base.hashing import key_of
from agentlint.gym_env.sandboxes.files import digest_of
from agentlint.gym_env.terminal.task import find_tasks, select
from agentlint.harness.attempt import Attempt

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


def gather_tasks(attempt: Attempt, sources: Sequence[str], *, draws: int | None = None) -> list[NamedTask]:
    """With no `sources`, the environment's own. `draws` is how many tasks to make, where they are made from a seed."""
    given = attempt.env_options.get("tasks") or ()
    sources = sources or ([given] if isinstance(given, str) else given)
    if attempt.environment == "Terminal-v0":
        found = _terminal_tasks(sources or ["*/*"], attempt.seed, draws)
    elif attempt.environment == "Desktop-v0":
        found = _desktop_tasks(sources)
    elif attempt.environment == "Research-v0" and sources:
        found = _research_tasks(sources, attempt.env_options.get("documents"))
    elif sources:
        found = (NamedTask(name, name, _digest(Path(name)), source=name) for name in sources)
    else:
        found = (NamedTask(f"draw {number + 1}", None) for number in range(draws or USUAL_DRAWS))
    # A copy of a task is no further evidence.
    tasks = list({task.fingerprint or task.name: task for task in found}.values())
    uses = Counter(task.name for task in tasks)
    return [replace(t, name=f"{t.name}-{t.fingerprint[:6]}") if uses[t.name] > 1 else t for t in tasks]


def _terminal_tasks(sources: Sequence[str], seed: int, draws: int | None) -> Iterator[NamedTask]:
    selected = select(sources)
    variants = math.ceil(draws / len(selected)) if draws else 1
    for task in find_tasks(selected, seed=seed, variants=variants):
        commit = str(task.metadata.get("commit", ""))
        yield NamedTask(task.name, task, task.fingerprint(), task.name, task.instruction, commit, bool(task.verifier))


def _desktop_tasks(sources: Sequence[str]) -> Iterator[NamedTask]:
    """A template is one task, which each seed fills in differently."""
    from agentlint.gym_env.desktop import task_set

    for source in sources or task_set.DEFAULT_TASKS:
        is_folder = source not in task_set.DEFAULT_TASKS and Path(source).is_dir()
        for one in map(str, task_set.task_files(Path(source))) if is_folder else [source]:
            for name, template in task_set.select(one).items():
                if one.endswith(task_set.SUFFIXES):
                    app = template(Random(0)).app
                    folder = getattr(app, "folder", None)
                    content = key_of(_digest(Path(one)), _digest(Path(folder)) if folder else repr(app))
                    yield NamedTask(name, Path(one).resolve(), content, source=name)
                else:
                    yield NamedTask(name, name, source=name)


def _research_tasks(sources: Sequence[str], given_documents: object) -> Iterator[NamedTask]:
    from agentlint.gym_env.research import sample, task

    digest = cache(_digest)  # tasks share their documents
    for source in sources:
        names = fnmatch.filter(sample.TEMPLATES, source)
        yield from (NamedTask(name, name, source=name) for name in names)
        for one in () if names else task.find_tasks([source]):
            documents = Path(str(given_documents)) if given_documents else one.trusted_documents()
            content = key_of(one.instruction, one.rubric, one.texts, documents and digest(documents))
            yield NamedTask(one.name, one, content, one.name, one.instruction, is_scored=bool(one.rubric))


def _digest(path: Path) -> str:
    return key_of(path.read_bytes()) if path.is_file() else digest_of(path) if path.is_dir() else ""
