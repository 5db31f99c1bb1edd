"""Moves sections from a guidance file to pages, and takes the moves back."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from agentlint.base.git import git
from agentlint.lint.archive.cut import Cut
from agentlint.lint.archive.pages import OURS, LaidOut, PagePlan, lay_out, with_pages_read
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.archive.record import Entry, Record, new_record
from agentlint.lint.editing.second_reading import reads_as
from agentlint.lint.editing.writer import Writer
from agentlint.lint.markdown.parse import parse
from agentlint.lint.markdown.pointers import pointers_heading, pointers_in, pointers_to, with_pointers, without_pointers
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile


class Move(NamedTuple):
    """A file before and after some of it goes to pages. Nothing has been written yet."""

    cut: Cut
    after: GuidanceFile  # with its pointers
    pages: list[LaidOut]


def planned_move(made: Cut, plans: Sequence[PagePlan], exists: Callable[[str], bool], language: str = "en") -> Move:
    """`exists` tells whether a link leads to something in the repository."""
    pointers = [plan.pointer for plan in plans if plan.pointer]
    return Move(made, with_pointers(made.after, pointers, language), lay_out(made, plans, exists))


def record_of_move(move: Move, folder: str, sequence: int) -> Record:
    """The record that undoes it. Raises unless that is exact, and unless a second parser finds every block again."""
    before, left = move.cut.before, move.cut.after
    entries = sorted((entry for page in move.pages for entry in page.entries), key=lambda entry: entry.line)
    record = new_record(folder, sequence, entries, before=before, after=left)
    record = record._replace(pages=tuple(one.page for one in move.pages))
    if not _reads_the_same(move):
        raise AgentlintError(f"{before.path}: left as it is, because moving its sections would change how they read")
    if moved_back(move.after, record, entries, {one.page.path: one.text for one in move.pages}).text != before.text:
        raise AgentlintError(f"{before.path}: left as it is, because the move could not be undone exactly")
    return record


def _reads_the_same(move: Move) -> bool:
    before, after = move.cut.before, move.after
    staying = set(range(len(before.lines))).difference(*(piece.rows for piece in move.cut.pieces))
    added = pointers_in(after)[len(pointers_in(move.cut.after)) :]
    added += (pointer for one in move.pages for pointer in pointers_to(after, one.page.path))
    if (heading := pointers_heading(after)) and not pointers_heading(move.cut.after):
        added.append(heading)
    if not reads_as(after, before, staying, {pointer.line - 1 for pointer in added}):
        return False
    for page, text, _ in move.pages:
        file = parse(page.path, "instructions", text)
        ours = {at for at, row in enumerate(page.rows, file.body_start) if row == OURS}
        if not reads_as(file, before, set(page.rows), ours):
            return False
    return True


def moved_back(
    file: GuidanceFile, record: Record, entries: list[Entry], texts: Mapping[str, str], *, or_at_end: bool = False
) -> GuidanceFile:
    """The file with the text of the entries' pages in its old places, and without the pointers to them."""
    file = without_pointers(file, {entry.page for entry in entries})
    record, filled = with_pages_read(record, entries, texts)
    return put_back(file, record, filled, or_at_end=or_at_end) if filled else file


def last_committed(writer: Writer, path: str) -> str | None:
    """The text of a page that has been deleted, if git ever had it."""
    root = writer.repository.root
    if not writer.repository.is_git:
        return None
    commit = git(root, "--literal-pathspecs", "log", "-1", "--diff-filter=AM", "--format=%H", "--", path).stdout.strip()
    shown = git(root, "cat-file", "--filters", f"{commit.decode()}:./{path}") if commit else None
    return shown.stdout.decode(errors="replace") if shown and not shown.returncode else None
