from importlib.resources import files

import click

from agentlint.cli.options.common import dry_run_option
from agentlint.cli.render.output import paint, print_diff
from agentlint.lint.editing.writer import Change, editing
from agentlint.lint.judge.verdicts import SKILL_NAME
from agentlint.lint.project import repository_for
from agentlint.lint.repo.locations import name_in
from agentlint.plugin.errors import AgentlintError


@click.command("skill")
@click.argument("folder", required=False, type=click.Path(file_okay=False))
@dry_run_option
def command(folder: str | None, dry_run: bool) -> None:
    """Install the skill with which your coding agent judges the guidance.

    FOLDER is where your agent finds skills: by default .claude/skills if the repository has a CLAUDE.md or a .claude
    folder, and otherwise .agents/skills.
    """
    repository = repository_for()
    uses_claude = any((repository.root / name).exists() for name in ("CLAUDE.md", ".claude"))
    default = ".claude/skills" if uses_claude else ".agents/skills"
    path = f"{name_in(repository, folder) if folder else default}/{SKILL_NAME}/SKILL.md"
    text = files("agentlint.lint.judge").joinpath("skill.md").read_text("utf-8")
    with editing(repository, dry_run=dry_run) as writer:
        present = writer.read(path)
        if present not in (None, text):
            raise AgentlintError(f"{path}: exists and differs; delete it to install this version")
        writer.apply(Change(path, present, text))
    if dry_run:
        print_diff(writer.diff())
    else:
        click.echo(paint(f"Installed {path}. Ask your agent to judge the repository's guidance."))
