import sys
from dataclasses import replace

import click

from agentlint.cli.options import trial
from agentlint.cli.options.common import format_option
from agentlint.cli.render.output import print_json
from agentlint.lint.project import open_project


@click.command("trial")
@click.argument("named", nargs=-1, metavar="[TASKS]...")
@click.option(
    "--arm",
    "arms",
    multiple=True,
    metavar="ARM",
    help="none, working, a git revision, or without:PATH:LINE. The first is the baseline.",
)
@trial.trial_options
@click.option("--keep-runs", is_flag=True, help="Put the runs in the run store, for `regenerate` to learn from.")
@click.option("--dry-run", is_flag=True, help="Print the plan and run nothing.")
@format_option
def command(
    named: tuple[str, ...],
    arms: tuple[str, ...],
    setup: trial.TrialSetup,
    keep_runs: bool,
    dry_run: bool,
    output_format: str,
) -> None:
    """Run the same tasks under several versions of the guidance, and compare them.

    With no --arm, the working tree's guidance is compared with HEAD's, or if that is the same, with none.
    Exit status 1 means that an arm is worse than the baseline.
    """
    from agentlint.harness.trial.arms import choose_arms

    session, setup = open_project(), replace(setup, sources=(*named, *setup.sources))
    plan = setup.plan(session, choose_arms(session.repository, arms), setup.tasks(session))
    if dry_run:
        planned = trial.preview(session, plan)
        if output_format == "json":
            print_json(planned)
        return
    findings = trial.conduct(session, setup, plan, keep_runs=keep_runs)
    if output_format == "json":
        print_json(trial.findings_json(session, setup, findings))
    else:
        trial.print_findings(session, setup, findings)
    sys.exit(trial.exit_status(findings))
