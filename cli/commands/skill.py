"""`agentlint skill`: install the skill with which an agent slims and regenerates the guidance."""

import click

from agentlint.cli.options.common import dry_run_option
from agentlint.cli.render.output import paint, print_diff
from agentlint.lint.judge.skill import install_skill
from agentlint.lint.project import repository_for


@click.command("skill")
@click.argument("folder", required=False, type=click.Path(file_okay=False))
@dry_run_option
def command(folder: str | None, dry_run: bool) -> None:
    """Install the skill with which your coding agent slims and regenerates the guidance.

    FOLDER is where your agent finds skills: by default .claude/skills if the repository has a CLAUDE.md or a .claude
    folder, and otherwise .agents/skills.
    """
    change = install_skill(repository_for(), folder, dry_run=dry_run)
    if dry_run:
        print_diff(change.diff())
    else:
        click.echo(paint(f"Installed {change.path}. Ask your agent to slim the guidance."))
