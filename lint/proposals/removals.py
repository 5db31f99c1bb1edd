"""Verifies that archiving a line loses no fact."""

from collections.abc import Iterable
from functools import lru_cache

from agentlint.base.words import is_negated, terms
from agentlint.lint.archive.operations import Reason
from agentlint.lint.engine.archiving import chosen_removal
from agentlint.lint.proposals.brief import is_shown_whole
from agentlint.lint.proposals.facts import facts_in, missing_from, quoted
from agentlint.lint.proposals.subjects import Subject
from agentlint.lint.prose.safety_lines import guards_against_harm
from agentlint.plugin.guidance import Passage

REASONS = {
    "generic": Reason("generic-advice", "A judge found that this would fit any repository."),
    "handholding": Reason("ritual", "A judge found that this scripts how to work, with no project reason."),
    "discoverable": Reason("inventory", "A judge found that this restates what the repository shows."),
    "repeated": Reason("duplicate-text", "A judge found that another section says this."),
    "stale": Reason("stale", "A judge found that this is about what is no longer there."),
}
SAME_WORDS = 0.75  # the share of a line's words that its repeat must have

_terms = lru_cache(maxsize=8192)(terms)


def label_of(reason: str) -> str:
    """The first of `REASONS` that a judge's words name. Any other reason is held to the test for `generic`."""
    said = reason.lower().replace("-", "").replace("duplicate", "repeated").replace("outdated", "stale")
    return min((label for label in REASONS if label in said), key=said.index, default="generic")


def fault_in_archiving(subject: Subject, lines: list[int], label: str, others: list[Passage]) -> str:
    """The first thing that would be lost, or nothing. The `others` will still be loaded or reachable."""
    if label == "stale" and not any(line in lines for line, _ in subject.stale):
        return "nothing in it is marked stale"
    if fault := next(filter(None, (_fault_in_line(subject, line, label, others) for line in lines)), ""):
        return fault
    body = subject.section.body
    held = chosen_removal(subject.file, {body[line].position: REASONS[label] for line in lines}).held
    why = "it would leave half a list" if held and held[0].cause == "list" else "text that stays depends on it"
    return f"{subject.name_of(body.index(held[0].passage))} cannot be archived: {why}" if held else ""


def is_repeated(passage: Passage, others: Iterable[Passage]) -> bool:
    words = _terms(passage.text)
    return any(
        len(words & _terms(other.text)) >= SAME_WORDS * len(words)
        and is_negated(other.text) == is_negated(passage.text)
        and not missing_from(other.text, facts_in(passage))
        for other in others
    )


def _fault_in_line(subject: Subject, line: int, label: str, others: list[Passage]) -> str:
    passage, name = subject.section.body[line], subject.name_of(line)
    if line in subject.dead or passage.kind == "break":
        return ""
    if guards_against_harm(subject.file, passage):
        return f"{name} may warn of harm"
    if is_repeated(passage, others):
        return ""
    if label == "repeated":
        return "" if passage.text.rstrip("* ").endswith(":") else f"no line that remains says all of {name}"
    if not is_shown_whole(subject, line):
        return f"the brief shows only part of {name}"
    if label == "discoverable" and line in subject.doubtful:
        return ""
    broken = " ".join(message for at, message in subject.stale if at == line and label == "stale")
    if label == "stale" and not broken and line not in subject.doubtful and not passage.text.rstrip("* ").endswith(":"):
        return f"{name} is not marked stale"
    # `check` names a missing script alone, without the program that runs it.
    lost = [fact for fact in facts_in(passage) if not any(f"`{word}`" in broken for word in (fact, *fact.split()))]
    return f"{name} has {quoted(lost)}, which would be lost" if lost else ""
