"""The archive's format: one JSON file for each time that passages left a guidance file, or that edits changed it.

So that branches merge, no two archivings share a name, and restoring an entry adds a marker beside its record
instead of rewriting it.
"""

import json
import os
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache, partial
from hashlib import sha256
from itertools import groupby
from typing import Any, NamedTuple

from agentlint.base.json_toml import load_json
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.editing.data_folders import MAX_FILE_BYTES, PRIVATE, SHARED, names_in
from agentlint.lint.editing.writer import Writer
from agentlint.lint.markdown.lines import MAX_LINES, is_blank, newline_of
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.plugin.guidance import GuidanceFile

VERSION = 3
READABLE_VERSIONS = (1, 2, 3)  # the first had no fixes and no markers, and the second no pages
PLAIN_FIELDS = {"path": str, "sequence": int, "archived_at": str, "newline": str, "left": str}  # stored as they are
MARKER_ENDING = ".restored"
BLANK = "."
PACKED_MARK = r"\.|#{0,6}[A-Za-z0-9_-]{4}"
RETIRED = "retired"  # the rule of a learned line that later runs disproved
SLIMMING_EDITS = ("loaded-twice", "heavy-import", "rule-scope", "skill-trigger", "unlinked-reference")
COPY, IMPORT, SCOPE, TRIGGERS, UNLINKED = SLIMMING_EDITS  # the rules of `slim`'s own edits


class Entry(NamedTuple):
    """Adjacent lines that were archived or moved together, or the lines that one fix replaced."""

    id: str
    rule: str
    reason: str
    section: str
    line: int  # where `text` began in the file as it then was
    text: list[str]  # the exact lines
    numbered: list[int]  # indexes into `text` of items whose siblings were renumbered
    replacement: list[str] | None = None  # of a fix: what it put in place of `text`, on `line` of the fixed file
    creates: tuple[tuple[str, str], ...] = ()  # of a fix: (path, text) of the files that came with it
    page: str = ""  # of a move: where the lines are, since `text` is empty
    length: int = 0  # of a move: how many they were

    @property
    def rows(self) -> range:
        """Its rows in the record's layout."""
        length = self.length or len(self.text if self.replacement is None else self.replacement)
        return range(self.line - 1, self.line - 1 + length)

    @property
    def first_line(self) -> int:
        """Where its first words stood."""
        return self.line + next((index for index, line in enumerate(self.text) if not is_blank(line)), 0)


class Page(NamedTuple):
    """How a page was made of a guidance file's lines."""

    path: str
    rows: list[int]  # for each line below its frontmatter, the row of the layout that it was, or -1
    raised: int  # by how many levels its headings were
    exact: dict[int, tuple[str, str]]  # by row: a line on the page and in the guidance, where no rule leads back
    has_pointer: bool


class Record(NamedTuple):
    """One file of the archive: all that one command took from, or fixed in, one guidance file."""

    location: str
    path: str
    sequence: int  # orders the records of one file
    archived_at: str
    newline: str
    left: str  # a digest of the text that the archiving left
    entries: list[Entry]
    layout: list[str]  # a fingerprint of each line that the file had: before an archiving, or after fixes
    markers: tuple[str, ...] = ()  # the locations of those for its restored entries, which `entries` lacks
    pages: tuple[Page, ...] = ()

    @property
    def holds_fixes(self) -> bool:
        return any(entry.replacement is not None for entry in self.entries[:1])

    def with_text(self, rows: Iterable[int]) -> list[int]:
        """Those of `rows` that are not blank in the layout."""
        return [row for row in rows if self.layout[row] != BLANK]


def digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="surrogatepass")).hexdigest()[:8]


def layout_of(file: GuidanceFile) -> list[str]:
    """A fingerprint, or *mark*, of each line. It survives new numbers, bullets and line endings.

    A heading's starts with its `#`s.
    """
    layout = list(map(_mark, file.lines))
    for passage in file.passages:
        if passage.kind == "heading":
            layout[passage.line - 1] = "#" * passage.level + layout[passage.line - 1]
    return layout


def rows_by_mark(layout: list[str]) -> dict[str, list[int]]:
    """The rows on which each line with text stands."""
    rows = defaultdict(list)
    for row, mark in enumerate(layout):
        if mark != BLANK:
            rows[mark].append(row)
    return rows


@lru_cache(maxsize=MAX_LINES)  # a file is laid out before and after each change
def _mark(line: str) -> str:
    return BLANK if is_blank(line) else digest(re.sub(r"^([ \t]*+)[*+] ", r"\1- ", without_number(line.rstrip())))[:6]


def new_record(
    folder: str, sequence: int, entries: list[Entry], *, before: GuidanceFile, after: GuidanceFile
) -> Record:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    stem = re.sub(r"[^a-z0-9]+", "-", before.path.lower())[-80:].strip("-")
    # From all that it holds: two branches write either the same bytes, or different files.
    location = f"{folder}/{stem}-{digest(before.path, before.text, sequence, now, entries)}.json"
    newline = newline_of(after.text, newline_of(before.text))
    laid_out = before if all(entry.replacement is None for entry in entries) else after
    return Record(location, before.path, sequence, now, newline, digest(after.text), entries, layout_of(laid_out))


def marker_of(record: Record, entry: Entry) -> str:
    """The location of the empty file which says that the entry has been restored."""
    return f"{record.location.removesuffix('.json')}.{entry.line}{MARKER_ENDING}"


def save(writer: Writer, record: Record) -> None:
    """Write the record, or delete it once it is empty."""
    for marker in record.markers:
        writer.write(marker, None)
    stored = {key: getattr(record, key) for key in PLAIN_FIELDS}
    lists = {"entries": [_as_json(entry) for entry in record.entries]}
    if record.pages:
        lists["pages"] = [_page_as_json(page) for page in record.pages]
    compact = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))
    parts = [compact({"version": VERSION, **stored})[:-1]]
    parts += (f'"{key}":[\n' + ",\n".join(map(compact, items)) + "]" for key, items in lists.items())
    text = ",\n".join([*parts, f'"layout":"{_packed(record.layout)}"}}\n'])
    # A file name that is not UTF-8 holds lone surrogates, which JSON can only spell as escapes.
    writer.write(record.location, text.encode(errors="backslashreplace").decode() if record.entries else None)


def read_records(repository: Repository) -> tuple[list[Record], list[UnreadableFile]]:
    """Every record, oldest first for each file, and the files that could not be read as one."""
    records, problems = [], []
    for folder in (SHARED, PRIVATE):
        locations = {f"{folder}/{name}" for name in names_in(repository, folder)}
        for location in sorted(one for one in locations if one.endswith(".json") and one.rpartition("/")[0] == folder):
            try:
                records.append(_less_restored(_read(repository, location), locations))
            except UnreadableFile as error:
                problems.append(error)
    return sorted(records, key=lambda record: (record.path, record.sequence)), problems


def sweep(writer: Writer) -> None:
    """Delete what a merge can leave: a record whose entries were all restored, and a marker with no record."""
    records, problems = read_records(writer.repository)
    for record in (record for record in records if not record.entries):
        save(writer, record)
    in_use = {marker for record in records for marker in record.markers}
    for name in names_in(writer.repository, SHARED) if not problems else ():
        if name.endswith(MARKER_ENDING) and f"{SHARED}/{name}" not in in_use:
            writer.write(f"{SHARED}/{name}", None)


def as_path(text: str) -> str:
    """`text`, if a file can have that name. JSON can spell others, which raise `ValueError`."""
    if b"\0" in os.fsencode(text):
        raise ValueError("its path holds a NUL")
    return text


def _less_restored(record: Record, locations: set[str]) -> Record:
    markers = [marker_of(record, entry) for entry in record.entries]
    entries = [entry for entry, marker in zip(record.entries, markers, strict=True) if marker not in locations]
    return record._replace(entries=entries, markers=tuple(marker for marker in markers if marker in locations))


def _as_json(entry: Entry) -> dict[str, Any]:
    fields = entry._asdict() | {"creates": dict(entry.creates)}
    return {key: value for key, value in fields.items() if value or (key == "replacement" and value is not None)}


def _page_as_json(page: Page) -> dict[str, Any]:
    runs = ([row for _, row in run] for _, run in groupby(enumerate(page.rows), key=lambda one: one[1] - one[0]))
    return page._asdict() | {"rows": [[run[0], len(run)] for run in runs]}


def _packed(layout: list[str]) -> str:
    """Four characters for each line with text."""
    marks = (one if one == BLANK else one[:-6] + urlsafe_b64encode(bytes.fromhex(one[-6:])).decode() for one in layout)
    return "".join(marks)


def _unpacked(text: str) -> list[str]:
    if "".join(marks := re.findall(PACKED_MARK, text)) != text:
        raise ValueError("'layout' is malformed")
    return [one if one == BLANK else one[:-4] + urlsafe_b64decode(one[-4:]).hex() for one in marks]


def _read(repository: Repository, location: str) -> Record:
    try:
        document = load_json(repository.read_text(location, MAX_FILE_BYTES))
        if (version := _field(document, "version", int)) not in READABLE_VERSIONS:
            raise UnreadableFile(location, f"is in archive format {version}; upgrade agentlint to read it")
        plain = {key: _field(document, key, kind) for key, kind in PLAIN_FIELDS.items()}
        entries = [_entry(entry) for entry in _field(document, "entries", list, dict)]
        layout = (str.split if version < 3 else _unpacked)(_field(document, "layout", str))
        pages = tuple(_page(page, len(layout)) for page in _field({"pages": []} | document, "pages", list, dict))
        record = Record(location, **plain, entries=entries, layout=layout, pages=pages)
        as_path(record.path)
        for entry in record.entries:
            marks = record.layout[entry.rows.start : entry.rows.stop] if entry.line > 0 else []
            is_a_fix = entry.replacement is not None
            if is_a_fix != record.holds_fixes:
                raise ValueError("it holds both fixes and passages")
            is_moved = entry.length > 0 and entry.page in {page.path for page in pages}
            if (is_a_fix and pages) or not (is_moved if pages else not (entry.page or entry.length)):
                raise ValueError(f"{entry.id} does not fit the record's pages")
            if len(marks) != len(entry.rows) or (not is_a_fix and BLANK * len(marks) == "".join(marks)):
                raise ValueError(f"the lines of {entry.id} do not fit the file that they came from")
            "".join([record.newline, *entry.text]).encode()  # JSON can spell what no file can hold
    except ValueError as error:
        raise UnreadableFile(location, f"is not an archive record: {error}") from error
    return record


def _entry(document: dict[str, Any]) -> Entry:
    empty = {"reason": "", "section": "", "text": [], "numbered": [], "creates": {}, "page": "", "length": 0}
    document = empty | document
    identifier, rule, reason, section = (_field(document, key, str) for key in ("id", "rule", "reason", "section"))
    line, text = _field(document, "line", int), _field(document, "text", list, str)
    entry = Entry(identifier, rule, reason, section, line, text, _field(document, "numbered", list, int))
    if "replacement" not in document:
        return entry._replace(page=_field(document, "page", str), length=_field(document, "length", int))
    creates = tuple((as_path(path), str(text)) for path, text in _field(document, "creates", dict).items())
    return entry._replace(replacement=_field(document, "replacement", list, str), creates=creates)


def _page(document: dict[str, Any], length: int) -> Page:
    runs, exact = _field(document, "rows", list, list), _field(document, "exact", dict)
    are_runs = all(list(map(type, run)) == [int, int] and run[0] >= -1 and sum(run) <= length for run in runs)
    are_pairs = all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in exact.values())
    if not (are_runs and are_pairs) or sum(size for _, size in runs) > 2 * MAX_LINES:
        raise ValueError("a page's lines are malformed")
    "".join(line for pair in exact.values() for line in pair).encode()
    rows = [row for start, size in runs for row in range(start, start + size)]
    path, raised = as_path(_field(document, "path", str)), _field(document, "raised", int)
    if not path.endswith((".md", ".mdc")):  # restoring reads it into guidance, and deletes it
        raise ValueError("a page is not Markdown")
    pairs = {int(row): (written, original) for row, (written, original) in exact.items()}
    return Page(path, rows, raised, pairs, _field(document, "has_pointer", bool))


def _field(document: object, key: str, kind: type, item_kind: type | None = None) -> Any:
    value: Any = document.get(key) if isinstance(document, dict) else None
    if not isinstance(value, kind) or (item_kind and not all(isinstance(item, item_kind) for item in value)):  # type: ignore[attr-defined]
        raise ValueError(f"'{key}' is missing or malformed")
    return value
