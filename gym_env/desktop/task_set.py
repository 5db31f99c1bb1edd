"""The desktop's `TaskSet`: built-in templates, MiniWoB++ and task files."""

import os
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from random import Random

from agentlint.base.hashing import key_of
from agentlint.gym_env.desktop import program_tasks
from agentlint.gym_env.desktop.apps import WebApp
from agentlint.gym_env.desktop.programs.app import as_workspace
from agentlint.gym_env.desktop.task import Task, Template
from agentlint.gym_env.desktop.task_file import load_task_file, read_task_file
from agentlint.gym_env.desktop.tasks import SAMPLES, TEMPLATES
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.fingerprints import content_key, wording_key
from agentlint.gym_env.yaml_files.parsing import kind_of
from agentlint.plugin.task_set import TaskEntry, TaskSet

TaskSource = str | Path | Task | Template | Iterable["TaskSource"]
SUFFIXES = (".yaml", ".yml")
# The editor's tasks need one more Debian package, so they are asked for by name.
DEFAULT_TASKS = tuple(name for name in TEMPLATES if not name.startswith("editor/"))
# MiniWoB's ten-second limit is lifted and the reward is not discounted by time, so a slow model loses nothing.
_MINIWOB_START = """async ({seed}) => {
    Math.seedrandom(seed);
    core.EPISODE_MAX_TIME = 2 ** 31 - 1;
    core.startEpisodeReal();
    core.clearTimer();
    while (!WOB_TASK_READY) await new Promise(resume => setTimeout(resume, 10));
}"""
_MINIWOB_READ = """{
    done: WOB_DONE_GLOBAL,
    reward: WOB_RAW_REWARD_GLOBAL,
    utterance: core.getUtterance().utterance ?? core.getUtterance(),
}"""


class DesktopTasks(TaskSet):
    """An entry's value is a task file's path, or a built-in template's name. The seed of `reset` fills in either."""

    def built_in(self) -> list[TaskEntry]:
        return [
            TaskEntry(name, name, name, str(template(Random(0)).instruction), varies=True)
            for name, template in (_built_in("*") if program_tasks.are_available() else TEMPLATES).items()
        ]

    def is_task(self, path: Path) -> bool:
        return not path.is_dir() and is_task_file(path)

    def load(self, path: Path) -> TaskEntry:
        document, _ = read_task_file(path)
        app, instruction, family = document["app"], document["instruction"], document.get("template", "")
        app_name, needs = app, None
        for each in reversed(app if isinstance(app, list) else [app]):
            if not isinstance(each, dict):
                app_name = each
                continue
            described = each.get("description")
            place = each.get("folder") or (described if isinstance(described, str) else None)
            app_name = (
                described["name"] if isinstance(described, dict) else place or each.get("port") or each["command"][0]
            )
            place = place or each.get("home")
            needs = path.parent / place if place else needs
        setting = repr((app, needs and needs.resolve(), document.get("choose")))
        work = repr((document.get("state"), document.get("goal"), document.get("reward"), document.get("saved")))
        if "answer" in document or document.get("infeasible"):  # Many questions can be asked about the same data.
            work += repr((instruction, document.get("answer")))
        return TaskEntry(
            path.stem,
            path,
            family,
            instruction,
            varies="choose" in document and not family,
            has_solution=bool(document.get("solution") or document.get("infeasible")),
            app=str(app_name),
            keys=(wording_key(setting, instruction), key_of(setting, work)),
            needs=needs,
        )

    def fingerprint(self, task: TaskEntry) -> str:
        if not isinstance(task.value, Path):
            return ""
        app = load_task_file(task.value)(Random(0)).app
        if as_workspace(app) and task.needs:
            return key_of(content_key(task.value), content_key(task.needs))
        site = getattr(app, "folder", None)
        return key_of(content_key(task.value), content_key(Path(site)) if site else repr(app))

    def identity(self, task: TaskEntry) -> str:
        return str(task.value)

    def find(self, source: str) -> list[TaskEntry]:
        if _is_folder(source):
            files = task_files(Path(source))
        elif source.lower().endswith(SUFFIXES):
            files = [Path(source)]
        else:
            return [TaskEntry(name, name, name, varies=True) for name in _named(source)]
        # A file's instruction may hold placeholders, so what the agent is told is known only after a reset.
        return [replace(self.load(file), instruction="") for file in files]

    def default_sources(self, *, for_training: bool) -> tuple[str, ...]:
        return DEFAULT_TASKS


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
    """The task files at any depth, but for hidden ones, other kinds of YAML file and what lies in a terminal task."""
    found: list[Path] = []
    for parent, inner, names in os.walk(folder):
        if "task.toml" in names or "instruction.md" in names:
            inner.clear()
            continue
        inner[:] = [name for name in inner if not name.startswith(".")]
        found += filter(is_task_file, (Path(parent, name) for name in names))
    if not found:
        raise TaskError(f"{folder} holds no desktop task: a task file's name ends in .yaml")
    return sorted(found)


def is_task_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.stem != "app" and not (path.name.startswith(".") or kind_of(path))


def _is_folder(source: str | Path) -> bool:
    # A built-in task keeps its name, whatever folders lie in the working one.
    return source != "" and Path(source).is_dir() and source not in _built_in(str(source))


def _built_in(pattern: str) -> dict[str, Template]:
    templates = TEMPLATES | program_tasks.templates(pattern)
    return {name: template for name, template in templates.items() if fnmatchcase(name, pattern)}


def _named(pattern: str) -> dict[str, Template]:
    if pattern.startswith("miniwob/"):
        return {pattern: miniwob_template(pattern.removeprefix("miniwob/"))}
    if found := _built_in(pattern):
        return found
    similar = list(_built_in(f"{pattern.partition('/')[0]}*"))
    choices = similar or sorted(f"{app}/*" for app in {*SAMPLES, *program_tasks.GROUPS})
    raise TaskError(
        f"no task matches {pattern!r}; try {', '.join(choices)}, or the path of a .yaml file or of a folder of them"
    )


def miniwob_template(name: str) -> Template:
    """A MiniWoB++ task, served from the installed `miniwob` package and scored by its own code."""
    package = find_spec("miniwob")
    if not (package and package.origin):
        raise SetupError("MiniWoB++ tasks need their package: pip install miniwob")
    pages = Path(package.origin).with_name("html")
    if name not in {page.stem for page in pages.glob("miniwob/*.html")}:
        raise TaskError(f"MiniWoB++ has no task {name!r}")
    app = WebApp(folder=pages, path=f"miniwob/{name}.html", read=_MINIWOB_READ, write=_MINIWOB_START)
    return lambda random: Task(
        instruction=lambda state: state["utterance"],
        app=app,
        state={"seed": random.getrandbits(31)},
        reward=lambda _, state: state["reward"],
        finished=lambda state: state["done"],
    )
