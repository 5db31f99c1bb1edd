"""Takes passages out of a file so that what remains is whole, and proves that nothing else changed its meaning."""

import re
from collections.abc import Collection, Container, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from agentlint.base.text import one_line
from agentlint.lint.archive.numbering import Series, renumber, renumberable, series_in, without_number
from agentlint.lint.markdown.inline import link_targets
from agentlint.lint.markdown.lines import BOM
from agentlint.lint.markdown.links import anchor_of
from agentlint.lint.markdown.outline import is_lead_in, outline_of
from agentlint.lint.markdown.parse import reparse
from agentlint.lint.prose.safety_lines import is_bare
from agentlint.lint.prose.words import words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

MAX_ATTEMPTS = 25  # each parses the file again
_as_written = attrgetter("kind", "level", "text")
MAX_ROUNDS = 30  # each reads the whole file
SHORTEST_CHAPTER = 400  # characters, on average
CITED_WORDS = 6  # of a longer heading, only this many are compared
OPENING_TAG = r"<([\w-]++)(?: open)?>(?:\s*+<summary>[^<`]{0,60}</summary>)?"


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

    def places(self) -> dict[int, Passage]:
        """Each survivor as it is in `after`, by its position in `before`."""
        return {old.position: new for old, new in zip(self.survivors, self.after.passages, strict=False)}


def cut(file: GuidanceFile, wanted: Collection[int], protected: Container[int] = (), *, is_a_move: bool = False) -> Cut:
    """Remove as many of the `wanted` passages as can go without harming the rest.

    A chapter that moves takes its number along, and the others keep theirs. Headings that count steps go together.
    """
    wanted = {position for position in wanted if position not in protected}
    all_series = series_in(file) if wanted else []
    free = renumberable(file, all_series)
    if is_a_move:
        free = [series for series in free if series.members[0].kind != "heading"]
        all_series = [series for series in all_series if not _are_chapters(file, series)]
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


def _are_chapters(file: GuidanceFile, series: Series) -> bool:
    """Numbered headings with a few lines each are read as one list."""
    first, last = series.members[0], series.members[-1]
    if first.kind != "heading" or series.counts_steps:
        return False
    length = sum(map(len, file.lines[first.line - 1 : file.passages[_with_governed(file, last)[-1]].end_line]))
    return length >= SHORTEST_CHAPTER * len(series.members)


def cut_exactly(file: GuidanceFile, gone: set[int]) -> Cut:
    """Remove just these passages, and renumber nothing. Whether the rest still reads well is for the caller to see."""
    pieces = list(_pieces(file, gone))
    removed = {row for piece in pieces for row in piece.rows}
    after = with_lines(file, [line for row, line in enumerate(file.lines) if row not in removed])
    return Cut(file, after, pieces, [passage for passage in file.passages if passage.position not in gone], set())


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


def tidy_selection(
    file: GuidanceFile, wanted: Collection[int], protected: Container[int], fixed_numbers: list[Series]
) -> set[int]:
    """`wanted`, less what must stay for the rest to make sense, plus the headings and lead-ins left with nothing.

    No passage in `protected` is tidied away, and no series in `fixed_numbers` gets a gap.
    """
    chosen, tried_tags = set(wanted), set[int]()
    for _ in range(MAX_ROUNDS):
        gone, blocked = _close_over(file, chosen, protected)
        if tags := _emptied_tags(file, gone) - chosen - tried_tags:
            chosen, tried_tags = chosen | tags, tried_tags | tags
            continue
        blocked |= _numbering_gaps(file, gone, fixed_numbers) | _still_linked(file, gone) | _between_lists(file, gone)
        if not blocked & chosen:
            return gone | _stray_breaks(file, gone)
        chosen -= blocked
    return set()


def _close_over(file: GuidanceFile, chosen: set[int], protected: Container[int]) -> tuple[set[int], set[int]]:
    outline = outline_of(file)
    gone, blocked = set(chosen), set[int]()
    for passage in reversed(file.passages):
        content = [i for i in outline.governed(passage) if file.passages[i].kind != "break"]
        while content and content[-1] not in gone and file.passages[content[-1]].is_comment:
            content.pop()  # a comment at the end of a section is about what follows
        if not content:
            continue
        if not gone.issuperset(content):
            gone.discard(passage.position)
        elif passage.position in gone or (_dangles(passage) and is_bare(passage) and passage.position not in protected):
            gone.update(range(passage.position, content[-1] + 1))
        elif _dangles(passage):
            blocked.update(content)
    return gone, blocked


def _dangles(passage: Passage) -> bool:
    return passage.kind in ("heading", "paragraph") or is_lead_in(passage.text)  # a paragraph governs only as a lead-in


def _numbering_gaps(file: GuidanceFile, gone: set[int], fixed_numbers: list[Series]) -> set[int]:
    blocked: set[int] = set()
    for series in fixed_numbers:
        if len(set(series.numbers)) > 1 and not all(member.position in gone for member in series.members):
            for member in series.members:
                blocked.update(_with_governed(file, member) if member.position in gone else ())
    return blocked


def stretches(numbers: Iterable[int]) -> Iterator[list[int]]:
    """The runs of consecutive numbers, in order."""
    for _, stretch in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0]):
        yield [number for _, number in stretch]


def _with_neighbours(file: GuidanceFile, gone: set[int]) -> Iterator[tuple[Passage, list[Passage], Passage]]:
    for stretch in stretches(gone):
        start, stop = stretch[0], stretch[-1] + 1
        if start > 0 and stop < len(file.passages):
            yield file.passages[start - 1], file.passages[start:stop], file.passages[stop]


def _emptied_tags(file: GuidanceFile, gone: set[int]) -> set[int]:
    """`<rules>` and `</rules>`, or `<details>` with its summary, once nothing is left between them."""
    emptied: set[int] = set()
    for above, _, below in _with_neighbours(file, gone):
        if above.kind == below.kind == "html" and (tag := re.fullmatch(OPENING_TAG, above.text)):
            emptied.update((above.position, below.position) if below.text == f"</{tag[1]}>" else ())
    return emptied


def _between_lists(file: GuidanceFile, gone: set[int]) -> set[int]:
    """What keeps two lists apart. Joined, the second would fall under the first one's lead-in."""
    blocked: set[int] = set()
    for above, stretch, below in _with_neighbours(file, gone):
        while above.parent is not None and above.level > below.level:
            above = file.passages[above.parent]
        are_lists = above.list_line and below.list_line and above.level == below.level
        if are_lists and above.list_line != below.list_line and bool(above.marker) == bool(below.marker):
            blocked.update(passage.position for passage in stretch if passage.list_line is None)
    return blocked


def _still_linked(file: GuidanceFile, gone: set[int]) -> set[int]:
    """Sections that the text left behind points to, by a link or by name."""
    headings = [passage for passage in file.passages if passage.kind == "heading" and passage.position in gone]
    left = [passage.text for passage in file.passages if passage.position not in gone] if headings else []
    linked = {link for text in left for link in link_targets(text)}
    named = {name for text in left if "section" in text or "ee " in text for name in _cited_names(words_of(text))}
    names = ((heading, words_of(heading.text)) for heading in headings)
    cited = (h for h, name in names if anchor_of(h) in linked or named & {name[:CITED_WORDS], name[-CITED_WORDS:]})
    return {position for heading in cited for position in _with_governed(file, heading)}


def _cited_names(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """What may be the name in "see NAME" or "the NAME section"."""
    for at, word in enumerate(words):
        for length in range(1, CITED_WORDS + 1) if word in ("see", "section") else ():
            yield words[at + 1 : at + 1 + length] if word == "see" else words[max(0, at - length) : at]


def _with_governed(file: GuidanceFile, passage: Passage) -> list[int]:
    return [passage.position, *outline_of(file).governed(passage)]


def _stray_breaks(file: GuidanceFile, gone: set[int]) -> set[int]:
    """Rules (`---`) that the removal would leave doubled, or first or last in the file."""
    stray = set()
    previous: Passage | None = None
    removed_between = False
    for passage in file.passages:
        if passage.position in gone:
            removed_between = True
        elif removed_between and passage.kind == "break" and (previous is None or previous.kind == "break"):
            stray.add(passage.position)
        else:
            previous, removed_between = passage, False
    if removed_between and previous and previous.kind == "break":
        stray.add(previous.position)
    return stray
