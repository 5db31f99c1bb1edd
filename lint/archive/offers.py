"""Groups doubtful passages into the sections that `archive --interactive` offers. Each offer could be carried out."""

from collections.abc import Callable, Collection, Container, Iterable
from itertools import groupby
from typing import NamedTuple

from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.units import is_halved, units_of, whole_units
from agentlint.lint.markdown.outline import outline_of
from agentlint.plugin.guidance import GuidanceFile, Passage


class Offer(NamedTuple):
    passages: list[Passage]
    rows: list[int]  # with the titles that would go along
    parts: list["Offer"]


def offers_in(file: GuidanceFile, flagged: Collection[int], protected: Container[int]) -> list[Offer]:
    """One offer for each outermost section, which splits into subsections, then lists, then single rules."""
    outline = outline_of(file)
    top_level = [passage for passage in file.passages if passage.kind == "heading" and passage.heading is None]
    file_title = top_level[0] if len(top_level) == 1 else None
    unit_starts = {passage: unit[0].position for unit in units_of(file, file.passages) for passage in unit}

    def chapter(passage: Passage) -> object:
        headings = [owner for owner in outline.owners(passage) if owner.kind == "heading" and owner != file_title]
        return headings[-1:]

    def grouped(passages: Iterable[Passage], keys: list[Callable[[Passage], object]]) -> list[Offer]:
        offers = []
        for _, members in groupby(passages, keys[0]):
            chosen = whole_units(file, [passage.position for passage in members], protected)
            made = cut(file, chosen, protected)
            if leaving := [passage for passage in made.removed if passage.position in chosen]:
                rows = [row for passage in made.removed for row in passage.rows]
                offers.append(Offer(leaving, rows, parts_of(leaving, keys[1:])))
        return offers

    def parts_of(passages: list[Passage], keys: list[Callable[[Passage], object]]) -> list[Offer]:
        """By the first key that divides them."""
        while keys and all(keys[0](passage) == keys[0](passages[0]) for passage in passages):
            keys = keys[1:]
        return grouped(passages, keys) if keys else []

    wanted = _with_whole_lists(file, flagged)
    # What could go alone might not if every answer were yes.
    wanted &= {passage.position for passage in cut(file, whole_units(file, wanted, protected), protected).removed}
    keys = [chapter, lambda passage: passage.heading, unit_starts.__getitem__, lambda passage: passage.position]
    return grouped((passage for passage in file.passages if passage.position in wanted), keys)


def _with_whole_lists(file: GuidanceFile, flagged: Collection[int]) -> set[int]:
    """A list that cannot be divided is offered whole, if most of it is flagged."""
    wanted = set(flagged)
    for unit in units_of(file, file.passages):
        if sum(passage.position in flagged for passage in unit) * 2 > len(unit) and is_halved(file, unit, flagged):
            wanted.update(passage.position for passage in unit)
    return wanted
