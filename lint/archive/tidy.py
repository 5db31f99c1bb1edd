"""Decides which passages can leave together so that what remains is whole."""

import re
from collections.abc import Collection, Container

from agentlint.lint.archive.numbering import Series
from agentlint.lint.guard import is_bare
from agentlint.lint.inline import link_targets
from agentlint.lint.outline import is_lead_in, outline_of
from agentlint.plugin.guidance import GuidanceFile, Passage


def tidy_selection(
    file: GuidanceFile, wanted: Collection[int], staying: Container[int], fixed_numbers: list[Series]
) -> set[int]:
    """`wanted`, less what must stay for the rest to make sense, plus the headings and lead-ins left with nothing.

    No passage in `staying` is tidied away, and no series in `fixed_numbers` gets a gap.
    """
    chosen = set(wanted)
    while True:
        gone, blocked = _close_over(file, chosen, staying)
        blocked |= _numbering_gaps(file, gone, fixed_numbers) | _still_linked(file, gone)
        if not blocked & chosen:
            return gone | _stray_breaks(file, gone)
        chosen -= blocked


def _close_over(file: GuidanceFile, chosen: set[int], staying: Container[int]) -> tuple[set[int], set[int]]:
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
        elif passage.position in gone or (_dangles(passage) and is_bare(passage) and passage.position not in staying):
            gone.update(range(passage.position, content[-1] + 1))
        elif _dangles(passage):
            blocked.update(content)
    return gone, blocked


def _dangles(passage: Passage) -> bool:
    return passage.kind == "heading" or is_lead_in(passage.text)


def _numbering_gaps(file: GuidanceFile, gone: set[int], fixed_numbers: list[Series]) -> set[int]:
    blocked: set[int] = set()
    for series in fixed_numbers:
        if len(set(series.numbers)) > 1 and not all(member.position in gone for member in series.members):
            for member in series.members:
                blocked.update(_with_governed(file, member) if member.position in gone else ())
    return blocked


def _still_linked(file: GuidanceFile, gone: set[int]) -> set[int]:
    if "](#" not in file.text:
        return set()
    linked = {link for passage in file.passages if passage.position not in gone for link in link_targets(passage.text)}
    headings = (passage for passage in file.passages if passage.kind == "heading" and passage.position in gone)
    return {i for heading in headings if _anchor(heading) in linked for i in _with_governed(file, heading)}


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
