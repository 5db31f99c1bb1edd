"""Finds text that is written in Base64, as an API's files, a mail's parts and a cluster's secrets are."""

import re
from base64 import b64decode, b64encode
from functools import lru_cache

# As one word, or wrapped as MIME and PEM do it.
WRAPPED = re.compile(r"(?:[A-Za-z0-9+/]{60,76}+\r?\n)++[A-Za-z0-9+/]{0,76}+={0,2}|[\w+/-]++={0,2}", re.ASCII)
AS_WORDS = bytes(ord("w") if chr(byte).isalnum() or chr(byte) in "+/_-" else ord(" ") for byte in range(256))
LONG_WORD = re.compile(b"w" * 12 + b"+")
STANDARD = str.maketrans("-_", "+/", "\r\n=")
UNREADABLE = re.compile("[\0-\x08\x0e-\x1f\x7f\ufffd]")
SAMPLE = 400
MOST_UNREADABLE = 0.2  # random bytes have over half


def find_encoded(text: str) -> list[tuple[int, int, str]]:
    """Each stretch of Base64, and the text that it holds."""
    found, end = [], 0
    for word in LONG_WORD.finditer(text.encode("ascii", "replace").translate(AS_WORDS)):
        if word.start() >= end and (match := WRAPPED.match(text, word.start())):
            end = match.start() + len(match[0].rstrip())
            if (skipped := _alignment(match[0][:SAMPLE])) is not None:
                found.append((match.start() + skipped, end, _decoded(match[0][skipped:])))
    return found


def encode(text: str) -> str:
    return b64encode(text.encode(errors="replace")).decode()


@lru_cache(maxsize=4096)
def _alignment(sample: str) -> int | None:
    """How many characters to skip for it to read as text. It may be an excerpt, or follow a prefix."""
    for skipped in () if sample.islower() or sample.isupper() else range(4):
        read = _decoded(sample[skipped:])
        if len(UNREADABLE.findall(read)) <= MOST_UNREADABLE * len(read):
            return skipped
    return None


def _decoded(written: str) -> str:
    letters = written.translate(STANDARD)
    return b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + "==").decode(errors="replace")
