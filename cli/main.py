"""The `agentlint` program: finds the command and turns errors into exit statuses."""

import os
from importlib import import_module

import click

from agentlint import __version__
from agentlint.cli import commands
from agentlint.cli.render.output import errors_reported, use_utf8


class Commands(click.Group):
    """The modules of `commands/`, each imported when it is asked for. It runs `check` when none is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = os.listdir(commands.__path__[0])  # pkgutil takes longer to import than this to run
        modules = (name.removesuffix(".py") for name in names if not name.startswith("_"))
        return sorted(filter(str.isidentifier, modules))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        is_known = cmd_name in self.list_commands(ctx)
        return import_module(f"{commands.__name__}.{cmd_name}").command if is_known else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and not (args and self._is_for_the_group(ctx, args[0])):
            args = ["check", *args]
        return super().parse_args(ctx, args)

    def _is_for_the_group(self, ctx: click.Context, word: str) -> bool:
        # A bare word that names no file is more likely a misspelt command than a misspelt path.
        is_command = word in self.list_commands(ctx) or (word.isalpha() and not os.path.lexists(word))
        return is_command or word in ("-h", "--help", "--version")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="agentlint")
def cli() -> None:
    """Lint, archive and regenerate the guidance that coding agents load.

    With no command, runs `check`. Exit status: 0 clean or done, 1 findings, 2 could not run.
    """


def main() -> None:
    use_utf8()
    with errors_reported():
        cli(prog_name="agentlint")
