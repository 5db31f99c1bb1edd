"""Returns archived entries to a file's text. It only ever adds lines and corrects numbering."""

import re
from itertools import product
from typing import NamedTuple

from agentlint.lint.archive.cut import shape, with_lines
from agentlint.lint.archive.numbering import counts_up, renumber, series_in
from agentlint.lint.archive.placement import PlaceLost, Placement
from agentlint.lint.archive.record import BLANK, Entry, Record, digest
from agentlint.lint.markdown.lines import is_blank, newline_of
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

BULLETS = ("- ", "* ", "+ ")
LIST_ITEM = re.compile(r"\s*(?:[-+*]|\d+[.)])\s")


class Insertion(NamedTuple):
    """An entry, and the row of the file before which it goes."""

    row: int
    entry: Entry


def put_back(file: GuidanceFile, record: Record, entries: list[Entry], *, or_at_end: bool = False) -> GuidanceFile:
    """The file with `entries` in their old places. If one has lost its place, it raises unless `or_at_end`."""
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
    converts = newline != record.newline and not _has_ending(file, record.newline)  # as after git's autocrlf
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


def _has_ending(file: GuidanceFile, newline: str) -> bool:
    return any(line[len(line.rstrip("\r\n")) :] == newline for line in file.lines)


def _with_ending(line: str, newline: str) -> str:
    bare = line.rstrip("\r\n")
    return line if bare == line else bare + newline
