"""Finds tasks by name, by pattern, by file or by folder."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from agentlint.gym_env.desktop.miniwob import miniwob_template
from agentlint.gym_env.desktop.task import Task, Template
from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.desktop.tasks import TEMPLATES
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.text import kind_of

TaskSource = str | Path | Task | Template | Iterable["TaskSource"]
SUFFIXES = (".yaml", ".yml")
# The editor's tasks need one more Debian package, so they are asked for by name.
DEFAULT_TASKS = tuple(name for name in TEMPLATES if not name.startswith("editor/"))


def select(source: TaskSource) -> dict[str, Template]:
    """The templates that `source` stands for, by name."""
    if isinstance(source, Task):
        return {"custom": lambda _: source}
    if callable(source):
        return {getattr(source, "__name__", "custom"): source}
    if isinstance(source, str | Path) and _is_folder(source):
        files = task_files(Path(source))
        return {path.relative_to(source).with_suffix("").as_posix(): load_task_file(path) for path in files}
    if isinstance(source, Path) or (isinstance(source, str) and source.lower().endswith(SUFFIXES)):
        return {Path(source).stem: load_task_file(Path(source))}
    if isinstance(source, str):
        return _named(source)
    if not isinstance(source, Iterable):
        raise TaskError(f"tasks are names, task files, Task objects or templates, not {source!r}")
    selected: dict[str, Template] = {}
    for part in source:
        for name, template in select(part).items():
            taken = selected.get(name, template) is not template
            selected[f"{name}-{len(selected) + 1}" if taken else name] = template
    if not selected:
        raise TaskError("the list of tasks is empty")
    return selected


def task_files(folder: Path) -> list[Path]:
    """At any depth, but for hidden ones, other kinds of YAML file and what lies in a terminal task."""
    found: list[Path] = []
    for parent, inner, names in os.walk(folder):
        is_terminal_task = "task.toml" in names or "instruction.md" in names
        inner[:] = [] if is_terminal_task else [name for name in inner if not name.startswith(".")]
        found += [] if is_terminal_task else filter(is_task_file, (Path(parent, name) for name in names))
    if not found:
        raise TaskError(f"{folder} holds no desktop task: a task file's name ends in .yaml")
    return sorted(found)


def is_task_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.stem != "app" and not (path.name.startswith(".") or kind_of(path))


def _is_folder(source: str | Path) -> bool:
    # A built-in task keeps its name, whatever folders lie in the working one.
    return source != "" and source not in TEMPLATES and Path(source).is_dir()


def _named(pattern: str) -> dict[str, Template]:
    if pattern.startswith("miniwob/"):
        return {pattern: miniwob_template(pattern.removeprefix("miniwob/"))}
    if found := {name: template for name, template in TEMPLATES.items() if fnmatchcase(name, pattern)}:
        return found
    similar = [name for name in TEMPLATES if name.startswith(pattern.partition("/")[0])]
    choices = similar or sorted({f"{name.partition('/')[0]}/*" for name in TEMPLATES})
    raise TaskError(
        f"no task matches {pattern!r}; try {', '.join(choices)}, or the path of a .yaml file or of a folder of them"
    )
