"""The sessions of agents that write one file for each: Claude Code, Codex, Copilot CLI and Gemini CLI."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from agentlint.runs.logs.locate import STATED_FOLDER, logs_under
from agentlint.runs.logs.logfile import WRONG_SHAPE, Record, as_record, log_stem, records_in
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.checkouts import Checkouts
from agentlint.runs.sources.found_session import FoundSession, Log, commit_name, local_folder, remote_name, stamp_of
from agentlint.runs.transcript import utc

RECORDS_SEARCHED = 1000  # summaries and snapshots may come before the first record that names a folder
PATHS_TRIED = 200
LONGEST_PATH = 1000
JSON_LINES = (".jsonl", ".jsonl.gz", ".jsonl.zst")


def claude_sessions(home: Path, cache: DiscoveryCache) -> Iterator[FoundSession]:
    """A project's folder has had many spellings, all of them lossy, so only the logs are asked where they ran."""
    for project in entries(home / "projects"):
        found = entries(project.path)
        logs = [entry.path for entry in found if entry.name.endswith(JSON_LINES)]
        stems = {log_stem(os.path.basename(log)) for log in logs}
        for orphans in (entry for entry in found if entry.name not in stems and entry.is_dir()):
            logs += [str(log) for log in logs_under(Path(orphans.path)) if log.name.endswith(JSON_LINES)]
        headers = {log: _header(log, cache) for log in logs}
        # Sub-agents' logs once lay beside their parent's. Wherever they worked, they go where it goes.
        sub_agents: dict[str, list[str]] = {}
        for log in logs:
            if os.path.basename(log).startswith("agent-") and (parent := headers[log].get("id")) in stems:
                sub_agents.setdefault(str(parent), []).append(log)
                del headers[log]
        for log, header in headers.items():
            stem = log_stem(os.path.basename(log))
            yield _found(log, header | {"id": stem}, partial(_with_sub_agents, log, sub_agents.get(stem, [])))


def codex_sessions(home: Path, cache: DiscoveryCache) -> Iterator[FoundSession]:
    for name in ("sessions", "archived_sessions"):
        for log in map(str, logs_under(home / name)):
            yield _found(log, _header(log, cache))


def copilot_sessions(home: Path, cache: DiscoveryCache) -> Iterator[FoundSession]:
    for entry in entries(home / "session-state"):
        log = entry.path if entry.name.endswith(JSON_LINES) else os.path.join(entry.path, "events.jsonl")
        yield _found(log, _header(log, cache))


def gemini_sessions(home: Path, cache: DiscoveryCache, checkouts: Checkouts) -> Iterator[FoundSession]:
    """A project's folder is named in a marker or in a registry. An old one is known only by a hash of its path."""
    registry = json_object(home / "projects.json").get("projects")
    registered = {str(name): folder for folder, name in registry.items()} if isinstance(registry, dict) else {}
    for project in entries(home / "tmp"):
        logs = list(logs_under(Path(project.path, "chats")))
        folder = local_folder(_text(Path(project.path, ".project_root")).strip() or registered.get(project.name))
        if logs and not folder:
            folder = folder_behind(project.name, _sha256, logs, cache, checkouts)
        for log in logs if folder else ():
            # A sub-agent's log is in a folder named after its parent.
            session = log.parent.name if log.parent.name != "chats" else log_stem(log.name)
            header = _header(str(log), cache, "startTime")
            yield replace(_found(str(log), header), id=session, folder=folder)


def folder_behind(
    name: str, encode: Callable[[str], str], logs: list[Path], cache: DiscoveryCache, checkouts: Checkouts
) -> str:
    """The folder to which `encode` gave `name`: one that the logs' tool calls lie in, or else one that is near us."""
    for log in logs:
        if folder := cache.get(f"folder {log}", stamp_of(log), partial(_folder_in, log, name, encode)):
            return str(folder)
    return checkouts.folder_named(name, encode)


def entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


def json_object(file: Path) -> Record:
    return as_record(_text(file))


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return file.read_bytes().decode(errors="replace") if file.is_file() else ""
    return ""


def _sha256(folder: str) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


def _found(log: str, header: Record, logs: Callable[[], list[Log]] | None = None) -> FoundSession:
    fields = {"id": "", **header, "folder": local_folder(header.get("folder"))}
    return FoundSession(**fields, logs=logs or (lambda: [Path(log)]))


def _with_sub_agents(log: str, beside: list[str]) -> list[Log]:
    own_folder = Path(log).with_name(log_stem(os.path.basename(log)))
    below = [sub_agent for sub_agent in logs_under(own_folder) if sub_agent.name.endswith(JSON_LINES)]
    return [Path(log), *map(Path, beside), *below]


def _header(log: str, cache: DiscoveryCache, last_key: str = "") -> Record:
    """What a log states of its `FoundSession`. The search ends at its folder, or at a record with `last_key`."""

    def read() -> Record:
        header: Record = {"size": os.path.getsize(log) if os.path.isfile(log) else 0}
        for record in islice(records_in(Path(log)), RECORDS_SEARCHED):
            with contextlib.suppress(*WRONG_SHAPE):
                header = {name: text for name, text in _stated(record).items() if text} | header
            if "folder" in header or last_key in record:
                break
        return header

    stamp = stamp_of(log)
    return {**cache.get(log, stamp, read), "stamp": stamp}


def _stated(record: Record) -> dict[str, str]:
    body = record.get("payload") or record.get("data") or record
    context = body.get("context") or {}
    git = body.get("git") or {}
    folder = record.get("cwd") or body.get("cwd") or context.get("cwd")
    if not folder and body.get("role") == "user" and (told := STATED_FOLDER.search(str(body["content"]))):
        folder = told[1]
    remote = git.get("repository_url") or ""
    if context.get("repository"):
        remote = f"{context.get('repositoryHost') or 'github.com'}/{context['repository']}"
    return {
        "id": str(record.get("sessionId") or body.get("sessionId") or body.get("id") or ""),
        "folder": str(folder or ""),
        "started": utc(record.get("timestamp") or record.get("startTime")),
        "remote": remote_name(remote),
        "commit": commit_name(git.get("commit_hash") or context.get("headCommit")),
        "branch": str(record.get("gitBranch") or git.get("branch") or context.get("branch") or ""),
    }


def _folder_in(log: Path, name: str, encode: Callable[[str], str]) -> str:
    paths = (path for record in islice(records_in(log), RECORDS_SEARCHED) for path in _absolute_paths(record))
    for path in islice(paths, PATHS_TRIED):
        for end in re.finditer(r"(?<=.)(?:[/\\]|\Z)", path):
            if encode(path[: end.start()]) == name:
                return local_folder(path[: end.start()])
    return ""


def _absolute_paths(record: Record) -> Iterator[str]:
    values: list[Any] = [record]
    while values:
        value = values.pop()
        if isinstance(value, dict | list):
            values.extend(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str) and len(value) < LONGEST_PATH and os.path.isabs(value):
            yield value
