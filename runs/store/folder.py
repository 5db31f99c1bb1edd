"""The user's private folder in a repository, and the notes that hooks leave there when a session starts.

A hook must not wait for the store, so each note is a file of its own.
"""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

STORE = ".agentlint/runs"
VERSION = 1


class SessionStart(NamedTuple):
    commit: str
    guidance: str


def make_private(folder: Path) -> None:
    """Make a folder that only its owner can read, and that git ignores."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _create(folder / ".gitignore", "*\n")


def note_start(folder: Path, session: str, start: SessionStart) -> None:
    """Record how a session started. A session that is resumed keeps its first note."""
    make_private(folder)
    _create(_note(folder, session), json.dumps({"version": VERSION, **start._asdict()}))


def start_of(folder: Path, session: str) -> SessionStart | None:
    try:
        note = json.loads(_note(folder, session).read_bytes())
        return SessionStart(str(note["commit"]), str(note["guidance"])) if note["version"] == VERSION else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _note(folder: Path, session: str) -> Path:
    return folder / f"start-{hashlib.sha256(session.encode(errors='replace')).hexdigest()[:24]}.json"


def _create(file: Path, text: str) -> None:
    """An empty one is what a crash or a full disk left of an earlier try."""
    with contextlib.suppress(FileNotFoundError):
        if file.lstat().st_size == 0:
            file.unlink()
    with contextlib.suppress(FileExistsError), file.open("x") as created:
        created.write(text)
