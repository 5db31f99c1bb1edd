"""A file of the user's own task specifications, which take the author's place."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from agentlint.factory.candidate import App
from agentlint.factory.domain import TaskDescription
from agentlint.gym_env.desktop.apps import mock_apps
from agentlint.gym_env.desktop.solver.solvable import find_solvable_app
from agentlint.gym_env.yaml_files.parsing import parse
from agentlint.gym_env.yaml_files.text import read_bytes
from agentlint.gym_env.yaml_files.validation import StrictModel, blaming, check_version, under, validate

VERSION = 1


class _SpecKeys(StrictModel):
    """One task, as the user specifies it."""

    app: str
    instruction: str
    context: str = ""


class _FileKeys(StrictModel):
    """The top level of a file of specifications."""

    version: int
    tasks: Annotated[list[_SpecKeys], Field(min_length=1)]


def app_named(name: str, folder: Path = Path()) -> App:
    """The app that `name` stands for: a built-in name, or a description, read now so that workers need no file."""
    if name == "terminal":
        return name
    entry = find_solvable_app(name if name in mock_apps() or not (folder / name).exists() else folder / name)
    return name if entry.is_built_in else entry.schema


def load_specs(path: Path) -> list[tuple[App, TaskDescription]]:
    """Each specification in the file, with the app that it is for."""
    source = read_bytes(path)
    document, specs = parse(source, path, prose=("instruction", "context")), []
    with blaming(source, path):
        check_version(document, VERSION)
        for index, task in enumerate(validate(_FileKeys, document).tasks):
            with under("tasks", index, "app"):
                app = app_named(task.app, path.parent)
            specs.append((app, TaskDescription(task.instruction.strip(), task.context.strip())))
    return specs
