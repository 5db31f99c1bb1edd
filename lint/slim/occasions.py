"""The occasions that a section's own rules name, such as "When adding a route, register it".

A pointer repeats them, or the rule would be missed by those whom it is for. A rule for nearly every task does not move.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from agentlint.lint.prose.plain_warnings import SENTENCE_END
from agentlint.lint.prose.sentences import is_instruction, without_label
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.slim.sections import Section

LONGEST = 90  # characters
SMALL = 250  # tokens; an agent that must read a smaller section for most tasks gains nothing from a pointer
CLAUSE = (
    r"(?i)\W*+(?:important:? )?(when(?:ever)?|any ?time|e(?:very|ach) time|before|after|if) "
    r"((?:[a-z]{2,}ing|you|I|the user (?:asks|tells|wants|requests|says|types)|a PR|any|every|each),? .+)"
)
EACH_NEW = (
    r"(?i)\W*+(?:(?:every|each|all|any) )?new (\S.{2,40}?)\** \**(?:must|needs?|should|gets?|requires?|ha(?:s|ve) to)\b"
)
MAIN_CLAUSE = r"(?i)\W*+(?:you|also|first|please|the|it|they|register|ensure|consult|refer|wrap|see)\b"
REFERS_BACK = word_set("it them these those their ones another more")
ANY_WORK = word_set("""
    a an the this any every each all anything new and or to on in with for of you youre are significant
    add adding make making start starting write writing build building create creating implement implementing work
    working change changing edit editing modify modifying touch touching generate generating contribute contributing
    finish finishing task session code feature functionality implementation file function method field
    project repo repository codebase
""")
FOR_ALL_WORK = (
    r"\W*(?:(?:VERY )?IMPORTANT|CRITICAL|ALWAYS|Always)\b.{0,80}\b(?:every|any|all|(?:code )?changes|first)\b"
    r"|(?i:.{0,40}\b(?:before|after|for|on|in) (?:\w+ing )?(?:any|every|each|all) "
    r"(?:code )?(?:task|change|edit|work)|.{0,40}\b(?:each|every) (?:new )?session\b)"
)
SHOUTED_RULE = r"\W*(?:ALWAYS|NEVER|(?<=\*\*)(?:Always|Never))\b"
OF_A_RULE = word_set("mandatory must never always")


def holds_for_all_work(section: Section) -> bool:
    """Whether its author has said so, or has a short rule for an occasion that nearly every task is."""
    if any(passage.is_prose and re.match(FOR_ALL_WORK, passage.text) for passage in section.body):
        return True
    if section.tokens > SMALL:
        return False
    if found := occasions_in(section):
        return any(ANY_WORK.issuperset(words_of(occasion)[1:]) for _, occasion in found)
    if any(passage.is_prose and re.match(SHOUTED_RULE, passage.text) for passage in section.body):
        return True
    return bool(section.heading and OF_A_RULE.intersection(words_of(section.heading.text)))


@lru_cache(maxsize=256)
def occasions_in(section: Section) -> list[tuple[int, str]]:
    """Each with its passage's position, as a clause that opens with "when", "before" or "after"."""
    prose = (passage for passage in section.body if passage.is_prose)
    return [(passage.position, occasion) for passage in prose for occasion in _occasions(passage.text)]


def _occasions(text: str) -> Iterator[str]:
    for sentence in re.split(SENTENCE_END, " ".join(text.split())):
        for opening in (sentence, without_label(sentence)):
            if each := re.match(EACH_NEW, opening):
                occasion = f"when adding any new {each[1]}"
            elif (match := re.match(CLAUSE, opening)) and (clause := _up_to_the_rule(match[2][: 3 * LONGEST])):
                occasion = f"{match[1].lower() if match[1].lower() in ('before', 'after') else 'when'} {clause}"
            else:
                continue
            is_clear = REFERS_BACK.isdisjoint(words_of(occasion)) and occasion.count("`") % 2 == 0
            if is_clear and len(occasion) <= LONGEST and not re.search(r"[@<\[]|\.md\b", occasion):
                yield occasion
            break


def _up_to_the_rule(text: str) -> str:
    """A clause may list things, so it ends at a colon, at a comma that an instruction follows, or at the only one."""
    text = re.sub(r" \([^()]*\)", "", text).replace("**", "")
    for mark in re.finditer(r":(?= |$)|, ", text):
        rest = text[mark.end() :]
        if mark[0] == ":" or re.match(MAIN_CLAUSE, rest) or is_instruction(f"{rest.partition(' ')[0].rstrip(':')} it"):
            return text[: mark.start()]
    return text.partition(", ")[0] if text.count(", ") == 1 else ""
