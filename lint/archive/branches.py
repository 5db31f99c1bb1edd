"""Reconciles the records of one file that were made on different branches, and may hold the same lines."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import groupby, product
from operator import attrgetter
from typing import NamedTuple

from agentlint.lint.archive.cut import stretches
from agentlint.lint.archive.put_back import Placement
from agentlint.lint.archive.record import BLANK, Entry, Record, layout_of, rows_by_mark
from agentlint.plugin.guidance import GuidanceFile

BY_LINE = attrgetter("line")


class PendingRestore(NamedTuple):
    record: Record
    entries: list[Entry]


class _Line(NamedTuple):
    text: str
    is_numbered: bool  # its series was renumbered when it left


def on_common_text(file: GuidanceFile, undoings: list[PendingRestore]) -> PendingRestore | None:
    """The restores merged into one, if the file is a text that one was cut from, less only lines that they hold.

    After a fork the file may also have gained lines.
    """
    held: dict[str, _Line] = {}  # by mark
    most, total = Counter[str](), Counter[str]()
    for record, entries in undoings:
        lines = [(record.layout[row], line) for entry in entries for row, line in _lines_of(entry).items()]
        for mark, line in lines:
            held[mark] = _Line(line.text, line.is_numbered or held.get(mark, line).is_numbered)
        counts = Counter(mark for mark, _ in lines if mark != BLANK)
        most, total = most | counts, total + counts
    present = layout_of(file)
    is_fork = len({record.sequence for record, _ in undoings}) < len(undoings)
    for is_exact, (record, entries) in product((True, False) if is_fork else (True,), reversed(undoings)):
        own = {row: line for entry in entries for row, line in _lines_of(entry).items()}
        missing = (_rows_missing if is_exact else _text_missing)(record.layout, present, own)
        if missing is None or not most <= Counter(record.layout):
            continue
        if Counter(record.layout[row] for row in record.with_text(missing)) <= total:
            whole = [_entry_for(rows, record, own, held) for rows in stretches(missing)]
            if all("".join(entry.text).strip() for entry in whole):  # or else the user has deleted a blank line
                return PendingRestore(record._replace(entries=whole), whole)
    return None


def as_one(group: list[PendingRestore]) -> PendingRestore:
    """Records that were cut from the same text, as if one command had cut it all."""
    if len(group) == 1:
        return group[0]
    taken: set[int] = set()

    def distinct(entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in sorted(entries, key=lambda entry: -len(entry.text)):
            yield from _remainder(entry, taken)
            taken.update(entry.rows)

    wanted = sorted(distinct(entry for _, entries in group for entry in entries), key=BY_LINE)
    staying = list(distinct(entry for record, _ in group for entry in record.entries))
    return PendingRestore(group[0].record._replace(entries=sorted(wanted + staying, key=BY_LINE)), wanted)


def without_doubles(
    file: GuidanceFile, undoing: PendingRestore, others: list[Record], to_come: list[PendingRestore]
) -> PendingRestore:
    """The restore less the lines that one of the `others` has put back, and what a larger entry `to_come` will."""
    record = undoing.record
    others = [other for other in others if other.entries != record.entries or other.location != record.location]
    twins = {other.location: _twin_rows(record, other) for other in others}
    holders: dict[int, list[tuple[str, int]]] = defaultdict(list)  # the other entries that hold each of our rows
    for other in others:
        for entry in other.entries:
            for row in filter(twins[other.location].__contains__, entry.rows):
                holders[twins[other.location][row]].append((other.location, entry.line))
    if not holders:
        return undoing
    wanted = [entry for entry in undoing.entries if not any(_will_bring(later, record, entry) for later in to_come)]
    shares = [(entry, _shares(record, entry, holders)) for entry in wanted]
    placement, counts = Placement(file, record), Counter(layout_of(file))
    once = {mark for mark, count in Counter(record.layout).items() if count == counts[mark] == 1}

    def is_back(rows: range) -> bool:
        marks = {record.layout[row] for row in rows} - {BLANK}
        return placement.share_already_back(rows) == 1 or (marks <= once and not holders.keys().isdisjoint(rows))

    entries: list[Entry] = []
    for entry, parts in shares:
        back = [rows for rows in parts if is_back(rows)]
        gone = {row for rows in back for row in rows}
        if gone:  # the blank lines around the entry stayed with that part
            written = record.with_text(entry.rows)
            gone.update(row for row in entry.rows if not written[0] <= row <= written[-1])
        entries += _remainder(entry, gone)
    unwanted = [entry for entry in record.entries if entry not in wanted]
    return PendingRestore(record._replace(entries=sorted(entries + unwanted, key=BY_LINE)), entries)


def _lines_of(entry: Entry) -> dict[int, _Line]:
    numbered = set(entry.numbered)
    return {entry.rows.start + offset: _Line(text, offset in numbered) for offset, text in enumerate(entry.text)}


def _entry_for(rows: list[int], record: Record, own: dict[int, _Line], held: dict[str, _Line]) -> Entry:
    lines = [held.get(record.layout[row], _Line(record.newline, False)) for row in rows]
    text = [own.get(row, line).text for row, line in zip(rows, lines, strict=True)]
    numbered = [offset for offset, line in enumerate(lines) if line.is_numbered]
    return record.entries[0]._replace(line=rows[0] + 1, text=text, numbered=numbered)


def _text_missing(layout: list[str], present: list[str], archived: Container[int]) -> list[int] | None:
    """As `_rows_missing`, but new lines and blank ones do not count. A gap between missing lines is missing too."""
    written, known = [row for row, mark in enumerate(layout) if mark != BLANK], set(layout) - {BLANK}
    places = {place for place, row in enumerate(written) if row in archived}
    missing = _rows_missing([layout[row] for row in written], [mark for mark in present if mark in known], places)
    if missing is None:
        return None
    return [row for stretch in stretches(missing) for row in range(written[stretch[0]], written[stretch[-1]] + 1)]


def _rows_missing(layout: list[str], present: list[str], archived: Container[int]) -> list[int] | None:
    """What must go from `layout` to leave `present`, if that can be done. Of equal lines, an archived one goes."""
    spare = Counter(layout) - Counter(present)
    for prefers_archived in (True, False):
        left, missing, position = spare.copy(), [], 0
        for row, mark in enumerate(layout):
            is_taken = prefers_archived and row in archived and left[mark] > 0
            if present[position : position + 1] == [mark] and not is_taken:
                position += 1
            else:
                left[mark] -= 1
                missing.append(row)
        if position == len(present):
            return missing
    return None


def _remainder(entry: Entry, gone: Container[int]) -> Iterator[Entry]:
    """Each stretch of the entry's text that is not on the rows `gone`."""
    for is_gone, stretch in groupby(entry.rows, key=gone.__contains__):
        offsets = [row - entry.rows.start for row in stretch]
        text = entry.text[offsets[0] : offsets[-1] + 1]
        if not is_gone and "".join(text).strip():
            numbered = [offset - offsets[0] for offset in entry.numbered if offsets[0] <= offset <= offsets[-1]]
            yield entry._replace(line=entry.line + offsets[0], text=text, numbered=numbered)


def _twin_rows(ours: Record, theirs: Record) -> dict[int, int]:
    """Our row for each of theirs that is the same line. One that the file had more often then may be another."""
    our_rows, their_rows = rows_by_mark(ours.layout), rows_by_mark(theirs.layout)
    matched = (mark for mark, rows in their_rows.items() if len(rows) == len(our_rows.get(mark, ())))
    return {row: twin for mark in matched for row, twin in zip(their_rows[mark], our_rows[mark], strict=True)}


def _will_bring(later: PendingRestore, record: Record, entry: Entry) -> bool:
    ours = _marks(record, entry)
    larger = [one for one in later.entries if ours in (theirs := _marks(later.record, one)) and ours != theirs]
    twins = _twin_rows(record, later.record) if larger else {}
    return any(twins.get(row, -1) in entry.rows for one in larger for row in one.rows)


def _marks(record: Record, entry: Entry) -> str:
    return "".join(f" {record.layout[row]} " for row in record.with_text(entry.rows))


def _shares(record: Record, entry: Entry, holders: dict[int, list[tuple[str, int]]]) -> list[range]:
    """The entry's rows, cut wherever another entry's share of them starts or ends."""
    written = record.with_text(entry.rows)
    starts = [next(rows) for _, rows in groupby(written, key=holders.get)]
    edges = [entry.rows.start, *starts[1:], entry.rows.stop]
    return list(map(range, edges, edges[1:]))
