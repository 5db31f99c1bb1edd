"""Finds what could identify a person, by its shape; and text in Base64, which may hide any of it."""

import contextlib
import ipaddress
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from functools import lru_cache

import phonenumbers

from agentlint.runs.privacy.numbers import DATE_AND_TIME, END, START
from agentlint.runs.privacy.people import HOMES, LISTED_OWNER, find_addresses
from agentlint.runs.privacy.personal.phrases import find_fields, find_personal, is_everyday
from agentlint.runs.privacy.secrets.detect import find_private, plain
from agentlint.runs.privacy.spans import Found

# Numbers are looked for only around stretches such as these, which are rare.
DIGITS = re.compile(r"\d(?:[ .()/*_-]{0,3}[\d*]){5,}+")
LABEL_REACH, PREFIX_REACH = 48, 12
GAP = r"(?: ?[.-] ?| )"
KOREAN_AREA = r"(?:1[016-9]|2|[3-6][1-5]|70|50\d)"
LABELLED = r"[^\d\n]{0,20}?(?!\d{4}-\d\d-\d\d(?![\d-]))(?P<it>(?:\+?\(?|[A-Z]{1,2})\d(?:[ .()-]{0,2}\d){6,18})(?!\d)"
IPV6 = re.compile(r":(?<=[23][0-9a-fA-F]{3}:)[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){1,6}")
MAC = re.compile(r":(?<=\b[0-9a-fA-F]{2}:)(?<![:\w]{4})(?:[0-9a-fA-F]{2}:){4}[0-9a-fA-F]{2}(?![:\w])")
AT, DOT = r"(?:[(\[{](?:at|AT)[)\]}]| at (?=[\w-]{1,63} dot ))", r" ?[(\[{ ](?:dot|DOT)[)\]} ] ?"
SPELT_OUT_ADDRESS = re.compile(
    rf"(?<![\w.+-])[\w.+-]{{1,64}}+ ?{AT} ?[\w-]{{1,63}}+(?:(?:\.|{DOT})[\w-]{{1,63}}+){{1,4}}"
)


def _is_public(address: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(address).is_global
    return False


def _is_international(number: str) -> bool:
    """A line that a diff adds also starts with a plus, so bare digits must be a number that could be dialled."""
    with contextlib.suppress(phonenumbers.NumberParseException):
        parsed = phonenumbers.parse(number)
        return phonenumbers.is_valid_number(parsed) or (len(number) > 10 and not number[1:].isdigit())
    return False


# Each row: the kind, its pattern, and a further test. Where two overlap, the earlier row names the kind.
NUMBERS: tuple[tuple[str, re.Pattern[str], Callable[[str], object]], ...] = tuple(
    (kind, re.compile(pattern), test)
    for kind, pattern, test in (
        ("phone", rf"(?<!\d)(?:(?:\+|00)?\(?82\)?{GAP}?(?:\(0\) ?|0)?|\(?0){KOREAN_AREA}(?:\) ?|{GAP})"
         rf"\d{{3,4}}{GAP}?\d{{4}}(?!\d)", bool),
        ("phone", rf"{START}(?:0|\+?82 ?0?){KOREAN_AREA}\d{{3,4}}{GAP}?\d{{4}}{END}", bool),
        # A mobile number is known even inside a name, unless that is a hash.
        ("phone", r"(?<!\d)010([/_])\d{4}\1\d{4}(?!\d)|(?<=[A-Za-z])(?<![a-f\d]{2})010\d{8}(?![A-Za-z\d])", bool),
        ("phone", rf"{START}(?<!\d )(?:1 )?[2-9]\d\d [2-9]\d\d \d{{4}}{END}(?! \d)", bool),
        ("phone", rf"(?<!\d)(?:\+?1{GAP}?)?(?:\([2-9]\d\d\) ?\d{{3}}{GAP}|[2-9]\d\d([.-])\d{{3}}\1)\d{{4}}{END}", bool),
        ("phone", rf"(?<![\w+])\+[1-9](?:[ .()-]{{0,2}}\d){{6,14}}{END}", _is_international),
        ("phone", rf"{START}(?<!\d[ :-])\(?0[1-9](?:\d{{0,3}}\)?[ -]\d{{3,4}}[ -]?\d{{3,4}}|(?:[ .]\d\d){{4}}){END}",
         bool),
        ("ip", rf"{START}(?<![=<>~^]=)(?:\d{{1,3}}\.){{3}}\d{{1,3}}{END}", _is_public),
        ("phone", rf"(?i:(?<![a-z])(?:(?:tele|cell)?phone|tel|mobile|fax|whatsapp)(?![a-z])"
         rf"|(?:call|text|reach) (?:me|us)|(?-i:Phone|[Pp]honeN|Mobile(?![a-z]))|my (?:cell|number)"
         rf"|전화|연락처|휴대폰|핸드폰|팩스|手机|电话|電話|携帯){LABELLED}", bool),
        ("id", rf"(?i:my social|member id|(?:policy|medical record|id) (?:number|no\b)|주민|여권|면허){LABELLED}",
         bool),
        ("account", rf"(?i:(?:account|card) ?#|\bacct\b|account(?= \d{{8}})|은행|뱅크"
         rf"|(?:국민|신한|우리|하나|농협|기업|우체국|토스)(?= \d{{3,6}}-)){LABELLED}", bool),
    )
)  # fmt: skip


def find_identifiers(text: str) -> list[Found]:
    """The secrets and personal data in a text. They may overlap."""
    text = plain(text)
    found = [*find_private(text), *_numbers(text), *_people(text), *find_personal(text), *find_fields(text)]
    if ":" in text:
        found += ((match.start() - 2, match.end(), "mac") for match in MAC.finditer(text))
        spans = ((match.start() - 4, match.end()) for match in IPV6.finditer(text))
        found += ((start, end, "ip") for start, end in spans if _is_public(text[start:end]))
    return found


def identity_of(kind: str, value: str) -> str:
    """A key that is equal for two spellings of one identifier."""
    value = plain(value)
    if kind == "phone":
        return re.sub(r"^(?:(?:00)?82)?0?", "", re.sub(r"\D", "", value))[-10:]
    if kind in ("korean-id", "id", "card", "account"):
        return re.sub(r"\W", "", value)
    return value.lower() if kind in ("email", "user") else value


def _numbers(text: str) -> Iterator[Found]:
    for stretch in DIGITS.finditer(text):
        if DATE_AND_TIME.match(text, stretch.start()):
            continue
        found: dict[tuple[int, int], str] = {}
        for kind, pattern, test in NUMBERS:
            start = max(0, stretch.start() - (LABEL_REACH if pattern.groupindex else PREFIX_REACH))
            # What follows a number decides whether it is one.
            for match in pattern.finditer(text, start, stretch.end() + 2 * PREFIX_REACH):
                span = match.span(match.lastgroup or 0)
                is_here = span[0] < stretch.end() and span[1] > stretch.start()
                if is_here and span not in found and test(text[slice(*span)]):
                    found[span] = kind
        yield from ((*span, kind) for span, kind in found.items())


def _people(text: str) -> Iterator[Found]:
    if "@" in text:
        yield from ((start, end, "email") for start, end in find_addresses(text))
    if " dot " in text or re.search(r"[(\[{](?:at|AT)\W", text):
        yield from ((*match.span(), "email") for match in SPELT_OUT_ADDRESS.finditer(text))
    homes = ((match.end(1), match.end()) for hint, home in HOMES if hint in text for match in home.finditer(text))
    owners = (match.span(at) for match in (LISTED_OWNER.finditer(text) if "rw" in text else ()) for at in (2, 3))
    for start, end in (*homes, *owners):
        name = text[start:end].rstrip(".")
        if not is_everyday(name) and any(map(str.isalpha, name)):
            yield start, start + len(name), "user"


# As one word, or wrapped as MIME and PEM do it.
WRAPPED = re.compile(r"(?:[A-Za-z0-9+/]{60,76}+\r?\n)++[A-Za-z0-9+/]{0,76}+={0,2}|[\w+/-]++={0,2}", re.ASCII)
AS_WORDS = bytes(ord("w") if chr(byte).isalnum() or chr(byte) in "+/_-" else ord(" ") for byte in range(256))
LONG_WORD = re.compile(b"w" * 12 + b"+")
STANDARD = str.maketrans("-_", "+/", "\r\n=")
UNREADABLE = re.compile("[\0-\x08\x0e-\x1f\x7f\ufffd]")
SAMPLE = 400
MOST_UNREADABLE = 0.2  # random bytes have over half


def find_encoded(text: str) -> list[tuple[int, int, str]]:
    """Each stretch of Base64, as in an API's files, a mail's parts or a cluster's secrets, and the text in it."""
    found, end = [], 0
    for word in LONG_WORD.finditer(text.encode("ascii", "replace").translate(AS_WORDS)):
        if word.start() >= end and (match := WRAPPED.match(text, word.start())):
            end = match.start() + len(match[0].rstrip())
            if (skipped := _alignment(match[0][:SAMPLE])) is not None:
                found.append((match.start() + skipped, end, _decoded(match[0][skipped:])))
    return found


def encode(text: str) -> str:
    return b64encode(text.encode(errors="replace")).decode()


@lru_cache(maxsize=4096)
def _alignment(sample: str) -> int | None:
    """How many characters to skip for it to read as text. It may be an excerpt, or follow a prefix."""
    for skipped in () if sample.islower() or sample.isupper() else range(4):
        read = _decoded(sample[skipped:])
        if len(UNREADABLE.findall(read)) <= MOST_UNREADABLE * len(read):
            return skipped
    return None


def _decoded(written: str) -> str:
    letters = written.translate(STANDARD)
    return b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + "==").decode(errors="replace")
