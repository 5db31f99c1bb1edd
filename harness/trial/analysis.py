"""Compares each arm with the first, task by task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from agentlint.harness.trial import intervals
from agentlint.harness.trial.intervals import Estimate

Verdict = Literal["better", "worse", "not worse", "too few", "nothing solved", "no data"]
ALPHA = 0.05
# For whatever else is said in words, so that it adds little to the chance of a false alarm.
STRICT_ALPHA = 0.005
MARGIN = 0.1
COSTS = {"tokens": 1.0, "steps": 1.0, "seconds": 0.001}  # and the least of each, since a ratio cannot take zero


class RunMeasures(NamedTuple):
    """What one run measured. `success` is None if it was left out."""

    arm: str
    task: str
    repeat: int
    success: bool | None
    tokens: float = 0
    steps: float = 0
    seconds: float = 0


@dataclass(frozen=True)
class Measure:
    """Success or one cost in two arms: means over tasks, of the runs that have a partner in the other arm."""

    baseline: float
    arm: float
    difference: Estimate
    relative: Estimate | None = None  # of a cost, on a typical task


@dataclass(frozen=True)
class ArmComparison:
    """One arm against the baseline: the verdict, and the figures behind it."""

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
    cost: Literal["", "cheaper", "dearer"] = ""  # in tokens
    differs_on_these_tasks: bool = False  # beyond chance, though they are too few to speak for others
    has_uneven_errors: bool = False
    needed_tasks: int | None = None  # to tell a difference of `needed_for`
    needed_for: float | None = None

    @property
    def is_shown_not_worse(self) -> bool:
        return self.verdict in ("better", "not worse") and not self.has_uneven_errors


Pair = tuple[RunMeasures, RunMeasures]  # the baseline's run, and the other arm's


def compare_arms(samples: Iterable[RunMeasures], arms: Sequence[str], margin: float = MARGIN) -> list[ArmComparison]:
    """Compares each arm with the first. The comparisons share the chance of a false alarm equally (Bonferroni)."""
    by_arm: dict[str, dict[tuple[str, int], RunMeasures]] = {arm: {} for arm in arms}
    for sample in samples:
        by_arm[sample.arm][sample.task, sample.repeat] = sample
    baseline, *others = arms
    comparisons = []
    for arm in others:
        pairs = [(old, by_arm[arm][key]) for key, old in by_arm[baseline].items() if key in by_arm[arm]]
        comparisons.append(_compare(baseline, arm, pairs, margin, len(others)))
    return comparisons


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
        measures["success"] = Measure(*_means(rates), intervals.rate_difference(differences, alpha))
        measures |= {name: cost for name in COSTS if (cost := _cost(pairs, name, alpha))}
        verdict = _verdict(measures["success"], margin)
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
        cost=_cost_verdict(_cost(pairs, "tokens", strict)),
        differs_on_these_tasks=verdict == "too few" and intervals.sign_test(wins, losses) < strict,
        has_uneven_errors=intervals.sign_test(*errors) < 2 * ALPHA,  # a warning, which had better come early
        needed_tasks=intervals.tasks_to_tell(differences, size, alpha) if size else None,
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
    difference = intervals.mean_difference([new - old for old, new in amounts], before, alpha)
    relative = intervals.relative_change([max(new, least) / max(old, least) for old, new in amounts], alpha)
    return Measure(before, after, difference, relative)


def _cost_verdict(tokens: Measure | None) -> Literal["", "cheaper", "dearer"]:
    # A saving on most tasks is none if a few dear ones eat it up.
    if not (tokens and tokens.relative) or tokens.relative.sign * tokens.difference.value <= 0:
        return ""
    return "cheaper" if tokens.relative.sign < 0 else "dearer"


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
