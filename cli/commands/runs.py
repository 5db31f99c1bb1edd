"""`agentlint runs`: import agents' logs, and work with the runs in them."""

import sys
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from agentlint.base.text import count
from agentlint.cli.options.common import POSITIVE, dry_run_option, format_option, option_group
from agentlint.cli.options.destinations import Destination, open_export
from agentlint.cli.render.import_summary import print_import
from agentlint.cli.render.output import paint, print_json, progress_bar
from agentlint.cli.render.run import OUTCOME_COLOURS, print_run
from agentlint.lint.project import open_project
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Status
from agentlint.regenerate.log_import import import_logs
from agentlint.runs.manage import export_runs, label_run, select_runs
from agentlint.runs.store.labels import RunNames
from agentlint.runs.store.run_store import RunSummary

STATUS = click.Choice(get_args(Status), case_sensitive=False)
OUTPUT = Destination(dir_okay=False, allow_dash=True, readable=False)
DATE = click.DateTime(["%Y-%m-%d"])
# The arguments of `select_runs`.
filter_options = option_group(
    click.argument("names", metavar="[RUN]...", nargs=-1),
    click.option("--outcome", type=STATUS, help="Only runs with this outcome."),
    click.option("--agent", metavar="NAME", help="Only this agent's runs."),
    click.option("--since", type=DATE, metavar="DATE", help="Only runs that started on or after this day (UTC)."),
    click.option("--before", type=DATE, metavar="DATE", help="Only runs that started before this day (UTC)."),
    click.option("--search", metavar="TEXT", help="Only runs with this in their first request or log's path."),
)


@click.group("runs")
def command() -> None:
    """Import agents' logs, and work with the runs in them.

    A RUN is an id, the start of one, or the name of a log file.
    """


@command.command("import")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--outcomes", type=click.Path(path_type=Path), metavar="CSV", help="Label runs from `run,outcome` rows.")
@click.option("--team", is_flag=True, help="Also import the team's sessions from Entire's checkpoint refs.")
@dry_run_option
@format_option
def import_(paths: tuple[Path, ...], outcomes: Path | None, team: bool, dry_run: bool, output_format: str) -> None:
    """Read logs into the store, redacted.

    With no PATH, finds this repository's logs in the agents' own folders.
    """
    project = open_project()
    with run_store(project.repository, "scratch" if dry_run else "write") as store:
        progress = partial(progress_bar, "Importing")
        imported = import_logs(project, store, paths, outcomes, team=team, may_spawn=True, progress=progress)
    if output_format == "json":
        print_json(imported.as_json())
    else:
        print_import(imported)
        if dry_run:
            click.echo("Dry run: nothing was stored.")
    sys.exit(2 if imported.errors else 0)


@command.command("list")
@filter_options
@format_option
def list_(output_format: str, **filters: Any) -> None:
    """List runs, oldest first."""
    with run_store(open_project().repository, "read") as store:
        found = select_runs(store, **filters)
    if output_format == "json":
        rows = [{**run._asdict(), "outcome": run.outcome.status, "evidence": run.outcome.evidence} for run in found]
        print_json({"runs": rows})
        return
    id_width, agent_width = (max((len(getattr(run, name)) for run in found), default=0) for name in ("id", "agent"))
    for run in found:
        outcome = paint(run.outcome.status, fg=OUTCOME_COLOURS[run.outcome.status])
        start = paint(f"{run.id:{id_width}}  {run.started[:10]:10}  {run.agent:{agent_width}}  {run.steps:4} steps")
        click.echo(f"{start}  {outcome}  {paint(run.title[:60] + _standing(run))}")
    hint = "" if found or any(filters.values()) else " `agentlint runs import` reads logs."
    click.echo(f"{count(len(found), 'run')}.{hint}")


def _standing(run: RunSummary) -> str:
    if run.refuses_training:
        return "  (refuses training)"
    return f"  (set aside: {run.set_aside})" if run.set_aside else ""


@command.command()
@click.argument("name", metavar="RUN")
@click.option("--step", type=POSITIVE, help="Show only this step and the five after it.")
@click.option("--full", is_flag=True, help="Do not shorten long messages and outputs.")
@format_option
def show(name: str, step: int | None, full: bool, output_format: str) -> None:
    """Print a run as a conversation."""
    with run_store(open_project().repository, "read") as store:
        run = store.load(RunNames(store.summaries()).one(name))
    steps = range(len(run.steps))[slice(step - 1, step + 5) if step else slice(None)]
    if not steps:
        raise AgentlintError(f"{run.id} has only {count(len(run.steps), 'step')}")
    if output_format == "json":
        print_json({**asdict(replace(run, steps=())), "steps": [asdict(run.steps[index]) for index in steps]})
    else:
        print_run(run, steps, full)


@command.command()
@click.argument("name", metavar="RUN")
@click.argument("status", type=click.Choice([*get_args(Status), "auto"], case_sensitive=False))
@dry_run_option
@format_option
def label(name: str, status: Any, dry_run: bool, output_format: str) -> None:
    """Say how a run ended. `auto` takes the label off again."""
    with run_store(open_project().repository, "scratch" if dry_run else "write") as store:
        run_id, before, after = label_run(store, name, None if status == "auto" else status)
    if output_format == "json":
        print_json({"run": run_id, "before": before, "outcome": after})
    else:
        click.echo(paint(f"{run_id}: {before} -> {after}{' (dry run)' if dry_run else ''}"))


@command.command()
@filter_options
@click.option("--all", "everything", is_flag=True, help="Delete every run.")
@dry_run_option
@format_option
def delete(everything: bool, dry_run: bool, output_format: str, **filters: Any) -> None:
    """Delete runs from the store. Their logs stay, and are imported again only if named."""
    if not everything and not any(filters.values()):
        raise click.UsageError("Name a run, or give a filter or --all.")
    with run_store(open_project().repository, "scratch" if dry_run else "write") as store:
        found = [run.id for run in select_runs(store, **filters)]
        for run_id in found:
            store.delete(run_id)
    if output_format == "json":
        print_json({"deleted": found})
    else:
        click.echo(f"{'Would delete' if dry_run else 'Deleted'} {count(len(found), 'run')}.")


@command.command()
@filter_options
@click.option("--format", "shape", type=click.Choice(["atif", "chat"]), default="atif", show_default=True)
@click.option("-o", "--output", type=OUTPUT, default="-", help="Write here, not to the screen.")
def export(shape: str, output: str, **filters: Any) -> None:
    """Write one line of JSON per run: an ATIF trajectory, or a chat example for fine-tuning.

    Runs that refuse training, or are set aside, are left out. Only you can read the file.
    """
    with run_store(open_project().repository, "read") as store:
        found = select_runs(store, **filters)
        with open_export(output) as file:
            written, refusing, set_aside = export_runs(store, found, shape, file)
    click.echo(f"Exported {count(written, 'run')}.", err=True)
    if refusing:
        click.echo(f"Left out {count(refusing, 'run')} whose training was refused.", err=True)
    if set_aside:
        click.echo(f"Left out {count(set_aside, 'run')} that `agentlint runs list` shows as set aside.", err=True)
