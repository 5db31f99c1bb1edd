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
        heads = list(zip(tables, scales, biases, strict=True))
        self._of_text, self._of_title = _scorer(heads[:4]), _scorer(heads[4:])
        self.vocabulary = vocabulary

    def scores(self, text: str) -> list[float]:
        """The log-odds that it is general advice, and that it restates the repository."""
        return self._of_text(text)[:2]

    def rarer_scores(self, text: str) -> list[float]:
        """The log-odds that it is a ritual rather than other advice, and that it guards against harm."""
        return self._of_text(text)[2:]

    def title_scores(self, text: str) -> list[float]:
        """As `scores`, for the passages under this heading or lead-in."""
        return self._of_title(text)


def _scorer(heads: list[tuple[bytes, float, float]]) -> Callable[[str], list[float]]:
    """Up to four heads' weights for a bucket share one number, 16 bits each, so that one sum adds them all."""
    packed = bytearray(8 * BUCKETS)
    for lane, (table, _, _) in enumerate(heads):
        packed[(2 * lane if sys.byteorder == "little" else 7 - 2 * lane) :: 8] = table.translate(UNSIGNED)
    numbers = memoryview(packed).cast("Q")
    lanes = [(16 * lane, scale, bias) for lane, (_, scale, bias) in enumerate(heads)]

    @lru_cache(maxsize=16_384)
    def score(text: str) -> list[float]:
        buckets = buckets_of(text)
        total, shift, norm = sum([numbers[bucket] for bucket in buckets]), 128 * len(buckets), len(buckets) ** -0.5
        return [bias + ((total >> bits & 0xFFFF) - shift) * scale * norm for bits, scale, bias in lanes]

    return score


class DetectorModel(NamedTuple):
    words: WordModel
    glance: Forest
    closer_look: Forest
    worth_a_look: float
    likely: float
    certain: float


def probability(forest: Forest, row: Iterable[float]) -> float:
    return 1 / (1 + math.exp(-forest(*row)))


@cache
def shipped_model() -> DetectorModel:
    from agentlint.lint.detector import learned

    with open(os.path.join(FOLDER, "vocabulary.txt"), encoding="utf-8") as file:
        lists = (paragraph.partition(":") for paragraph in file.read().split("\n\n"))
        vocabulary = Vocabulary(**{name: frozenset(words.split()) for name, _, words in lists})
    with open(os.path.join(FOLDER, "model.bin"), "rb") as weights:
        words = WordModel(weights.read(), learned.SCALES, learned.BIASES, vocabulary)
    return DetectorModel(words, learned.glance, learned.closer_look, *learned.THRESHOLDS)
