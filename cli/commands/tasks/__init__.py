"""`agentlint tasks`: a group of the subcommands in `make` and `manage`."""

import click

from agentlint.cli.commands.tasks import make, manage


@click.group("tasks", commands=[*make.COMMANDS, *manage.COMMANDS])
def command() -> None:
    """Make, check and share tasks for runs, trials and training."""
