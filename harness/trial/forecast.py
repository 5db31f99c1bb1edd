"""What a trial is likely to cost, and how likely it is to end in a verdict, before any of it is paid for."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from agentlint.harness.trial.analysis import ALPHA, rate_difference, tasks_for_spread
from agentlint.harness.trial.plan import TrialPlan
from agentlint.harness.trial.running import TrialRecord

# Until a run has been measured: the steps of one, and the tokens that it starts with, reads anew and writes at each.
# But for the second, they are medians of 55 runs of mini-swe-agent on Django.
STEPS, OPENING, READ_A_STEP, WRITTEN_A_STEP = 37, 1500, 260, 260
FEWEST_STEPS = 2  # one call, and the last words
USUAL_DISAGREEMENT = 0.15  # the share of pairs in which equal arms differ by chance
FEWEST_PAIRS = 10  # to measure that by
DRAWS, MOST_VALUES = 400, 200_000


@dataclass(frozen=True)
class Forecast:
    runs: int  # that are left
    tokens: int
    cost: float | None  # None if the arms' models differ and have no prices
    measured_runs: int  # that `tokens` and `cost` come from; 0 if they are a guess
    disagreement: float
    measured_pairs: int  # that it comes from; 0 if it is assumed
    chance_of_verdict: float  # of "not worse" or "better", for an arm that is as good as the baseline
    tasks_for_verdict: int  # that would make it four in five


def forecast(plan: TrialPlan, done: Sequence[TrialRecord], steps: int = STEPS) -> Forecast:
    """`steps` is the length of a run until one has been measured."""
    made = {record.job.key for record in done}
    measured = [record for record in done if record.result.tokens and not record.job.is_rerun]
    tokens = cost = 0.0
    for arm in plan.arms:
        left = sum(job.arm == arm.name and job.key not in made for job in plan.jobs)
        alike = [record.result for record in measured if record.job.arm == arm.name]
        if alike := alike or [record.result for record in measured]:
            usage = [(one.run.input_tokens, one.cached_tokens, one.run.output_tokens) for one in alike]
            read, cached, written = map(fmean, zip(*usage, strict=True))
        else:
            read, cached, written = _guess(min(steps, plan.attempt.limits.steps), plan.guidance_tokens(arm))
        share = min(1, (plan.attempt.limits.tokens or np.inf) / (read + written))
        tokens += left * share * (read + written)
        cost += left * share * plan.cost_of(arm.name, read, cached, written)
    differ = _disagreements(plan, done)
    # Drawn towards the usual, so that a few pairs that agree promise nothing.
    disagreement = (sum(differ) + FEWEST_PAIRS * USUAL_DISAGREEMENT) / (len(differ) + FEWEST_PAIRS)
    alpha = ALPHA / (len(plan.arms) - 1)
    return Forecast(
        sum(job.key not in made for job in plan.jobs),
        round(tokens),
        cost if plan.price_list else None,
        len(measured),
        disagreement,
        len(differ),
        chance_of_verdict(len(plan.tasks), plan.repeats, disagreement, plan.margin, alpha),
        tasks_for_spread(disagreement / plan.repeats, plan.margin, alpha),
    )


def chance_of_verdict(tasks: int, repeats: int, disagreement: float, margin: float, alpha: float) -> float:
    """How often equal arms are shown to be within the margin, by drawing such trials."""
    draws, odds = (
        max(4, min(DRAWS, MOST_VALUES // max(1, tasks))),
        [disagreement / 2, disagreement / 2, 1 - disagreement],
    )
    pairs = np.random.default_rng(0).multinomial(repeats, odds, (draws, tasks))
    trials = (pairs[..., 0] - pairs[..., 1]) / repeats
    return fmean(rate_difference(trial, alpha).low > -margin for trial in trials.tolist()) if tasks else 0.0


def _guess(steps: int, guidance: int) -> tuple[float, float, float]:
    """Each request reads the whole conversation again, and all but what is new in it from the cache."""
    last = OPENING + guidance + (steps - 1) * (READ_A_STEP + WRITTEN_A_STEP)
    read = steps * (OPENING + guidance + last) / 2
    return read, read - last, steps * WRITTEN_A_STEP


def _disagreements(plan: TrialPlan, done: Sequence[TrialRecord]) -> list[bool]:
    scored = {(one.job.arm, one.job.task, one.job.repeat): one for one in done if not (one.error or one.job.is_rerun)}
    baseline = plan.arms[0].name
    pairs = (
        (one, scored.get((baseline, task, repeat))) for (arm, task, repeat), one in scored.items() if arm != baseline
    )
    return [one.status != other.status for one, other in pairs if other]
