"""Finds an answer's citations, and says by words alone whether a source bears a claim out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from agentlint.base.text import one_line
from agentlint.base.words import is_negated, numbers, sentences, terms

Reader = Callable[[str], str | None] | None
SUPPORTED_SHARE = 0.6
WINDOW = 3  # sentences
_BRACKET = re.compile(r"\[([^\[\]\n]{1,400})\](?:\(<?((?:[^()\n]|\([^()\n]*\)){1,400}?)>?\))?")
_LISTED = re.compile(r"^[ \t]*(?:[-*] )?\[(\^?\w{1,20})\]:?[ \t]+(\S.{0,400})$", re.MULTILINE)
_HEADING = re.compile(r"^[#* ]*(?:sources?|references?|citations?|출처)[:* ]*$", re.MULTILINE | re.IGNORECASE)
_SOURCE = re.compile(r"https?://\S+|[^,;]*\w\.(?:html?|md|markdown|mdx|rst|txt|text|pdf)(?:#[^\s,;]*)?", re.IGNORECASE)
_MARK = re.compile("\0(\\d+)\0")
_MARKS_AFTER_STOP = re.compile("([.!?。])((?:[ ,]*\0\\d+\0)+)")
# The number of a list's item is no part of its claim.
_NUMBERING = re.compile(
    r"^[ \t*#-]*(?:\(?\d{1,2}[.)](?=[* ]+[^\s\0])|(?:statement|part|blank|gap|question) \d{1,2}\b)",
    re.MULTILINE | re.IGNORECASE,
)
# Words with which an answer frames a claim, and which no source would hold.
_FRAMING = terms(
    "answer according source document documentation page section entry statement states says see called named "
    "described missing word term text gap blank value default parameter based found "
    "fill phrase number name correct complete full sentence reads belongs first second third later description "
    "begins titled heading under stated file 답은 정답은 입니다 문서에 따르면"
)


@dataclass(frozen=True)
class Citation:
    claim: str
    source: str


def citations_in(answer: str, read: Reader = None) -> list[Citation]:
    """An answer's citations, each with its sentence: `[source]`, `[text](source)`, or `[1]` and a list of sources."""
    marked, sources = _marked(answer, read)
    found: list[Citation] = []
    claim = ""
    for sentence in sentences(_MARKS_AFTER_STOP.sub(r"\2\1", _NUMBERING.sub("- ", marked))):
        own = one_line(_MARK.sub("", sentence))
        claim = own if terms(own) - _FRAMING else claim
        found += [Citation(claim, sources[int(index)]) for index in _MARK.findall(sentence)]
    return list(dict.fromkeys(found))


def without_citations(answer: str, read: Reader = None) -> str:
    return _MARK.sub("", _marked(answer, read)[0]).strip()


def bears_out(text: str, claim: str) -> bool:
    """Whether `text` supports `claim`, going by words alone.

    A few sentences together hold most of the claim's words, the text holds its numbers, and neither alone denies.

    The first line of a text is its title, which counts as part of every sentence.
    """
    wanted = terms(claim) - _FRAMING
    lines = _parsed(text)
    shared = [words & wanted for _, words in lines]
    if not (wanted and lines) or numbers(wanted).difference(*shared):
        return False
    together = (len(shared[0].union(*shared[start : start + WINDOW])) for start in range(len(shared)))
    if max(together) < SUPPORTED_SHARE * len(wanted):
        return False
    return _agrees(lines, claim, wanted)


def support_by_words(text: str, claim: str) -> bool | None:
    """Whether `text` supports a claim, as far as words can tell. None for what may be a paraphrase.

    A claim in other words is supported by its figures, if one sentence holds them all and does not differ by a "not".
    """
    wanted = terms(claim) - _FRAMING
    parts = claim.split(";")  # as a line of short answers has
    if bears_out(text, claim) or (len(wanted) <= 3 * len(parts) and any(bears_out(text, part) for part in parts)):
        return True
    if figures := numbers(wanted):
        return any(figures <= words and is_negated(line) == is_negated(claim) for line, words in _parsed(text))
    shared = len(wanted & terms(text))
    return None if 0 < shared < SUPPORTED_SHARE * len(wanted) else False


def _agrees(lines: Sequence[tuple[str, frozenset[str]]], claim: str, wanted: frozenset[str]) -> bool:
    """Whether the sentence that holds most of `wanted` does not differ from the claim by a "not"."""
    most = max(len(words & wanted) for _, words in lines)
    # A short claim may come from the plain half of a sentence that denies something else.
    return any(
        is_negated(line) == is_negated(claim) or (is_negated(line) and most < 0.8 * len(words))
        for line, words in lines
        if len(words & wanted) == most
    )


@lru_cache(maxsize=16)
def _parsed(text: str) -> list[tuple[str, frozenset[str]]]:
    return [(sentence, terms(sentence)) for sentence in sentences(text)]


def _marked(answer: str, read: Reader) -> tuple[str, list[str]]:
    """The answer with a numbered mark in place of each citation, and the sources by number."""
    listed: dict[str, str] = {}
    sources: list[str] = []

    def is_source(text: str) -> bool:
        return bool(_SOURCE.fullmatch(text)) or (read is not None and read(text) is not None)

    def unlist(line: re.Match[str]) -> str:
        if not is_source(source := line[2].strip("[]<>` \t")):
            return line[0]
        listed[line[1]] = source
        return ""

    def mark(bracket: re.Match[str]) -> str:
        inside = (bracket[2] or bracket[1]).strip("` ")
        parts = map(str.strip, re.split("[,;]", inside))
        named = [inside] if is_source(inside) else [listed.get(part, part) for part in parts]
        if not all(map(is_source, named)):
            return bracket[0]
        sources.extend(named)
        label = bracket[1] if bracket[2] and not (bracket[1].isdigit() or is_source(bracket[1])) else ""
        return label + "".join(f"\0{index}\0" for index in range(len(sources) - len(named), len(sources)))

    body = _HEADING.sub("", _LISTED.sub(unlist, re.sub(r"\r\n?", "\n", answer.replace("\0", ""))))
    return _BRACKET.sub(mark, body), sources
