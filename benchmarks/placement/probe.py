"""Digests of both models' features on a made-up file, so that a change to them cannot pass without training again."""

from collections.abc import Iterable
from hashlib import sha256

from agentlint.lint.markdown.parse import parse
from agentlint.lint.prose.plain_warnings import warning_features, wording_score
from agentlint.lint.prose.word_weights import WordWeights
from agentlint.lint.slim.placement import PlacementWords, features
from benchmarks.detector.probe import TEXT

FILES = (parse("AGENTS.md", "instructions", TEXT), parse(".claude/rules/billing.md", "scoped-rule", TEXT))


def placement_digest(words: PlacementWords) -> str:
    return _digest(row for file in FILES for row in features(file, words))


def warnings_digest(of_text: WordWeights, of_owners: WordWeights) -> str:
    return _digest(warning_features(FILES[0], one, wording_score(one, of_text), of_owners) for one in FILES[0].passages)


def _digest(rows: Iterable[list[float]]) -> str:
    return sha256(repr([[f"{value:.6f}" for value in row] for row in rows]).encode()).hexdigest()[:16]
