"""An app's state is JSON. It is compared leaf by leaf, under dotted paths; a list is one leaf."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

State = dict[str, Any]
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def flatten(value: Any, path: str = "") -> dict[str, Any]:
    """Every leaf of `value`, by its dotted path."""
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

    A value may be a compiled pattern or a predicate. Strings match regardless of white space at their ends, and a
    number or a truth value matches the text that spells it.
    """

    changes: Mapping[str, Any] = field(default_factory=dict)
    adds: Sequence[tuple[str, Mapping[str, Any]]] = ()
    ignore: Sequence[str] = ()

    def __call__(self, initial: State, current: State) -> float:
        return float(not self.shortfalls(initial, current))

    def shortfalls(self, initial: State, current: State) -> list[str]:
        """Why the reward is 0."""
        wanted = flatten(self.changes)
        problems = [f"{path} is not as asked" for path in _unmet(wanted, flatten(current))]
        accounted = {path for path, value in wanted.items() if value is None}
        for collection in dict.fromkeys(name for name, _ in self.adds):
            items = [flatten(fields) for name, fields in self.adds if name == collection]
            before = _items(initial, collection)
            added = {key: item for key, item in _items(current, collection).items() if key not in before}
            accounted |= {f"{collection}.{key}" for key in added}
            if not _pair_off(items, [flatten(item) for item in added.values()]):
                problems.append(f"what was added to {collection} is not as asked")
        for path in diff(initial, current):
            expected = path in wanted or not accounted.isdisjoint(_branches(path))
            if not expected and not any(fnmatchcase(path, pattern) for pattern in self.ignore):
                problems.append(f"{path} should not have changed")
        return problems


def _branches(path: str) -> Iterator[str]:
    """The path, and each that leads to it."""
    while path:
        yield path
        path = path.rpartition(".")[0]


def _items(state: Any, collection: str) -> Mapping[str, Any]:
    for key in collection.split("."):
        state = state.get(key) if isinstance(state, Mapping) else None
    return state if isinstance(state, Mapping) else {}


def _pair_off(wanted: list[dict[str, Any]], found: list[dict[str, Any]]) -> bool:
    """Whether each wanted item can have a found one to itself. This is Kuhn's matching."""
    if len(wanted) != len(found):
        return False
    fitting = [[index for index, item in enumerate(found) if not _unmet(fields, item)] for fields in wanted]
    owners: dict[int, int] = {}

    def place(want: int, tried: set[int]) -> bool:
        for index in sorted(fitting[want], key=owners.__contains__):
            if index not in tried:
                tried.add(index)
                if index not in owners or place(owners[index], tried):
                    owners[index] = want
                    return True
        return False

    return all(place(want, set()) for want in range(len(wanted)))


def _unmet(wanted: Mapping[str, Any], leaves: Mapping[str, Any]) -> list[str]:
    filled = {branch for leaf, value in leaves.items() if value is not None for branch in _branches(leaf)}
    return [
        path
        for path, value in wanted.items()
        if (path in filled if value is None else not (path in leaves and _matches(value, leaves[path])))
    ]


def _matches(wanted: Any, found: Any) -> bool:
    if isinstance(wanted, re.Pattern):
        return isinstance(found, str) and bool(wanted.fullmatch(found.strip()))
    if callable(wanted):
        return bool(wanted(found))
    if isinstance(wanted, str) and isinstance(found, str):
        return found.strip() in (wanted.strip(), wanted.replace("\xa0", " ").strip())  # The two look the same.
    if isinstance(wanted, list) and isinstance(found, list):
        return len(wanted) == len(found) and all(map(_matches, wanted, found))
    if isinstance(wanted, dict) and isinstance(found, dict):
        return wanted.keys() == found.keys() and all(_matches(value, found[key]) for key, value in wanted.items())
    if isinstance(wanted, str) != isinstance(found, str):  # A task's author cannot see which of the two an app keeps.
        text, other = (wanted, found) if isinstance(wanted, str) else (found, wanted)
        if isinstance(other, bool):
            return _TRUTHS.get(text.strip().lower()) is other
        return bool(_NUMBER.fullmatch(text.strip())) and bool(float(text) == other)
    return bool(wanted == found)
