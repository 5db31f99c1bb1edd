"""Finds the few places in a text that deserve a closer look, at a cost that does not grow with the number of cues."""

import string
from collections.abc import Collection, Iterator

AS_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()
AS_SHAPES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase + "#$%&@^").encode(),
    b"0" * 10 + b"A" * 26 + b"a" * 26 + b"!" * 6,
)
ASCII = bytes(range(128))
IN_A_NAME = (string.ascii_letters + string.digits + "_.-").encode()
CHUNK = 1 << 20
MAX_WORDS, MAX_WORD = 100_000, 64


class Cues(dict[bytes, tuple[str, ...]]):
    """The cues in each word that has been met.

    A cue is a run of small letters. With a space before it, it must start a word; with one after it, end one.
    """

    def __init__(self, cues: Collection[str]) -> None:
        self._whole = {cue for cue in cues if cue.count(" ") == 2}
        self._partial = set(cues) - self._whole

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        if len(word) > MAX_WORD:
            return ()
        if len(self) > MAX_WORDS:
            self.clear()
        padded = f" {word.decode()} "
        cues = self[word] = (*filter(padded.__contains__, self._partial), *self._whole.intersection([padded]))
        return cues


def beyond_ascii(text: str) -> str:
    """Its other characters, which are quicker to search than the whole."""
    return "" if text.isascii() else text.encode(errors="replace").translate(None, ASCII).decode()


class Scan:
    """The cues that one text holds. Anything but a letter divides its words, and case does not count."""

    def __init__(self, text: str, cues: Cues, unusual: str) -> None:
        self.unusual = unusual  # the characters that are not ASCII
        self.ascii = text.encode("ascii", "replace")  # one byte for each character, so that positions hold
        self.shapes = self.ascii.translate(AS_SHAPES)
        self._letters = b" %s " % self.ascii.translate(AS_LETTERS)
        groups: set[tuple[str, ...]] = set()
        for start in range(0, len(self._letters), CHUNK):
            groups.update(map(cues.__getitem__, self._letters[start : start + CHUNK + MAX_WORD].split()))
        self.cues: set[str] = set().union(*groups)

    def start_of_word(self, position: int) -> int:
        before = self.ascii[max(0, position - MAX_WORD) : position]
        return position - len(before) + len(before.rstrip(IN_A_NAME))

    def positions(self, cue: str) -> Iterator[int]:
        """Where the first letter of each occurrence is."""
        needle, position = cue.encode(), -1
        offset = 0 if cue.startswith(" ") else -1
        while (position := self._letters.find(needle, position + 1)) >= 0:
            yield position + offset
