"""The learned parts of the judge, as plain data: word weights, vocabularies and boosted trees.

`benchmarks/detector/train.py` writes the two files.
"""

import json
import math
import os
from array import array
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple
from zlib import crc32

from agentlint.lint.judge.words import words_of

FOLDER = os.path.dirname(__file__)
BUCKETS = 1 << 16
EARLY_TREES, HOPELESS = 35, -0.7  # log-odds from which the later trees hardly ever bring a passage back
MAX_WORDS = 40  # enough to tell what a long passage is


class Vocabulary(NamedTuple):
    advice: frozenset[str]  # used in general advice by several repositories
    common: frozenset[str]  # used by many repositories
    known: frozenset[str]  # used by several


class WordModel:
    """Log-odds from a text's words alone, in pairs."""

    def __init__(self, weights: bytes, scales: list[float], biases: list[float], vocabulary: Vocabulary) -> None:
        tables = [array("b", weights[start : start + BUCKETS]) for start in range(0, len(weights), BUCKETS)]
        self._heads = list(zip(tables, scales, biases, strict=True))
        self.vocabulary = vocabulary

    def scores(self, text: str) -> list[float]:
        """That it is general advice, and that it restates the repository."""
        return self._scores(text, 0)

    def rarer_scores(self, text: str) -> list[float]:
        """That it is a ritual rather than other advice, and that it guards against harm."""
        return self._scores(text, 2)

    def title_scores(self, text: str) -> list[float]:
        """As `scores`, for the passages under this heading or lead-in."""
        return self._scores(text, 4)

    def _scores(self, text: str, first_head: int) -> list[float]:
        buckets = buckets_of(text)
        weights_in, norm = itemgetter(*buckets, buckets[0]), len(buckets) ** -0.5  # two or more, to get a tuple
        heads = self._heads[first_head : first_head + 2]
        return [bias + sum(weights_in(table)[1:]) * scale * norm for table, scale, bias in heads]


class Forest(NamedTuple):
    """A tree is a leaf's value, or `[feature, threshold, tree if at most that, tree otherwise]`."""

    trees: list[Any]

    def probability(self, features: Sequence[float]) -> float:
        total = 0.0
        for trees in (self.trees[:EARLY_TREES], self.trees[EARLY_TREES:]):
            for node in trees:
                while node.__class__ is list:
                    feature, threshold, at_most, above = node
                    node = at_most if features[feature] <= threshold else above
                total += node
            if total < HOPELESS:
                break
        return 1 / (1 + math.exp(-total))


class Model(NamedTuple):
    words: WordModel
    glance: Forest
    closer_look: Forest
    worth_a_look: float
    likely: float
    certain: float


@lru_cache(maxsize=16_384)
def buckets_of(text: str) -> list[int]:
    """Hashed words and pairs of words. The first and last pairs mark how it opens and closes."""
    words = f"^ {' '.join(words_of(text)[:MAX_WORDS])} $".encode().split()
    singles = list(map(crc32, words))
    return list({value % BUCKETS for value in (*singles[1:-1], *map(crc32, words[1:], singles))})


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
    glance, closer_look = Forest(document["glance"]), Forest(document["closer_look"])
    return Model(words, glance, closer_look, document["worth_a_look"], document["likely"], document["certain"])
