"""Returns archived entries to a file's text, and takes back fixes. The file may have been edited since.

Every search for an entry's place is a bisection: a walk over what was rewritten, once for each, would take quadratic
time.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, product
from typing import NamedTuple

from agentlint.base.diffing import LineMatcher
from agentlint.lint.archive.cut import shape, with_lines
from agentlint.lint.archive.numbering import counts_up, renumber, series_in
from agentlint.lint.archive.record import BLANK, Entry, Record, digest, layout_of, rows_by_mark
from agentlint.lint.markdown.lines import is_blank, newline_of
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import learned_rows
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

BULLETS = ("- ", "* ", "+ ")
LIST_ITEM = re.compile(r"\s*(?:[-+*]|\d+[.)])\s")
LEVELS = range(1, 7)


class Insertion(NamedTuple):
    row: int
    entry: Entry


def put_back(file: GuidanceFile, record: Record, entries: list[Entry], *, or_at_end: bool = False) -> GuidanceFile:
    """The file with `entries` in their old places. It only ever adds lines and corrects numbering.

    If an entry has lost its place, it raises unless `or_at_end`.
    """
    placement = Placement(file, record)
    missing = []
    for entry in entries:
        share = placement.share_already_back(entry.rows)
        if 0.5 <= share < 1 and not or_at_end:
            raise _refusal(file, entry, "most of it is back already, in other words")
        if share < 1:
            missing.append(entry)
    blocks: list[Insertion] = []
    for entry in missing:
        try:
            row = placement.row_for(entry.rows)
        except PlaceLost:
            if not or_at_end:
                raise _refusal(file, entry, "the text that stood around it is gone") from None
            row = len(file.lines)
        if blocks and blocks[-1].entry.rows.stop == entry.rows.start and _is_gap(file, row, blocks[-1].row):
            row = blocks[-1].row  # neighbours must not swap sides of a blank line
        blocks.append(Insertion(row, entry))
    is_whole = placement.is_unedited and len(missing) == len(record.entries)
    at_end = [Insertion(len(file.lines), entry) for entry in missing]
    for placed, spaced in product([blocks, at_end] if or_at_end else [blocks], (False, True)):
        verbatim = placement.is_unedited and placed is blocks
        joined, returned_rows = _insert(file, record, placed, spaced=spaced, verbatim=verbatim)
        others = [shape(passage) for passage in joined.passages if passage.line - 1 not in returned_rows]
        if is_whole or others == [shape(passage) for passage in file.passages]:
            return joined
    raise _refusal(file, missing[0], "it would change how the text around it reads", may_append=not or_at_end)


def _refusal(file: GuidanceFile, entry: Entry, cause: str, *, may_append: bool = True) -> AgentlintError:
    section = f" (from '{entry.section}')" if entry.section else ""
    last_resort = " `--or-at-end` restores it anyway." if may_append else ""
    return AgentlintError(
        f"cannot restore {entry.id}{section} to {file.path}: {cause}. Nothing was changed. "
        f"`agentlint restore --show {entry.id}` prints it, and `--discard {entry.id}` drops it.{last_resort}"
    )


def _insert(
    file: GuidanceFile, record: Record, blocks: list[Insertion], *, spaced: bool, verbatim: bool
) -> tuple[GuidanceFile, set[int]]:
    """The file with the entries in it, and the rows on which they stand."""
    newline = newline_of(file.text, record.newline)
    endings = (line[len(line.rstrip("\r\n")) :] for line in file.lines)
    converts = newline != record.newline and record.newline not in endings  # as after git's autocrlf
    is_untouched = digest(file.text) == record.left
    lines: list[str] = []
    returned_rows: set[int] = set()
    numbered_rows: set[int] = set()
    copied = 0
    blocks = sorted(blocks, key=lambda block: (block.row, block.entry.line))
    for index, (row, entry) in enumerate(blocks):
        lines += file.lines[copied:row]
        copied = row
        pads_above = spaced or (not verbatim and _was_blank(record, entry.rows.start - 1))
        if lines and pads_above and _needs_gap(lines[-1], entry.text[0], spaced):
            lines.append(newline)
        numbered_rows.update(len(lines) + offset for offset in entry.numbered)
        returned_rows.update(range(len(lines), len(lines) + len(entry.text)))
        text = entry.text if is_untouched else _with_bullets_of(file.lines[max(0, row - 1) : row + 1], entry.text)
        lines += (_with_ending(line, newline) if converts else line for line in text)
        is_last_here = index + 1 == len(blocks) or blocks[index + 1].row != row
        pads_below = spaced or (not verbatim and _was_blank(record, entry.rows.stop))
        if row < len(file.lines) and is_last_here and pads_below and _needs_gap(lines[-1], file.lines[row], spaced):
            lines.append(newline)
    lines += file.lines[copied:]
    lines[:-1] = (line if line.endswith(("\n", "\r")) else line + newline for line in lines[:-1])
    joined = with_lines(file, lines)
    if numbered_rows:
        joined = _renumbered(joined, numbered_rows, returned_rows)
    return joined, returned_rows


def _renumbered(file: GuidanceFile, numbered_rows: set[int], returned_rows: set[int]) -> GuidanceFile:
    lines = list(file.lines)
    for series in series_in(file):
        rows = [member.line - 1 for member in series.members]
        if numbered_rows.isdisjoint(rows):
            continue
        stayed = [number for row, number in zip(rows, series.numbers, strict=True) if row not in returned_rows]
        if not stayed:  # they left in several steps, each with the number that it had by then
            renumber(lines, series.members, min(series.numbers))
        elif counts_up(stayed):  # if the user has since numbered the list some other way, that stands
            renumber(lines, series.members, stayed[0])
    return file if lines == file.lines else with_lines(file, lines)


def _is_gap(file: GuidanceFile, start: int, end: int) -> bool:
    return start < end and all(map(is_blank, file.lines[start:end]))


def _was_blank(record: Record, row: int) -> bool:
    return not 0 <= row < len(record.layout) or record.layout[row] == BLANK


def _needs_gap(upper: str, lower: str, even_in_a_list: bool) -> bool:
    in_a_list = LIST_ITEM.match(upper) and LIST_ITEM.match(lower)
    return not (is_blank(upper) or is_blank(lower)) and (even_in_a_list or not in_a_list)


def _with_bullets_of(neighbours: list[str], text: list[str]) -> list[str]:
    """Items take the bullet that their list has now, since another would start a new list."""
    bullet, own = next((line[:2] for line in neighbours if line[:2] in BULLETS), None), text[0][:2]
    return [bullet + line[2:] if line[:2] == own else line for line in text] if bullet and own in BULLETS else text


def _with_ending(line: str, newline: str) -> str:
    bare = line.rstrip("\r\n")
    return line if bare == line else bare + newline


def undo_fixes(file: GuidanceFile, record: Record, entries: list[Entry]) -> tuple[GuidanceFile, list[Entry]]:
    """The file without the fixes, and those whose lines are no longer as they were left: a branch may have them."""
    blocks = LineMatcher(record.layout, layout_of(file)).get_matching_blocks()
    moved_to = {old + offset: new + offset for old, new, size in blocks for offset in range(size)}
    is_untouched = digest(file.text) == record.left
    bare = _bare(file.lines)
    edits: dict[int, Entry] = {}
    superseded = []
    for entry in entries:
        row = entry.rows.start if is_untouched else _place(entry, bare, moved_to)
        if row is None:
            superseded.append(entry)
        else:
            edits[row] = entry
    lines, newline = list(file.lines), newline_of(file.text, record.newline)
    for row, entry in sorted(edits.items(), reverse=True):
        stop = row + len(entry.rows)
        text = entry.text
        if lines[row:stop] != entry.replacement:  # only in their endings
            text = [line + newline for line in _bare(text)]
        lines[row:stop] = text
    return with_lines(file, lines), superseded


def _place(entry: Entry, bare: list[str], moved_to: dict[int, int]) -> int | None:
    """The row at which the fixed lines stand now."""
    fixed, start = _bare(entry.replacement or []), entry.rows.start
    if not fixed:  # it deleted lines, so its place is between two others
        row = moved_to.get(start - 1, -1) + 1
        return row if moved_to.get(start) == row else None
    rows = [row for row, line in enumerate(bare) if line == fixed[0] and bare[row : row + len(fixed)] == fixed]
    if moved_to.get(start) in rows:
        return moved_to[start]
    return rows[0] if len(rows) == 1 and rows[0] not in moved_to.values() else None


def _bare(lines: list[str]) -> list[str]:
    return [line.rstrip("\r\n") for line in lines]


class PlaceLost(Exception):
    """Nothing that stood around the lines can be found."""


class Headings:
    """The rows and levels of the headings among some rows of a layout."""

    def __init__(self, layout: list[str], rows: Sequence[int]) -> None:
        self.rows = [row for row in rows if _level(layout[row])]
        self.levels = bytes(_level(layout[row]) for row in self.rows)

    def between(self, above: int, below: int) -> slice:
        return slice(bisect_right(self.rows, above), bisect_left(self.rows, below))


class Placement:
    """Where a record's entries belong in the file as it is now.

    Compares the file with what the record expects: its old layout, less the entries still archived.

    *Old* rows count in the layout, *new* rows in the file. A *landmark* is an old row with text that was not archived.
    """

    def __init__(self, file: GuidanceFile, record: Record) -> None:
        self.file, self.old, self.new = file, record.layout, layout_of(file)
        archived = {row for entry in record.entries for row in entry.rows}
        self.expected = [row for row in range(len(self.old)) if row not in archived]
        self.is_unedited = [self.old[row] for row in self.expected] == self.new
        if self.is_unedited:
            return
        self.landmarks = record.with_text(self.expected)
        self.written = [row for row, mark in enumerate(self.new) if mark != BLANK]
        self.found = self._align()
        self.recognised = set(self.found.values())
        self.found_rows, self.recognised_rows = sorted(self.found), sorted(self.recognised)
        self.surplus = Counter(self.new) - Counter(self.old[row] for row in self.expected)
        self.learned = learned_rows(file)
        self.starts = [passage.line - 1 for passage in file.passages]
        self.old_headings, self.new_headings = Headings(self.old, self.landmarks), Headings(self.new, self.written)
        self.known_headings = [row for row in self.new_headings.rows if row in self.recognised or row in self.learned]
        # A search for a neighbour ends at a line that both sides have, or at the edge of the section.
        self.old_stops = sorted({*self.found, *self.old_headings.rows})
        self.new_stops = sorted({*self.recognised, *self.new_headings.rows})

    def share_already_back(self, rows: range) -> float:
        """How many of the lines stand at their place, as they do after `git checkout` or an interrupted command."""
        lines = Counter(self.old[row] for row in rows if self.old[row] != BLANK)
        if self.is_unedited or not any(self.surplus[mark] > 0 for mark in lines):
            return 0
        start = self._new_row_above(rows.start) + 1
        end = _first_from(self.recognised_rows, start, len(self.new))
        back = Counter[str]()
        for mark, count in lines.items():
            near = _count_in(self._rows_by_mark[mark], start - len(rows), end + len(rows))
            back[mark] = min(count, near, self.surplus[mark])
        if back == lines:
            self.surplus.subtract(lines)
        return back.total() / lines.total()

    def row_for(self, rows: range) -> int:
        """The new row before which the old `rows` go."""
        following = bisect_left(self.expected, rows.start)
        if self.is_unedited:
            return following
        if self.landmarks and not self.found:
            raise PlaceLost
        level = _level(next(self.old[row] for row in rows if self.old[row] != BLANK))
        position = self._section_position(rows.start, level) if level else self._inner_position(rows.start)
        position = self._outside_learned_section(position)
        passages = self.file.passages
        above = self.expected[following - 1] if following else None
        followed_a_line = above is not None and self.old[above] != BLANK
        # An item that followed an item, which has since gone, now opens its list.
        opens_list = above not in self.found and position and passages[position - 1].kind in ("heading", "paragraph")
        if self.old[rows.start] != BLANK and (opens_list or not followed_a_line):
            return passages[position].line - 1 if position < len(passages) else len(self.new)
        return passages[position - 1].end_line if position else self.file.body_start

    def _inner_position(self, row: int) -> int:
        """For lines from the middle of a section: next to a neighbour from that same section."""
        top, bottom = _last_before(self.old_stops, row), _first_from(self.old_stops, row, len(self.old))
        above, lost_above = self.found.get(top), _count_in(self.landmarks, top + 1, row)
        below, lost_below = self.found.get(bottom), _count_in(self.landmarks, row, bottom)
        if below is not None and _level(self.old[bottom]):
            below = None
        if below is not None and (above is None or (lost_above and not lost_below)):
            return self._skip_rewritten_upwards(max(0, bisect_right(self.starts, below) - 1), lost_below)
        if above is None and top >= 0:
            above = self._renamed_heading(row)
        start = self.file.body_start if above is None else above + 1
        return self._past_nested_blocks(self._skip_rewritten_downwards(start, lost_above), lost_below, below)

    def _section_position(self, row: int, level: int) -> int:
        """For a whole section: before the next heading of its rank."""
        lost = self._lost_headings(row)
        levels, start = self.old_headings.levels[lost], self._new_row_above(row)
        if (parent := max((levels.rfind(higher) for higher in range(1, level)), default=-1)) >= 0:
            start = self._renamed_heading(self.old_headings.rows[lost.start + parent] + 1)
        headings, recognised = self._headings_of_rank[level]
        past_renamed = bisect_right(headings, start) + levels.count(level)
        end = min([_first_from(recognised, start + 1, len(self.new)), *headings[past_renamed : past_renamed + 1]])
        return self._before_separators(bisect_left(self.starts, end), start)

    def _new_row_above(self, row: int) -> int:
        """Where the nearest landmark above an old row that is still in the file now stands, or -1."""
        return self.found.get(_last_before(self.found_rows, row), -1)

    def _lost_headings(self, row: int) -> slice:
        """The old headings that have gone from just above an old row."""
        return self.old_headings.between(_last_before(self.found_rows, row), row)

    def _renamed_heading(self, row: int) -> int:
        """The new row of the last heading above an old row, if an unknown one of its level stands where it stood."""
        lost, start = self.old_headings.levels[self._lost_headings(row)], self._new_row_above(row)
        unknown = self.new_headings.between(start, _first_from(self.known_headings, start + 1, len(self.new)))
        if not (lost and self.new_headings.levels.startswith(lost, unknown.start, unknown.stop)):
            raise PlaceLost
        return self.new_headings.rows[int(unknown.start) + len(lost) - 1]

    def _skip_rewritten_downwards(self, row: int, count: int) -> int:
        """The position after `count` lines of text from a new row on, or of the stop that comes sooner."""
        if count:
            stop, last = _first_from(self.new_stops, row, len(self.new)), bisect_left(self.written, row) + count - 1
            row = min(stop, self.written[last] + 1) if last < len(self.written) else stop
        return bisect_left(self.starts, row)

    def _skip_rewritten_upwards(self, position: int, count: int) -> int:
        lengths, stops = self._passage_lengths_and_stops
        far_enough = bisect_right(lengths, lengths[position] - count) - 1
        return max(far_enough, _last_before(stops, position) + 1)

    def _past_nested_blocks(self, position: int, lost_below: int, below: int | None) -> int:
        """Blocks that the user has since nested under the neighbour stay with it."""
        passages = self.file.passages
        if position and not lost_below and passages[position - 1].kind == "item":
            for nested in outline_of(self.file).governed(passages[position - 1]):
                if passages[nested].line - 1 in self.recognised or passages[nested].line - 1 == below:
                    break
                position += 1
        return position

    def _before_separators(self, position: int, above: int) -> int:
        """Comments and rules just over a heading belong to it, unless the lines are known to have followed them."""
        passages = self.file.passages
        while position and passages[position - 1].line - 1 > above:
            previous = passages[position - 1]
            if previous.kind != "break" and not previous.is_comment:
                break
            position -= 1
        return position

    def _outside_learned_section(self, position: int) -> int:
        if position < len(self.starts) and self.starts[position] in self.learned:
            return bisect_left(self.starts, self.learned.start)
        return position

    @cached_property
    def _rows_by_mark(self) -> dict[str, list[int]]:
        return rows_by_mark(self.new)

    @cached_property
    def _headings_of_rank(self) -> dict[int, tuple[list[int], list[int]]]:
        """By level: the new rows of the headings of that level or higher, and of those that are recognised."""
        ranks = {level: [row for row in self.new_headings.rows if _level(self.new[row]) <= level] for level in LEVELS}
        return {level: (rows, [row for row in rows if row in self.recognised]) for level, rows in ranks.items()}

    @cached_property
    def _passage_lengths_and_stops(self) -> tuple[list[int], list[int]]:
        """The lines in all passages before each position, and the positions of the passages that open at a stop."""
        stops = set(self.new_stops)
        lengths = accumulate((len(passage.rows) for passage in self.file.passages), initial=0)
        return list(lengths), [position for position, row in enumerate(self.starts) if row in stops]

    def _align(self) -> dict[int, int]:
        old_marks, new_marks = [self.old[row] for row in self.landmarks], [self.new[row] for row in self.written]
        old_counts, new_counts = Counter(old_marks), Counter(new_marks)
        found = {}
        for old_start, new_start, size in LineMatcher(old_marks, new_marks).get_matching_blocks():
            # A lone fence or rule matches anywhere.
            if size > 3 or any(old_counts[mark] == 1 for mark in old_marks[old_start : old_start + size]):
                found.update({self.landmarks[old_start + i]: self.written[new_start + i] for i in range(size)})
        # An alignment in order misses sections that were moved.
        unique = {mark: row for row, mark in zip(self.written, new_marks, strict=True) if new_counts[mark] == 1}
        for row, mark in zip(self.landmarks, old_marks, strict=True):
            if old_counts[mark] == 1 and mark in unique:
                found.setdefault(row, unique[mark])
        return found


def _level(mark: str) -> int:
    return min(mark.count("#"), LEVELS[-1])


def _last_before(rows: list[int], row: int) -> int:
    index = bisect_left(rows, row)
    return rows[index - 1] if index else -1


def _first_from(rows: list[int], row: int, otherwise: int) -> int:
    index = bisect_left(rows, row)
    return rows[index] if index < len(rows) else otherwise


def _count_in(rows: list[int], start: int, stop: int) -> int:
    return bisect_left(rows, stop) - bisect_left(rows, start)
