"""Finds what could identify a person, by its shape."""

import contextlib
import ipaddress
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import phonenumbers

from agentlint.harness.replay.fields import find_fields
from agentlint.harness.replay.personal import find_personal, is_everyday
from agentlint.runs.redact import HOMES, LISTED_OWNER, REDACTED, find_addresses
from agentlint.runs.secrets import find_in_logs


class Identifier(NamedTuple):
    start: int
    end: int
    kind: str


# Each character becomes one other, so that positions hold.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
PLAIN |= dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u3161"), ord("-"))
PLAIN |= dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" "))
UNPLAIN = re.compile(f"[{''.join(map(chr, PLAIN))}]")
# Numbers are looked for only around stretches such as these, which are rare.
DIGITS = re.compile(r"\d(?:(?:[ .()/*_-]{0,3}[\d*]){5,}+|\d\d[A-Z]\d{4})")
DATE_AND_TIME = re.compile(r"20\d\d-\d\d-\d\d[T ]\d\d:")  # the commonest of them
LABEL_REACH, PREFIX_REACH = 48, 12
# Not inside a hash, a decimal or a UUID.
START = r"(?<![A-Za-z0-9])(?<!\d\.)(?<![0-9a-f]{4}-)"
END = r"(?![A-Za-z0-9]|\.\d)"
GAP = r"(?: ?[.-] ?| )"
BIRTH = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
KOREAN_AREA = r"(?:1[016-9]|2|[3-6][1-5]|70|50\d)"
LABELLED = r"[^\d\n]{0,20}?(?!\d{4}-\d\d-\d\d(?![\d-]))(?P<it>(?:\+?\(?|[A-Z]{1,2})\d(?:[ .()-]{0,2}\d){6,18})(?!\d)"
IPV6 = re.compile(r":(?<=[23][0-9a-fA-F]{3}:)[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){1,6}")
MAC = re.compile(r":(?<=\b[0-9a-fA-F]{2}:)(?<![:\w]{4})(?:[0-9a-fA-F]{2}:){4}[0-9a-fA-F]{2}(?![:\w])")
AT, DOT = r"(?:[(\[{](?:at|AT)[)\]}]| at (?=[\w-]{1,63} dot ))", r" ?[(\[{ ](?:dot|DOT)[)\]} ] ?"
SPELT_OUT_ADDRESS = re.compile(
    rf"(?<![\w.+-])[\w.+-]{{1,64}}+ ?{AT} ?[\w-]{{1,63}}+(?:(?:\.|{DOT})[\w-]{{1,63}}+){{1,4}}"
)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(digits)) % 10 == 0


def _is_public(address: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(address).is_global
    return False


def _is_international(number: str) -> bool:
    """A line that a diff adds also starts with a plus, so bare digits must be a number that could be dialled."""
    with contextlib.suppress(phonenumbers.NumberParseException):
        parsed = phonenumbers.parse(number)
        return len(number) > 10 if not number[1:].isdigit() else phonenumbers.is_valid_number(parsed)
    return False


# Each row: the kind, its pattern, and a further test. Where two overlap, the earlier row names the kind.
NUMBERS: tuple[tuple[str, re.Pattern[str], Callable[[str], object]], ...] = tuple(
    (kind, re.compile(pattern), test)
    for kind, pattern, test in (
        # Resident and foreigner numbers. Those issued since October 2020 have no check digit.
        ("korean-id", rf"(?<!\d){BIRTH}{GAP}\d[\d*]{{6}}(?!\d)|{START}{BIRTH}[1-8]\d{{6}}{END}", bool),
        ("card", rf"{START}[2-69]\d{{3}}(?:([ -]?)\d{{4}}\1\d{{4}}\1\d{{4}}|([ -]?)\d{{6}}\2\d{{5}}){END}",
         lambda number: "-" in number or _passes_luhn(number)),
        ("phone", rf"(?<!\d)(?:(?:\+|00)?\(?82\)?{GAP}?(?:\(0\) ?|0)?|\(?0){KOREAN_AREA}(?:\) ?|{GAP})"
         rf"\d{{3,4}}{GAP}?\d{{4}}(?!\d)", bool),
        ("phone", rf"{START}(?:0|\+?82 ?0?){KOREAN_AREA}\d{{3,4}}{GAP}?\d{{4}}{END}", bool),
        # A mobile number is known even inside a name, unless that is a hash.
        ("phone", r"(?<!\d)010([/_])\d{4}\1\d{4}(?!\d)|(?<=[A-Za-z])(?<![a-f\d]{2})010\d{8}(?![A-Za-z\d])", bool),
        ("phone", rf"{START}(?<!\d )(?:1 )?[2-9]\d\d [2-9]\d\d \d{{4}}{END}(?! \d)", bool),
        ("phone", rf"(?<!\d)(?:\+?1{GAP}?)?(?:\([2-9]\d\d\) ?\d{{3}}{GAP}|[2-9]\d\d([.-])\d{{3}}\1)\d{{4}}{END}", bool),
        ("phone", rf"(?<![\w+])\+[1-9](?:[ .()-]{{0,2}}\d){{7,14}}{END}", _is_international),
        ("phone", rf"{START}(?<!\d[ :-])\(?0[1-9](?:\d{{0,3}}\)?[ -]\d{{3,4}}[ -]?\d{{3,4}}|(?:[ .]\d\d){{4}}){END}",
         bool),
        # Korean driving licences, business numbers and passports; American, British and Brazilian personal numbers.
        ("id", rf"{START}(?:(?:\d\d-)?\d\d-\d{{6}}-\d\d|\d{{3}}-\d\d-\d{{4,5}}"
         rf"|[MSRGD]\d{{3}}[A-Z\d]\d{{4}}|[A-Z]{{2}}(?: ?\d\d){{3}} ?[A-D]|(?:\d{{3}}\.){{2}}\d{{3}}-\d\d){END}", bool),
        ("account", rf"{START}[A-Z]{{2}}\d\d(?:(?: [A-Z\d]{{4}}){{2,7}}(?: [A-Z\d]{{1,3}})?"
         rf"|[A-Z]{{0,4}}\d[A-Z\d]{{9,26}}){END}",
         lambda number: sum(map(str.isdigit, number)) >= 12),
        ("ip", rf"{START}(?<![=<>~^]=)(?:\d{{1,3}}\.){{3}}\d{{1,3}}{END}", _is_public),
        ("phone", rf"(?i:(?<![a-z])(?:(?:tele|cell)?phone|tel|mobile|fax|whatsapp)(?![a-z])"
         rf"|(?:call|text|reach) (?:me|us)|(?-i:Phone|[Pp]honeN|Mobile(?![a-z]))|my (?:cell|number)"
         rf"|전화|연락처|휴대폰|핸드폰|팩스|手机|电话|電話|携帯){LABELLED}", bool),
        ("id", rf"(?i:\bssn|social security|my social|passport|driv\w{{1,3}}(?:'?s)? licen[cs]e|aadhaar"
         rf"|(?:tax|national|member) id|(?:insurance|policy|medical record|id) (?:number|no\b)"
         rf"|주민|등록 ?번호|여권|면허|身份证){LABELLED}", bool),
        ("account", rf"(?i:(?:account|card)[_ ]?(?:number|no\b|#)|\bacct\b|routing number|bank account"
         rf"|sort code|account(?= \d{{8}})|계좌|은행|뱅크|카드 ?번호"
         rf"|(?:국민|신한|우리|하나|농협|기업|우체국|토스)(?= \d{{3,6}}-)){LABELLED}", bool),
    )
)  # fmt: skip


def find_identifiers(text: str) -> list[Identifier]:
    """They may overlap."""
    if not text.isascii() and UNPLAIN.search(text):
        text = text.translate(PLAIN)
    secrets = (secret for secret in find_in_logs(text) if text[secret.start : secret.end] != REDACTED)
    found = [Identifier(start, end, "secret") for start, end, _ in secrets]
    found += _numbers(text)
    found += _people(text)
    found += map(Identifier._make, (*find_personal(text), *find_fields(text)))
    if ":" in text:
        found += (Identifier(match.start() - 2, match.end(), "mac") for match in MAC.finditer(text))
        spans = ((match.start() - 4, match.end()) for match in IPV6.finditer(text))
        found += (Identifier(start, end, "ip") for start, end in spans if _is_public(text[start:end]))
    return found


def identity_of(kind: str, value: str) -> str:
    """Equal for two spellings of one identifier."""
    value = value.translate(PLAIN)
    if kind == "phone":
        return re.sub(r"^(?:(?:00)?82)?0?", "", re.sub(r"\D", "", value))[-10:]
    if kind in ("korean-id", "id", "card", "account"):
        return re.sub(r"\W", "", value)
    return value.lower() if kind in ("email", "user") else value


def _numbers(text: str) -> Iterator[Identifier]:
    for stretch in DIGITS.finditer(text):
        if DATE_AND_TIME.match(text, stretch.start()):
            continue
        found: dict[tuple[int, int], str] = {}
        for kind, pattern, test in NUMBERS:
            start = max(0, stretch.start() - (LABEL_REACH if pattern.groupindex else PREFIX_REACH))
            # What follows a number decides whether it is one.
            for match in pattern.finditer(text, start, stretch.end() + 2 * PREFIX_REACH):
                span = match.span(match.lastgroup or 0)
                if (
                    span[0] < stretch.end()
                    and span[1] > stretch.start()
                    and span not in found
                    and test(text[slice(*span)])
                ):
                    found[span] = kind
        yield from (Identifier(*span, kind) for span, kind in found.items())


def _people(text: str) -> Iterator[Identifier]:
    if "@" in text:
        yield from (Identifier(start, end, "email") for start, end in find_addresses(text))
    if " dot " in text or re.search(r"[(\[{](?:at|AT)\W", text):
        yield from (Identifier(*match.span(), "email") for match in SPELT_OUT_ADDRESS.finditer(text))
    homes = ((match.end(1), match.end()) for hint, home in HOMES if hint in text for match in home.finditer(text))
    owners = (match.span(at) for match in (LISTED_OWNER.finditer(text) if "rw" in text else ()) for at in (2, 3))
    for start, end in (*homes, *owners):
        name = text[start:end].rstrip(".")
        if not is_everyday(name) and any(map(str.isalpha, name)):
            yield Identifier(start, start + len(name), "user")
