"""The steps of `restore`: choose entries of the archive, take the lock, and put them back or discard them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from agentlint.lint.archive.operations import Archived, Restoration, discard, find, list_archived, restorable, restore
from agentlint.lint.archive.record import read_records
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.repo.locations import name_in
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.plugin.errors import AgentlintError


class RestoreRun(NamedTuple):
    """One run of `restore`: its result, what it wrote, and the records that it could not read."""

    result: Restoration
    writer: Writer
    unreadable: list[UnreadableFile]


def choose_entries(
    repository: Repository, ids: Sequence[str], *, with_retired: bool = False
) -> tuple[list[Archived], list[UnreadableFile]]:
    """The entries with these ids, or with none, all of them. Also the records that cannot be read."""
    records, unreadable = read_records(repository)
    archived = list_archived(records, with_fixes=True)
    if ids:
        return [item for identifier in dict.fromkeys(ids) for item in find(archived, identifier)], unreadable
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


def entry_as_json(item: Archived) -> dict[str, Any]:
    record, entry = item
    fields = {"id": entry.id, "path": record.path, "line": entry.first_line, "section": entry.section}
    fields |= {"rule": entry.rule, "reason": entry.reason, "text": "".join(entry.text)}
    return fields if entry.replacement is None else fields | {"replacement": "".join(entry.replacement)}
