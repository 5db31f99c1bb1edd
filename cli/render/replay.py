"""Says what a replay would send, and to whom, before anything is sent."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import orjson

from agentlint.base.text import count
from agentlint.cli.options.destinations import open_export
from agentlint.cli.options.replay import Flags
from agentlint.cli.render.output import paint, print_json
from agentlint.harness.replay.plan import ReplayPlan, make_plan
from agentlint.harness.replay.results import summary
from agentlint.harness.replay.sampling import Source
from agentlint.harness.replay.setup import ReplaySetup
from agentlint.lint.project import Project
from agentlint.plugin.errors import AgentlintError


class Input(NamedTuple):
    """The logs to replay, or the later ones of a back-test."""

    logs: Sequence[Path]
    source: Source
    setup: ReplaySetup


def is_sent(setup: ReplaySetup) -> bool:
    return bool(setup.arms or setup.deviations)


def planned(given: Input, show: Callable[[dict[str, Any]], object] | None = None) -> ReplayPlan:
    plan = make_plan(given.source, given.setup, show if is_sent(given.setup) else None)
    if not plan.turns:
        place = ", ".join(map(str, given.logs)) or "the run store"
        why = (
            f"left out: {summary.counted(left)}"
            if (left := +plan.census.left_out)
            else "name logs, or use `runs import`"
        )
        raise AgentlintError(f"{place}: holds no conversation to replay; {why}")
    return plan


def preview(session: Project, flags: Flags, inputs: Sequence[Input]) -> None:
    with open_export(flags.preview) if flags.preview else contextlib.nullcontext() as file:

        def write(line: object) -> None:
            if file:
                file.write(orjson.dumps(line, str, orjson.OPT_APPEND_NEWLINE))

        plans = [planned(one, write) for one in inputs]
    if flags.output_format == "json" and flags.preview != "-":
        names = ("conversations", "turns", "first_tokens", "whole_tokens", "hidden")
        first, *later = (
            {name: getattr(plan, name) for name in names}
            | {"left_out": +plan.census.left_out, "models": _receivers(one.setup) if is_sent(one.setup) else {}}
            for one, plan in zip(inputs, plans, strict=True)
        )
        return print_json(first | {"back_test": later[0]} if later else first)
    for one, plan in zip(inputs, plans, strict=True):
        if is_sent(one.setup):
            announce(session, plan, one.setup, to_stderr=flags.preview == "-")
            click.echo(f"Given stand-ins: {summary.counted(plan.hidden) or 'nothing'}.", err=flags.preview == "-")
    advice = "" if flags.preview else " --preview FILE writes out what would be."
    return click.echo(f"Nothing was sent.{advice}", err=flags.preview == "-")


def announce(session: Project, plan: ReplayPlan, setup: ReplaySetup, *, to_stderr: bool) -> None:
    lines = [f"Planned {count(plan.turns, 'turn')} of {count(plan.conversations, 'conversation')}."]
    lines += [f"Left out: {summary.counted(left)}."] if (left := +plan.census.left_out) else []
    lines += [f"  {role}: {model}" for role, model in _receivers(setup).items()]
    lines += [f"  connector: {name}" for name in session.plugins.announced("connectors")]
    lines += [f"The first requests hold about {plan.first_tokens:,} tokens."] if setup.arms else []
    if plan.whole_tokens > plan.first_tokens:
        lines[-1] += (
            f" Turns as long as the logged ones would read about {plan.whole_tokens:,}, and the simulator more."
        )
    if setup.deviations:
        lines += [
            f"The judge is asked {count(plan.turns * len(setup.deviations) * (len(setup.arms) + 1), 'question')}."
        ]
    for line in lines:
        click.echo(paint(line), err=to_stderr)


def _receivers(setup: ReplaySetup) -> dict[str, str]:
    specs = {name: arm.model for name, arm in setup.arms.items()}
    named = {**specs, "simulator": setup.simulating_model, "judge": setup.judge}
    # An address may hold a password.
    return {
        role: spec.name
        + (f" at {spec.base_url.split('://')[-1].split('/')[0].split('@')[-1]}" if spec.base_url else "")
        for role, spec in named.items()
        if spec
    }
