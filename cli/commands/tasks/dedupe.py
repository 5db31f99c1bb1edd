"""`agentlint tasks dedupe`: set repeated tasks aside."""

from pathlib import Path

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks import require_factory, task_index
from agentlint.cli.options.common import format_option
from agentlint.cli.render.output import paint, print_json
from agentlint.lint.project import open_project


@click.command("dedupe")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="List the duplicates and change nothing.")
@format_option
def command(folder: Path, dry_run: bool, output_format: str) -> None:
    """Move tasks that repeat another into FOLDER/.duplicates, where nothing loads them."""
    require_factory()
    from agentlint.factory.task_index import SET_ASIDE, dedupe

    tasks, pairs = dedupe(task_index(open_project()), folder, dry_run=dry_run)
    if output_format == "json":
        rows = [{"path": str(copy.path), "same_as": str(original.path)} for copy, original in pairs]
        print_json({"kept": len(tasks) - len(pairs), "duplicates": rows})
        return
    for copy, original in pairs:
        click.echo(f"{paint(copy.name, bold=True)} repeats {paint(original.name)}")
    moved = f", now in {paint(str(folder / SET_ASIDE))}" if pairs and not dry_run else ""
    click.echo(f"{count(len(pairs), 'duplicate')} among {count(len(tasks), 'task')}{moved}.")
