from dataclasses import asdict
from pathlib import Path

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks import require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.render.output import paint, print_json, warn


@click.command("export")
@click.argument("sources", nargs=-1, required=True, metavar="TASKS...")
@click.option("-o", "--out", required=True, type=Destination(file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, help="For templates, and task files with choices.")
@click.option("--dry-run", is_flag=True, help="List the folders and write nothing.")
@format_option
def command(sources: tuple[str, ...], out: Path, seed: int, dry_run: bool, output_format: str) -> None:
    """Write tasks as Harbor folders. TASKS are paths, or names and patterns of built-in tasks.

    A folder that is already in OUT is kept, so an interrupted export resumes.
    """
    require_factory()
    from agentlint.factory.exchange.harbor import export_tasks

    report = export_tasks(sources, out, seed, dry_run=dry_run)
    if output_format == "json":
        print_json(asdict(report))
    else:
        for name, cause in report.skipped.items():
            warn(f"{name}: {cause}")
        for folder in report.written if dry_run else ():
            click.echo(paint(folder))
        verb, tasks = "Would write" if dry_run else "Wrote", count(len(report.written), "Harbor task")
        left = f" Left {len(report.already_there):,} that were there already." if report.already_there else ""
        click.echo(f"{verb} {tasks} to {paint(str(out))}.{left}")
    if report.skipped:
        raise click.exceptions.Exit(1)
