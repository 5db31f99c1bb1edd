"""Comparing facts that hold measurements, which are right if they are near enough."""

from collections.abc import Iterator
from typing import Any, TypeGuard

from agentlint.gym_env.desktop.programs.formats.common import Facts
from agentlint.gym_env.desktop.state import flatten

_CONTEXT = 60  # characters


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
        if not is_near(right := old.get(path), ours := new.get(path), slack):
            if _are_records(right) and _are_records(ours) and len(right) == len(ours):
                yield from _odd_records(path, right, ours, slack)
            elif _are_records(right) and _are_records(ours):
                yield f"{path} has {len(ours)}, not {len(right)}"
            else:
                yield contrast(path, right, ours)


def contrast(path: str, wanted: Any, found: Any) -> str:
    """A reason, with long values cut to where they begin to differ."""
    texts = repr(found), repr(wanted)
    alike = next((index for index, (one, other) in enumerate(zip(*texts, strict=False)) if one != other), 0)
    start = max(0, alike - _CONTEXT)
    ours, right = (f"{'...' * bool(start)}{text[start:]:.200}" for text in texts)
    return f"{path} is {ours}, not {right}"


def _are_records(value: Any) -> TypeGuard[list[Facts]]:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _odd_records(path: str, wanted: list[Facts], found: list[Facts], slack: float) -> Iterator[str]:
    """How the records that have no partner differ from those that are left."""
    taken = partners(wanted, found, slack)
    missing = (record for record, partner in zip(wanted, taken, strict=True) if partner is None)
    for record, index in zip(missing, (index for index in range(len(found)) if index not in taken), strict=True):
        yield from (f"{path}.{index}.{fault}" for fault in mismatches(record, found[index], slack))
