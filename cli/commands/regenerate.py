"""`agentlint regenerate`: write what the stored runs teach into the guidance."""

import sys
from typing import BinaryIO

import click

from agentlint.cli.options.asking import Asked, asking_options
from agentlint.cli.options.common import POSITIVE, dry_run_option, format_option, offer_options
from agentlint.cli.render.output import print_diff, print_json, report_errors, warn_of_unstaged
from agentlint.cli.render.regeneration import print_brief, print_regeneration, print_removal, with_answers
from agentlint.lint.editing.writer import editing
from agentlint.lint.project import open_project
from agentlint.regenerate.from_store import brief_of, regenerate_project
from agentlint.regenerate.lessons.lesson import MIN_RUNS
from agentlint.regenerate.proposals import MAX_BYTES, model_as_author, parse_proposals
from agentlint.regenerate.update import BUDGET, RegenerateOptions, remove_sections
from agentlint.runs.workers import useful_workers


@click.command("regenerate")
@click.option("--evidence", is_flag=True, help="Show the runs behind each line, and why others were left out.")
@click.option("--since-archive", is_flag=True, help="Learn only from runs made since guidance was last archived.")
@click.option(
    "--min-runs", type=click.IntRange(min=2), default=MIN_RUNS, show_default=True, help="Runs that a line needs."
)
@click.option("--budget", type=POSITIVE, default=BUDGET, show_default=True, help="Tokens in one file.")
@click.option("--remove", is_flag=True, help="Take every learned section out again. Your own lines in it stay.")
@offer_options
@click.option("--brief", is_flag=True, help="Print the evidence, for your agent to word lessons from.")
@click.option("--page", type=POSITIVE, help="Which page of the brief.")
@click.option("--proposals", type=click.File("rb"), help="Verify and write the lessons in this answer to the brief.")
@asking_options(help="A model that is sent the brief, and proposes lessons.")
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
    brief: bool,
    page: int | None,
    proposals: BinaryIO | None,
    asked: Asked | None,
    dry_run: bool,
    output_format: str,
) -> None:
    """Write what imported runs teach into the guidance's learned section."""
    ways = {"--remove": remove, "--brief": brief or page, "--proposals": proposals, "--model or --agent": asked}
    if len(chosen := [flag for flag, given in ways.items() if given]) > 1:
        raise click.UsageError(f"{chosen[0]} takes no {chosen[1]}")
    if (remove or brief or page) and (accept or decline or interactive):
        raise click.UsageError(f"{chosen[0]} takes no --accept, --decline or --interactive")
    options = RegenerateOptions(min_runs, budget, since_archive, workers=useful_workers())
    options = with_answers(options, accept, decline, interactive)
    project = open_project()
    if brief or page:
        print_brief(brief_of(project, options), page or 1, as_json=output_format == "json")
        return
    if remove:
        with editing(project.repository, dry_run=dry_run) as writer:
            result = remove_sections(writer, project.settings)
    else:
        given = parse_proposals(proposals.name, proposals.read(MAX_BYTES + 1)) if proposals else None
        author = model_as_author(asked.open(project.plugins), asked.spec) if asked else None
        result = regenerate_project(project, options._replace(proposals=given, author=author), dry_run=dry_run)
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
