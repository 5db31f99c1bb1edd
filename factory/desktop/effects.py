"""What an instruction can ask for. Each gives its effects, and a sentence with `WHOM` where the items go."""

from collections.abc import Callable

from agentlint.factory.desktop.intent import ItemEffect
from agentlint.factory.desktop.table import SampleTable, spoken, words
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Field
from agentlint.gym_env.desktop.tasks.fiction import NOTES

WHOM = "\0"
Asked = tuple[tuple[ItemEffect, ...], str]
SETTABLE = ("choice", "link", "date", "text", "note", *NUMERIC)


def setting(table: SampleTable, part: Field) -> tuple[ItemEffect, str]:
    """A new value for the field, and how to say it."""
    value = table.fresh(part)
    if part.type != "link":
        return ItemEffect("set", part.name, value), spoken(part, value)
    title = table.state[part.to][value][table.schema.collections[part.to].title]
    return ItemEffect("link", part.name, title), f'"{title}"'


def _for(clause: str, *effects: ItemEffect) -> Asked:
    return effects, f"For {WHOM}, {clause}"


def _set(*kinds: tuple[str, ...]) -> Callable[[SampleTable], Asked]:
    def ask(table: SampleTable) -> Asked:
        parts = [table.field(*types, editable=True) for types in kinds]
        effects, values = zip(*(setting(table, part) for part in parts), strict=True)
        clauses = [f"the {words(part)} to {value}" for part, value in zip(parts, values, strict=True)]
        return _for(f"set {' and '.join(clauses)}", *effects)

    return ask


def _switch(table: SampleTable) -> Asked:
    part, is_on = table.field("toggle", editable=True), table.one([True, True, False])
    effect = ItemEffect("set", part.name, is_on)
    if part.say:
        return (effect,), part.say[not is_on].replace("{}", WHOM)
    return _for(f'turn "{part.label}" {"on" if is_on else "off"}', effect)


def _tag(table: SampleTable) -> Asked:
    part = table.field("tags", editable=True)
    tag = table.one(part.options)
    return _for(f'add "{tag}" to the {words(part)}', ItemEffect("tag", part.name, tag))


def _untag(table: SampleTable) -> Asked:
    part = table.field("tags", editable=True)
    tag = table.one(table.seen(part))
    return _for(f'remove "{tag}" from the {words(part)}', ItemEffect("untag", part.name, tag))


def _clear(table: SampleTable) -> Asked:
    part = table.field("tags", "date", "note", editable=True)
    return _for(f"clear the {words(part)}", ItemEffect("set", part.name, [] if part.type == "tags" else ""))


def _adjust(table: SampleTable) -> Asked:
    part, sign = table.field(*NUMERIC, editable=True), table.one([1, -1])
    amount = part.step * table.random.randint(1, 3)
    by = f"{amount} percentage points" if part.unit == "%" else spoken(part, amount)
    clause = f"{'raise' if sign > 0 else 'lower'} the {words(part)} by {by}"
    return _for(clause, ItemEffect("increase", part.name, sign * amount))


def _double(table: SampleTable) -> Asked:
    part = table.field("number", editable=True)
    return _for(f"double the {words(part)}", ItemEffect("multiply", part.name, 2))


def _postpone(table: SampleTable) -> Asked:
    part, days = table.field("date", editable=True), table.one([-7, -2, 2, 3, 7, 14])
    clause = f"move the {words(part)} {abs(days)} days {'later' if days > 0 else 'earlier'}"
    return _for(clause, ItemEffect("postpone", part.name, days))


def _append(table: SampleTable) -> Asked:
    title = table.collection.fields[table.collection.title]
    part, word = table.one([title] * (not title.readonly)), table.one(["(old)", "(checked)", "(v2)", "(보류)"])
    return _for(f'add a space and "{word}" at the end of the {words(part)}', ItemEffect("append", part.name, word))


def _comment(table: SampleTable) -> Asked:
    part = table.field("comments", editable=True)
    text = table.one(part.samples or NOTES)
    return _for(f'post "{text}" under {part.label}', ItemEffect("comment", part.name, text))


def _copy(table: SampleTable) -> Asked:
    part, title = table.field(*SETTABLE, editable=True), table.title()
    return _for(f'make the {words(part)} the same as that of "{title}"', ItemEffect("copy", part.name, title))


def _delete(table: SampleTable) -> Asked:
    links = [part.to for other in table.schema.collections.values() for part in other.fields.values()]
    table.one([True] * (table.collection.delete and table.collection.name not in links))
    return (ItemEffect("delete"),), f"Delete {WHOM}"


def _button(is_copying: bool) -> Callable[[SampleTable], Asked]:
    def ask(table: SampleTable) -> Asked:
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
