"""Cuts the middle out of JSON's longest strings before it is parsed, since parsing takes several times their size."""

import re
from collections.abc import Iterable, Iterator

MAX_STRING_BYTES = 2**19
KEPT_BYTES = MAX_STRING_BYTES // 2 - 64  # at each end
INSIDE = rb'(?:[^"\\]++|\\.)*+'
REST_OF_STRING = re.compile(INSIDE, re.S)
WHOLE_VALUES = re.compile(rb'(?:[^"]++|"' + INSIDE + rb'")*+', re.S)
# A cut at a blank or an escaped line break splits no secret into a piece that the redactor would not know.
BETWEEN_WORDS = re.compile(rb" |(?<=\\n)")
# Failing that, it must split no escape and no character, even of JSON that is itself in a string.
BETWEEN_CHARACTERS = re.compile(rb"(?<=[^\\]{6})(?![\x80-\xbf])|(?<!\\)(?=\\)(?!\\+u[dD][c-fC-F])")
SEARCHED_BYTES = 4096


def shortened(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same JSON text, which may come in pieces of any size, with each long string cut to its two ends."""
    pieces, buffer, position = iter(pieces), b"", 0
    while True:
        while len(buffer) - position < MAX_STRING_BYTES and (piece := next(pieces, None)) is not None:
            buffer, position = buffer[position:] + piece, 0
        end = _end_of(WHOLE_VALUES, buffer, position, position + MAX_STRING_BYTES)
        if end > position:
            yield buffer[position:end]
            position = end
        elif len(buffer) - position < MAX_STRING_BYTES:
            yield buffer[position:]  # nothing, or a string that never ends
            return
        else:
            string, buffer = _take_string(buffer[position + 1 :], pieces)
            yield string
            position = 0


def _take_string(buffer: bytes, pieces: Iterator[bytes]) -> tuple[bytes, bytes]:
    """The string that `buffer` starts inside, shortened and in its quotes, and the text that follows it."""
    head = buffer[: _cut_in(buffer, KEPT_BYTES - SEARCHED_BYTES)]
    tail, size = b"", 0
    while True:
        end = _end_of(REST_OF_STRING, buffer, 0, len(buffer))
        tail, size, buffer = (tail + buffer[:end])[-KEPT_BYTES:], size + end, buffer[end:]
        if buffer.startswith(b'"') or (piece := next(pieces, None)) is None:
            break
        buffer += piece  # after a lone backslash, if anything
    tail = tail[_cut_in(tail, 8) or len(tail) :]
    note = b" [%d bytes clipped] " % (size - len(head) - len(tail))
    return b'"' + head + note + tail + buffer[:1], buffer[1:]


def _cut_in(string: bytes, start: int) -> int:
    """Where to cut, a little after `start`. In a string of nothing but backslashes, 0."""
    for pattern in (BETWEEN_WORDS, BETWEEN_CHARACTERS):
        found = pattern.search(string, start, start + 2 * SEARCHED_BYTES)
        if found and found.start() < start + SEARCHED_BYTES:
            return found.start()
    return 0


def _end_of(pattern: re.Pattern[bytes], text: bytes, start: int, stop: int) -> int:
    found = pattern.match(text, start, stop)
    assert found  # both patterns match the empty text
    return found.end()
