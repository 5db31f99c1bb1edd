"""The committed record of which lines agentlint wrote, and on what evidence.

It is how a hand edit is told from a learned line, and how a teammate without the logs knows to leave a line alone.
Its text is never copied into guidance, so a tampered ledger cannot add a line.
"""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentlint.base.json_toml import load_json
from agentlint.lint.archive.record import as_path
from agentlint.lint.editing.data_folders import is_private
from agentlint.lint.editing.writer import Writer, drop_unused_attributes, merge_by_union
from agentlint.lint.markdown.lines import BOM, split_lines
from agentlint.lint.repo.repository import UnreadableFile
from agentlint.regenerate.lessons.learn import advice_in
from agentlint.regenerate.lessons.lesson import Lesson, LessonClaim
from agentlint.runs.fingerprints import digest
from agentlint.runs.store.folder import STORE, make_private

LOCATION = ".agentlint/learned.jsonl"
PRIVATE_LOCATION = f"{STORE}/learned.jsonl"  # for guidance that git ignores
VERSION = 2  # 1 had no dropped drafts, and no lines that a model proposed
MAX_LINES = 500  # for one file: those in its section, and all that the user has ever deleted from it
CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


class LedgerLine(NamedTuple):
    text: str
    claim: LessonClaim
    runs: int  # 0 while it is being written or taken out: if it is then missing, the user did not delete it
    score: int
    last_seen: str

    @classmethod
    def of(cls, lesson: Lesson) -> "LedgerLine":
        return cls(lesson.text, lesson.claim, len(lesson.evidence), lesson.score, lesson.last_seen)


@dataclass
class FileLedger:
    lines: list[LedgerLine] = field(default_factory=list)
    preface: str | None = None  # for a file that agentlint created, the text above the section
    padding: int = 0  # line breaks that were added above the section
    dropped: set[str] = field(default_factory=set)  # digests of the topics that proposals replaced or turned down


Ledger = dict[str, FileLedger]


def topic_digest(claim: LessonClaim) -> str:
    return digest(json.dumps(claim.topic))[:12]


def read_ledger(writer: Writer) -> Ledger:
    """The records of every guidance file. Both sides of a merge conflict are read, since records are independent."""
    ledger: Ledger = {}
    for location in (LOCATION, PRIVATE_LOCATION):
        for number, text in enumerate(split_lines((writer.read(location) or "").removeprefix(BOM)), 1):
            try:
                if text.strip() and not text.startswith(CONFLICT_MARKERS):
                    _add_record(ledger, load_json(text), location)
            except (ValueError, LookupError, TypeError, OverflowError) as error:
                cause = f"it has no {error}" if isinstance(error, KeyError) else error
                raise UnreadableFile(location, f"line {number} is not a record of a learned line: {cause}") from error
    return ledger


def write_ledger(writer: Writer, ledger: Ledger) -> None:
    private = {path: file_ledger for path, file_ledger in ledger.items() if is_private(writer.repository, path)}
    shared = {path: file_ledger for path, file_ledger in ledger.items() if path not in private}
    if private and not writer.dry_run:
        make_private(writer.repository.root / writer.repository.real_path(STORE))
    _write_records(writer, PRIVATE_LOCATION, private)
    _write_records(writer, LOCATION, shared)
    if shared:
        merge_by_union(writer)
    else:
        drop_unused_attributes(writer)


def _write_records(writer: Writer, location: str, ledger: Ledger) -> None:
    records: list[dict[str, Any]] = [{"version": VERSION}]
    for path, file_ledger in sorted(ledger.items()):
        records.append({"file": path, "preface": file_ledger.preface, "padding": file_ledger.padding})
        records += ({"file": path, **line._asdict()} for line in sorted(file_ledger.lines, key=lambda line: line.text))
        records += ({"file": path, "dropped": topic} for topic in sorted(file_ledger.dropped))
    text = "".join(json.dumps(record) + "\n" for record in records) if ledger else None
    if text is None or text != (writer.read(location) or "").replace("\r\n", "\n"):
        writer.write(location, text)


def _add_record(ledger: Ledger, record: dict[str, Any], location: str) -> None:
    if "version" in record:
        if record["version"] not in range(1, VERSION + 1):
            raise UnreadableFile(location, f"is in format {record['version']!r}; upgrade agentlint to read it")
        return
    file_ledger = ledger.setdefault(as_path(str(record["file"])), FileLedger())
    if "dropped" in record:
        file_ledger.dropped.add(str(record["dropped"]))
        return
    if "text" not in record:
        preface = record["preface"]
        file_ledger.preface = None if preface is None else str(preface)
        file_ledger.padding = int(record["padding"])
        return
    kind, folder, subject, remedy, elsewhere = record["claim"]
    claim = LessonClaim(
        str(kind),
        str(folder),
        tuple(map(str, subject)),
        tuple(map(str, remedy)),
        None if elsewhere is None else str(elsewhere),
    )
    if not (claim.subject and str(record["text"]).strip()):
        raise ValueError("its claim or its text is empty")
    if not all(command for _, command in advice_in(claim)):
        raise ValueError("it advises an empty command")
    line = LedgerLine(str(record["text"]), claim, int(record["runs"]), int(record["score"]), str(record["last_seen"]))
    if len(file_ledger.lines) > MAX_LINES:
        raise UnreadableFile(location, f"has more than the limit of {MAX_LINES} lines for {record['file']}")
    twins = [other for other in file_ledger.lines if other.text == line.text]
    file_ledger.lines = [other for other in file_ledger.lines if other not in twins]
    file_ledger.lines.append(max([line, *twins], key=lambda one: (one.runs, one.last_seen)))
