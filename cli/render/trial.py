"""Prints a trial's plan and findings, and what `refresh --trial` decided. It needs the harness's extra."""

import os
from typing import Any

import click

from agentlint.base.text import count
from agentlint.cli.render.output import INTERRUPTED, paint, warn
from agentlint.cli.render.report import print_blocks
from agentlint.harness.trial import summary
from agentlint.harness.trial.adoption import Gate
from agentlint.harness.trial.api import Trial
from agentlint.harness.trial.running import TrialFindings, TrialPlan


def announce(plan: TrialPlan, done: int) -> None:
    arms = ", ".join(arm.name for arm in plan.arms)
    reused = f" {done:,} are done already, so {len(plan.jobs) - done:,} are left." if done else ""
    click.echo(paint(f"Planned {summary.size_of(plan)}. Arms: {arms}.{reused}"), err=True)
    for caution in summary.cautions(plan):
        warn(caution)


def trial_json(trial: Trial, findings: TrialFindings | None) -> dict[str, Any]:
    """The findings, or for a dry run the plan."""
    if findings:
        return summary.as_json(findings) | {"report": str(trial.report)}
    names = {"arms": [{"name": arm.name} for arm in trial.plan.arms], "tasks": [task.name for task in trial.plan.tasks]}
    return {"planned": len(trial.plan.jobs), "reused": trial.reusable_runs, **names}


def print_findings(trial: Trial, findings: TrialFindings) -> None:
    print_blocks([summary.arms_table(findings)])
    for comparison in findings.comparisons:
        if comparison.pairs:
            title = f"{comparison.arm} against {comparison.baseline}"
            click.echo(f"{paint(title, bold=True)}, from {summary.basis(comparison)}")
            print_blocks([summary.measures_table(comparison)])
        print_blocks(summary.verdicts(comparison, findings.plan.repeats), bold_tones=True)
        click.echo()
    for notice in summary.notices(findings):
        click.echo(paint(notice))
    report = trial.setup.report or os.path.relpath(trial.report)
    click.echo(paint(f"Spent {count(findings.tokens_spent, 'token')}. Report: {report}"))


def warn_of_failure(findings: TrialFindings | None) -> None:
    if findings and findings.failure:
        warn(findings.failure, "error")


def exit_status(findings: TrialFindings) -> int:
    if findings.stopped == "interrupted":
        return INTERRUPTED
    if findings.failure:
        return 2
    return int(any(comparison.verdict == "worse" for comparison in findings.comparisons))


def announce_gate(gate: Gate, *, dry_run: bool) -> None:
    if gate.left_out:
        tasks = count(len(gate.left_out), "task")
        click.echo(f"Left out {tasks} that the new guidance may have been learned from.", err=True)
    if dry_run and gate.trial:
        announce(gate.trial.plan, gate.trial.reusable_runs)


def gate_json(gate: Gate) -> dict[str, Any]:
    found = trial_json(gate.trial, gate.findings) if gate.trial else {}
    untested = {"untested": gate.untested} if gate.untested else {}
    return {"adopted": gate.is_adopted, "learned_from": gate.left_out, **untested, **found}


def print_gate(gate: Gate) -> None:
    if not gate.trial:
        loaded = " that this agent loads" if gate.untested else ""
        click.echo(f"The guidance{loaded} would stay as it is, so there is nothing to try.")
    elif gate.findings:
        print_findings(gate.trial, gate.findings)
        if gate.is_adopted:
            click.echo(paint("Adopted the new guidance.", fg="green", bold=True))
        else:
            why = "the trial is unfinished" if gate.findings.stopped else "it was not shown to be no worse"
            click.echo(paint(f"The new guidance was not adopted: {why}. No guidance was changed.", bold=True))
    if gate.untested:
        click.echo("Left unchanged, since this agent does not load their text when a run starts:")
        click.echo(paint("".join(f"  {path}\n" for path in gate.untested)), nl=False)
        click.echo("Another --agent or --load-as may. `agentlint refresh` changes them with no trial.")


def gate_status(gate: Gate) -> int:
    return (exit_status(gate.findings) or 1) if gate.findings and not gate.is_adopted else 0
