"""What an app holds and what its user can do: collections of items with typed fields, and named actions."""

import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from agentlint.gym_env.desktop.state import State

Item = dict[str, Any]
NUMERIC = ("number", "slider", "rating")
TYPES = ("text", "note", "date", "choice", "toggle", "tags", "link", "comments", "picture", *NUMERIC)


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    label: str
    options: tuple[str, ...] = ()  # of a choice or tags
    samples: tuple[str, ...] = ()  # of text, a note or comments
    min: int = 0  # for a date's samples, days from today
    max: int = 100
    step: int = 1
    unit: str = ""
    to: str = ""  # the collection whose keys a link holds
    readonly: bool = False
    default: Any = ""
    say: tuple[str, ...] = ()  # how to ask for a toggle on and off, with `{}` for the item

    @property
    def whole_number(self) -> str:
        """What a numeric field holds, in words."""
        if self.type == "number":
            return "a whole number"
        return f"a whole number from {self.min} to {self.max} in steps of {self.step}"

    def problem(self, value: Any, state: State) -> str:
        """Why the app cannot hold `value`, if it cannot."""
        match self.type:
            case "toggle":
                fits, wanted = isinstance(value, bool), "true or false"
            case "choice":
                fits, wanted = value in (*self.options, self.default), f"one of {', '.join(self.options)}"
            case "tags":
                fits = isinstance(value, list) and value == sorted(tag for tag in self.options if tag in value)
                wanted = f"a sorted list from {', '.join(self.options)}"
            case "link":
                fits, wanted = value in ("", *state.get(self.to, ())), f"a key of {self.to}"
            case "date":
                fits, wanted = value == "" or _is_date(value), "a date such as 2030-03-11"
            case "comments":
                fits, wanted = isinstance(value, list) and all(map(_is_comment, value)), "a list of {author, text}"
            case kind if kind in NUMERIC:
                fits = type(value) is int and (kind == "number" or value in range(self.min, self.max + 1, self.step))
                wanted = self.whole_number
            case _:
                fits, wanted = isinstance(value, str), "text"
        return "" if fits else f"must be {wanted}, not {value!r}"


@dataclass(frozen=True)
class Button:
    """An action on one item. `say` asks for it, with `{}` for the item."""

    label: str
    say: str
    set: Mapping[str, Any] = field(default_factory=dict)
    add_to: str = ""  # the collection that gets a copy of the fields that both have
    remove: bool = False
    when: Mapping[str, Any] = field(default_factory=dict)  # what the item must hold for the button to be offered
    # Amounts for number fields, its own or as `link.field`. Each is a number, or a field's name with or without `-`.
    add: Mapping[str, int | str] = field(default_factory=dict)

    @property
    def fields(self) -> list[str]:
        """The names of all that it changes, in any collection."""
        return [*self.set, *(path.rpartition(".")[2] for path in self.add)]

    @property
    def is_step(self) -> bool:
        """Whether it only takes an item from one state of a workflow to another."""
        return bool(self.when) and not (self.add_to or self.remove)

    def is_offered(self, item: Item) -> bool:
        return all(item[name] == value for name, value in self.when.items())


@dataclass(frozen=True)
class Collection:
    """A set of items with the same fields, and how the app shows them.

    The first field is the title, which no two items share. `harmless` keys change by merely using the app.
    """

    name: str
    item: str
    items: str
    label: str
    fields: Mapping[str, Field]
    layout: str = "table"
    icon: str = "grid"
    group: str = ""
    total: tuple[str, ...] = ()
    samples: tuple[Item, ...] = ()
    count: int = 0
    actions: tuple[Button, ...] = ()
    create: bool = True
    delete: bool = True
    harmless: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return next(iter(self.fields))

    def routes(self, item: Item) -> list[list[Button]]:
        """The shortest series of steps to each other state that a workflow can take `item` to."""
        found: list[tuple[Item, list[Button]]] = [(item, [])]
        for reached, route in found:  # It grows on the way, breadth first.
            for button in self.actions:
                after = reached | dict(button.set)
                if button.is_step and button.is_offered(reached) and all(after != seen for seen, _ in found):
                    found.append((after, [*route, button]))
        return [route for _, route in found[1:]]

    def blank(self, values: Mapping[str, Any]) -> Item:
        """A new item, with those of `values` that it has a field for."""
        return {name: deepcopy(values.get(name, part.default)) for name, part in self.fields.items()}


@dataclass(frozen=True)
class Schema:
    name: str
    title: str
    collections: Mapping[str, Collection]
    icon: str = "grid"
    colour: str = "#1a62d6"
    theme: str = "light"
    source: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)  # the description
    bystanders: tuple[str, ...] = ()  # other mappings in the state that its user can change, and no task does

    def perform(self, state: State, collection: str, key: str, button: Button) -> None:
        """Changes `state` as a click on `button` would, while its `add_to` holds no item of that title."""
        item = state[collection][key]
        if not button.is_offered(item):
            return
        for path, amount in button.add.items():
            link, _, name = path.rpartition(".")
            if owner := state[self.collections[collection].fields[link].to].get(item[link]) if link else item:
                owner[name] += amount if isinstance(amount, int) else _signed(item, amount)
        item.update(deepcopy(button.set))
        if button.add_to:
            add(state[button.add_to], self.collections[button.add_to].blank(item))
        if button.remove:
            del state[collection][key]

    def problems(self, state: State) -> list[str]:
        """What in `state` the app could not show."""
        found = []
        for name, collection in self.collections.items():
            items = state.get(name)
            if not isinstance(items, dict) or not all(isinstance(item, dict) for item in items.values()):
                return [f"{name} must map keys to items"]
            for key, item in items.items():
                for part in collection.fields.values():
                    if problem := part.problem(item[part.name], state) if part.name in item else "is missing":
                        found.append(f"{name}.{key}.{part.name} {problem}")
            titles = [str(item.get(collection.title, "")).strip() for item in items.values()]
            if not all(titles) or len(set(titles)) < len(titles):
                found.append(f"each of the {collection.items} needs a {collection.title} of its own")
        return found


def add(items: dict[str, Item], item: Item) -> None:
    """Adds an item, under the key that the apps would give it."""
    items[next(key for number in range(1, len(items) + 2) if (key := f"new{number}") not in items)] = item


def _signed(item: Item, name: str) -> int:
    return -int(item[name[1:]]) if name.startswith("-") else int(item[name])


def _is_date(value: Any) -> bool:
    try:
        return bool(re.fullmatch(r"[12]\d{3}-\d\d-\d\d", value) and date.fromisoformat(value))
    except (TypeError, ValueError):
        return False


def _is_comment(value: Any) -> bool:
    return isinstance(value, dict) and {key: type(text) for key, text in value.items()} == {"author": str, "text": str}
