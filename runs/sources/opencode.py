"""The sessions in OpenCode's database. Only its tables of projects, sessions, messages and parts are read."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from agentlint.runs.logs.logfile import EmbeddedLog, Record, parse_json
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.checkouts import Checkouts, Where
from agentlint.runs.sources.database import database_stamp, reading
from agentlint.runs.sources.found_session import FoundSession, Log, by_family, commit_name, json_lines, local_folder
from agentlint.runs.transcript import utc

TABLES = frozenset({"project", "session", "message", "part"})
NO_PROJECT = "global"
SESSIONS = """
SELECT session.id, parent_id, directory, session.time_created, session.time_updated, project_id, worktree
FROM session LEFT JOIN project ON project.id = project_id ORDER BY session.time_created, session.id"""
FIELDS = ("id", "parent", "folder", "created", "updated", "project", "project_folder")
PARTS_STAMP = "SELECT count(*), max(time_updated) FROM part WHERE session_id = ?"


def databases(home: Path) -> list[Path]:
    """Each release channel has one of its own."""
    named = os.environ.get("OPENCODE_DB")
    return [path for path in ([home / named] if named else sorted(home.glob("opencode*.db"))) if path.is_file()]


def sessions(path: Path, cache: DiscoveryCache, checkouts: Checkouts) -> Iterator[FoundSession]:
    families = cache.get(str(path), database_stamp(path), partial(_families, path))
    remotes = _project_ids(checkouts) if families else {}
    for family in families:
        first, logs = family[0], partial(_embedded_logs, path, family)
        folder, stamp = local_folder(first["folder"]), str(first["updated"])
        found = FoundSession(first["id"], folder, logs, stamp, started=utc(first["created"]))
        is_our_project = checkouts.place(local_folder(first["project_folder"])).where is Where.HERE
        if first["project"] in remotes:
            yield replace(found, remote=remotes[first["project"]])
        elif first["project"] == NO_PROJECT:
            yield found
        elif is_our_project or checkouts.place(folder).where is not Where.GONE:
            # Without a remote, the id is the first commit.
            yield replace(found, commit=commit_name(first["project"]))


def all_sessions(path: Path) -> list[Log]:
    return [log for family in _families(path) for log in _embedded_logs(path, family)]


def _project_ids(checkouts: Checkouts) -> dict[str, str]:
    """The remote behind each of OpenCode's ids for this project: a hash of it, or the id noted in git's folder."""
    history, ids = checkouts.history, {}
    for remote in sorted(history.remotes):
        host, _, name = remote.partition("/")
        ids[hashlib.sha1(f"git-remote:{host.lower()}/{name}".encode(errors="replace")).hexdigest()] = remote
    if ids and history.common_folder:
        with contextlib.suppress(OSError):
            noted = (history.common_folder / "opencode").read_text("ascii", "replace").strip()
            if not history.has_commit(noted):  # a first commit is shared with every fork
                ids.setdefault(noted, min(history.remotes))
    return ids


def _families(path: Path) -> list[list[Record]]:
    """Each session, followed by those of its sub-agents at any depth."""
    with reading(path) as database:
        rows = [dict(zip(FIELDS, row, strict=True)) for row in database.execute(SESSIONS)]
    families = by_family(rows, {row["id"]: row["parent"] for row in rows})  # a parent is older than its children
    return [[row | {"parent": row["parent"] and head} for row in family] for head, family in families.items()]


def _embedded_logs(path: Path, family: list[Record]) -> list[Log]:
    with reading(path) as database:
        stamps = [database.execute(PARTS_STAMP, (session["id"],)).fetchone() for session in family]
    return [
        EmbeddedLog(path / session["id"], f"{session['updated']} {stamp}", json_lines(_records, path, session))
        for session, stamp in zip(family, stamps, strict=True)
        if stamp[0]
    ]


def _records(path: Path, session: Record) -> Iterator[Any]:
    """As `opencode export` gives them, but a message to a line."""
    info = {"id": session["id"], "parentID": session["parent"], "directory": session["folder"]}
    info["time"] = {"created": session["created"]}
    with reading(path) as database:
        # The permissions, which early versions lack, tell `opencode run` from a person at the keyboard.
        row = database.execute("SELECT * FROM session WHERE id = ?", (session["id"],))
        columns = dict(zip((column[0] for column in row.description), row.fetchone() or (), strict=False))
        info["permission"] = parse_json(columns.get("permission") or "[]")
        yield {"info": info | {"title": columns.get("title")}, "messages": []}  # a fork is known by its title
        query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        for message_id, message in database.execute(query, (session["id"],)):
            rows = database.execute("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", (message_id,))
            yield {"info": _with_id(message_id, message), "parts": [_with_id(*row) for row in rows]}


def _with_id(row_id: str, data: str) -> Record | None:
    parsed = parse_json(data)
    return parsed | {"id": row_id} if isinstance(parsed, dict) else None
