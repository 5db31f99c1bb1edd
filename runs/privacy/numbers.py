"""Finds payment card, bank and national identity numbers by their shape and their check digits."""

import re
from collections.abc import Callable, Iterator

from agentlint.runs.privacy.keywords import TextScan
from agentlint.runs.privacy.spans import Found

# Numbers are looked for only around stretches such as these, which are rare.
STRETCH = re.compile(
    rb"00(?:(?:(?: - |[ .-]?)[0*]){7,}+|(?<=AA00)(?:0000A| ?AAAA|A00A)|(?<=AA 00) ?00 ?00 ?A|000000?-?A|0A0000)"
)
# Most of those are ids, decimals and times, too short for any row.
ORDINARY = re.compile(rb"(?<!AA)(?:0{9,12}(?![0*A]|[ .-][0*]|-A| - 0)|0+\.0{5,}+(?![ .-][0*])|0000-00-00 00:)")
DATE_AND_TIME = re.compile(r"20\d\d-\d\d-\d\d[T ]\d\d:")
REACH = 36
# Not inside a hash, a decimal or a UUID.
START = r"(?<![A-Za-z0-9])(?<!\d\.)(?<![0-9a-f]{4}-)"
END = r"(?![A-Za-z0-9]|\.\d|-[0-9a-f]{4})"
MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
ISSUER = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245]|9[4])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{17}")


def _digits(number: str) -> list[int]:
    return [int(digit) for digit in number if digit.isdigit()]


def _weighted(number: str, weights: list[int]) -> int:
    return sum(digit * weight for digit, weight in zip(_digits(number), weights, strict=False))


def _passes_luhn(number: str) -> bool:
    return sum(sum(divmod(digit * (1 + at % 2), 10)) for at, digit in enumerate(_digits(number)[::-1])) % 10 == 0


def _is_card(number: str) -> bool:
    """A mistyped one is still private, if it is written as only cards are."""
    return ISSUER.fullmatch(re.sub(r"\D", "", number)) is not None and ("-" in number or _passes_luhn(number))


def _is_iban(number: str) -> bool:
    letters = re.sub(r"\W", "", number)
    return len(letters) >= 15 and int("".join(str(int(one, 36)) for one in letters[4:] + letters[:4])) % 97 == 1


def _is_korean(number: str) -> bool:
    """Thirteen digits that start with 15 to 19 are far more often a time in milliseconds."""
    check = (11 - _weighted(number, [2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5]) % 11) % 10
    return number[0] in "456789" or (check == int(number[-1]) and not "15" <= number[:2] <= "19")


def _is_chinese(number: str) -> bool:
    return "10X98765432"[_weighted(number, [2 ** (17 - at) for at in range(17)]) % 11] == number[-1].upper()


def _is_spanish(number: str) -> bool:
    digits = number[:8].translate(str.maketrans("XYZ", "012"))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(digits) % 23] == number[-1]


def _is_french(number: str) -> bool:
    digits = number.replace(" ", "")
    return 97 - int(digits[:13]) % 97 == int(digits[13:])


def _is_indian(number: str) -> bool:
    """Verhoeff's check, which multiplies in the symmetries of a pentagon."""
    product = 0
    for at, digit in enumerate(_digits(number)[::-1]):
        for _ in range(at % 8):
            digit = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)[digit]
        turn = (product + digit if product < 5 else product - digit) % 5
        product = turn if (product < 5) == (digit < 5) else turn + 5
    return product == 0


# Each row: the kind, its pattern, and a further test.
ROWS: tuple[tuple[str, str, Callable[[str], bool]], ...] = (
    ("card", r"[2-69]\d{3}(?:(?:[ -]\d{4}){3}(?: \d{3}(?![\d/]))??|[ -]\d{6}[ -]\d{4,5}|\d{10,15})", _is_card),
    ("card", r"62\d\d(?: \d{4}){3} \d{3}", _is_card),
    ("account", r"[A-Z]{2}\d\d(?:(?: [A-Z\d]{4}){2,7}(?: \d[A-Z\d]{0,2})?|[A-Z\d]{11,30})", _is_iban),
    ("account", r"[A-Z]{2}\d\d [A-Z\d]{4}(?: \d{4}){2,6}(?: \d{1,3})?", bool),
    # Resident and foreigner numbers. Those issued since October 2020 have no check digit.
    ("korean-id", rf"\d\d{MONTH_AND_DAY} ?- ?[1-8][\d*]{{6}}", bool),
    ("korean-id", rf"\d\d{MONTH_AND_DAY} ?[1-8]\d{{6}}", _is_korean),
    ("id", rf"[1-8]\d{{5}}(?:19|20)\d\d{MONTH_AND_DAY}\d{{3}}[\dXx]", _is_chinese),
    ("id", r"[XYZ\d]\d{7}-?[A-Z]", _is_spanish),
    ("id", r"[12] ?\d\d ?(?:0[1-9]|1[0-2]) \d\d ?\d{3} ?\d{3} ?\d\d", _is_french),
    ("id", r"(?<!\d )[2-9]\d{3} \d{4} \d{4}(?! \d)", _is_indian),
    ("id", rf"\d\d{MONTH_AND_DAY}-\d{{4}}", _passes_luhn),  # Swedish
    # Korean driving licences, business numbers and passports; American, British, Brazilian, Swiss and Italian numbers.
    ("id", r"(?:\d\d-)?\d\d-\d{6}-\d\d|\d{3}-\d\d-\d{4,5}|[MSRGD]\d{3}[A-Z]\d{4}|[A-Z]{2}(?: ?\d\d){3} ?[A-D]"
     r"|(?:\d{3}\.){2}\d{3}-\d\d|756\.\d{4}\.\d{4}\.\d\d|[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{3}[A-Z]", bool),
)  # fmt: skip
NUMBERS = [(kind, re.compile(f"{START}(?:{pattern}){END}", re.ASCII), test) for kind, pattern, test in ROWS]
ANY_NUMBER = re.compile(f"{START}(?=[A-Z0-9])(?:{'|'.join(pattern for _, pattern, _ in ROWS)}){END}", re.ASCII)
OF_A_RECORD = re.compile(r"(?:[_ \"]id|Id|ID|seed|nonce|size|bytes|inode|time|stamp)\W{1,4}$")


def find_numbers(text: str, scan: TextScan) -> Iterator[Found]:
    for stretch in STRETCH.finditer(scan.shapes):
        if ORDINARY.match(scan.shapes, stretch.start()):
            continue
        start, end = max(0, stretch.start() - REACH), stretch.end() + REACH
        if not ANY_NUMBER.search(text, start, end):
            continue
        for kind, pattern, test in NUMBERS:
            for match in pattern.finditer(text, start, end):
                is_here = match.start() < stretch.end() and match.end() > stretch.start()
                is_an_id = kind != "id" and match[0].isdigit() and OF_A_RECORD.search(text, start, match.start())
                if is_here and not is_an_id and test(match[0]):
                    yield *match.span(), kind
