"""`agentlint slim`: archive the dead weight, and move what few tasks need to where it loads on demand."""

import sys
from typing import BinaryIO

import click

from agentlint.cli import judging
from agentlint.cli.options.asking import Asked, asking_options
from agentlint.cli.options.common import POSITIVE, dry_run_option, format_option, paths_argument
from agentlint.cli.render.output import (
    print_diff,
    print_json,
    report_errors,
    warn_of_skipped,
    warn_of_unreadable,
    warn_of_unstaged,
)
from agentlint.cli.render.slim import print_slimming
from agentlint.cli.slim_questions import asked_about
from agentlint.lint.project import open_project
from agentlint.lint.proposals.applying import apply_review
from agentlint.lint.proposals.subjects import survey_of
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.steps import Slimming, slim_project


@click.command("slim")
@paths_argument
@click.option("-i", "--interactive", is_flag=True, help="Ask about each section.")
@click.option("--brief", is_flag=True, help="Print what your agent needs in order to propose, and change nothing.")
@click.option("--page", type=POSITIVE, metavar="N", help="This page of the brief.")
@click.option("--proposals", type=click.File("rb"), help="Verify these answers to the brief, and carry them out.")
@asking_options(help="Have this model propose. The guidance is sent to it.")
@click.option("--overrule-guard", is_flag=True, help="Ask me about each guarded line that the judge would move.")
@click.option("--no-diff", is_flag=True, help="Print only the summary.")
@click.option("--include-restored", is_flag=True, help="Also judge again what stayed before, or what you restored.")
@dry_run_option
@format_option
def command(
    paths: tuple[str, ...],
    interactive: bool,
    brief: bool,
    page: int | None,
    proposals: BinaryIO | None,
    asked: Asked | None,
    overrule_guard: bool,
    no_diff: bool,
    include_restored: bool,
    dry_run: bool,
    output_format: str,
) -> None:
    """Move what few tasks need behind pointers, and archive the dead weight."""
    if sum(map(bool, (interactive, brief or page, proposals, asked))) > 1:
        raise click.UsageError("choose one of --interactive, --brief, --proposals, and --model or --agent")
    if overrule_guard and not (proposals or asked):
        raise click.UsageError("--overrule-guard needs --proposals, --model or --agent")
    if overrule_guard:
        judging.require_a_person()
    project = open_project(paths)

    def new_draft() -> Draft:
        draft = Draft(project, paths, include_restored=include_restored)
        warn_of_skipped(draft.targets.skipped)
        return draft

    if brief or page:
        draft = new_draft()
        judging.print_brief(survey_of(draft), page or 1, output_format)
        warn_of_unreadable(draft.targets.unreadable())
        return
    outcome = None
    if proposals or asked:
        survey = survey_of(new_draft())
        review, judgement = judging.reviewed(project, survey, proposals, asked, asks_user=overrule_guard)
        result, refusals = apply_review(
            project, paths, survey, review, include_restored=include_restored, dry_run=dry_run
        )
        outcome = judging.Outcome(review, refusals, judgement)
    else:
        plan = asked_about(new_draft()).plan if interactive else None
        result = slim_project(new_draft, dry_run=dry_run, plan=plan)
    warn_of_unstaged(result.writer)
    diff = "" if no_diff else result.writer.diff() if dry_run else _diff_of_guidance(result) if outcome else ""
    if output_format == "json":
        told = outcome.as_json() if outcome else {}
        print_json(result.as_json() | {"unreadable": result.archived.unreadable, "diff": diff} | told)
    else:
        print_diff(diff)
        print_slimming(result, dry_run=dry_run)
        if outcome:
            outcome.print(dry_run=dry_run)
        if result.writer.changes() and not dry_run:
            click.echo(
                "Review the changes, and commit them with .agentlint/. To undo: `agentlint restore ID` or `--all`."
            )
    warn_of_unreadable(result.archived.unreadable)
    sys.exit(report_errors(result.archived.failures + project.plugins.problems))


def _diff_of_guidance(result: Slimming) -> str:
    """The pages would only repeat what it takes out."""
    edited = {item.record.path for item in (*result.moved, *result.edited, *result.archived.archived)}
    return "".join(change.diff() for change in result.writer.changes() if change.path in edited)
