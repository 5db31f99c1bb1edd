"""Learns from one half of a set, and holds the lines against the other."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.lessons import traps
from agentlint.regenerate.lessons.learn import MINERS, against, learn
from agentlint.regenerate.lessons.lesson import MIN_RUNS, Corpus, LessonClaim


class Fold(NamedTuple):
    lines: dict[str, bool]  # whether the other half bears each out
    falls: int
    warned: int


def folds(traces: list[Trace], checkout: Checkout) -> Iterator[Fold]:
    """Runs are dealt alternately, in order of time. Each half is learned from once."""
    victims = defaultdict(set)
    for trace in traces:
        for attempt in _falls(trace):
            victims[attempt.line[:2]].add(trace.origin)
    for first in (0, 1):
        lessons = learn(Corpus(traces[first::2], checkout)).lessons
        other = Corpus(traces[1 - first :: 2], checkout, min_runs=1)
        falls = [one for trace in other.traces for one in _falls(trace) if len(victims[one.line[:2]]) >= MIN_RUNS]
        warnings = [lesson.claim for lesson in lessons if lesson.claim.kind in traps.KINDS]
        warned = sum(any(traps.is_warned_of(claim, fall) for claim in warnings) for fall in falls)
        yield Fold({lesson.text: _is_borne_out(lesson.claim, other) for lesson in lessons}, len(falls), warned)


def _falls(trace: Trace) -> Iterator[TracedCommand]:
    """Failures after which a similar command worked, with no edit between.

    This is looser than the learner's own test, so that what the learner overlooks counts against it.
    """
    for at, failed in enumerate(trace.attempts):
        later = trace.attempts[at + 1 :] if failed.result in ("failed", "broken") else ()
        variants = (
            one for one in later if one.epoch == failed.epoch and one.result == "passed" and one.line != failed.line
        )
        if any(SequenceMatcher(None, failed.line, one.line).ratio() >= 0.5 for one in variants):
            yield failed


def _is_borne_out(claim: LessonClaim, other: Corpus) -> bool:
    """A line of which the other half shows nothing counts as not borne out."""
    if claim.kind == "command":
        uses = other.attempts_at(tuple(word for word in claim.remedy if "<" not in word))
        support = len({trace.origin for trace, attempt in uses if attempt.result == "passed"})
    else:
        support = sum(len(lesson.evidence) for miner in MINERS for lesson in miner(other) if lesson.claim == claim)
    return support > 0 and len(against(claim, other)) <= traps.DISSENT * support
