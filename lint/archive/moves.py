"""Moves sections from a guidance file to pages, and takes the moves back."""

from collections.abc import Callable, Container, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from agentlint.base.git import git
from agentlint.lint.archive.cut import Cut
from agentlint.lint.archive.pages import OURS, LaidOut, PagePlan, lay_out, with_pages_read
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.archive.record import Entry, Record, new_record
from agentlint.lint.editing.second_reading import reads_as
from agentlint.lint.editing.writer import Writer
from agentlint.lint.markdown.lines import is_blank
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import parse
from agentlint.lint.markdown.pointers import (
    may_stand_alone,
    pointers_heading,
    pointers_in,
    pointers_to,
    with_pointers,
    with_pointers_under,
    without_pointers,
)
from agentlint.lint.prose.generated import generated_rows
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile, Passage


class Move(NamedTuple):
    """A file before and after some of it goes to pages. Nothing has been written yet."""

    cut: Cut
    after: GuidanceFile  # with its pointers
    pages: list[LaidOut]


def planned_move(made: Cut, plans: Sequence[PagePlan], exists: Callable[[str], bool], language: str = "en") -> Move:
    """`exists` tells whether a link leads to something in the repository."""
    places = made.places()
    under, listed = [], []
    for plan in (plan for plan in plans if plan.pointer):
        if may_stand_alone(plan.pointer) and (heading := places.get(_last_heading_over(made.before, plan, places))):
            under.append((_end_of_its_text(made.after, heading), plan.pointer))
        else:
            listed.append(plan.pointer)
    left = with_pointers_under(made.after, under)
    after = with_pointers(left, listed, language, generated_rows(left))
    return Move(made, after, lay_out(made, plans, exists))


def _last_heading_over(file: GuidanceFile, plan: PagePlan, staying: Container[int]) -> int:
    """The position of the innermost heading that stays and has all of the page under it, but for the title; or -1."""
    outline, first, last = outline_of(file), min(plan.positions), max(plan.positions)
    over = (one for one in (file.passages[first], *outline.owners(file.passages[first])) if one.kind == "heading")
    inner = next((one for one in over if one.position in staying and last in outline.governed(one)), None)
    is_the_title = inner and inner.level == 1 and inner == next(p for p in file.passages if p.kind == "heading")
    return inner.position if inner and not is_the_title else -1


def _end_of_its_text(file: GuidanceFile, heading: Passage) -> Passage:
    """The last passage before the next heading, rule or comment, if a gap follows it; or else the heading."""
    following = file.passages[heading.position + 1 :]
    own = takewhile(lambda one: one.kind not in ("heading", "break", "html") and not one.is_comment, following)
    *_, last = heading, *own
    return last if any(map(is_blank, file.lines[last.end_line : last.end_line + 1])) else heading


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
    earlier = {pointer.text for pointer in pointers_in(move.cut.after)}
    added = [pointer for pointer in pointers_in(after) if pointer.text not in earlier]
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
