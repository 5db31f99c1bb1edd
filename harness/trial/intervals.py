"""Intervals for the mean of a few paired differences. Each value is one task's, however often the task was run.

A plain t interval is too narrow for a handful of tasks, and has no width at all when they agree. So each function
adds the spread that a task which was not drawn might have shown.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from scipy import special

POWER = 0.8
UNSEEN_CHANGE = 0.1  # in the logarithm of a ratio


class Estimate(NamedTuple):
    """A value with its confidence interval."""

    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """0 if the interval holds zero."""
        return (self.low > 0) - (self.high < 0)


def rate_difference(differences: Sequence[float], alpha: float) -> Estimate:
    """The difference in success rate.

    With one won and one lost task added: Bonett and Price's interval for paired proportions, with t for z.
    """
    padded = _t_interval([*differences, 1, -1], 0, alpha)
    mean = fmean(differences)
    return Estimate(mean, max(-1, min(mean, padded.low)), min(1, max(mean, padded.high)))


def mean_difference(differences: Sequence[float], typical: float, alpha: float) -> Estimate:
    """The difference in a cost.

    Costs have long tails, so the largest difference counts twice. If all are zero, `typical` stands for it.
    """
    return _t_interval(differences, max(map(abs, differences)) or typical, alpha)


def relative_change(ratios: Sequence[float], alpha: float) -> Estimate:
    """The change in a cost, as a geometric mean: -0.2 is a fifth less."""
    logarithms = _t_interval([math.log(ratio) for ratio in ratios], UNSEEN_CHANGE, alpha)
    return Estimate(*(math.expm1(end) if end < 700 else math.inf for end in logarithms))


def tasks_to_tell(differences: Sequence[float], size: float, alpha: float) -> int:
    """How many tasks like these would show a difference of `size` in the success rate, four times in five."""
    seen = _squares(differences) / (len(differences) - 1) if len(differences) > 1 else 0
    # Tasks that have all agreed so far would no longer do so: some share of them would have to flip.
    variance = max(seen, size * (1 - size))

    def is_enough(tasks: int) -> bool:
        error = math.sqrt((variance * tasks + 2) / (tasks + 1) / (tasks + 2))
        return (_t(tasks + 1, alpha) + float(special.ndtri(POWER))) * error < size * tasks / (tasks + 2)

    return bisect_left(range(10**9), True, lo=len(differences) + 1, key=is_enough)


def fewest_tasks_within(margin: float, alpha: float) -> int:
    """How many tasks it takes to rule out a loss of `margin`, even if two arms agree on every one."""

    def is_enough(tasks: int) -> bool:
        return _t(tasks + 1, alpha) * math.sqrt(2 / (tasks + 1) / (tasks + 2)) < margin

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
