"""Finds a secret by its place alone: the word after a sure name, or the one that ends a line just below it.

This is the last resort, for syntax that nothing else knows. It asks whether the word could be anything ordinary.
"""

import re
from collections.abc import Iterator

from agentlint.runs.privacy.secrets.names import API_KEY, LOGIN, PASSWORD, TOKEN, NameMention, NameRule
from agentlint.runs.privacy.secrets.values import (
    GRAMMAR,
    HEX,
    Strength,
    Value,
    is_expression,
    is_remark,
    is_variable,
    looks_random,
)

WORD = r"[A-Za-z\d!#$%&*+/@^~_-][A-Za-z\d!#$%&*+./?@^~_-]{4,510}[A-Za-z\d!#$%&+/@^~_-]=?=?"
# Spaces, quotes, and the particles of languages that have no spaces.
GAP = r"(?:(?:['’]s| is| was| to)(?= ))?[ \"'`]?[^\0-~]{0,3} ?[\"'`]?"
BESIDE = re.compile(rf"{GAP}(?<![A-Za-z\d_-])({WORD})(?![A-Za-z\d_(\[<=:])")
BEFORE = re.compile(rf"(?<![!-~])({WORD})[^\0-~]{{1,4}}(?:\w{{1,12}}[の的])?$")
AFTER_AN_ACCOUNT = re.compile(rf" as \S{{1,64}} (?:with|using) [\"'`]?({WORD})")
REST_OF_LINE = re.compile(r"[^\n]{0,60}\n")
# What may lead up to a value that has no name of its own: a line's number, a type with its length, or an account.
LEAD = (
    r"\s{0,40}+(?:```\w{0,12}\s{1,40}+)?(?:\d{1,6}[→\t:|])?[-+>*`\t ]{0,40}+"
    r"(?:\w{1,12}\(\d{1,4}\) |[a-z]{1,16}:(?=\S))?"
)
ALONE = re.compile(rf"{LEAD}(?:[bu]?[\"'`])?({WORD})[\"'`]?[,;)]?[ \t\r]{{0,8}}(?:\n|$)")
OPENS_A_VALUE = re.compile(r"[ \t]{0,40}+(?:[\w-]{1,20}: [|>]-?|[(\[{])[ \r]{0,4}\n")
# The endings of long English words, which a password made of two short ones seldom has.
LONG_WORD = re.compile(r"(?:s|ment|ity|ance|ence|ary|ory|ism|ize|ise|ate|ure|or|al|ic|ent|cy|sion|ship|hm|ld)$")
SHORTEST_COINAGE = 10


def find_adjacent(text: str, mention: NameMention) -> Iterator[Value]:
    rule = mention.rule
    word = AFTER_AN_ACCOUNT.match(text, mention.end) if rule is LOGIN else None
    if word and PASSWORD.fits(word[1]) and not (is_remark(word[1]) or is_variable(word[1])):
        yield Value.of(word, 1)
    if rule not in (PASSWORD, API_KEY, TOKEN):
        return
    if mention.name.lower() != "pass":
        before = None if mention.name.isascii() else BEFORE.search(text, max(0, mention.start - 80), mention.start)
        for word in filter(None, (BESIDE.match(text, mention.end), before)):
            is_coined = rule is PASSWORD and word is not before and _is_coined(word[1])
            if is_coined or _stands_out(word[1], rule):
                yield Value.of(word, 1)
    if line := REST_OF_LINE.match(text, mention.end):
        opening = OPENS_A_VALUE.match(text, line.end())
        word = ALONE.match(text, (opening or line).end())
        if word and _stands_out(word[1], PASSWORD if rule is PASSWORD and mention.name != "PASS" else TOKEN):
            is_a_commit = HEX.fullmatch(word[1]) and len(word[1]) in (7, 8, 40) and not word[1].isdigit()
            is_announced = line[0].rstrip().endswith(":")
            if (is_announced or not is_a_commit) and (mention.name.lower() != "pass" or looks_random(word[1])):
                yield Value.of(word, 1)


def _stands_out(word: str, rule: NameRule) -> bool:
    if is_expression(word) or is_variable(word) or word[0] in "-#@*&":
        return False
    if rule is not PASSWORD:
        return looks_random(word) and word.count("/") <= len(word) / 10
    return (word.isdigit() or rule.fits(word, Strength.NUMBERED)) and ("/" not in word or looks_random(word))


def _is_coined(word: str) -> bool:
    """Whether it is made of words, yet is no word or phrase that a sentence would have."""
    parts = word.split("-")
    if not word.islower() or not all(map(str.isalpha, parts)) or not PASSWORD.fits(word):
        return False
    if len(parts) > 1:
        return len(parts) > 2 and GRAMMAR.isdisjoint(parts) and not any(map(is_remark, parts))
    return len(word) >= SHORTEST_COINAGE and not is_remark(word) and not LONG_WORD.search(word)
