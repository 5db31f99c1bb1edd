"""`agentlint usage`: what the guidance costs, and whether it is used and obeyed."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from agentlint.base.text import count
from agentlint.cli.options.common import EXISTING
from agentlint.cli.render.output import print_json, progress_bar, report_errors, warn
from agentlint.cli.render.usage import print_usage
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Writer
from agentlint.lint.project import Project, open_project
from agentlint.lint.repo.databases import run_store
from agentlint.regenerate.log_import import import_logs
from agentlint.regenerate.usage.cost import CACHED_PRICE
from agentlint.regenerate.usage.offers import answered, offers_for
from agentlint.regenerate.usage.report import Usage, UsageOptions, usage_of
from agentlint.regenerate.writing.offers import OfferDecisions
from agentlint.runs.transcript import utc

FORMATS = click.Choice(["text", "json", "html"])


@click.command("usage")
@click.option("--logs", multiple=True, type=EXISTING, help="Logs to import, instead of those in the agents' folders.")
@click.option("--team", is_flag=True, help="Also import the team's sessions, from Entire's checkpoint refs.")
@click.option("--no-import", is_flag=True, help="Use only the runs that are stored already.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Only runs from this day on (UTC).")
@click.option("--assume-current", is_flag=True, help="Take every run to have had today's guidance, whatever git says.")
@click.option("--price", type=click.FloatRange(0, min_open=True), metavar="USD", help="Of a million input tokens.")
@click.option(
    "--cached-price",
    type=click.FloatRange(0, 1),
    default=CACHED_PRICE,
    show_default=True,
    metavar="SHARE",
    help="What a cached token costs, as a share of the full price.",
)
@click.option("--all", "in_full", is_flag=True, help="List every row, not only the first of each group.")
@click.option("--format", "output_format", type=FORMATS, default="text", help="How to print the result.")
def command(
    logs: tuple[Path, ...],
    team: bool,
    no_import: bool,
    since: datetime | None,
    assume_current: bool,
    price: float | None,
    cached_price: float,
    in_full: bool,
    output_format: str,
) -> None:
    """From your agents' logs: what the guidance costs, and whether it is used and obeyed."""
    if no_import and (logs or team):
        raise click.UsageError("--no-import takes no --logs or --team")
    project, errors = open_project(), []
    with run_store(project.repository, "read" if no_import else "write") as store:
        if not no_import:
            progress = partial(progress_bar, "Importing")
            imported = import_logs(project, store, logs, team=team, may_spawn=True, progress=progress)
            errors = imported.errors
            store.commit()
            for warning in imported.report.warnings:
                warn(warning)
        usage = usage_of(project, store, UsageOptions(utc(since) if since else "", cached_price, assume_current))
    if output_format == "json":
        print_json(usage.as_json())
    elif output_format == "html":
        from agentlint.cli.render.usage_page import usage_page

        click.echo(usage_page(usage, project.repository.root.name, _next_steps(usage, project), price))
    else:
        print_usage(usage, _next_steps(usage, project), price, in_full=in_full)
    sys.exit(report_errors([*errors, *project.plugins.problems]))


def _next_steps(usage: Usage, project: Project) -> list[str]:
    steps = []
    if failing := [f"{one.path}:{one.rule.line}" for one in usage.rules if one.verdict == "impossible"]:
        steps.append(f"Correct the commands that fail, at {', '.join(list(dict.fromkeys(failing))[:5])}.")
    if not (usage.options.since or usage.options.assume_current):  # `refresh` takes neither
        offers = offers_for(usage.on_demand, Guidance(project.repository, project.settings))
        writer = Writer(project.repository, dry_run=True)
        actions: list[str] = [one.action for one in answered(offers, writer, OfferDecisions(), None).offered]
        for action, noun in (("archive", "unused skill"), ("bring back", "much-read page")):
            if number := actions.count(action):
                steps.append(f"`agentlint refresh` offers to {action} {count(number, noun)}.")
    return steps
