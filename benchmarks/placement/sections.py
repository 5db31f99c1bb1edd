"""Fits the placement model, and sets its threshold from repositories that it was not fitted on."""

from collections.abc import Iterator

import numpy as np

from agentlint.lint.slim.placement import PlacementWords, buckets_for, features, is_unread
from agentlint.lint.slim.sections import Section, sections_of
from benchmarks.detector.source import compiled
from benchmarks.placement.fitting import Sample, WordFits, fit_forest
from benchmarks.placement.labels import FOLDS, Labelled

TARGETS = {"a": 1.0, "m": 0.35, "d": 0.0, "x": 0.0}
STRENGTHS = (1.0, 4.0, 2.0, 0.7)  # sklearn's C, for each of PlacementWords
TREES = 120
RISING = range(13)  # the scores of its words, and of its neighbours'
ALWAYS_UNLOADED = 0.05  # the share of always-needed text that the threshold lets go


def fit_placement(files: list[Labelled]) -> tuple[PlacementWords, str, float, dict[str, float]]:
    """The word weights, the forest, the threshold, and the share of each label's text that goes under it."""
    fits = [WordFits(samples, strength) for samples, strength in zip(_word_samples(files), STRENGTHS, strict=True)]
    samples, labels, sizes = [], [], []
    for fold in range(FOLDS):
        # The trees must learn from scores as they are on repositories that the word weights have not seen.
        words = PlacementWords(*(fit.without(fold) for fit in fits))
        for source in (source for source in files if source.fold == fold):
            for section, row in zip(sections_of(source.file), features(source.file, words), strict=True):
                if (label := source.sections.get(section.line)) and not is_unread(section):
                    samples.append(Sample(row, TARGETS[label], _weight(section), fold))
                    labels.append(label)
                    sizes.append(section.tokens)
    forests = [
        compiled(fit_forest([one for one in samples if one.fold != fold], TREES, RISING)) for fold in range(FOLDS)
    ]
    odds, kinds, tokens = (
        np.array([forests[one.fold](*one.values) for one in samples]),
        np.array(labels),
        np.array(sizes),
    )
    threshold = np.quantile(odds[kinds == "a"], ALWAYS_UNLOADED, weights=tokens[kinds == "a"], method="inverted_cdf")
    shares = {label: np.average(odds[kinds == label] < threshold, weights=tokens[kinds == label]) for label in TARGETS}
    shares["all"] = np.average(odds < threshold, weights=tokens)
    final = PlacementWords(*(fit.without(None) for fit in fits))
    return final, fit_forest(samples, TREES, RISING), threshold, shares


def _word_samples(files: list[Labelled]) -> list[list[Sample]]:
    found: list[list[Sample]] = [[] for _ in STRENGTHS]
    for source, section, label in _labelled_sections(files):
        passages, whole = buckets_for(source.file, section)
        is_told_apart = label == "m" and any(passage.line in source.staying for passage in section.body)
        for passage, buckets in zip(section.body, passages, strict=True):
            target = float(any(row + 1 in source.staying for row in passage.rows)) if is_told_apart else TARGETS[label]
            found[0].append(Sample(buckets, target, min(1, 2 * len(passages) ** -0.5), source.fold))
        for samples, buckets in zip(found[1:], whole, strict=True):
            samples.append(Sample(buckets, TARGETS[label], _weight(section), source.fold))
    return found


def _labelled_sections(files: list[Labelled]) -> Iterator[tuple[Labelled, Section, str]]:
    for source in files:
        for section in sections_of(source.file):
            if label := source.sections.get(section.line):
                yield source, section, label


def _weight(section: Section) -> float:
    return float(min(section.tokens / 100, 6) ** 0.5)
