import sys

import click

from agentlint.cli.output import describe, dry_run_option, format_option, paint, print_diff, print_json, warn
from agentlint.cli.session import repository_for
from agentlint.hooks.install import AGENTS, TARGETS, set_hooks
from agentlint.lint.repository import Repository
from agentlint.lint.writer import Change, editing
from agentlint.plugin.errors import AgentlintError
from agentlint.runs.locate import agent_folders

targets_argument = click.argument("targets", metavar="[TARGET]...", nargs=-1, type=click.Choice(TARGETS))


@click.group("hooks")
def command() -> None:
    """Have agents and git import runs and lint guidance as they work.

    A TARGET is claude-code, codex, gemini-cli or git.
    """


@command.command()
@targets_argument
@dry_run_option
@format_option
def install(targets: tuple[str, ...], dry_run: bool, output_format: str) -> None:
    """Add hooks to this repository's settings: for each TARGET, or for git and each agent that you use."""
    repository = repository_for()
    _set(repository, targets or _in_use(repository), True, dry_run, output_format)


@command.command()
@targets_argument
@dry_run_option
@format_option
def uninstall(targets: tuple[str, ...], dry_run: bool, output_format: str) -> None:
    """Take the hooks out again, and leave every other setting."""
    _set(repository_for(), targets or TARGETS, False, dry_run, output_format)


def _in_use(repository: Repository) -> tuple[str, ...]:
    """With no sign of any agent, all of them."""
    homes = agent_folders()
    used = [
        name for name, one in AGENTS.items() if homes[name].is_dir() or (repository.root / one.settings).parent.is_dir()
    ]
    return (*(used or AGENTS), *["git"] * repository.is_git)


def _set(repository: Repository, targets: tuple[str, ...], installed: bool, dry_run: bool, output_format: str) -> None:
    changes: dict[str, Change] = {}
    errors = []
    with editing(repository, dry_run=dry_run) as writer:
        for target in dict.fromkeys(targets):
            try:
                changes[target] = set_hooks(writer, target, installed=installed)
            except (AgentlintError, OSError) as error:
                errors.append(describe(error))
    changed = {target: change for target, change in changes.items() if change.before != change.after}
    diff = "".join(change.diff() for change in changed.values())
    if output_format == "json":
        rows = [{"target": target, "path": one.path, "changed": target in changed} for target, one in changes.items()]
        print_json({"hooks": rows, "diff": diff, "errors": errors})
    else:
        print_diff(diff if dry_run else "")
        verbs = ("would add to", "added to") if installed else ("would remove from", "removed from")
        for target, change in (changes if installed else changed).items():
            click.echo(paint(f"{target}: {verbs[not dry_run] if target in changed else 'already in'} {change.path}"))
        if installed and "codex" in changed:
            click.echo("Codex runs a new hook only once you have trusted it, with `/hooks`.")
        if not (installed or changed):
            click.echo("No hooks are installed.")
    for message in errors:
        warn(message, "error")
    sys.exit(2 if errors else 0)
