"""Finds the few places in a text that deserve a closer look, in one pass for all the keywords."""

import string
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from ahocorasick_rs import BytesAhoCorasick, Implementation

AS_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()
AS_SHAPES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase + "#$%&@^").encode(),
    b"0" * 10 + b"A" * 26 + b"a" * 26 + b"!" * 6,
)
ASCII = bytes(range(128))
IN_A_NAME = (string.ascii_letters + string.digits + "_.-").encode()
IN_BASE64 = (string.ascii_letters + string.digits + "+/_-").encode()
MAX_NAME = 64
Result = TypeVar("Result")
ENTRY_BYTES = 50


class KeywordIndex:
    """Keywords to search for together. Each is in small letters; a space stands for any non-letter, or an end."""

    def __init__(self, keywords: Iterable[str]) -> None:
        self._keywords = [(keyword, keyword[0] != " ") for keyword in sorted(set(keywords))]
        patterns = (keyword.encode() for keyword, _ in self._keywords)
        self._search = BytesAhoCorasick(patterns, implementation=Implementation.DFA).find_matches_as_indexes

    def positions_in(self, text: bytes) -> dict[str, list[int]]:
        """The positions of each keyword's first letter, in order."""
        positions: dict[str, list[int]] = defaultdict(list)
        for number, start, _ in self._search(b" %b " % text.translate(AS_LETTERS), True):
            keyword, shift = self._keywords[number]
            positions[keyword].append(start - shift)
        return positions


def beyond_ascii(text: str) -> str:
    """A text's characters that are not ASCII, which are quicker to search than the whole."""
    return "" if text.isascii() else text.encode(errors="replace").translate(None, ASCII).decode()


class TextScan:
    """A text prepared for the finders: its keywords, in any case, and its shape, in which `Ab1` is `Aa0`."""

    def __init__(self, text: str, keywords: KeywordIndex, unusual: str) -> None:
        self.unusual = unusual  # the characters that are not ASCII
        self.ascii = text.encode("ascii", "replace")  # one byte for each character, so that positions hold
        self.shapes = self.ascii.translate(AS_SHAPES)
        self.positions = keywords.positions_in(self.ascii)
        self.keywords = set(self.positions)

    def positions_of(self, keywords: frozenset[str]) -> list[int]:
        """Where any of these keywords stands, in no order."""
        if self.keywords.isdisjoint(keywords):
            return []
        return [position for keyword in self.keywords & keywords for position in self.positions[keyword]]

    def start_of_word(self, position: int, letters: bytes = IN_A_NAME) -> int:
        before = self.ascii[max(0, position - MAX_NAME) : position]
        return position - len(before) + len(before.rstrip(letters))


class Memo(dict[str, Result]):
    """`memo[text]` is `function(text)`. Its limit is in bytes, because texts differ so much in length.

    It starts afresh when it is full, so a hit costs only a look-up.
    """

    def __init__(self, function: Callable[[str], Result], megabytes: int) -> None:
        self._function, self._limit, self._size = function, megabytes * 2**20, 0

    def __missing__(self, text: str) -> Result:
        if self._size > self._limit:
            self.clear()
            self._size = 0
        self._size += sys.getsizeof(text) + ENTRY_BYTES
        result = self[text] = self._function(text)
        return result
