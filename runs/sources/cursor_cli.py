"""The Cursor CLI's sessions, each in a database of its own."""

import contextlib
import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from agentlint.runs.importers.cursor import HEADER
from agentlint.runs.logs.logfile import EmbeddedLog, Record, UnreadableLog, parse_json
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.checkouts import Checkouts
from agentlint.runs.sources.database import database_stamp, reading, tables_of
from agentlint.runs.sources.files import json_object
from agentlint.runs.sources.found_session import FoundSession, Log, json_lines, local_folder
from agentlint.runs.transcript import text_of, utc

TABLES = frozenset({"blobs", "meta"})
MESSAGE_FIELD = 1  # of the root blob, in Protocol Buffers


def databases(home: Path) -> list[Path]:
    return sorted([*home.glob("chats/*/*/store.db"), *home.glob("acp-sessions/*/store.db")])


def sessions(path: Path, cache: DiscoveryCache, checkouts: Checkouts) -> Iterator[FoundSession]:
    """The session in one database, if it has begun.

    The folder above a chat's is named by a hash of where it ran. Newer chats also say so.
    """
    stamp = database_stamp(path)
    if header := cache.get(str(path), stamp, partial(_header, path)):
        folder = _folder(path) or checkouts.folder_named(path.parent.parent.name, _md5) or header["cwd"]
        logs: list[Log] = [_embedded_log(path, header | {"cwd": folder})]
        yield FoundSession(
            header["thread"] or header["id"], folder, lambda: logs, stamp, header["size"], header["started"]
        )


def all_sessions(path: Path) -> list[Log]:
    header = _header(path)
    if not header:
        raise UnreadableLog("holds no message that can be read")
    return [_embedded_log(path, header | {"cwd": _folder(path) or header["cwd"]})]


def _folder(path: Path) -> str:
    return local_folder(json_object(path.with_name("meta.json")).get("cwd"))


def _md5(folder: str) -> str:
    return hashlib.md5(os.fsencode(folder), usedforsecurity=False).hexdigest()


def _embedded_log(path: Path, header: Record) -> EmbeddedLog:
    def records() -> Iterator[Any]:
        yield {HEADER: header}
        with reading(path) as database:
            yield from _messages(database, _settings(database))

    return EmbeddedLog(path, f"{database_stamp(path)} {header['cwd']}", lambda: json_lines(records()))


def _header(path: Path) -> Record:
    """What a chat says of itself. Empty for one that has not begun, or whose messages are encrypted."""
    with reading(path) as database:
        settings = _settings(database) if tables_of(database) >= TABLES else {}
        turns = (message for message in _messages(database, settings) if isinstance(message, dict))
        opening = next((turn for turn in turns if turn.get("role") == "user"), None)
        if not opening:
            return {}
        told = re.search(r"Workspace Path: (.+)", text_of(opening))
        own_id = str(settings.get("agentId") or path.parent.name)
        parent = (settings.get("subagentInfo") or {}).get("parentAgentId")
        return {
            "id": parent or own_id,
            "thread": own_id if parent else "",
            "cwd": local_folder(told and told[1].strip()),
            "started": utc(settings.get("createdAt")),
            "model": settings.get("lastUsedModel"),
            "size": path.stat().st_size,
        }


def _settings(database: sqlite3.Connection) -> Record:
    row = database.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
    return dict(parse_json(row[0] if row[0].startswith("{") else bytes.fromhex(row[0]))) if row else {}


def _messages(database: sqlite3.Connection, settings: Record) -> Iterator[Any]:
    """A chat's messages, whose hashes the root blob lists in order."""

    def blob(name: str) -> bytes:
        row = database.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (name,)).fetchone()
        return bytes(row[0]) if row and row[0] else b""

    if root := settings.get("latestRootBlobId"):
        for number, value in _fields(blob(root)):
            if number == MESSAGE_FIELD:
                yield parse_json(blob(value.hex()))


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and the value of each field that has a length, in a message of Protocol Buffers."""
    at = 0

    def varint() -> int:
        nonlocal at
        number = 0
        for shift in range(0, 70, 7):
            byte, at = message[at], at + 1
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        return number

    with contextlib.suppress(LookupError):  # cut short, or not such a message
        while at < len(message):
            number, wire_type = divmod(varint(), 8)
            if wire_type == 0:
                varint()
                continue
            length = varint() if wire_type == 2 else {1: 8, 5: 4}[wire_type]
            if wire_type == 2:
                yield number, message[at : at + length]
            at += length
