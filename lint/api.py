"""The linter, for programs. Each function raises `AgentlintError` where its command would exit with 2."""

import os
from collections.abc import Iterable

from agentlint.lint.archive.operations import restore_entries
from agentlint.lint.archive.record import read_records
from agentlint.lint.editing.writer import Change
from agentlint.lint.engine.archiving import Removal, archive_project, certain_removals
from agentlint.lint.engine.check import CheckOptions, check_project
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.report import Report
from agentlint.lint.project import project_at
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

__all__ = ["AgentlintError", "archive", "check", "restore", "slim"]


def check(path: str | os.PathLike[str] = ".") -> Report:
    """Lint a guidance file, or the guidance under a folder, with its repository's settings and baseline."""
    project = project_at(path)
    report = check_project(project, CheckOptions([os.fspath(path)]))
    raise_any(project.plugins.problems)
    return report


def archive(path: str | os.PathLike[str] = ".", *, dry_run: bool = False) -> list[Change]:
    """Move what is certainly dead weight into the archive."""

    def plan(linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
        removals = certain_removals(linter, files)
        raise_any(linter.plugins.problems)  # before anything is written
        return removals

    result = archive_project(project_at(path), [os.fspath(path)], plan, dry_run=dry_run)
    raise_any(result.failures)
    return result.writer.changes()


def slim(path: str | os.PathLike[str] = ".", *, dry_run: bool = False) -> list[Change]:
    """Move what few tasks need to where it loads on demand, and archive what is certainly dead weight."""
    from agentlint.lint.slim.draft import Draft
    from agentlint.lint.slim.steps import slim_project

    project = project_at(path)

    def new_draft() -> Draft:
        draft = Draft(project, [os.fspath(path)])
        Linter(draft.guidance, project.plugins)
        raise_any(project.plugins.problems)  # before anything is written
        return draft

    result = slim_project(new_draft, dry_run=dry_run)
    raise_any(result.archived.failures + project.plugins.problems)
    return result.writer.changes()


def restore(
    folder: str | os.PathLike[str] = ".", *ids: str, keep: bool | None = None, dry_run: bool = False
) -> list[Change]:
    """Put back the entries with these ids, or with none, the whole archive of the repository around `folder`.

    With `keep`, which is the default for ids, `check` no longer reports them.
    """
    repository = project_at(folder).repository
    raise_any(read_records(repository)[1])  # before anything is written
    result, writer, _ = restore_entries(repository, ids, keep=bool(ids) if keep is None else keep, dry_run=dry_run)
    raise_any(result.failures)
    return writer.changes()


def raise_any(problems: Iterable[object]) -> None:
    """Raise, as one error, what a command would print as errors."""
    if message := "; ".join(dict.fromkeys(map(str, problems))):
        raise AgentlintError(message)
