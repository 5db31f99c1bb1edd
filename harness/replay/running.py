"""Replays the chosen turns on an executor: within a budget, and without paying again for what a journal holds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from agentlint.base.hashing import key_of
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.budget import Budget
from agentlint.harness.jobs.journal import Journal
from agentlint.harness.jobs.resumable import ResumableJobs
from agentlint.harness.replay.job import ArmTurn, ReplayedTurn, ReplayJob, ReplayWorker
from agentlint.harness.replay.model_calls import OVER_BUDGET, REJECTED, UNAVAILABLE, TokenBudget
from agentlint.harness.replay.plan import ReplayPlan
from agentlint.harness.replay.results.tally import ReplayTally
from agentlint.harness.replay.sampling import InputCounts, SampledTurn, sample_turns
from agentlint.harness.replay.setup import LOGGED, ReplaySetup
from agentlint.harness.replay.turn import Turn
from agentlint.harness.report.progress import Progress
from agentlint.plugin.manager import Plugins

# So many turns in a row with a provider's error end the replay: at its start, and once a turn has gone well.
PATIENCE_AT_FIRST, PATIENCE = 8, 40


class ReplayResources(NamedTuple):
    """What a replay runs on, and what it may spend."""

    plugins: Plugins
    journal: Journal
    executor: Executor
    budget: Budget = Budget()
    fresh: bool = False  # ask again for what the journal holds


def run_replay(
    plan: ReplayPlan, resources: ReplayResources, on_turn: Callable[[SampledTurn, ReplayedTurn], object] | None = None
) -> tuple[ReplayTally, str]:
    """Gives the tally, and why it stopped early, if it did: `tokens`, `seconds`, `errors` or `interrupted`."""
    setup = replace(plan.setup, examples=plan.examples)
    worker, tally = ReplayWorker(setup, resources.plugins), ReplayTally(setup)
    jobs = ResumableJobs[ReplayJob](resources.journal, resources.executor, lambda job: job.key, resources.budget)
    for spec in setup.models:
        resources.plugins.load("models", spec.provider)  # a misspelt name must not wait for its first use
    # One turn may cost a hundred times another, so the budget is also checked before each request.
    token_budget = TokenBudget(resources.budget.tokens) if resources.budget.tokens else None
    errors_in_a_row, patience, stopped = 0, PATIENCE_AT_FIRST, ""

    def waiting() -> Iterator[ReplayJob]:
        for number, chosen in enumerate(sample_turns(plan.source, setup.sampling, InputCounts())):
            key = key_of(chosen.run.id, chosen.cluster, chosen.span.start, setup.sampling.seed)
            kept = None if resources.fresh else resources.journal.get(key)
            extras = (_is_among(number, count, plan.turns) for count in (setup.realism, setup.discover))
            yield ReplayJob(key, chosen, kept or {}, token_budget, *extras)

    results = jobs.run(worker, waiting(), wanted=lambda: not stopped, cost=lambda replayed: replayed.tokens)
    try:
        with Progress(plan.turns, unit="turn") as progress:
            for finished in results:
                job, replayed = finished.job, finished.value or _lost(setup)
                if replayed.replies:
                    jobs.save(job, {**job.kept, **replayed.replies})
                tally.add(job.chosen, replayed)
                if on_turn:
                    on_turn(job.chosen, replayed)
                progress.advance(tokens=tally.tokens)
                failures = [played.failure for played in replayed.arms.values()]
                failures += [cause for _, cause in replayed.judged]
                if any(failure.endswith((UNAVAILABLE, REJECTED)) for failure in failures):
                    errors_in_a_row += 1
                    stopped = "errors" if errors_in_a_row >= patience else stopped
                elif any(failure.endswith(OVER_BUDGET) for failure in failures):
                    stopped = "tokens"
                else:
                    errors_in_a_row, patience = 0, PATIENCE
    except KeyboardInterrupt:
        stopped = "interrupted"
    resources.plugins.problems += tally.plugin_errors.values()
    return tally, stopped or jobs.spending.stopped_by


def _is_among(number: int, count: int, total: int) -> bool:
    """Picks `count` of `total`, evenly spread."""
    return (number + 1) * count // max(total, 1) > number * count // max(total, 1)


def _lost(setup: ReplaySetup) -> ReplayedTurn:
    return ReplayedTurn({arm: ArmTurn(Turn((), ()), failure="worker died") for arm in (LOGGED, *setup.arms)})
