"""The learned parts of the judge, as plain data: word weights, vocabularies and boosted trees.

`benchmarks/detector/train.py` writes the two files.
"""

import json
import math
import os
from array import array
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

from agentlint.lint.judge.words import words_of

FOLDER = os.path.dirname(__file__)
BUCKETS = 1 << 16
MAX_WORDS = 200  # enough to tell what a long passage is
QUICK_TREES = 25  # after these, most passages are plainly needed


class WordScores(NamedTuple):
    """Log-odds from the words alone. The heading scores read a text as the heading over a passage."""

    advice: float
    restated: float
    ritual: float
    safety: float
    advice_heading: float
    restated_heading: float


class Vocabulary(NamedTuple):
    advice: frozenset[str]  # used in general advice by several repositories
    common: frozenset[str]  # used by many repositories
    known: frozenset[str]  # used by several


class WordModel:
    def __init__(self, weights: bytes, scales: list[float], biases: list[float], vocabulary: Vocabulary) -> None:
        tables = [array("b", weights[start : start + BUCKETS]) for start in range(0, len(weights), BUCKETS)]
        self._heads = list(zip((table.__getitem__ for table in tables), scales, biases, strict=True))
        self._scores: dict[str, WordScores] = {}
        self.vocabulary = vocabulary

    def scores(self, text: str) -> WordScores:
        if text not in self._scores:
            buckets = buckets_of(text)
            norm = len(buckets) ** -0.5
            scores = (bias + sum(map(weight, buckets)) * scale * norm for weight, scale, bias in self._heads)
            self._scores[text] = WordScores(*scores)
        return self._scores[text]


class Forest(NamedTuple):
    """A tree is a leaf's value, or `[feature, threshold, tree if at most that, tree otherwise]`."""

    trees: list[Any]
    hopeless: float  # below this after the quick trees, the rest are skipped

    def probability(self, features: Sequence[float]) -> float:
        total = _sum_of(self.trees[:QUICK_TREES], features)
        if total >= self.hopeless:
            total += _sum_of(self.trees[QUICK_TREES:], features)
        return 1 / (1 + math.exp(-total))


class Model(NamedTuple):
    words: WordModel
    forest: Forest
    certain: float
    likely: float


def buckets_of(text: str) -> set[int]:
    """Hashed words and pairs of words. The first pair marks the opening word."""
    words = words_of(text)[:MAX_WORDS]
    terms = [*words, *map(" ".join, pairwise(("^", *words, "$")))]
    return {value % BUCKETS for value in map(crc32, map(str.encode, terms))}


@cache
def shipped_model() -> Model:
    with (
        open(os.path.join(FOLDER, "model.json"), "rb") as text,
        open(os.path.join(FOLDER, "model.bin"), "rb") as binary,
    ):
        return model_from(json.load(text), binary.read())


def model_from(document: dict[str, Any], weights: bytes) -> Model:
    vocabulary = Vocabulary(*(frozenset(document["vocabulary"][name].split()) for name in Vocabulary._fields))
    words = WordModel(weights, document["scales"], document["biases"], vocabulary)
    return Model(words, Forest(document["trees"], document["hopeless"]), document["certain"], document["likely"])


def _sum_of(trees: list[Any], features: Sequence[float]) -> float:
    total = 0.0
    for node in trees:
        while node.__class__ is list:
            feature, threshold, at_most, above = node
            node = at_most if features[feature] <= threshold else above
        total += node
    return total
