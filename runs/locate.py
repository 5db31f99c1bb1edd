"""Finds logs: under the paths that the user names, or where agents keep those of one repository."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from agentlint.runs.logfile import COMPRESSED, SUFFIXES, WRONG_SHAPE, LogFile, UnreadableLog

NEVER_WALKED = frozenset({".git", ".agentlint", "node_modules", ".venv", "tool-results"})
RECORDS_SEARCHED = 1000  # summaries and snapshots may come before the first record that names a folder
CLAUDE_NAME_LIMIT = 200
STATED_FOLDER = re.compile(r"<cwd>([^<]+)</cwd>")  # as Codex tells the model


def logs_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # An OpenHands conversation's events are read through its state file.
        passed_over = NEVER_WALKED | {"events"} if "base_state.json" in names else NEVER_WALKED
        folders[:] = sorted(set(folders) - passed_over)
        for name in sorted(names):
            plain = os.path.splitext(name)[0] if name.lower().endswith(COMPRESSED) else name
            if plain.lower().endswith(SUFFIXES) and not name.endswith(".meta.json"):
                yield Path(parent, name)


def agent_folders() -> dict[str, Path]:
    home = Path.home()
    return {
        "claude-code": Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude"),
        "codex": Path(os.environ.get("CODEX_HOME") or home / ".codex"),
        "copilot-cli": Path(os.environ.get("COPILOT_HOME") or home / ".copilot"),
        "gemini-cli": Path(os.environ.get("GEMINI_CLI_HOME") or home) / ".gemini",
    }


def discover(checkouts: list[Path]) -> list[Path]:
    """The logs of sessions that ran in a repository, given its root and its other worktrees."""
    folders = agent_folders()
    candidates = list(_claude_logs(folders["claude-code"], checkouts))
    for name in ("sessions", "archived_sessions"):
        candidates += logs_under(folders["codex"] / name)
    candidates += sorted(folders["copilot-cli"].glob("session-state/*/events.jsonl"))
    found = [log for log in candidates if _is_within(_working_folder(log), checkouts)]
    return found + list(_gemini_logs(folders["gemini-cli"], checkouts))


def _claude_logs(home: Path, checkouts: list[Path]) -> Iterator[Path]:
    # The name is lossy (`app-old` and `app/old` share one), so it only narrows the search.
    names = tuple(re.sub(r"[^A-Za-z0-9]", "-", str(checkout))[:CLAUDE_NAME_LIMIT] for checkout in checkouts)
    for project in sorted(home.glob("projects/*")):
        if project.name.startswith(names):
            yield from (log for log in logs_under(project) if ".jsonl" in log.suffixes)


def _gemini_logs(home: Path, checkouts: list[Path]) -> Iterator[Path]:
    hashes = {hashlib.sha256(os.fsencode(checkout)).hexdigest() for checkout in checkouts}
    for project in sorted(home.glob("tmp/*")):
        marker = project / ".project_root"
        root = os.fsdecode(marker.read_bytes()).strip() if marker.is_file() else ""
        if project.name in hashes or _is_within(root, checkouts):
            yield from logs_under(project / "chats")


def _working_folder(path: Path) -> str:
    with contextlib.suppress(OSError, UnreadableLog, *WRONG_SHAPE), contextlib.closing(LogFile(path, 0)) as log:
        for record in islice(log.records(), RECORDS_SEARCHED):
            header = record.get("payload") or record.get("data", {}).get("context") or record
            if folder := record.get("cwd") or header.get("cwd"):
                return str(folder)
            if record.get("role") == "user" and (stated := STATED_FOLDER.search(str(record["content"]))):
                return stated[1]
    return ""


def _is_within(folder: str, checkouts: Iterable[Path]) -> bool:
    if not os.path.isabs(folder):
        return False
    real = Path(os.path.realpath(folder))
    return any(real.is_relative_to(checkout) for checkout in checkouts)
