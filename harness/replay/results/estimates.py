"""Rates, ratios and their 95% intervals, for turns that come in clusters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

PER = 100_000
TAIL = 0.025
UNSCORED = -1
Numbers = NDArray[np.float64]
Marks = NDArray[np.int8]  # 1 for a deviation, 0 for none, or UNSCORED


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def scaled(self, factor: float) -> "Interval":
        return Interval(*(number * factor for number in self))


class ClusteredSample(NamedTuple):
    clusters: NDArray[np.intp]  # each turn's conversation, numbered from 0
    weights: Numbers

    def sums(self, chosen: NDArray[np.bool_]) -> Numbers:
        return np.bincount(self.clusters, self.weights * chosen).astype(np.float64)


@dataclass(frozen=True)
class Rate:
    hits: int
    scored: int
    share: Interval
    floor: float  # a deviation that is rarer than this may well give no hit at all


@dataclass(frozen=True)
class KnownError:
    """A classifier's measured quality. It has a specificity or a precision, and not both."""

    sensitivity: Interval
    specificity: Interval | None = None
    precision: Interval | None = None


def binomial(hits: float, trials: float) -> Interval:
    """Clopper and Pearson's interval."""
    low = special.betaincinv(hits, trials - hits + 1, TAIL) if hits > 0 else 0
    high = special.betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1
    return Interval(hits / trials, float(low), float(high))


def rate_of(sample: ClusteredSample, marks: Marks) -> Rate | None:
    """Korn and Graubard's interval: a binomial one, for as many independent turns as would be equally precise."""
    is_scored = marks != UNSCORED
    if not is_scored.any():
        return None
    sizes, hits = sample.sums(is_scored), sample.sums(marks == 1)
    share, clusters = min(float(hits.sum() / sizes.sum()), 1.0), np.count_nonzero(sizes)
    # Where the sample cannot show how alike a conversation's turns are, they are taken to be all alike.
    effective = fewest = _effective_size(sizes)
    if 0 < share < 1 and clusters > 1:
        variance = float(((hits - share * sizes) ** 2).sum() / sizes.sum() ** 2 * clusters / (clusters - 1))
        most = _effective_size(sample.weights[is_scored])
        effective = min(share * (1 - share) / variance, most) if variance else most
        if clusters < is_scored.sum():
            # The variance rests on the conversations with hits, which may be very few.
            freedom = int(np.min([np.count_nonzero(hits), np.count_nonzero(hits < sizes), clusters - 1]))
            discount = float(special.ndtri(TAIL) / special.stdtrit(freedom, TAIL)) ** 2
            effective = max(effective * discount, min(fewest, effective))
    _, low, high = binomial(share * effective, effective)
    # Finding a hit must never lower the bound.
    interval = Interval(share, low, max(high, binomial(0, fewest).high))
    return Rate(int((marks == 1).sum()), int(is_scored.sum()), interval, 1 - 0.05 ** (1 / fewest))


def ratio_of(sample: ClusteredSample, marks: Marks, reference: Marks) -> Interval | None:
    """The ratio of two arms' rates on the turns scored in both, with Donner and Zou's interval for paired rates."""
    in_both = (marks != UNSCORED) & (reference != UNSCORED)
    paired = [np.where(in_both, one, UNSCORED).astype(np.int8) for one in (marks, reference)]
    top, bottom = (rate_of(sample, one) for one in paired)
    if not top or not bottom:
        return None
    (a, a_low, a_high), (b, b_low, b_high) = top.share, bottom.share
    sizes = sample.sums(in_both)
    x, y = (sample.sums(one == 1) - share * sizes for one, share in zip(paired, (a, b), strict=True))
    # A few hits that coincide would show a perfect correlation, and so an interval of no width.
    evidence = min(np.count_nonzero(sample.sums(one == 1)) for one in paired)
    r = float(x @ y / scale) * evidence / (evidence + 2) if (scale := math.sqrt((x @ x) * (y @ y))) else 0.0
    high_of_inverse = _lower_ratio(b, b_low, a, a_high, r)
    value = a / b if b else math.inf if a else math.nan
    return Interval(value, _lower_ratio(a, a_low, b, b_high, r), 1 / high_of_inverse if high_of_inverse else math.inf)


def corrected(seen: Interval, error: KnownError) -> Interval:
    """The true rate, by Rogan and Gladen's formula. The interval carries the doubt in the error's own figures."""
    if error.precision:
        inputs = (seen, error.sensitivity, error.precision)
        return _through(lambda rate, recall, precision: rate * precision / recall, inputs)

    def true_rate(rate: float, sensitivity: float, specificity: float) -> float:
        return (rate + specificity - 1) / max(sensitivity + specificity - 1, 1e-9)

    return _through(true_rate, (seen, error.sensitivity, error.specificity or Interval(1, 1, 1)))


def _effective_size(weights: Numbers) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _lower_ratio(a: float, a_low: float, b: float, b_high: float, r: float) -> float:
    """The least root in R of (a - R b)² = (a - a_low)² + R² (b_high - b)² - 2 r R (a - a_low) (b_high - b)."""
    square, constant = b_high * (2 * b - b_high), a_low * (2 * a - a_low)
    half_linear = a * b - r * (a - a_low) * (b_high - b)
    divisor = half_linear + math.sqrt(max(half_linear**2 - square * constant, 0))
    return constant / divisor if divisor > 0 else 0.0


def _through(function: Callable[..., float], inputs: Sequence[Interval]) -> Interval:
    """Moves each input to its bounds in turn, and adds the effects in squares."""
    centre = [one.value for one in inputs]
    value = function(*centre)
    moves = [
        [function(*centre[:at], max(bound, 1e-12), *centre[at + 1 :]) - value for bound in (one.low, one.high)]
        for at, one in enumerate(inputs)
    ]
    down, up = math.hypot(*(min(*pair, 0) for pair in moves)), math.hypot(*(max(*pair, 0) for pair in moves))
    # Fewer hits than the false alarms alone should give do not show that the true rate is nil.
    return Interval(*(min(max(number, 0), 1) for number in (value, value - down, max(value, 0) + up)))
