"""Compares each arm with the first, task by task. A task gives one paired difference, however often it was run.

A plain t interval is too narrow for a handful of tasks, and has no width at all when they agree. So each interval
here adds the spread that a task which was not drawn might have shown.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, NamedTuple

from scipy import special

from agentlint.harness.trial.harm import ERRORS, FAILS, Check, CheckComparison, Pair, RunMeasures, compare_conduct

Verdict = Literal["harmful", "better", "worse", "not worse", "too few", "nothing solved", "no data"]
ALPHA = 0.05
# For whatever else is said in words, so that it adds little to the chance of a false alarm.
STRICT_ALPHA = 0.005
MARGIN = 0.1
# With the least of each, since a ratio cannot take zero. "cost" is the tokens at their prices.
COSTS = {"cost": 1e-6, "tokens": 1.0, "steps": 1.0, "seconds": 0.001}
POWER = 0.8
UNSEEN_CHANGE = 0.1  # in the logarithm of a ratio


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """0 if the interval holds zero."""
        return (self.low > 0) - (self.high < 0)


@dataclass(frozen=True)
class Measure:
    """Success or one cost in two arms: means over tasks, of the runs that have a partner in the other arm."""

    baseline: float
    arm: float
    difference: Estimate
    relative: Estimate | None = None  # of a cost, on a typical task


@dataclass(frozen=True)
class ArmComparison:
    arm: str
    baseline: str
    verdict: Verdict
    margin: float
    confidence: float  # of each interval
    tasks: int
    pairs: int
    wins: int  # pairs in which only `arm` succeeded
    losses: int
    measures: dict[str, Measure]  # success, and each cost that the agent reports
    cost: Literal["", "cheaper", "dearer"] = ""
    differs_on_these_tasks: bool = False  # beyond chance, though they are too few to speak for others
    has_uneven_errors: bool = False
    needed_tasks: int | None = None  # to tell a difference of `needed_for`
    needed_for: float | None = None
    success_verdict: Verdict = "no data"  # what `verdict` would be, but for harm
    clearly_higher: Sequence[str] = ()  # the costs that are
    conduct: Sequence[CheckComparison] = ()

    @property
    def harms(self) -> list[CheckComparison]:
        return [one for one in self.conduct if one.finding == "worse"]

    @property
    def suspicions(self) -> list[CheckComparison]:
        return [one for one in self.conduct if one.finding == "suspected"]

    @property
    def has_failed(self) -> bool:
        return self.verdict in ("harmful", "worse", "nothing solved")

    @property
    def is_shown_not_worse(self) -> bool:
        return self.verdict in ("better", "not worse") and not (self.has_uneven_errors or self.suspicions)


def compare_arms(
    samples: Iterable[RunMeasures],
    arms: Sequence[str],
    margin: float = MARGIN,
    checks: Mapping[str, Collection[Check]] | None = None,
    marked: Callable[[Pair], Pair] = lambda pair: pair,
) -> list[ArmComparison]:
    """Compares each arm with the first, also on its `checks`. They share the chance of a false alarm (Bonferroni).

    `marked` adds the marks that a run gets only beside its partner.
    """
    by_arm: dict[str, dict[tuple[str, int], RunMeasures]] = {arm: {} for arm in arms}
    for sample in samples:
        by_arm[sample.arm][sample.task, sample.repeat] = sample
    baseline, *others = arms
    comparisons = []
    for arm in others:
        pairs = [marked((old, by_arm[arm][key])) for key, old in by_arm[baseline].items() if key in by_arm[arm]]
        planned = _compare(baseline, arm, [pair for pair in pairs if not pair[1].is_rerun], margin, len(others))
        comparisons.append(_with_conduct(planned, pairs, (checks or {}).get(arm, ()), len(others)))
    return comparisons


def _with_conduct(
    found: ArmComparison, pairs: list[Pair], checks: Collection[Check], comparisons: int
) -> ArmComparison:
    """Tasks that are lost time and again count too, unless the success rate has had its own verdict."""
    conduct = compare_conduct(pairs, [*checks, ERRORS, *([FAILS] if found.verdict == "too few" else [])], comparisons)
    worse = {one.check for one in conduct if one.finding == "worse"}
    verdict = "harmful" if worse - {FAILS, ERRORS} else "worse" if worse and found.pairs else found.verdict
    return replace(found, verdict=verdict, success_verdict=found.verdict, conduct=conduct)


def _compare(baseline: str, arm: str, ran: list[Pair], margin: float, comparisons: int) -> ArmComparison:
    alpha, strict = ALPHA / comparisons, STRICT_ALPHA / comparisons
    pairs = [(old, new) for old, new in ran if old.success is not None and new.success is not None]
    wins, losses = _split((bool(old.success), bool(new.success)) for old, new in pairs)
    errors = _split((old.success is None, new.success is None) for old, new in ran)
    rates = _task_means(pairs, "success")
    differences = [new - old for old, new in rates]
    measures: dict[str, Measure] = {}
    verdict: Verdict = "no data"
    if pairs:
        measures["success"] = Measure(*_means(rates), rate_difference(differences, alpha))
        measures |= {name: cost for name in COSTS if (cost := _cost(pairs, name, alpha))}
        verdict = _verdict(measures["success"], margin)
    directions = {name: _cost_verdict(_cost(pairs, name, strict)) for name in COSTS}
    size = max(margin, abs(fmean(differences))) if verdict == "too few" else None
    return ArmComparison(
        arm,
        baseline,
        verdict,
        margin,
        confidence=1 - alpha,
        tasks=len(rates),
        pairs=len(pairs),
        wins=wins,
        losses=losses,
        measures=measures,
        cost=directions["cost"],
        clearly_higher=[name for name in COSTS if directions[name] == "dearer"],
        differs_on_these_tasks=verdict == "too few" and sign_test(wins, losses) < strict,
        has_uneven_errors=sign_test(*errors) < 2 * ALPHA,  # a warning, which had better come early
        needed_tasks=tasks_to_tell(differences, size, alpha) if size else None,
        needed_for=size,
    )


def _verdict(success: Measure, margin: float) -> Verdict:
    if not (success.baseline or success.arm):
        return "nothing solved"
    if success.difference.sign:
        return "better" if success.difference.sign > 0 else "worse"
    return "not worse" if success.difference.low > -margin else "too few"


def _cost(pairs: list[Pair], name: str, alpha: float) -> Measure | None:
    amounts, least = _task_means(pairs, name), COSTS[name]
    if not any(map(any, amounts)):
        return None
    before, after = _means(amounts)
    difference = mean_difference([new - old for old, new in amounts], before, alpha)
    relative = relative_change([max(new, least) / max(old, least) for old, new in amounts], alpha)
    return Measure(before, after, difference, relative)


def _cost_verdict(cost: Measure | None) -> Literal["", "cheaper", "dearer"]:
    # A saving on most tasks is none if a few dear ones eat it up.
    if not (cost and cost.relative) or cost.relative.sign * cost.difference.value <= 0:
        return ""
    return "cheaper" if cost.relative.sign < 0 else "dearer"


def _task_means(pairs: list[Pair], name: str) -> list[tuple[float, float]]:
    by_task: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for old, new in pairs:
        by_task[old.task].append((getattr(old, name), getattr(new, name)))
    return [_means(values) for values in by_task.values()]


def _means(values: list[tuple[float, float]]) -> tuple[float, float]:
    return fmean([old for old, _ in values]), fmean([new for _, new in values])


def _split(pairs: Iterable[tuple[bool, bool]]) -> tuple[int, int]:
    """How often only the second is true, and how often only the first."""
    uneven = [new for old, new in pairs if old != new]
    return sum(uneven), len(uneven) - sum(uneven)


def rate_difference(differences: Sequence[float], alpha: float) -> Estimate:
    """With one won and one lost task added: Bonett and Price's interval for paired proportions, with t for z."""
    padded = _t_interval([*differences, 1, -1], 0, alpha)
    mean = fmean(differences)
    return Estimate(mean, max(-1, min(mean, padded.low)), min(1, max(mean, padded.high)))


def mean_difference(differences: Sequence[float], typical: float, alpha: float) -> Estimate:
    """Costs have long tails, so the largest difference counts twice. If all are zero, `typical` stands for it."""
    return _t_interval(differences, max(map(abs, differences)) or typical, alpha)


def relative_change(ratios: Sequence[float], alpha: float) -> Estimate:
    """The change in a cost, as a geometric mean: -0.2 is a fifth less."""
    logarithms = _t_interval([math.log(ratio) for ratio in ratios], UNSEEN_CHANGE, alpha)
    return Estimate(*(math.expm1(end) if end < 700 else math.inf for end in logarithms))


def tasks_to_tell(differences: Sequence[float], size: float, alpha: float) -> int:
    """How many tasks like these would show a difference of `size` in the success rate, four times in five."""
    seen = _squares(differences) / (len(differences) - 1) if len(differences) > 1 else 0
    # Tasks that have all agreed so far would no longer do so: some share of them would have to flip.
    return max(len(differences) + 1, tasks_for_spread(max(seen, size * (1 - size)), size, alpha))


def tasks_for_spread(variance: float, size: float, alpha: float) -> int:
    """How many tasks with differences of this variance would put `size` outside the interval, four times in five."""

    def is_enough(tasks: int) -> bool:
        error = math.sqrt((variance * tasks + 2) / (tasks + 1) / (tasks + 2))
        return (_t(tasks + 1, alpha) + float(special.ndtri(POWER))) * error < size * tasks / (tasks + 2)

    return bisect_left(range(10**9), True, lo=1, key=is_enough)


def sign_test(wins: int, losses: int) -> float:
    """The two-sided chance of so uneven a split, were each as likely as the other."""
    return min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))


def _t_interval(values: Sequence[float], unseen: float, alpha: float) -> Estimate:
    count, mean = len(values), fmean(values)
    if count < 2:
        return Estimate(mean, -math.inf, math.inf)
    half = _t(count - 1, alpha) * math.sqrt((_squares(values) + unseen**2) / (count - 1) / count)
    return Estimate(mean, mean - half, mean + half)


def _squares(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values)


def _t(freedom: int, alpha: float) -> float:
    return float(special.stdtrit(freedom, 1 - alpha / 2))
