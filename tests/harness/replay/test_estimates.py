import math

import numpy as np
import pytest
from scipy import stats

from agentlint.harness.replay.new_behaviour import NewBehaviours
from agentlint.harness.replay.results.estimates import (
    UNSCORED,
    ClusteredSample,
    Interval,
    KnownError,
    binomial,
    corrected,
    rate_of,
    ratio_of,
)


def sample(conversations, turns=1):
    return ClusteredSample(np.repeat(np.arange(conversations), turns), np.ones(conversations * turns))


def marks(hits, total):
    return (np.arange(total) < hits).astype(np.int8)


def test_independent_turns_get_the_exact_binomial_interval():
    expected = stats.binomtest(30, 1000).proportion_ci()
    assert rate_of(sample(1000), marks(30, 1000)).share == pytest.approx((0.03, *expected), rel=0.002)


def test_turns_that_are_all_alike_count_as_one():
    assert rate_of(sample(100, 10), marks(200, 1000)).share == pytest.approx(binomial(20, 100), rel=0.02)


def test_no_hits_gives_a_bound_and_a_floor():
    rate = rate_of(sample(300), marks(0, 300))
    assert rate.floor == pytest.approx(3 / 300, rel=0.01) and rate.share.high > rate.floor


def test_unscored_turns_are_in_no_denominator():
    assert rate_of(sample(4), np.array([1, 0, UNSCORED, UNSCORED], np.int8)).share.value == 0.5
    assert rate_of(sample(1), np.array([UNSCORED], np.int8)) is None


def test_a_sampled_turn_stands_for_its_conversations_others():
    assert rate_of(ClusteredSample(np.arange(2), np.array([9.0, 1.0])), marks(1, 2)).share.value == 0.9


@pytest.mark.parametrize(("conversations", "rate"), [(30, 0.1), (200, 0.01), (200, 0.05)])
def test_intervals_cover_when_deviations_come_in_bursts(conversations, rate):
    chance, turns, covered = np.random.default_rng(0), sample(conversations, 8), []
    for _ in range(300):
        proneness = np.where(chance.random(conversations) < 0.15, 6, 0.1 / 0.85)[turns.clusters]
        new, old = ((chance.random(len(proneness)) < proneness * rate / by).astype(np.int8) for by in (1, 2))
        share, ratio = rate_of(turns, new).share, ratio_of(turns, new, old)
        covered.append((share.low <= rate <= share.high, ratio.low <= 2 <= ratio.high))
    assert min(np.mean(covered, axis=0)) >= 0.93


def test_a_ratio_to_no_hits_is_open_ended():
    value, low, high = ratio_of(sample(500), marks(40, 500), marks(0, 500))
    assert value == high == math.inf and 5 < low < 40
    assert ratio_of(sample(500), marks(0, 500), marks(0, 500))[1:] == (0, math.inf)


def test_a_known_error_is_undone_and_its_own_doubt_widens_the_interval():
    seen = binomial(10_000 * (0.05 * 0.8 + 0.95 * 0.01), 10_000)
    exact = corrected(seen, KnownError(Interval(0.8, 0.8, 0.8), Interval(0.99, 0.99, 0.99)))
    measured = corrected(seen, KnownError(binomial(40, 50), binomial(198, 200)))
    assert exact.value == pytest.approx(0.05) == measured.value
    assert measured.low < exact.low < 0.05 < exact.high < measured.high
    assert corrected(seen, KnownError(binomial(1, 2), precision=binomial(1, 4))).value == pytest.approx(seen.value / 2)


def test_discovery_groups_what_is_new_and_passes_over_chance():
    chance, discovery = np.random.default_rng(0), NewBehaviours()
    for number in range(300):
        old, new = (frozenset(f"noise {kind}" for kind in chance.integers(0, 50, 3)) for _ in "ab")
        discovery.compare(
            str(number), str(number), old, new | ({"hedges", "apologises"} if number % 10 == 0 else set())
        )
    assert [(group.behaviours, group.candidate) for group in discovery.groups()] == [(["apologises", "hedges"], 30)]
