import shlex
from pathlib import Path
from typing import Any

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks import require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json


@click.command("new-app")
@click.argument("description", required=False, type=click.Path(path_type=Path))
@click.option("--about", metavar="TEXT", help="What the app is for, in place of DESCRIPTION. It needs --model.")
@click.option("-o", "--out", type=Destination(path_type=Path), help="[default: apps/NAME]")
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True, help="Tries for the model.")
@model_options(help="Writes the description.")
@click.option("--dry-run", is_flag=True, help="Check the app and write nothing.")
@format_option
def command(description: Path | None, output_format: str, **given: Any) -> None:
    """Make a mock app from a short YAML DESCRIPTION, and try it by real clicks."""
    if bool(description) == bool(given["about"]) or bool(given["about"]) != bool(given["model"]):
        raise click.UsageError("give either a DESCRIPTION, or --about with --model")
    require_factory()
    from agentlint.factory.new_app import make_app

    built = make_app(description, **given)
    schema, folder = built.schema, built.folder
    if output_format == "json":
        facts = {"name": schema.name, "folder": str(folder), "collections": list(schema.collections)}
        print_json(facts | {"tasks_tried": built.tried, "files": sorted(built.files)})
        return
    click.echo(f"{paint(schema.title, bold=True)} works: {count(built.tried, 'task')} solved in it by real clicks.")
    if not given["dry_run"]:
        place = paint(shlex.quote(str(folder)))
        click.echo(f"See it:     {place}/screenshot.png")
        click.echo(f"Try it:     python -m http.server -b localhost -d {place}/site")
        click.echo(f"Make tasks: agentlint tasks generate --app {place}")
