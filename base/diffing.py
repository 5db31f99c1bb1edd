"""Compares two lists of lines. `difflib` alone takes quadratic time, so it is given only short stretches."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

LONGEST_STRETCH = 2_000
CONTEXT_LINES = 3


class LineMatcher(SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self.old, self.new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self.old, self.new
        if max(len(old), len(new)) <= LONGEST_STRETCH:
            return super().get_matching_blocks()
        blocks: list[Match] = []
        for a, b in self._pairs():
            if blocks and (last := blocks[-1]).a + last.size == a and last.b + last.size == b:
                blocks[-1] = last._replace(size=last.size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(old), len(new), 0)]

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """The rows of lines that are unique to both sides, and of the equal lines next to those."""
        old, new = self.old, self.new
        a = b = 0
        for anchor_a, anchor_b in (*_anchors(old, new), (len(old), len(new))):
            while a < anchor_a and b < anchor_b and old[a] == new[b]:
                yield a, b
                a, b = a + 1, b + 1
            above = 0
            while above < min(anchor_a - a, anchor_b - b) and old[anchor_a - above - 1] == new[anchor_b - above - 1]:
                above += 1
            yield from (
                (anchor_a - back, anchor_b - back) for back in range(above, -1, -1) if anchor_a - back < len(old)
            )
            a, b = anchor_a + 1, anchor_b + 1


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The lines of a unified diff, after its header."""
    for group in LineMatcher(old, new).get_grouped_opcodes(CONTEXT_LINES):
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[old_start:old_end])
            yield from ("+" + line for line in new[new_start:new_end] if tag != "equal")


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The most lines that stand once on each side and in the same order, by patience sorting."""
    old_counts, new_counts = Counter(old), Counter(new)
    new_rows = {line: row for row, line in enumerate(new) if old_counts[line] == new_counts[line] == 1}
    tops: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((row, new_rows[line]) for row, line in enumerate(old) if line in new_rows):
        pile = bisect_left(tops, pair[1], key=lambda top: top[1])
        previous[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    chain = tops[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]
