"""Train and test sets that share no template."""

import hashlib
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentlint.factory.task_index import StoredTask, TaskIndex, duplicates, require_readable
from agentlint.gym_env.errors import TaskError


def split(
    index: TaskIndex, paths: Sequence[Path], share: float, seed: int, out: Path | None
) -> tuple[dict[str, list[StoredTask]], int]:
    """The tasks of each side, and how many duplicates are left out. With `out`, the sides are copied there."""
    require_readable(tasks := index.find(paths))
    repeated = {copy.path for copy, _ in duplicates(tasks)}
    distinct = [task for task in tasks if task.path not in repeated]
    tested: set[str] = set()
    # Each environment takes only its own tasks from a folder, so each needs its share of the test set.
    for environment in {task.environment for task in distinct}:
        tested |= _held_out([task for task in distinct if task.environment == environment], share, seed)
    if not tested:
        raise TaskError("a split that shares no template needs tasks of two or more templates in one environment")
    sides = {
        "train": [task for task in distinct if task.template not in tested],
        "test": [task for task in distinct if task.template in tested],
    }
    if out:
        _copy_sides(index, sides, out)
    return sides, len(repeated)


def _copy_sides(index: TaskIndex, sides: Mapping[str, Sequence[StoredTask]], out: Path) -> None:
    """`out` appears whole or not at all. It must be new: what an earlier split left could cross the line."""
    if out.exists() and any(out.iterdir()):
        raise TaskError(f"{out}: is not empty; name a new folder")
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    # Beside `out` and as deep, so that a task's relative path to its set-up or its documents stays right.
    staging = Path(tempfile.mkdtemp(prefix=".split-", dir=out.absolute().parent))
    try:
        for side, tasks in sides.items():
            for task in tasks:
                _copy(index, task, staging / side / task.name)
            _copy_needs(index, tasks, staging / side)
        staging.chmod(0o755)
        staging.rename(out)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _copy(index: TaskIndex, task: StoredTask, target: Path) -> None:
    if target.exists():
        raise TaskError(f"{task.path}: another task is named {task.name} too; split the folder that holds both")
    target.parent.mkdir(parents=True, exist_ok=True)
    index.task_sets[task.environment].copy(task.path, target)


def _copy_needs(index: TaskIndex, tasks: Sequence[StoredTask], side: Path) -> None:
    """Copy what tasks name, such as a desktop task's site. That may be the very folder that holds the tasks."""

    def tasks_and_hidden(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if name.startswith(".") or index.environment_of(Path(folder, name))]

    origins: dict[Path, Path] = {}
    for task in tasks:
        if task.needs:
            source = task.needs.resolve()
            target = (side / task.name).parent / os.path.relpath(task.needs, task.path.parent)
            if origins.setdefault(target, source) != source:
                raise TaskError(f"{source} and {origins[target]} would be one copy; split the folder that holds both")
    for target, source in origins.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=tasks_and_hidden, dirs_exist_ok=True)
        else:
            shutil.copy(source, target)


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
