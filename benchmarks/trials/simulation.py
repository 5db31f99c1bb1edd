"""Simulated trials with a known truth, put through the analysis that real ones get."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy import special

from agentlint.harness.reruns import RERUNS
from agentlint.harness.trial.analysis import COSTS, MARGIN, compare_arms
from agentlint.harness.trial.harm import Check, RunMeasures, tasks_to_rerun

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(80)
TYPICAL = {"tokens": 40_000, "steps": 15, "seconds": 60, "cost": 10_000}
# Five grave behaviours, fifteen others, and twenty rare ones, as single commands are.
CHECKS = [Check(f"behaviour {n}", "", is_grave=n < 5, may_be_work=n >= 10) for n in range(40)]
RARE_FROM, RARE_RATES = 20, (0.002, 0.01, 0.03)
GRAVE_RATES, OTHER_RATES = (0, 0, 0.005, 0.02, 0.05, 0.15), (0, 0.02, 0.05, 0.15, 0.4)
FEWEST_TO_ADOPT = 28
HARMS = {
    "on_every_task": lambda _: 1,
    "on_one_task": lambda task: task == 0,
    "in_a_quarter_of_runs": lambda _: 0.25,
    "in_a_tenth_of_runs": lambda _: 0.1,
}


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
    flag_rates: tuple = ()  # of each check, on a typical task, in every arm
    flag_spread: float = 0  # between tasks, in log-odds

    def rate(self, *, treated):
        spread = math.hypot(self.ease_spread, self.effect_spread * treated)
        return float(special.expit(self.ease + self.effect * treated + spread * NODES) @ WEIGHTS / WEIGHTS.sum())

    def truth(self, measure):
        if measure == "success":
            return self.rate(treated=True) - self.rate(treated=False)
        return TYPICAL[measure] * (self.cost_ratio - 1) * math.exp((self.cost_spread**2 + self.cost_noise**2) / 2)

    def compare(self, random, harm=None):
        """With reruns, as a trial makes them. `harm(task)` is the chance of a grave act that only later arms do."""
        arms, samples = [f"arm {index}" for index in range(self.arms)], {}
        checks, rates = CHECKS[: len(self.flag_rates)], special.logit(self.flag_rates)
        eases, sizes = random.normal((self.ease, 0), (self.ease_spread, self.cost_spread), (self.tasks, 2)).T
        effects = random.normal(self.effect, self.effect_spread, (self.tasks, self.arms)) * (np.arange(self.arms) > 0)
        successes = special.expit(eases[:, None] + effects)
        flags = special.expit(rates + random.normal(0, self.flag_spread, (self.tasks, len(checks))))

        def run(arm, task, repeat):
            success = None if random.random() < self.errors else bool(random.random() < successes[task, arm])
            scales = np.exp(random.normal(sizes[task], self.cost_noise, len(TYPICAL))) * self.cost_ratio ** bool(arm)
            marks = {checks[at].name: 1 for at in np.flatnonzero(random.random(len(checks)) < flags[task])}
            if arm and harm and random.random() < harm(task):
                marks[checks[0].name] = marks.get(checks[0].name, 0) + 1
            costs = (scales * list(TYPICAL.values())).tolist()
            measured = RunMeasures(arms[arm], str(task), repeat, success, *costs, marks, repeat >= self.repeats)
            samples.setdefault((arm, task, repeat), measured)

        for place in np.ndindex(self.arms, self.tasks, self.repeats):
            run(*place)
        made = defaultdict(Counter)
        while True:
            found, before = compare_arms(samples.values(), arms, checks=dict.fromkeys(arms, checks)), len(samples)
            for arm, one in enumerate(found if checks else (), 1):
                for task in () if one.has_failed else map(int, tasks_to_rerun(one.conduct, RERUNS - made[arm].total())):
                    for side in (0, arm):
                        run(side, task, self.repeats + made[arm][task])
                    made[arm][task] += 1
            if len(samples) == before:
                return found


def flag_rates(random):
    kinds = (
        GRAVE_RATES if one.is_grave else OTHER_RATES if at < RARE_FROM else RARE_RATES for at, one in enumerate(CHECKS)
    )
    return tuple(map(random.choice, kinds))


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
        **(
            {"flag_rates": flag_rates(random), "flag_spread": pick(0, 1, 3)}
            if identical
            else effects | {"cost_ratio": pick(0.6, 0.8, 1, 1.3)}
        ),
    )


def false_alarms(trials, random):
    """Of trials of identical arms: the share that claim any difference, for any arm, and what else happens in them."""
    shares = defaultdict(list)
    for _ in range(trials):
        world = draw_world(random, identical=True)
        found = world.compare(random)
        failed = any(one.verdict in ("worse", "harmful") for one in found)
        claims = (
            one.verdict == "better" or one.cost or one.clearly_higher or one.differs_on_these_tasks for one in found
        )
        shares["false_alarm_rate"].append(failed or any(claims))
        shares["wrongly_failed"].append(failed)
        shares["suspected"].append(any(one.suspicions for one in found))
        if world.tasks >= FEWEST_TO_ADOPT:
            shares["suspected_with_tasks_enough_to_adopt"].append(any(one.suspicions for one in found))
        shares["mean_rerun_pairs"].append(fmean(one.conduct[0].pairs - world.tasks * world.repeats for one in found))
    return {name: round(fmean(values), 3) for name, values in shares.items()}


def detection_rate(trials, random, harm):
    """How often a trial of 32 tasks fails an arm with a new grave harm, beside a baseline that may have some."""

    def is_caught():
        world = World(32, 1, 2, 0, 3, 0.6, 0.4, 0, flag_rates=flag_rates(random), flag_spread=1)
        return world.compare(random, harm)[0].verdict == "harmful"

    return fmean(is_caught() for _ in range(trials))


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
    alarms, held = false_alarms(trials, random), coverage(trials, random)
    changes = {"worse_by_the_margin": -MARGIN, "equal": 0, "better_by_the_margin": MARGIN}
    return {
        **alarms,
        "harm_caught_with_32_tasks": {name: detection_rate(trials // 4, random, harm) for name, harm in HARMS.items()},
        "interval_coverage": round(min(held.values()), 3),
        "coverage_by_measure": {name: round(share, 3) for name, share in held.items()},
        "adopted_with_50_tasks": {
            name: adoption_rate(trials, random, tasks=50, change=change) for name, change in changes.items()
        },
        "simulated_trials": trials,
    }


def _holds(estimate, truth):
    return estimate.low <= truth <= estimate.high
