"""An intent is a desktop task as data: which items, and what to do to them. It names them by title, never by key."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Condition:
    """A test of one field of an item, such as "is" or "above"."""

    test: str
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
    """The items that meet all the conditions, or any of them, perhaps cut down by rank."""

    conditions: tuple[Condition, ...] = ()
    any_of: bool = False
    rank: Rank | None = None


@dataclass(frozen=True)
class ItemEffect:
    """One change to an item, such as "set", "tag" or "delete"."""

    kind: str
    field: str = ""
    value: Any = None


@dataclass(frozen=True)
class IntentStep:
    """Effects on the items that a selector finds in the initial state. With no selector, they fill a new item."""

    collection: str
    selector: ItemSelector | None
    effects: tuple[ItemEffect, ...]


Intent = tuple[IntentStep, ...]
