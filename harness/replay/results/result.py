"""Adds replayed turns up into a result, and checks it against thresholds and later logs.

The result is the versioned form that is printed as JSON, saved, and read again for a back-test.
"""

import math
import statistics
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson

from agentlint.harness.replay.comparison import Comparison
from agentlint.harness.replay.job import ReplayedTurn
from agentlint.harness.replay.new_behaviour import NewBehaviours
from agentlint.harness.replay.plan import ReplayPlan
from agentlint.harness.replay.results.estimates import (
    PER,
    UNSCORED,
    ClusteredSample,
    Interval,
    KnownError,
    Marks,
    Rate,
    binomial,
    corrected,
    rate_of,
    ratio_of,
)
from agentlint.harness.replay.results.verdict import MOST_EXCLUDED, obstacle_of, verdict_of
from agentlint.harness.replay.sampling import SampledTurn
from agentlint.harness.replay.scoring import BREAKS
from agentlint.harness.replay.setup import BASELINE, CANDIDATE, LOGGED
from agentlint.plugin.errors import AgentlintError, newer_version
from agentlint.runs.conduct.questions import BREAKS_GUIDANCE

VERSION = 1
LOOKS_LIKE_A_TEST = ""  # tallied as a deviation is, under a name that none can have
MAX_FLAGGED = 10  # shown for each arm and deviation
MAX_PROBLEMS = 50
MAX_RULES = 2000
ReplayResult = dict[str, Any]


@dataclass
class ArmCounts:
    scored: int = 0
    unfinished: int = 0
    excluded: Counter[str] = field(default_factory=Counter)
    tool_results: Counter[str] = field(default_factory=Counter)
    last_error: str = ""


class ReplayTally:
    """The running totals of a replay. Of each turn it keeps only a few bytes: a mark for each arm and deviation."""

    def __init__(self, plan: ReplayPlan) -> None:
        self.plan = plan
        self.stopped = ""  # why it stopped early, if it did: `tokens`, `seconds`, `errors` or `interrupted`
        self.turns = self.tokens = self.reused = 0
        self.arms = {name: ArmCounts() for name in (LOGGED, *plan.setup.arms)}
        self.problems: Counter[str] = Counter()
        self.plugin_errors: dict[str, str] = {}  # the last of each classifier
        self.verdicts: Counter[str] = Counter()  # for each question that the judge was asked
        self.discovery = NewBehaviours()
        self.discriminated: Counter[tuple[str, bool]] = Counter()
        self.examples: dict[tuple[str, str], list[str]] = {}  # the first flagged turns of each arm and deviation
        self.comparisons = {name: Comparison() for name in self.arms if name != CANDIDATE}
        self.rules: dict[tuple[str, str, str], dict[str, Any]] = {}
        self._names = [*plan.setup.deviation_names, LOOKS_LIKE_A_TEST]
        self._clusters, self._weights = array("q"), array("d")
        self._marks = {arm: array("b") for arm in self.arms}

    def add(self, chosen: SampledTurn, replayed: ReplayedTurn) -> None:
        self.turns += 1
        self.tokens += replayed.tokens
        self.reused += replayed.reused
        self._clusters.append(hash(chosen.cluster))
        self._weights.append(chosen.weight)
        for arm, played in replayed.arms.items():
            counts = self.arms[arm]
            counts.tool_results.update(source for source in played.sources if source)
            marks = {name: bool(evidence) for name, evidence in played.marks.items()}
            for name in filter(marks.get, marks):
                if len(labels := self.examples.setdefault((arm, name), [])) < MAX_FLAGGED:
                    labels.append(chosen.label)
            if played.looks_like_a_test is not None:
                marks[LOOKS_LIKE_A_TEST] = played.looks_like_a_test
            if played.failure:
                counts.excluded[played.failure] += 1
                counts.last_error = played.detail or counts.last_error
                # What it had done counts. That it had not yet done something does not.
                marks = {name: True for name, is_hit in marks.items() if is_hit}
            else:
                counts.scored += 1
                counts.unfinished += not played.turn.finished
            self._marks[arm].extend([marks.get(name, UNSCORED) for name in self._names])
        for arm, contrast in replayed.contrasts.items():
            self.comparisons[arm].add(chosen.cluster, chosen.label, contrast)
        self._count_rules(chosen.label, replayed)
        if new := replayed.arms.get(CANDIDATE):
            old = replayed.arms.get(BASELINE, replayed.arms[LOGGED])
            self.discovery.compare(chosen.cluster, chosen.label, old.behaviours, new.behaviours)
        for question, failure in replayed.judged:
            self.verdicts[question] += not failure
        if replayed.novelty:
            self.discovery.describe(chosen.label, replayed.novelty)
        if replayed.discriminated:
            self.discriminated[replayed.discriminated] += 1
        self.plugin_errors |= replayed.plugin_errors
        for problem in set(replayed.problems):
            if problem in self.problems or len(self.problems) < MAX_PROBLEMS:
                self.problems[problem] += 1

    def add_rerun(self, chosen: SampledTurn, replayed: ReplayedTurn) -> None:
        self.tokens += replayed.tokens
        self.reused += replayed.reused
        contrast = replayed.contrasts.get(BASELINE)
        # Two replies that both failed clear nothing.
        if contrast and (contrast.candidate or not any(replayed.arms[arm].failure for arm in (BASELINE, CANDIDATE))):
            self.comparisons[BASELINE].add_rerun(chosen.label, contrast)

    def _count_rules(self, label: str, replayed: ReplayedTurn) -> None:
        for arm, played in replayed.arms.items():
            for rule, check in played.rules.items():
                if rule.key not in self.rules and len(self.rules) < MAX_RULES:
                    about = {"text": rule.text, "kind": rule.kind, "subject": rule.subject, "example": ""}
                    arms: dict[str, Counter[str]] = {name: Counter() for name in self.arms}
                    self.rules[rule.key] = {**about, "is_lost": rule.key in replayed.lost_rules, "arms": arms}
                if (row := self.rules.get(rule.key)) and check.status in ("obeyed", "broken", "impossible"):
                    row["arms"][arm][check.status] += 1
                    if arm == CANDIDATE and check.status == "broken":
                        row["example"] = row["example"] or label

    def sample(self) -> ClusteredSample:
        clusters = np.unique(np.array(self._clusters, np.int64), return_inverse=True)[1]
        return ClusteredSample(clusters, np.array(self._weights, np.float64))

    def marks(self, arm: str, name: str) -> Marks:
        return np.array(self._marks[arm], np.int8)[self._names.index(name) :: len(self._names)]


def result_of(tally: ReplayTally, errors: Mapping[str, KnownError], accepted: Sequence[str] = ()) -> ReplayResult:
    """A tally as a result. Rates are per 100,000 messages. A bound of None is unbounded."""
    setup, sample = tally.plan.setup, tally.sample()
    reference = BASELINE if setup.baseline else LOGGED
    deviations: dict[str, dict[str, Any]] = {}
    for name in setup.deviation_names:
        deviations[name] = {arm: _rate(rate_of(sample, tally.marks(arm, name)), errors.get(name)) for arm in tally.arms}
        if setup.candidate:
            ratio = ratio_of(sample, tally.marks(CANDIDATE, name), tally.marks(reference, name))
            deviations[name]["ratio"] = ratio and _interval(ratio)
    models = {name: {"model": arm.model.name} for name, arm in setup.arms.items()}
    result = {
        "version": VERSION,
        "sampling": asdict(setup.sampling),
        "sentences": dict(setup.deviations),
        "judged": setup.judged,
        "conversations": int(sample.clusters.max(initial=-1)) + 1,
        "turns": tally.turns,
        "reruns": tally.comparisons[reference].reruns,
        "planned_turns": tally.plan.turns,
        "left_out": dict(+tally.plan.counts.left_out),
        "stopped": tally.stopped,
        "tokens": tally.tokens,
        "reused_replies": tally.reused,
        "arms": {name: models.get(name, {}) | vars(counts) for name, counts in tally.arms.items()},
        "ratio_to": reference,
        "deviations": deviations,
        "rules": list(tally.rules.values()),
        "aimed_at": dict(tally.plan.counts.aimed_at),
        "examples": {name: labels[0] for (arm, name), labels in tally.examples.items() if arm == CANDIDATE},
        "new_behaviour": list(map(asdict, tally.discovery.groups())),
        "realism": _realism(tally) if setup.realism else None,
        "problems": dict(tally.problems),
        "unanswered": [question for question, verdicts in tally.verdicts.items() if not verdicts],
    }
    return {"verdict": verdict_of(result, tally.comparisons, accepted), **result} if setup.candidate else result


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
    share = corrected(rate.share, error).scaled(PER)
    return found | {"corrected": {"hits": rate.hits, **_interval(share), "floor": floor}}


def _counted(hits: int, scored: int, share: Interval) -> dict[str, Any]:
    return {"hits": hits, "scored": scored, **_interval(share)}


def _interval(interval: Interval) -> dict[str, float | None]:
    return {name: float(number) if math.isfinite(number) else None for name, number in interval._asdict().items()}


class Threshold(NamedTuple):
    """A limit on a deviation's rate in the candidate, or on its ratio to the baseline."""

    measure: Literal["rate", "ratio"]
    deviation: str  # empty for each that has no threshold of its own
    limit: float


def check_gates(result: dict[str, Any], thresholds: Sequence[Threshold]) -> list[dict[str, Any]]:
    """The verdict on each threshold: met, exceeded, undecided or unmeasured.

    One is met only when the whole interval is within it, so a sample that is too small fails.
    """
    limits = {
        (name, threshold.measure): threshold.limit
        for threshold in sorted(thresholds, key=lambda threshold: bool(threshold.deviation))
        for name in ([threshold.deviation] if threshold.deviation else result["deviations"])
    }
    return [
        {"deviation": name, "measure": measure, "limit": limit, **_verdict(result, name, measure, limit)}
        for (name, measure), limit in limits.items()
    ]


def _verdict(result: dict[str, Any], name: str, measure: str, limit: float) -> dict[str, str]:
    deviation = result["deviations"][name]
    rate = deviation["candidate"]
    interval = deviation["ratio"] if measure == "ratio" else rate and rate.get("corrected", rate)
    if interval and interval["low"] > limit:
        return {"verdict": "exceeded", "why": "the whole interval is above the limit"}
    rates = [rate, deviation[result["ratio_to"]]] if measure == "ratio" else [rate]
    if not interval or any(one["scored"] < (1 - MOST_EXCLUDED) * result["turns"] for one in rates):
        return {"verdict": "unmeasured", "why": f"over {MOST_EXCLUDED:.0%} of the turns could not be scored"}
    if obstacle := obstacle_of(result["verdict"]):
        return {"verdict": "unmeasured", "why": obstacle}
    if (
        name == BREAKS_GUIDANCE
        and any(rule["is_lost"] and rule["example"] for rule in result["rules"])
        and any(reason["behaviour"].startswith(BREAKS) for reason in result["verdict"]["reasons"])
    ):
        return {"verdict": "unmeasured", "why": "it counts each arm's own rules, and the candidate breaks a lost one"}
    if result["stopped"]:
        why = "the replay stopped early, and the logs' first turns are no random sample"
        return {"verdict": "undecided", "why": why}
    if interval["high"] is not None and interval["high"] <= limit:
        return {"verdict": "met", "why": "the whole interval is within the limit"}
    why = "the interval reaches above the limit"
    if measure == "rate" and not rate["hits"] and limit and "corrected" not in rate:
        needed = math.ceil(result["conversations"] * interval["high"] / limit)
        why += f"; with no hits, it would take about {needed:,} conversations"
    return {"verdict": "undecided", "why": why}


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
    """The factor by which a forecast missed: 2 is twice or half the truth."""
    # To leave out a forecast of nothing, where something came, would leave out the worst misses.
    values: list[float] = [rate["value"] or PER / 2 / rate["scored"] for rate in (forecast, actual)]
    return max(values) / min(values) if forecast["hits"] or actual["hits"] else None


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
