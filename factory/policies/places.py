"""Reads and changes an app's state by place: the keys that lead to a value."""

from collections.abc import Mapping
from typing import Any

from agentlint.factory.domain import State

Place = tuple[str, ...]


def leaves(value: Any, place: Place = ()) -> dict[Place, Any]:
    if not isinstance(value, Mapping):
        return {place: value}
    return {there: leaf for key, branch in value.items() for there, leaf in leaves(branch, (*place, key)).items()}


def differences(one: State, other: State) -> list[Place]:
    old, new = leaves(one), leaves(other)
    return [place for place in old | new if old.get(place) != new.get(place)]


def at(state: Any, place: Place) -> Any:
    for key in place:
        state = state.get(key) if isinstance(state, Mapping) else None
    return state


def put(state: Any, place: Place, value: Any) -> Any:
    """A copy with `value` at the place, which shares the rest. None removes."""
    branch = dict(state) if isinstance(state, Mapping) else {}
    branch[place[0]] = put(branch.get(place[0]), place[1:], value) if place[1:] else value
    if branch[place[0]] is None:
        del branch[place[0]]
    return branch
