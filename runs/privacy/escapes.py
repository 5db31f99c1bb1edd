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
    if not depth:
        return found
    pieces, starts, read_at, written_at, position, length = [], [], [0], [0], 0, 0
    for start, end, meaning in _escapes(text):
        pieces += [text[position:start], meaning]
        length += start - position + len(meaning)
        starts.append(start)
        read_at.append(length)
        written_at.append(position := end)
    if not pieces:
        return found

    def written(at: int) -> int:
        index = bisect_right(read_at, at) - 1
        return written_at[index] + at - read_at[index]

    def outside(at: int) -> int:
        """The end of an escape is no part of the word that follows it."""
        return max(at, written_at[bisect_left(starts, at)])

    read = through_escapes(search, "".join(pieces) + text[position:], depth - 1)
    # What was read comes first, and so names a stretch that both searches found.
    spans = [(written(start), written(end), what) for start, end, what in read]
    return spans + [(outside(start), end, what) for start, end, what in found if outside(start) < end]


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
