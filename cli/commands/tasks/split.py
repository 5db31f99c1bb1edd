"""`agentlint tasks split`: copy tasks into a training and a test set."""

from pathlib import Path

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks import paths_argument, require_factory, task_index
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.render.output import paint, print_json
from agentlint.lint.project import open_project


@click.command("split")
@paths_argument
@click.option("-o", "--out", required=True, type=Destination(file_okay=False, path_type=Path), help="A new folder.")
@click.option("--test", "share", type=click.FloatRange(0, 1, True, True), default=0.2, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--dry-run", is_flag=True, help="Print the sizes and write nothing.")
@format_option
def command(paths: tuple[Path, ...], out: Path, share: float, seed: int, dry_run: bool, output_format: str) -> None:
    """Copy tasks into OUT/train and OUT/test, which share no template. Duplicates are left out."""
    require_factory()
    from agentlint.factory.task_index import split

    sides, repeated = split(task_index(open_project()), paths, share, seed, None if dry_run else out)
    templates = {side: sorted({task.template for task in members}) for side, members in sides.items()}
    if output_format == "json":
        rows = {side: {"tasks": [task.name for task in sides[side]], "templates": templates[side]} for side in sides}
        print_json({**rows, "duplicates": repeated})
        return
    for side, members in sides.items():
        sizes = f"{count(len(members), 'task')} of {count(len(templates[side]), 'template')}"
        click.echo(f"{paint(str(out / side), bold=True)}: {sizes}")
    if repeated:
        click.echo(f"{count(repeated, 'duplicate')} left out.")
