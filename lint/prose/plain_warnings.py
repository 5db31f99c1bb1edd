"""The learned half of the safety guard, which knows a warning by its wording and its place, and not by a list.

`benchmarks/placement/train.py` writes its model to `warnings.bin` and `learned.py`.
"""

import os
import re
from collections.abc import Callable
from functools import cache, lru_cache
from math import log
from typing import NamedTuple
from zlib import crc32

from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.safety_lines import (
    DIRECTIVES,
    HAZARDS,
    HAZARDS_IF_FORBIDDEN,
    PROHIBITIONS,
    guards_against_harm,
)
from agentlint.lint.prose.sentences import is_instruction
from agentlint.lint.prose.word_weights import BUCKETS, WordWeights, buckets_of, read_weights
from agentlint.lint.prose.words import words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

MOST_WORDS = 60
USUAL_COST, OVERHEAD = 30, 40  # tokens
MOST_DEARNESS = 0.9  # in log-odds; a likelier warning stays at any cost
CLEAR = -0.5
SENTENCE_END = r"(?<=[.!?;])\s+(?=[^a-z])|(?<=[。！])"


class WarningModel(NamedTuple):
    """Word weights for a sentence and for what stands over it, and boosted trees over their scores."""

    of_text: WordWeights
    of_owners: WordWeights
    forest: Callable[..., float]
    hopeless: float  # a lower score of the words alone is never a warning
    threshold: float


def must_stay_loaded(file: GuidanceFile, passage: Passage, tokens: int = USUAL_COST) -> bool:
    """Whether it may guard against harm that an agent could do without knowing that there was a page to read.

    A faint suspicion is enough to keep a line, but not the hundreds of `tokens` of a section around it.
    """
    model = shipped_model()
    dearness = min(log((tokens + OVERHEAD) / (USUAL_COST + OVERHEAD)), MOST_DEARNESS)
    return warning_odds(file, passage, model) >= model.threshold + dearness


def is_a_clear_warning(file: GuidanceFile, passage: Passage) -> bool:
    """Whether it would make sense as one if it stood alone."""
    return passage.is_prose and (
        guards_against_harm(file, passage) or warning_odds(file, passage, shipped_model()) >= CLEAR
    )


def warning_odds(file: GuidanceFile, passage: Passage, model: WarningModel) -> float:
    if passage.kind in ("heading", "break") or passage.is_comment:
        return -99.0
    best = wording_score(passage, model.of_text)
    return model.forest(*warning_features(file, passage, best, model.of_owners)) if best > model.hopeless else -99.0


def wording_score(passage: Passage, of_text: WordWeights) -> float:
    return max(of_text.score(warning_buckets(part)) for part in parts_of(passage))


@lru_cache(maxsize=4_096)
def warning_buckets(text: str) -> frozenset[int]:
    """Its words and pairs; and in a ban or an order each word again, since "never" may stand far from "delete"."""
    words = set(words_of(text)[:MOST_WORDS])
    moods = {"never": PROHIBITIONS, "must": DIRECTIVES, "harm": HAZARDS}
    found = [mood for mood, signs in moods.items() if not signs.isdisjoint(words)]
    telling = words & HAZARDS | words & HAZARDS_IF_FORBIDDEN
    crossed = [" & ".join(found), *(f"{mood} & {word}" for mood in found if mood != "harm" for word in telling)]
    return buckets_of(text, MOST_WORDS) | {crc32(one.encode()) % BUCKETS for one in crossed}


def parts_of(passage: Passage) -> list[str]:
    """A warning is as strong in a long paragraph, a table or a listing as it is alone."""
    if passage.kind in ("code", "table", "html"):
        return [line for line in passage.text.splitlines() if line.count(" ") > 1] or [""]
    return [passage.text, *(re.split(SENTENCE_END, passage.text) if len(passage.text) > 140 else ())]


def owners_text(file: GuidanceFile, passage: Passage) -> str:
    return " ".join(owner.text[:200] for owner in reversed(outline_of(file).owners(passage, 2)))


def warning_features(file: GuidanceFile, passage: Passage, best: float, of_owners: WordWeights) -> list[float]:
    text = passage.text
    return [
        best,
        of_owners.score(buckets_of(owners_text(file, passage))),
        guards_against_harm(file, passage),
        passage.kind == "code",
        passage.kind == "table",
        bool(passage.marker) and passage.kind == "item",
        len(text),
        is_instruction(text),
        text.count("`"),
        len(re.findall(r"\b(?:NEVER|NOT|MUST|ALWAYS|ONLY|IMPORTANT|CRITICAL|WARNING)\b|[⚠❌🚫⛔🚨]", text)),
        text.isascii() or len(text.encode()) < 1.1 * len(text),
    ]


@cache
def shipped_model() -> WarningModel:
    from agentlint.lint.prose import learned

    weights = read_weights(os.path.join(os.path.dirname(__file__), "warnings.bin"), learned.SCALES, learned.BIASES)
    return WarningModel(weights[0], weights[1], learned.forest, *learned.THRESHOLDS)
