"""The tasks that lie in folders, of every environment: finds them, sets duplicates aside, and splits them."""

import hashlib
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentlint.factory.skills import skill_of
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import kind_of
from agentlint.harness.tasks import NamesOnly, open_task_set
from agentlint.plugin.errors import AgentlintError, PluginError, SetupError
from agentlint.plugin.manager import BUILT_INS, Plugins
from agentlint.plugin.task_set import TaskEntry, TaskSet, task_paths

NOT_TASKS = {"rubric": "a rubric", "app": "an app's description", "specs": "a list of specifications"}
SET_ASIDE = ".duplicates"
# Its files may have any name, so it reads a file that the user names and no environment claims.
READS_THE_REST = "Desktop-v0"


@dataclass(frozen=True)
class StoredTask:
    """A task's file or folder, with the facts of its `TaskEntry` or the reason why it cannot be read."""

    path: Path
    name: str  # its path below the folder that was named
    environment: str
    app: str = ""
    template: str = ""
    instruction: str = ""
    keys: tuple[str, ...] = ()
    needs: Path | None = None
    problem: str = ""

    @property
    def skill(self) -> str:
        return skill_of(self.template)


class TaskIndex:
    """Reads tasks through the task sets of all environments. With no `plugins`, those are the built-in ones."""

    def __init__(self, plugins: Plugins | None = None) -> None:
        plugins = plugins or Plugins(installed=False)
        announced = plugins.announced("environments")
        self.task_sets: dict[str, TaskSet] = {}
        unreadable = []
        for environment in announced:
            try:
                task_set = open_task_set(environment, {}, plugins)
            except (PluginError, SetupError) as error:
                plugins.problems.append(str(error))
                continue
            if isinstance(task_set, NamesOnly):
                unreadable.append(environment)
            else:
                self.task_sets[environment] = task_set
        note = f". Tasks of {', '.join(unreadable)} cannot be read: the class names no TaskSet as task_set"
        self._hint = note if unreadable else ""
        # Outside environments are asked first, since the desktop claims nearly every YAML file.
        self._asking_order = sorted(self.task_sets, key=lambda name: announced[name].plugin in BUILT_INS)

    def built_in(self) -> list[tuple[str, TaskEntry]]:
        """Each task that needs no file, after its environment."""
        return [(name, task) for name, task_set in self.task_sets.items() for task in task_set.built_in()]

    def find(self, roots: Iterable[Path]) -> list[StoredTask]:
        """Each task once. A root that holds none is an error."""
        found: dict[Path, StoredTask] = {}
        for root in roots:
            if not root.exists():
                raise TaskError(f"{root}: no such file or folder")
            if not (inside := [root] if root.is_file() else self.paths_in(root)):
                usual = "neither a .yaml file nor a folder with an instruction.md"
                raise TaskError(f"{root}: holds no task: {usual}{self._hint}")
            for path in inside:
                name = path.resolve().name if path == root else path.relative_to(root).as_posix()
                found.setdefault(path.resolve(), self.read(path, name))
        return list(found.values())

    def paths_in(self, folder: Path) -> list[Path]:
        return list(task_paths(folder, lambda path: bool(self.environment_of(path))))

    def environment_of(self, path: Path) -> str | None:
        """The environment that takes this for one of its tasks."""
        return next((name for name in self._asking_order if self.task_sets[name].is_task(path)), None)

    def read(self, path: Path, name: str) -> StoredTask:
        """A mistake in the task is not raised: it becomes its `problem`."""
        owner = None
        try:
            owner = self.environment_of(path)
            if not owner and (kind := kind_of(path)) in NOT_TASKS:
                raise TaskError(f"{path}: is {NOT_TASKS[kind]}, not a task")
            return self._read(path, name, owner or READS_THE_REST)
        except (PluginError, SetupError):  # which are not this task's fault
            raise
        except AgentlintError as error:
            hint = "" if owner else self._hint
            return StoredTask(path, name, owner or READS_THE_REST, problem=f"{error}{hint}")

    def _read(self, path: Path, name: str, environment: str) -> StoredTask:
        if not (task_set := self.task_sets.get(environment)):
            raise TaskError(f"{path}: is no task of any environment")
        task = task_set.load(path)
        keys = tuple(f"{environment} {key}" for key in task.keys or [task_set.identity(task)])
        return StoredTask(
            path, name, environment, task.app, task.family or task.name, task.instruction, keys, task.needs
        )


def require_readable(tasks: Sequence[StoredTask]) -> None:
    if problems := [task.problem for task in tasks if task.problem]:
        others = f" (and {len(problems) - 1} more: see agentlint tasks validate)" if len(problems) > 1 else ""
        raise TaskError(problems[0] + others)


def duplicates(tasks: Iterable[StoredTask]) -> Iterator[tuple[StoredTask, StoredTask]]:
    """Each later copy, with the task that stays."""
    first: dict[str, StoredTask] = {}
    for task in tasks:
        if original := next((first[key] for key in task.keys if key in first), None):
            yield task, original
        else:
            first |= dict.fromkeys(task.keys, task)


def dedupe(
    index: TaskIndex, folder: Path, *, dry_run: bool = False
) -> tuple[list[StoredTask], list[tuple[StoredTask, StoredTask]]]:
    """Move a folder's repeated tasks into `SET_ASIDE`. Gives all that it held, and their `duplicates`."""
    require_readable(tasks := index.find([folder]))
    pairs = list(duplicates(tasks))
    moves = {copy.path: folder / SET_ASIDE / copy.name for copy, _ in pairs}
    if taken := [target for target in moves.values() if target.exists()]:
        raise AgentlintError(f"{taken[0]}: is left from an earlier run; remove it first")
    if not dry_run:
        for path, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
    return tasks, pairs


def split(
    index: TaskIndex, paths: Sequence[Path], share: float, seed: int, out: Path | None
) -> tuple[dict[str, list[StoredTask]], int]:
    """Train and test sets that share no skill, and how many duplicates are left out. `out` gets a copy."""
    require_readable(tasks := index.find(paths))
    repeated = {copy.path for copy, _ in duplicates(tasks)}
    distinct = [task for task in tasks if task.path not in repeated]
    tested: set[str] = set()
    # Each environment takes only its own tasks from a folder, so each needs its share of the test set.
    for environment in {task.environment for task in distinct}:
        tested |= _held_out([task for task in distinct if task.environment == environment], share, seed)
    if not tested:
        raise TaskError("a split that shares no skill needs tasks of two or more skills in one environment")
    sides = {
        "train": [task for task in distinct if task.skill not in tested],
        "test": [task for task in distinct if task.skill in tested],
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
    """Whole skills whose tasks come as near to `share` of all as this seed's order allows."""
    sizes = Counter(task.skill for task in tasks)
    if len(sizes) < 2:
        return set()
    order = sorted(sizes, key=lambda skill: hashlib.sha256(f"{seed} {skill}".encode()).digest())
    chosen, missing = set[str](), share * len(tasks)
    for skill in order:
        if sizes[skill] < 2 * missing and len(chosen) < len(sizes) - 1:
            chosen.add(skill)
            missing -= sizes[skill]
    return chosen or {min(order, key=sizes.__getitem__)}
