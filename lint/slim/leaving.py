"""Decides which sections of a file load on demand."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import compress, pairwise
from math import inf
from typing import NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.agents import AGENT_FOLDERS
from agentlint.lint.discovery import Guidance, kind_of
from agentlint.lint.editing.data_folders import is_private
from agentlint.lint.engine.suppression import suppressions_in
from agentlint.lint.loading import loads
from agentlint.lint.markdown.inline import link_targets, without_code
from agentlint.lint.markdown.links import defined_label
from agentlint.lint.markdown.pointers import pointers_heading, pointers_in
from agentlint.lint.prose.generated import generated_rows
from agentlint.lint.prose.words import words_of
from agentlint.lint.slim.occasions import holds_for_all_work
from agentlint.lint.slim.placement import worth_of_moving
from agentlint.lint.slim.sections import Choices, Section, headings_over, sections_of, title_of, tokens_of, topic_of
from agentlint.lint.slim.staying import can_stand_alone, warnings_in, with_context
from agentlint.lint.slim.stretches import best_stretches
from agentlint.lint.slim.titles import VAGUE, is_vague, plain
from agentlint.plugin.guidance import GuidanceFile

# All in tokens.
LEAN_FILE = 1_000
LEAN_LOAD, LEAN_FILE_IN_A_HEAVY_LOAD = 2_000, 350
SMALLEST_TOPIC = 60
SMALLEST_SAVING = 200
POINTER = 30
SMALLEST_PART = 200  # that is worth dividing a section for
MOST_THAT_STAYS = 0.5  # of a divided section
HOPELESS = -1.5  # no neighbours can take a section along that is worth less
EDGE = 3  # passages; a reference from further in is to the section's own text
REFERS = r"(?i)\b(?:see|as|described|listed|shown|defined|explained)\b[^.]{{0,30}}\b{}\b"
POINTS_AT = r"\bsee the (?:\w+ )?(\w+) (?:above|below)\b"
COUNTS = r"\W*([^\W\d]{1,12}) ?\d\d?(?![\d.]\d)\b"
CITES = r"(?i)(?:\bsee\b|\bunder\b|§)[^.\n]{{0,25}}?(?<!\w){0}(?!\w)|(?<!\w){0}\W{{0,4}} ?(?:section|above|below)\b"


class Leaving(NamedTuple):
    """A section that goes to a page, and those of its passages that then no longer stand in the file."""

    section: Section
    positions: frozenset[int]
    tokens: int

    @property
    def is_whole(self) -> bool:
        return len(self.positions) == len(self.section.passages)


def is_lean(file: GuidanceFile, guidance: Guidance) -> bool:
    tokens = estimate_tokens(file.text)
    if not LEAN_FILE_IN_A_HEAVY_LOAD <= tokens < LEAN_FILE:
        return tokens < LEAN_FILE
    return all(load.tokens() < LEAN_LOAD for load in loads(guidance) if file in load.files)


def may_be_split(file: GuidanceFile, guidance: Guidance) -> bool:
    """An imported document may be for people too. A file that git does not share would have its pages shared."""
    is_for_agents = any(kind_of(name) or name.startswith(AGENT_FOLDERS) for name in guidance.names_of(file.path))
    is_named_so = re.search(r"(?i)agent|claude|\brules?\b|instructions|\bai\b", file.path)
    return bool(is_for_agents or is_named_so) and not is_private(guidance.repository, file.path)


def leaving_sections(
    file: GuidanceFile, guidance: Guidance, choices: Choices, is_settled: Callable[[Section], bool]
) -> list[Leaving]:
    """Those that were chosen to move, and of the others, those that only some tasks need and that are not settled."""
    sections = sections_of(file)
    is_open = [section.id not in choices for section in sections] if choices else [True] * len(sections)
    worths = worth_of_moving(file) if any(is_open) and not is_lean(file, guidance) else [-inf] * len(sections)
    chosen, movable, gains = [], {}, []
    for section, is_undecided, worth in zip(sections, is_open, worths, strict=True):
        if not is_undecided and (choice := choices[section.id]).action == "move":
            if not why_it_cannot_move(file, guidance, section):
                chosen.append(_leaving(file, section, choice.staying))
        elif is_undecided and worth > HOPELESS and not is_settled(section):
            movable[section] = _unprompted(file, guidance, section)
        gains.append(one.tokens * worth if (one := movable.get(section)) else -inf)
    leaves = best_stretches(file, sections, gains)
    suggested = [one for section in compress(sections, leaves) if (one := movable[section])]
    suggested = _less_introductions(file, _in_whole_series(file, suggested))
    suggested = _in_worthwhile_topics(file, _unless_referred_to(sections, suggested))
    if not chosen and saving_of(suggested) < SMALLEST_SAVING:
        return []
    return sorted((one for one in (*chosen, *suggested) if one.positions), key=lambda one: one.section.line)


def saving_of(leaving: Iterable[Leaving]) -> int:
    """An estimate, for before the pages and their pointers are known."""
    tokens = sum(one.tokens for one in leaving)
    return max(0, tokens - POINTER * (1 + tokens // 700))


def why_it_cannot_move(file: GuidanceFile, guidance: Guidance, section: Section) -> str:
    """As words to follow "it"; or nothing."""
    rows = range(section.line - 1, section.body[-1].end_line)
    if section.heading is None:
        return "has no heading for a pointer to name"
    if section.heading == pointers_heading(file) or any(one in section.body for one in pointers_in(file)):
        return "holds the pointers"
    if not generated_rows(file).isdisjoint(rows):
        return "is written by a tool"
    if any(suppressions_in(file).keeps(passage.line) for passage in section.passages):
        return "is marked to keep"
    if any(found.line - 1 in rows for found in guidance.written_imports(file.path)):
        return "imports a file, which a page cannot do"
    return "opens or closes a tag that reaches beyond it" if _has_a_loose_tag(file, section) else ""


def is_table_of_contents(section: Section) -> bool:
    anchors = [[target[0] for target in link_targets(passage.text)] for passage in section.body]
    return len(anchors) >= 3 and all(p.kind == "item" for p in section.body) and all(a == ["#"] for a in anchors)


def _unprompted(file: GuidanceFile, guidance: Guidance, section: Section) -> Leaving | None:
    """What may leave of a section about which nobody has made a choice."""
    if (
        _introduces_the_file(file, section)
        or holds_for_all_work(section)
        or why_it_cannot_move(file, guidance, section)
    ):
        return None
    if _is_nameless(file, section):
        return None
    one = _leaving(file, section, None)
    is_whole = section.heading is not None and section.heading.position in one.positions
    is_worth_dividing = one.tokens >= max(SMALLEST_PART, (1 - MOST_THAT_STAYS) * section.tokens)
    # Most faint suspicions are wrong, and a harmless line that is left alone under its heading misleads.
    return one if is_whole or (is_worth_dividing and can_stand_alone(file, section)) else None


def _introduces_the_file(file: GuidanceFile, section: Section) -> bool:
    return is_table_of_contents(section) or (section.heading == title_of(file) and file.kind == "instructions")


def _is_nameless(file: GuidanceFile, section: Section) -> bool:
    """Whether it is prose under headings such as "Notes", so that no pointer could say when to read it."""
    if not all(is_vague(plain(heading.text)) for heading in headings_over(file, section)):
        return False
    unlabelled = (p for p in section.body if p.is_prose and not p.level and not p.text.startswith(("**", "`", "[")))
    return 2 * sum(tokens_of(file, passage) for passage in unlabelled) > section.tokens


def _leaving(file: GuidanceFile, section: Section, staying: frozenset[int] | None) -> Leaving:
    if staying is None:
        held = warnings_in(file, section)
    else:
        held = with_context(file, section, (passage for at, passage in enumerate(section.body) if at in staying))
    # Other sections may use a link's definition.
    going = [passage for passage in section.body if passage.position not in held and not defined_label(file, passage)]
    if going and len(going) == len(section.body) and section.heading:
        going.append(section.heading)
    return Leaving(section, frozenset(p.position for p in going), sum(tokens_of(file, p) for p in going))


def _in_whole_series(file: GuidanceFile, leaving: list[Leaving]) -> list[Leaving]:
    """Subheadings that count, as "Week 1" and "Week 2" do, go together or not at all."""

    def series_over(section: Section) -> set[tuple[int | None, str]]:
        numbered = ((one.heading, re.match(COUNTS, one.text)) for one in headings_over(file, section)[1:])
        return {(above, found[1]) for above, found in numbered if found}

    whole = {one.section for one in leaving if one.is_whole}
    broken = {series for section in sections_of(file) if section not in whole for series in series_over(section)}
    return [one for one in leaving if broken.isdisjoint(series_over(one.section))]


def _less_introductions(file: GuidanceFile, leaving: list[Leaving]) -> list[Leaving]:
    """A short text stays if a part of what it introduces does."""
    going = {one.section for one in leaving}
    over_what_stays = {h for one in sections_of(file) if one not in going for h in headings_over(file, one)}
    return [one for one in leaving if one.tokens >= SMALLEST_PART or one.section.heading not in over_what_stays]


def _unless_referred_to(sections: list[Section], leaving: list[Leaving]) -> list[Leaving]:
    """Less what a section that stays points to: its neighbour, as "see below", or any other by its heading."""
    going = {one.section for one in leaving}
    for direction, word, ordered in ((1, "below", sections), (-1, "above", sections[::-1])):
        for section, neighbour in pairwise(ordered):
            edge = section.body[::-direction][:EDGE]
            if section not in going and any(p.is_prose and re.search(REFERS.format(word), p.text) for p in edge):
                going.discard(neighbour)
    staying = "\n".join(p.text for section in sections if section not in going for p in section.body if p.is_prose)
    lowered = staying.lower()
    nouns = set(words_of(" ".join(re.findall(POINTS_AT, lowered)))) - VAGUE
    return [one for one in leaving if one.section in going and not _is_cited(one.section, lowered, nouns)]


def _is_cited(section: Section, text: str, nouns: set[str]) -> bool:
    """By its heading, or by one of the `nouns` that stand before "above" or "below"."""
    name = re.split(r" [(&—–-]|: | and ", plain(section.heading.text))[0] if section.heading else ""
    if len(name) > 3 and name.lower() in text and re.search(CITES.format(re.escape(name)), text):
        return True
    return not nouns.isdisjoint(words_of(name))


def _in_worthwhile_topics(file: GuidanceFile, leaving: list[Leaving]) -> list[Leaving]:
    """Naming a topic in a pointer costs tokens too."""
    topics = [topic_of(file, one.section) for one in leaving]
    sizes = Counter[int]()
    for topic, one in zip(topics, leaving, strict=True):
        sizes[topic] += one.tokens
    return [one for topic, one in zip(topics, leaving, strict=True) if sizes[topic] >= SMALLEST_TOPIC]


def _has_a_loose_tag(file: GuidanceFile, section: Section) -> bool:
    balance = Counter[str]()
    for passage in (passage for passage in section.body if passage.kind != "code" and "<" in passage.text):
        for closes, name in re.findall(r"<(/?)([\w-]++)", without_code(passage.text)):
            balance[name] += -1 if closes else 1
    return any(excess and f"</{name}>" in file.text for name, excess in balance.items())
