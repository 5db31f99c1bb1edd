"""Cursor's sessions: its CLI has a database for each, and its editor one for all, in which they are called composers.

Both also write transcripts, which leave out the tools' results.
"""

import contextlib
import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from agentlint.plugin.run import Run
from agentlint.runs.importers.cursor import HEADER
from agentlint.runs.logs.locate import logs_under
from agentlint.runs.logs.logfile import WRONG_SHAPE, EmbeddedLog, Record, UnreadableLog, log_stem, parse_json
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.checkouts import Checkouts
from agentlint.runs.sources.database import database_stamp, reading, tables_of
from agentlint.runs.sources.files import entries, folder_behind, json_object
from agentlint.runs.sources.found_session import FoundSession, Log, by_family, json_lines, local_folder, stamp_of
from agentlint.runs.transcript import text_of, utc

CLI_TABLES = frozenset({"blobs", "meta"})
MESSAGE_FIELD = 1  # of the root blob, in Protocol Buffers
EDITOR_TABLES = frozenset({"cursorDiskKV"})
KEY_RANGE = "FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"


def transcript_sessions(home: Path, cache: DiscoveryCache, checkouts: Checkouts) -> Iterator[FoundSession]:
    for project in entries(home / "projects"):
        top = Path(project.path, "agent-transcripts")
        families: dict[str, list[Path]] = {}
        for log in logs_under(top):
            families.setdefault(log_stem(log.relative_to(top).parts[0]), []).append(log)
        trusted = json_object(Path(project.path, ".workspace-trusted")).get("workspacePath") if families else ""
        for session, logs in families.items():
            folder = local_folder(trusted) or folder_behind(_slug(project.name), _slug, logs, cache, checkouts)
            with contextlib.suppress(OSError):
                status = logs[0].stat()
                started = utc(status.st_mtime)
                embedded = partial(_transcript_logs, logs, folder, started)
                yield FoundSession(session, folder, embedded, stamp_of(logs[0]), status.st_size, started)


def _slug(folder: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.lower()).strip("-")


def _transcript_logs(logs: list[Path], folder: str, written: str) -> list[Log]:
    def opened(log: Path) -> IO[bytes]:
        return log.open("rb")

    def finish(run: Run) -> Run:
        return replace(run, cwd=folder, started=run.started or written)

    return [EmbeddedLog(log, f"{stamp_of(log)} {folder}", partial(opened, log), finish) for log in logs]


def cli_databases(home: Path) -> list[Path]:
    return sorted([*home.glob("chats/*/*/store.db"), *home.glob("acp-sessions/*/store.db")])


def cli_sessions(path: Path, cache: DiscoveryCache, checkouts: Checkouts) -> Iterator[FoundSession]:
    """A chat, if it has begun. The folder above its own is named by a hash of where it ran; newer ones say so."""
    stamp = database_stamp(path)
    if header := cache.get(str(path), stamp, partial(_chat_header, path)):
        folder = _chat_folder(path) or checkouts.folder_named(path.parent.parent.name, _md5) or header["cwd"]
        logs: list[Log] = [_chat_log(path, header | {"cwd": folder})]
        own_id = header["thread"] or header["id"]
        yield FoundSession(own_id, folder, lambda: logs, stamp, header["size"], header["started"])


def cli_logs(path: Path) -> list[Log]:
    header = _chat_header(path)
    if not header:
        raise UnreadableLog("holds no message that can be read")
    return [_chat_log(path, header | {"cwd": _chat_folder(path) or header["cwd"]})]


def _chat_folder(path: Path) -> str:
    return local_folder(json_object(path.with_name("meta.json")).get("cwd"))


def _md5(folder: str) -> str:
    return hashlib.md5(os.fsencode(folder), usedforsecurity=False).hexdigest()


def _chat_log(path: Path, header: Record) -> EmbeddedLog:
    def records() -> Iterator[Any]:
        yield {HEADER: header}
        with reading(path) as database:
            yield from _messages(database, _settings(database))

    return EmbeddedLog(path, f"{database_stamp(path)} {header['cwd']}", json_lines(records))


def _chat_header(path: Path) -> Record:
    """What a chat says of itself. Empty for one that has not begun, or whose messages are encrypted."""
    with reading(path) as database:
        settings = _settings(database) if tables_of(database) >= CLI_TABLES else {}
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


def editor_sessions(path: Path, cache: DiscoveryCache) -> Iterator[FoundSession]:
    for family in _composer_families(path, cache):
        first, logs = family[0], partial(_composer_logs, path, family)
        yield FoundSession(first["id"], first["cwd"], logs, first["stamp"], started=first["started"])


def editor_logs(path: Path, cache: DiscoveryCache) -> list[Log]:
    return [log for family in _composer_families(path, cache) for log in _composer_logs(path, family)]


def _composer_families(path: Path, cache: DiscoveryCache) -> list[list[Record]]:
    """Each session, followed by those of its sub-agents at any depth."""
    headers = cache.get(str(path), database_stamp(path), partial(_composer_headers, path))
    listed = _workspace_folders(path.parent.parent / "workspaceStorage", cache)
    parents = {child: header["id"] for header in headers for child in header["children"]}
    parents |= {header["id"]: header["parent"] for header in headers if header["parent"]}

    def as_member(header: Record, head: str) -> Record:
        folder = header["cwd"] or listed.get(header["id"]) or listed.get(header["workspace"], "")
        return header | {"id": head, "thread": header["id"] if parents.get(header["id"]) else "", "cwd": folder}

    in_order = sorted(headers, key=lambda header: (header["id"] in parents, header["started"]))
    return [[as_member(one, head) for one in family] for head, family in by_family(in_order, parents).items()]


def _composer_headers(path: Path) -> list[Record]:
    headers = []
    with reading(path) as database:
        if not tables_of(database) >= EDITOR_TABLES:
            return []
        indexed = _composer_index(database)
        for key, value in database.execute(f"SELECT key, value {KEY_RANGE}", ("composerData",)):
            own_id, saved = key.partition(":")[2], parse_json(value or "")
            with contextlib.suppress(*WRONG_SHAPE):  # the editor leaves empty rows behind
                if saved.get("fullConversationHeadersOnly") or saved.get("conversation") or saved.get("headerLog"):
                    headers.append(_composer_header(own_id, indexed.get(own_id, {}) | saved, len(value)))
    return headers


def _composer_header(own_id: str, composer: Record, length: int) -> Record:
    workspace = composer.get("workspaceIdentifier") or {}
    address = workspace.get("uri") or {}
    # A remote workspace's path is on another machine.
    is_local = address.get("scheme", "file") == "file" or str(address.get("authority")).startswith("wsl")
    repositories = [one.get("repoPath") for one in composer.get("trackedGitRepos") or ()]
    only_repository = repositories[0] if len(repositories) == 1 else ""
    folder = local_folder(address.get("fsPath")) or local_folder(address.get("path") or only_repository)
    return {
        "id": own_id,
        "parent": (composer.get("subagentInfo") or {}).get("parentComposerId"),
        "children": list(map(str, composer.get("subagentComposerIds") or ())),
        "cwd": folder if is_local else "",
        "workspace": str(workspace.get("id")),
        "started": utc(composer.get("createdAt")),
        "model": (composer.get("modelConfig") or {}).get("modelName"),
        "stamp": f"{composer.get('lastUpdatedAt')} {length}",
    }


def _composer_index(database: sqlite3.Connection) -> dict[str, Record]:
    """The editor's list of sessions, which has moved twice. Some versions name the workspace only there."""
    tables = tables_of(database)
    found: list[Any] = []
    if "ItemTable" in tables:
        query = "SELECT value FROM ItemTable WHERE key IN ('composer.composerData', 'composer.composerHeaders')"
        for (value,) in database.execute(query):
            listing = parse_json(value or "") or {}
            found += listing.get("allComposers") or []
            found += [{"composerId": one} for one in listing.get("selectedComposerIds") or ()]
    if "composerHeaders" in tables:
        found += [parse_json(value or "") for (value,) in database.execute("SELECT value FROM composerHeaders")]
    return {one["composerId"]: one for one in found if isinstance(one, dict) and "composerId" in one}


def _workspace_folders(storage: Path, cache: DiscoveryCache) -> dict[str, str]:
    """The folder of each workspace, and of each session that a workspace's own database lists."""

    def listed_in(path: Path) -> list[str]:
        with contextlib.suppress(OSError, UnreadableLog), reading(path) as database:
            return list(_composer_index(database))
        return []

    folders: dict[str, str] = {}
    for workspace in entries(storage):
        if folder := local_folder(json_object(Path(workspace.path, "workspace.json")).get("folder")):
            path = Path(workspace.path, "state.vscdb")
            listed = cache.get(f"listed {path}", database_stamp(path), partial(listed_in, path))
            folders |= dict.fromkeys([workspace.name, *listed], folder)
    return folders


def _composer_logs(path: Path, family: list[Record]) -> list[Log]:
    logs: list[Log] = []
    with reading(path) as database:
        for header in family:
            own_id = header["thread"] or header["id"]
            # Cursor replaces a row to change it, which gives it a new number.
            bubbles = database.execute(f"SELECT count(*), max(rowid) {KEY_RANGE}", (f"bubbleId:{own_id}",)).fetchone()
            stamp = f"{header['stamp']} {bubbles} {header['cwd']}"
            logs.append(EmbeddedLog(path / own_id, stamp, json_lines(_composer_records, path, own_id, header)))
    return logs


def _composer_records(path: Path, own_id: str, header: Record) -> Iterator[Any]:
    yield {HEADER: header}
    with reading(path) as database:
        composer = _value(database, f"composerData:{own_id}")
        yield from ({"bubbleId": "", **bubble} for bubble in composer.get("conversation") or ())
        for listed in composer.get("fullConversationHeadersOnly") or _paged_headers(database, own_id, composer):
            bubble = _value(database, f"bubbleId:{own_id}:{listed['bubbleId']}")
            yield listed | bubble if isinstance(bubble, dict) else None


def _paged_headers(database: sqlite3.Connection, own_id: str, composer: Record) -> Iterator[Record]:
    """Pages beyond the stated count are left over from before a rewind."""
    for page in range((composer.get("headerLog") or {}).get("chunkCount", 0)):
        listed = _value(database, f"composerConvHeaders:{own_id}:{page:06}")
        if not listed:
            return
        yield from listed


def _value(database: sqlite3.Connection, key: str) -> Any:
    row = database.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
    return parse_json(row[0]) if row and row[0] else None
