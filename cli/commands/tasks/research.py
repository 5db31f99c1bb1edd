from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.plugin.model import ModelSpec


@click.command("research")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=Destination(file_okay=False, path_type=Path),
    default="research-tasks",
    show_default=True,
    help="The folder for the tasks.",
)
@click.option("-n", "--count", "wanted", type=click.IntRange(1, 100_000), default=50, show_default=True, help="Tasks.")
@click.option("--kind", type=click.Choice(["objective", "open-ended"]), help="Only this kind.")
@click.option("--seed", type=int, default=0, help="Another seed gives other tasks.")
@click.option("--tries", type=click.IntRange(1, 10**6), help="Stop after this many drafts.")
@model_options(help="A model that writes the questions. It is sent passages of the documents.")
@click.option("-j", "--workers", type=click.IntRange(1), default=1, help="How many requests go to --model at once.")
@click.option("--dry-run", is_flag=True, help="Print the tasks and keep nothing.")
@format_option
def command(
    folder: Path, output: Path, wanted: int, model: "ModelSpec | None", dry_run: bool, output_format: str, **given: Any
) -> None:
    """Make research tasks, with their rubrics, from a FOLDER of documents.

    Each is checked: its reference answer earns the full reward, and empty or wrong answers do not. Run it again to
    go on with a batch that was interrupted. The exit status is 1 if there are fewer than were asked for.
    """
    require_extra("harness", "pydantic", "tqdm", "selectolax")
    from agentlint.factory.research import make_tasks
    from agentlint.gym_env.research.index import FolderSearch
    from agentlint.harness.report.progress import Progress
    from agentlint.plugin.models import open_model

    writer, documents = open_model(model) if model else None, FolderSearch(folder)
    for path, cause in documents.passed_over().items():
        warn(f"{folder / path}: passed over: {cause}")
    with Progress(wanted, unit="task") as progress:
        batch = make_tasks(documents, output, wanted, model=writer, dry_run=dry_run, on_task=progress.advance, **given)
    templates = dict(Counter(batch.files.values()).most_common())
    if output_format == "json":
        report = {"made": len(batch.files), "resumed": batch.resumed, "tried": batch.tried, "templates": templates}
        report |= {"rejected": batch.rejected, "files": [str(output / file.name) for file in batch.files]}
        print_json(report | {"previews": batch.previews} if dry_run else report)
    else:
        for name, text in batch.previews.items():
            click.echo(f"{paint(f'# {output / name}', bold=True)}\n{paint(text)}")
        earlier = f", {batch.resumed:,} of them from before" if batch.resumed else ""
        where = "would go to" if dry_run else "in"
        click.echo(paint(f"{count(len(batch.files), 'checked task')} {where} {output}{earlier}"))
        for name, number in templates.items():
            click.echo(f"{number:7,}  {name}")
        if batch.rejected:
            click.echo(f"Rejected, of {count(batch.tried, 'draft')}:")
        for cause, number in batch.rejected.most_common():
            click.echo(paint(f"{number:7,}  {cause}"))
    if len(batch.files) < wanted:
        warn(f"{wanted:,} were asked for; more documents, or more --tries, may give more")
        raise SystemExit(1)
