"""Task files. They are data: the only code that one can hold is JavaScript, which runs in the sandboxed page."""

import re
from collections.abc import Collection
from pathlib import Path
from random import Random
from typing import Any

import yaml

from agentlint.gym_env.desktop import script
from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import App, MockApp, NativeApp, WebApp
from agentlint.gym_env.desktop.state import Goal
from agentlint.gym_env.desktop.task import Task, Template
from agentlint.gym_env.desktop.tasks import SAMPLES
from agentlint.gym_env.errors import TaskError

VERSION = 1
_TASK = {
    "version": int,
    "app": str | dict,
    "instruction": str,
    "choose": dict,
    "state": dict,
    "goal": dict,
    "solution": list,
}
_WEB_APP = {"folder": str, "port": int, "path": str, "read": str, "write": str, "quiet": int | float}
_NATIVE_APP = {"command": list, "package": str, "quiet": int | float}
_GOAL = {"changes": dict, "adds": dict, "ignore": list}
_TARGET = {"text": str, "near": str, "css": str, "offset": list}
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class _Loader(yaml.SafeLoader):
    """Only JSON's types. YAML 1.1 would read `no` as false, `10:30` as 630 and `2030-03-04` as a date."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


for _tag, _pattern in {
    "bool": "true|false|True|False",
    "null": "null|~|",
    "int": "0|-?[1-9][0-9]*",
    "float": r"-?[0-9]+\.[0-9]+",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def load_task_file(path: Path) -> Template:
    try:
        document = yaml.load(path.read_bytes(), _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise TaskError(f"{path}: {error}") from None
    folder = path.resolve().parent

    def template(random: Random) -> Task:
        try:
            return _task(document, folder, random)
        except TaskError as error:
            raise TaskError(f"{path}: {error}") from None

    template(Random(0))  # Mistakes show now, not in the middle of training.
    return template


def _task(document: Any, folder: Path, random: Random) -> Task:
    if isinstance(document, dict) and document.get("version") != VERSION:
        raise TaskError(f"this release reads 'version: {VERSION}', not {document.get('version')!r}")
    _check("a task", document, _TASK, required=("app", "instruction", "goal"))
    chosen = {}
    for name, values in document.get("choose", {}).items():
        if not isinstance(values, list) or not values:
            raise TaskError(f"choose: {name} must be a list of values")
        chosen[name] = random.choice(values)
    # The app is left as written, so that a chosen value never becomes code.
    app = _app(document["app"], folder)
    task = _fill({key: value for key, value in document.items() if key not in ("app", "choose")}, chosen)
    state = task.get("state")
    if isinstance(app, MockApp):
        state = SAMPLES[app.name](random) | (state or {})
    solution = [_action(line) for line in task["solution"]] if "solution" in task else None
    return Task(task["instruction"], app, state, _goal(task["goal"]), solution)


def _check(what: str, value: Any, kinds: dict[str, Any], required: Collection[str] = ()) -> Any:
    if not isinstance(value, dict):
        raise TaskError(f"{what} must be a mapping with the keys {', '.join(kinds)}")
    for key, item in value.items():
        if key not in kinds:
            raise TaskError(f"{what} has no key {key!r}; its keys are: {', '.join(kinds)}")
        if not isinstance(item, kinds[key]):
            raise TaskError(f"{key} must be of type {getattr(kinds[key], '__name__', kinds[key])}, not {item!r}")
    if missing := [key for key in required if key not in value]:
        raise TaskError(f"{what} needs {', '.join(missing)}")
    return value


def _fill(value: Any, chosen: dict[str, Any]) -> Any:
    """Replace each `{{name}}`. One that stands alone keeps its value's type."""
    if isinstance(value, dict):
        return {str(_fill(key, chosen)): _fill(item, chosen) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, chosen) for item in value]
    if not isinstance(value, str):
        return value
    if unknown := [name for name in _PLACEHOLDER.findall(value) if name not in chosen]:
        raise TaskError(f"{{{{{unknown[0]}}}}} is not listed under choose")
    alone = _PLACEHOLDER.fullmatch(value)
    return chosen[alone[1]] if alone else _PLACEHOLDER.sub(lambda match: str(chosen[match[1]]), value)


def _app(app: str | dict[str, Any], folder: Path) -> App:
    if isinstance(app, str):
        return MockApp(app)
    if "command" in app:
        return NativeApp(**_check("a native app", app, _NATIVE_APP))
    _check("a web app", app, _WEB_APP)
    if "folder" not in app:
        return WebApp(**app)
    # Otherwise a task from a stranger could put any folder of this machine on the screen.
    site = (folder / app["folder"]).resolve()
    if not site.is_relative_to(folder):
        raise TaskError(f"folder must be inside {folder}, which holds the task file")
    return WebApp(**{**app, "folder": site})


def _goal(goal: dict[str, Any]) -> Goal:
    _check("goal", goal, _GOAL)
    adds = [
        (collection, item)
        for collection, items in goal.get("adds", {}).items()
        for item in (items if isinstance(items, list) else [items])
    ]
    if not (adds or goal.get("changes")):
        raise TaskError("goal needs changes or adds; without them, doing nothing would earn the reward")
    return Goal(goal.get("changes", {}), adds, [str(pattern) for pattern in goal.get("ignore", ())])


def _action(line: Any) -> Action:
    match line:
        case {"click": at, **fields}:
            return script.click(_target(at)) | {str(name): value for name, value in fields.items()}
        case {"hover": at}:
            return script.hover(_target(at))
        case {"drag": [*path]}:
            return script.drag(*map(_target, path))
        case {"write": text}:
            return script.write(str(text))
        case {"press": keys}:
            return script.press(str(keys))
        case {"type": str()}:
            return dict(line)
    raise TaskError(f"a line of a solution is click, hover, drag, write, press or a plain action, not {line!r}")


def _target(at: Any) -> script.Target:
    return dict(_check("a target", at, _TARGET)) if isinstance(at, dict) else str(at)
