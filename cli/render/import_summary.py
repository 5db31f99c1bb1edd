"""Prints what an import of logs found, for `runs import` and `refresh`."""

from collections import Counter
from typing import Any

import click

from agentlint.base.text import count
from agentlint.cli.render.output import paint, warn
from agentlint.regenerate.log_import import ImportSummary
from agentlint.runs.logs.locate import agent_folders

MAX_WARNINGS = 10


def print_import(summary: ImportSummary) -> None:
    report = summary.report
    for message in report.warnings[:MAX_WARNINGS]:
        warn(message)
    if len(report.warnings) > MAX_WARNINGS:
        warn(f"and {len(report.warnings) - MAX_WARNINGS} more")
    for message in summary.errors:
        warn(message, "error")
    if report.runs:
        saved = _tally(Counter(report.runs.values()))
        click.echo(f"Read {count(len(report.runs), 'run')} ({saved}). Outcomes: {_tally(summary.outcomes)}.")
    elif summary.searched:
        folders = ", ".join(map(str, agent_folders().values()))
        click.echo(paint(f"Found no logs of this repository in {folders}. Name a file or folder to import it."))
    else:
        click.echo("Found no runs.")
    if skipped := report.skipped_records:
        click.echo(paint(f"Skipped {count(skipped.total(), 'record')}: {_tally(skipped)}."))
    if unread := report.unread_calls:
        click.echo(paint(f"Could not read {count(unread.total(), 'tool call')}: {_tally(unread, most=None)}."))
    if others := report.passed_over:
        click.echo(paint(f"Passed over {count(len(others), 'file')} with no run, such as {others[0]}."))
    if summary.set_aside:
        click.echo(f"Set aside {count(summary.set_aside, 'run')} that did not work on this repository.")
    if summary.team_unread:
        click.echo("Entire has saved the team's sessions in this repository. `--team` imports them too.")


def _tally(counts: Counter[Any], most: int | None = 6) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.most_common(most))
