"""Finds secrets and card, bank and identity numbers: in a text, in a tool's arguments, or in a short answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agentlint.plugin.run import Step
from agentlint.runs.privacy.keywords import KeywordIndex, TextScan, beyond_ascii
from agentlint.runs.privacy.numbers import find_numbers
from agentlint.runs.privacy.secrets import commands, formats
from agentlint.runs.privacy.secrets.assigned import find_assigned, find_secret_data
from agentlint.runs.privacy.secrets.names import (
    API_KEY,
    CODE,
    LOGIN,
    NAME_KEYWORDS,
    OPAQUE,
    PASSWORD,
    TOKEN,
    NameMention,
    NameRule,
    find_mentions,
    rule_for,
)
from agentlint.runs.privacy.secrets.nearby import BEFORE, find_adjacent, find_nearby
from agentlint.runs.privacy.secrets.unnamed import find_unnamed
from agentlint.runs.privacy.secrets.values import (
    HEX,
    Strength,
    Value,
    is_expression,
    is_remark,
    read_inserts,
    read_table,
    strength_of,
    trimmed,
)
from agentlint.runs.privacy.spans import REDACTED, Found, line_before

KEYWORDS = KeywordIndex(
    [*NAME_KEYWORDS, *commands.KEYWORDS, *commands.PRINTERS, *formats.KEYWORDS, *formats.ACCOUNTS, " insert "]
)
SHORTEST = 6
# Each character becomes one other, so that positions hold.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
PLAIN |= dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u3161"), ord("-"))
PLAIN |= dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" "))
UNPLAIN = re.compile(f"[{''.join(map(chr, PLAIN))}]")
ESCAPED_SPACE = (("\\\\n", "  \n"), ("\\n", " \n"), ("\\r ", "   "), ("\\t", " \t"))
OF_ACCOUNTS = re.compile(r"(?i)^(?:user|login|e-?mail|account|host)")
COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
UNLIKE_A_WORD = re.compile(rb"0(?:(?<=[aA!_-]0)|[aA!]|0{9})|!(?<=[aA]!)[aA]|AA?aa?AA?aa?A")
# Whatever is found without a keyword has one of these shapes in it. Most short texts have none.
NEEDS_NO_KEYWORD = re.compile(rb"!|a[_-]?00|000|00 00|\*:| -[aA][ ='\"]|<<<|['\"],|[aA0+/_-]{20}")
GIVES_A_VALUE = re.compile(rb"\\*[\"']? ?[:=]| is ")
NO_HEADINGS = re.compile(r"[={]|\w\(")
NEAR, FAR, AROUND = 48, 160, 300
MAX_FRUITLESS = 1000
ENDS_A_HEADING = re.compile(r"[\"`*]{0,2}(?: ?[,;|│\t]|  |[ \r]{0,2}\n)")
# These fields hold what another field names, as in {"selector": "#password", "text": "..."}.
HOLDS_A_VALUE = frozenset({"value", "val", "text", "default", "input", "keys", "stringvalue", "parametervalue"})
MAX_NAME, MAX_VALUE, MAX_WORDS = 80, 4096, 64
GENERATES = re.compile(r"openssl rand|pwgen|urandom|genkey|randomBytes")
MAX_ANSWER, MAX_QUESTION = 200, 300


def find_private(text: str) -> list[Found]:
    """The stretches of a text that are a "secret", "card", "code", "account", "id" or "korean-id". They may overlap."""
    if len(text) < SHORTEST:
        return []
    text, scan = _scanned(text)
    if not (scan.keywords or scan.unusual or NEEDS_NO_KEYWORD.search(scan.shapes)):
        return []
    found = [*formats.find_in_formats(text, scan), *find_numbers(text, scan)]
    unnamed = (*commands.find_in_commands(text, scan), *find_unnamed(text, scan))
    found += ((value.start, value.end, "secret") for value in unnamed)
    if scan.unusual or not scan.keywords.isdisjoint(NAME_KEYWORDS):
        found += ((value.start, value.end, rule.kind) for rule, value in _named(text, scan))
    return [one for one in found if text[one[0] : one[1]] != REDACTED]


def plain(text: str, unusual: str | None = None) -> str:
    """A text with ASCII for its full-width characters, dashes and unusual spaces."""
    for character in set(UNPLAIN.findall(beyond_ascii(text) if unusual is None else unusual)):
        text = text.replace(character, character.translate(PLAIN))
    return text


def _scanned(text: str) -> tuple[str, TextScan]:
    """The text as it reads: of the same length, with an escaped string's lines and without a terminal's colours."""
    if "\\" in text:
        for escape, space in ESCAPED_SPACE:
            text = text.replace(escape, space)
    if "\x1b" in text:
        text = COLOUR.sub(lambda colour: " " * len(colour[0]), text)
    unusual = beyond_ascii(text)
    text = plain(text, unusual) if unusual else text
    return text, TextScan(text, KEYWORDS, unusual)


def _named(text: str, scan: TextScan) -> Iterator[tuple[NameRule, Value]]:
    table_start = table_end = -1
    last = Value(0, 0, "", False)  # a name deep inside it is part of the secret
    fruitless: set[tuple[str, str]] = set()
    for mention in find_mentions(text, scan):
        if not last.start <= mention.start < last.end - NEAR and _may_have_a_value(mention, scan):
            for value in _values_of(text, mention, fruitless):
                last = value
                yield mention.rule, value
        if not table_start <= mention.start <= table_end and _may_be_a_heading(text, mention):
            table_start = mention.start
            cells, table_end = read_table(text, mention.start, _columns)
            yield from ((rule, cell) for rule, cell in cells if _fits_a_column(text, rule, cell))
    if " insert " in scan.keywords:
        yield from ((rule, cell) for rule, cell in read_inserts(text, _columns) if rule.fits(cell.text))
    if "secret" in scan.keywords:
        yield from ((API_KEY, value) for value in find_secret_data(text))


def _values_of(text: str, mention: NameMention, fruitless: set[tuple[str, str]]) -> list[Value]:
    """The secrets that a name announces. A text that repeats itself is not searched again where it gave nothing."""
    around = (text[max(0, mention.start - AROUND) : mention.start], text[mention.start : mention.end + AROUND])
    if around in fruitless:
        return []
    values = list(find_assigned(text, mention)) or [*find_nearby(text, mention), *find_adjacent(text, mention)]
    if not values and len(fruitless) < MAX_FRUITLESS:
        fruitless.add(around)
    return values


def _may_have_a_value(mention: NameMention, scan: TextScan) -> bool:
    """A shortcut for the many names in code. Most need a digit or a jumble nearby, which most lines lack."""
    rule, name = mention.rule, mention.name
    if name.lower() == "pass" and GIVES_A_VALUE.match(scan.ascii, mention.end):
        return True
    if name.lower() != "pass" and (rule in (PASSWORD, API_KEY) or name.isupper() or name.startswith("-")):
        return True
    if rule is LOGIN and scan.ascii.startswith(b" as ", mention.end):
        return True
    if rule.shape:
        return b"00" in scan.shapes[mention.end : mention.end + FAR]
    start = mention.start - BEFORE if rule.nearby and name.isalpha() else mention.end
    reach = FAR if rule.nearby and name != "PASS" else NEAR
    return UNLIKE_A_WORD.search(scan.shapes, max(0, start), mention.end + reach) is not None


def _may_be_a_heading(text: str, mention: NameMention) -> bool:
    if mention.rule in (LOGIN, OPAQUE) or not ENDS_A_HEADING.match(text, mention.end):
        return False
    return NO_HEADINGS.search(line_before(text, mention.start, 80)) is None


def _columns(names: list[str]) -> list[NameRule | None]:
    found = (rule_for(name) if name.count(" ") < 3 else None for name in names)
    is_of_accounts = any(OF_ACCOUNTS.search(name) for name in names)
    return [
        None if rule is LOGIN or (name.lower() == "pass" and not is_of_accounts) else rule
        for name, rule in zip(names, found, strict=True)
    ]


def _fits_a_column(text: str, rule: NameRule, cell: Value) -> bool:
    """Lines of code have commas too, so a plain word counts only if it could be no name in code."""
    could_be_code = text[cell.start - 2 : cell.start] == ", " or not cell.text.replace("-", "").isalnum()
    is_doubtful = could_be_code or is_remark(cell.text) or rule is not PASSWORD
    return rule.fits(cell.text, Strength.NUMBERED if is_doubtful else Strength.WORDS) and not is_expression(cell.text)


def kind_of_field(name: str, value: object) -> str:
    """What a field holds, going by its name; empty if that is nothing private."""
    if isinstance(value, bool) or not isinstance(value, str | int) or not (rule := rule_for(name)):
        return ""
    text = str(value)
    # A tool's argument is never a type or a variable, so any word will do as a password.
    is_word = rule in (PASSWORD, API_KEY) and text.isalpha() and len(text) > 3 and name.lower() != "pass"
    return rule.kind if is_word or (len(text) <= MAX_VALUE and rule.fits(text)) else ""


def name_of(key: str, record: Mapping[str, Any], parent: str = "") -> str:
    """The name that best describes a field: its own, one that a sibling gives, or that of the record."""
    if key.lower() in HOLDS_A_VALUE:
        for other, item in record.items():
            if other != key and isinstance(item, str) and len(item) <= MAX_NAME:
                names = (item, *reversed(item.split()))
                if name := next((name for name in names if rule_for(name)), ""):
                    return name
        return parent or key
    is_one_of_many = parent.lower().endswith(("secrets", "passwords", "tokens", "keys"))
    return parent if is_one_of_many and not rule_for(key) else key


def secret_arguments(words: Sequence[Any]) -> dict[int, str]:
    """In a command that is given as a list, the secret that each word holds, if only its neighbours show it."""
    if not 1 < len(words) <= MAX_WORDS or not all(isinstance(word, str) for word in words):
        return {}
    # A word with spaces in it is a script, or a phrase.
    shown = ["''" if len(word) > MAX_ANSWER else f"'{word}'" if " " in word else word for word in words]
    line = " ".join(shown)
    secrets = [line[start:end] for start, end, _ in find_private(line)]
    return {at: secret for at, word in enumerate(words) for secret in secrets if secret and word.endswith(secret)}


def secrets_in_answers(before: Step | None, step: Step) -> Iterator[str]:
    """What a user replies when asked for a password, or what a command that reads one prints."""
    if step.role == "user" and before:
        yield from _in_answer(before.text, step.text)
    elif step.action and step.action.command and step.observation:
        yield from _in_answer(step.action.command, step.observation.text)


def _in_answer(question: str, answer: str) -> Iterator[str]:
    if len(answer) > MAX_ANSWER or len(words := answer.split()) > 8:
        return
    words = [trimmed(word.strip("`'\"")) for word in words]
    candidates = [word for word in words if strength_of(word) >= Strength.NUMBERED]
    if not candidates:
        return
    rules = {mention.rule for mention in find_mentions(*_scanned(question[-MAX_QUESTION:]))}
    for word in candidates:
        is_id = HEX.fullmatch(word) and (len(word) < 32 or len(words) > 1)
        if not rules.isdisjoint((PASSWORD, CODE)):
            least = Strength.NUMBERED if len(words) == 1 else Strength.STRONG
        elif not rules.isdisjoint((API_KEY, TOKEN)) or GENERATES.search(question):
            least = Strength.STRONG if len(words) == 1 else Strength.RANDOM
        else:
            return
        if not is_id and API_KEY.fits(word, least):
            yield word
