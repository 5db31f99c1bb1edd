"""Reads a value in any syntax, or a table's column of them, and rates how much it looks like a secret."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar

from agentlint.runs.privacy.spans import end_of


class Strength(IntEnum):
    """How much a value looks like a secret."""

    NONE = 0  # no literal: a variable, an expression, a path, a placeholder or a sentence
    WORDS = 1  # swordfish, correct-horse, 4821
    NUMBERED = 2  # hunter2, plum-orbit-4417
    STRONG = 3  # s3cret, Summer#24
    RANDOM = 4  # what a generator makes


class Value(NamedTuple):
    """A word or a string in a text, which may be a secret."""

    start: int
    end: int
    text: str
    is_quoted: bool

    @classmethod
    def of(cls, match: re.Match[str], group: int | str = 0, *, is_quoted: bool = False) -> "Value":
        return cls(*match.span(group), match[group], is_quoted)

    def without_prefix(self, length: int) -> "Value":
        return self._replace(start=self.start + length, text=self.text[length:])


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# A sentence nearly always has one of these.
GRAMMAR = _words(
    "a an the is are was were be been being am to of in on at for from with without by as and or but not no if when "
    "that this these those it its you your we our they their he she i me must should can cannot could will would may "
    "has have had do does did please than then so via per into only also still just now too very any each which what"
)
OF_A_RULE = _words("must should can cannot could please not least most if when this your via per used")
# What stands where a secret might, and is none: types, states, settings and everyday remarks.
NO_SECRET = GRAMMAR | _words(
    "true false none null nil undefined yes off ok nan void str string text bytes int integer number bool boolean "
    "object unknown varchar char option optional any self cls await async new return function lambda def var let "
    "const value values input output data args params options config env environment prompt stdin file default auto "
    "empty blank unset set missing absent present required hidden masked redacted omit include always never "
    "incorrect correct wrong right invalid valid weak strong short long same different secure insecure safe unsafe "
    "fine good bad okay old fresh stale gone here there below above sent known shown given kept read written taken "
    "broken reset mandatory necessary case sensitive plain plaintext cleartext random unique public private temporary "
    "elsewhere somewhere again already ready simple complex enough available visible unchanged bcrypt scrypt argon "
    "hash salt bearer basic digest oauth jwt email user username name login type field label error failure success "
    "description example placeholder changeme todo tbd foo bar baz skip fail ask manager policy length strength "
    "change recovery check match mismatch form page screen flow link store storage support help hint auth rule rules "
    "fallback chosen instead else break continue "
    "write inherit keychain keyring vault external internal local remote manual dynamic static constant fixed"
)
FILLER = _words("your here placeholder example changeme todo insert replace enter paste redacted goes")
OF_SECRETS = _words("password passwd pass pwd pw passphrase secret token key apikey credential credentials auth pin")
KINDS_OF_SECRET = _words("api access refresh client db new old current confirm user x id csrf session private reset")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
EXTENSIONS = (
    "json|ya?ml|toml|ini|conf|cfg|env|txt|md|pem|crt|key|pub|p12|pfx|jks|xml|html?|css|log|lock|sh|py|rb|go|rs|java|kt"
    "|cs|php|sql|[cm]?[jt]sx?|vue|c|h|cpp|png|jpg|svg|pdf|csv|db|gpg|zip|gz|jar|exe|com|org|net|io|dev|local|internal"
)
NO_LITERALS = (
    r"\$(?:[{(]|env:|[A-Z]+_|[A-Z_][A-Z\d_]*+(?![a-z!#@])|[A-Za-z_]++\d?(?![\w!#@])|\d$|[@*]$)",  # $NAME
    r"[#%]?\{[{\w\s$%}]|<[\w%?]|%(?:\w+%$|\(|[\d.]*[a-z]$)|\[[A-Za-z _]*(?:\]|$)",  # {name}, <name>, %s, [name]
    r"[@:&*!]{1,2}[A-Za-z_]+$|--?[A-Za-z][a-z-]*(?:=|$)",  # :name, --option
    r"[\s,;)\]}]|[+|=] |\d{1,6}:\D",  # what follows the end of a string; a line's number
    r"(?:~|\.\.?)?/[a-z_.][a-z\d_.-]*+(?:/|$)|~/|/Users/|[A-Za-z]:[\\/]|[a-z_.@][a-z_.-]*+(?:/[a-z_.-]++\d?){2}",
    rf"[\w@./-]+\.(?:{EXTENSIONS})(?:$|[:#]L?\d)",  # a file or a host
    r"//|[a-z][a-z\d+]{1,20}://|arn:|ENC[(\[]|(?:env|file|fd|vault|secret|ref):[A-Za-z_/]",  # where it is kept
    r"[A-Za-z_][\w.:?>-]{0,80}+!?[(\[<](?:[\"'$)\]]|$|[A-Za-z_. ]+(?:\W|$))",  # a call, an index or a type
)
STANDS_FOR_A_VALUE = re.compile("|".join(NO_LITERALS))
MASK = re.compile(
    r"\[redacted|^redacted-secret|\*\*\*|[xX]{8}|^\w{0,4}[xX]{5,7}$|(?<![A-Za-z\d])[xX]{3,7}(?![A-Za-z\d])"
    r"|•|\.\.\.$|…$|\$\{|\{\{|#\{|<[a-z_-]+>"
)
# Digits that belong to a term, a version, a date or a quantity.
TERM = re.compile(
    r"(?i)(?:sha|md|aes|rsa|hs|rs|es|ps|base|utf|oauth|argon|pbkdf|pkcs|blake|chacha|poly|secp|crc|ipv|tls|ssl|http"
    r"|int|float|python|sqlite|psycopg|boto|win|arm|amd|rfc|iso|cve|wpa|fido|auth|log|neo|web|route)[-_]?"
    r"(?:25[56]|512|384|128|192|64|32|16|53|\d)(?!\d)"
    r"|(?<![a-z\d])(?:v?\d+(?:\.\d+)+|v\d\d?|[uif](?:8|16|32|64)|x86|x509|ed25519|s3|ec2|k8s|i18n|e2e|a11y|2fa|b64|h[1-6]"
    r"|\d+[hm]\d+[ms]|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|1password|\d+[-+]?(?:ms|[smhdk]|(?<!_\d\d)x|px|r?em|[kmg]i?b|st|nd|rd|th|"
    r"(?:bit|byte|char|character|digit|sec|second|min|minute|hour|day)s?))(?![a-z\d])"
)
SYMBOL = re.compile(r"[!#$%^&*@?~]")
DIGITS = re.compile(r"\d+")
LEET = re.compile(r"[A-Za-z][013457]{1,2}[a-z]")
HEX = re.compile(r"(?:0x)?[0-9a-f-]+|[0-9A-F-]+")
NO_VOWELS = re.compile(r"(?i)[b-df-hj-np-tv-xz]{6}")
QUOTED = re.compile(
    r"(?:[bruN@$](?=[\"']))?(?P<quote>\\{0,7}(?:\"\"\"|'''|[\"'`]))(?P<it>[^\n]{0,4096}?)(?<!\\)(?P=quote)"
    r"|[“‘「『](?P<other>[^\n”’」』]{0,256})[”’」』]"
)
# Connection strings quote with braces. A template's braces hold a name or an expression.
BRACED = re.compile(r"\{(?![a-z_][\w.]*[}\[]|[A-Z_\d]+\}|[A-Za-z_.]+\})([^\s{}\"'(:,]{6,128})\}(?=[;\"'\s]|$)")
LETTERS = r"[!#-%(-+\--:=?-\[\]-_a-~¡-ɏ]{1,256}+"
# It ends where the next field starts, as in `a=1&b=2`.
BARE = re.compile(
    rf"\\{{0,7}}[\"'`]?((?:{LETTERS}|[<>\\](?=\w{{1,40}}+[^>])|[&;,](?![A-Za-z_][\w.-]{{0,40}}+(?:=|:\s)|&)){{1,32}}+)"
)
NEXT_OF_TWO_WORDS = re.compile(r";[A-Z][a-z]+$")  # as in `Password=a;User Id=b`
PHRASE = re.compile(r"[a-z]{2,15}(?: [a-z]{2,15}){2,23}(?=[ \t\r]{0,8}(?:$|\n)|[.,;\"'](?:\s|$))")
VARIABLE = re.compile(
    r"[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+[!?]?|[a-z]+(?:[A-Z][a-z]+)+|[A-Za-z]*_[A-Za-z_]*"
)
MNEMONIC_WORDS, MAX_NAME = 12, 80
EXPRESSION = re.compile(r"[a-z_]{3}(?:[(\[]|::|=[^=]|\|[a-z])|^[A-Z_]{2,}=[^=]|\\[sdwbu]|^[&*]+[a-z_]|\*_|^\w+\(\d*\)")


def read_value(text: str, position: int) -> Value | None:
    """The quoted string or the bare word that starts there."""
    if quoted := QUOTED.match(text, position):
        return Value.of(quoted, "it" if quoted["quote"] else "other", is_quoted=True)
    if braced := BRACED.match(text, position):
        return Value.of(braced, 1, is_quoted=True)
    if not (bare := BARE.match(text, position)):
        return None
    word = bare[1]
    if cut := NEXT_OF_TWO_WORDS.search(word):
        word = word[: cut.start()]
    word = trimmed(word.removesuffix("&"))
    return Value(bare.start(1), bare.start(1) + len(word), word, False)


def read_phrase(text: str, position: int) -> Value | None:
    """An unquoted passphrase or a wallet's mnemonic."""
    if phrase := PHRASE.match(text, position):
        words = phrase[0].split()
        limit = 2 if len(words) >= MNEMONIC_WORDS else 0
        if sum(word in GRAMMAR or word in OF_SECRETS for word in words) <= limit and not is_remark(words[1]):
            return Value.of(phrase, is_quoted=True)
    return None


def trimmed(word: str) -> str:
    """A word less the punctuation of what surrounds it."""
    if word.endswith(("...", "***")):
        return word
    closers = "".join(close for opening, close in ("()", "[]", "{}") if opening not in word)
    return word.rstrip(".,;:?" + closers).removesuffix("**")


def strength_of(value: str) -> Strength:
    return _strength_of(value[:200])


def looks_random(value: str) -> bool:
    return strength_of(value) == Strength.RANDOM


@lru_cache(maxsize=8192)
def _strength_of(value: str) -> Strength:
    if len(value) < 3 or MASK.search(value):
        return Strength.NONE
    pieces = PIECE.findall(value)
    words = [piece.lower() for piece in pieces]
    if not pieces or STANDS_FOR_A_VALUE.match(value) or (words[0] == "your" and not SYMBOL.search(value)):
        return Strength.NONE
    if " " in value:
        return Strength.WORDS if _is_passphrase(value, words) else Strength.NONE
    if _is_random(value, pieces):
        return Strength.RANDOM
    rest = TERM.sub("", value)
    has_digit, has_letter = any(map(str.isdigit, rest)), any(map(str.isalpha, rest))
    if has_letter and SYMBOL.search(rest) and (has_digit or SYMBOL.search(rest[1:-1])):
        return Strength.STRONG if has_digit else Strength.NUMBERED
    if has_letter and has_digit:
        is_jumbled = LEET.search(rest) or (
            len(rest) >= 8 and len(pieces) >= 4 and rest.isalnum() and _is_choppy(pieces)
        )
        return Strength.STRONG if is_jumbled else Strength.NUMBERED
    if value.lower() in NO_SECRET or not FILLER.isdisjoint(words) or not rest or not value.isascii():
        return Strength.NONE
    return Strength.WORDS


def _is_passphrase(value: str, words: list[str]) -> bool:
    """A message or a description speaks of secrets, states and rules. A passphrase speaks of anything else."""
    if not OF_SECRETS.isdisjoint(words) or not FILLER.isdisjoint(words) or NO_SECRET.issuperset(words):
        return False
    content = [word for word in words if word not in GRAMMAR]
    if len(content) == len(words):
        return True
    is_message = len(words) > 8 or not value.replace(" ", "").isalnum() or not OF_A_RULE.isdisjoint(words)
    return not is_message and sum(not is_remark(word) for word in content) >= max(2, len(content) * 0.7)


def _is_random(value: str, pieces: list[str]) -> bool:
    if len(value) < 16 or value.isdigit() or len(set(value)) < 6:
        return False
    if HEX.fullmatch(value):
        return any(map(str.isalpha, value))
    longest = max(re.split(r"[^A-Za-z\d]", value), key=len)
    if len(longest) >= 16 and len(DIGITS.findall(longest)) >= 4:
        return True
    if len(longest) >= 12 and (
        _is_choppy(PIECE.findall(longest)) or (longest.islower() and longest.isalpha() and NO_VOWELS.search(longest))
    ):
        return True
    return len(pieces) >= 8 and _is_choppy(pieces) and any(map(str.isdigit, TERM.sub("", value))) and len(longest) > 3


def _is_choppy(pieces: list[str]) -> bool:
    """Names are made of words, which are longer than the runs of one kind of character in a random string."""
    return sum(len(piece) for piece in pieces if len(piece) > 3 and piece[-1].islower()) < sum(map(len, pieces)) * 0.4


def is_expression(value: str) -> bool:
    """Whether it has a call, an assignment or a choice in it, as code and regular expressions do."""
    return EXPRESSION.search(value, 0, 200) is not None


def is_variable(word: str) -> bool:
    if strength_of(word) >= Strength.STRONG or word[-2:].isdigit() or not VARIABLE.fullmatch(word):
        return False
    if len(DIGITS.findall(TERM.sub("", word))) > 1:
        return False
    return strength_of(word) == Strength.WORDS or re.search(r"\.[a-z_]|\.[A-Z][A-Za-z]{3}", word) is not None


def is_remark(word: str) -> bool:
    """Whether "the password is WORD" more likely describes it than gives it."""
    word = word.lower()
    endings = ("ed", "ly", "able", "ible", "ing", "tion", "ive", "ful", "ous", "less", "ant")
    return word in NO_SECRET or word.endswith(endings)


def names_a_secret(value: str) -> bool:
    """Whether it is the name of a variable, a field or a header, such as `DB_PASSWORD`."""
    if len(value) > MAX_NAME:
        return False
    words = [piece.lower() for piece in PIECE.findall(TERM.sub("", value))]
    if any(map(str.isdigit, words)) or SYMBOL.search(value) or OF_SECRETS.isdisjoint(words):
        return False
    is_constant = value.isupper() and "_" in value
    return is_constant or "." in value or all(word in OF_SECRETS or word in KINDS_OF_SECRET for word in words)


# Tables: CSV, Markdown, a database's or a program's output, an SQL INSERT.
GAPS = ",;|\t│"
CELLS = {gap: re.compile(rf"(?: *+(?:\"([^\"]*+)\"|'([^']*+)') *+|([^{gap}]*+))(?:[{gap}]|\Z)") for gap in GAPS}
ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")
HEADING = re.compile(r"[\w .#*/`()-]{0,40}")
LINE_NUMBER = re.compile(r" {0,8}\d{1,6}→| {1,8}\d{1,6}\t")
NUMBERED_CODE = re.compile(r"\d+\t(?:[^,;|]*$|\s)|[^=]*=|\s*[/#*]{1,2} ")
RULE = re.compile(r"[-+|:= ─-╿]+")
INSERT = re.compile(r"\(([\w\s,`\"\[\]]{1,2000}+)\)\s{0,40}(?:VALUES|values)")
TUPLE = re.compile(r"[\s,]{0,40}+\(((?:'[^']{0,2000}+'|\([^()]{0,200}+\)|[^()']){1,2000}+)\)")
MAX_ROW = 4000
Kind = TypeVar("Kind")
Columns = Callable[[list[str]], Sequence[Kind | None]]  # gives what each heading announces, if anything


def read_table(text: str, position: int, columns: Columns[Kind]) -> tuple[list[tuple[Kind, Value]], int]:
    """The cells under headings that `columns` picks, if `position` is in a table's first line; and where it ends."""
    lines = _lines(text, max(text.rfind("\n", max(0, position - MAX_ROW), position) + 1, position - MAX_ROW))
    _, header, end = next(lines, (0, "", position))
    if NUMBERED_CODE.match(header):
        return [], end
    gap = max(GAPS, key=header.count)
    gap = gap if gap in header else " "
    names = [cell.text for cell in _cells(header, gap, 0)]
    found: list[tuple[Kind, Value]] = []
    if sum(map(bool, names)) > 1 and all(map(HEADING.fullmatch, names[1:])) and any(kinds := columns(names)):
        for start, line, line_end in lines:
            if not RULE.fullmatch(line):
                if len(cells := _cells(line, gap, start)) != len(names):
                    break
                found += ((kind, cell) for kind, cell in zip(kinds, cells, strict=True) if kind)
            end = line_end
    return found, max(end, position)


def read_inserts(text: str, columns: Columns[Kind]) -> Iterator[tuple[Kind, Value]]:
    for insert in INSERT.finditer(text) if "VALUES" in text or " values" in text else ():
        kinds, position = columns([name.strip('`"[] \n\t') for name in insert[1].split(",")]), insert.end()
        while any(kinds) and (row := TUPLE.match(text, position)):
            cells = _cells(row[1].replace("\n", " "), ",", row.start(1))
            yield from ((kind, cell) for kind, cell in zip(kinds, cells, strict=False) if kind)
            position = row.end()


def _lines(text: str, start: int) -> Iterator[tuple[int, str, int]]:
    """Less the numbers that a reading tool puts before them. A very long line comes in pieces."""
    while start < len(text):
        end = newline if (newline := text.find("\n", start, start + MAX_ROW)) >= 0 else start + MAX_ROW
        start = end_of(LINE_NUMBER, text, start)
        yield start, text[start:end].removesuffix("\r"), end
        start = end + 1


def _cells(line: str, gap: str, offset: int) -> list[Value]:
    if gap == " ":
        return [Value(offset + one.start(), offset + one.end(), one[0], False) for one in ALIGNED_CELL.finditer(line)]
    cells, position = [], 0
    while position <= len(line) and (cell := CELLS[gap].match(line, position)) and (group := cell.lastindex):
        start = offset + cell.end(group) - len(cell[group].lstrip(" \t`"))
        content = cell[group].strip(" \t`").rstrip("\"'")
        cells.append(Value(start, start + len(content), content, group < 3))
        position = cell.end() if cell[0].endswith(gap) else cell.end() + 1
    return cells
