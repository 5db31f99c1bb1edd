"""Finds the few places in a text that deserve a closer look, in one pass for all the cues."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

AS_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()
AS_SHAPES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase + "#$%&@^").encode(),
    b"0" * 10 + b"A" * 26 + b"a" * 26 + b"!" * 6,
)
ASCII = bytes(range(128))
IN_A_NAME = (string.ascii_letters + string.digits + "_.-").encode()
MAX_NAME = 64
Search = Callable[[bytes], Iterable[tuple[int, int, int]]]  # gives each match's start, end and index


class Cues:
    """A cue is a run of small letters. A space stands for any other character, or for an end of the text."""

    def __init__(self, cues: Iterable[str]) -> None:
        self.listed = sorted(set(cues))

    @cached_property
    def search(self) -> Search:
        needles = [cue.encode() for cue in self.listed]
        try:
            from daachorse import DoubleArrayAhoCorasick
        except ImportError:  # it is not built for every processor
            return one_by_one(needles)
        return DoubleArrayAhoCorasick(needles).find_overlapping


def one_by_one(needles: Sequence[bytes]) -> Search:
    """The same matches as the automaton's, more slowly."""
    patterns = [re.compile(b"%s(?=%s)" % (needle[:-1], needle[-1:])) for needle in needles]

    def search(letters: bytes) -> list[tuple[int, int, int]]:
        present = (index for index, needle in enumerate(needles) if needle in letters)
        return [(hit.start(), hit.end() + 1, index) for index in present for hit in patterns[index].finditer(letters)]

    return search


def beyond_ascii(text: str) -> str:
    """Its other characters, which are quicker to search than the whole."""
    return "" if text.isascii() else text.encode(errors="replace").translate(None, ASCII).decode()


class Scan:
    """What one pass over a text learns. Case does not count for a cue."""

    def __init__(self, text: str, cues: Cues, unusual: str) -> None:
        self.unusual = unusual  # the characters that are not ASCII
        self.ascii = text.encode("ascii", "replace")  # one byte for each character, so that positions hold
        self.shapes = self.ascii.translate(AS_SHAPES)
        self.positions: dict[str, list[int]] = defaultdict(list)  # of each cue's first letter
        for start, _, index in cues.search(b" %s " % self.ascii.translate(AS_LETTERS)):
            cue = cues.listed[index]
            self.positions[cue].append(start if cue[0] == " " else start - 1)
        self.cues = set(self.positions)

    def start_of_word(self, position: int) -> int:
        before = self.ascii[max(0, position - MAX_NAME) : position]
        return position - len(before) + len(before.rstrip(IN_A_NAME))
