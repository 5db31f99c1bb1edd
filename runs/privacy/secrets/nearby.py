"""Finds what looks like a secret near a secret's name. It needs no syntax, so it serves prose and unknown formats."""

import re
from collections.abc import Iterator

from agentlint.runs.privacy.secrets.names import ABOUT_IT, API_KEY, CODE, LOGIN, PASSWORD, TOKEN, NameMention, NameRule
from agentlint.runs.privacy.secrets.values import (
    GRAMMAR,
    HEX,
    Strength,
    Value,
    is_expression,
    is_remark,
    is_variable,
    looks_random,
    strength_of,
    trimmed,
)
from agentlint.runs.privacy.spans import end_of, line_before

AFTER, BEFORE = 100, 80
QUOTES = ("'", '"', "`", "「", "“")
LETTER = r"[\w!#$%&*+./?@^~-]"
# A word with a digit or a symbol in it, or a long one.
CANDIDATE = re.compile(
    rf"(?<!{LETTER})(?=[A-Za-z_./-]{{0,64}}+[\d!#$%&*@^]|[A-Za-z]{{20}}){LETTER}{{6,4096}}+=?=?(?![\w(])", re.ASCII
)
LINE = re.compile(r"[^\n]{0,100}")
# A value that has a name of its own belongs to that name.
OWNED = re.compile(
    r"(?i)(?:(?<![a-z])(?:user(?:name)?|as|for|host|server|db|database|branch|commit|issue|ticket|pr|model|version|in|on|at"
    r"|from|sha|hash|ssid|network|id|account|bucket|port|line|see|file)|--?[a-z][\w-]*) +[\"'`]?$"
    r"|(?<![\w-])(?!(?:it|is|to|one|this|use|try|with|here|new|old|now|value|default|follows)\W)"
    r"[\w-]+\\*[\"']?(?:=|: | = |\":)\\*[\"'`]?$"
)
QUALIFIER = re.compile(r"(?:(?: [a-z_-]{2,24}){1,3} ?[:=] |\s{2,40}[A-Za-z_]{2,16}(?:\s{2,40}|\t))[\"'`]?")
# Parts of code, addresses and references, which a password seldom resembles.
NO_PASSWORD = re.compile(
    r"[#@.*&/-]|[A-Z]{1,10}-\d+$|(?:[a-z][\w./-]*|PR|Issue)[#@][\d.]+$|[a-z-]+/[a-z-]+@|[\w.+-]+@[a-z][a-z\d.-]+$|[\w-]*\.(?:[a-z_]|[A-Z][A-Za-z]{3})"
    r"|\$\w+$|[a-z]+_\w*_(?!\d{3,}$)|.*/.*[/.]"
    r"|.*%[0-9A-F]{2}|(?:toolu|call|msg|req|ses|prt|run|job|sha\d+)[_-]|Test[A-Z]|[\d.]+[-+%/]"
)
ENCODED = re.compile(r"[A-Za-z\d+/]{30,}=*|(?!toolu|call|msg|req|ses|sha\d)[\w-]{24,}")
REST_OF_WORD = re.compile(rf"{LETTER}{{0,4096}}+=?=?.?", re.ASCII)
NUMBER = re.compile(
    r"[^\d\n.]{0,32}?(?<![\w#$-])([A-Z]{0,2}\d(?:[ .-]?\d){3,22}[A-Z]?)(?![\w%]|[자文位桁]|\.\d)", re.ASCII
)
SAYS_WHAT = re.compile(r"(?:\b(?:is|was|to|it's|use|with)|[:：=은는を을를は是为])\W{0,3}$")
JOINS_A_LOGIN = re.compile(r"(?:\b(?:with|using|and|by|uses?|key|code is)|\w ?[/:]|[\"'],|[と和用]) ?\\*[\"'`]?$")


def find_nearby(text: str, mention: NameMention) -> Iterator[Value]:
    rule = mention.rule
    is_prose = mention.name.replace(" ", "").isalpha() and mention.name[1:] == mention.name[1:].lower()
    if rule.shape and (is_prose or mention.name.isupper()) and (number := NUMBER.match(text, mention.end)):
        says_what = SAYS_WHAT.search(text, mention.end, number.start(1))
        if rule.fits(number[1]) and (says_what or (rule is not CODE and len(mention.name) > 3)):
            yield Value.of(number, 1)
    if rule.nearby is None or mention.name.lower() == "pass":
        return
    end = end_of(LINE, text, mention.end)
    before = line_before(text, mention.start, BEFORE)
    start = mention.start - len(before) if is_prose or before.endswith(QUOTES) else mention.end
    # The search goes on past the line's limit, so that the last word is whole.
    for word in CANDIDATE.finditer(text, start, end_of(REST_OF_WORD, text, end)):
        if word.end() <= mention.start or word.start() >= mention.end:
            value = _as_value(word)
            if _is_secret(text, mention, value, is_prose):
                yield value


def _is_something_else(word: str) -> bool:
    return NO_PASSWORD.match(word) is not None and not (looks_random(word) and ENCODED.fullmatch(word))


def _as_value(match: re.Match[str]) -> Value:
    word = trimmed(match[0])
    value = Value(match.start(), match.start() + len(word), word, False)
    return value.without_prefix(2) if word.startswith("**") else value


def _continues_the_name(text: str, mention: NameMention, value: Value) -> bool:
    """Whether the words between them only qualify the name, as in "API key provided:" or a column of types."""
    between = QUALIFIER.fullmatch(text, mention.end, value.start)
    if not between or mention.rule is LOGIN or _is_something_else(value.text) or "=" in text[value.end :][:1]:
        return False
    words = between[0].lower().strip(" \t:=\"'`").split()
    return ABOUT_IT.isdisjoint(words) and not OWNED.search(f"{words[-1]} ")


def _is_secret(text: str, mention: NameMention, value: Value, is_prose: bool) -> bool:
    rule, strength = mention.rule, strength_of(value.text)
    if strength < Strength.NUMBERED or not (rule is LOGIN or rule.fits(value.text, Strength.NUMBERED)):
        return False
    before = line_before(text, value.start, 40)
    is_after, is_quoted = value.start >= mention.end, before.endswith(QUOTES)
    if is_after and _continues_the_name(text, mention, value):
        return rule.fits(value.text, Strength.NUMBERED if rule is PASSWORD else Strength.STRONG)
    if not is_after and not is_prose:  # as in `set("value", field="name")`
        is_argument = before[:-1].endswith("(") and text.startswith(",", value.end + 1)
        return is_quoted and is_argument and rule is not LOGIN and strength >= (rule.nearby or Strength.RANDOM)
    if OWNED.search(before) or text.startswith(("=", '":', "://"), value.end):
        return False
    if HEX.fullmatch(value.text):  # most are commits and ids
        return (
            rule is not LOGIN and is_after and len(value.text) >= 32 and (is_quoted or bool(SAYS_WHAT.search(before)))
        )
    if _is_something_else(value.text):
        return False
    if not is_prose and not is_quoted and mention.name.isidentifier() and not mention.name.isupper():
        return strength == Strength.RANDOM and rule is not LOGIN
    is_login = rule is LOGIN or (rule is TOKEN and mention.name.lower().endswith(("auth", "s", "credential")))
    # Korean, Japanese and Chinese put the verb last.
    if (
        is_login
        and (is_after or not mention.name.isascii())
        and JOINS_A_LOGIN.search(before)
        and "token" not in mention.name.lower()
    ):
        return True
    if rule is PASSWORD and (is_quoted or is_prose):
        return (
            is_after
            or strength > Strength.NUMBERED
            or bool(re.match(r"\W{0,2} ?(?:is|as|for|that|which|[가이を是])", text[value.end : value.end + 8]))
        )
    if rule in (API_KEY, TOKEN) and is_after and SAYS_WHAT.search(before) and len(value.text) >= 12:
        return True
    return rule.nearby is not None and strength >= rule.nearby and (rule is not LOGIN or strength == Strength.STRONG)


WORD = r"[A-Za-z\d!#$%&*+/@^~_-][A-Za-z\d!#$%&*+./?@^~_-]{4,510}[A-Za-z\d!#$%&+/@^~_-]=?=?"
# Spaces, quotes, and the particles of languages that have no spaces.
GAP = r"(?:(?:['’]s| is| was| to)(?= ))?[ \"'`]?[^\0-~]{0,3} ?[\"'`]?"
BESIDE = re.compile(rf"{GAP}(?<![A-Za-z\d_-])({WORD})(?![A-Za-z\d_(\[<=:])")
WORD_BEFORE = re.compile(rf"(?<![!-~])({WORD})[^\0-~]{{1,4}}(?:\w{{1,12}}[の的])?$")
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
    """The last resort: the word after a sure name, or one that ends the line below, unless it could be ordinary."""
    rule = mention.rule
    word = AFTER_AN_ACCOUNT.match(text, mention.end) if rule is LOGIN else None
    if word and PASSWORD.fits(word[1]) and not (is_remark(word[1]) or is_variable(word[1])):
        yield Value.of(word, 1)
    if rule not in (PASSWORD, API_KEY, TOKEN):
        return
    if mention.name.lower() != "pass":
        before = None if mention.name.isascii() else WORD_BEFORE.search(text, max(0, mention.start - 80), mention.start)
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
