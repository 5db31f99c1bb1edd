"""What stays loaded when its section moves: each warning, with the context that it needs."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby, pairwise

from agentlint.lint.markdown.outline import is_lead_in, outline_of
from agentlint.lint.prose.plain_warnings import is_a_clear_warning, must_stay_loaded
from agentlint.lint.prose.sentences import is_instruction
from agentlint.lint.slim.sections import Section
from agentlint.plugin.guidance import GuidanceFile, Passage

# "Never run it against staging" says nothing without what comes before.
REFERS_BACK = (
    r"(?i)\W*+(?:(?:warning|note|important|caution|never|always|do|not|don't|only)\W++)*+(?:\w++ )??"
    r"(?:it|them|they|this|these|those|otherwise|doing so)\b(?! (?:repo|project|codebase|file|app))"
)
LONGEST_RULE = 300  # characters; a longer passage is a story, which goes on in what leaves
NAMES_A_THING = r"[*`\[][^\n]{1,80}?[*`)]\s*+(?:[:：(→–—-]|$)"


def warnings_in(file: GuidanceFile, section: Section) -> set[int]:
    """The positions of the section's safety lines, with their lists and their context."""
    suspects = _suspects_in(file, section)
    lists = {passage.list_line for passage in suspects} - {None}
    return with_context(file, section, [p for p in section.body if p in suspects or p.list_line in lists])


def can_stand_alone(file: GuidanceFile, section: Section) -> bool:
    """Whether its warnings are clear, short rules, and nothing that stays with them announces what leaves."""
    staying = warnings_in(file, section)
    announcing = (one for one in section.body if one.position in staying and one.is_prose and is_lead_in(one.text))
    is_whole = all(staying.issuperset(outline_of(file).governed(one) or [one.position + 1]) for one in announcing)
    suspects = _suspects_in(file, section)
    are_rules = all(len(one.text) <= LONGEST_RULE and is_instruction(one.text) for one in suspects)
    return is_whole and are_rules and all(is_a_clear_warning(file, passage) for passage in suspects)


@lru_cache(maxsize=1)
def _suspects_in(file: GuidanceFile, section: Section) -> list[Passage]:
    return [passage for passage in section.body if must_stay_loaded(file, passage, section.tokens)]


def with_context(file: GuidanceFile, section: Section, passages: Iterable[Passage]) -> set[int]:
    """The positions of the passages, of what they introduce, and of what introduces, orders or explains them."""
    outline, inside = outline_of(file), {passage.position for passage in section.body}
    found: set[int] = set()
    pending = [passage.position for passage in passages]
    while pending:
        if (position := pending.pop()) in found or position not in inside:
            continue
        passage = file.passages[position]
        found.add(position)
        found.update(owner.position for owner in outline.owners(passage) if owner.position in inside)
        pending += outline.governed(passage)
        for item in (passage, *(owner for owner in outline.owners(passage) if owner.kind == "item")):
            siblings = [other for other in section.body if other.list_line == item.list_line and other.kind == "item"]
            if item.kind == "item" and (item.marker or _describes(siblings)):
                pending += (sibling.position for sibling in siblings)
        if passage.is_prose and re.match(REFERS_BACK, passage.text):
            pending.append(position - 1)
    return found | _between_lists(file, found)


def _describes(items: list[Passage]) -> bool:
    """Whether the list is an inventory, of which a part would pass for the whole."""
    named = sum(bool(re.match(NAMES_A_THING, item.text)) and "`" in item.text[:3] for item in items)
    return named > len(items) / 2


def _between_lists(file: GuidanceFile, staying: set[int]) -> set[int]:
    """The block over each further list, without which its items would join the list before."""
    lists = [
        line
        for line, _ in groupby(file.passages[at].list_line for at in sorted(staying) if not file.passages[at].level)
    ]
    joined = {line for above, line in pairwise(lists) if above and line}
    return {passage.position - 1 for passage in file.passages if joined and passage.line in joined}
