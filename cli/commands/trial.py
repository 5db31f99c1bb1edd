"""`agentlint trial`: run the same tasks under several versions of the guidance, and compare them."""

import sys
from dataclasses import replace
from typing import Any

import click

from agentlint.cli.options.common import format_option
from agentlint.cli.options.harness import trial_options
from agentlint.cli.render.output import INTERRUPTED, print_json, report_errors
from agentlint.lint.project import open_project


@click.command("trial")
@click.argument("named", nargs=-1, metavar="[TASKS]...")
@click.option(
    "--arm",
    "arms",
    multiple=True,
    metavar="ARM",
    help="none, working, a git revision, without:PATH:LINE, or model:PROVIDER:MODEL. The first is the baseline.",
)
@trial_options
@click.option("--keep-runs", is_flag=True, help="Put the runs in the run store, for `regenerate` to learn from.")
@click.option("--dry-run", is_flag=True, help="Print the plan and run nothing.")
@format_option
def command(
    named: tuple[str, ...], arms: tuple[str, ...], setup: Any, keep_runs: bool, dry_run: bool, output_format: str
) -> None:
    """Run the same tasks under several versions of the guidance, and compare them.

    With no --arm, the working tree's guidance is compared with HEAD's, or if that is the same, with none.
    Exit status 1 means that an arm does new harm, is worse than the baseline, or solved nothing.
    """
    from agentlint.cli.render import trial as render
    from agentlint.harness.trial.api import Trial
    from agentlint.harness.trial.arms import choose_arms

    project = open_project()
    setup = replace(setup, sources=(*named, *setup.sources))
    plugin_status = report_errors(project.plugins.problems)  # before anything is paid for
    trial = Trial(project, setup, choose_arms(project.repository, arms), setup.tasks(project))
    if dry_run:
        render.announce(trial)
    findings = None if dry_run else trial.conduct(keep_runs=keep_runs)
    render.warn_of_failure(findings)
    if output_format == "json":
        print_json(render.trial_json(trial, findings))
    elif findings:
        render.print_findings(trial, findings)
    status = render.exit_status(findings) if findings else 0
    sys.exit(status if status == INTERRUPTED else plugin_status or status)
