"""Remembers the secrets that were recognised, to find them where nothing gives them away."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from agentlint.runs.privacy.secrets.values import OF_SECRETS, PIECE, Strength, is_remark, strength_of

SHORTEST = 6
MAX_KNOWN = 5000
FEW = 24  # searched for one by one; more are looked up by one of their words
MAX_ALIKE = 16  # that share that word
MOST_MENTIONS = 12  # a plain word that is in more texts than this also means something else
WORD = re.compile(r"[A-Za-z0-9]+")
AS_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
# Korean joins particles to a word, and an option or an escape can end in a letter.
WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\s-[A-Za-z]|%[0-9A-F]{2})")
WORD_END = re.compile(r"(?![A-Za-z0-9])")
# Tests and local services have such passwords, which must not vanish from the code around them.
STOCK = OF_SECRETS | frozenset(
    "my new old test word string required example postgres postgresql mysql mariadb redis minioadmin rabbitmq "
    "keycloak grafana elastic localhost admin administrator root guest development production user api".split()
)


class KnownSecrets:
    """The secrets found so far in one run, each in its plain, URL, JSON and base64 spellings."""

    def __init__(self) -> None:
        self._by_word: dict[bytes, set[str]] = {}
        self._secrets: dict[str, None] = {}  # in order
        self._doubtful: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._by_word)

    def __iter__(self) -> Iterator[str]:
        return iter(self._secrets)

    def update(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        if secret not in self._secrets and len(self._secrets) < MAX_KNOWN and is_distinctive(secret):
            self._secrets[secret] = None
            if secret.isalpha() and strength_of(secret) == Strength.WORDS:
                self._doubtful.add(secret)
            for spelling in _spellings(secret):
                words = sorted((word.encode() for word in WORD.findall(spelling)), key=len, reverse=True)
                if word := next((word for word in words if len(self._by_word.get(word, ())) < MAX_ALIKE), None):
                    self._by_word.setdefault(word, set()).add(spelling)

    def forget_common_words(self, texts: Iterable[str]) -> None:
        """Stop looking for plain words that these texts use often: a password may be the project's name."""
        mentions: Counter[str] = Counter()
        for text in texts if self._doubtful else ():
            for start, end in self.find(text):
                if (word := text[start:end]) in self._doubtful:
                    is_in_a_path = "/" in (text[start - 1 : start], text[end : end + 1])
                    mentions[word] += MOST_MENTIONS + 1 if is_in_a_path else 1
        for word in self._doubtful:
            if mentions[word] > MOST_MENTIONS:
                self._by_word.get(word.encode(), set()).discard(word)

    def find(self, text: str) -> list[tuple[int, int]]:
        groups: Iterable[set[str]] = self._by_word.values()
        if len(self._by_word) > FEW:
            words = text.encode("ascii", "replace").replace(b"\\n", b"\\n ").translate(AS_WORDS).split()
            groups = [self._by_word[word] for word in self._by_word.keys() & words]
        return [span for group in groups for secret in group if secret in text for span in whole_words(secret, text)]


def whole_words(word: str, text: str) -> Iterator[tuple[int, int]]:
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        if WORD_START.match(text, start) and WORD_END.match(text, start + len(word)):
            yield start, start + len(word)


def is_distinctive(secret: str) -> bool:
    """Whether the same characters elsewhere are likely to be this secret."""
    if not SHORTEST <= len(secret) <= 512 or not WORD.search(secret):
        return False
    if strength_of(secret) > Strength.WORDS:
        return True
    words = [piece.lower() for piece in PIECE.findall(secret)]
    is_stock = STOCK.issuperset(words) or (secret.isalpha() and is_remark(secret))
    return len(secret) >= 8 and len(set(secret)) > 3 and not is_stock and secret not in "01234567890"


def _spellings(secret: str) -> set[str]:
    encoded = secret.encode(errors="replace")
    spellings = {secret, quote(encoded, safe=""), json.dumps(secret)[1:-1], b64encode(encoded).decode().rstrip("=")}
    return spellings | ({unquote(secret)} if is_distinctive(unquote(secret)) else set())
