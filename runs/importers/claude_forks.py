"""Where a Claude Code session came from, and which records a sub-agent's file repeats from its parent's."""

import re
from itertools import islice
from pathlib import Path

from agentlint.runs.importers.relatives import records_in
from agentlint.runs.logs.logfile import HEAD_RECORDS, Record
from agentlint.runs.transcript import text_of

UUID_LENGTH = 36
MAX_ANCESTORS = 100
SUMMARISED_SESSION = re.compile(r"full transcript at: .{0,1000}?([\w-]{36})\.jsonl")


def origin_of(first: Record, path: Path) -> str:
    """A mark of the message that opened the conversation. Forks copy it, unless it has been summarised away."""
    for _ in range(MAX_ANCESTORS):
        summarised = first.get("isCompactSummary") and SUMMARISED_SESSION.search(text_of(first["message"]))
        parent = summarised[1] if summarised else first.get("forkedFrom", {}).get("sessionId")
        earlier = _first_message(_log_of(parent, path.parent))
        if not earlier or earlier == first:
            break
        first = earlier
    name = first.get("forkedFrom", {}).get("messageUuid") or first.get("uuid") or ""
    return f"{name} {first.get('timestamp')} {text_of(first['message'])}" if len(name) == UUID_LENGTH else ""


def replayed_by(first: Record, path: Path) -> set[str]:
    """The ids of the parent's records, if `path` is a sub-agent's file that opens with a copy of them."""
    if not path.name.startswith("agent-"):
        return set()
    folder = path.parent.parent.parent if path.parent.name == "subagents" else path.parent
    parent = _log_of(first.get("sessionId"), folder)
    opening = _first_message(parent)
    if not opening or not (first.get("isCompactSummary") or first.get("uuid") == opening.get("uuid")):
        return set()
    names = (str(record.get("uuid")) for record in records_in(parent) if not record.get("isSidechain"))
    return {name for name in names if len(name) == UUID_LENGTH}


def _log_of(session: object, folder: Path) -> Path | None:
    return folder / f"{session}.jsonl" if session and re.fullmatch(r"[\w-]{1,100}", str(session)) else None


def _first_message(path: Path | None) -> Record | None:
    head = islice(records_in(path), HEAD_RECORDS)
    return next((record for record in head if record.get("type") in ("user", "assistant")), None)
