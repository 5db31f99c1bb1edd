"""The arguments and options that many commands share. `check` imports this, so it stays light."""

import click

paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="How to print the result."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the diff and change nothing.")


def rule_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """The shell's completions for a rule's name, which may be the last of a list with commas."""
    from agentlint.plugin.manager import Plugins

    before, comma, start = typed.rpartition(",")
    return [before + comma + name for name in Plugins().announced("rules") if name.startswith(start)]
