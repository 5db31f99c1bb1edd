from pathlib import Path

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks._shared import require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.plugin.errors import AgentlintError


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
    from collections import Counter

    from agentlint.factory.exchange.harbor import exports
    from agentlint.gym_env.errors import TaskError
    from agentlint.harness.report.progress import Progress

    wanted = [export for source in dict.fromkeys(sources) for export in exports(source, seed)]
    if clashes := [name for name, times in Counter(export.name for export in wanted).items() if times > 1]:
        raise AgentlintError(f"two tasks would both be {out / clashes[0]}; export them to different folders")
    written, present, skipped = [], [], {}
    with Progress(len(wanted), unit="task") as progress:
        for export in wanted:
            folder = out / export.name
            try:
                if folder.exists():
                    present.append(str(folder))
                else:
                    if not dry_run:
                        export.write(folder)
                    written.append(str(folder))
            except TaskError as error:
                skipped[export.name] = str(error)
            progress.advance()
    if output_format == "json":
        print_json({"written": written, "already_there": present, "skipped": skipped})
    else:
        for name, cause in skipped.items():
            warn(f"{name}: {cause}")
        for folder_name in written if dry_run else ():
            click.echo(paint(folder_name))
        click.echo(
            f"{'Would write' if dry_run else 'Wrote'} {count(len(written), 'Harbor task')} to {paint(str(out))}."
            + f" Left {len(present):,} that were there already." * bool(present)
        )
    if skipped:
        raise click.exceptions.Exit(1)
