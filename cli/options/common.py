"""The paths on a command line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from agentlint.cli.render.output import warn

if TYPE_CHECKING:
    from agentlint.lint.discovery import Guidance
    from agentlint.lint.engine.targets import Targets


paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())


def warn_of_skipped(arguments: Sequence[str]) -> None:
    for argument in arguments:
        warn(f"{argument}: skipped, because it is excluded, vendored, a test fixture, or written for people")


def targets_among(guidance: Guidance, arguments: Sequence[str]) -> Targets:
    from agentlint.lint.engine.targets import Targets

    targets = Targets(guidance, arguments)
    warn_of_skipped(targets.skipped)
    return targets


def rule_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """The last of a list with commas."""
    from agentlint.plugin.manager import Plugins

    before, comma, start = typed.rpartition(",")
    return [before + comma + name for name in Plugins().announced("rules") if name.startswith(start)]


format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print the result."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the diff and change nothing.")
