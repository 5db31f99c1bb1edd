import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import click

from agentlint.cli.options.common import dry_run_option, format_option
from agentlint.cli.render.output import describe, paint, print_diff, print_json, warn
from agentlint.hooks import install as installing
from agentlint.hooks.agents import AGENTS, TARGETS
from agentlint.hooks.command import is_ours
from agentlint.hooks.status import Inspection, Status
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.project import repository_for
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from agentlint.runs.logs.locate import agent_folders

SCOPES = {"personal": "kept out of git", "shared": "tracked by git", "uncommitted": "not committed yet"}
targets_argument = click.argument("targets", metavar="[TARGET]...", nargs=-1, type=click.Choice(TARGETS))


class HookChanges(NamedTuple):
    changes: dict[str, list[Change]]
    skipped: list[str]
    errors: list[str]

    def diff(self) -> str:
        return "".join(change.diff() for changes in self.changes.values() for change in changes)

    def as_json(self) -> dict[str, object]:
        rows = [
            {"target": target, "path": change.path, "changed": change.before != change.after}
            for target, changes in self.changes.items()
            for change in changes
        ]
        return {"hooks": rows, "diff": self.diff(), "skipped": self.skipped, "errors": self.errors}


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
    repository = repository_for()
    outcome = _apply(repository, targets or _in_use(repository), partial(installing.install, shared=shared), dry_run)
    if outcome.changes:
        installing.note_installation(Writer(repository, dry_run=dry_run), installed=True)
    if targets:
        outcome = HookChanges(outcome.changes, [], outcome.errors + outcome.skipped)
    inspection = Inspection(repository)
    states = {} if dry_run else {target: inspection.status(target) for target in outcome.changes}
    if states and inspection.python is None:
        outcome.errors.append("the hooks cannot run until agentlint and git are on PATH")
    if output_format == "json":
        print_json(outcome.as_json())
    else:
        print_diff(outcome.diff() if dry_run else "")
        for target, (change, *others) in outcome.changes.items():
            click.echo(paint(f"{target}: {_verb(change, dry_run)} {change.path}"), nl=False)
            click.echo(_remarks(states[target], shared) if target in states else "")
            _print_removals(target, others, dry_run)
    _finish(outcome)


@command.command()
@targets_argument
@dry_run_option
@format_option
def uninstall(targets: tuple[str, ...], dry_run: bool, output_format: str) -> None:
    """Take the hooks out again, personal and shared, and leave every other setting."""
    repository = repository_for()
    outcome = _apply(repository, targets or TARGETS, installing.uninstall, dry_run)
    installing.note_installation(Writer(repository, dry_run=dry_run), installed=False)
    if output_format == "json":
        print_json(outcome.as_json())
    else:
        print_diff(outcome.diff() if dry_run else "")
        for target, changes in outcome.changes.items():
            _print_removals(target, changes, dry_run)
        if not (outcome.diff() or outcome.errors):
            click.echo("No hooks are installed.")
    _finish(outcome)


@command.command()
@targets_argument
@format_option
def status(targets: tuple[str, ...], output_format: str) -> None:
    """Say where each TARGET's hooks are, and whether they are current and can run. Exits 1 if any has a problem."""
    inspection = Inspection(repository_for())
    states = [inspection.status(target) for target in dict.fromkeys(targets or TARGETS)]
    python = inspection.python if any(state.current for state in states) else None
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


def _in_use(repository: Repository) -> tuple[str, ...]:
    """With no sign of any agent, all of them."""
    homes = agent_folders()
    used = [
        name
        for name, wiring in AGENTS.items()
        if homes[name].is_dir() or (repository.root / wiring.shared_file).parent.is_dir()
    ]
    return (*(used or AGENTS), *(["git"] if repository.is_git else []))


def _apply(
    repository: Repository, targets: tuple[str, ...], change: Callable[[Writer, str], list[Change]], dry_run: bool
) -> HookChanges:
    outcome = HookChanges({}, [], [])
    with editing(repository, dry_run=dry_run) as writer:
        for target in dict.fromkeys(targets):
            try:
                outcome.changes[target] = change(writer, target)
            except installing.NeedsSharing as error:
                outcome.skipped.append(str(error))
            except (AgentlintError, OSError) as error:
                outcome.errors.append(describe(error))
    return outcome


def _verb(change: Change, dry_run: bool) -> str:
    if change.before == change.after:
        return "already in"
    if is_ours(change.before or ""):
        return "would update in" if dry_run else "updated in"
    return "would add to" if dry_run else "added to"


def _remarks(state: Status, shared: bool) -> str:
    """What follows the line that says where a target's hooks went."""
    problems = list(state.problems)
    if shared and state.scope == "personal" and state.target != "git":
        problems.append("git ignores this file; to share it, add it with `git add -f`")
    scope = f" ({SCOPES[state.scope]})" if state.scope else ""
    return scope + "".join(f"\n  {paint(problem)}" for problem in problems)


def _summary(state: Status) -> str:
    if not state.scope:
        return "unknown" if state.problems else "not installed"
    age, ability = "current" if state.current else "out of date", "can run" if state.runs else "cannot run"
    return f"installed in {state.path} ({SCOPES[state.scope]}), {age}, {ability}"


def _print_removals(target: str, changes: list[Change], dry_run: bool) -> None:
    for change in changes:
        if change.before != change.after:
            click.echo(paint(f"{target}: {'would remove' if dry_run else 'removed'} from {change.path}"))


def _finish(outcome: HookChanges) -> None:
    for message in outcome.skipped:
        warn(message)
    for message in outcome.errors:
        warn(message, "error")
    sys.exit(2 if outcome.errors else 0)
