"""Widens what must stay to whole units, so that archiving leaves no half of a list and no text that points at nothing.

A *unit* is an outermost list with all that is nested in it, or any other passage alone. Only a list of independent
instructions may lose some entries and keep others.
"""

import re
from collections.abc import Collection, Container, Iterable
from itertools import pairwise

from agentlint.lint.markdown.inline import without_code
from agentlint.lint.markdown.outline import is_lead_in, outline_of
from agentlint.lint.prose.sentences import is_foreign, is_instruction, ranks_or_orders
from agentlint.lint.prose.words import word_set, words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

Unit = list[Passage]
MAX_ROUNDS = 30  # what one round holds back may point at more
OPENING_WORDS = 6
COUNTS = word_set("both two three four five six seven eight nine ten 2 3 4 5 6 7 8 9 10")
UPWARDS = word_set("above aforementioned earlier previous preceding foregoing listed former latter")
DOWNWARDS = word_set("below following follows beneath")
PLURAL_PRONOUNS = word_set("these those them they theyre")
# Straight after a list, these nearly always take their meaning from it.
AFTER_A_LIST = word_set("""
    such each every all any anything everything nothing none either neither
    rest other else otherwise except exception however list order one same later higher lower top bottom there bullet
    item entry point step rule principle guideline version folder directory package library dependency tree stack
    apply applies conflict win which skip also too additionally besides beyond instead unlike exempt optional
    mandatory enforced
""")
ORDINALS = word_set("first second third fourth fifth last final")
PRONOUNS = word_set("it its this that thats here")
CONTINUATIONS = word_set("""
    but except however otherwise unless yet so then also and or meaning specifically namely instead only exception
    ie eg e i which by though although in
""")
LIST_NOUNS = word_set("list rule principle guideline step point item bullet advice practice standard checklist")
MAP_NOUNS = word_set("list tree layout structure map stack table folder directory package library dependency version")
ITSELF = r"\bthi?s (?:repo|repository|project|codebase|file|document|app|service|package|library)\b"
EAST_ASIAN_POINTER = (
    "위의|위 |이상|상기|아래|다음|이들|이것|이 중|순서"
    "|上記|以上|下記|以下|これら|それら|前述|この|順"
    "|上述|上面|这些|其中|如下|顺序"
)  # fmt: skip


def units_of(file: GuidanceFile, passages: Iterable[Passage]) -> list[Unit]:
    units: dict[int, Unit] = {}
    for passage in passages:
        top = passage
        while top.parent is not None:
            top = file.passages[top.parent]
        units.setdefault(top.list_line or top.line, []).append(passage)
    return list(units.values())


def whole_units(file: GuidanceFile, wanted: Collection[int], protected: Container[int] = ()) -> set[int]:
    """`wanted`, less what is protected, what would leave half a list, and what the remaining text refers to."""
    going = {position for position in wanted if position not in protected}
    units = units_of(file, (p for p in file.passages if p.kind not in ("heading", "break"))) if going else []
    for _ in range(MAX_ROUNDS):
        touched = [unit for unit in units if any(passage.position in going for passage in unit)]
        remainder = _Remainder(file, going) if touched else None
        held = [unit for unit in touched if is_halved(file, unit, going) or (remainder and remainder.needs(unit))]
        if not held:
            return going
        going -= {passage.position for unit in held for passage in unit}
    return set()


def is_halved(file: GuidanceFile, unit: Unit, going: Container[int]) -> bool:
    """Whether part of a list that describes, ranks or orders would go, and part stay."""
    outline = outline_of(file)
    entries = [passage for passage in unit if not (outline.governed(passage) and is_lead_in(passage.text))]
    leaving = [passage for passage in entries if passage.position in going]
    if len(leaving) in (0, len(entries)):
        return False
    owners = {owner for passage in leaving for owner in outline.owners(passage, 3)}
    return (
        any(passage.marker.isdigit() for passage in (*leaving, *owners))
        or not all(is_instruction(passage.text) for passage in leaving)
        or any(ranks_or_orders(owner.text) for owner in owners)
        or any(not COUNTS.isdisjoint(words_of(owner.text)) for owner in owners if owner.kind != "heading")
        or any(words_of(passage.text)[:1] in (("first",), ("then",), ("next",), ("finally",)) for passage in entries)
    )


class _Remainder:
    """The text that would stay, and what it points at."""

    def __init__(self, file: GuidanceFile, going: set[int]) -> None:
        self.file, self.going, self.outline = file, going, outline_of(file)
        self.last_upwards: dict[str, int] = {}  # by word, the last passage that uses it and says "above"
        self.first_downwards: dict[str, int] = {}
        texts = []
        for passage in filter(self._stays, file.passages):
            words = _words(passage)
            texts.append(" ".join(words))
            if not UPWARDS.isdisjoint(words):
                self.last_upwards.update(dict.fromkeys(words, passage.position))
            if (
                "below" in words or ("section" in words and {"next", "following"} & set(words))
            ) and not self.outline.governed(passage):
                self.first_downwards = dict.fromkeys(words, passage.position) | self.first_downwards
        self.text = f" {' | '.join(texts)} "
        self.pointed_at = set(re.findall(rf" (?:these|those|the (?:{'|'.join(ORDINALS)})) (?=(\w+))", self.text))
        self.names_a_map = re.search(
            r" (?:the|our|that) (?:\w+ )?(?:tree|stack|layout) (?!trace)| (?:on|in) the list ", self.text
        )

    def needs(self, unit: Unit) -> bool:
        leaving = [passage for passage in unit if passage.position in self.going]
        if any(self._is_continued(passage) for passage in leaving):
            return True
        if len(unit) == 1 and unit[0].kind in ("paragraph", "html"):
            return self._is_announced(unit[0])
        siblings = (passage for passage in unit if self._stays(passage))
        return (
            self._is_amid_prose(unit, leaving)
            or any(map(_points_at_siblings, siblings))
            or self._is_announced(unit[0])
            or self._is_discussed(unit[-1])
            or self._is_cited(leaving)
        )

    def _stays(self, passage: Passage) -> bool:
        """Whether it is text that stays. A title goes along with all that it governs."""
        if passage.position in self.going or passage.kind in ("heading", "break", "code"):
            return False
        governed = self.outline.governed(passage)
        return not (governed and self.going.issuperset(governed))

    def _is_amid_prose(self, unit: Unit, leaving: Unit) -> bool:
        """Whether a description or an order has a paragraph beside it. In whatever words, that is likely about it."""
        first = unit[0]
        if is_instruction(leaving[0].text) and not first.marker.isdigit():
            return False
        start = (self.outline.lead_in(first) or first).position
        is_under_file_title = first.heading is None or self.file.passages[first.heading].level == 1
        above = [] if is_under_file_title else self.file.passages[max(0, start - 1) : start]
        beside = (*above, *self.file.passages[unit[-1].position + 1 : unit[-1].position + 2])
        return any(self._stays(one) and not self.outline.governed(one) and one.list_line is None for one in beside)

    def _is_continued(self, passage: Passage) -> bool:
        """Whether the next passage carries on from it: "That means ...", "Except in tests"."""
        for following in self.file.passages[passage.position + 1 : passage.position + 2]:
            if self._stays(following):
                words = _words(following)
                opens_so = words[:1] and words[0] in CONTINUATIONS and (words[0] != "in" or "practice" in words[:2])
                by_example = words[:2] in (("for", "example"), ("for", "instance"))
                refers = not (PRONOUNS | PLURAL_PRONOUNS).isdisjoint(words[:3]) and not is_lead_in(following.text)
                return bool(opens_so or by_example or refers or UPWARDS.intersection(words) or _is_opaque(following))
        return False

    def _is_announced(self, first: Passage) -> bool:
        """Whether a paragraph over it, other than its lead-in, promises it."""
        start = (self.outline.lead_in(first) or first).position
        for above in self.file.passages[max(0, start - 1) : start]:
            if self._stays(above) and above.list_line is None:
                words = set(_words(above))
                if first.kind == "paragraph":
                    return bool(words & DOWNWARDS) or is_lead_in(above.text)
                promises = words & (DOWNWARDS | PLURAL_PRONOUNS | COUNTS | LIST_NOUNS | MAP_NOUNS | {"this", "here"})
                return bool(promises) or ranks_or_orders(above.text) or is_lead_in(above.text) or _is_opaque(above)
        return False

    def _is_discussed(self, last: Passage) -> bool:
        """Whether the text after a list or a tree may speak of it."""
        after = self.file.passages[last.position + 1 : last.position + 5]
        for distance, later in enumerate(passage for passage in after if passage.kind != "break"):
            words = _words(later)
            if later.kind == "heading" and words in (("exception",), ("caveat",)):
                return True
            if not self._stays(later):
                continue
            introduces = bool(self.outline.governed(later))
            if UPWARDS.intersection(words) or (PLURAL_PRONOUNS.intersection(words[:OPENING_WORDS]) and not introduces):
                return True
            is_near = later.heading == last.heading and not (introduces and len(words) < OPENING_WORDS)
            if is_near and ("these" in words or "those" in words or (distance == 0 and not _stands_alone(later))):
                return True
        return False

    def _is_cited(self, leaving: Unit) -> bool:
        """Whether text anywhere in the file names it: "the principles above", "see Tech stack"."""
        first = leaving[0]
        owners = (owner for owner in self.outline.owners(first, 2) if owner.position or owner.kind != "heading")
        titles = [[word for word in words_of(owner.text) if not word.isdigit()] for owner in owners]
        describes = not is_instruction(first.text)
        nouns = (MAP_NOUNS if describes else LIST_NOUNS).union(
            ["section"], (w for title in titles for w in title if len(w) > 3)
        )
        if not self.pointed_at.isdisjoint(nouns):
            return True
        if any(self.last_upwards.get(noun, -1) > first.position for noun in nouns):
            return True
        if any(self.first_downwards.get(noun, first.position) < first.position for noun in nouns):
            return True
        names = (" ".join(title) for title in titles if title)
        cited = (
            f" {before} {name} " for name in names for before in ("the", "under", "see", "our", "in", "every", "each")
        )
        is_whole = first.list_line in (None, first.line)
        return (is_whole and any(map(self.text.__contains__, cited))) or (describes and bool(self.names_a_map))


def _words(passage: Passage) -> tuple[str, ...]:
    text = without_code(passage.text)
    return words_of(re.sub(ITSELF, "", text, flags=re.IGNORECASE) if "his " in text else text)


def _stands_alone(passage: Passage) -> bool:
    """Whether it has a subject of its own, such as a path or a command, and no word that leans on a list before it."""
    words = _words(passage)
    has_a_subject = is_instruction(passage.text) or bool(re.search(r"[`@/<\d]", passage.text))
    leans = (
        not (AFTER_A_LIST | LIST_NOUNS | COUNTS | PLURAL_PRONOUNS).isdisjoint(words)
        or not PRONOUNS.isdisjoint(words[:OPENING_WORDS])
        or words[:1] == ("not",)
        or _names_a_place_in_a_list(words)
    )
    return has_a_subject and not (leans or ranks_or_orders(passage.text) or _is_opaque(passage))


def _names_a_place_in_a_list(words: tuple[str, ...]) -> bool:
    return any(before == "the" and word in ORDINALS for before, word in pairwise(words))


def _points_at_siblings(entry: Passage) -> bool:
    words = set(_words(entry))
    by_place = words & (UPWARDS | {"below", "these", "those"}) or ("list" in words and "this" in words)
    by_place = by_place or _names_a_place_in_a_list(_words(entry))
    return bool(by_place) or bool(words & LIST_NOUNS and ranks_or_orders(entry.text)) or _is_opaque(entry)


def _is_opaque(passage: Passage) -> bool:
    """Whether it may point at its neighbours in words that are not English."""
    return is_foreign(passage.text) or (
        not passage.text.isascii() and bool(re.search(EAST_ASIAN_POINTER, passage.text))
    )
