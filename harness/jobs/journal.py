"""Finished jobs, kept by key as they come in, so that interrupted work resumes without paying twice."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import orjson

from agentlint.lint.repo.databases import refuse_committed
from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.runs.privacy.redact import REDACTOR
from agentlint.runs.store.folder import make_private

VERSION = 2  # version 1 lacks the table `redactor`
FILE_NAME = "journal.sqlite"
SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS jobs (key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS redactor (version TEXT);
PRAGMA user_version = {VERSION};
"""


class Journal:
    """Jobs' results by key, in an SQLite file. Values are what JSON can hold. Redact them first."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def __contains__(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM jobs WHERE key = ?", (key,)).fetchone())

    def get(self, key: str) -> Any:
        row = self._db.execute("SELECT value FROM jobs WHERE key = ?", (key,)).fetchone()
        return orjson.loads(row[0]) if row else None

    def put(self, key: str, value: Any) -> None:
        self._db.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?)", (key, orjson.dumps(value, default=str)))

    def redact_again(self, redacted: Callable[[Any], Any]) -> None:
        """If the redactor has changed, put each value through `redacted`, and leave no trace of the old ones."""
        if self._db.execute("SELECT version FROM redactor").fetchall() == [(REDACTOR,)]:
            return
        self._db.execute("BEGIN")
        self._db.execute("DELETE FROM redactor")
        for (key,) in self._db.execute("SELECT key FROM jobs").fetchall():
            value = orjson.dumps(redacted(self.get(key)), default=str)
            self._db.execute("UPDATE jobs SET value = ? WHERE key = ?", (value, key))
        self._db.execute("COMMIT")
        self._db.execute("VACUUM")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._db.execute("INSERT INTO redactor VALUES (?)", (REDACTOR,))


@contextlib.contextmanager
def open_journal(folder: Path, redacted: Callable[[Any], Any] | None = None) -> Iterator[Journal]:
    """Opens and locks the journal in `folder`, which is made private and hidden from git: give it one of its own.

    Values that hold a conversation's text need `redacted`, which gives one as today's redactor would have it.
    """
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
        file.touch(0o600)
        file.chmod(0o600)  # the folder may be one that the user made
        with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as connection:
            if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise AgentlintError(newer_version(file, version))
            connection.executescript(SCHEMA)
            journal = Journal(connection)
            if redacted:
                journal.redact_again(redacted)
            yield journal
    except sqlite3.Error as error:
        raise AgentlintError(f"{file}: {error}") from error
    finally:
        lock.release()
