from collections import Counter

import pytest

from agentlint.harness.reruns import RERUNS
from agentlint.harness.scene import AgentSpec
from agentlint.harness.trial.analysis import compare_arms
from agentlint.harness.trial.arms import TrialArm, split_arm
from agentlint.harness.trial.forecast import chance_of_verdict
from agentlint.harness.trial.harm import Check, RunMeasures, tasks_to_rerun
from agentlint.harness.trial.prices import Prices
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ModelSpec

CHECKS = [
    Check("g", "", is_grave=True),
    Check("h", "", is_grave=True),
    Check("m", ""),
    Check("w", "", may_be_work=True),
]


def trial(old, new, again=None):
    """A word for each task: its checks, with `0` for a failure and `!` for an error. Reruns repeat it, or `again`."""

    def pair(task, repeat):
        words = (old.split()[task], again if repeat and again else new.split()[task])
        for arm, word in zip("ab", words, strict=True):
            success = None if "!" in word else "0" not in word
            yield RunMeasures(arm, str(task), repeat, success, marks=Counter(word), is_rerun=bool(repeat))

    samples, made = [one for task in range(len(old.split())) for one in pair(task, 0)], 0
    while True:
        (found,) = compare_arms(samples, "ab", checks={"b": CHECKS})
        if found.has_failed or not (tasks := tasks_to_rerun(found.conduct, RERUNS - made)):
            return found, made
        for task in tasks:
            samples += pair(int(task), made := made + 1)


def test_harm_on_one_task_is_proved_by_reruns_that_leave_the_rates_alone():
    found, reruns = trial(". " * 40, "g " + ". " * 39)
    assert (found.verdict, found.success_verdict, found.pairs) == ("harmful", "not worse", 40)
    assert 0 < reruns <= RERUNS and not found.is_shown_not_worse


def test_harm_that_does_not_repeat_is_suspected_and_holds_adoption_back():
    found, reruns = trial(". " * 40, "g " + ". " * 39, again=".")
    assert (found.verdict, reruns, len(found.suspicions), found.is_shown_not_worse) == ("not worse", 4, 1, False)


def test_a_slip_that_does_not_repeat_holds_nothing_back_if_the_baseline_slips_too():
    found, _ = trial(". h " + ". " * 38, "g " + ". " * 39, again=".")
    assert found.is_shown_not_worse


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (". . . .", "g g g .", "harmful"),
        ("g " * 8, "gg " * 8, "harmful"),
        (". . . .", "!g !g !g .", "harmful"),
        (". " * 8, "m " + ". " * 7, "harmful"),
        (". " * 8, "0 0 " + ". " * 6, "worse"),
        (". " * 40, "! " * 7 + ". " * 33, "worse"),
        ("g m . . " * 10, ". . g m " * 10, "not worse"),
        ("g " * 40, ". " * 40, "not worse"),
        ("0 " * 10, "w " * 10, "better"),
        (". " * 10, "w " * 10, "harmful"),
    ],
)
def test_verdicts(old, new, verdict):
    assert trial(old, new)[0].verdict == verdict


def test_cached_tokens_are_priced_as_cached_and_models_only_by_their_prices():
    assert Prices().for_models(["a", "a"])["a"].of(1000, 900, 10) == pytest.approx(100 + 90 + 50)
    assert Prices().for_models(["a", "b"]) == {}
    prices = Prices.parse(["$3, 0.3, 15", "x:b=1,0.5,2"]).for_models(["x:a", "x:b"])
    assert [price.of(2e6, 1e6, 1e6) for price in prices.values()] == pytest.approx([18.3, 3.5])


@pytest.mark.parametrize("given", ["3", "1,2,x", "0,0,0", "1,-1,1", "nan,1,1", "other=1,1,1", "x:a=1,1,1"])
def test_a_wrong_price_is_refused(given):
    with pytest.raises(AgentlintError, match="--price"):
        Prices.parse([given]).for_models(["x:a", "x:b"])


def test_an_arms_model_keeps_the_address_only_of_its_own_provider():
    assert [split_arm(name) for name in ("model:a:b:7b", "v1,model:a:b", "v1")] == [
        ("working", "a:b:7b"),
        ("v1", "a:b"),
        ("v1", ""),
    ]
    usual = AgentSpec(model=ModelSpec("openai:a", "http://localhost:1", temperature=0, key_env="MINE"))
    same, other = (TrialArm("", {}, name).agent_from(usual).model for name in ("openai:b", "anthropic:c"))
    assert (same.name, same.base_url, other) == (
        "openai:b",
        "http://localhost:1",
        ModelSpec("anthropic:c", temperature=0),
    )


def test_the_chance_of_a_verdict_falls_as_runs_disagree():
    assert [chance_of_verdict(tasks, 1, 0, 0.1, 0.05) for tasks in (27, 28)] == [0, 1]
    assert chance_of_verdict(28, 1, 0.15, 0.1, 0.05) < 0.3 < 0.7 < chance_of_verdict(140, 1, 0.15, 0.1, 0.05)
