from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks._shared import require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json

if TYPE_CHECKING:
    from agentlint.plugin.model import ModelSpec


@click.command("new-app")
@click.argument("description", required=False, type=click.Path(path_type=Path))
@click.option("--about", metavar="TEXT", help="What the app is for, in place of DESCRIPTION. It needs --model.")
@click.option("-o", "--out", type=Destination(path_type=Path), help="[default: apps/NAME]")
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True, help="Tries for the model.")
@model_options(help="Writes the description.")
@click.option("--dry-run", is_flag=True, help="Check the app and write nothing.")
@format_option
def command(
    description: Path | None,
    about: str | None,
    out: Path | None,
    rounds: int,
    model: ModelSpec | None,
    dry_run: bool,
    output_format: str,
) -> None:
    """Make a mock app from a short YAML DESCRIPTION, and try it by real clicks."""
    if bool(description) == bool(about) or bool(about) != bool(model):
        raise click.UsageError("give either a DESCRIPTION, or --about with --model")
    require_factory()
    import shlex

    from agentlint.factory.new_app import build, check_folder, describe, save
    from agentlint.factory.roles import MeteredModel
    from agentlint.gym_env.desktop.hub.description import parse_description
    from agentlint.gym_env.yaml_files.text import read_bytes
    from agentlint.plugin.models import open_model

    if description:
        description = description / "app.yaml" if description.is_dir() else description
        source = read_bytes(description)
    else:
        assert about and model
        source = describe(MeteredModel(open_model(model), 0), about, rounds)
    origin = description or "the model's description"
    schema = parse_description(source, origin)
    is_rebuilt = description and description.name == "app.yaml" and description.with_name("site").is_dir()
    folder = out or (description.parent if description and is_rebuilt else Path("apps", schema.name))
    check_folder(folder, source)
    built = build(schema, source, origin)
    if not dry_run:
        save(built, folder)
    if output_format == "json":
        facts = {"name": schema.name, "folder": str(folder), "collections": list(schema.collections)}
        print_json(facts | {"tasks_tried": built.tried, "files": sorted(built.files)})
        return
    click.echo(f"{paint(schema.title, bold=True)} works: {count(built.tried, 'task')} solved in it by real clicks.")
    if not dry_run:
        place = paint(shlex.quote(str(folder)))
        click.echo(f"See it:     {place}/screenshot.png")
        click.echo(f"Try it:     python -m http.server -b localhost -d {place}/site")
        click.echo(f"Make tasks: agentlint tasks generate --app {place}")
