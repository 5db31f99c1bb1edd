"""The rule for instructions that contradict each other."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlint.lint.discovery import Guidance, once_per_guidance
from agentlint.lint.loading import loads
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

FORBIDDING = ("never ", "do not ", "don't ", "avoid ", "must not ", "must never ")
DEMANDING = ("always ", "must ", "use ", "prefer ", "indent ", "keep lines ", "limit lines ")
FILLER = word_set("always never do not dont avoid must you use using prefer the a an your all ever to for of please")
RATHER = r",? (?:instead of|rather than|over|not|never) | \((?:not|never) "
# The ways to fill one slot. A rule that says nothing else settles it.
CHOICES = {
    "the package manager": (word_set("npm pnpm yarn bun"), word_set("as package manager management dependency only")),
    "the indentation": (word_set("tab space 2 4 8"), word_set("indent indentation with")),
    "the length of lines": (
        word_set("72 79 80 88 100 120 140"),
        word_set("line length limit keep under character max"),
    ),
    "the quotes": (word_set("single double"), word_set("quote string")),
}
# Under these, a line may be an example of what not to do, or hold only at times.
CONDITIONS = word_set("""
    if when unless only except during while before after for in on with without not no never dont avoid bad wrong anti
    example incorrect forbidden prohibited pitfall mistake mode step phase option case
""")
GENERAL = word_set("""
    agent claude gemini copilot md instruction guideline guide guidance rule convention standard code coding style
    general important note project repository development workflow and git commit testing test formatting tooling tool
    command setup dependency package best practice the core key other misc always do must review pull request
""")
QUALIFIERS = word_set("if when unless only except but otherwise")
LONGEST_RULE = 160  # characters
MOST_COMPARED = 50


class Stance(NamedTuple):
    """One answer that a sentence gives to one question."""

    topic: str
    answer: frozenset[str]
    is_absolute: bool
    label: str  # as in "Exports: always ..."
    passage: Passage
    file: GuidanceFile


Stances = dict[str, list[Stance]]  # by topic


@rule
def opposed_rules(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Two rules that cannot both be followed, in one file or in two that an agent loads together.

    The agent picks one, and not always the same. It finds a sentence that one line demands and another forbids, and
    two answers on the package manager, indentation, quotes or the length of lines. Rules under headings for different
    subjects, and a folder's rule against the root's, are accepted.

    Flagged:

        - Always use named exports.
        - Never use named exports.
    """
    own = _stances(file) if file.kind != "skill" else {}
    agents = [load.agent.name for load in loads(guidance) if file in load.files and len(load.files) > 1] if own else []
    reported = set()
    for taken in (own, *(_loaded_together(guidance, agent) for agent in agents)):
        for stance in (stance for stances in own.values() for stance in stances):
            other = next((one for one in _before(stance, taken) if _opposes(one, stance)), None)
            is_a_copy = other and other.file is not file and other.passage.text in file.text
            if other and not is_a_copy and stance.passage not in reported:
                reported.add(stance.passage)
                place = f"line {other.passage.line}" + ("" if other.file is file else f" of {other.file.path}")
                line = stance.passage.line
                yield Finding(line, stance.passage.end_line, f"This contradicts {place}.", "Keep the one that holds.")


def _before(stance: Stance, taken: Stances) -> list[Stance]:
    alike = taken[stance.topic][:MOST_COMPARED]
    return alike[: alike.index(stance)] if stance in alike else alike


def _opposes(one: Stance, other: Stance) -> bool:
    if one.answer <= other.answer or other.answer <= one.answer or one.passage is other.passage:
        return False
    first, second = _scope(one), _scope(other)
    if not CONDITIONS.isdisjoint(first | second):
        return False
    # A rule for one subject may be an exception to a general one, unless both leave no room for any.
    return first == second or (one.is_absolute and other.is_absolute and not (first and second))


def _scope(stance: Stance) -> frozenset[str]:
    """The words over it that may narrow it. A file's title names the project, and narrows nothing."""
    owners = outline_of(stance.file).owners(stance.passage)
    texts = (stance.label, *(owner.text for owner in owners if owner.position or owner.level != 1))
    return frozenset(word for text in texts for word in words_of(text) if not word.isdigit()) - GENERAL


@once_per_guidance
def _loaded_together(guidance: Guidance, agent: str) -> Stances:
    taken: Stances = {}
    for file in next(load.files for load in loads(guidance) if load.agent.name == agent):
        for topic, stances in _stances(file).items():
            taken.setdefault(topic, []).extend(stances)
    return taken


@lru_cache(maxsize=64)
def _stances(file: GuidanceFile) -> Stances:
    sentences = [one for passage in file.passages if passage.is_prose and (one := _opening_sentence(passage))]
    # A bare command, as in "Commit to main", counts only if the file forbids something with that verb.
    bans = (sentence.removeprefix(ban) for *_, sentence in sentences for ban in FORBIDDING if sentence.startswith(ban))
    openings = (*FORBIDDING, *DEMANDING, *{f"{rest.partition(' ')[0]} " for rest in bans})
    found: Stances = {}
    for passage, label, sentence in sentences:
        is_absolute = sentence.startswith(("always", "never", "must"))
        for topic, answer in _answers(sentence) if sentence.startswith(openings) else ():
            found.setdefault(topic, []).append(Stance(topic, answer, is_absolute, label, passage, file))
    return found


def _opening_sentence(passage: Passage) -> tuple[Passage, str, str] | None:
    """With its label. Nothing if it only introduces a list, or if the next sentence may qualify it."""
    if len(passage.text) > LONGEST_RULE:
        return None
    first, _, more = passage.text.replace("*", "").replace("’", "'").lower().partition(". ")
    label, _, sentence = first.rpartition(": ")
    if first.endswith(":") or (more and not QUALIFIERS.isdisjoint(words_of(more))):
        return None
    return passage, label, sentence.removeprefix("you ")


def _answers(sentence: str) -> Iterator[tuple[str, frozenset[str]]]:
    is_forbidden = sentence.startswith(FORBIDDING)
    wanted, *unwanted = [sentence] if is_forbidden else re.split(RATHER, sentence, maxsplit=1)
    if unwanted and not CONDITIONS.isdisjoint(words_of(wanted)):
        unwanted = []  # "Use objects for several values, not arrays" does not ban arrays
    for text, answer in ((wanted, "no" if is_forbidden else "yes"), *((text, "no") for text in unwanted)):
        words = [word for word in words_of(text) if word not in FILLER]
        if words:  # signs tell `==` from `===`
            yield " ".join([*words, *re.findall(r"[=!?<>@#$|&/_]+|--", text)]), frozenset({answer})
        for slot, (options, others) in CHOICES.items() if answer == "yes" and " or " not in text else ():
            if options.intersection(words) and options.union(others).issuperset(words):
                yield slot, options.intersection(words)
