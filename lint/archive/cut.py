"""Takes passages out of a file's text, and proves that nothing else changed its meaning."""

from collections.abc import Collection, Container, Iterator
from operator import attrgetter
from typing import NamedTuple

from agentlint.base.text import one_line
from agentlint.lint.archive.numbering import renumber, renumberable, series_in, without_number
from agentlint.lint.archive.tidy import stretches, tidy_selection
from agentlint.lint.markdown.lines import BOM
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import reparse
from agentlint.plugin.guidance import GuidanceFile, Passage

MAX_ATTEMPTS = 25  # each parses the file again
_as_written = attrgetter("kind", "level", "text")


class Piece(NamedTuple):
    """Adjacent passages that leave, and return, as one: a section, a block, or some items of a list."""

    passages: list[Passage]
    rows: range  # with the blank lines that go along


class Cut(NamedTuple):
    """A file before and after some passages are taken out. Nothing has been written yet."""

    before: GuidanceFile
    after: GuidanceFile
    pieces: list[Piece]
    survivors: list[Passage]  # as they were in `before`, in step with `after.passages`
    numbered: set[int]  # rows of removed members of a series that was renumbered

    @property
    def removed(self) -> list[Passage]:
        return [passage for piece in self.pieces for passage in piece.passages]


def cut(file: GuidanceFile, wanted: Collection[int], protected: Container[int] = ()) -> Cut:
    """Remove as many of the `wanted` passages as can go without harming the rest."""
    wanted = {position for position in wanted if position not in protected}
    all_series = series_in(file) if wanted else []
    free = renumberable(file, all_series)
    free_starts = {series.members[0].position for series in free}
    fixed = [series for series in all_series if series.members[0].position not in free_starts]
    for _ in range(MAX_ATTEMPTS):
        gone = tidy_selection(file, wanted, protected, fixed)
        if not gone or (file.kind == "skill" and len(gone) == len(file.passages)):  # a skill needs a body
            break
        lines, numbered = list(file.lines), set[int]()
        for series in free:
            left = [member for member in series.members if member.position not in gone]
            if left:
                renumber(lines, left, series.numbers[0])
                numbered.update(member.line - 1 for member in series.members if member.position in gone)
        pieces = list(_pieces(file, gone))
        removed = {row for piece in pieces for row in piece.rows}
        after = with_lines(file, [line for row, line in enumerate(lines) if row not in removed])
        survivors = [passage for passage in file.passages if passage.position not in gone]
        harmed = _first_harmed(file, survivors, after)
        if harmed is None and len(after.lines) != len(lines) - len(removed):  # a CR and an LF met, and became one
            harmed = next((p.passages[0].position for p in pieces if lines[p.rows.start - 1].endswith("\r")), 0)
        if harmed is None:
            return Cut(file, after, pieces, survivors, numbered)
        culprit = min(pieces, key=lambda piece: min(abs(end.position - harmed) for end in piece.passages))
        wanted -= {passage.position for passage in culprit.passages}
    return uncut(file)


def uncut(file: GuidanceFile) -> Cut:
    return Cut(file, file, [], file.passages, set())


def with_lines(file: GuidanceFile, lines: list[str]) -> GuidanceFile:
    """The file with other lines. It keeps its byte order mark."""
    return reparse(file, (BOM if file.text.startswith(BOM) else "") + "".join(lines))


def shape(passage: Passage) -> tuple[str, int, str]:
    """What a passage says, whatever its place and number."""
    return passage.kind, passage.level, without_number(one_line(passage.text))


def _first_harmed(before: GuidanceFile, survivors: list[Passage], after: GuidanceFile) -> int | None:
    """The position of the first passage that no longer parses as it did."""
    if after.body_start != before.body_start:
        return 0
    origins: dict[int | None, int | None] = {}
    for old, new in zip(survivors, after.passages, strict=False):
        joins_two_lists = new.list_line and origins.setdefault(new.list_line, old.list_line) != old.list_line
        if joins_two_lists or (_as_written(old) != _as_written(new) and shape(old) != shape(new)):
            return old.position
    return None if len(survivors) == len(after.passages) else len(before.passages)


def _pieces(file: GuidanceFile, gone: set[int]) -> Iterator[Piece]:
    for stretch in stretches(gone):
        groups = _independent_groups(file, [file.passages[position] for position in stretch])
        kept_gap = _gap_to_keep(file, groups)
        for index, group in enumerate(groups):
            if index < kept_gap:
                yield Piece(group, range(_row_of_gap_above(file, group[0]), group[-1].end_line))
            else:
                yield Piece(group, range(group[0].line - 1, _row_after_gap(file, group[-1])))


def _independent_groups(file: GuidanceFile, stretch: list[Passage]) -> list[list[Passage]]:
    """Split wherever each side could return without the other."""
    if any(passage.kind == "html" for passage in stretch):
        return [stretch]  # a tag must return with its partner
    groups = [[stretch[0]]]
    for passage in stretch[1:]:
        opener = next((member for member in groups[-1] if member.kind != "break"), None)
        is_own_block = passage.kind != "break" and passage.parent is None and passage.list_line in (None, passage.line)
        if opener and is_own_block and passage.position not in outline_of(file).governed(opener):
            groups.append([])
        groups[-1].append(passage)
    return groups


def _gap_to_keep(file: GuidanceFile, groups: list[list[Passage]]) -> int:
    """Of the gaps of blank lines before, between and after the groups, only one is still needed."""
    first, last = groups[0][0], groups[-1][-1]
    if last.position + 1 == len(file.passages):
        return len(groups)
    if first.position == 0:
        return 0
    if last.list_line is not None and file.passages[last.position + 1].list_line == last.list_line:
        return len(groups) - 1  # the list goes on, and keeps the gap that stood over it
    is_wider_above = first.line - 1 - _row_of_gap_above(file, first) > _row_after_gap(file, last) - last.end_line
    return 0 if is_wider_above else len(groups)


def _row_of_gap_above(file: GuidanceFile, passage: Passage) -> int:
    return file.passages[passage.position - 1].end_line if passage.position else file.body_start


def _row_after_gap(file: GuidanceFile, passage: Passage) -> int:
    return file.passages[passage.position + 1].line - 1
