"""Task files. The only code that one can hold runs in a sandbox: JavaScript in the page, and a reward in Python."""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

import glob
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Annotated, Any, cast

from pydantic import Field, InstanceOf

from agentlint.gym_env.desktop import script
from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import App, MockApp, NativeApp, WebApp, Workspace
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.desktop.hub.description import load_description, read_description
from agentlint.gym_env.desktop.hub.samples import sample
from agentlint.gym_env.desktop.programs.app import Step, as_workspace
from agentlint.gym_env.desktop.programs.described import built, saved_reward
from agentlint.gym_env.desktop.programs.home import Files, checked, read_files
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.solver import as_solvable
from agentlint.gym_env.desktop.state import Goal, State, flatten
from agentlint.gym_env.desktop.task import Task, Template
from agentlint.gym_env.desktop.tasks import SAMPLES
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import Place, parse, read_bytes
from agentlint.gym_env.yaml_files.validation import Mistake, StrictModel, blaming, check_version, under, validate

VERSION = 2
_FILLED = ("instruction", "state", "goal", "saved", "answer", "solution")
_SPELT = ("click", "hover", "drag", "write", "press", "text", "near", "keys")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_Number = InstanceOf[int] | InstanceOf[float]  # kept as it is written


class _TaskKeys(StrictModel):
    """The top level of a task file. What may hold placeholders is validated further once they are filled."""

    version: int
    app: str | dict[str, Any] | list[Any]
    instruction: str
    choose: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    state: dict[str, Any] = {}
    goal: dict[str, Any] = {}
    reward: str = ""
    saved: dict[str, Any] = {}
    answer: str | list[str] = ""
    infeasible: bool = False
    template: str = ""
    source: str = ""
    solution: list[Any] = []


class _WebAppKeys(StrictModel):
    """An `app` that becomes a `WebApp`, which has the defaults."""

    folder: str = ""
    port: int = 0
    path: str = ""
    read: str = ""
    write: str = ""
    quiet: _Number = 0


class _NativeAppKeys(StrictModel):
    """An `app` that becomes a `NativeApp`, which has the defaults."""

    command: list[Any]
    package: str = ""
    quiet: _Number = 0
    pace: _Number = 1
    window: str = ""
    home: str = ""
    profile: dict[str, str] = {}
    watch: list[str] = []
    setup: list[Any] = []
    before_scoring: list[Any] = []


class _DescribedAppKeys(StrictModel):
    description: str | dict[str, Any]


class _GoalKeys(StrictModel):
    changes: dict[str, Any] = {}
    adds: dict[str, Any] = {}
    ignore: list[Any] = []


class _SavedKeys(StrictModel):
    files: dict[str, Any] = {}
    other_inputs: dict[str, Any] = {}
    page: dict[str, Any] = {}


class _TargetKeys(StrictModel):
    """What a line of a solution points at, in its long form."""

    text: str = ""
    near: str = ""
    css: str = ""
    offset: list[Any] = []


def load_task_file(path: Path) -> Template:
    return read_task_file(path)[1]


def read_task_file(path: Path) -> tuple[dict[str, Any], Template]:
    """What a task file holds, and its template."""
    source, folder = read_bytes(path), path.resolve().parent
    document = parse(source, path, _is_text, prose=(*_FILLED, "choose"))
    with blaming(source, path):
        check_version(document, VERSION, 1)  # Version 2 only adds keys.
        keys = validate(_TaskKeys, document)
        scorers = document.keys() & {"goal", "reward", "saved"}
        if len(scorers) > 1 or not (scorers or "answer" in document or keys.infeasible):
            raise Mistake("a task needs goal or reward, and not both; or else saved, answer, or infeasible")

    def template(random: Random) -> Task:
        with blaming(source, path):
            return _task(keys, folder, random)

    template(Random(0))  # Mistakes show now, not in the middle of training.
    return document, template


def solution_lines(solution: Iterable[Action]) -> list[Any]:
    """A script as a task file spells it."""
    return [_line(**action) for action in solution]


def _is_text(place: Place) -> bool:
    keys = [key for key in place if isinstance(key, str)]
    if keys[:1] == ["app"]:
        return keys[-1] in ("command", "run", "window", *_SPELT)
    return keys in (["instruction"], ["answer"], ["template"], ["source"]) or (
        keys[:1] == ["solution"] and keys[-1] in _SPELT
    )


def _task(keys: _TaskKeys, folder: Path, random: Random) -> Task:
    chosen = {name: random.choice(values) for name, values in keys.choose.items()}
    # The app and the reward are left as written, so that a chosen value never becomes code.
    with under("app"):
        app = _app(keys.app, folder)
    task = keys.given
    if chosen or "reward" not in task:
        for key in filter(task.__contains__, _FILLED):
            with under(key):
                task[key] = _fill(task[key], chosen)
    with under("state"):
        state = _state(app, task.get("state"), random)
    with under("app"):
        if brought := _home_files(keys.app, folder):
            state = {**(state or {}), "files": brought | (state or {}).get("files", {})}
    answer = task.get("answer")
    scorer, may_be_empty = min(task.keys() & {"reward", "saved"}, default="goal"), keys.infeasible or answer is not None
    with under(scorer):
        if scorer == "reward":
            reward: Callable[[State, State], float] = CodeReward(keys.reward)
        else:
            reward = (_saved if scorer == "saved" else _goal)(task.get(scorer, {}), app, may_be_empty)
    if isinstance(reward, Goal):
        app = _watching(app, reward)
    solution = []
    for index, line in enumerate(task.get("solution", ())):
        with under("solution", index):
            solution.append(_action(line))
    instruction, steps = str(task["instruction"]), solution if "solution" in task else None
    with under("answer"):
        answers = None if answer is None else list(map(_text, answer if isinstance(answer, list) else [answer]))
        return Task(instruction, app, state, reward, steps, answer=answers, infeasible=keys.infeasible)


def _state(app: App, given: State | None, random: Random) -> State | None:
    if workspace := as_workspace(app):
        if given and "files" in given:
            given = given | {"files": checked(built(given["files"]))}
        if isinstance(workspace.page, MockApp):
            return {**(given or {}), "page": _state(workspace.page, (given or {}).get("page"), random)}
    if not isinstance(app, MockApp):
        return given
    if not (schema := app.described):
        return SAMPLES[app.name](random) | (given or {})
    is_whole = given and given.keys() >= {"me", "today", *schema.collections}
    state = ({} if is_whole else sample(schema, random)) | (given or {})
    if problems := schema.problems(state):
        raise TaskError(problems[0])
    return state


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


def _app(app: Any, folder: Path) -> App:
    if isinstance(app, list):
        apps = []
        for index, each in enumerate(app):
            with under(index):
                if not isinstance(each, str | dict):
                    raise TaskError(f"an app is a name or a mapping, such as {{command: [gimp]}}, not {each!r}")
                apps.append(_app(each, folder))
        return Workspace(apps)
    if isinstance(app, str):
        return MockApp(app)
    if "command" in app:
        keys = validate(_NativeAppKeys, app).given
        keys.pop("home", None)
        for name in keys.keys() & {"setup", "before_scoring"}:
            with under(name):
                keys[name] = list(map(_step, keys[name]))
        return NativeApp(**keys)
    if "description" in app:
        given = validate(_DescribedAppKeys, app).description
        with under("description"):
            schema = read_description(given) if isinstance(given, dict) else load_description(_inside(folder, given))
        return MockApp(schema.name, schema)
    validate(_WebAppKeys, app)
    site: dict[str, Any] = {"folder": _inside(folder, app["folder"])} if "folder" in app else {}
    return WebApp(**app | site)


def _step(line: Any) -> Step:
    match line:
        case {"run": str(text), **others} if not others:
            return ["sh", "-c", text]
        case {"run": [*words], **others} if not others:
            return list(map(_text, words))
    action = _action(line)
    if action.keys() & {"target", "targets"}:
        raise TaskError("a program has no page to search: give {type: click, x: ..., y: ...}, or keys")
    return action


def _home_files(app: Any, folder: Path) -> Files:
    """What the programs' `home` folders hold. Links are left out, as they could lead anywhere."""
    files: Files = {}
    for each in app if isinstance(app, list) else [app]:
        if isinstance(each, dict) and "home" in each:
            if not (home := _inside(folder, each["home"])).is_dir():
                raise TaskError(f"{home} is not a folder")
            files |= read_files(home, ["*"])
    return files


def _watching(app: App, goal: Goal) -> App:
    """`app`, with the hidden files that `goal` names as part of its state."""
    named = [glob.escape(path.removeprefix("files.")) for path in flatten(goal.changes) if path.startswith("files..")]
    if named and isinstance(app, Workspace):
        return Workspace([_watching(each, goal) if isinstance(each, NativeApp) else each for each in app.apps])
    return replace(app, watch=[*app.watch, *named]) if named and isinstance(app, NativeApp) else app


def _inside(folder: Path, name: str) -> Path:
    # Otherwise a task from a stranger could put any folder of this machine on the screen.
    path = (folder / name).resolve()
    if not path.is_relative_to(folder):
        raise TaskError(f"{name} must be inside {folder}, which holds the task file")
    return path


def _goal(given: dict[str, Any], app: App, may_be_empty: bool) -> Goal:
    goal = validate(_GoalKeys, given)
    adds = [
        (collection, item)
        for collection, items in goal.adds.items()
        for item in (items if isinstance(items, list) else [items])
    ]
    if wrong := [collection for collection, item in adds if not isinstance(item, dict)]:
        raise Mistake(
            "give each new item's fields, as a mapping; a list's new value goes in changes", ("adds", wrong[0])
        )
    ignore = [str(pattern) for pattern in goal.ignore]
    if adds or goal.changes:
        return Goal(goal.changes, adds, ignore)
    if not may_be_empty:
        raise TaskError("goal needs changes or adds; without them, doing nothing would earn the reward")
    # Such a task is all looking, which leaves traces: an opened message counts as read.
    collections = entry.schema.collections if (entry := as_solvable(app)) else {}
    return Goal(ignore=[*ignore, *(f"{name}.*.{key}" for name, each in collections.items() for key in each.harmless)])


def _saved(given: dict[str, Any], app: App, may_be_empty: bool) -> Saved:
    keys, workspace = validate(_SavedKeys, given), as_workspace(app)
    if not workspace or (keys.page and not workspace.page):
        raise TaskError("saved is for a task in real programs, and its page for a web app beside them")
    if not (keys.files or may_be_empty or keys.page.get("changes") or keys.page.get("adds")):
        raise TaskError("saved needs files or a page with changes; without them, doing nothing would earn the reward")
    with under("page"):
        page = _goal(keys.page, cast(App, workspace.page), may_be_empty=True) if workspace.page else None
    reward = saved_reward(keys.files, keys.other_inputs, page)
    checked({name: content for name, content in reward.files.items() if content is not None})
    return reward


def _action(line: Any) -> Action:
    match line:
        case {"click": at, **others}:
            action = script.click(_target(at))
        case {"hover": at, **others}:
            action = script.hover(_target(at))
        case {"drag": [*path], **others}:
            action = script.drag(*map(_target, path))
        case {"write": text, **others}:
            action = script.write(_text(text))
        case {"press": keys, **others}:
            action = script.press("+".join(map(_text, keys if isinstance(keys, list) else [keys])))
        case {"type": str(kind), **others}:
            action = {"type": kind}
        case _:
            raise TaskError(f"a line of a solution is click, hover, drag, write, press or a plain action, not {line!r}")
    return action | {str(name): value for name, value in others.items()}


def _target(at: Any) -> script.Target:
    if not isinstance(at, dict):
        return _text(at)
    validate(_TargetKeys, at)
    return dict(at)


def _text(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        raise TaskError("text is missing here; put quotes around text that starts with [ or {")
    return str(value)


def _line(type: str, **fields: Any) -> Any:
    match type, fields:
        case "click", {"target": at, **others}:
            return {"click": _spelt(at), **others}
        case "move", {"target": at}:
            return {"hover": _spelt(at)}
        case "drag", {"targets": path}:
            return {"drag": [*map(_spelt, path)]}
        case "type", {"text": text}:
            return {"write": text}
        case "key", {"keys": str(keys), **others} if not others:
            return {"press": keys}
    return {"type": type, **fields}


def _spelt(at: script.Target) -> Any:
    if isinstance(at, str):
        return at
    return {key: list(value) if key == "offset" else value for key, value in at.items() if value}
