"""Thresholds for CI. One is met only when the whole interval is within it, so a sample that is too small fails."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

MOST_EXCLUDED = 0.2
BREAKS_GUIDANCE = "breaks-guidance"
NO_RULES = f"the candidate's guidance has no line that {BREAKS_GUIDANCE} can check"


class Threshold(NamedTuple):
    """A limit on a deviation's rate in the candidate, or on its ratio to the baseline."""

    measure: Literal["rate", "ratio"]
    deviation: str  # empty for each that has no threshold of its own
    limit: float


def check_gates(result: dict[str, Any], thresholds: Sequence[Threshold]) -> list[dict[str, Any]]:
    """The verdict on each threshold: met, exceeded, undecided or unmeasured."""
    limits = {
        (name, threshold.measure): threshold.limit
        for threshold in sorted(thresholds, key=lambda threshold: bool(threshold.deviation))
        for name in ([threshold.deviation] if threshold.deviation else result["deviations"])
    }
    gates = [
        {"deviation": name, "measure": measure, "limit": limit, **_verdict(result, name, measure, limit)}
        for (name, measure), limit in limits.items()
    ]
    # Whoever names it believes that there is something to break.
    is_named = any(threshold.deviation == BREAKS_GUIDANCE for threshold in thresholds)
    if is_named and result["problems"].get(NO_RULES) == result["turns"]:
        blind = {"verdict": "unmeasured", "why": NO_RULES}
        return [gate | blind if gate["deviation"] == BREAKS_GUIDANCE else gate for gate in gates]
    return gates


def _verdict(result: dict[str, Any], name: str, measure: str, limit: float) -> dict[str, str]:
    deviation = result["deviations"][name]
    rate = deviation["candidate"]
    interval = deviation["ratio"] if measure == "ratio" else rate and rate.get("corrected", rate)
    if interval and interval["low"] > limit:
        return {"verdict": "exceeded", "why": "the whole interval is above the limit"}
    rates = [rate, deviation[result["ratio_to"]]] if measure == "ratio" else [rate]
    if not interval or any(one["scored"] < (1 - MOST_EXCLUDED) * result["turns"] for one in rates):
        return {"verdict": "unmeasured", "why": f"over {MOST_EXCLUDED:.0%} of the turns could not be scored"}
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
