"""Opens the run store's SQLite file, and brings its tables and its redaction up to date."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import orjson

from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.runs.compression import zstd
from agentlint.runs.privacy.redact import REDACTOR
from agentlint.runs.store.folder import make_private
from agentlint.runs.store.run_store import Store
from agentlint.runs.store.schema import VERSION, migrate, version_of

FILE_NAME = "runs.sqlite"
Mode = Literal["write", "read", "scratch"]


@contextlib.contextmanager
def open_store(folder: Path, mode: Mode = "write") -> Iterator[Store]:
    """Open the store in a folder.

    `read` creates nothing; `scratch` gives a copy that can be changed and is thrown away.
    """
    file = folder / FILE_NAME
    if file.is_symlink():
        raise AgentlintError(f"{file}: is a link, so it is left alone")
    if mode == "write":
        make_private(folder)
        with contextlib.suppress(FileExistsError):
            file.touch(0o600, exist_ok=False)
    elif mode == "read" and file.exists():
        with contextlib.suppress(OSError):
            make_private(folder)  # git must go on ignoring it
    try:
        with contextlib.ExitStack() as stack:
            connection = stack.enter_context(_connect(file if mode == "write" or file.exists() else ""))
            if (version := version_of(connection)) > VERSION:
                raise AgentlintError(newer_version(file, version))
            if mode == "read":
                try:
                    _bring_up_to_date(connection)
                except sqlite3.OperationalError:  # as on a disk that is read-only or full
                    connection.rollback()
                    mode = "scratch"
            if mode == "scratch":
                original, connection = connection, stack.enter_context(_connect(""))
                original.backup(connection)
            _bring_up_to_date(connection)
            yield Store(connection)
            connection.commit()
    except (sqlite3.Error, zstd.ZstdError, orjson.JSONDecodeError) as error:
        is_damage = not isinstance(error, sqlite3.OperationalError)
        advice = "; move it away and import the logs again" if is_damage else ""
        raise AgentlintError(f"{file}: {error}{advice}") from error


def _connect(file: Path | str) -> contextlib.closing[sqlite3.Connection]:
    """An empty name is a private temporary database."""
    return contextlib.closing(sqlite3.connect(file, timeout=60, isolation_level="IMMEDIATE"))


def _is_up_to_date(database: sqlite3.Connection) -> bool:
    return version_of(database) == VERSION and database.execute("SELECT * FROM redactor").fetchall() == [(REDACTOR,)]


def _bring_up_to_date(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA secure_delete = ON")
    if _is_up_to_date(database):
        return
    database.execute("BEGIN IMMEDIATE")
    if _is_up_to_date(database):  # another process was first
        database.commit()
        return
    held_runs = version_of(database) > 0
    migrate(database)
    database.execute("DELETE FROM redactor")
    if held_runs:
        Store(database).redact_again()
        database.commit()
        # Pages keep stray copies of rows that once moved. If this is cut short, it is all done again.
        database.execute("VACUUM")
        database.execute("DELETE FROM redactor")
    database.execute("INSERT INTO redactor VALUES (?)", (REDACTOR,))
    database.commit()
