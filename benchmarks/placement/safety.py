"""Fits the model of warnings, and sets its threshold from repositories that it was not fitted on.

Real warnings are mostly stock phrases. written.txt adds model-written ones in plain words (+), and look-alikes (-).
"""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agentlint.lint.markdown.parse import parse
from agentlint.lint.prose.plain_warnings import owners_text, parts_of, warning_buckets, warning_features, wording_score
from agentlint.lint.prose.word_weights import WordWeights, buckets_of
from agentlint.lint.slim.sections import sections_of
from agentlint.plugin.guidance import Passage
from benchmarks.detector import packs
from benchmarks.detector.source import compiled
from benchmarks.placement.fitting import Sample, WordFits, fit_forest
from benchmarks.placement.labels import FOLDS, Labelled

WRITTEN = Path(__file__).with_name("written.txt")
TEXT_STRENGTH, OWNERS_STRENGTH = 2.0, 0.3  # sklearn's C
TREES = 60
RISING = (0, 1, 2, 9)  # the two scores, the lists' verdict, and loud words
HELD = 0.1  # the share of harmless on-demand text that the threshold keeps loaded


class Unit(NamedTuple):
    """A passage, and the label of its section; a written one has none."""

    source: Labelled
    passage: Passage
    label: str = ""

    @property
    def is_safety(self) -> bool:
        return self.source.is_safety(self.passage)


def fit_warnings(
    files: list[Labelled], detector_files: list[packs.Labelled]
) -> tuple[list[WordWeights], str, list[float], dict[str, float]]:
    """The word weights, the forest, the thresholds, and the shares of warnings that are over them."""
    real = list(_units(files))
    units = [*real, *_written(real)]
    texts = [sample for unit in (*units, *_more_warnings(detector_files, files)) for sample in _text_samples(unit)]
    of_text, of_owners = WordFits(texts, TEXT_STRENGTH), WordFits(list(map(_owners_sample, real)), OWNERS_STRENGTH)
    weights = [(of_text.without(fold), of_owners.without(fold)) for fold in range(FOLDS)]
    samples = [_row(unit, *weights[unit.source.fold]) for unit in units]
    others = ([sample for sample in samples if sample.fold != fold] for fold in range(FOLDS))
    forests = [compiled(fit_forest(rest, TREES, RISING)) for rest in others]
    odds = np.array([forests[sample.fold](*sample.values) for sample in samples])
    is_safety, labels = np.array([unit.is_safety for unit in units]), np.array([unit.label for unit in units])
    harmless, sizes = ~is_safety & np.isin(labels, ("d", "x")), np.array([len(unit.passage.text) for unit in units])
    threshold = float(np.quantile(odds[harmless], 1 - HELD, weights=sizes[harmless], method="inverted_cdf"))
    hopeless = float(np.quantile(np.array([list(sample.values) for sample in samples])[odds >= threshold, 0], 0.01))
    kinds = {"real": labels != "", "in on-demand sections": np.isin(labels, ("d", "x")), "written": labels == ""}
    found = {name: float(np.mean(odds[is_safety & among] >= threshold)) for name, among in kinds.items()}
    final = [of_text.without(None), of_owners.without(None)]
    return final, fit_forest(samples, TREES, RISING), [hopeless, threshold], found


def _units(files: list[Labelled]) -> Iterator[Unit]:
    for source in files:
        for section in sections_of(source.file):
            if label := source.sections.get(section.line):
                yield from (Unit(source, passage, label) for passage in section.body)


def _written(real: list[Unit]) -> Iterator[Unit]:
    """Each under a heading that gives no hint."""
    titles = [source.file.passages[p.heading].text for source, p, label in real if label == "d" and p.heading]
    chance = random.Random(0)
    for number, line in enumerate(WRITTEN.read_text("utf-8").splitlines()):
        file = parse("AGENTS.md", "instructions", f"## {chance.choice(titles)}\n\n- {line[2:].lstrip('#| ')}\n")
        yield Unit(Labelled(str(number), file, {}, {3} if line[0] == "+" else set(), set()), file.passages[-1])


def _more_warnings(detector_files: list[packs.Labelled], files: list[Labelled]) -> Iterator[Unit]:
    """The passages that the detector's labels call safety lines, in files that have no section labels."""
    known = {source.file.text for source in files}
    for owner, _, file, labels in (one for one in detector_files if one.file.text not in known):
        for passage in (file.passages[at] for at, label in labels.items() if label == "safety"):
            if passage.is_prose:
                yield Unit(Labelled(owner, file, {}, {passage.line}, set()), passage)


def _text_samples(unit: Unit) -> Iterator[Sample]:
    """Every part of a harmless passage is harmless. Of a warning, only the marked lines are known to warn."""
    source, passage, _ = unit
    parts = parts_of(passage)
    if unit.is_safety:
        marked = [source.file.lines[row] for row in passage.rows if row + 1 in source.safety]
        parts = [passage.text] if passage.is_prose else marked
    weight = 4 if unit.is_safety else len(parts) ** -0.5
    return (Sample(warning_buckets(part), unit.is_safety, weight, source.fold) for part in parts)


def _owners_sample(unit: Unit) -> Sample:
    return Sample(buckets_of(owners_text(unit.source.file, unit.passage)), unit.is_safety, 1, unit.source.fold)


def _row(unit: Unit, of_text: WordWeights, of_owners: WordWeights) -> Sample:
    row = warning_features(unit.source.file, unit.passage, wording_score(unit.passage, of_text), of_owners)
    return Sample(row, unit.is_safety, 1, unit.source.fold)
