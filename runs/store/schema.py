"""The run store's tables, and the migration from their first version."""

import sqlite3

import orjson

from agentlint.runs import codec
from agentlint.runs.fingerprints import digest
from agentlint.runs.steps import StepList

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


def version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def migrate(database: sqlite3.Connection) -> None:
    """Create or upgrade the tables, inside the caller's transaction.

    Moved parts are complete only once redacted again.
    """
    version = version_of(database)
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
