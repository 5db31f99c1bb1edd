"""The arguments and options that many commands share. `check` imports this, so it stays light."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

EXISTING = click.Path(exists=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
POSITIVE = click.IntRange(1)

paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print the result."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the diff and change nothing.")


def option_group(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for several, in the order in which they would be stacked."""
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def rule_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """The shell's completions for a rule's name, which may be the last of a list with commas."""
    from agentlint.plugin.manager import Plugins

    before, comma, start = typed.rpartition(",")
    return [before + comma + name for name in Plugins().announced("rules") if name.startswith(start)]


offer_options = option_group(
    click.option("--accept", multiple=True, metavar="ID", help="Write this offered line into the guidance."),
    click.option("--decline", multiple=True, metavar="ID", help="Never offer this line again."),
    click.option("-i", "--interactive", is_flag=True, help="Ask about each line that is offered."),
)
