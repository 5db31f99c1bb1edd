"""The ways in which an instruction can say which items it means. Each gives a pick and its noun phrase."""

import re
from collections.abc import Callable

from agentlint.factory.desktop.intent import Condition, Pick, Rank
from agentlint.factory.desktop.table import SampleTable, spoken, words
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Field

Picked = tuple[Pick, str]
Clause = tuple[Condition, str]
ORDERED = (*NUMERIC, "date")


def named(table: SampleTable) -> Picked:
    title = table.title()
    return Pick((Condition("is", table.collection.title, title),)), table.named(title)


def listed(table: SampleTable) -> Picked:
    titles = [table.title() for _ in range(table.random.randint(2, 3))]
    conditions = tuple(Condition("is", table.collection.title, title) for title in titles)
    names = ", ".join(f'"{title}"' for title in titles[:-1])
    return Pick(conditions, any_of=True), f'the {table.collection.items} {names} and "{titles[-1]}"'


def _choice(table: SampleTable) -> Clause:
    part = table.field("choice")
    value = table.seen(part)
    return Condition("is", part.name, value), f"whose {words(part)} is {spoken(part, value)}"


def _toggle(table: SampleTable) -> Clause:
    part = table.field("toggle")
    value = table.seen(part)
    return Condition("is", part.name, value), f'that has "{part.label}" {"on" if value else "off"}'


def _tag(table: SampleTable) -> Clause:
    part = table.field("tags")
    tag = table.one(table.seen(part))
    return Condition("has", part.name, tag), f'whose {words(part)} include "{tag}"'


def _comparison(part: Field, is_above: bool) -> str:
    return [["below", "above"], ["before", "after"]][part.type == "date"][is_above]


def _threshold(table: SampleTable) -> Clause:
    # The bound is some item's own value, so the difference between "above" and "at least" is always tested.
    part, is_above = table.field(*ORDERED), table.one([True, False])
    value = table.seen(part)
    clause = f"whose {words(part)} is {_comparison(part, is_above)} {spoken(part, value)}"
    return Condition("above" if is_above else "below", part.name, value), clause


def _range(table: SampleTable) -> Clause:
    part = table.field(*ORDERED)
    first = table.seen(part)
    low, high = sorted([first, table.one([v for item in table.items if (v := item[part.name]) not in ("", first)])])
    clause = f"whose {words(part)} is from {spoken(part, low)} to {spoken(part, high)} inclusive"
    return Condition("between", part.name, (low, high)), clause


def _word(table: SampleTable) -> Clause:
    part = table.collection.fields[table.collection.title]
    word = table.one(re.findall(r"\w{4,}", table.seen(part)))
    titles = [item[part.name] for item in table.items]
    # Whether case counts, and whether it must be a whole word, is not said; so neither may make a difference.
    table.one([True] * all(word in re.findall(r"\w+", title) for title in titles if word.lower() in title.lower()))
    return Condition("mentions", part.name, word), f'whose {words(part)} contains "{word}"'


def _blank(table: SampleTable) -> Clause:
    part = table.field("tags", "comments", "date")
    return Condition("empty", part.name), f"that has no {words(part)}"


def _average(table: SampleTable) -> Clause:
    part = table.field(*NUMERIC)
    return Condition("above average", part.name), f"whose {words(part)} is above the average of all"


def _peer(table: SampleTable) -> Clause:
    part, title = table.field("choice", "link"), table.title()
    clause = f'that has the same {words(part)} as "{title}" (but not that one itself)'
    return Condition("is item", part.name, title), clause


def _beyond(table: SampleTable) -> Clause:
    part, is_above, title = table.field(*ORDERED), table.one([True, False]), table.title()
    table.one([item for item in table.items if item[table.collection.title] == title and item[part.name] != ""])
    clause = f'whose {words(part)} is {_comparison(part, is_above)} that of "{title}"'
    return Condition("above item" if is_above else "below item", part.name, title), clause


def _join(table: SampleTable) -> Clause:
    link = table.field("link")
    other = SampleTable(table.schema, table.schema.collections[link.to], table.state, table.random)
    part = other.field("choice")
    value = other.seen(part)
    clause = f"whose {words(link)} has the {words(part)} {spoken(part, value)} (see {other.collection.label})"
    return Condition("linked", link.name, (part.name, value)), clause


def simple(table: SampleTable) -> Clause:
    return table.one([_choice, _choice, _toggle, _tag, _threshold])(table)


def _every(*makers: Callable[[SampleTable], Clause], any_of: bool = False) -> Callable[[SampleTable], Picked]:
    def pick(table: SampleTable) -> Picked:
        conditions, clauses = zip(*(make(table) for make in makers), strict=True)
        joined = (" or " if any_of else " and ").join(clauses)
        return Pick(conditions, any_of), f"every {table.collection.item} {joined}"

    return pick


def _all_but(table: SampleTable) -> Picked:
    condition, clause = _choice(table)
    members = [item for item in table.items if item[condition.field] == condition.value]
    title = table.one(members)[table.collection.title]
    exception = Condition("is not", table.collection.title, title)
    return Pick((condition, exception)), f'every {table.collection.item} {clause}, except "{title}"'


def _ranked(start: int, stop: int, *, is_within: bool = False) -> Callable[[SampleTable], Picked]:
    def pick(table: SampleTable) -> Picked:
        part, descending, collection = table.field(*ORDERED), table.one([True, False]), table.collection
        end = [["lowest", "highest"], ["earliest", "latest"]][part.type == "date"][descending]
        noun = f"three {collection.items}" if stop - start > 1 else collection.item
        phrase = f"the {noun} with the {'second-' * start}{end} {words(part)}"
        rank = Rank(part.name, descending, start, stop)
        if not is_within:
            return Pick(rank=rank), phrase
        condition, clause = _choice(table)
        return Pick((condition,), rank=rank), f"{phrase} among those {clause}"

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
    "by-tag": _every(_tag),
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
PICKS = SINGLE | SEVERAL
