"""`agentlint tasks validate`: check tasks in their environments."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks import paths_argument, require_factory, task_index
from agentlint.cli.options.common import format_option
from agentlint.cli.options.harness import executor_options
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json
from agentlint.lint.project import open_project

if TYPE_CHECKING:
    from agentlint.plugin.model import ModelSpec


@click.command("validate")
@paths_argument
@click.option("--sandbox", metavar="NAME", help="For terminal tasks: bubblewrap, podman or docker.")
@model_options("judge", help="For research tasks whose rubric asks a judge.")
@executor_options
@format_option
def command(
    paths: tuple[Path, ...],
    sandbox: str | None,
    judge: ModelSpec | None,
    workers: int | None,
    ray_address: str | None,
    output_format: str,
) -> None:
    """Check that tasks load, that their solutions earn 1, and that doing nothing and near misses do not.

    A rubric, an app's description or a file of specifications that you name is checked for mistakes.
    """
    require_factory()
    from dataclasses import asdict

    from agentlint.factory.validate import validate_all
    from agentlint.harness.executor import Executor

    project = open_project()
    tasks = task_index(project).find(paths)
    options = {name: value for name, value in (("sandbox", sandbox), ("judge", judge)) if value}
    with Executor(workers or 1, ray_address=ray_address) as executor:
        results = validate_all(tasks, executor, options, project.settings.disable_plugins)
    invalid = [path for path, result in results.items() if result.problems]
    valid = [result for result in results.values() if not result.problems]
    if output_format == "json":
        rows = [{"path": str(path)} | asdict(result) for path, result in results.items()]
        print_json({"valid": len(valid), "invalid": len(invalid), "tasks": rows})
    else:
        for path in invalid:
            for problem in results[path].problems:
                click.echo(f"{paint(str(path), bold=True)}: {paint(problem.removeprefix(f'{path}: '))}")
        summary = f"{len(valid):,} of {count(len(tasks), 'task')} passed."
        if unsolved := sum(not result.is_solved for result in valid):
            summary += f" {unsolved:,} of those had no solution to try."
        if unprobed := sum(result.is_solved and not result.probes for result in valid):
            summary += f" {unprobed:,} were not tried against the factory's near misses."
        click.echo(summary)
    if invalid:
        raise click.exceptions.Exit(1)
