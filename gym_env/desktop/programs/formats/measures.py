"""Comparing facts that hold measurements, which are right if they are near enough."""

from collections.abc import Iterator
from typing import Any

from agentlint.gym_env.desktop.programs.formats.common import Facts
from agentlint.gym_env.desktop.state import flatten


def is_near(wanted: Any, found: Any, slack: float) -> bool:
    """Floats may be off by `slack`. A list of records may be in any order."""
    if isinstance(wanted, float) and isinstance(found, int | float):
        return abs(wanted - found) <= slack
    if isinstance(wanted, dict) and isinstance(found, dict):
        return not any(mismatches(wanted, found, slack))
    if isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        if wanted and isinstance(wanted[0], dict):
            return None not in partners(wanted, found, slack)
        return all(is_near(one, other, slack) for one, other in zip(wanted, found, strict=True))
    return bool(wanted == found)


def partners(wanted: list[Facts], found: list[Facts], slack: float) -> list[int | None]:
    """For each wanted record, the index of a found one that is like it and not yet taken."""
    taken: list[int | None] = []
    for record in wanted:
        alike = (index for index, each in enumerate(found) if index not in taken and is_near(record, each, slack))
        taken.append(next(alike, None))
    return taken


def mismatches(wanted: Facts, found: Facts, slack: float) -> Iterator[str]:
    old, new = flatten(wanted), flatten(found)
    for path in old | new:
        if not is_near(old.get(path), new.get(path), slack):
            yield f"{path} is {new.get(path)!r:.200}, not {old.get(path)!r:.200}"
