"""Archiving and restoring on disk. Text is always written to its new home before it leaves the old one."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from agentlint.lint.archive import kept
from agentlint.lint.archive.cut import Cut, Piece
from agentlint.lint.archive.folders import folder_for
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.archive.record import RETIRED, Entry, Record, digest, layout_of, record_name, save
from agentlint.lint.discovery import kind_of
from agentlint.lint.lines import newline_of
from agentlint.lint.outline import outline_of
from agentlint.lint.parse import parse
from agentlint.lint.writer import Change, Writer
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile, Passage


class Reason(NamedTuple):
    rule: str
    text: str


class Archived(NamedTuple):
    record: Record
    entry: Entry


def archive(writer: Writer, cut: Cut, reasons: Mapping[int, Reason], records: list[Record]) -> list[Archived]:
    """Carry out `cut`. `reasons` is by passage position, and `records` is the archive as it stands."""
    file = cut.before
    if not cut.pieces:
        return []
    sequence = 1 + max((earlier.sequence for earlier in records if earlier.path == file.path), default=0)
    record = record_of(cut, reasons, folder_for(writer.repository, file.path), sequence)
    if put_back(cut.after, record, record.entries).text != file.text:
        raise AgentlintError(f"{file.path}: left as it is, because the edit could not be undone exactly")
    is_new = all(earlier.location != record.location for earlier in records)
    save(writer, record)
    try:
        writer.apply(Change(file.path, file.text, cut.after.text))
    except AgentlintError:
        if is_new and writer.read(file.path) == file.text:
            save(writer, record._replace(entries=[]))
        raise
    return [Archived(record, entry) for entry in record.entries]


def record_of(cut: Cut, reasons: Mapping[int, Reason], folder: str, sequence: int) -> Record:
    file = cut.before
    key = digest(file.path, file.text, *(piece.rows for piece in cut.pieces))
    return Record(
        location=f"{folder}/{record_name(file.path, key)}",
        path=file.path,
        sequence=sequence,
        archived_at=datetime.now(UTC).isoformat(timespec="seconds"),
        newline=newline_of(cut.after.text, newline_of(file.text)),
        left=digest(cut.after.text),
        entries=[_entry(cut, piece, digest(key, piece.rows), reasons) for piece in cut.pieces],
        layout=layout_of(file),
    )


def list_archived(records: list[Record]) -> list[Archived]:
    return [Archived(record, entry) for record in records for entry in record.entries]


def restorable(archived: list[Archived]) -> list[Archived]:
    """Learned lines that later runs disproved were never the user's, and come back only by id."""
    return [item for item in archived if item.entry.rule != RETIRED]


def find(archived: list[Archived], identifier: str) -> Archived:
    """The entry with this id, or with the only id that starts so."""
    matching = {item.entry.id: item for item in archived if identifier and item.entry.id.startswith(identifier.lower())}
    if len(matching) != 1:
        problem = "several archived passages have ids that start with" if matching else "no archived passage has the id"
        raise AgentlintError(f"{problem} '{identifier}'; `agentlint restore` lists them")
    return matching.popitem()[1]


def restore(writer: Writer, chosen: list[Archived], *, or_at_end: bool = False, into: str | None = None) -> None:
    """Put every entry back, or raise before anything is written."""
    originals: dict[str, str | None] = {}
    files: dict[str, GuidanceFile] = {}
    returned: list[kept.Placed] = []
    for record, entries in _by_record(chosen):
        path = writer.repository.real_path(into or record.path)
        if path not in files:
            originals[path] = writer.read(path)
            if originals[path] is None and not or_at_end:
                raise AgentlintError(
                    f"cannot restore to {path}: it no longer exists. Nothing was changed. "
                    "If it was renamed, add `--into NEW_PATH`; `--or-at-end` creates it again."
                )
            files[path] = parse(path, kind_of(path) or "instructions", originals[path] or "")
        files[path] = put_back(files[path], record, entries, or_at_end=or_at_end)
        returned += ((path, passage) for passage in _passages_of(files[path], record, entries))
    kept.update(writer, keep=returned)
    for path, file in files.items():
        writer.apply(Change(path, originals[path], file.text), undoes=True)
    discard(writer, chosen)


def discard(writer: Writer, chosen: list[Archived]) -> None:
    """Take entries out of the archive."""
    for record, entries in _by_record(chosen):
        unwanted = {entry.id for entry in entries}
        save(writer, record._replace(entries=[entry for entry in record.entries if entry.id not in unwanted]))


def _by_record(chosen: list[Archived]) -> Iterator[tuple[Record, list[Entry]]]:
    """Newest first, which is the order in which archivings are undone."""
    wanted = {(item.record.location, item.entry.id) for item in chosen}
    for record in sorted({item.record.location: item.record for item in chosen}.values(), key=lambda r: -r.sequence):
        yield record, [entry for entry in record.entries if (record.location, entry.id) in wanted]


def _passages_of(file: GuidanceFile, record: Record, entries: list[Entry]) -> list[Passage]:
    """The passages that read as the entries do, whether they have just come back or were back already."""
    marks = {record.layout[row] for entry in entries for row in entry.rows}
    layout = layout_of(file)
    return [passage for passage in file.passages if all(layout[row] in marks for row in passage.rows)]


def _entry(cut: Cut, piece: Piece, identifier: str, reasons: Mapping[int, Reason]) -> Entry:
    file, first = cut.before, piece.passages[0]
    given = Counter(reasons[passage.position] for passage in piece.passages if passage.position in reasons)
    reason = given.most_common(1)[0][0] if given else Reason("tidying", "Nothing was left for it to separate.")
    heading = first if first.kind == "heading" else outline_of(file).heading(first)
    numbered = [offset for offset, row in enumerate(piece.rows) if row in cut.numbered]
    text = file.lines[piece.rows.start : piece.rows.stop]
    return Entry(
        identifier, reason.rule, reason.text, heading.text if heading else "", piece.rows.start + 1, text, numbered
    )
