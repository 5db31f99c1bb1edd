"""`agentlint tasks`: a group with one module for each subcommand."""

import click

from agentlint.cli.group import PackageGroup


@click.group("tasks", cls=PackageGroup, package=__name__)
def command() -> None:
    """Make, check and share tasks for runs, trials and training."""
