"""Suggestions for the shell, where click cannot work them out."""

import click


def rule_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """The last of a list with commas."""
    from agentlint.plugin.manager import Plugins

    before, comma, start = typed.rpartition(",")
    return [before + comma + name for name in Plugins().announced("rules") if name.startswith(start)]
