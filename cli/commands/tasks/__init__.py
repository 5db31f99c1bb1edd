"""`agentlint tasks`: a group with one module for each subcommand, and what those have in common."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentlint.cli.group import PackageGroup
from agentlint.cli.render.output import warn
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.factory.task_index import TaskIndex
    from agentlint.lint.project import Project


@click.group("tasks", cls=PackageGroup, package=__name__)
def command() -> None:
    """Make, check and share tasks for runs, trials and training."""


paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))


def require_factory() -> None:
    require_extra("harness", "gymnasium", "PIL", "loky", "pydantic", "tomli_w", "tqdm")


def task_index(project: Project) -> TaskIndex:
    """The index over the project's environments, with a warning for each plugin that is left out of it."""
    from agentlint.factory.task_index import TaskIndex

    index = TaskIndex(project.plugins)
    for problem in project.plugins.problems:
        warn(problem)
    return index
