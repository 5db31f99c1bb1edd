"""Reads another program's SQLite database, and changes neither it nor its folder."""

import contextlib
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from agentlint.runs.logs.logfile import WRONG_SHAPE, UnreadableLog
from agentlint.runs.sources.found_session import stamp_of

MAGIC = b"SQLite format 3\0"
WRITE_VERSION_AT, WAL_MODE = 18, b"\2"


def is_database(path: Path) -> bool:
    return path.is_file() and _header(path).startswith(MAGIC)


def database_stamp(path: Path) -> str:
    return stamp_of(path, f"{path}-wal")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot of the database, with what is still in its write-ahead log."""
    path = Path(os.path.realpath(path))
    try:
        with contextlib.ExitStack() as stack:
            # Even a read-only connection makes the log and its index if they are missing, and writes to the index.
            if not os.path.exists(f"{path}-wal"):
                uses_a_log = _header(path)[WRITE_VERSION_AT:].startswith(WAL_MODE)
                options = "immutable=1" if uses_a_log else "mode=ro"
            elif os.path.exists(f"{path}-shm"):
                options = "mode=ro&readonly_shm=1"
            else:
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
                for suffix in ("", "-wal"):
                    shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
                path, options = copy, "mode=ro"
            # SQLite takes no host, so a network share's name goes into the path.
            address = re.sub(r"\Afile://(?!/)", "file:////", path.as_uri())
            connection = sqlite3.connect(f"{address}?{options}", uri=True, timeout=5, isolation_level=None)
            stack.callback(connection.close)
            connection.text_factory = lambda text: text.decode(errors="replace")
            connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        raise UnreadableLog(f"cannot be read as a database of sessions: {error}") from error
    except WRONG_SHAPE as error:
        raise UnreadableLog(f"holds a row of an unknown shape: {error!r}") from error


def tables_of(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(WRITE_VERSION_AT + 1)
