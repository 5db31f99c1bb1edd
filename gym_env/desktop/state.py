"""An app's state is JSON. It is compared leaf by leaf, under dotted paths; a list is one leaf."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import permutations
from typing import Any

State = dict[str, Any]


def flatten(value: Any, path: str = "") -> dict[str, Any]:
    if not isinstance(value, Mapping):
        return {path: value}
    prefix = f"{path}." if path else ""
    return {leaf: item for key, branch in value.items() for leaf, item in flatten(branch, f"{prefix}{key}").items()}


def diff(before: State, after: State) -> dict[str, dict[str, Any]]:
    """`{path: {"old": ..., "new": ...}}` for each leaf that differs. A missing leaf counts as None."""
    old, new = flatten(before), flatten(after)
    return {path: {"old": old.get(path), "new": new.get(path)} for path in old | new if old.get(path) != new.get(path)}


@dataclass(frozen=True)
class Goal:
    """A reward of 1 if exactly this happened to the state, and otherwise 0.

    `changes` maps paths to their new values; None means removed. `adds` lists (collection, fields) for each new item,
    whatever key it gets; fields that it does not name are free. `ignore` holds patterns for paths that may change
    harmlessly. Any other difference is collateral damage.

    A value may be a compiled pattern or a predicate. Strings match regardless of white space at their ends.
    """

    changes: Mapping[str, Any] = field(default_factory=dict)
    adds: Sequence[tuple[str, Mapping[str, Any]]] = ()
    ignore: Sequence[str] = ()

    def __call__(self, initial: State, current: State) -> float:
        return float(not self.shortfalls(initial, current))

    def shortfalls(self, initial: State, current: State) -> list[str]:
        """Why the reward is 0."""
        leaves = flatten(current)
        wanted = flatten(self.changes)
        problems = [f"{path} is not as asked" for path, value in wanted.items() if not _holds(value, path, leaves)]
        accounted = [path for path, value in wanted.items() if value is None]
        for collection in dict.fromkeys(name for name, _ in self.adds):
            items = [flatten(fields) for name, fields in self.adds if name == collection]
            before = _items(initial, collection)
            added = {key: item for key, item in _items(current, collection).items() if key not in before}
            accounted += [f"{collection}.{key}" for key in added]
            if not _pair_off(items, [flatten(item) for item in added.values()]):
                problems.append(f"what was added to {collection} is not as asked")
        for path in diff(initial, current):
            expected = path in wanted or any(_within(path, branch) for branch in accounted)
            if not expected and not any(fnmatchcase(path, pattern) for pattern in self.ignore):
                problems.append(f"{path} should not have changed")
        return problems


def _within(path: str, branch: str) -> bool:
    return path == branch or path.startswith(f"{branch}.")


def _items(state: Any, collection: str) -> Mapping[str, Any]:
    for key in collection.split("."):
        state = state.get(key) if isinstance(state, Mapping) else None
    return state if isinstance(state, Mapping) else {}


def _pair_off(wanted: list[dict[str, Any]], found: list[dict[str, Any]]) -> bool:
    return len(wanted) == len(found) and any(
        all(
            _holds(value, path, item)
            for fields, item in zip(wanted, order, strict=True)
            for path, value in fields.items()
        )
        for order in permutations(found)
    )


def _holds(wanted: Any, path: str, leaves: Mapping[str, Any]) -> bool:
    if wanted is None:
        return not any(_within(leaf, path) and value is not None for leaf, value in leaves.items())
    return path in leaves and _matches(wanted, leaves[path])


def _matches(wanted: Any, found: Any) -> bool:
    if isinstance(wanted, re.Pattern):
        return isinstance(found, str) and bool(wanted.fullmatch(found.strip()))
    if callable(wanted):
        return bool(wanted(found))
    if isinstance(wanted, str) and isinstance(found, str):
        return wanted.strip() == found.strip()
    if isinstance(wanted, list) and isinstance(found, list):
        return len(wanted) == len(found) and all(map(_matches, wanted, found))
    return bool(wanted == found)
