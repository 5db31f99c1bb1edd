"""What an instruction can ask for. Each gives its effects, and a sentence with `WHOM` where the items go."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from agentlint.factory.desktop.intent import Condition, ItemEffect, ItemSelector, Rank
from agentlint.factory.domain import State
from agentlint.gym_env.desktop.hub.fiction import NOTES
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


def label_of(part: Field) -> str:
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


NounPhrase = tuple[ItemSelector, str]
Clause = tuple[Condition, str]
ORDERED = (*NUMERIC, "date")


def named(table: SampleTable) -> NounPhrase:
    title = table.title()
    return ItemSelector((Condition("is", table.collection.title, title),)), table.named(title)


def listed(table: SampleTable) -> NounPhrase:
    titles = [table.title() for _ in range(table.random.randint(2, 3))]
    conditions = tuple(Condition("is", table.collection.title, title) for title in titles)
    names = ", ".join(f'"{title}"' for title in titles[:-1])
    return ItemSelector(conditions, any_of=True), f'the {table.collection.items} {names} and "{titles[-1]}"'


def _choice(table: SampleTable) -> Clause:
    part = table.field("choice")
    value = table.seen(part)
    return Condition("is", part.name, value), f"whose {label_of(part)} is {spoken(part, value)}"


def _toggle(table: SampleTable) -> Clause:
    part = table.field("toggle")
    value = table.seen(part)
    return Condition("is", part.name, value), f'that has "{part.label}" {"on" if value else "off"}'


def _tagged(table: SampleTable) -> Clause:
    part = table.field("tags")
    tag = table.one(table.seen(part))
    return Condition("has", part.name, tag), f'whose {label_of(part)} include "{tag}"'


def _comparison(part: Field, is_above: bool) -> str:
    return [["below", "above"], ["before", "after"]][part.type == "date"][is_above]


def _threshold(table: SampleTable) -> Clause:
    # The bound is some item's own value, so the difference between "above" and "at least" is always tested.
    part, is_above = table.field(*ORDERED), table.one([True, False])
    value = table.seen(part)
    clause = f"whose {label_of(part)} is {_comparison(part, is_above)} {spoken(part, value)}"
    return Condition("above" if is_above else "below", part.name, value), clause


def _range(table: SampleTable) -> Clause:
    part = table.field(*ORDERED)
    first = table.seen(part)
    low, high = sorted([first, table.one([v for item in table.items if (v := item[part.name]) not in ("", first)])])
    clause = f"whose {label_of(part)} is from {spoken(part, low)} to {spoken(part, high)} inclusive"
    return Condition("between", part.name, (low, high)), clause


def _word(table: SampleTable) -> Clause:
    part = table.collection.fields[table.collection.title]
    word = table.one(re.findall(r"\w{4,}", table.seen(part)))
    titles = [item[part.name] for item in table.items]
    # Whether case counts, and whether it must be a whole word, is not said; so neither may make a difference.
    table.one([True] * all(word in re.findall(r"\w+", title) for title in titles if word.lower() in title.lower()))
    return Condition("mentions", part.name, word), f'whose {label_of(part)} contains "{word}"'


def _blank(table: SampleTable) -> Clause:
    part = table.field("tags", "comments", "date")
    return Condition("empty", part.name), f"that has no {label_of(part)}"


def _average(table: SampleTable) -> Clause:
    part = table.field(*NUMERIC)
    return Condition("above average", part.name), f"whose {label_of(part)} is above the average of all"


def _peer(table: SampleTable) -> Clause:
    part, title = table.field("choice", "link"), table.title()
    clause = f'that has the same {label_of(part)} as "{title}" (but not that one itself)'
    return Condition("is item", part.name, title), clause


def _beyond(table: SampleTable) -> Clause:
    part, is_above, title = table.field(*ORDERED), table.one([True, False]), table.title()
    table.one([item for item in table.items if item[table.collection.title] == title and item[part.name] != ""])
    clause = f'whose {label_of(part)} is {_comparison(part, is_above)} that of "{title}"'
    return Condition("above item" if is_above else "below item", part.name, title), clause


def _join(table: SampleTable) -> Clause:
    link = table.field("link")
    other = SampleTable(table.schema, table.schema.collections[link.to], table.state, table.random)
    part = other.field("choice")
    value = other.seen(part)
    clause = f"whose {label_of(link)} has the {label_of(part)} {spoken(part, value)} (see {other.collection.label})"
    return Condition("linked", link.name, (part.name, value)), clause


def simple(table: SampleTable) -> Clause:
    return table.one([_choice, _choice, _toggle, _tagged, _threshold])(table)


def _every(*makers: Callable[[SampleTable], Clause], any_of: bool = False) -> Callable[[SampleTable], NounPhrase]:
    def pick(table: SampleTable) -> NounPhrase:
        conditions, clauses = zip(*(make(table) for make in makers), strict=True)
        joined = (" or " if any_of else " and ").join(clauses)
        return ItemSelector(conditions, any_of), f"every {table.collection.item} {joined}"

    return pick


def _all_but(table: SampleTable) -> NounPhrase:
    condition, clause = _choice(table)
    members = [item for item in table.items if item[condition.field] == condition.value]
    title = table.one(members)[table.collection.title]
    exception = Condition("is not", table.collection.title, title)
    return ItemSelector((condition, exception)), f'every {table.collection.item} {clause}, except "{title}"'


def _ranked(start: int, stop: int, *, is_within: bool = False) -> Callable[[SampleTable], NounPhrase]:
    def pick(table: SampleTable) -> NounPhrase:
        part, descending, collection = table.field(*ORDERED), table.one([True, False]), table.collection
        end = [["lowest", "highest"], ["earliest", "latest"]][part.type == "date"][descending]
        noun = f"three {collection.items}" if stop - start > 1 else collection.item
        phrase = f"the {noun} with the {'second-' * start}{end} {label_of(part)}"
        rank = Rank(part.name, descending, start, stop)
        if not is_within:
            return ItemSelector(rank=rank), phrase
        condition, clause = _choice(table)
        return ItemSelector((condition,), rank=rank), f"{phrase} among those {clause}"

    return pick


SINGLE = {
    "named": named,
    "extreme": _ranked(0, 1),
    "runner-up": _ranked(1, 2),
    "best-in-group": _ranked(0, 1, is_within=True),
}
SEVERAL = {
    "listed": listed,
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
    "both": _every(simple, simple),
    "either": _every(simple, simple, any_of=True),
    "all-but-one": _all_but,
    "top-three": _ranked(0, 3),
}
SELECTORS = SINGLE | SEVERAL


WHOM = "\0"
Sentence = tuple[tuple[ItemEffect, ...], str]
SETTABLE = ("choice", "link", "date", "text", "note", *NUMERIC)


def setting(table: SampleTable, part: Field) -> tuple[ItemEffect, str]:
    """A new value for the field, and how to say it."""
    value = table.fresh(part)
    if part.type != "link":
        return ItemEffect("set", part.name, value), spoken(part, value)
    title = table.state[part.to][value][table.schema.collections[part.to].title]
    return ItemEffect("link", part.name, title), f'"{title}"'


def _for(clause: str, *effects: ItemEffect) -> Sentence:
    return effects, f"For {WHOM}, {clause}"


def _set(*kinds: tuple[str, ...]) -> Callable[[SampleTable], Sentence]:
    def ask(table: SampleTable) -> Sentence:
        parts = [table.field(*types, editable=True) for types in kinds]
        effects, values = zip(*(setting(table, part) for part in parts), strict=True)
        clauses = [f"the {label_of(part)} to {value}" for part, value in zip(parts, values, strict=True)]
        return _for(f"set {' and '.join(clauses)}", *effects)

    return ask


def _switch(table: SampleTable) -> Sentence:
    part, is_on = table.field("toggle", editable=True), table.one([True, True, False])
    effect = ItemEffect("set", part.name, is_on)
    if part.say:
        return (effect,), part.say[not is_on].replace("{}", WHOM)
    return _for(f'turn "{part.label}" {"on" if is_on else "off"}', effect)


def _tag(table: SampleTable) -> Sentence:
    part = table.field("tags", editable=True)
    tag = table.one(part.options)
    return _for(f'add "{tag}" to the {label_of(part)}', ItemEffect("tag", part.name, tag))


def _untag(table: SampleTable) -> Sentence:
    part = table.field("tags", editable=True)
    tag = table.one(table.seen(part))
    return _for(f'remove "{tag}" from the {label_of(part)}', ItemEffect("untag", part.name, tag))


def _clear(table: SampleTable) -> Sentence:
    part = table.field("tags", "date", "note", editable=True)
    return _for(f"clear the {label_of(part)}", ItemEffect("set", part.name, [] if part.type == "tags" else ""))


def _adjust(table: SampleTable) -> Sentence:
    part, sign = table.field(*NUMERIC, editable=True), table.one([1, -1])
    amount = part.step * table.random.randint(1, 3)
    by = f"{amount} percentage points" if part.unit == "%" else spoken(part, amount)
    clause = f"{'raise' if sign > 0 else 'lower'} the {label_of(part)} by {by}"
    return _for(clause, ItemEffect("increase", part.name, sign * amount))


def _double(table: SampleTable) -> Sentence:
    part = table.field("number", editable=True)
    return _for(f"double the {label_of(part)}", ItemEffect("multiply", part.name, 2))


def _postpone(table: SampleTable) -> Sentence:
    part, days = table.field("date", editable=True), table.one([-7, -2, 2, 3, 7, 14])
    clause = f"move the {label_of(part)} {abs(days)} days {'later' if days > 0 else 'earlier'}"
    return _for(clause, ItemEffect("postpone", part.name, days))


def _append(table: SampleTable) -> Sentence:
    title = table.collection.fields[table.collection.title]
    part, word = table.one([title] * (not title.readonly)), table.one(["(old)", "(checked)", "(v2)", "(보류)"])
    return _for(f'add a space and "{word}" at the end of the {label_of(part)}', ItemEffect("append", part.name, word))


def _comment(table: SampleTable) -> Sentence:
    part = table.field("comments", editable=True)
    text = table.one(part.samples or NOTES)
    return _for(f'post "{text}" under {part.label}', ItemEffect("comment", part.name, text))


def _copy(table: SampleTable) -> Sentence:
    part, title = table.field(*SETTABLE, editable=True), table.title()
    return _for(f'make the {label_of(part)} the same as that of "{title}"', ItemEffect("copy", part.name, title))


def _delete(table: SampleTable) -> Sentence:
    links = [part.to for other in table.schema.collections.values() for part in other.fields.values()]
    table.one([True] * (table.collection.delete and table.collection.name not in links))
    return (ItemEffect("delete"),), f"Delete {WHOM}"


def _button(is_copying: bool) -> Callable[[SampleTable], Sentence]:
    def ask(table: SampleTable) -> Sentence:
        buttons = [button for button in table.collection.actions if bool(button.add_to) == is_copying]
        button = table.one([button for button in buttons if not table.used & button.set.keys()])
        table.used |= button.set.keys()
        return (ItemEffect("press", value=button.label),), button.say.replace("{}", WHOM)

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
