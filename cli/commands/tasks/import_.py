from pathlib import Path

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks._shared import paths_argument, require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.plugin.errors import AgentlintError


@click.command("import")
@paths_argument
@click.option("-o", "--out", type=Destination(file_okay=False, path_type=Path), default="tasks", show_default=True)
@click.option("--hub", "hubs", multiple=True, metavar="APP=PORT", help="Where your copy of a Hub app listens.")
@click.option("--dry-run", is_flag=True, help="Check the bundles and keep nothing.")
@format_option
def command(paths: tuple[Path, ...], out: Path, hubs: tuple[str, ...], dry_run: bool, output_format: str) -> None:
    """Import CUA-Gym's task bundles. Their scripts run only in the sandbox.

    A task that is already in OUT is kept, so an interrupted import resumes.
    """
    require_factory()
    import tempfile

    from agentlint.factory.exchange.cua_gym import bundle_folders, hub_name, import_bundle
    from agentlint.harness.report.progress import Progress

    ports, folders, results = {}, [], []
    for hub in hubs:
        app, _, port = hub.partition("=")
        if not (port.isdecimal() and 0 < int(port) < 2**16):
            raise click.BadParameter(f"'{hub}' is not APP=PORT, such as gmail=5173", param_hint="--hub")
        ports[hub_name(app)] = int(port)
    for path in paths:
        if not (inside := list(bundle_folders(path))):
            raise AgentlintError(f"{path}: is not an unpacked folder of bundles, each with a task.json or config.json")
        folders += inside
    with Progress(len(folders), unit="bundle") as progress, tempfile.TemporaryDirectory() as scratch:
        for folder in folders:
            results.append(import_bundle(folder, Path(scratch) if dry_run else out, ports))
            progress.advance()
    imported = {result: out / result.path.name for result in results if result.path}
    skipped = {str(result.bundle): result.problem for result in results if result.problem}
    if output_format == "json":
        rows = [
            {"bundle": str(result.bundle), "path": str(path), "golden_checked": result.is_golden_checked}
            for result, path in imported.items()
        ]
        print_json({"imported": rows, "skipped": skipped})
    else:
        for bundle, cause in skipped.items():
            warn(f"{bundle}: {cause}")
        unchecked = sum(not result.is_golden_checked for result in imported)
        click.echo(
            f"{'Would import' if dry_run else 'Imported'} {len(imported):,} of {count(len(results), 'bundle')} "
            f"into {paint(str(out))}."
            + f" {unchecked:,} had no golden patch, so nothing shows that their reward can reach 1."
            * bool(unchecked)
        )
    if skipped:
        raise click.exceptions.Exit(1)
