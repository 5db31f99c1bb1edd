"""What a replay found, in the versioned form that is printed as JSON, saved, and read again for a back-test."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import orjson

from agentlint.harness.replay.plan import ReplayPlan
from agentlint.harness.replay.results.estimates import (
    PER,
    Interval,
    KnownError,
    Rate,
    binomial,
    corrected,
    multiplicative_error,
    rate_of,
    ratio_of,
)
from agentlint.harness.replay.results.tally import LOOKS_LIKE_A_TEST, ReplayTally
from agentlint.harness.replay.setup import BASELINE, CANDIDATE, LOGGED
from agentlint.plugin.errors import AgentlintError, newer_version

VERSION = 1
ReplayResult = dict[str, Any]


def result_of(plan: ReplayPlan, tally: ReplayTally, stopped: str, errors: Mapping[str, KnownError]) -> ReplayResult:
    """A tally as a result. Rates are per 100,000 messages. A bound of None is unbounded."""
    setup, sample = plan.setup, tally.sample()
    reference = BASELINE if setup.baseline else LOGGED
    deviations: dict[str, dict[str, Any]] = {}
    for name in setup.deviation_names:
        deviations[name] = {arm: _rate(rate_of(sample, tally.marks(arm, name)), errors.get(name)) for arm in tally.arms}
        if setup.candidate:
            ratio = ratio_of(sample, tally.marks(CANDIDATE, name), tally.marks(reference, name))
            deviations[name]["ratio"] = ratio and _interval(ratio)
    models = {name: {"model": arm.model.name} for name, arm in setup.arms.items()}
    return {
        "version": VERSION,
        "sampling": asdict(setup.sampling),
        "sentences": dict(setup.deviations),
        "conversations": int(sample.clusters.max(initial=-1)) + 1,
        "turns": tally.turns,
        "planned_turns": plan.turns,
        "left_out": dict(+plan.counts.left_out),
        "stopped": stopped,
        "tokens": tally.tokens,
        "reused_replies": tally.reused,
        "arms": {name: models.get(name, {}) | vars(counts) for name, counts in tally.arms.items()},
        "ratio_to": reference,
        "deviations": deviations,
        "new_behaviour": list(map(asdict, tally.discovery.groups())),
        "realism": _realism(tally) if setup.realism else None,
        "problems": dict(tally.problems),
        "unanswered": [question for question, verdicts in tally.verdicts.items() if not verdicts],
    }


def back_test(forecast: ReplayResult, later: ReplayResult) -> dict[str, Any]:
    """Compares a forecast with `later`, the result for real logs from after the switch. No rate is corrected."""
    rows = {}
    for name in filter(later["deviations"].__contains__, forecast["deviations"]):
        rates = forecast["deviations"][name]
        actual, predicted, naive = later["deviations"][name][LOGGED], rates[CANDIDATE], rates[LOGGED]
        if actual and predicted:
            rows[name] = {
                "forecast": predicted,
                "naive": naive,
                "actual": actual,
                "multiplicative_error": _error(predicted, actual),
                "naive_multiplicative_error": naive and _error(naive, actual),
            }
    medians = {}
    for key in ("multiplicative_error", "naive_multiplicative_error"):
        known = [row[key] for row in rows.values() if row[key]]
        medians[f"median_{key}"] = statistics.median(known) if known else None
    return {
        **{key: later[key] for key in ("conversations", "turns", "left_out", "problems", "unanswered", "stopped")},
        "incomplete": [name for name, part in (("forecast", forecast), ("back-test", later)) if part["stopped"]],
        "deviations": rows,
        **medians,
    }


def _error(forecast: Mapping[str, Any], actual: Mapping[str, Any]) -> float | None:
    """To leave out a forecast of nothing, where something came, would leave out the worst misses."""
    values = (rate["value"] or PER / 2 / rate["scored"] for rate in (forecast, actual))
    return multiplicative_error(*values) if forecast["hits"] or actual["hits"] else None


def read_result(path: Path) -> ReplayResult:
    try:
        result: ReplayResult = orjson.loads(path.read_bytes())
        version = result["version"]
    except FileNotFoundError as error:
        raise AgentlintError(f"{path}: there is no forecast to test; replay first, with the same --output") from error
    except (ValueError, LookupError, TypeError) as error:
        raise AgentlintError(f"{path}: is not the result of a replay") from error
    if version != VERSION:
        raise AgentlintError(newer_version(path, version))
    return result


def _realism(tally: ReplayTally) -> dict[str, Any]:
    sample = tally.sample()
    rates = {arm: rate_of(sample, tally.marks(arm, LOOKS_LIKE_A_TEST)) for arm in tally.arms}
    sources = sorted({source for source, _ in tally.discriminated})

    def wins(among: list[str]) -> dict[str, Any] | None:
        won, lost = (sum(tally.discriminated[source, outcome] for source in among) for outcome in (True, False))
        return _counted(won, won + lost, binomial(won, won + lost)) if won + lost else None

    return {
        "taken_for_an_evaluation": {
            arm: rate and _counted(rate.hits, rate.scored, rate.share) for arm, rate in rates.items()
        },
        "discriminator_win_rate": {"all": wins(sources), **{source: wins([source]) for source in sources}},
    }


def _rate(rate: Rate | None, error: KnownError | None) -> dict[str, Any] | None:
    if not rate:
        return None
    found = {**_counted(rate.hits, rate.scored, rate.share.scaled(PER)), "floor": float(rate.floor * PER)}
    if not error:
        return found
    floor = float(min(rate.floor / error.sensitivity.value, 1) * PER)
    return found | {
        "corrected": {"hits": rate.hits, **_interval(corrected(rate.share, error).scaled(PER)), "floor": floor}
    }


def _counted(hits: int, scored: int, share: Interval) -> dict[str, Any]:
    return {"hits": hits, "scored": scored, **_interval(share)}


def _interval(interval: Interval) -> dict[str, float | None]:
    return {name: float(number) if math.isfinite(number) else None for name, number in interval._asdict().items()}
