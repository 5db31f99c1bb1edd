"""The shipped model must fit the code that feeds it."""

import inspect
from pathlib import Path

import pytest

from agentlint.lint.detector import learned
from agentlint.lint.detector.model import FOLDER, shipped_model


@pytest.fixture
def training(monkeypatch):
    """`benchmarks.detector`, which is not installed, with the parts that need no extra."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    import benchmarks.detector.probe
    import benchmarks.detector.source

    return benchmarks.detector


def test_the_features_are_those_that_the_model_was_trained_on(training):
    digest = training.probe.feature_digest(shipped_model().words)
    assert digest == learned.FEATURE_DIGEST, "train again: see CONTRIBUTING.md"


def test_the_digest_would_notice_any_two_features_changing_places(training):
    columns = list(zip(*training.probe.probe_rows(shipped_model().words), strict=True))
    assert len(set(columns)) == len(columns) == len(inspect.signature(learned.closer_look).parameters)


def test_training_writes_the_files_that_are_shipped(training, tmp_path):
    weights = Path(FOLDER, "model.bin").read_bytes()
    words = training.source.WordFit(weights, learned.SCALES, learned.BIASES, shipped_model().words.vocabulary)
    forests = [inspect.getsource(forest) for forest in (learned.glance, learned.closer_look)]
    training.source.write_model(tmp_path, learned.THRESHOLDS, words, forests)
    assert (tmp_path / "model.bin").read_bytes() == weights
    for name in ("learned.py", "vocabulary.txt"):
        assert (tmp_path / name).read_text("utf-8") == Path(FOLDER, name).read_text("utf-8")
