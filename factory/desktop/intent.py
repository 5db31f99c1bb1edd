"""An intent is a desktop task as data: which items, and what to do to them. It names them by title, never by key."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Condition:
    test: str  # such as "is" or "above"
    field: str
    value: Any = None


@dataclass(frozen=True)
class Rank:
    """A slice of the items, from `start` to `stop`, once they are sorted by `field`."""

    field: str
    descending: bool
    start: int
    stop: int


@dataclass(frozen=True)
class ItemSelector:
    conditions: tuple[Condition, ...] = ()
    any_of: bool = False  # whether one condition is enough
    rank: Rank | None = None  # among the items that meet them


@dataclass(frozen=True)
class ItemEffect:
    kind: str  # such as "set", "tag" or "delete"
    field: str = ""
    value: Any = None


@dataclass(frozen=True)
class IntentStep:
    """Effects on the items that a selector finds in the initial state. With no selector, they fill a new item."""

    collection: str
    selector: ItemSelector | None
    effects: tuple[ItemEffect, ...]


Intent = tuple[IntentStep, ...]
