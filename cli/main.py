"""The `agentlint` program: finds the command and turns errors into exit statuses."""

import io
import os
import sys
from importlib import import_module

import click

from agentlint import __version__
from agentlint.plugin.errors import AgentlintError

COULD_NOT_RUN = 2
COMMAND_FOLDER = os.path.join(os.path.dirname(__file__), "commands")


class Commands(click.Group):
    """Imports a command's module when it is asked for, and runs `check` when none is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (name for name in os.listdir(COMMAND_FOLDER) if name.endswith(".py") and not name.startswith("_"))
        return sorted(name.removesuffix(".py") for name in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"agentlint.cli.commands.{cmd_name}").command
        return command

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
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take most of Unicode
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="agentlint")
    except (AgentlintError, OSError) as error:
        from agentlint.cli.output import describe, warn

        warn(describe(error), "error")
        sys.exit(COULD_NOT_RUN)
    except Exception:  # a bug, which must not pass for findings
        sys.excepthook(*sys.exc_info())
        sys.exit(COULD_NOT_RUN)
