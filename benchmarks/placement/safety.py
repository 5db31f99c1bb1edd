"""Fits the model of warnings, and sets its threshold from repositories that it was not fitted on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agentlint.lint.prose.plain_warnings import MOST_WORDS, owners_text, parts_of, warning_features
from agentlint.lint.prose.word_weights import WordWeights, buckets_of
from agentlint.lint.slim.sections import sections_of
from agentlint.plugin.guidance import Passage
from benchmarks.detector.source import compiled
from benchmarks.placement.fitting import Sample, WordFits, fit_forest
from benchmarks.placement.labels import FOLDS, Labelled

TEXT_STRENGTH, OWNERS_STRENGTH = 12.0, 1.0  # sklearn's C
TREES = 60
MISSED = 0.03  # the share of safety lines under the threshold


class Unit(NamedTuple):
    source: Labelled
    passage: Passage
    is_safety: bool


def fit_warnings(files: list[Labelled]) -> tuple[list[WordWeights], str, list[float], dict[str, float]]:
    """The word weights, the forest, the thresholds, and the share of other text that is over them."""
    units = list(_units(files))
    of_text = WordFits([sample for unit in units for sample in _text_samples(unit)], TEXT_STRENGTH)
    owners = (buckets_of(owners_text(source.file, passage)) for source, passage, _ in units)
    of_owners = WordFits(
        [Sample(b, u.is_safety, 1, u.source.fold) for b, u in zip(owners, units, strict=True)], OWNERS_STRENGTH
    )
    weights = [(of_text.without(fold), of_owners.without(fold)) for fold in range(FOLDS)]
    samples = []
    for source, passage, is_safety in units:
        text, above = weights[source.fold]
        best = max(text.score(buckets_of(part, MOST_WORDS)) for part in parts_of(passage))
        samples.append(Sample(warning_features(source.file, passage, best, above), is_safety, 1, source.fold))
    forests = [compiled(fit_forest([s for s in samples if s.fold != fold], TREES, (0, 1, 2))) for fold in range(FOLDS)]
    odds = np.array([forests[sample.fold](*sample.values) for sample in samples])
    is_safety, sizes = np.array([(unit.is_safety, len(unit.passage.text)) for unit in units]).T
    threshold = np.quantile(odds[is_safety == 1], MISSED)
    hopeless = np.quantile(
        [next(iter(one.values)) for one, over in zip(samples, odds >= threshold, strict=True) if over], 0.02
    )
    held = {"safety lines": is_safety.sum()}
    for missed in (0.01, 0.02, MISSED, 0.05, 0.1):
        cut = np.quantile(odds[is_safety == 1], missed)
        held[f"other text held, missing {missed}"] = np.average(
            odds[is_safety == 0] >= cut, weights=sizes[is_safety == 0]
        )
    return (
        [of_text.without(None), of_owners.without(None)],
        fit_forest(samples, TREES, (0, 1, 2)),
        [hopeless, threshold],
        held,
    )


def _units(files: list[Labelled]) -> Iterator[Unit]:
    for source in files:
        for section in (section for section in sections_of(source.file) if section.line in source.sections):
            yield from (Unit(source, passage, source.is_safety(passage)) for passage in section.body)


def _text_samples(unit: Unit) -> Iterator[Sample]:
    """Every part of a harmless passage is harmless. Of a warning, only the marked lines are known to warn."""
    source, passage, is_safety = unit
    parts = parts_of(passage)
    if is_safety:
        marked = [source.file.lines[row] for row in passage.rows if row + 1 in source.safety]
        parts = [passage.text] if passage.is_prose else marked
    for part in parts:
        yield Sample(buckets_of(part, MOST_WORDS), is_safety, 4 if is_safety else len(parts) ** -0.5, source.fold)
