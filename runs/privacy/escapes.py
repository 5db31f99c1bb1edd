"""Reads text through its escapes: a tool's JSON, an address or a web page can spell any character in another way."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import TypeVar

MAX_DEPTH = 3  # JSON inside JSON inside an address
UNSEEN = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
# It starts with a set of characters, which the matcher finds fast. In `C:\Users\nina`, `\n` is no line break.
ESCAPE = (
    rf"[\\%&+={UNSEEN}](?:(?<=[{UNSEEN}])"
    r"|(?<=\\)(?<!\\\\)(?:(?<!Users\\)\\{0,7}+(?P<short>[nrt\"'])|\\{0,7}+(?:u(?P<unit>[0-9a-fA-F]{4})|(?P<slash>/)))"
    r"|(?<=\\)(?P<octal>3[0-7]{2}(?:\\{1,2}2[0-7]{2}){1,3})"
    r"|(?P<bytes>(?<=%)[0-7][0-9a-fA-F]|(?:(?<=[%=])|(?<=\\)x)[c-fC-F][0-9a-fA-F](?:(?:[%=]|\\x)[89abAB][0-9a-fA-F]){1,3})"
    r"|(?<=&)(?P<entity>(?:#\d{2,6}|#x[0-9a-fA-F]{2,5}|quot|apos|lt|gt|amp|nbsp|commat);)"
)
ESCAPES, ESCAPES_IN_A_QUERY = re.compile(f"{ESCAPE})"), re.compile(rf"{ESCAPE}|(?<=[\w%.+=-]\+)(?=[\w%+-]))")
SHORT = {"n": "\n", "r": "\r", "t": "\t"}
SPACED_QUERY = re.compile(r"=(?<=\w=)\+?[\w%.-]{1,200}+\+[\w%-]")
Found = TypeVar("Found")
Search = Callable[[str], list[tuple[int, int, Found]]]


def through_escapes(search: Search[Found], text: str, depth: int = MAX_DEPTH) -> list[tuple[int, int, Found]]:
    """What `search` finds in the text as it stands and as it reads, with positions in the former."""
    found = search(text)
    if not depth or not (reading := _Reading(text)).starts:
        return found
    # What was read comes first, and so names a stretch that both searches found.
    spans = reading.as_written(through_escapes(search, reading.text, depth - 1))
    return spans + [(reading.outside(start), end, what) for start, end, what in found if reading.outside(start) < end]


def once_unescaped(search: Search[Found], text: str) -> list[tuple[int, int, Found]]:
    """What `search` finds in the text as it reads, with positions in the text as it stands."""
    reading = _Reading(text)
    return reading.as_written(search(reading.text))


class _Reading:
    """A text with one level of escapes taken out."""

    def __init__(self, text: str) -> None:
        self.starts: list[int] = []  # of the escapes
        self._read_at, self._written_at = [0], [0]  # where each ends
        pieces, position, length = [], 0, 0
        for start, end, meaning in _escapes(text):
            pieces += [text[position:start], meaning]
            length += start - position + len(meaning)
            self.starts.append(start)
            self._read_at.append(length)
            self._written_at.append(position := end)
        self.text = "".join(pieces) + text[position:]

    def as_written(self, spans: list[tuple[int, int, Found]]) -> list[tuple[int, int, Found]]:
        return [(self._written(start), self._written(end), what) for start, end, what in spans]

    def outside(self, at: int) -> int:
        """The end of an escape is no part of the word that follows it."""
        return max(at, self._written_at[bisect_left(self.starts, at)])

    def _written(self, at: int) -> int:
        index = bisect_right(self._read_at, at) - 1
        return self._written_at[index] + at - self._read_at[index]


def _escapes(text: str) -> Iterator[tuple[int, int, str]]:
    """Each means one character at most."""
    for match in (ESCAPES_IN_A_QUERY if "+" in text and SPACED_QUERY.search(text) else ESCAPES).finditer(text):
        if match["unit"]:
            meaning = chr(int(match["unit"], 16)).encode(errors="replace").decode()
        elif match["short"]:
            meaning = SHORT.get(match["short"], match["short"])
        elif match["octal"]:  # as git quotes a path
            meaning = bytes(int(code, 8) for code in re.findall(r"\d+", match[0])).decode(errors="replace")[:1]
        elif match["bytes"]:
            meaning = bytes.fromhex(re.sub(r"[%=]|\\x", "", match[0])).decode(errors="replace")[:1]
        elif match["entity"]:
            meaning = html.unescape(match[0])
        else:
            meaning = match["slash"] or (" " if match[0] == "+" else "")
        yield *match.span(), meaning
