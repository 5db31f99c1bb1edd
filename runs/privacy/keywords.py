"""Finds the few places in a text that deserve a closer look, in one pass for all the keywords."""

import re
import string
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

AS_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()
AS_SHAPES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase + "#$%&@^").encode(),
    b"0" * 10 + b"A" * 26 + b"a" * 26 + b"!" * 6,
)
ASCII = bytes(range(128))
IN_A_NAME = (string.ascii_letters + string.digits + "_.-").encode()
IN_BASE64 = (string.ascii_letters + string.digits + "+/_-").encode()
MAX_NAME = 64
BLOCK = 1500  # a keyword is looked for only in the blocks that have its word
COMMON = frozenset({"in", "test", "code", "api", "live", "server", "github", "oracle"})
WORD_OF_A_KEYWORD = re.compile(r"(?=( ?(?<![a-z])[a-z]+ ?))")
Result = TypeVar("Result")
ENTRY_BYTES = 50


class KeywordIndex:
    """Keywords to search for together. Each is in small letters; a space stands for any non-letter, or an end."""

    def __init__(self, keywords: Iterable[str]) -> None:
        self._by_word: dict[str, list[str]] = defaultdict(list)  # each keyword's rarest, with the spaces around it
        for keyword in sorted(set(keywords)):
            rarest = max(WORD_OF_A_KEYWORD.findall(keyword), key=lambda word: (word.strip() not in COMMON, len(word)))
            self._by_word[rarest].append(keyword)
        self._fragments = [word for word in self._by_word if not word[0] == word[-1] == " "]
        self._suggested_by = Memo(self._look_at_word, megabytes=8)

    def positions_in(self, text: bytes) -> dict[str, list[int]]:
        """The positions of each keyword's first letter, in order."""
        letters = f" {text.translate(AS_LETTERS).decode()} "
        positions: dict[str, list[int]] = defaultdict(list)
        start = 0
        while start < len(text):
            end = letters.find(" ", min(start + BLOCK, len(text) + 1))
            suggested = filter(None, map(self._suggested_by.__getitem__, letters[start:end].split()))
            for keyword in set().union(*suggested):
                # One of several words may start in the block before, or end in the next.
                found = positions.get(keyword)
                at = max(start - len(keyword), found[-1] + 1 if found else -1, -1)
                while (at := letters.find(keyword, at + 1, end + len(keyword))) >= 0:
                    positions[keyword].append(at if keyword[0] == " " else at - 1)
            start = end
        return positions

    def _look_at_word(self, word: str) -> tuple[str, ...]:
        word = f" {word} "
        parts = [part for part in self._fragments if part in word] if self._any_fragment.search(word) else []
        return tuple(keyword for part in (word, *parts) for keyword in self._by_word.get(part, ()))

    @cached_property
    def _any_fragment(self) -> re.Pattern[str]:
        return re.compile("|".join(self._fragments))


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
