"""`agentlint regenerate`: write what the stored runs teach into the guidance."""

import sys

import click

from agentlint.base.text import count
from agentlint.cli.options.common import POSITIVE, dry_run_option, format_option, offer_options
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import print_diff, print_json, report_errors, warn_of_unstaged
from agentlint.cli.render.regeneration import print_regeneration, print_removal, with_answers
from agentlint.lint.editing.writer import editing
from agentlint.lint.project import open_project
from agentlint.plugin.model import ModelSpec
from agentlint.regenerate.api import regenerate_project
from agentlint.regenerate.lessons.lesson import MIN_RUNS
from agentlint.regenerate.update import BUDGET, RegenerateOptions, remove_sections
from agentlint.regenerate.writing.wording import Rewording


@click.command("regenerate")
@click.option("--evidence", is_flag=True, help="Show the runs behind each line, and why others were left out.")
@click.option("--since-archive", is_flag=True, help="Learn only from runs made since guidance was last archived.")
@click.option(
    "--min-runs", type=click.IntRange(min=2), default=MIN_RUNS, show_default=True, help="Runs that a line needs."
)
@click.option("--budget", type=POSITIVE, default=BUDGET, show_default=True, help="Tokens in one file.")
@click.option("--remove", is_flag=True, help="Take every learned section out again. Your own lines in it stay.")
@offer_options
@model_options(help="A model that may polish the wording of learned lines. It can add no claim.")
@dry_run_option
@format_option
def command(
    evidence: bool,
    since_archive: bool,
    min_runs: int,
    budget: int,
    remove: bool,
    accept: tuple[str, ...],
    decline: tuple[str, ...],
    interactive: bool,
    model: ModelSpec | None,
    dry_run: bool,
    output_format: str,
) -> None:
    """Write what imported runs teach into the guidance's learned section."""
    if remove and (model or accept or decline or interactive):
        raise click.UsageError("--remove takes no --model, --accept, --decline or --interactive")
    options = with_answers(RegenerateOptions(min_runs, budget, since_archive), accept, decline, interactive)
    project = open_project()
    reword = Rewording(model, project.plugins) if model else None
    if remove:
        with editing(project.repository, dry_run=dry_run) as writer:
            result = remove_sections(writer, project.settings)
    else:
        result = regenerate_project(project, options._replace(reword=reword), dry_run=dry_run)
    if model and reword and reword.refused:
        lines = count(len(reword.refused), "line")
        result.notes.append(f"{model.name}'s wording of {lines} was not used: it may say something else.")
    if output_format == "json":
        print_json(result.as_json() | {"diff": result.writer.diff()})
    else:
        print_diff(result.writer.diff() if dry_run else "")
        if remove:
            print_removal(result, dry_run)
        else:
            print_regeneration(result, dry_run=dry_run, evidence=evidence)
    warn_of_unstaged(result.writer)
    sys.exit(report_errors(result.errors))
