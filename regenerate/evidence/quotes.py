"""The part of an error line that guidance may repeat, so that an agent knows the error when it meets it.

An output can be planted. A quotation is therefore made only of the words below, which give no order, and of names that
the checkout must vouch for. An error in other words is still noticed, and goes by its code or its cause.
"""

import re
from functools import lru_cache
from itertools import dropwhile, groupby
from typing import NamedTuple

from agentlint.regenerate.evidence.errors import CODE

COMPLAINS = frozenset(
    "cannot can't couldn't unable failed missing no not unknown unsupported unrecognized invalid undefined unresolved "
    "refused denied required expired incompatible mismatch outdated locked already exceeded unavailable unreachable "
    "unauthorized forbidden read-only too protected timed".split()
)
JOINS = frozenset("a an the to of or and on in for from with at by is are was be been has does did could such".split())
VAGUE = frozenset(
    "find found resolve resolved load loaded open connect listen bind locate import parse read initialize "
    "initialized start started exist exists defined set installed permitted allowed supported configured available "
    "running compile compiled link generated built access contain match matching named requires many old accessible "
    "connected out update this you have file files directory folder path test tests name type types "
    "main project".split()
)
THINGS = frozenset(
    "module modules package packages dependency dependencies library binary executable config configuration "
    "settings environment variable variables version engine toolchain target targets workspace manifest lockfile "
    "lock cache database table column relation schema migration migrations role connection server service daemon "
    "socket port address host network display browser device simulator runtime operation permission system memory "
    "space plugin preset fixture image container authentication sdk java jdk node python ruby docker git repository "
    "extension resource interpreter compiler linker remote branch merge merges squash rebase changes unstaged "
    "uncommitted".split()
)
NAME = re.compile(r"""(['"]?)(@?[A-Za-z][\w.:/-]{1,60}(?<![.:]))\1""", re.ASCII)
STANDS_OUT = re.compile(r"""['"_]|[a-z][A-Z]""")
BARE_NAME = re.compile(r"(?<= named )[\w.]{1,60}|(?<=: )\w{1,60}(?= is not defined)")
PIECE = re.compile(r"in use\b|[^\s,;()]+?(?=[.:]?(?:[\s,;()]|$))|\S")
MIN_WORDS, MAX_WORDS = 2, 10


class Quote(NamedTuple):
    text: str = ""
    names: tuple[str, ...] = ()  # other than the codes of errors


@lru_cache(maxsize=4096)
def quote_from(line: str) -> Quote:
    """The first stretch of a line that may be repeated and that complains of something in particular."""
    line = BARE_NAME.sub(r"'\g<0>'", re.sub("[`‘’“”]", "'", line))
    pieces = PIECE.findall(line)
    for is_allowed, stretch in groupby(pieces, lambda piece: _is_a_word(piece) or bool(_name_in(piece))):
        words = list(stretch)[:MAX_WORDS] if is_allowed else []
        words = list(dropwhile(lambda word: word.lower() in JOINS | {"not", "no"}, reversed(words)))[::-1]
        plain, names = {word.lower() for word in words}, tuple(filter(None, map(_name_in, words)))
        if len(words) >= MIN_WORDS and plain & COMPLAINS and (names or plain & THINGS):
            return Quote(" ".join(words), tuple(name for name in names if not CODE.fullmatch(name)))
    return Quote()


def _is_a_word(piece: str) -> bool:
    return piece == "in use" or any(piece.lower() in words for words in (COMPLAINS, JOINS, VAGUE, THINGS))


def _name_in(piece: str) -> str:
    found = NAME.fullmatch(piece) if STANDS_OUT.search(piece) else None
    return found[2] if found else ""
