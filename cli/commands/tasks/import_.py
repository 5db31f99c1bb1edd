from pathlib import Path

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks import paths_argument, require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.render.output import paint, print_json, warn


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
    from agentlint.factory.exchange.cua_gym import import_bundles

    ports = {}
    for hub in hubs:
        app, _, port = hub.partition("=")
        if not (port.isdecimal() and 0 < int(port) < 2**16):
            raise click.BadParameter(f"'{hub}' is not APP=PORT, such as gmail=5173", param_hint="--hub")
        ports[app] = int(port)
    results = import_bundles(paths, out, ports, dry_run=dry_run)
    imported = list(dict.fromkeys(result for result in results if result.path))
    skipped = {str(result.bundle): result.problem for result in results if result.problem}
    if output_format == "json":
        rows = [
            {"bundle": str(result.bundle), "path": str(result.path), "golden_checked": result.is_golden_checked}
            for result in imported
        ]
        print_json({"imported": rows, "skipped": skipped})
    else:
        for bundle, cause in skipped.items():
            warn(f"{bundle}: {cause}")
        verb, bundles = "Would import" if dry_run else "Imported", count(len(results), "bundle")
        summary = f"{verb} {len(imported):,} of {bundles} into {paint(str(out))}."
        if unchecked := sum(not result.is_golden_checked for result in imported):
            summary += f" {unchecked:,} had no golden patch, so nothing shows that their reward can reach 1."
        click.echo(summary)
    if skipped:
        raise click.exceptions.Exit(1)
