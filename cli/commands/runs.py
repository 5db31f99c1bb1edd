"""`agentlint runs`: import agents' logs, and work with the runs in them."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import click

from agentlint.base.text import count
from agentlint.cli.options.common import dry_run_option, format_option
from agentlint.cli.options.destinations import Destination, open_export
from agentlint.cli.render.import_summary import import_runs
from agentlint.cli.render.output import paint, print_json
from agentlint.cli.render.run import OUTCOME_COLOURS, print_run
from agentlint.lint.project import open_project
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Outcome, Status
from agentlint.runs.store.labels import RunNames
from agentlint.runs.store.run_store import RunSummary, Store

STATUS = click.Choice(get_args(Status), case_sensitive=False)
OUTPUT = Destination(dir_okay=False, allow_dash=True, readable=False)
DATE = click.DateTime(["%Y-%m-%d"])


def selection(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--search", metavar="TEXT", help="Only runs with this in their first request or log's path."),
        click.option("--before", type=DATE, metavar="DATE", help="Only runs that started before this day (UTC)."),
        click.option("--since", type=DATE, metavar="DATE", help="Only runs that started on or after this day (UTC)."),
        click.option("--agent", metavar="NAME", help="Only this agent's runs."),
        click.option("--outcome", type=STATUS, help="Only runs with this outcome."),
        click.argument("names", metavar="[RUN]...", nargs=-1),
    ):
        function = option(function)
    return function


def select(
    store: Store,
    names: tuple[str, ...],
    outcome: str | None,
    agent: str | None,
    since: datetime | None,
    before: datetime | None,
    search: str | None,
) -> list[RunSummary]:
    summaries = store.summaries()
    named = set(map(RunNames(summaries).one, names))
    return [
        run
        for run in summaries
        if (not names or run.id in named)
        and outcome in (None, run.outcome.status)
        and agent in (None, run.agent)
        and (not since or run.started >= since.isoformat())
        and (not before or "" < run.started < before.isoformat())
        and (not search or search.lower() in f"{run.title} {run.source}".lower())
    ]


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
    session = open_project()
    with run_store(session.repository, "scratch" if dry_run else "write") as store:
        imported = import_runs(session, store, paths, outcomes, team=team)
    if output_format == "json":
        print_json(imported.as_json())
    else:
        imported.print()
        if dry_run:
            click.echo("Dry run: nothing was stored.")
    sys.exit(2 if imported.errors else 0)


@command.command("list")
@selection
@format_option
def list_(output_format: str, **filters: Any) -> None:
    """List runs, oldest first."""
    with run_store(open_project().repository, "read") as store:
        found = select(store, **filters)
    if output_format == "json":
        rows = ({**run._asdict(), "outcome": run.outcome.status, "evidence": run.outcome.evidence} for run in found)
        print_json({"runs": list(rows)})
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
@click.option("--step", type=click.IntRange(min=1), help="Show only this step and the five after it.")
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
        run_id = RunNames(store.summaries()).one(name)
        before = store.outcome(run_id).status
        store.judge(run_id, "label", Outcome() if status == "auto" else Outcome(status, "labelled by the user"))
        after = store.outcome(run_id).status
    if output_format == "json":
        print_json({"run": run_id, "before": before, "outcome": after})
    else:
        click.echo(paint(f"{run_id}: {before} -> {after}{' (dry run)' if dry_run else ''}"))


@command.command()
@selection
@click.option("--all", "everything", is_flag=True, help="Delete every run.")
@dry_run_option
@format_option
def delete(everything: bool, dry_run: bool, output_format: str, **filters: Any) -> None:
    """Delete runs from the store. Their logs stay, and are imported again only if named."""
    if not everything and not any(filters.values()):
        raise click.UsageError("Name a run, or give a filter or --all.")
    with run_store(open_project().repository, "scratch" if dry_run else "write") as store:
        found = [run.id for run in select(store, **filters)]
        for run_id in found:
            store.delete(run_id)
    if output_format == "json":
        print_json({"deleted": found})
    else:
        click.echo(f"{'Would delete' if dry_run else 'Deleted'} {count(len(found), 'run')}.")


@command.command()
@selection
@click.option("--format", "shape", type=click.Choice(["atif", "chat"]), default="atif", show_default=True)
@click.option("-o", "--output", type=OUTPUT, default="-", help="Write here, not to the screen.")
def export(shape: str, output: str, **filters: Any) -> None:
    """Write one line of JSON per run: an ATIF trajectory, or a chat example for fine-tuning.

    Runs that refuse training, or are set aside, are left out. Only you can read the file.
    """
    from agentlint.runs.export import as_atif, as_chat

    written = 0
    with run_store(open_project().repository, "read") as store:
        found = select(store, **filters)
        refusing = sum(run.refuses_training for run in found)
        usable = [run for run in found if not (run.refuses_training or run.set_aside)]
        with open_export(output) as file:
            for summary in usable:
                if record := (as_atif if shape == "atif" else as_chat)(store.load(summary.id)):
                    file.write(json.dumps(record).encode() + b"\n")
                    written += 1
    click.echo(f"Exported {count(written, 'run')}.", err=True)
    if refusing:
        click.echo(f"Left out {count(refusing, 'run')} whose training was refused.", err=True)
    if set_aside := len(found) - len(usable) - refusing:
        click.echo(f"Left out {count(set_aside, 'run')} that `agentlint runs list` shows as set aside.", err=True)
