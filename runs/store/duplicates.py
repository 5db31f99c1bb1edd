"""Decides whether a run that is being saved is a conversation that the store has, and which copy to keep."""

from typing import Any, NamedTuple

from agentlint.plugin.run import Run
from agentlint.runs.fingerprints import OPENING, overlap

UNIQUE_ID_LENGTH = 20


class Reading(NamedTuple):
    """Where a run that is being saved comes from. The default suits a run that has no log."""

    reader: str = ""
    log: str = ""  # a digest of the log's path and stamp
    size: int = 0  # of the log, in bytes
    earlier_id: str = ""  # that this run of the log was kept under
    # If the log is as it was when last read, the share of a run's marks that shows it to be the one stored from there.
    least_overlap: float | None = None


class StoredPart(NamedTuple):
    """What the store has of a main conversation or a sub-agent's log, less its steps."""

    facts: dict[str, Any]
    length: int
    content: str  # a digest of the steps and tools
    reader: str
    size: int
    marks: str


def is_same_conversation(run: Run, marks: str, old: StoredPart, reading: Reading) -> bool:
    """Whether a run is the stored one.

    Another file must be a shorter or longer copy. The same file may have been rewound, or be read better now.
    """
    is_same_file = old.facts["source"] == run.source
    began_together = bool(run.started) and run.started == old.facts["started"]
    if is_same_file and began_together and run.origin == old.facts["origin"]:
        return True
    length = min(len(old.marks), len(marks), OPENING if is_same_file else len(marks))
    if old.marks[:length] == marks[:length]:
        return True
    # Marks differ where another reader or another program's redaction has changed the text.
    if old.reader != reading.reader and is_same_file and reading.least_overlap is not None:
        return overlap(old.marks, marks) >= reading.least_overlap
    if is_same_file:
        return old.reader != reading.reader and (began_together or overlap(old.marks, marks) > 0.5)
    is_unique = len(run.id) >= UNIQUE_ID_LENGTH and run.agent == old.facts["agent"]
    may_differ = (began_together and is_unique) or (
        old.reader != reading.reader and run.started == old.facts["started"]
    )
    return may_differ and overlap(old.marks, marks) > 0.5


def should_replace(run: Run, old: StoredPart, reading: Reading) -> bool:
    """Whether a reading of a conversation should take the stored one's place."""
    is_same_file = old.facts["source"] == run.source
    if old.reader != reading.reader and reading.size >= old.size:
        return True  # today's reader may leave out what an earlier one kept
    if len(run.steps) != old.length:
        return len(run.steps) > old.length
    # A copy that is no smaller may have the last call's result.
    return (
        is_same_file or reading.size > old.size or not reading.reader or run.consent not in ("", old.facts["consent"])
    )
