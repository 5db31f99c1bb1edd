"""The `agentlint` program: finds the command and turns errors into exit statuses."""

import os
from importlib import import_module

import click

from agentlint import __version__
from agentlint.cli import commands
from agentlint.cli.render.output import errors_reported, use_utf8

JOBS = {
    "Slim and regenerate guidance": ("refresh", "slim", "regenerate", "archive", "restore", "skill"),
    "Inspect guidance and logs": ("check", "explain", "usage", "runs", "passages"),
    "Set up hooks, editors and plugins": ("hooks", "lsp", "schema", "plugins"),
    "Measure a change with a model": ("trial", "replay", "run", "tasks"),
    "Train models": ("train", "cores", "serve"),
}


class Commands(click.Group):
    """The modules of `commands/`, each imported when it is asked for. It runs `check` when none is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in JOBS.values() for name in names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in self.list_commands(ctx) else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), _load(name).get_short_help_str(limit=200)) for name in names])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and not (args and self._is_for_the_group(ctx, args[0])):
            args = ["check", *args]
        return super().parse_args(ctx, args)

    def _is_for_the_group(self, ctx: click.Context, word: str) -> bool:
        # A bare word that names no file is more likely a misspelt command than a misspelt path.
        is_command = word in self.list_commands(ctx) or (word.isalpha() and not os.path.lexists(word))
        return is_command or word in ("-h", "--help", "--version")


def _load(name: str) -> click.Command:
    command: click.Command = import_module(f"{commands.__name__}.{name}").command
    return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="agentlint")
def cli() -> None:
    """Lint, slim and regenerate the guidance that coding agents load.

    Start with `agentlint refresh --dry-run`. With no command, runs `check`.
    Exit status: 0 clean or done, 1 findings, 2 could not run.
    """


def main() -> None:
    use_utf8()
    with errors_reported():
        cli(prog_name="agentlint")
