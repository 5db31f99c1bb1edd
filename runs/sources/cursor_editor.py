"""The sessions in the Cursor editor's database, which calls them composers."""

import contextlib
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from agentlint.runs.importers.cursor import HEADER
from agentlint.runs.logs.logfile import WRONG_SHAPE, EmbeddedLog, Record, UnreadableLog, parse_json
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.database import database_stamp, reading, tables_of
from agentlint.runs.sources.files import entries, json_object
from agentlint.runs.sources.found_session import FoundSession, Log, by_family, json_lines, local_folder
from agentlint.runs.transcript import utc

TABLES = frozenset({"cursorDiskKV"})
KEY_RANGE = "FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"


def sessions(path: Path, cache: DiscoveryCache) -> Iterator[FoundSession]:
    for family in _composer_families(path, cache):
        first, logs = family[0], partial(_composer_logs, path, family)
        yield FoundSession(first["id"], first["cwd"], logs, first["stamp"], started=first["started"])


def all_sessions(path: Path, cache: DiscoveryCache) -> list[Log]:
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
        if not tables_of(database) >= TABLES:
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
            logs.append(EmbeddedLog(path / own_id, stamp, partial(_open_composer, path, own_id, header)))
    return logs


def _open_composer(path: Path, own_id: str, header: Record) -> IO[bytes]:
    def records() -> Iterator[Any]:
        yield {HEADER: header}
        with reading(path) as database:
            composer = _value(database, f"composerData:{own_id}")
            yield from ({"bubbleId": "", **bubble} for bubble in composer.get("conversation") or ())
            for listed in composer.get("fullConversationHeadersOnly") or _paged_headers(database, own_id, composer):
                bubble = _value(database, f"bubbleId:{own_id}:{listed['bubbleId']}")
                yield listed | bubble if isinstance(bubble, dict) else None

    return json_lines(records())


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
