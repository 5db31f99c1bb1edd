"""The offline author's phrases, each paired with its meaning as data.

`SELECTORS` say which items an instruction means, and `EFFECTS` say what to do to them.
"""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

from agentlint.factory.desktop.intent import Condition, ItemEffect, ItemSelector, Rank
from agentlint.factory.domain import State
from agentlint.gym_env.desktop.hub.samples import NOTES, draw, rows
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Collection, Field, Item, Schema

Option = TypeVar("Option")
NounPhrase = tuple[ItemSelector, str]
Clause = tuple[Condition, str]
Sentence = tuple[tuple[ItemEffect, ...], str]  # with `ITEMS` where the noun phrase goes
ITEMS = "\0"
ORDERED = (*NUMERIC, "date")
SETTABLE = ("choice", "link", "date", "text", "note", *NUMERIC)
_CURRENCIES = ("$", "€", "£", "¥", "₩")


class Unsuited(Exception):
    """This collection, or this sample of it, does not suit the template."""


class SampleTable:
    """One collection of a sample, from which the author draws. A draw with nothing to choose from is `Unsuited`."""

    def __init__(self, schema: Schema, collection: Collection, state: State, random: Random) -> None:
        self.schema, self.collection, self.state, self.random = schema, collection, state, random
        self.items: list[Item] = list(state[collection.name].values())
        self.title_field = collection.fields[collection.title]
        self.titles: list[str] = [item[collection.title] for item in self.items]
        self.used: set[str] = set()  # fields and quoted titles: a task never changes a field by which it selects

    def one(self, options: Sequence[Option]) -> Option:
        if not options:
            raise Unsuited
        return self.random.choice(options)

    def require(self, condition: bool) -> None:
        self.one([True] if condition else [])  # It takes a draw, and a seed's tasks depend on every draw.

    def title(self, among: Sequence[str] = ()) -> str:
        """A title that the task has not named yet: by default, an item's."""
        title = self.one([title for title in among or self.titles if f'"{title}"' not in self.used])
        self.used.add(f'"{title}"')
        return title

    def new_title(self) -> str:
        titles = [row[self.collection.title] for row in rows(self.collection)]
        free = [title for title in titles if title not in self.titles]
        return self.title(free or [f"{title} 2" for title in sorted(set(self.titles))])

    def is_titled(self, title: str) -> Condition:
        return Condition("is", self.collection.title, title)

    def with_title(self, title: str) -> list[Item]:
        return [item for item in self.items if item[self.collection.title] == title]

    def named(self, title: str) -> str:
        return f'the {self.collection.item} "{title}"'

    def field(self, *types: str, editable: bool = False) -> Field:
        fields = [field for field in self.collection.fields.values() if field.name not in self.used]
        fields = [field for field in fields if field.type in types and field.name != self.collection.title]
        field = self.one([field for field in fields if not (editable and field.readonly)])
        self.used.add(field.name)
        return field

    def seen(self, field: Field) -> Any:
        """A value that some item has."""
        return self.one([item[field.name] for item in self.items if item[field.name] not in ("", [])])

    def fresh(self, field: Field) -> Any:
        value = draw(field, self.state, self.random)
        return self.one([value] if value not in ("", []) else [])


def label_of(field: Field) -> str:
    """A field's label as it reads inside a sentence."""
    label = field.label if field.label[1:2].isupper() else field.label[0].lower() + field.label[1:]
    return label.removeprefix("your ")


def spoken(field: Field, value: Any) -> str:
    """A value as an instruction writes it."""
    if field.type == "rating":
        return "1 star" if value == 1 else f"{value} stars"
    if field.type in NUMERIC:
        if field.unit in _CURRENCIES:
            return f"{field.unit}{value:,}"
        return f"{value:,} {field.unit}" if field.unit[:1].isalpha() else f"{value:,}{field.unit}"
    return str(value) if field.type == "date" else f'"{value}"'


def _named(table: SampleTable) -> NounPhrase:
    title = table.title()
    return ItemSelector((table.is_titled(title),)), table.named(title)


def _listed(table: SampleTable) -> NounPhrase:
    titles = [table.title() for _ in range(table.random.randint(2, 3))]
    conditions = tuple(map(table.is_titled, titles))
    names = ", ".join(f'"{title}"' for title in titles[:-1])
    return ItemSelector(conditions, any_of=True), f'the {table.collection.items} {names} and "{titles[-1]}"'


def _choice(table: SampleTable) -> Clause:
    field = table.field("choice")
    value = table.seen(field)
    return Condition("is", field.name, value), f"whose {label_of(field)} is {spoken(field, value)}"


def _toggle(table: SampleTable) -> Clause:
    field = table.field("toggle")
    value = table.seen(field)
    return Condition("is", field.name, value), f'that has "{field.label}" {"on" if value else "off"}'


def _tagged(table: SampleTable) -> Clause:
    field = table.field("tags")
    tag = table.one(table.seen(field))
    return Condition("has", field.name, tag), f'whose {label_of(field)} include "{tag}"'


def _comparison(field: Field, is_above: bool) -> str:
    below, above = ("before", "after") if field.type == "date" else ("below", "above")
    return above if is_above else below


def _threshold(table: SampleTable) -> Clause:
    # The bound is some item's own value, so the difference between "above" and "at least" is always tested.
    field, is_above = table.field(*ORDERED), table.one([True, False])
    value = table.seen(field)
    clause = f"whose {label_of(field)} is {_comparison(field, is_above)} {spoken(field, value)}"
    return Condition("above" if is_above else "below", field.name, value), clause


def _range(table: SampleTable) -> Clause:
    field = table.field(*ORDERED)
    first = table.seen(field)
    low, high = sorted([first, table.one([v for item in table.items if (v := item[field.name]) not in ("", first)])])
    clause = f"whose {label_of(field)} is from {spoken(field, low)} to {spoken(field, high)} inclusive"
    return Condition("between", field.name, (low, high)), clause


def _word(table: SampleTable) -> Clause:
    field = table.title_field
    word = table.one(re.findall(r"\w{4,}", table.seen(field)))
    # Whether case counts, and whether it must be a whole word, is not said; so neither may make a difference.
    table.require(all(word in re.findall(r"\w+", title) for title in table.titles if word.lower() in title.lower()))
    return Condition("mentions", field.name, word), f'whose {label_of(field)} contains "{word}"'


def _blank(table: SampleTable) -> Clause:
    field = table.field("tags", "comments", "date")
    return Condition("empty", field.name), f"that has no {label_of(field)}"


def _average(table: SampleTable) -> Clause:
    field = table.field(*NUMERIC)
    return Condition("above average", field.name), f"whose {label_of(field)} is above the average of all"


def _peer(table: SampleTable) -> Clause:
    field, title = table.field("choice", "link"), table.title()
    clause = f'that has the same {label_of(field)} as "{title}" (but not that one itself)'
    return Condition("is item", field.name, title), clause


def _beyond(table: SampleTable) -> Clause:
    field, is_above, title = table.field(*ORDERED), table.one([True, False]), table.title()
    table.one([item for item in table.with_title(title) if item[field.name] != ""])
    clause = f'whose {label_of(field)} is {_comparison(field, is_above)} that of "{title}"'
    return Condition("above item" if is_above else "below item", field.name, title), clause


def _join(table: SampleTable) -> Clause:
    link = table.field("link")
    other = SampleTable(table.schema, table.schema.collections[link.to], table.state, table.random)
    field = other.field("choice")
    value = other.seen(field)
    clause = f"whose {label_of(link)} has the {label_of(field)} {spoken(field, value)} (see {other.collection.label})"
    return Condition("linked", link.name, (field.name, value)), clause


def _simple(table: SampleTable) -> Clause:
    return table.one([_choice, _choice, _toggle, _tagged, _threshold])(table)


def _every(*makers: Callable[[SampleTable], Clause], any_of: bool = False) -> Callable[[SampleTable], NounPhrase]:
    def select(table: SampleTable) -> NounPhrase:
        conditions, clauses = zip(*(make(table) for make in makers), strict=True)
        joined = (" or " if any_of else " and ").join(clauses)
        return ItemSelector(conditions, any_of), f"every {table.collection.item} {joined}"

    return select


def _all_but(table: SampleTable) -> NounPhrase:
    condition, clause = _choice(table)
    members = [item for item in table.items if item[condition.field] == condition.value]
    title = table.one(members)[table.collection.title]
    exception = Condition("is not", table.collection.title, title)
    return ItemSelector((condition, exception)), f'every {table.collection.item} {clause}, except "{title}"'


def _ranked(start: int, stop: int, *, is_within: bool = False) -> Callable[[SampleTable], NounPhrase]:
    def select(table: SampleTable) -> NounPhrase:
        field, descending, collection = table.field(*ORDERED), table.one([True, False]), table.collection
        low, high = ("earliest", "latest") if field.type == "date" else ("lowest", "highest")
        noun = f"three {collection.items}" if stop - start > 1 else collection.item
        phrase = f"the {noun} with the {'second-' if start else ''}{high if descending else low} {label_of(field)}"
        rank = Rank(field.name, descending, start, stop)
        if not is_within:
            return ItemSelector(rank=rank), phrase
        condition, clause = _choice(table)
        return ItemSelector((condition,), rank=rank), f"{phrase} among those {clause}"

    return select


SINGLE = {
    "named": _named,
    "extreme": _ranked(0, 1),
    "runner-up": _ranked(1, 2),
    "best-in-group": _ranked(0, 1, is_within=True),
}
SEVERAL = {
    "listed": _listed,
    "by-choice": _every(_choice),
    "by-switch": _every(_toggle),
    "by-tag": _every(_tagged),
    "threshold": _every(_threshold),
    "in-range": _every(_range),
    "by-word": _every(_word),
    "with-blank": _every(_blank),
    "above-average": _every(_average),
    "peers": _every(_peer),
    "beyond-another": _every(_beyond),
    "through-link": _every(_join),
    "both": _every(_simple, _simple),
    "either": _every(_simple, _simple, any_of=True),
    "all-but-one": _all_but,
    "top-three": _ranked(0, 3),
}
SELECTORS = SINGLE | SEVERAL


def setting(table: SampleTable, field: Field) -> tuple[ItemEffect, str]:
    """A new value for the field, and how to say it."""
    value = table.fresh(field)
    if field.type != "link":
        return ItemEffect("set", field.name, value), spoken(field, value)
    title = table.state[field.to][value][table.schema.collections[field.to].title]
    return ItemEffect("link", field.name, title), f'"{title}"'


def _for(clause: str, *effects: ItemEffect) -> Sentence:
    return effects, f"For {ITEMS}, {clause}"


def _set(*kinds: tuple[str, ...]) -> Callable[[SampleTable], Sentence]:
    def ask(table: SampleTable) -> Sentence:
        fields = [table.field(*types, editable=True) for types in kinds]
        effects, values = zip(*(setting(table, field) for field in fields), strict=True)
        clauses = [f"the {label_of(field)} to {value}" for field, value in zip(fields, values, strict=True)]
        return _for(f"set {' and '.join(clauses)}", *effects)

    return ask


def _switch(table: SampleTable) -> Sentence:
    field, is_on = table.field("toggle", editable=True), table.one([True, True, False])
    effect = ItemEffect("set", field.name, is_on)
    if field.say:
        return (effect,), field.say[0 if is_on else 1].replace("{}", ITEMS)
    return _for(f'turn "{field.label}" {"on" if is_on else "off"}', effect)


def _tag(table: SampleTable) -> Sentence:
    field = table.field("tags", editable=True)
    tag = table.one(field.options)
    return _for(f'add "{tag}" to the {label_of(field)}', ItemEffect("tag", field.name, tag))


def _untag(table: SampleTable) -> Sentence:
    field = table.field("tags", editable=True)
    tag = table.one(table.seen(field))
    return _for(f'remove "{tag}" from the {label_of(field)}', ItemEffect("untag", field.name, tag))


def _clear(table: SampleTable) -> Sentence:
    field = table.field("tags", "date", "note", editable=True)
    return _for(f"clear the {label_of(field)}", ItemEffect("set", field.name, [] if field.type == "tags" else ""))


def _adjust(table: SampleTable) -> Sentence:
    field, sign = table.field(*NUMERIC, editable=True), table.one([1, -1])
    amount = field.step * table.random.randint(1, 3)
    by = f"{amount} percentage points" if field.unit == "%" else spoken(field, amount)
    clause = f"{'raise' if sign > 0 else 'lower'} the {label_of(field)} by {by}"
    return _for(clause, ItemEffect("increase", field.name, sign * amount))


def _double(table: SampleTable) -> Sentence:
    field = table.field("number", editable=True)
    return _for(f"double the {label_of(field)}", ItemEffect("multiply", field.name, 2))


def _postpone(table: SampleTable) -> Sentence:
    field, days = table.field("date", editable=True), table.one([-7, -2, 2, 3, 7, 14])
    clause = f"move the {label_of(field)} {abs(days)} days {'later' if days > 0 else 'earlier'}"
    return _for(clause, ItemEffect("postpone", field.name, days))


def _append(table: SampleTable) -> Sentence:
    field = table.title_field
    table.require(not field.readonly)
    word = table.one(["(old)", "(checked)", "(v2)", "(보류)"])
    return _for(f'add a space and "{word}" at the end of the {label_of(field)}', ItemEffect("append", field.name, word))


def _comment(table: SampleTable) -> Sentence:
    field = table.field("comments", editable=True)
    text = table.one(field.samples or NOTES)
    return _for(f'post "{text}" under {field.label}', ItemEffect("comment", field.name, text))


def _copy(table: SampleTable) -> Sentence:
    field, title = table.field(*SETTABLE, editable=True), table.title()
    return _for(f'make the {label_of(field)} the same as that of "{title}"', ItemEffect("copy", field.name, title))


def _delete(table: SampleTable) -> Sentence:
    links = [field.to for other in table.schema.collections.values() for field in other.fields.values()]
    table.require(table.collection.delete and table.collection.name not in links)
    return (ItemEffect("delete"),), f"Delete {ITEMS}"


def _button(is_copying: bool) -> Callable[[SampleTable], Sentence]:
    def ask(table: SampleTable) -> Sentence:
        buttons = [button for button in table.collection.actions if bool(button.add_to) == is_copying]
        button = table.one([button for button in buttons if not table.used & button.set.keys()])
        table.used |= button.set.keys()
        return (ItemEffect("press", value=button.label),), button.say.replace("{}", ITEMS)

    return ask


EFFECTS = {
    "choose": _set(("choice",)),
    "relink": _set(("link",)),
    "enter-number": _set(NUMERIC),
    "enter-date": _set(("date",)),
    "enter-text": _set(("text", "note")),
    "two-fields": _set(SETTABLE, SETTABLE),
    "switch": _switch,
    "tag": _tag,
    "untag": _untag,
    "clear": _clear,
    "adjust": _adjust,
    "double": _double,
    "postpone": _postpone,
    "append": _append,
    "comment": _comment,
    "copy-from": _copy,
    "delete": _delete,
    "act": _button(is_copying=False),
    "transfer": _button(is_copying=True),
}
