"""The shipped skill, which has the user's agent propose. `shipped/` is also a Claude Code plugin."""

from importlib.resources import files

from agentlint.lint.editing.writer import Change, editing
from agentlint.lint.repo.repository import Repository, name_in
from agentlint.plugin.errors import AgentlintError

SKILL_NAME = "refresh-guidance"


def skill_text() -> str:
    return files("agentlint.lint.judge").joinpath(f"shipped/skills/{SKILL_NAME}/SKILL.md").read_text("utf-8")


def install_skill(repository: Repository, folder: str | None, *, dry_run: bool) -> Change:
    uses_claude = any((repository.root / name).exists() for name in ("CLAUDE.md", ".claude"))
    default = ".claude/skills" if uses_claude else ".agents/skills"
    path = f"{name_in(repository, folder) if folder else default}/{SKILL_NAME}/SKILL.md"
    with editing(repository, dry_run=dry_run) as writer:
        change = Change(path, writer.read(path), skill_text())
        if change.before not in (None, change.after):
            raise AgentlintError(f"{path}: exists and differs; delete it to install this version")
        writer.apply(change)
    return change
