"""Decides which passages can leave together so that what remains is whole."""

import re
from collections.abc import Collection, Container, Iterable, Iterator
from itertools import groupby

from agentlint.lint.archive.numbering import Series
from agentlint.lint.markdown.inline import link_targets
from agentlint.lint.markdown.outline import is_lead_in, outline_of
from agentlint.lint.prose.safety_lines import is_bare
from agentlint.lint.prose.words import words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

MAX_ROUNDS = 30  # each reads the whole file
CITED_WORDS = 6  # of a longer heading, only this many are compared
OPENING_TAG = r"<([\w-]++)(?: open)?>(?:\s*+<summary>[^<`]{0,60}</summary>)?"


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
    cited = (h for h, name in names if _anchor(h) in linked or named & {name[:CITED_WORDS], name[-CITED_WORDS:]})
    return {position for heading in cited for position in _with_governed(file, heading)}


def _cited_names(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """What may be the name in "see NAME" or "the NAME section"."""
    for at, word in enumerate(words):
        for length in range(1, CITED_WORDS + 1) if word in ("see", "section") else ():
            yield words[at + 1 : at + 1 + length] if word == "see" else words[max(0, at - length) : at]


def _with_governed(file: GuidanceFile, passage: Passage) -> list[int]:
    return [passage.position, *outline_of(file).governed(passage)]


def _anchor(heading: Passage) -> str:
    return "#" + re.sub(r"[^\w\- ]", "", heading.text.lower()).replace(" ", "-")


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
