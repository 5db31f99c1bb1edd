"""Train and test sets that share no template."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentlint.factory.task_index import StoredTask, duplicates, is_task
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.terminal.task import load_task, write_task


def split(tasks: Sequence[StoredTask], share: float, seed: int) -> dict[str, list[StoredTask]]:
    repeated = {copy.path for copy, _ in duplicates(tasks)}
    distinct = [task for task in tasks if task.path not in repeated]
    # Each environment takes only its own tasks from a folder, so each needs its share of the test set.
    groups = (
        [task for task in distinct if task.environment == name] for name in {task.environment for task in distinct}
    )
    if not (tested := {template for group in groups for template in _held_out(group, share, seed)}):
        raise TaskError("a split that shares no template needs tasks of two or more templates in one environment")
    return {
        "train": [task for task in distinct if task.template not in tested],
        "test": [task for task in distinct if task.template in tested],
    }


def copy_sides(sides: Mapping[str, Sequence[StoredTask]], out: Path) -> None:
    """`out` appears whole or not at all. It must be new: what an earlier split left could cross the line."""
    if out.exists() and any(out.iterdir()):
        raise TaskError(f"{out}: is not empty; name a new folder")
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    # Beside `out` and as deep, so that a task's relative path to its set-up or its documents stays right.
    staging = Path(tempfile.mkdtemp(prefix=".split-", dir=out.absolute().parent))
    try:
        for side, tasks in sides.items():
            for task in tasks:
                _copy(task, staging / side / task.name)
            _copy_needs(tasks, staging / side)
        staging.chmod(0o755)
        staging.rename(out)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _copy(task: StoredTask, target: Path) -> None:
    if target.exists():
        raise TaskError(f"{task.path}: another task is named {task.name} too; split the folder that holds both")
    target.parent.mkdir(parents=True, exist_ok=True)
    if task.environment == "Research-v0" and task.beside:
        line = f"documents: {json.dumps(os.path.relpath(task.beside, target.parent.resolve()), ensure_ascii=False)}"
        text = task.path.read_text(encoding="utf-8-sig")
        target.write_text(re.sub(r"(?m)^documents *:.*(?:\n +\S.*)*", lambda _: line, text, count=1), encoding="utf-8")
    elif task.path.is_file():
        shutil.copy(task.path, target)
    elif task.beside:
        write_task(load_task(task.path), target)
    else:
        shutil.copytree(task.path, target, symlinks=True)


def _copy_needs(tasks: Sequence[StoredTask], side: Path) -> None:
    """The sites and descriptions of desktop tasks. A site may be the very folder that holds the tasks."""
    origins: dict[Path, Path] = {}
    for task in tasks:
        if task.environment == "Desktop-v0" and task.beside:
            source = task.beside.resolve()
            target = (side / task.name).parent / os.path.relpath(task.beside, task.path.parent)
            if origins.setdefault(target, source) != source:
                raise TaskError(f"{source} and {origins[target]} would be one copy; split the folder that holds both")
    for target, source in origins.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=_tasks_and_hidden, dirs_exist_ok=True)
        else:
            shutil.copy(source, target)


def _tasks_and_hidden(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(".") or is_task(Path(folder, name))]


def _held_out(tasks: Sequence[StoredTask], share: float, seed: int) -> set[str]:
    """Whole templates whose tasks come as near to `share` of all as this seed's order allows."""
    sizes = Counter(task.template for task in tasks)
    if len(sizes) < 2:
        return set()
    order = sorted(sizes, key=lambda template: hashlib.sha256(f"{seed} {template}".encode()).digest())
    chosen, missing = set[str](), share * len(tasks)
    for template in order:
        if sizes[template] < 2 * missing and len(chosen) < len(sizes) - 1:
            chosen.add(template)
            missing -= sizes[template]
    return chosen or {min(order, key=sizes.__getitem__)}
