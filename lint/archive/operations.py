"""Archiving and restoring on disk. Text is always written to its new home before it leaves the old one."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from agentlint.lint.archive import kept
from agentlint.lint.archive.branches import PendingRestore, as_one, on_common_text, without_doubles
from agentlint.lint.archive.cut import Cut, Piece, with_lines
from agentlint.lint.archive.moves import Move, last_committed, moved_back, record_of_move
from agentlint.lint.archive.put_back import put_back, undo_fixes
from agentlint.lint.archive.record import (
    RETIRED,
    SLIMMING_EDITS,
    Entry,
    Record,
    digest,
    layout_of,
    marker_of,
    new_record,
    read_records,
    save,
    sweep,
)
from agentlint.lint.discovery import MARKDOWN, kind_of
from agentlint.lint.editing.data_folders import folder_for
from agentlint.lint.editing.obstacles import is_own
from agentlint.lint.editing.second_reading import reads_as
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import parse
from agentlint.lint.markdown.pointers import pointers_to
from agentlint.lint.repo.repository import Repository, UnreadableFile, name_in
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile, Passage


class Reason(NamedTuple):
    rule: str
    text: str


class Hunk(NamedTuple):
    """New lines for some rows of a file."""

    rows: range
    lines: list[str]
    reason: Reason
    creates: tuple[tuple[str, str], ...] = ()  # (path, text) of files that come with it


class Archived(NamedTuple):
    record: Record
    entry: Entry


class Restoration(NamedTuple):
    restored: list[Archived]
    superseded: list[Archived]  # fixes whose lines have changed again, and moves whose page and pointer are gone
    failures: list[str]  # files that may not be written


class RestoreRun(NamedTuple):
    result: Restoration
    writer: Writer
    unreadable: list[UnreadableFile]


def archive(writer: Writer, cut: Cut, reasons: Mapping[int, Reason], records: list[Record]) -> list[Archived]:
    """Carry out `cut`. `reasons` is by passage position, and `records` is the archive as it stands."""
    file = cut.before
    if not cut.pieces:
        return []
    change = Change(file.path, file.text, cut.after.text)
    writer.require_writable(change)
    record = record_of(cut, reasons, folder_for(writer.repository, file.path), next_sequence(records, file.path))
    staying = set(range(len(file.lines))).difference(*(piece.rows for piece in cut.pieces))
    if not reads_as(cut.after, file, staying):
        raise AgentlintError(f"{file.path}: left as it is, because the edit would change how the rest reads")
    if put_back(cut.after, record, record.entries).text != file.text:
        raise AgentlintError(f"{file.path}: left as it is, because the edit could not be undone exactly")
    newest = (one for one in records if one.path == file.path and one.sequence == record.sequence - 1)
    if same := next((one for one in newest if one.entries == record.entries), None):  # as after a crash
        record = same
        writer.apply(change)
    else:
        apply_with_record(writer, record, [change])
    return [Archived(record, entry) for entry in record.entries]


def move(writer: Writer, planned: Move, records: list[Record]) -> list[Archived]:
    """Write the pages, and then take their text out of the guidance. A page that is there already must be the same."""
    file = planned.cut.before
    record = record_of_move(planned, folder_for(writer.repository, file.path), next_sequence(records, file.path))
    pages = [Change(page.path, writer.read(page.path), text) for page, text, _ in planned.pages]
    if taken := next((page.path for page in pages if page.before not in (None, page.after)), None):
        raise AgentlintError(f"{file.path}: left as it is, because {taken} is in the way")
    apply_with_record(writer, record, [*pages, Change(file.path, file.text, planned.after.text)])
    return [Archived(record, entry) for entry in record.entries]


def replace(
    writer: Writer, file: GuidanceFile, hunks: Sequence[Hunk], records: list[Record], identifier: str, folder: str
) -> list[Archived]:
    """Put new lines in place of old ones, which the record keeps."""
    lines: list[str] = []
    entries, copied = [], 0
    for rows, new, (rule, reason), creates in sorted(hunks, key=lambda hunk: hunk.rows.start):
        lines += file.lines[copied : rows.start]
        old = file.lines[rows.start : rows.stop]
        entries.append(Entry(identifier, rule, reason, "", len(lines) + 1, old, [], new, creates))
        lines += new
        copied = rows.stop
    after = with_lines(file, lines + file.lines[copied:])
    record = new_record(folder, next_sequence(records, file.path), entries, before=file, after=after)
    created = {path: text for hunk in hunks for path, text in hunk.creates}
    # The new files come first, so that moved text is never in neither place.
    changes = [Change(path, writer.read(path), text) for path, text in created.items()]
    apply_with_record(writer, record, [*changes, Change(file.path, file.text, after.text)])
    return [Archived(record, entry) for entry in entries]


def archive_file(writer: Writer, file: GuidanceFile, reason: Reason) -> list[Archived]:
    """Remove a whole file, which the record keeps."""
    entry = Entry(digest(file.path, file.text), *reason, "", 1, file.lines, [], [])
    sequence = next_sequence(read_records(writer.repository)[0], file.path)
    record = new_record(
        folder_for(writer.repository, file.path), sequence, [entry], before=file, after=with_lines(file, [])
    )
    apply_with_record(writer, record, [Change(file.path, file.text, None)])
    return [Archived(record, entry)]


def apply_with_record(writer: Writer, record: Record, changes: list[Change]) -> None:
    """Save the record, and then make the changes that it undoes. If one fails, nothing is left of either."""
    for change in changes:
        writer.require_writable(change)
    save(writer, record)
    try:
        for change in changes:
            writer.apply(change)
    except AgentlintError:
        if writer.read(changes[-1].path) != changes[-1].after:
            for path, before, after in changes[:-1]:
                if writer.read(path) == after:
                    writer.apply(Change(path, after, before), undoes=True)
            save(writer, record._replace(entries=[]))
        raise


def next_sequence(records: list[Record], path: str) -> int:
    return 1 + max((record.sequence for record in records if record.path == path), default=0)


def record_of(cut: Cut, reasons: Mapping[int, Reason], folder: str, sequence: int) -> Record:
    """The record that undoes `cut`."""
    file = cut.before
    # The same passage of the same text gets the same id on every branch.
    key = digest(file.path, file.text)
    entries = [_entry(cut, piece, digest(key, piece.rows), reasons) for piece in cut.pieces]
    return new_record(folder, sequence, entries, before=file, after=cut.after)


def list_archived(records: list[Record], *, with_edits: bool = False) -> list[Archived]:
    """The passages that are in the archive; `with_edits`, also the fixes and the moves."""
    wanted = (record for record in records if with_edits or _holds_passages(record))
    return [Archived(record, entry) for record in wanted for entry in record.entries]


def distinct(archived: list[Archived]) -> list[Archived]:
    """The entries, with a page only once, and likewise a passage that several branches archived."""
    firsts: dict[object, Archived] = {}
    for item in archived:
        firsts.setdefault((item.record.path, item.entry.id, item.entry.page or item.entry.line), item)
    return list(firsts.values())


def entry_as_json(item: Archived) -> dict[str, Any]:
    record, entry = item
    fields = {"id": entry.id, "path": record.path, "line": entry.first_line, "section": entry.section}
    if entry.page:
        return fields | {"rule": entry.rule, "reason": f"Moved to {entry.page}.", "text": "", "page": entry.page}
    fields |= {"rule": entry.rule, "reason": entry.reason, "text": "".join(entry.text)}
    return fields if entry.replacement is None else fields | {"replacement": "".join(entry.replacement)}


def restorable(archived: list[Archived]) -> list[Archived]:
    """The entries that `restore --all` takes. Retired learned lines were never the user's, and return only by id."""
    return [item for item in archived if item.entry.rule != RETIRED]


def choose_entries(
    repository: Repository, ids: Sequence[str], *, with_retired: bool = False
) -> tuple[list[Archived], list[UnreadableFile]]:
    """The entries with these ids, or with none, all of them. Also the records that cannot be read."""
    records, unreadable = read_records(repository)
    archived = list_archived(records, with_edits=True)
    if ids:
        return [item for identifier in dict.fromkeys(ids) for item in _find(archived, identifier)], unreadable
    return archived if with_retired else restorable(archived), unreadable


def restore_entries(
    repository: Repository,
    ids: Sequence[str],
    *,
    dry_run: bool,
    keep: bool,
    discards: bool = False,
    or_at_end: bool = False,
    into: str | None = None,
) -> RestoreRun:
    """Put back the entries with these ids, or with none, all of them. With `discards`, delete them instead."""
    chosen, unreadable = choose_entries(repository, ids)
    if not chosen:  # without taking the lock, which leaves a trace
        return RestoreRun(Restoration([], [], []), Writer(repository, dry_run=dry_run), unreadable)
    with editing(repository, dry_run=dry_run) as writer:
        chosen, unreadable = choose_entries(repository, ids)  # another process may have got there first
        if into and len({item.record.path for item in chosen}) > 1:
            raise AgentlintError("--into takes the passages of one file; name their ids")
        if discards:
            discard(writer, chosen)
            return RestoreRun(Restoration(chosen, [], []), writer, unreadable)
        result = restore(writer, chosen, keep=keep, or_at_end=or_at_end, into=into and name_in(repository, into))
    return RestoreRun(result, writer, unreadable)


def restore(
    writer: Writer, chosen: list[Archived], *, keep: bool = True, or_at_end: bool = False, into: str | None = None
) -> Restoration:
    """Put the entries back. With `keep`, `check` no longer reports them; either way `archive` passes over them.

    A file that may not be written is left out. If an entry has lost its place, it raises before anything is written.
    """
    if into:
        _require_guidance(writer.repository.real_path(into), into, chosen)
    records = read_records(writer.repository)[0]
    by_path: dict[str, list[Archived]] = {}
    for item in chosen:
        by_path.setdefault(writer.repository.real_path(into or item.record.path), []).append(item)
    result = Restoration([], [], [])
    changes: list[Change] = []
    returned: list[kept.Placed] = []
    # What was archived from a page returns to it before the page returns to its file.
    moved_to = {item.entry.page for item in chosen}
    for path, items in sorted(by_path.items(), key=lambda one: one[0] not in moved_to):
        before = writer.read(path)
        if refusal := _refusal(writer, path, before, items, insists=into is not None):
            result.failures.append(refusal)
            continue
        if before is None and not or_at_end and not all(item.record.holds_fixes for item in items):
            raise AgentlintError(
                f"cannot restore to {path}: it no longer exists. Nothing was changed. "
                "If it was renamed, add `--into NEW_PATH`; `--or-at-end` creates it again."
            )
        file = parse(path, kind_of(path) or "instructions", before or "")
        pages = _pages_of(writer, file, items, result)
        pages |= {change.path: change.after for change in changes if change.path in pages and change.after}
        items = [item for item in items if not item.entry.page or item.entry.page in pages]
        file, passages, superseded = _undone(file, items, records, pages, or_at_end=or_at_end)
        # A fix that was thrown away and made again has two records, and undoing one settles both.
        undone = [_change_of(item.entry) for item in items if item.entry not in superseded]
        for item in items:
            is_left = item.entry in superseded and _change_of(item.entry) not in undone
            (result.superseded if is_left else result.restored).append(item)
        returned += ((path, passage) for passage in passages)
        changes.append(Change(path, before, file.text if file.text or before is not None else None))
    if keep:
        kept.update(writer, keep=returned)
    else:  # undoing what was never committed leaves nothing to commit
        is_shared = not {item.record.location for item in chosen}.isdisjoint(writer.repository.list_ahead().tracked)
        kept.update(writer, spare=returned, privately=not is_shared)
    for change in changes:
        writer.apply(change, undoes=True)
    for path, text in (created for item in result.restored for created in item.entry.creates):
        with contextlib.suppress(AgentlintError):  # the file that a fix made stays, if it has changed since
            if writer.read(path) == text:
                writer.apply(Change(path, text, None), undoes=True)
    _mark_restored(writer, result.restored)
    # Files with the same sections share their pages.
    back = {(record.location, entry.line) for record, entry in result.restored}
    in_use = {entry.page for one in records for entry in one.entries if (one.location, entry.line) not in back}
    for path in sorted({item.entry.page for item in result.restored} - in_use - {""}):
        writer.apply(Change(path, writer.read(path), None), undoes=True)
    return result


def _pages_of(writer: Writer, file: GuidanceFile, items: list[Archived], result: Restoration) -> dict[str, str]:
    """The text of the items' pages, by path. Those that cannot be had are noted in `result`."""
    texts = {}
    for item in distinct([item for item in items if item.entry.page]):
        path = item.entry.page
        if cause := writer.obstacle(path, undoes=True) if writer.read(path) is not None else "":
            result.failures.append(f"{path}: {cause}")
        elif (text := writer.read(path)) is not None:
            texts[path] = text
        elif not pointers_to(file, path):
            marks = {item.record.layout[row] for row in item.entry.rows}
            if marks <= set(layout_of(file)):  # undone already, as by git
                texts[path] = ""
            else:
                result.superseded.append(item)
        elif (text := last_committed(writer, path)) is not None:
            texts[path] = text
        else:
            result.failures.append(
                f"{path}: is gone, and git never had it. If it was renamed, rename it back; or else take the text from "
                f"an earlier {file.path}, and run `agentlint restore --discard {item.entry.id}`"
            )
    return texts


def discard(writer: Writer, chosen: list[Archived]) -> None:
    """Take entries out of the archive."""
    for record, entries in _by_record(chosen):
        unwanted = {entry.line for entry in entries}
        save(writer, record._replace(entries=[entry for entry in record.entries if entry.line not in unwanted]))


def _find(archived: list[Archived], identifier: str) -> list[Archived]:
    """The entries with this id, or with the only id that starts so."""
    matching = [item for item in archived if identifier and item.entry.id.startswith(identifier.lower())]
    if len({item.entry.id for item in matching}) != 1:
        problem = "several archived passages have ids that start with" if matching else "no archived passage has the id"
        raise AgentlintError(f"{problem} '{identifier}'; `agentlint restore` lists them")
    return matching


def _require_guidance(real: str, named: str, chosen: list[Archived]) -> None:
    """Markdown would break any other sort of file, such as settings or source."""
    is_guidance = kind_of(named) or real.endswith(MARKDOWN) or all(item.record.path == real for item in chosen)
    if is_own(real) or not is_guidance:
        raise AgentlintError(f"cannot restore into {named}: it is not guidance. Name a Markdown file that agents load.")


def _refusal(writer: Writer, path: str, text: str | None, items: list[Archived], *, insists: bool) -> str:
    """Text that is not ours to edit gets entries back only if it is as we left it, since it may be built again."""
    is_as_left = any(item.record.left == digest(text) for item in items)
    cause = writer.obstacle(path, undoes=is_as_left or insists)
    if cause and not writer.obstacle(path, undoes=True):
        cause += f". To restore there anyway, add `--into {path}`"
    return cause and f"{path}: {cause}"


def _undone(
    file: GuidanceFile, items: list[Archived], records: list[Record], pages: Mapping[str, str], *, or_at_end: bool
) -> tuple[GuidanceFile, list[Passage], list[Entry]]:
    """The file with the entries back, the passages that they are, and the fixes that could not be taken back."""
    paths = {item.record.path for item in items}
    relatives = [record for record in records if record.path in paths and _holds_passages(record)]
    pending = list(_by_record(items))
    passages: list[Passage] = []
    superseded: list[Entry] = []
    while pending:
        if pending[0].record.holds_fixes:
            undoing = pending.pop(0)
            file, left = undo_fixes(file, *undoing)
            superseded += left
            passages += _slimmed_passages(file, [entry for entry in undoing.entries if entry not in left])
            continue
        if pending[0].record.pages:
            undoing = pending.pop(0)
            file = moved_back(file, *undoing, pages, or_at_end=or_at_end)
            back = _passages_of(file, *undoing)
            passages += (passage for passage in back if passage.kind == "heading")
            if file.kind == "skill":  # a part's own heading never left
                passages += sorted(back, key=lambda passage: len(passage.text))[-1:]
            continue
        cuts = list(takewhile(lambda one: _holds_passages(one.record), pending))
        is_fork = len(cuts) > 1 and cuts[0].record.sequence == cuts[1].record.sequence
        is_plain_undo = len(cuts) == 1 or (cuts[0].record.left == digest(file.text) and not is_fork)
        if not is_plain_undo and (whole := on_common_text(file, cuts)):
            file, done = put_back(file, *whole, or_at_end=or_at_end), cuts
        else:
            done = [one for one in cuts if one.record.layout == cuts[0].record.layout]
            to_come = [one for one in cuts if one not in done]
            file = put_back(file, *without_doubles(file, as_one(done), relatives, to_come), or_at_end=or_at_end)
        passages += (passage for undoing in done for passage in _passages_of(file, *undoing))
        pending = [one for one in pending if one not in done]
    return file, passages, superseded


def _slimmed_passages(file: GuidanceFile, entries: list[Entry]) -> Iterator[Passage]:
    """Those by which `slim` will know not to make these edits again: a new scope is about every heading."""
    for entry in (entry for entry in entries if entry.rule in SLIMMING_EDITS):
        lines = set(entry.text)
        changed = [
            p for p in file.passages if any(file.lines[row].strip() and file.lines[row] in lines for row in p.rows)
        ]
        headings = [passage for passage in changed or file.passages if passage.kind == "heading"]
        yield from headings or changed


def _holds_passages(record: Record) -> bool:
    return not (record.holds_fixes or record.pages)


def _change_of(entry: Entry) -> tuple[int, list[str], list[str] | None]:
    return entry.line, entry.text, entry.replacement


def _mark_restored(writer: Writer, restored: list[Archived]) -> None:
    for record, entries in _by_record(restored):
        if len(entries) == len(record.entries):
            save(writer, record._replace(entries=[]))
        else:
            for entry in entries:
                writer.write(marker_of(record, entry), "")
    if restored and not writer.dry_run:
        sweep(writer)


def _by_record(chosen: list[Archived]) -> Iterator[PendingRestore]:
    """Newest first, which is the order in which archivings are undone."""
    wanted = {(item.record.location, item.entry.line) for item in chosen}
    records = {item.record.location: item.record for item in chosen}.values()
    for record in sorted(records, key=lambda record: (-record.sequence, record.holds_fixes)):
        yield PendingRestore(record, [entry for entry in record.entries if (record.location, entry.line) in wanted])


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
    section = heading.text if heading else ""
    return Entry(identifier, reason.rule, reason.text, section, piece.rows.start + 1, text, numbered)
