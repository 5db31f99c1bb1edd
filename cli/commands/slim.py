"""`agentlint slim`: archive the dead weight, and move what few tasks need to where it loads on demand."""

import sys

import click

from agentlint.cli.options.common import dry_run_option, format_option, paths_argument
from agentlint.cli.render.output import (
    print_diff,
    print_json,
    report_errors,
    warn_of_skipped,
    warn_of_unreadable,
    warn_of_unstaged,
)
from agentlint.cli.render.slim import print_slimming
from agentlint.lint.project import open_project
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.steps import slim_project


@click.command("slim")
@paths_argument
@click.option("--include-restored", is_flag=True, help="Also judge again what stayed before, or what you restored.")
@dry_run_option
@format_option
def command(paths: tuple[str, ...], include_restored: bool, dry_run: bool, output_format: str) -> None:
    """Move what few tasks need behind pointers, and archive the dead weight."""
    project = open_project(paths)

    def new_draft() -> Draft:
        draft = Draft(project, paths, include_restored=include_restored)
        warn_of_skipped(draft.targets.skipped)
        return draft

    result = slim_project(new_draft, dry_run=dry_run)
    warn_of_unstaged(result.writer)
    diff = result.writer.diff() if dry_run else ""
    if output_format == "json":
        print_json(result.as_json() | {"unreadable": result.archived.unreadable, "diff": diff})
    else:
        print_diff(diff)
        print_slimming(result, dry_run=dry_run)
        if result.writer.changes() and not dry_run:
            click.echo(
                "Review the changes, and commit them with .agentlint/. To undo: `agentlint restore ID` or `--all`."
            )
    warn_of_unreadable(result.archived.unreadable)
    sys.exit(report_errors(result.archived.failures + project.plugins.problems))
