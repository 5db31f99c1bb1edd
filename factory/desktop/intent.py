"""A desktop task as data: which items, and what to do to them. Items are named by title, never by key."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Condition:
    test: str
    field: str
    value: Any = None


@dataclass(frozen=True)
class Rank:
    """Keeps the items from `start` to `stop`, once sorted by `field`."""

    field: str
    descending: bool
    start: int
    stop: int


@dataclass(frozen=True)
class ItemSelector:
    conditions: tuple[Condition, ...] = ()
    any_of: bool = False
    rank: Rank | None = None


@dataclass(frozen=True)
class ItemEffect:
    kind: str
    field: str = ""
    value: Any = None


@dataclass(frozen=True)
class IntentStep:
    """Every step picks from the initial state. With no `pick`, the effects fill a new item."""

    collection: str
    pick: ItemSelector | None
    effects: tuple[ItemEffect, ...]


Intent = tuple[IntentStep, ...]
