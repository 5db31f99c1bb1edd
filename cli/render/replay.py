"""Prints what a replay would send and to whom, and afterwards what it found."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from agentlint.base.text import count
from agentlint.cli.render.output import INTERRUPTED, paint, warn
from agentlint.cli.render.report import print_blocks
from agentlint.harness.replay.api import HIDE_NAMES
from agentlint.harness.replay.plan import ReplayPlan
from agentlint.harness.replay.results import summary
from agentlint.harness.replay.results.result import ReplayResult
from agentlint.harness.replay.setup import LOGGED, ReplaySetup
from agentlint.lint.project import Project


def announce(project: Project, plan: ReplayPlan, *, to_stderr: bool) -> None:
    setup = plan.setup
    lines = [f"Planned {count(plan.turns, 'turn')} of {count(plan.conversations, 'conversation')}."]
    lines += [f"Left out: {summary.counted(left)}."] if (left := +plan.counts.left_out) else []
    lines += [f"  {role}: {model}" for role, model in _receivers(setup).items()]
    lines += [f"  connector: {name}" for name in project.plugins.announced("connectors")]
    lines += [f"The first requests hold about {plan.first_tokens:,} tokens."] if setup.arms else []
    if plan.whole_tokens > plan.first_tokens:
        lines[-1] += (
            f" Turns as long as the logged ones would read about {plan.whole_tokens:,}, and the simulator more."
        )
    if each := len(setup.deviations) + len(setup.judged) + setup.asks_about_removed_lines:
        lines.append(f"The judge is asked up to {count(plan.turns * each * (len(setup.arms) + 1), 'question')}.")
    if setup.baseline and setup.reruns:
        lines.append(f"If the arms differ, up to {count(setup.reruns, 'turn')} are replayed again to settle it.")
    if aimed := plan.counts.aimed_at:
        lines.append(f"Aimed at {len(+aimed):,} of {count(len(aimed), 'removed line')}.")
    lines += [f"Names are hidden by {', '.join(setup.name_models)}."] if setup.name_models else []
    for line in lines:
        click.echo(paint(line), err=to_stderr)


def print_preview(project: Project, plans: Sequence[ReplayPlan], written_to: str | None) -> None:
    to_stderr = written_to == "-"
    for plan in plans:
        if plan.setup.asks_models:
            announce(project, plan, to_stderr=to_stderr)
            if plan.exposure:
                warn(f"{plan.exposure}, so a replay would not start. {HIDE_NAMES}")
            click.echo(f"Given stand-ins: {summary.counted(plan.hidden) or 'nothing'}.", err=to_stderr)
    advice = "" if written_to else " --preview FILE writes out what would be."
    click.echo(f"Nothing was sent.{advice}", err=to_stderr)


def preview_json(plan: ReplayPlan, later: ReplayPlan | None = None) -> dict[str, Any]:
    sizes = {name: getattr(plan, name) for name in ("conversations", "turns", "first_tokens", "whole_tokens", "hidden")}
    models = _receivers(plan.setup) if plan.setup.asks_models else {}
    back_test = {"back_test": preview_json(later)} if later else {}
    return {**sizes, "left_out": +plan.counts.left_out, "models": models, "exposure": plan.exposure, **back_test}


def print_result(result: ReplayResult, named_report: Path | None) -> None:
    """Prints a replay's result, or a back-test that was made alone."""
    if "report" not in result:
        print_blocks(summary.back_test(result))
        return
    print_blocks([summary.verdict(result), *summary.rates(result), *summary.findings(result)])
    report = named_report or os.path.relpath(result["report"])
    click.echo(paint(f"Spent {count(result['tokens'], 'token')}. Report: {report}"))


def exit_status(result: ReplayResult, *, allow_undecided: bool) -> int:
    for part in filter(None, (result, result.get("back_test"))):
        if status := _failure(part):
            return status
    passing = {"met", "no new harm", *(["undecided"] if allow_undecided else [])}
    findings = (
        [result["verdict"]["finding"], *(gate["verdict"] for gate in result["gates"])] if "gates" in result else []
    )
    return int(not passing.issuperset(findings))


def _failure(result: ReplayResult) -> int:
    """The exit status of a replay or back-test that did not measure what it was asked to, after saying why; else 0."""
    if result["stopped"] == "interrupted":
        return INTERRUPTED
    unscored = [name for name, arm in result.get("arms", {}).items() if name != LOGGED and not arm["scored"]]
    if result["stopped"] == "errors":
        problem = "a model kept failing"
    elif unscored:
        problem = f"no reply of the {' or the '.join(unscored)} could be scored"
    elif result["unanswered"]:
        problem = f"the judge gave no verdict at all for {', '.join(result['unanswered'])}"
    else:
        return 0
    warn(f"{problem}; see what was left out", "error")
    return 2


def _receivers(setup: ReplaySetup) -> dict[str, str]:
    """The model in each role, with its host alone: an address may hold a password."""
    specs = {name: arm.model for name, arm in setup.arms.items()}
    receivers = {}
    for role, spec in {**specs, "simulator": setup.simulating_model, "judge": setup.judge}.items():
        if spec:
            host = (spec.base_url or "").split("://")[-1].split("/")[0].split("@")[-1]
            receivers[role] = f"{spec.name} at {host}" if spec.base_url else spec.name
    return receivers
