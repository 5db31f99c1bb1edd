"""Finds the few places in a text that deserve a closer look, in one pass for all the cues."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from agentlint.runs.privacy.memo import Memo

AS_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()
AS_SHAPES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase + "#$%&@^").encode(),
    b"0" * 10 + b"A" * 26 + b"a" * 26 + b"!" * 6,
)
ASCII = bytes(range(128))
IN_A_NAME = (string.ascii_letters + string.digits + "_.-").encode()
IN_BASE64 = (string.ascii_letters + string.digits + "+/_-").encode()
MAX_NAME = 64
BLOCK = 1500  # a cue is looked for only in the blocks that have its word
COMMON = frozenset({"in", "test", "code", "api", "live", "server", "github", "oracle"})
WORD_OF_A_CUE = re.compile(r"(?=( ?(?<![a-z])[a-z]+ ?))")


class KeywordIndex:
    """A cue is a run of small letters. A space stands for any other character, or for an end of the text."""

    def __init__(self, cues: Iterable[str]) -> None:
        self._by_word: dict[str, list[str]] = defaultdict(list)  # each cue's rarest, with the spaces around it
        for cue in sorted(set(cues)):
            rarest = max(WORD_OF_A_CUE.findall(cue), key=lambda word: (word.strip() not in COMMON, len(word)))
            self._by_word[rarest].append(cue)
        self._fragments = [word for word in self._by_word if not word[0] == word[-1] == " "]
        self._suggested_by = Memo(self._look_at_word, megabytes=8)

    def positions_in(self, text: bytes) -> dict[str, list[int]]:
        """Those of each cue's first letter, in order."""
        letters = f" {text.translate(AS_LETTERS).decode()} "
        positions: dict[str, list[int]] = defaultdict(list)
        start = 0
        while start < len(text):
            end = letters.find(" ", min(start + BLOCK, len(text) + 1))
            suggested = filter(None, map(self._suggested_by.__getitem__, letters[start:end].split()))
            for cue in set().union(*suggested):
                # One of several words may start in the block before, or end in the next.
                found = positions.get(cue)
                at = max(start - len(cue), found[-1] + 1 if found else -1, -1)
                while (at := letters.find(cue, at + 1, end + len(cue))) >= 0:
                    positions[cue].append(at if cue[0] == " " else at - 1)
            start = end
        return positions

    def _look_at_word(self, word: str) -> tuple[str, ...]:
        word = f" {word} "
        parts = [part for part in self._fragments if part in word] if self._any_fragment.search(word) else []
        return tuple(cue for part in (word, *parts) for cue in self._by_word.get(part, ()))

    @cached_property
    def _any_fragment(self) -> re.Pattern[str]:
        return re.compile("|".join(self._fragments))


def beyond_ascii(text: str) -> str:
    """Its other characters, which are quicker to search than the whole."""
    return "" if text.isascii() else text.encode(errors="replace").translate(None, ASCII).decode()


class TextScan:
    """What one pass over a text learns. Case does not count for a cue."""

    def __init__(self, text: str, cues: KeywordIndex, unusual: str) -> None:
        self.unusual = unusual  # the characters that are not ASCII
        self.ascii = text.encode("ascii", "replace")  # one byte for each character, so that positions hold
        self.shapes = self.ascii.translate(AS_SHAPES)
        self.positions = cues.positions_in(self.ascii)
        self.cues = set(self.positions)

    def start_of_word(self, position: int, letters: bytes = IN_A_NAME) -> int:
        before = self.ascii[max(0, position - MAX_NAME) : position]
        return position - len(before) + len(before.rstrip(letters))
