"""Prints a trial's plan and findings, and what `refresh --trial` decided. It needs the harness's extra."""

import os
import shlex
from dataclasses import asdict
from typing import Any

import click

from agentlint.base.text import count
from agentlint.cli.render.output import INTERRUPTED, paint, warn
from agentlint.cli.render.report import print_blocks
from agentlint.harness.trial import summary
from agentlint.harness.trial.adoption import Gate
from agentlint.harness.trial.announcement import cautions, plan_in_words
from agentlint.harness.trial.api import Trial
from agentlint.harness.trial.harm import ERRORS, FAILS
from agentlint.harness.trial.running import TrialFindings
from agentlint.runs.privacy.redact import redact


def announce(trial: Trial) -> None:
    for line in plan_in_words(trial):
        click.echo(paint(line), err=True)
    for caution in cautions(trial):
        warn(caution)


def trial_json(trial: Trial, findings: TrialFindings | None) -> dict[str, Any]:
    """The findings, or for a dry run the plan."""
    if findings:
        return summary.as_json(findings) | {"left_out": trial.left_out, "report": str(trial.report)}
    names = {"arms": [{"name": arm.name} for arm in trial.plan.arms], "tasks": [task.name for task in trial.plan.tasks]}
    sizes = {"planned": len(trial.plan.jobs), "reused": len(trial.reusable)}
    return {**sizes, **names, "left_out": trial.left_out, "forecast": asdict(trial.forecast)}


def print_findings(trial: Trial, findings: TrialFindings) -> None:
    for comparison in sorted(findings.comparisons, key=lambda one: not (one.harms or one.suspicions)):
        print_blocks([summary.verdict_on(findings, comparison)])
        click.echo()
    print_blocks([summary.arms_table(findings)])
    for comparison in (comparison for comparison in findings.comparisons if comparison.pairs):
        title = f"{comparison.arm} against {comparison.baseline}"
        click.echo(f"{paint(title, bold=True)}, from {summary.basis(comparison)}")
        tables = summary.measures_table(findings, comparison), summary.conduct_table(findings, comparison)
        print_blocks(table for table in tables if table.rows)
    for notice in summary.notices(findings):
        click.echo(paint(notice))
    found = (one.check for each in findings.comparisons for one in (*each.harms, *each.suspicions))
    if flags := {f"--allow {shlex.quote(check.name)}": None for check in found if check not in (FAILS, ERRORS)}:
        click.echo(paint(redact(f"If these changes are what you meant, pass {' '.join(flags)}")))
    report = trial.setup.report or os.path.relpath(trial.report)
    click.echo(paint(f"Spent {count(findings.tokens_spent, 'token')}. Report: {report}"))


def warn_of_failure(findings: TrialFindings | None) -> None:
    if findings and findings.failure:
        warn(findings.failure, "error")


def exit_status(findings: TrialFindings) -> int:
    if findings.stopped == "interrupted":
        return INTERRUPTED
    if findings.failure and not any(comparison.verdict == "harmful" for comparison in findings.comparisons):
        return 2
    # A trial that is cut short may not have come to a task that can be solved.
    failed = (one for one in findings.comparisons if one.has_failed)
    return int(any(one.verdict != "nothing solved" or not findings.stopped for one in failed))


def announce_gate(gate: Gate, *, dry_run: bool) -> None:
    if gate.left_out:
        tasks = count(len(gate.left_out), "task")
        click.echo(f"Left out {tasks} that the new guidance may have been learned from.", err=True)
    if dry_run and gate.trial:
        announce(gate.trial)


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
            comparison = gate.findings.comparisons[0]
            why = "the trial is unfinished" if gate.findings.stopped else "it was not shown to be no worse"
            why = "it does new harm" if comparison.verdict == "harmful" else why
            why = "it may do new harm" if comparison.suspicions and not comparison.has_failed else why
            click.echo(paint(f"The new guidance was not adopted: {why}. No guidance was changed.", bold=True))
    if gate.untested:
        click.echo("Left unchanged, since this agent does not load their text when a run starts:")
        click.echo(paint("".join(f"  {path}\n" for path in gate.untested)), nl=False)
        click.echo("Another --agent or --load-as may. `agentlint refresh` changes them with no trial.")


def gate_status(gate: Gate) -> int:
    return (exit_status(gate.findings) or 1) if gate.findings and not gate.is_adopted else 0
