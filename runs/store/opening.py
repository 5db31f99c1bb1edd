"""Opens the run store's SQLite file: makes or migrates its tables, and brings its redaction up to date."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import orjson

from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.runs import codec
from agentlint.runs.compression import zstd
from agentlint.runs.fingerprints import digest
from agentlint.runs.privacy.redact import REDACTOR
from agentlint.runs.steps import StepList
from agentlint.runs.store.folder import make_private
from agentlint.runs.store.run_store import Store

FILE_NAME = "runs.sqlite"
Mode = Literal["write", "read", "scratch"]
VERSION = 2
# A run is its main conversation (the part with no thread) and one part for each sub-agent's log.
# A part's long columns come last, so that listing does not read them.
TABLES = (
    """parts (run TEXT, thread TEXT, started TEXT, facts BLOB, title TEXT, length INTEGER, content TEXT,
        reader TEXT, log TEXT, size INTEGER, commits BLOB, tools BLOB, marks TEXT, UNIQUE (run, thread))""",
    "chunks (run TEXT, thread TEXT, number INTEGER, length INTEGER, steps BLOB, UNIQUE (run, thread, number))",
    "outcomes (run TEXT, rank INTEGER, status TEXT, evidence TEXT, PRIMARY KEY (run, rank))",
    "logs (path TEXT PRIMARY KEY, stamp TEXT, runs BLOB, reader TEXT, notes BLOB)",
    "deleted (run TEXT PRIMARY KEY)",
    "named (run TEXT PRIMARY KEY)",
    "set_aside (run TEXT PRIMARY KEY, reason TEXT)",
    "refusals (key TEXT, log TEXT, run TEXT, PRIMARY KEY (run, key, log))",
    "redactor (version TEXT)",
)


@contextlib.contextmanager
def open_store(folder: Path, mode: Mode = "write") -> Iterator[Store]:
    """`read` creates nothing; `scratch` gives a copy that can be changed and is thrown away."""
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
            if (version := _version_of(connection)) > VERSION:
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
    return _version_of(database) == VERSION and database.execute("SELECT * FROM redactor").fetchall() == [(REDACTOR,)]


def _bring_up_to_date(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA secure_delete = ON")
    if _is_up_to_date(database):
        return
    database.execute("BEGIN IMMEDIATE")
    if _is_up_to_date(database):  # another process was first
        database.commit()
        return
    held_runs = _version_of(database) > 0
    _migrate(database)
    database.execute("DELETE FROM redactor")
    if held_runs:
        Store(database).redact_again()
        database.commit()
        # Pages keep stray copies of rows that once moved. If this is cut short, it is all done again.
        database.execute("VACUUM")
        database.execute("DELETE FROM redactor")
    database.execute("INSERT INTO redactor VALUES (?)", (REDACTOR,))
    database.commit()


def _version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection) -> None:
    """Create or upgrade the tables, in the caller's transaction. Moved parts are whole only once redacted again."""
    version = _version_of(database)
    if version == 1:
        database.execute("ALTER TABLE parts RENAME TO parts_1")
        database.execute("ALTER TABLE logs RENAME TO logs_1")
    for table in TABLES:
        database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    if version == 1:
        _move_parts(database, _move_logs(database))
    database.execute(f"PRAGMA user_version = {VERSION}")


def _move_logs(database: sqlite3.Connection) -> dict[str, int]:
    """Gives the size of the smallest log of each run."""
    sizes: dict[str, int] = {}
    for path, stamp, runs in database.execute("SELECT path, stamp, runs FROM logs_1").fetchall():
        size, modified, events, _ = stamp.split(" ", 3)
        database.execute("INSERT INTO logs VALUES (?, ?, ?, '', NULL)", (path, f"{size} {modified} {events}", runs))
        for run_id in orjson.loads(runs):
            sizes[run_id] = min(int(size), sizes.get(run_id, int(size)))
    database.execute("DROP TABLE logs_1")
    return sizes


def _move_parts(database: sqlite3.Connection, sizes: dict[str, int]) -> None:
    for run_id, thread, facts, body in database.execute("SELECT run, thread, facts, body FROM parts_1"):
        steps, tools = codec.unpack_version_1(body)
        database.execute(
            "INSERT INTO parts (run, thread, facts, tools, reader, log, size) VALUES (?, ?, ?, ?, '', ?, ?)",
            (run_id, thread, facts, orjson.dumps(tools), digest(orjson.loads(facts)["source"]), sizes.get(run_id, 0)),
        )
        chunks = ((run_id, thread, number, *chunk) for number, chunk in enumerate(StepList(steps).packed_chunks()))
        database.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", chunks)
    database.execute("DROP TABLE parts_1")
