"""One collection of a sample, from which the offline author draws fields and values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from agentlint.factory.parts import State
from agentlint.gym_env.desktop.hub.samples import draw, rows
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Collection, Field, Item, Schema

Option = TypeVar("Option")
_CURRENCIES = ("$", "€", "£", "¥", "₩")


class Unsuited(Exception):
    """This collection, or this sample of it, has no task of the wanted shape."""


@dataclass
class SampleTable:
    schema: Schema
    collection: Collection
    state: State
    random: Random
    used: set[str] = field(default_factory=set)  # A task never changes a field by which it picks.

    @property
    def items(self) -> list[Item]:
        return list(self.state[self.collection.name].values())

    def one(self, options: Sequence[Option]) -> Option:
        if not options:
            raise Unsuited
        return self.random.choice(options)

    def title(self) -> str:
        """Of an item that the task has not named yet."""
        titles = [item[self.collection.title] for item in self.items]
        title: str = self.one([title for title in titles if f'"{title}"' not in self.used])
        self.used.add(f'"{title}"')
        return title

    def named(self, title: str) -> str:
        return f'the {self.collection.item} "{title}"'

    def new_title(self) -> str:
        taken = {item[self.collection.title] for item in self.items}
        titles = [row[self.collection.title] for row in rows(self.collection)]
        free = [title for title in titles if title not in taken] or [f"{title} 2" for title in sorted(taken)]
        title: str = self.one([title for title in free if f'"{title}"' not in self.used])
        self.used.add(f'"{title}"')
        return title

    def field(self, *types: str, editable: bool = False) -> Field:
        parts = [part for part in self.collection.fields.values() if part.name not in self.used]
        parts = [part for part in parts if part.type in types and part.name != self.collection.title]
        part = self.one([part for part in parts if not (editable and part.readonly)])
        self.used.add(part.name)
        return part

    def seen(self, part: Field) -> Any:
        """A value that some item has."""
        return self.one([item[part.name] for item in self.items if item[part.name] not in ("", [])])

    def fresh(self, part: Field) -> Any:
        value = draw(part, self.state, self.random)
        return self.one([value] if value not in ("", []) else [])


def words(part: Field) -> str:
    label = part.label if part.label[1:2].isupper() else part.label[0].lower() + part.label[1:]
    return label.removeprefix("your ")


def spoken(part: Field, value: Any) -> str:
    if part.type == "rating":
        return f"{value} star{'s' * (value != 1)}"
    if part.type in NUMERIC:
        if part.unit in _CURRENCIES:
            return f"{part.unit}{value:,}"
        return f"{value:,}{' ' * part.unit[:1].isalpha()}{part.unit}"
    return str(value) if part.type == "date" else f'"{value}"'
