"""Simulated trials with a known truth, put through the analysis that real ones get."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy import special

from agentlint.harness.trial.analysis import COSTS, MARGIN, RunMeasures, compare_arms

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(80)
TYPICAL = {"tokens": 40_000, "steps": 15, "seconds": 60}


@dataclass(frozen=True)
class World:
    """A task's log-odds of success and log-cost are normal. Every arm but the first has the same effect."""

    tasks: int
    repeats: int
    arms: int
    ease: float
    ease_spread: float  # between tasks
    cost_spread: float  # between tasks
    cost_noise: float  # between runs
    errors: float  # the share of runs
    effect: float = 0
    effect_spread: float = 0  # guidance helps some tasks and harms others
    cost_ratio: float = 1

    def rate(self, *, treated):
        spread = math.hypot(self.ease_spread, self.effect_spread * treated)
        return float(special.expit(self.ease + self.effect * treated + spread * NODES) @ WEIGHTS / WEIGHTS.sum())

    def truth(self, measure):
        if measure == "success":
            return self.rate(treated=True) - self.rate(treated=False)
        return TYPICAL[measure] * (self.cost_ratio - 1) * math.exp((self.cost_spread**2 + self.cost_noise**2) / 2)

    def compare(self, random):
        arms, samples = [f"arm {index}" for index in range(self.arms)], []
        for task in range(self.tasks):
            ease, size = random.normal(self.ease, self.ease_spread), random.normal(0, self.cost_spread)
            for index, arm in enumerate(arms):
                chance = special.expit(ease + (random.normal(self.effect, self.effect_spread) if index else 0))
                for repeat in range(self.repeats):
                    success = None if random.random() < self.errors else bool(random.random() < chance)
                    scales = np.exp(random.normal(size, self.cost_noise, len(COSTS))) * self.cost_ratio ** bool(index)
                    samples.append(
                        RunMeasures(arm, str(task), repeat, success, *(scales * list(TYPICAL.values())).tolist())
                    )
        return compare_arms(samples, arms)


def draw_world(random, *, identical):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    effects = {"effect": pick(-2, -1, -0.5, 0, 0.5, 1, 2), "effect_spread": pick(0, 1, 3)}
    return World(
        tasks=pick(3, 5, 8, 12, 20, 30, 50, 100, 200),
        repeats=pick(1, 1, 2, 3, 5),
        arms=pick(2, 2, 2, 3, 4),
        ease=random.uniform(-2.5, 2.5),
        ease_spread=pick(0, 1, 2, 4),
        cost_spread=pick(0.2, 0.6, 1),
        cost_noise=pick(0.1, 0.4, 0.8),
        errors=pick(0, 0, 0.1),
        **({} if identical else effects | {"cost_ratio": pick(0.6, 0.8, 1, 1.3)}),
    )


def false_alarm_rate(trials, random):
    """The share of trials of identical arms whose report claims any difference, for any arm."""

    def is_alarm(comparison):
        return comparison.verdict in ("better", "worse") or bool(comparison.cost) or comparison.differs_on_these_tasks

    return fmean(any(map(is_alarm, draw_world(random, identical=True).compare(random))) for _ in range(trials))


def coverage(trials, random):
    """By measure, the share of trials in which every arm's interval holds the truth."""
    held = defaultdict(list)
    for _ in range(trials):
        world = draw_world(random, identical=False)
        found = [comparison.measures for comparison in world.compare(random) if comparison.pairs]
        for name in ("success", *COSTS) if found else ():
            held[name].append(all(_holds(one[name].difference, world.truth(name)) for one in found))
        if found:
            held["relative_tokens"].append(all(_holds(one["tokens"].relative, world.cost_ratio - 1) for one in found))
    return {name: fmean(hits) for name, hits in held.items()}


def adoption_rate(trials, random, *, tasks, change):
    """How often `refresh --trial` would adopt guidance that moves a success rate of one half by `change`."""
    facts = {"ease": 0, "ease_spread": 3, "cost_spread": 0.6, "cost_noise": 0.4, "errors": 0}
    worlds = (World(tasks, 3, 2, effect=effect, **facts) for effect in np.linspace(-3, 3, 601))
    world = min(worlds, key=lambda world: abs(world.truth("success") - change))
    return fmean(world.compare(random)[0].is_shown_not_worse for _ in range(trials))


def measure(trials, seed):
    random = np.random.default_rng(seed)
    alarms, held = false_alarm_rate(trials, random), coverage(trials, random)
    changes = {"worse_by_the_margin": -MARGIN, "equal": 0, "better_by_the_margin": MARGIN}
    return {
        "false_alarm_rate": alarms,
        "interval_coverage": round(min(held.values()), 3),
        "coverage_by_measure": {name: round(share, 3) for name, share in held.items()},
        "adopted_with_50_tasks": {
            name: adoption_rate(trials, random, tasks=50, change=change) for name, change in changes.items()
        },
        "simulated_trials": trials,
    }


def _holds(estimate, truth):
    return estimate.low <= truth <= estimate.high
