"""The learned parts of the judge: word weights, vocabularies and boosted trees.

`benchmarks/detector/train.py` writes them to `model.bin` and `learned.py`.
"""

import math
import os
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from operator import itemgetter
from typing import NamedTuple
from zlib import crc32

from agentlint.lint.judge.words import words_of

FOLDER = os.path.dirname(__file__)
BUCKETS = 1 << 16
SHIFT = 128
MAX_WORDS = 40  # enough to tell what a long passage is
Forest = Callable[..., float]  # from a row's numbers to log-odds


class Vocabulary(NamedTuple):
    advice: frozenset[str]  # used in general advice by several repositories
    common: frozenset[str]  # used by many repositories
    known: frozenset[str]  # used by several


class WordModel:
    """Log-odds from a text's words alone, in pairs."""

    def __init__(self, weights: bytes, scales: list[float], biases: list[float], vocabulary: Vocabulary) -> None:
        # Shifted to lie between 0 and 255, since Python keeps those numbers ready made.
        shifted = weights.translate(bytes(range(SHIFT, 256)) + bytes(range(SHIFT)))
        tables = [shifted[start : start + BUCKETS] for start in range(0, len(shifted), BUCKETS)]
        self._heads = list(zip(tables, scales, biases, strict=True))
        self.vocabulary = vocabulary

    def scores(self, text: str) -> tuple[float, float]:
        """That it is general advice, and that it restates the repository."""
        return self._scores(text, 0)

    def rarer_scores(self, text: str) -> tuple[float, float]:
        """That it is a ritual rather than other advice, and that it guards against harm."""
        return self._scores(text, 2)

    def title_scores(self, text: str) -> tuple[float, float]:
        """As `scores`, for the passages under this heading or lead-in."""
        return self._scores(text, 4)

    def _scores(self, text: str, first_head: int) -> tuple[float, float]:
        weights_in, count = _lookup_for(text)
        shift, norm = SHIFT * count, count**-0.5
        (table, scale, bias), (next_table, next_scale, next_bias) = self._heads[first_head : first_head + 2]
        return (
            bias + (sum(weights_in(table)) - shift) * scale * norm,
            next_bias + (sum(weights_in(next_table)) - shift) * next_scale * norm,
        )


class Model(NamedTuple):
    words: WordModel
    glance: Forest
    closer_look: Forest
    worth_a_look: float
    likely: float
    certain: float


def probability(forest: Forest, row: Iterable[float]) -> float:
    return 1 / (1 + math.exp(-forest(*map(float, row))))  # Python compares two floats fastest


def buckets_of(text: str) -> set[int]:
    """Hashed words and pairs of words. The first and last pairs mark how it opens and closes."""
    words = f"^ {' '.join(words_of(text)[:MAX_WORDS])} $".encode().split()
    singles = list(map(crc32, words))
    return {value % BUCKETS for value in (*singles[1:-1], *map(crc32, words[1:], singles))}


@lru_cache(maxsize=16_384)
def _lookup_for(text: str) -> tuple[Callable[[bytes], Iterable[int]], int]:
    """What picks a text's weights out of a table, and how many it picks."""
    buckets = buckets_of(text)
    if len(buckets) == 1:  # for one index, `itemgetter` would give no sequence
        return itemgetter(slice(min(buckets), min(buckets) + 1)), 1
    return itemgetter(*buckets), len(buckets)


@cache
def shipped_model() -> Model:
    from agentlint.lint.judge import learned

    vocabulary = Vocabulary(*(frozenset(learned.VOCABULARY[name].split()) for name in Vocabulary._fields))
    with open(os.path.join(FOLDER, "model.bin"), "rb") as weights:
        words = WordModel(weights.read(), learned.SCALES, learned.BIASES, vocabulary)
    return Model(words, learned.glance, learned.closer_look, *learned.THRESHOLDS)
