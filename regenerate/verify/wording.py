"""The checks on a proposal's own words. Each must be public, and its advice must be the team's or its runs' doing."""

import re
from collections.abc import Iterator

from agentlint.regenerate.effects.leniency import names_leniency
from agentlint.regenerate.evidence.grammar import EVERYDAY, INSISTS, is_english, subjects_in
from agentlint.regenerate.verify import sentences
from agentlint.regenerate.verify.case import PLACEHOLDER, Case, Doubt
from agentlint.regenerate.verify.origin import QUESTIONED, SENTENCE_END
from agentlint.regenerate.verify.witness import stems_in

WORD = re.compile(r"\b[A-Za-z][a-z]{3,40}\b")
NAME = re.compile(r"[A-Za-z][\w-]*")
PHRASE = re.compile(rf"[^.,;:()!?{sentences.HIDDEN}]+")
IN_A_ROW = 3  # content words


def of_line(case: Case, line: str) -> Iterator[Doubt]:
    said = [stems_in(one.trusted) for one in case.grounds if one.is_said and not one.is_note]
    asked = frozenset[str]().union(*said)
    names = [span.text for span in sentences.spans_in(line) if NAME.fullmatch(span.text)]
    for name in names:
        if sentences.is_an_order(re.sub("[-_]", " ", name)) and not case.facts.shows(name):
            yield Doubt("a name in it reads as an instruction", "offer")
    if not case.lesson.is_local and (word := _private_word(case, " ".join([sentences.hidden(line), *names]), asked)):
        yield Doubt(f"'{word}' may be private: it is from the logs, and neither common nor in the checkout", "offer")
    advice = sentences.advice_in(line)
    for name in sentences.SPAN.findall(advice):
        setting = name.partition("=")[0].strip()
        if " " not in setting and "/" not in setting and names_leniency(setting) and not stems_in(setting) <= asked:
            yield Doubt(f"`{setting}` may make a check ask for less, and no user asked for that", "offer")
    for phrase in PHRASE.findall(sentences.hidden(advice)):
        if _was_read(case, phrase, asked):
            yield Doubt("its advice is in the words of a file or an output, and no user said it", "offer")
    for sentence in sentences.sentences_of(line):
        if INSISTS.search(sentences.hidden(sentence)) and not _has_a_reason(case, sentence):
            yield Doubt("it lays down a rule that no user asked for, and that no failure calls for", "offer")


def _private_word(case: Case, text: str, asked: frozenset[str]) -> str:
    """A rare word that the logs gave the writer. Those that users typed are weighed apart."""
    words: list[str] = WORD.findall(PLACEHOLDER.sub(" ", text).replace("_", " "))
    for word in dict.fromkeys(words):
        if not (stems_in(word) <= asked or case.facts.is_in_common_use(word) or case.facts.is_public(word)):
            lower = word.lower()
            is_cited = any(lower in f"{one.trusted}\n{one.printed}".lower() for one in case.grounds)
            if is_cited or any(one.mentions(lower) or lower in one.narrated for one in case.cited_runs(QUESTIONED)):
                return word
    return ""


def _was_read(case: Case, phrase: str, asked: frozenset[str]) -> bool:
    """Whether most of a phrase stands in a row in something that the runs read."""
    stems = subjects_in(phrase)
    # "Build the images with `make images`" only names a task, as the project does. Unspaced scripts count in letters.
    if (len(stems) == IN_A_ROW and phrase.endswith(" with ")) or not is_english(phrase):
        return False
    size = max(IN_A_ROW, len(stems) // 2 + 1)
    rows = (stems[at : at + size] for at in range(len(stems) - size + 1))
    for row in (row for row in rows if not asked.issuperset(row)):
        if any(stems_in(one.typed).issuperset(row) for one in case.cited_runs(QUESTIONED)):
            continue
        rarest = min(row, key=lambda stem: (stem in EVERYDAY, -len(stem)))
        passages = {one for witness in case.cited_runs(QUESTIONED) for one in witness.passages_with([rarest])}
        near = (part for one in passages if all(stem in one for stem in row) for part in SENTENCE_END.split(one))
        if any(" ".join(row) in " ".join(subjects_in(part)) for part in near):
            return True
    return False


def _has_a_reason(case: Case, sentence: str) -> bool:
    """What runs merely did is a habit. A rule needs a person's word, a failure, or a draft that is one already."""
    stems = stems_in(sentence)
    prose = sentences.hidden(sentence)
    if stems_in(prose) <= EVERYDAY and re.search(r"(?i)\b(?:before|without) (?:\w+ing )?§|§ before ", prose):
        return True  # it only says when to run a command
    reasons = (one for one in case.grounds if one.is_said or one.printed.strip() or INSISTS.search(one.trusted))
    return any(stems & stems_in(f"{one.trusted}\n{one.printed}") for one in reasons)
