"""The type of every option that names where a result goes, and the opening of such a file."""

import contextlib
import os
from pathlib import Path
from typing import IO, Any

import click

from agentlint.lint.project import open_project, repository_for
from agentlint.plugin.errors import AgentlintError

SQLITE_HEADER = b"SQLite format 3\0"
EXPORT_FORMATS = ("atif", "openai-chat")
EXCLUDE_NOTE = "# a private export, added by agentlint\n"


class Destination(click.Path):
    """A file or folder that is not our own data, guidance, a device or a log."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        if not (self.allow_dash and _is_a_stream(os.fsdecode(path))) and not (ctx and ctx.resilient_parsing):
            from agentlint.lint.editing.outputs import check_output

            check_output(os.fsdecode(path), repository_for())
            if os.path.isfile(path) and (cause := _what_would_be_lost(Path(os.fsdecode(path)))):
                raise AgentlintError(f"{os.fsdecode(path)}: {cause}; name another place for the output")
        return path


OUTPUT_FILE = Destination(dir_okay=False, path_type=Path)
OUTPUT_FOLDER = Destination(file_okay=False, path_type=Path)


def open_private(destination: str | Path) -> contextlib.AbstractContextManager[IO[Any]]:
    """Open a file that only the user can read, for bytes that come from logs. `-` is the standard output."""
    from agentlint.runs.privacy.private_file import private_file

    if _is_a_stream(destination):
        return click.open_file(destination, "wb")
    return private_file(Path(os.path.realpath(destination)))


def open_export(destination: str | Path) -> contextlib.AbstractContextManager[IO[Any]]:
    """As `open_private`, for whole conversations, which must not ride along in the next commit either."""
    if not _is_a_stream(destination):
        _keep_from_git(Path(os.path.realpath(destination)))
    return open_private(destination)


def _keep_from_git(file: Path) -> None:
    from agentlint.lint.editing.excluding import scope_of, set_excluded
    from agentlint.lint.repo.repository import Repository

    repository = Repository.around(file.parent)
    path = file.relative_to(repository.root).as_posix()
    scope = scope_of(repository, path) if file.parent.is_dir() else "personal"
    if scope == "shared":
        raise AgentlintError(f"{path}: is tracked by git, and would be committed; name another place for the output")
    if scope == "uncommitted":
        set_excluded(repository, path, excluded=True, note=EXCLUDE_NOTE)
        click.echo(f"Added {path} to .git/info/exclude, so that only `git add -f` commits it.", err=True)


def _is_a_stream(destination: str | Path) -> bool:
    """The standard output or a pipe, which hold nothing that writing could destroy."""
    return destination == "-" or Path(destination).is_fifo()


def _what_would_be_lost(file: Path) -> str:
    from agentlint.lint.repo.databases import run_store
    from agentlint.runs.importing import format_of, was_imported

    with contextlib.suppress(OSError), file.open("rb") as opened:
        if opened.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
            return "is a database"
    project = open_project()
    name = format_of(file, project.plugins.load_all("importers"))
    if name not in EXPORT_FORMATS:
        return "is an agent's log" if name else ""
    # An earlier export may be replaced, unless it has become an input.
    with run_store(project.repository, "scratch") as store:
        return "is a log that runs were imported from" if was_imported(file, store) else ""
