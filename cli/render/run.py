"""A run, printed as the conversation that it was."""

import json
from typing import Any

import click

from agentlint.base.text import count
from agentlint.cli.render.output import paint
from agentlint.plugin.run import Action, Run, Step

OUTCOME_COLOURS = {"success": "green", "failure": "red", "unknown": "yellow"}
ROLE_COLOURS = {"user": "cyan", "agent": "magenta", "system": "blue"}
MAX_COLUMNS = 160


def print_run(run: Run, steps: range, full: bool) -> None:
    outcome = paint(run.outcome.status, fg=OUTCOME_COLOURS[run.outcome.status])
    evidence = f" ({run.outcome.evidence})" if run.outcome.evidence else ""
    click.echo(f"{paint(run.id, bold=True)}: {outcome}{paint(evidence)}")
    tokens = f"{run.input_tokens:,} tokens in, {run.output_tokens:,} out" if run.input_tokens else ""
    commit = run.commit and f"at commit {run.commit[:10]}"
    guidance = run.guidance and f"under guidance {run.guidance[:10]}"
    facts = (run.agent, run.model, run.started, count(len(run.steps), "step"), tokens, commit, guidance)
    click.echo(paint(", ".join(filter(None, facts))))
    for index in steps:
        print_step(index + 1, run.steps[index], full)


def print_step(number: int, step: Step, full: bool = False) -> None:
    speaker = f"{step.role} (sub-agent {step.thread[:8]})" if step.thread else step.role
    click.echo(f"\n{paint(f'[{number}]', dim=True)} {paint(speaker, fg=ROLE_COLOURS[step.role], bold=True)}")
    most_lines = 3 if step.role == "system" else 30
    _print_text(step.text, None if full else most_lines, clip=step.role == "system")
    if step.action:
        _print_text(_describe(step.action, full), None if full else 8, bold=True)
    seen = step.observation
    if seen:
        _print_text(seen.text, None if full else 6, "  | ", dim=True)
        if seen.is_error:
            click.echo(paint("  | error" if seen.exit_code is None else f"  | exit status {seen.exit_code}", fg="red"))


def _describe(action: Action, full: bool) -> str:
    if action.command is not None:
        return f"$ {action.command}"
    if any(action.edits) and not full:
        return f"{action.tool} {' '.join(action.edits)}"
    return f"{action.tool} {json.dumps(action.arguments, ensure_ascii=False)}"


def _print_text(text: str, limit: int | None, margin: str = "  ", clip: bool = True, **style: Any) -> None:
    from agentlint.runs.commands.output_patterns import ANSI  # its other patterns would slow every `runs` command

    lines = ANSI.sub("", text).strip().splitlines()
    if limit and len(lines) > limit + 1:
        lines[limit // 2 : -(limit // 2)] = [f"... {len(lines) - limit // 2 * 2} more lines"]
    for line in lines:
        is_long = limit and clip and len(line) > MAX_COLUMNS
        click.echo(paint(margin + (line[:MAX_COLUMNS] + "..." if is_long else line), **style))
