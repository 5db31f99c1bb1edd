"""The skill with which a user's own agent judges the guidance, and the list of passages that the skill asks for."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from agentlint.lint.archive.kept import read_kept
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.engine.targets import Targets
from agentlint.lint.judge.verdicts import SKILL_NAME, awaiting, cached_verdicts, passage_id
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.repo.locations import name_in
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError


def skill_text() -> str:
    return files("agentlint.lint.judge").joinpath("skill.md").read_text("utf-8")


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


def passages_to_judge(targets: Targets, *, with_judged: bool) -> Iterator[dict[str, Any]]:
    """The rows of `agentlint passages`."""
    repository = targets.guidance.repository
    judged = {} if with_judged else cached_verdicts(Writer(repository))
    for file, passage in awaiting(targets.files(), read_kept(repository)):
        if (identifier := passage_id(file, passage)) not in judged:
            under = [excerpt(owner.text) for owner in reversed(outline_of(file).owners(passage))]
            place = {"id": identifier, "path": file.path, "line": passage.line, "kind": passage.kind}
            yield place | {"under": under, "text": passage.text}
