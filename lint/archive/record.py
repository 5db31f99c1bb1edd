"""The archive's format: one JSON file for each time that passages left a guidance file."""

import json
import os
import re
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from agentlint.lint.archive.folders import MAX_FILE_BYTES, archive_folders, write_to_archive
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.lines import MAX_LINES, is_blank
from agentlint.lint.repository import Repository, UnreadableFile
from agentlint.lint.writer import Writer
from agentlint.plugin.documents import load_json
from agentlint.plugin.guidance import GuidanceFile

VERSION = 1
BLANK = "."
RETIRED = "retired"  # the rule of a learned line that later runs disproved


class Entry(NamedTuple):
    id: str
    rule: str
    reason: str
    section: str
    line: int  # where `text` began in the file as it then was
    text: list[str]  # the exact lines
    numbered: list[int]  # indexes into `text` of items whose siblings were renumbered

    @property
    def rows(self) -> range:
        return range(self.line - 1, self.line - 1 + len(self.text))

    @property
    def first_line(self) -> int:
        """Where its first words stood."""
        return self.line + next((index for index, line in enumerate(self.text) if not is_blank(line)), 0)


class Record(NamedTuple):
    location: str
    path: str
    sequence: int  # orders the records of one file
    archived_at: str
    newline: str
    left: str  # a digest of the text that the archiving left
    entries: list[Entry]
    layout: list[str]  # a fingerprint of each line that the file had


def digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="surrogatepass")).hexdigest()[:8]


def layout_of(file: GuidanceFile) -> list[str]:
    """Fingerprints that survive new numbers, bullets and line endings. A heading's starts with its `#`s."""
    layout = list(map(_mark, file.lines))
    for passage in file.passages:
        if passage.kind == "heading":
            layout[passage.line - 1] = "#" * passage.level + layout[passage.line - 1]
    return layout


@lru_cache(maxsize=MAX_LINES)  # a file is laid out before and after each change
def _mark(line: str) -> str:
    return BLANK if is_blank(line) else digest(re.sub(r"^([ \t]*+)[*+] ", r"\1- ", without_number(line.rstrip())))[:6]


def record_name(path: str, key: str) -> str:
    return f"{re.sub(r'[^a-z0-9]+', '-', path.lower())[-80:].strip('-')}-{key}.json"


def save(writer: Writer, record: Record) -> None:
    """Write the record, or delete it once it is empty."""
    document = {
        "version": VERSION,
        "path": record.path,
        "sequence": record.sequence,
        "archived_at": record.archived_at,
        "newline": record.newline,
        "left": record.left,
        "entries": [entry._asdict() for entry in record.entries],
        "layout": " ".join(record.layout),
    }
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    # A file name that is not UTF-8 holds lone surrogates, which JSON can only spell as escapes.
    write_to_archive(
        writer, record.location, text.encode(errors="backslashreplace").decode() if record.entries else None
    )


def read_records(repository: Repository) -> tuple[list[Record], list[UnreadableFile]]:
    """Every record, oldest first for each file, and the files that could not be read as one."""
    records, problems = [], []
    for folder in archive_folders(repository):
        for name in sorted(name for name in os.listdir(repository.root / folder) if name.endswith(".json")):
            try:
                records.append(_read(repository, f"{folder}/{name}"))
            except UnreadableFile as error:
                problems.append(error)
    return sorted(records, key=lambda record: (record.path, record.sequence)), problems


def as_path(text: str) -> str:
    """JSON can spell what no file can be named. That raises `ValueError`."""
    if b"\0" in os.fsencode(text):
        raise ValueError("its path holds a NUL")
    return text


def _read(repository: Repository, location: str) -> Record:
    try:
        document = load_json(repository.read_text(location, MAX_FILE_BYTES))
        if _field(document, "version", int) != VERSION:
            raise UnreadableFile(location, f"is in archive format {document['version']}; upgrade agentlint to read it")
        record = Record(
            location,
            as_path(_field(document, "path", str)),
            _field(document, "sequence", int),
            _field(document, "archived_at", str),
            _field(document, "newline", str),
            _field(document, "left", str),
            [_entry(entry) for entry in _field(document, "entries", list, dict)],
            _field(document, "layout", str).split(),
        )
        for entry in record.entries:
            marks = record.layout[entry.rows.start : entry.rows.stop] if entry.line > 0 else []
            if len(marks) != len(entry.text) or BLANK * len(marks) == "".join(marks):
                raise ValueError(f"the lines of {entry.id} do not fit the file that they came from")
            "".join([record.newline, *entry.text]).encode()  # JSON can spell what no file can hold
    except ValueError as error:
        raise UnreadableFile(location, f"is not an archive record: {error}") from error
    return record


def _entry(document: dict[str, Any]) -> Entry:
    identifier, rule, reason, section = (_field(document, key, str) for key in ("id", "rule", "reason", "section"))
    line, text = _field(document, "line", int), _field(document, "text", list, str)
    return Entry(identifier, rule, reason, section, line, text, _field(document, "numbered", list, int))


def _field(document: object, key: str, kind: type, item_kind: type | None = None) -> Any:
    value: Any = document.get(key) if isinstance(document, dict) else None
    if not isinstance(value, kind) or (item_kind and not all(isinstance(item, item_kind) for item in value)):  # type: ignore[attr-defined]
        raise ValueError(f"'{key}' is missing or malformed")
    return value
