"""How the passages of a file hang together: what a heading, a list item or a lead-in governs."""

from functools import lru_cache

from agentlint.base.text import clip_middle
from agentlint.plugin.guidance import GuidanceFile, Passage

LEAD_IN_ENDINGS = (
    ":",
    "：",
    " following.",
    " below.",
    " as follows.",
    " these rules.",
    " these steps.",
    " these guidelines.",
)
LONGEST_OWNER = 2_000  # characters; an owner is read again for each passage under it


class Outline:
    """The tree of a file's passages. A passage's *owners* are the lead-ins, items and headings that govern it."""

    def __init__(self, file: GuidanceFile) -> None:
        self.passages = passages = file.passages
        self._as_owners = [p if len(p.text) <= LONGEST_OWNER else _shortened(p) for p in passages]
        self._ends = ends = list(range(1, len(passages) + 1))
        for passage in reversed(passages):
            for owner in (passage.parent, passage.heading):
                if owner is not None:
                    ends[owner] = max(ends[owner], ends[passage.position])
        self._lead_ins: list[int | None] = [passage.parent for passage in passages]
        for passage in passages:
            if passage.kind == "paragraph" and (end := self._introduced_until(passage)):
                for position in range(passage.position + 1, end):
                    if passages[position].parent == passage.parent:
                        self._lead_ins[position] = passage.position
                ends[passage.position] = end

    def governed(self, passage: Passage) -> range:
        """The positions of a heading's section, an item's nested blocks, or what a lead-in introduces."""
        return range(passage.position + 1, self._ends[passage.position])

    def lead_in(self, passage: Passage) -> Passage | None:
        """The paragraph that introduces it, or else the item it is nested in."""
        position = self._lead_ins[passage.position]
        return None if position is None else self._as_owners[position]

    def heading(self, passage: Passage) -> Passage | None:
        return None if passage.heading is None else self._as_owners[passage.heading]

    def owners(self, passage: Passage, most: int | None = None) -> list[Passage]:
        """Its lead-ins and then its headings, innermost first."""
        found: list[Passage] = []
        while len(found) != most:
            position = self._lead_ins[passage.position]
            if position is None and (position := passage.heading) is None:
                break
            found.append(passage := self._as_owners[position])
        return found

    def _introduced_until(self, lead_in: Passage) -> int | None:
        start = lead_in.position + 1
        if start == len(self.passages):
            return None
        first, text = self.passages[start], lead_in.text
        is_plain_title = first.list_line and text.istitle() and text.count(" ") < 4 and text.replace(" ", "").isalpha()
        if not (is_plain_title or is_lead_in(text)):
            return None
        if first.kind in ("heading", "break", "html") or first.parent != lead_in.parent:
            return None
        if first.list_line is None:
            is_label_too = first.kind == "paragraph" and is_lead_in(first.text)
            return None if is_label_too else start + 1
        end = start
        while end < len(self.passages) and self.passages[end].list_line == first.list_line:
            end = self._ends[end]
        return end


def _shortened(passage: Passage) -> Passage:
    return passage._replace(text=clip_middle(passage.text, LONGEST_OWNER, " "))


@lru_cache(maxsize=64)
def outline_of(file: GuidanceFile) -> Outline:
    return Outline(file)


def is_lead_in(text: str) -> bool:
    """Whether it ends in a colon, or is a bold label that stands in for a heading."""
    is_label = text.startswith("**") and text.endswith("**") and text.count("**") == 2 and len(text) < 60
    return text.rstrip("*_ ").endswith(LEAD_IN_ENDINGS) or (is_label and text[-3] not in ".!。")
