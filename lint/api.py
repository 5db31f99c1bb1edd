"""The linter, for programs. Each function raises `AgentlintError` where its command would exit with 2."""

import os
from collections.abc import Iterable
from pathlib import Path

from agentlint.lint.archive import operations
from agentlint.lint.archive.record import read_records
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Change, editing
from agentlint.lint.engine.baseline import without_baselined
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.removal import archive_removals, certain_removals
from agentlint.lint.engine.report import Report
from agentlint.lint.engine.runner import check_repository
from agentlint.lint.engine.targets import Targets
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings, read_settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins

__all__ = ["AgentlintError", "archive", "check", "restore"]


def check(path: str | os.PathLike[str] = ".") -> Report:
    """Lint a guidance file, or the guidance under a folder, with its repository's settings and baseline."""
    repository, settings, plugins = _open(path)
    report = check_repository(repository, settings, plugins, [os.fspath(path)])
    _raise_any(plugins.problems)
    return without_baselined(report, repository)


def archive(path: str | os.PathLike[str] = ".", *, dry_run: bool = False) -> list[Change]:
    """Move what is certainly dead weight into the archive."""
    repository, settings, plugins = _open(path)
    with editing(repository, dry_run=dry_run) as writer:
        linter = Linter(Guidance(repository, settings), plugins)
        removals = certain_removals(linter, list(Targets(linter.guidance, [os.fspath(path)]).files()))
        _raise_any(plugins.problems)
        _raise_any(archive_removals(writer, removals)[1])
    return writer.changes()


def restore(
    folder: str | os.PathLike[str] = ".", *ids: str, keep: bool | None = None, dry_run: bool = False
) -> list[Change]:
    """Put back the entries with these ids, or with none, the whole archive of the repository around `folder`.

    With `keep`, which is the default for ids, `check` no longer reports them.
    """
    repository = _open(folder)[0]
    with editing(repository, dry_run=dry_run) as writer:
        records, unreadable = read_records(repository)
        _raise_any(unreadable)
        entries = operations.list_archived(records, with_fixes=True)
        chosen = [item for one in ids for item in operations.find(entries, one)] or operations.restorable(entries)
        _raise_any(operations.restore(writer, chosen, keep=bool(ids) if keep is None else keep).failures)
    return writer.changes()


def _open(path: str | os.PathLike[str]) -> tuple[Repository, Settings, Plugins]:
    if not os.path.lexists(path):
        raise AgentlintError(f"{os.fspath(path)}: no such file or folder")
    repository = Repository.around(Path(path) if os.path.isdir(path) else Path(path).parent)
    settings = read_settings(repository)
    return repository, settings, Plugins(settings.disable_plugins)


def _raise_any(problems: Iterable[object]) -> None:
    if message := "; ".join(dict.fromkeys(map(str, problems))):
        raise AgentlintError(message)
