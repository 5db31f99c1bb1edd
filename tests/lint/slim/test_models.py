"""The shipped models must fit the code that feeds them."""

from pathlib import Path

from agentlint.lint.prose import learned as learned_warnings
from agentlint.lint.prose import plain_warnings
from agentlint.lint.slim import learned, placement


def test_the_features_are_those_that_the_models_were_trained_on(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    from benchmarks.placement.probe import placement_digest, warnings_digest

    digests = placement_digest(placement.shipped_model().words), warnings_digest(*plain_warnings.shipped_model()[:2])
    assert digests == (learned.FEATURE_DIGEST, learned_warnings.FEATURE_DIGEST), "train again: see docs/slim.md"
