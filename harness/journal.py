"""Finished jobs, kept by key as they come in, so that interrupted work resumes without paying twice."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import orjson

from agentlint.lint.private import refuse_committed
from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.runs.folder import make_private

VERSION = 1
FILE_NAME = "journal.sqlite"
SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS jobs (key TEXT PRIMARY KEY, value BLOB);
PRAGMA user_version = {VERSION};
"""


def key_of(*parts: Any) -> str:
    """From everything that decides a job's result: dataclasses, paths and what JSON can hold."""
    return hashlib.sha256(orjson.dumps(parts, _plain, orjson.OPT_SORT_KEYS)).hexdigest()[:32]


class Journal:
    """Values are what JSON can hold. Redact them first."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def __contains__(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM jobs WHERE key = ?", (key,)).fetchone())

    def get(self, key: str) -> Any:
        row = self._db.execute("SELECT value FROM jobs WHERE key = ?", (key,)).fetchone()
        return orjson.loads(row[0]) if row else None

    def put(self, key: str, value: Any) -> None:
        self._db.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?)", (key, orjson.dumps(value, default=str)))

    def items(self) -> Iterator[tuple[str, Any]]:
        rows = self._db.execute("SELECT key, value FROM jobs ORDER BY rowid")
        return ((key, orjson.loads(value)) for key, value in rows)


@contextlib.contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """`folder` is made private and ignores itself in git, so give the journal one of its own."""
    file = folder / FILE_NAME
    for path in (folder, file, folder / "lock"):
        if path.is_symlink():
            raise AgentlintError(f"{path}: is a link, so it is left alone")
    refuse_committed(file)
    make_private(folder)
    lock = filelock.FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise AgentlintError(f"{folder}: another agentlint is working here; wait for it to end") from error
    try:
        with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as connection:
            if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise AgentlintError(newer_version(file, version))
            connection.executescript(SCHEMA)
            yield Journal(connection)
    except sqlite3.Error as error:
        raise AgentlintError(f"{file}: {error}") from error
    finally:
        lock.release()


def _plain(value: Any) -> str:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, Path):
        return str(value)
    raise TypeError
