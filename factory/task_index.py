"""Tasks as they lie in folders, of any environment: finds them, and tells which are duplicates."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agentlint.base.hashing import key_of
from agentlint.gym_env.desktop.task_file import read_task_file
from agentlint.gym_env.desktop.task_set import is_task_file
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research import task as research
from agentlint.gym_env.terminal import harbor
from agentlint.gym_env.yaml_files.text import kind_of

NOT_TASKS = {"rubric": "a rubric", "app": "an app's description", "specs": "a list of specifications"}


@dataclass(frozen=True)
class StoredTask:
    path: Path
    name: str  # its path below the folder that was named
    environment: str
    app: str = ""
    template: str = ""
    instruction: str = ""
    keys: tuple[str, ...] = ()  # two tasks that share one are the same task
    problem: str = ""  # why it cannot be read
    beside: Path | None = None  # a file or folder that it needs


def find(paths: Iterable[Path]) -> list[StoredTask]:
    found: dict[Path, StoredTask] = {}
    for root in paths:
        if not root.exists():
            raise TaskError(f"{root}: no such file or folder")
        inside = [root] if root.is_file() else list(walk(root))
        if not inside:
            raise TaskError(f"{root}: holds no task: neither a .yaml file nor a folder with an instruction.md")
        for path in inside:
            name = path.resolve().name if path == root else path.relative_to(root).as_posix()
            found.setdefault(path.resolve(), read(path, name))
    return list(found.values())


def walk(folder: Path) -> Iterator[Path]:
    if is_task(folder):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            if is_task(path):
                yield path
            elif path.is_dir() and not path.is_symlink():
                yield from walk(path)


def is_task(path: Path) -> bool:
    return harbor.is_task(path) if path.is_dir() else is_task_file(path) or research.is_task_file(path)


def read(path: Path, name: str) -> StoredTask:
    blank = StoredTask(path, name, "Terminal-v0" if path.is_dir() else "Desktop-v0")
    try:
        if (kind := kind_of(path)) == "research":
            return _research(blank := replace(blank, environment="Research-v0"))
        if kind:
            raise TaskError(f"{path}: is {NOT_TASKS[kind]}, not a task")
        return _terminal(blank) if path.is_dir() else _desktop(blank)
    except TaskError as error:
        return replace(blank, problem=str(error))


def require_readable(tasks: Sequence[StoredTask]) -> None:
    if problems := [task.problem for task in tasks if task.problem]:
        raise TaskError(
            problems[0] + f" (and {len(problems) - 1} more: see agentlint tasks validate)" * (len(problems) > 1)
        )


def duplicates(tasks: Iterable[StoredTask]) -> Iterator[tuple[StoredTask, StoredTask]]:
    """Each later copy, with the task that stays."""
    first: dict[str, StoredTask] = {}
    for task in tasks:
        if original := next((first[key] for key in task.keys if key in first), None):
            yield task, original
        else:
            first |= dict.fromkeys(task.keys, task)


def wording(app: str, instruction: str) -> str:
    """The same for instructions that differ only in case, spacing, kind of quote or closing stop."""
    text = re.sub("[\"'`‘’“”]", "", unicodedata.normalize("NFKC", instruction).casefold())
    return key_of(app, " ".join(text.split()).rstrip(".!"))


def _terminal(blank: StoredTask) -> StoredTask:
    task = harbor.load_task(blank.path)
    # Tasks in real repositories may share their words, so there the start has to be the same too.
    start = replace(task, instruction="", verifier="", solution="", tests={}, solution_files={}).fingerprint()
    keys = wording("terminal" if "initial.json" in task.tests else start, task.instruction)
    same_but_for_words = replace(task, instruction="").fingerprint()
    return replace(
        blank,
        app="terminal",
        template=task.template or task.name,
        instruction=task.instruction,
        keys=(keys, *[same_but_for_words] * bool(task.verifier)),
        beside=task.setup.folder if task.setup else None,
    )


def _research(blank: StoredTask) -> StoredTask:
    task = research.load_task(blank.path)
    template, keys = task.template or task.name, (key_of(task.fingerprint(), task.documents),)
    return replace(
        blank, app="research", template=template, instruction=task.instruction, keys=keys, beside=task.documents
    )


def _desktop(blank: StoredTask) -> StoredTask:
    document, _ = read_task_file(blank.path)
    app, state, choices = document["app"], document.get("state"), document.get("choose")
    name, beside = app, None
    if isinstance(app, dict):
        described = app.get("description")
        beside = app.get("folder") or (described if isinstance(described, str) else None)
        name = described["name"] if isinstance(described, dict) else beside or app.get("port") or app["command"][0]
    place = repr((app, beside and (blank.path.parent / beside).resolve(), choices))
    keys = [
        wording(place, document["instruction"]),
        key_of(place, repr((state, document.get("goal"), document.get("reward")))),
    ]
    return replace(
        blank,
        app=str(name),
        template=document.get("template", blank.path.stem),
        instruction=document["instruction"],
        keys=tuple(keys),
        beside=blank.path.parent / beside if beside else None,
    )
