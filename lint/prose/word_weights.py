"""Linear models over a text's hashed words and pairs of words, with one signed byte for each weight."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from agentlint.lint.prose.words import words_of

BUCKETS = 1 << 16


class WordWeights(NamedTuple):
    table: memoryview
    scale: float
    bias: float

    def score(self, buckets: Collection[int]) -> float:
        """Log-odds."""
        return self.bias + sum(map(self.table.__getitem__, buckets)) * self.scale * float(len(buckets) ** -0.5)


def read_weights(path: str, scales: list[float], biases: list[float]) -> list[WordWeights]:
    with open(path, "rb") as file:
        tables = memoryview(file.read()).cast("b")
    starts = range(0, len(tables), BUCKETS)
    return [WordWeights(tables[at : at + BUCKETS], *line) for at, *line in zip(starts, scales, biases, strict=True)]


@lru_cache(maxsize=4_096)
def buckets_of(text: str, most_words: int = 40) -> frozenset[int]:
    """Hashed words and pairs of words. The first and last pairs mark how it opens and closes."""
    words = f"^ {' '.join(words_of(text)[:most_words])} $".encode().split()
    singles = list(map(crc32, words))
    return frozenset([value % BUCKETS for value in (*singles[1:-1], *map(crc32, words[1:], singles))])
