"""The steps of `archive`: plan what leaves each file, take the lock, and move it into the archive."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive.operations import Archived
from agentlint.lint.archive.restoring import entry_as_json
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.removal import Removal, archive_removals, chosen_removal, unless_owned_elsewhere
from agentlint.lint.engine.selection import Selection
from agentlint.lint.engine.targets import Targets
from agentlint.lint.project import Project
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

Planner = Callable[[Linter, list[GuidanceFile]], list[Removal]]  # such as `certain_removals`


class ArchiveResult(NamedTuple):
    """The planned removals, which of them were carried out, and the files that could not be read."""

    removals: list[Removal]
    archived: list[Archived]
    failures: list[str]
    writer: Writer
    unreadable: dict[str, str]  # why, by path

    @property
    def skipped(self) -> int:
        return sum(removal.skipped for removal in self.removals)

    @property
    def tokens_saved(self) -> int:
        return sum(estimate_tokens("".join(item.entry.text)) for item in self.archived)

    def as_json(self) -> dict[str, Any]:
        return {
            "archived": [entry_as_json(item) for item in self.archived],
            "tokens_saved": self.tokens_saved,
            "skipped": self.skipped,
            "held": [{"path": r.cut.before.path, "line": passage.line} for r in self.removals for passage in r.held],
            "left_alone": {r.cut.before.path: r.withheld for r in self.removals if r.withheld},
            "errors": self.failures,
        }


def archive_project(
    project: Project,
    paths: Sequence[str],
    planner: Planner,
    *,
    dry_run: bool,
    include_kept: bool = False,
    on_skipped: Callable[[Sequence[str]], None] = lambda _paths: None,
) -> ArchiveResult:
    """Archive what `planner` picks in the guidance under `paths`. `on_skipped` is told of those that are not ours."""

    def plan() -> tuple[list[Removal], dict[str, str]]:
        guidance = Guidance(project.repository, project.settings)
        targets = Targets(guidance, paths)
        on_skipped(targets.skipped)
        removals = planner(Linter(guidance, project.plugins, include_kept=include_kept), list(targets.files()))
        return removals, targets.unreadable()

    # Planning comes before the lock, so that a run with nothing to do leaves no trace.
    removals, unreadable = plan()
    if not any(removal.cut.pieces or removal.to_keep for removal in removals):
        return ArchiveResult(removals, [], [], Writer(project.repository, dry_run=dry_run), unreadable)
    with editing(project.repository, dry_run=dry_run) as writer:
        if any(writer.read(removal.cut.before.path) != removal.cut.before.text for removal in removals):
            removals, unreadable = plan()
        return ArchiveResult(removals, *archive_removals(writer, removals), writer, unreadable)


def selected_removals(
    selection: Selection, has_paths: bool, linter: Linter, files: list[GuidanceFile]
) -> list[Removal]:
    """The planner for passages that the user names."""
    if selection.line_ranges and len(files) != 1:
        raise AgentlintError("--lines needs the path of one file")
    selection.require_sections_in(files)
    # A skill is loaded only when it is wanted, and its body is its point.
    files = [file for file in files if has_paths or not selection.all_but_safety or file.kind != "skill"]
    kept = linter.spared if selection.all_but_safety else frozenset()
    removals = [chosen_removal(file, selection.reasons(file), kept) for file in files]
    # A file that was named is refused with an error instead.
    return removals if has_paths else [unless_owned_elsewhere(linter, removal) for removal in removals]
