import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from agentlint.harness.trial import analysis
from agentlint.harness.trial.analysis import compare_arms
from agentlint.harness.trial.harm import RunMeasures


def samples(arm, outcomes, repeats=1, tokens=1000):
    return [
        RunMeasures(arm, f"task {task}", repeat, None if outcome == "!" else outcome == "1", size, 3, 1, size)
        for task, outcome in enumerate(outcomes)
        for size in [tokens * (task + 1)]
        for repeat in range(repeats)
    ]


def compare(old, new, repeats=1, **costs):
    (comparison,) = compare_arms(samples("old", old, repeats) + samples("new", new, repeats, **costs), ["old", "new"])
    return comparison


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("0" * 8, "1" * 8, "better"),
        ("1" * 8, "0" * 8, "worse"),
        ("000", "111", "too few"),
        ("1", "1", "too few"),
        ("10" * 5, "10" * 5, "too few"),
        ("10" * 20, "10" * 20, "not worse"),
        ("0" * 40, "0" * 40, "nothing solved"),
        ("11", "!!", "no data"),
    ],
)
def test_verdicts(old, new, verdict):
    comparison = compare(old, new)
    assert comparison.verdict == verdict
    assert comparison.is_shown_not_worse == (verdict in ("better", "not worse"))
    assert (comparison.needed_tasks is not None) == (verdict == "too few")


def test_repeats_are_not_more_tasks():
    once, often = compare("000", "111"), compare("000", "111", repeats=20)
    assert once.measures["success"] == often.measures["success"]
    assert often.verdict == "too few"
    assert often.differs_on_these_tasks and not once.differs_on_these_tasks


def test_runs_that_all_agree_leave_doubt():
    for measure in compare("1" * 6, "1" * 6).measures.values():
        assert measure.difference.low < measure.difference.value == 0 < measure.difference.high


def test_more_arms_widen_each_interval():
    runs = samples("a", "0011" * 3) + samples("b", "0111" * 3) + samples("c", "0011" * 3)
    alone, among = compare_arms(runs[:24], ["a", "b"])[0], compare_arms(runs, ["a", "b", "c"])[0]
    assert (alone.confidence, among.confidence) == (0.95, 0.975)
    assert among.measures["success"].difference.low < alone.measures["success"].difference.low


def test_errors_take_their_pair_along_and_are_flagged_when_uneven():
    uneven = compare("0" * 6 + "1" * 40, "!" * 6 + "1" * 40)
    assert (uneven.pairs, uneven.measures["success"].baseline, uneven.success_verdict) == (40, 1, "not worse")
    assert uneven.has_uneven_errors and not uneven.is_shown_not_worse
    assert compare("!!!111" + "1" * 40, "111!!!" + "1" * 40).is_shown_not_worse


def test_costs():
    comparison = compare("10" * 4, "10" * 4, tokens=750)
    tokens = comparison.measures["tokens"]
    assert (comparison.cost, tokens.baseline, tokens.arm, tokens.difference.value) == ("cheaper", 4500, 3375, -1125)
    assert tokens.relative.low < tokens.relative.value == pytest.approx(-0.25)
    assert compare("10" * 4, "10" * 4, tokens=1500).cost == "dearer"
    assert compare("10", "10", tokens=750).cost == ""
    (silent,) = compare_arms(samples("a", "11", tokens=0) + samples("b", "11", tokens=0), ["a", "b"])
    assert "tokens" not in silent.measures


@pytest.mark.parametrize("tasks", [2, 5, 12, 30])
def test_exact_coverage_and_false_alarms(tasks):
    """Sums over every way that the tasks can be won, lost and tied."""
    splits = [(won, lost, tasks - won - lost) for won in range(tasks + 1) for lost in range(tasks + 1 - won)]
    found = [analysis.rate_difference([1] * won + [-1] * lost + [0] * tied, 0.05) for won, lost, tied in splits]
    for win, loss in itertools.product((0.001, 0.05, 0.125, 0.25, 0.4, 0.499), repeat=2):
        chances = stats.multinomial.pmf(splits, tasks, [win, loss, 1 - win - loss])
        held = sum(chance for chance, one in zip(chances, found, strict=True) if one.low <= win - loss <= one.high)
        is_chance = win == loss <= 0.25  # as uneven as identical arms can be
        assert held >= (0.95 if is_chance else 0.93), (win, loss)


def test_the_number_of_tasks_asked_for_is_about_enough():
    tasks = analysis.tasks_to_tell([1, 1, 1, -1] + [0] * 6, 0.2, 0.05)
    draws = stats.multinomial.rvs(tasks, [0.3, 0.1, 0.6], size=500, random_state=0)
    told = sum(analysis.rate_difference([1] * w + [-1] * n + [0] * t, 0.05).sign > 0 for w, n, t in draws)
    assert 0.75 <= told / 500 <= 0.9


@given(st.lists(st.tuples(st.sampled_from("01!"), st.sampled_from("01!")), max_size=12))
def test_swapping_the_arms_mirrors_the_result(pairs):
    old, new = ([pair[side] for pair in pairs] for side in (0, 1))
    forth, back = compare(old, new).measures, compare(new, old).measures
    assert forth.keys() == back.keys()
    if forth:
        value, low, high = forth["success"].difference
        assert -1 <= low <= value <= high <= 1 and not math.isclose(low, high)
        assert back["success"].difference == pytest.approx((-value, -high, -low))
