"""Lays moved sections out as a page, and reads them back from it as they are by then.

The archive holds no copy of moved text. It notes which row of the guidance each line of the page came from.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from agentlint.base.diffing import LineMatcher
from agentlint.lint.archive.cut import Cut, with_lines
from agentlint.lint.archive.record import BLANK, Entry, Page, Record, digest, layout_of
from agentlint.lint.markdown.lines import is_blank, newline_of, split_lines
from agentlint.lint.markdown.links import anchor_of, defined_label, resolved, retargeted, seen_from, shortest_from
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import parse
from agentlint.plugin.guidance import GuidanceFile, Passage

MOVED = "moved"  # the rule of a moved entry
OURS = -1  # the row of a line that the guidance never had: a title, or a gap
TITLE = "title"  # stands for the fingerprint of ours


class PagePlan(NamedTuple):
    """What is to be on one page. Passages that do not leave the guidance are repeated on it."""

    path: str
    positions: Collection[int]
    title: str  # for when its sections have no one heading
    pointer: str  # the line that says when to read it; empty if every agent finds it unaided
    frontmatter: str = ""


class LaidOut(NamedTuple):
    page: Page
    text: str
    entries: list[Entry]


class _Line(NamedTuple):
    text: str
    mark: str
    was: int = OURS  # its row, if it is unchanged


def lay_out(made: Cut, plans: Sequence[PagePlan], exists: Callable[[str], bool]) -> list[LaidOut]:
    """The pages for what `made` takes out. Every passage that it takes, but for rules and tags, must be in a plan."""
    file = made.before
    contents = [_with_context(file, plan.positions) for plan in plans]
    owners = {p.position: index for index, passages in reversed(list(enumerate(contents))) for p in passages}
    headings = (p for p in reversed(made.removed) if p.kind == "heading" and p.position in owners)
    homes = {anchor_of(heading): plans[owners[heading.position]].path for heading in headings}
    spans = defaultdict(list)
    for index, first, rows in _spans(made, owners):
        spans[index].append((first, rows))
    laid_out = []
    for index, plan in enumerate(plans):
        identifier = digest(file.path, file.text, plan.path)
        entries = [_entry(made, identifier, plan.path, first, rows) for first, rows in spans[index]]
        new_target = partial(_moved_target, file.path, plan.path, homes, exists)
        laid_out.append(_page(file, plan, contents[index], entries, new_target))
    return laid_out


def _with_context(file: GuidanceFile, positions: Collection[int]) -> list[Passage]:
    """With the headings above them, but for the file's title, and the definitions of their links."""
    passages, outline = file.passages, outline_of(file)
    title = next((p for p in passages if p.kind == "heading"), None)
    is_a_title = title is not None and outline.governed(title).stop == len(passages)
    above = {owner.position for position in positions for owner in outline.owners(passages[position])}
    wanted = set(positions) | (above - {title.position} if title and is_a_title else above)
    if "]:" in file.text:
        words = " ".join(passages[position].text for position in wanted).lower()
        wanted.update(p.position for p in passages if (label := defined_label(file, p)) and label in words)
    chosen = [passages[position] for position in sorted(wanted)]
    while chosen[-1].kind == "break":
        chosen.pop()
    return chosen


def _spans(made: Cut, owners: Mapping[int, int]) -> Iterator[tuple[int, Passage, range]]:
    """The pieces, cut wherever the page changes: each part's page, first passage and rows."""
    index = 0
    for piece in made.pieces:
        index = next((owners[p.position] for p in piece.passages if p.position in owners), index)
        indexes = [index := owners.get(passage.position, index) for passage in piece.passages]
        starts = [next(run) for _, run in groupby(zip(indexes, piece.passages, strict=True), key=lambda one: one[0])]
        edges = [piece.rows.start, *(first.line - 1 for _, first in starts[1:]), piece.rows.stop]
        for (page, first), (start, stop) in zip(starts, pairwise(edges), strict=True):
            yield page, first, range(start, stop)


def _entry(made: Cut, identifier: str, path: str, first: Passage, rows: range) -> Entry:
    heading = first if first.kind == "heading" else outline_of(made.before).heading(first)
    numbered = [offset for offset, row in enumerate(rows) if row in made.numbered]
    section = heading.text if heading else ""
    return Entry(identifier, MOVED, "", section, rows.start + 1, [], numbered, page=path, length=len(rows))


def _page(
    file: GuidanceFile, plan: PagePlan, passages: list[Passage], entries: list[Entry], new_target: Callable[[str], str]
) -> LaidOut:
    newline = newline_of(file.text)
    rows = list(passages[0].rows)
    for above, passage in pairwise(passages):
        rows += range(above.end_line, passage.line - 1) if above.position + 1 == passage.position else [OURS]
        rows += passage.rows
    headings = [passage for passage in passages if passage.kind == "heading"]
    top = min((heading.level for heading in headings), default=2)
    has_title = headings[:1] == passages[:1] and [h for h in headings if h.level == top] == headings[:1]
    raised = max(0, top - (1 if has_title else 2))
    if not all(file.lines[heading.line - 1].startswith("#") for heading in headings):
        raised = 0
    ended = [newline if row == OURS else _ended(file.lines[row], newline) for row in rows]
    body = parse(plan.path, "instructions", newline + "".join(ended))  # or an opening rule would be frontmatter
    lines = _with_levels(body, retargeted(body, new_target), -raised)[1:]
    if not has_title and top - raised > 1:
        rows, lines = [OURS, OURS, *rows], [f"# {plan.title}{newline}", newline, *lines]
    if plan.frontmatter:
        rows, lines = [OURS, *rows], [newline, *lines]
    text = plan.frontmatter.replace("\n", newline) + "".join(lines)
    page = Page(plan.path, rows, raised, {}, has_pointer=bool(plan.pointer))
    written = dict(zip(rows, lines, strict=True))
    undone = dict(zip(rows, _as_guidance(page, text, file.path)[1], strict=False))
    for row in sorted({row for entry in entries for row in entry.rows}.union(rows) - {OURS}):
        if undone.get(row, newline) != file.lines[row]:
            page.exact[row] = (written.get(row, ""), file.lines[row])
    return LaidOut(page, text, entries)


def _ended(line: str, newline: str) -> str:
    return line if line.endswith(("\n", "\r")) else line + newline


def _with_levels(file: GuidanceFile, lines: list[str], change: int) -> list[str]:
    for heading in (p for p in file.passages if change and p.kind == "heading"):
        marks = "#" * min(6, max(1, heading.level + change))
        lines[heading.line - 1] = re.sub("^#+", marks, lines[heading.line - 1])
    return lines


def _moved_target(source: str, page: str, homes: Mapping[str, str], exists: Callable[[str], bool], target: str) -> str:
    if target.startswith("#"):
        home = homes.get(unquote(target).lower(), source)
        return target if home == page else shortest_from(page, home) + target
    location, mark, anchor = target.partition("#")
    # Guidance in a dot folder is often written as if it stood in the root.
    for path in (resolved(source, location), resolved("", location)):
        if exists(unquote(path).rstrip("/")):
            is_near = "/" in source and page.startswith(source.rpartition("/")[0] + "/")
            return (shortest_from if is_near else seen_from)(page, path) + mark + anchor
    return target


def _returned_target(page: str, source: str, target: str) -> str:
    location, mark, anchor = target.partition("#")
    path = resolved(page, location) if location else source
    return mark + anchor if path == source and anchor else shortest_from(source, path) + mark + anchor


def _as_guidance(page: Page, text: str, source: str) -> tuple[list[str], list[str]]:
    """The lines of the page's body: as they are, and as they would be in the guidance."""
    file = parse(page.path, "instructions", text)
    lines = _with_levels(file, retargeted(file, partial(_returned_target, page.path, source)), page.raised)
    return file.lines[file.body_start :], lines[file.body_start :]


def with_pages_read(record: Record, wanted: list[Entry], texts: Mapping[str, str]) -> tuple[Record, list[Entry]]:
    """The record as if the `wanted` entries had been archived with the text that their pages now have."""
    now: dict[int, list[_Line]] = {}
    for page in record.pages:
        if rows := {row for entry in wanted if entry.page == page.path for row in entry.rows}:
            now |= _lines_by_row(record, page, rows, texts[page.path])
    layout: list[str] = []
    entries, filled, copied = [], [], 0
    for entry in sorted(record.entries, key=lambda entry: entry.line):
        layout += record.layout[copied : entry.rows.start]
        copied = entry.rows.start
        if entry not in wanted:
            entries.append(entry._replace(line=len(layout) + 1))
            continue
        copied, lines = entry.rows.stop, [line for row in entry.rows for line in now[row]]
        if any(line.mark != BLANK for line in lines):
            numbered = [at for at, line in enumerate(lines) if line.was - entry.rows.start in entry.numbered]
            text = [line.text for line in lines]
            filled.append(entry._replace(line=len(layout) + 1, text=text, numbered=numbered, page="", length=0))
            entries.append(filled[-1])
            layout += (line.mark for line in lines)
    return record._replace(entries=entries, layout=layout + record.layout[copied:]), filled


def _lines_by_row(record: Record, page: Page, owned: set[int], text: str) -> dict[int, list[_Line]]:
    """What stands on the page in place of each row that left. New lines go with their neighbours."""
    written, lines = _as_guidance(page, _ended(text, record.newline), record.path)
    known = dict(page.exact.values())
    likely = [_ended(known.get(line, undone), "\n") for line, undone in zip(written, lines, strict=True)]
    marks = layout_of(with_lines(parse(record.path, "instructions", ""), ["\n", *likely]))[1:]
    expected = [BLANK if row == OURS else record.layout[row] for row in page.rows]
    title = next((at for at, (a, b) in enumerate(pairwise(page.rows[:3])) if a == b == OURS != page.rows[at + 2]), None)
    if title is not None:
        expected[title] = TITLE
        first = next((at for at, line in enumerate(written) if not is_blank(line)), None)
        if first is not None and written[first].startswith("# "):
            marks[first] = TITLE
    gaps = {row: page.exact.get(row, ("", record.newline))[1] for row in owned.difference(page.rows)}
    found = {row: [_Line(gaps[row], record.layout[row], row)] if row in gaps else [] for row in owned}
    waiting: list[_Line] = []  # for the next row that left
    last: int | None = None
    follows_a_copy = True
    for tag, start, stop, new_start, new_stop in LineMatcher(expected, marks).get_opcodes():
        if tag != "equal":
            waiting += (_Line(lines[at], marks[at]) for at in range(new_start, new_stop) if marks[at] != TITLE)
            if last is not None and not follows_a_copy and owned.isdisjoint(page.rows[start:stop]):
                found[last], waiting = found[last] + waiting, []
        for at, row in enumerate(page.rows[start:stop], new_start):
            if row in owned:
                found[row], waiting, last = waiting, [], row
                if tag == "equal":
                    was_written, original = page.exact.get(row, ("", ""))
                    found[row].append(_Line(original if written[at] == was_written else lines[at], marks[at], row))
            if row != OURS and record.layout[row] != BLANK:
                follows_a_copy = row not in owned
    found[max(owned) if last is None else last] += waiting
    return {row: [line._replace(text=part) for line in found[row] for part in split_lines(line.text)] for row in found}
