"""A session as discovery first sees it, and the helpers that each agent's source uses to describe one."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import orjson

from agentlint.runs.commands.tools import plain_path
from agentlint.runs.logs.logfile import EmbeddedLog, Record

Log = Path | EmbeddedLog

ADDRESS = re.compile(r"(?:\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]+@)?([^/:\\]{2,}):(?!//))(.+)")
COMMIT_NAME = re.compile(r"[0-9a-f]{7,64}")
DRIVE = re.compile(r"\A/([A-Za-z]):?(?=/)")


@dataclass(frozen=True, slots=True, eq=False)
class FoundSession:
    """A session in an agent's own folders, with what its header says. Its logs are not read yet."""

    id: str
    folder: str  # where it started
    logs: Callable[[], list[Log]]  # its own, then its sub-agents'
    stamp: str  # changes as it goes on
    size: int = 0  # of its log, in bytes
    started: str = ""  # ISO 8601, in UTC
    remote: str = ""  # as `remote_name` gives it
    commit: str = ""
    branch: str = ""


def remote_name(url: str) -> str:
    """`host/owner/name`, whichever protocol `url` uses, and without its credentials."""
    address = ADDRESS.fullmatch(url.strip())
    name = f"{address[1] or address[2]}/{address[3].lstrip('/')}" if address else url.strip()
    return name.rstrip("/").removesuffix(".git")


def commit_name(stated: object) -> str:
    """A stated commit, or nothing if it could not be one: a commit that the history lacks counts against a session."""
    return stated if isinstance(stated, str) and COMMIT_NAME.fullmatch(stated) else ""


def local_folder(stated: object) -> str:
    """A folder of this machine, from any spelling of it that agents use. Empty if it is none."""
    if not isinstance(stated, str) or "\0" in stated:
        return ""
    folder = plain_path(stated)
    if folder.startswith("vscode-remote://wsl"):  # the editor is on Windows, and the checkout in WSL
        folder = "/" + unquote(folder.split("/", 3)[-1])
    if os.name == "nt":
        folder = DRIVE.sub(r"\1:", folder)
    return os.path.normpath(folder) if os.path.isabs(folder) else ""


def stamp_of(*files: Path | str) -> str:
    """A text that changes when any of the files is written, made or removed."""
    stamps = []
    for file in files:
        try:
            status = os.stat(file)
            stamps.append(f"{status.st_size} {status.st_mtime_ns}")
        except OSError:
            stamps.append("-")
    return " ".join(stamps)


def by_family(sessions: Iterable[Record], parents: Mapping[str, str]) -> dict[str, list[Record]]:
    """Sessions, by the id of the one that started them at any depth. A parent must come before its children."""
    heads: dict[str, str] = {}
    families: dict[str, list[Record]] = {}
    for session in sessions:
        parent = parents.get(session["id"], "")
        head = heads[session["id"]] = heads.get(parent) or parent or session["id"]
        families.setdefault(head, []).append(session)
    return families


def json_lines(records: Callable[..., Iterable[Any]], *arguments: Any) -> Callable[[], IO[bytes]]:
    """An `EmbeddedLog`'s `open`, for what `records(*arguments)` gives."""
    return lambda: joined(orjson.dumps(record) + b"\n" for record in records(*arguments))


def joined(pieces: Iterable[bytes]) -> IO[bytes]:
    """A file that holds one piece in memory at a time."""
    return io.BufferedReader(_Pieces(iter(pieces)))


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._left = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._left:
            self._left = memoryview(b"")  # so that the last piece is freed before the next is made
            piece = next(self._pieces, None)
            if piece is None:
                return 0
            self._left = memoryview(piece)
        length = min(len(buffer), len(self._left))
        buffer[:length], self._left = self._left[:length], self._left[length:]
        return length
