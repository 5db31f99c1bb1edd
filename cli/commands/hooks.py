"""`agentlint hooks`: install, remove and inspect the hooks of agents and git."""

import sys

import click

from agentlint.cli.options.common import dry_run_option, format_option
from agentlint.cli.render.output import describe, paint, print_diff, print_json, report_errors, warn
from agentlint.hooks.command import TARGETS, is_ours
from agentlint.hooks.install import HookChanges, install_hooks, uninstall_hooks
from agentlint.hooks.status import HookInspector, HookStatus
from agentlint.lint.editing.writer import Change
from agentlint.lint.project import repository_for

SCOPES = {"personal": "kept out of git", "shared": "tracked by git", "uncommitted": "not committed yet"}
targets_argument = click.argument("targets", metavar="[TARGET]...", nargs=-1, type=click.Choice(TARGETS))


@click.group("hooks")
def command() -> None:
    """Have agents and git import runs and lint guidance as they work.

    A TARGET is claude-code, codex, cursor, gemini-cli or git.
    """


@command.command()
@targets_argument
@click.option("--shared", is_flag=True, help="Put them in files to commit, for the whole team.")
@dry_run_option
@format_option
def install(targets: tuple[str, ...], shared: bool, dry_run: bool, output_format: str) -> None:
    """Add hooks to this repository's settings: for each TARGET, or for git and each agent that you use."""
    outcome, states = install_hooks(repository_for(), targets, shared=shared, dry_run=dry_run)
    if output_format == "text":
        print_diff(outcome.diff() if dry_run else "")
        for target, (change, *others) in outcome.changes.items():
            click.echo(paint(f"{target}: {_verb(change, dry_run)} {change.path}"), nl=False)
            click.echo(_remarks(states[target], shared) if target in states else "")
            _print_removals(target, others, dry_run)
    _finish(outcome, output_format)


@command.command()
@targets_argument
@dry_run_option
@format_option
def uninstall(targets: tuple[str, ...], dry_run: bool, output_format: str) -> None:
    """Take the hooks out again, personal and shared, and leave every other setting."""
    outcome = uninstall_hooks(repository_for(), targets, dry_run=dry_run)
    if output_format == "text":
        print_diff(outcome.diff() if dry_run else "")
        for target, changes in outcome.changes.items():
            _print_removals(target, changes, dry_run)
        if not (outcome.diff() or outcome.errors):
            click.echo("No hooks are installed.")
    _finish(outcome, output_format)


@command.command()
@targets_argument
@format_option
def status(targets: tuple[str, ...], output_format: str) -> None:
    """Say where each TARGET's hooks are, and whether they are current and can run. Exits 1 if any has a problem."""
    inspector = HookInspector(repository_for())
    states = [inspector.status(target) for target in dict.fromkeys(targets or TARGETS)]
    python = inspector.python if any(state.current for state in states) else None
    if output_format == "json":
        print_json({"hooks": [state._asdict() for state in states], "python": python})
    else:
        for state in states:
            click.echo(paint(f"{state.target}: {_summary(state)}"))
            for problem in state.problems:
                click.echo(paint(f"  {problem}"))
        if python:
            click.echo(paint(f"From this shell, hooks reach the agentlint of {python}."))
    sys.exit(int(any(state.problems for state in states)))


def _verb(change: Change, dry_run: bool) -> str:
    if change.before == change.after:
        return "already in"
    if is_ours(change.before or ""):
        return "would update in" if dry_run else "updated in"
    return "would add to" if dry_run else "added to"


def _remarks(state: HookStatus, shared: bool) -> str:
    """What follows the line that says where a target's hooks went."""
    problems = list(state.problems)
    if shared and state.scope == "personal" and state.target != "git":
        problems.append("git ignores this file; to share it, add it with `git add -f`")
    scope = f" ({SCOPES[state.scope]})" if state.scope else ""
    return scope + "".join(f"\n  {paint(problem)}" for problem in problems)


def _summary(state: HookStatus) -> str:
    if not state.scope:
        return "unknown" if state.problems else "not installed"
    age = "current" if state.current else "out of date"
    ability = "can run" if state.runs else "cannot run"
    return f"installed in {state.path} ({SCOPES[state.scope]}), {age}, {ability}"


def _print_removals(target: str, changes: list[Change], dry_run: bool) -> None:
    for change in changes:
        if change.before != change.after:
            click.echo(paint(f"{target}: {'would remove' if dry_run else 'removed'} from {change.path}"))


def _finish(outcome: HookChanges, output_format: str) -> None:
    skipped = list(map(str, outcome.skipped))
    errors = list(map(describe, outcome.errors))
    if output_format == "json":
        rows = [
            {"target": target, "path": change.path, "changed": change.before != change.after}
            for target, changes in outcome.changes.items()
            for change in changes
        ]
        print_json({"hooks": rows, "diff": outcome.diff(), "skipped": skipped, "errors": errors})
    for reason in skipped:
        warn(reason)
    sys.exit(report_errors(errors))
