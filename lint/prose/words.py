"""Text as a list of English word stems. Korean, Japanese and Chinese terms arrive through a glossary."""

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache

ASCII_TO_WORDS = bytes(ord(chr(code).lower() if chr(code).isalnum() else " ") for code in range(128)) * 2
OTHER_LETTER = re.compile(r"[^\x00-\x7f\W]")
RUN = r"[a-z0-9]+|[^\W_a-z0-9]+"
LONGEST_TERM = 10
SINGULAR_ENDINGS = ("ss", "us", "is", "ws", "js", "os")


@lru_cache(maxsize=16_384)
def words_of(text: str) -> tuple[str, ...]:
    if text.isascii() or not OTHER_LETTER.search(text := text.replace("’", "")):
        return tuple(map(stem, text.encode("ascii", "replace").translate(ASCII_TO_WORDS, b"'").decode().split()))
    words: list[str] = []
    for chunk in text.split():
        words += _words_in(chunk)
    return tuple(words)


@lru_cache(maxsize=65_536)
def _words_in(chunk: str) -> list[str]:
    runs = re.findall(RUN, chunk.lower().replace("'", ""))
    return [word for run in runs for word in (_translated(run) if is_east_asian(run[0]) else (stem(run),))]


def word_set(words: str) -> frozenset[str]:
    return frozenset([stem(word) if word[-1] == "s" else word for word in words.split()])


class _Stems(dict[str, str]):
    """The singular of each word, filled on demand. A look-up is quicker than a call to a cached function."""

    def __missing__(self, word: str) -> str:
        is_plural = len(word) > 3 and word[-1] == "s" and not word.endswith(SINGULAR_ENDINGS)
        singular = word[:-3] + "y" if word.endswith("ies") else word[:-1]
        found = self[word] = singular if is_plural else word
        return found


stem = _Stems().__getitem__


def is_east_asian(character: str) -> bool:
    return "\u3040" <= character <= "\ud7af"


def _translated(run: str) -> Iterator[str]:
    """Glossary terms by longest match, and what lies between them in pairs of characters."""
    glossary = _glossary()
    start = unknown_from = 0
    while start < len(run):
        lengths = range(min(LONGEST_TERM, len(run) - start), 0, -1)
        term = next((run[start : start + n] for n in lengths if run[start : start + n] in glossary), "")
        if term:
            yield from _pairs(run[unknown_from:start])
            yield from glossary[term]
            unknown_from = start + len(term)
        start += len(term) or 1
    yield from _pairs(run[unknown_from:])


def _pairs(unknown: str) -> Iterator[str]:
    return (unknown[start : start + 2] for start in range(0, len(unknown), 2))


@cache
def _glossary() -> dict[str, tuple[str, ...]]:
    glossary = {}
    with open(os.path.join(os.path.dirname(__file__), "glossary.txt"), encoding="utf-8") as lines:
        for line in lines:
            english, _, terms = line.partition("#")[0].partition(":")
            glossary.update(dict.fromkeys(terms.split(), tuple(map(stem, english.split()))))
    return glossary
