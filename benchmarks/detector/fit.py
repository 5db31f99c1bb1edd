"""Fits the detector's two stages: linear scores over words, then boosted trees over those scores in context."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import lightgbm
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from agentlint.lint.detector.features import Features, Row
from agentlint.lint.detector.model import Vocabulary, WordModel
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.word_weights import BUCKETS, buckets_of
from agentlint.lint.prose.words import words_of
from agentlint.plugin.guidance import Passage
from benchmarks.detector.packs import ADVICE, NEEDED, REMOVABLE, Labelled
from benchmarks.detector.source import Tree, WordFit, as_function

FOLDS = 8
UNSURE_TARGET, UNSURE_WEIGHT = 0.5, 0.3
FULL_WEIGHT_PASSAGES = 60  # a longer file counts for less per passage: its passages are much alike
# For each of WordModel's scores: whether it reads the heading, its positive and negative labels, and sklearn's C.
HEADS = (
    (False, ADVICE, (*NEEDED, "discoverable"), 4.0),
    (False, ("discoverable",), (*NEEDED, *ADVICE), 3.0),
    (False, ("handholding",), ("generic",), 4.0),
    (False, ("safety",), ("keep", *REMOVABLE), 10.0),
    (True, ADVICE, (*NEEDED, "discoverable"), 0.5),
    (True, ("discoverable",), (*NEEDED, *ADVICE), 0.5),
)


@dataclass(frozen=True, eq=False)
class Example:
    """One labelled passage and its features."""

    source: Labelled
    passage: Passage
    label: str
    glance: Row
    closer_look: Row
    words: WordModel  # fitted without this example's fold


def fold_of(labelled: Labelled) -> int:
    return crc32(labelled.owner.encode()) % FOLDS


def fit_words(files: list[Labelled]) -> WordFit:
    units = [(source, source.file.passages[position]) for source in files for position in source.labels]
    labels = np.array([source.labels[passage.position] for source, passage in units])
    weights = np.array([_weight(source) for source, _ in units])
    headings = (outline_of(source.file).owners(passage)[:1] for source, passage in units)
    matrices = (
        _matrix([passage.text for _, passage in units]),
        _matrix([owners[0].text if owners else "" for owners in headings]),
    )
    tables, scales, biases = [], [], []
    for reads_heading, positive, negative, strength in HEADS:
        used = np.isin(labels, positive + negative)
        fitted = LogisticRegression(C=strength, solver="liblinear", intercept_scaling=3, random_state=0)
        fitted.fit(matrices[reads_heading][used], np.isin(labels[used], positive), sample_weight=weights[used])
        scales.append(float(np.abs(fitted.coef_).max()) / 127)
        biases.append(float(fitted.intercept_[0]))
        tables.append(np.round(fitted.coef_[0] / scales[-1]).astype(np.int8).tobytes())
    vocabulary = Vocabulary(
        _used_by(2, files, lambda label: label in ADVICE),
        _used_by(len({source.owner for source in files}) // 8, files, lambda label: True),
        _used_by(6, files, lambda label: True),
    )
    return WordFit(b"".join(tables), scales, biases, vocabulary)


def examples_out_of_fold(files: list[Labelled]) -> Iterator[Example]:
    """The trees must learn from word scores as they are on repositories that the word model has not seen."""
    for fold in range(FOLDS):
        words = fit_words([source for source in files if fold_of(source) != fold]).model()
        for source in (source for source in files if fold_of(source) == fold):
            features = Features(source.file, source.repository, words)
            for passage in (passage for passage in features.passages if passage.position in source.labels):
                rows = features.glance(passage), features.closer_look(passage)
                yield Example(source, passage, source.labels[passage.position], *rows, words)


def fit_forests(examples: list[Example]) -> tuple[str, str]:
    """The source of the functions `glance` and `closer_look`."""
    glance = _fit_forest(examples, [example.glance for example in examples], trees=10, rate=0.4, is_random=False)
    rows = [example.glance + example.closer_look for example in examples]
    closer_look = _fit_forest(examples, rows, trees=170, rate=0.09, is_random=True)
    return as_function("glance", glance, len(examples[0].glance)), as_function("closer_look", closer_look, len(rows[0]))


def _fit_forest(examples: list[Example], rows: list[Row], *, trees: int, rate: float, is_random: bool) -> list[Tree]:
    unsure = np.array([example.label == "unsure" for example in examples])
    targets = np.where(unsure, UNSURE_TARGET, [example.label in REMOVABLE for example in examples])
    weights = np.where(unsure, UNSURE_WEIGHT, 1) * [_weight(example.source) for example in examples]
    settings = {
        "objective": "cross_entropy",
        "learning_rate": rate,
        "extra_trees": is_random,
        "num_leaves": 16,
        "max_depth": 7,
        "min_data_in_leaf": 60,
        "feature_fraction": 0.3 if is_random else 1,
        "lambda_l2": 10,
        "max_bin": 63,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(np.array(rows, dtype=float), targets, weight=weights), trees)
    return [booster_tree["tree_structure"] for booster_tree in booster.dump_model()["tree_info"]]


def _weight(source: Labelled) -> float:
    return float(min(1, (FULL_WEIGHT_PASSAGES / len(source.labels)) ** 0.5))


def _matrix(texts: list[str]) -> csr_matrix:
    rows = list(map(_sorted_buckets, texts))
    sizes = np.array([len(row) for row in rows])
    columns = np.fromiter((bucket for row in rows for bucket in row), dtype=np.int32)
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    return csr_matrix((np.repeat(sizes**-0.5, sizes), columns, starts), shape=(len(rows), BUCKETS))


@cache
def _sorted_buckets(text: str) -> list[int]:
    return sorted(buckets_of(text))


def _used_by(owners: int, files: list[Labelled], counts: Callable[[str], bool]) -> frozenset[str]:
    words: defaultdict[str, set[str]] = defaultdict(set)
    for source in files:
        for position, label in source.labels.items():
            if counts(label):
                words[source.owner].update(words_of(source.file.passages[position].text))
    uses = Counter(word for used in words.values() for word in used)
    return frozenset(word for word, count in uses.items() if count >= owners and not word.isdigit())
