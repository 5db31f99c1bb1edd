"""Words and sentences in any script, for searching, scoring and condensing without a model."""

import re
import unicodedata
from functools import lru_cache

# Hangul, kana and Han. Particles cling to these words, or no space parts them, so they are compared by pairs.
UNSPACED = "\uac00-\ud7a3\u3041-\u30fa\u30fc\u3400-\u9fff"
STOP_WORDS = frozenset(
    "a about all also am an and any are as at be been being both but by can could did do does each for from had has "
    "have he her his how i if in into is it its may me more must my no nor not of on only or other our s shall she "
    "should so some such t than that the their them then there these they this those to us was we were what when "
    "where whether which while who whom whose why will with would you your".split()
)
_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$")
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|neither|nor)\b|n['’]t\b|않|없|아니|아닙|못하", re.IGNORECASE)
_SENTENCE_END = re.compile(r"""(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])(?<!\b[DM][rs])([.!?]["'”’)*]*)[ \t]+(?![a-z])|(。)""")
# A row of a table, a numbered or assigning line of code, a line of a traceback, or a log's time.
_NOT_PROSE = re.compile(r"\|\s*$|^ *\d+\t|^[^`\"]* = |[;{}]\s*$|, line \d|^\W?(?:\S+ )?\d\d:\d\d:\d\d")
_ITEM = re.compile(r"\s*(?:[-*+•#>]+\s|\||\d+[.)]\s|\[[^\]]*\](?!\())")


def folded(text: str) -> str:
    """The same for every way of typing `text`: case, width, spacing, curly quotes and thousands separators."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("−", "-")
    return _THOUSANDS.sub("", " ".join(plain.split()))


def in_pairs(text: str) -> str:
    """With each run of Korean, Japanese or Chinese written as its overlapping pairs of characters."""
    return text if text.isascii() else _RUN.sub(_pairs, text)


def length_of(text: str) -> int:
    """In words. Text with few spaces, or none, is measured by its characters."""
    return max(len(text.split()), len(text) // 12)


def terms(text: str) -> frozenset[str]:
    return frozenset(terms_in_order(text))


def terms_in_order(text: str) -> list[str]:
    """The words that carry meaning, less their English endings."""
    return [_stem(word) for word in _WORD.findall(in_pairs(folded(text))) if word not in STOP_WORDS]


def numbers(among: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in among if term[0].isdigit())


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def says(text: str, phrase: str) -> bool:
    """Whether `phrase` stands whole in `text`: 12 is not in 120, 3.12 or -12, but 서울 is in 서울에서."""
    wanted, letter = folded(phrase), f"[^\\W{UNSPACED}]"
    before = r"(?<!\d[.,])(?<!\s-)(?<!^-)" if wanted[:1].isdigit() else ""
    after = r"(?![.,]\d)" if wanted[-1:].isdigit() else ""
    return bool(re.search(f"(?<!{letter}){before}{re.escape(wanted)}{after}(?!{letter})", folded(text)))


def sentences(text: str) -> list[str]:
    """Lines that were wrapped are joined. Items of a list and rows of a table stay apart."""
    paragraphs: list[list[str]] = []
    runs_on = False
    for line in text.splitlines():
        if runs_on and line.strip() and not _ITEM.match(line):
            paragraphs[-1].append(line.strip())
        else:
            paragraphs.append([line.strip()])
        runs_on = len(line) > 40 and not _NOT_PROSE.search(line)
    lines = map(" ".join, paragraphs)
    return [part for line in lines for part in _SENTENCE_END.sub("\\1\\2\n", line).split("\n") if part]


def _pairs(run: re.Match[str]) -> str:
    text = run[0]
    return " " + " ".join(text[start : start + 2] for start in range(max(1, len(text) - 1))) + " "


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word) if word.isalpha() else word
