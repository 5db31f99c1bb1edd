"""A file of the user's own task specifications, which take the author's place."""

from pathlib import Path

from agentlint.factory.candidate import App
from agentlint.factory.domain import TaskDescription
from agentlint.gym_env.desktop.apps import mock_apps
from agentlint.gym_env.desktop.solver.solvable import find_entry
from agentlint.gym_env.yaml_files.checks import Mistake, blaming, check, check_version, under
from agentlint.gym_env.yaml_files.parsing import parse
from agentlint.gym_env.yaml_files.text import read_bytes

VERSION = 1


def app_named(name: str, folder: Path = Path()) -> App:
    """A built-in app's name stays a name. A description is read now, so that a worker needs no file."""
    if name == "terminal":
        return name
    entry = find_entry(name if name in mock_apps() or not (folder / name).exists() else folder / name)
    return name if entry.is_built_in else entry.schema


def load_specs(path: Path) -> list[tuple[App, TaskDescription]]:
    source = read_bytes(path)
    document, briefs = parse(source, path, prose=("instruction", "context")), []
    with blaming(source, path):
        check_version(document, VERSION)
        check("a file of specifications", document, {"version": int, "tasks": list}, required=("version", "tasks"))
        if not document["tasks"]:
            raise Mistake("the list is empty", ("tasks",))
        for index, task in enumerate(document["tasks"]):
            with under("tasks", index):
                check("a task", task, dict.fromkeys(("app", "instruction", "context"), str), ("app", "instruction"))
                with under("app"):
                    app = app_named(task["app"], path.parent)
                briefs.append((app, TaskDescription(task["instruction"].strip(), task.get("context", "").strip())))
    return briefs
