"""The learned parts of the detector: word weights, vocabularies and boosted trees.

`benchmarks/detector/train.py` writes them to `model.bin`, `vocabulary.txt` and `learned.py`.
"""

import math
import os
import sys
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from agentlint.lint.prose.word_weights import BUCKETS, buckets_of

FOLDER = os.path.dirname(__file__)
UNSIGNED = bytes(range(128, 256)) + bytes(range(128))  # adds 128 to a signed byte
Forest = Callable[..., float]  # from a row's numbers to log-odds


class Vocabulary(NamedTuple):
    """The sets of word stems that the training repositories use."""

    advice: frozenset[str]  # used in general advice by several repositories
    common: frozenset[str]  # used by many repositories
    known: frozenset[str]  # used by several


class WordModel:
    """The first stage: linear models that give log-odds from a text's words and pairs of words."""

    def __init__(self, weights: bytes, scales: list[float], biases: list[float], vocabulary: Vocabulary) -> None:
        tables = [weights[start : start + BUCKETS] for start in range(0, len(weights), BUCKETS)]
        self._of_text, self._of_title = _totals(tables[:4]), _totals(tables[4:])
        self._lines = list(zip(scales, biases, strict=True))
        self.vocabulary = vocabulary

    def scores(self, text: str) -> list[float]:
        """The log-odds that it is general advice, and that it restates the repository."""
        return self._odds(self._of_text(text), 0)

    def rarer_scores(self, text: str) -> list[float]:
        """The log-odds that it is a ritual rather than other advice, and that it guards against harm."""
        return self._odds(self._of_text(text), 2)

    def title_scores(self, text: str) -> list[float]:
        """As `scores`, for the passages under this heading or lead-in."""
        return self._odds(self._of_title(text), 4)

    def _odds(self, totals: tuple[int, int], head: int) -> list[float]:
        """Of this head and the next."""
        (scale, bias), (next_scale, next_bias) = self._lines[head], self._lines[head + 1]
        total, count = totals[0] >> 16 * (head % 4), totals[1]
        shift, norm = 128 * count, count**-0.5
        return [
            bias + ((total & 0xFFFF) - shift) * scale * norm,
            next_bias + ((total >> 16 & 0xFFFF) - shift) * next_scale * norm,
        ]


def _totals(tables: list[bytes]) -> Callable[[str], tuple[int, int]]:
    """From a text to its buckets' sum and count.

    Up to four heads' weights for a bucket share one number, 16 bits each, so that one sum adds them all.
    """
    packed = bytearray(8 * BUCKETS)
    for lane, table in enumerate(tables):
        packed[(2 * lane if sys.byteorder == "little" else 7 - 2 * lane) :: 8] = table.translate(UNSIGNED)
    numbers = memoryview(packed).cast("Q")

    @lru_cache(maxsize=16_384)
    def totals(text: str) -> tuple[int, int]:
        buckets = buckets_of.__wrapped__(text)  # a set is twenty times the size of its total
        return sum([numbers[bucket] for bucket in buckets]), len(buckets)

    return totals


class DetectorModel(NamedTuple):
    words: WordModel
    glance: Forest
    closer_look: Forest
    worth_a_look: float
    likely: float
    certain: float


def probability(forest: Forest, row: Iterable[float]) -> float:
    return 1 / (1 + math.exp(-forest(*map(float, row))))  # Python compares two floats much faster than other numbers


@cache
def shipped_model() -> DetectorModel:
    from agentlint.lint.detector import learned

    with open(os.path.join(FOLDER, "vocabulary.txt"), encoding="utf-8") as file:
        lists = (paragraph.partition(":") for paragraph in file.read().split("\n\n"))
        vocabulary = Vocabulary(**{name: frozenset(words.split()) for name, _, words in lists})
    with open(os.path.join(FOLDER, "model.bin"), "rb") as weights:
        words = WordModel(weights.read(), learned.SCALES, learned.BIASES, vocabulary)
    return DetectorModel(words, learned.glance, learned.closer_look, *learned.THRESHOLDS)
