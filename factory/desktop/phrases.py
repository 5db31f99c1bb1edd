"""The offline author's phrases, each paired with its meaning as data.

`SELECTORS` say which items an instruction means, and `EFFECTS` say what to do to them. A Korean noun phrase
ends in 항목, so that any particle can follow it, and names fields as the app shows them.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from agentlint.factory.desktop.intent import Condition, ItemEffect, ItemSelector, Rank
from agentlint.factory.domain import State
from agentlint.gym_env.desktop.hub.samples import NOTES, draw, rows
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Collection, Field, Item, Schema
from agentlint.gym_env.wording import Voice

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

    def __init__(self, schema: Schema, collection: Collection, state: State, voice: Voice) -> None:
        self.schema, self.collection, self.state = schema, collection, state
        self.voice, self.random = voice, voice.random
        self.items: list[Item] = list(state[collection.name].values())
        self.title_field = collection.fields[collection.title]
        self.titles: list[str] = [item[collection.title] for item in self.items]
        self.used: set[str] = set()  # fields and quoted titles: a task never changes a field by which it selects

    def say(self, english: str, korean: str, **values: Any) -> str:
        """As `Voice.say`. A field stands for its label, and `{item}`, `{items}` and `{them}` are always filled."""
        label = (lambda field: f"{field.label} 값") if self.voice.language == "ko" else label_of
        values = {name: label(value) if isinstance(value, Field) else value for name, value in values.items()}
        return self.voice.say(
            english, korean, item=self.collection.item, items=self.collection.items, them=ITEMS, **values
        )

    def spoken(self, field: Field, value: Any) -> str:
        """A value as an instruction writes it."""
        if field.type == "rating":
            return self.say("1 star" if value == 1 else "{n} stars", "별 {n}개", n=value)
        if field.type in NUMERIC:
            if field.unit in _CURRENCIES:
                return f"{field.unit}{value:,}"
            return f"{value:,} {field.unit}" if field.unit[:1].isalpha() else f"{value:,}{field.unit}"
        return str(value) if field.type == "date" else f'"{value}"'

    def beside(self, collection: str) -> "SampleTable":
        """Another collection of the same sample."""
        return SampleTable(self.schema, self.schema.collections[collection], self.state, self.voice)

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
        return self.say('the {item} "{t}"|the "{t}" {item}|the {item} called "{t}"', '"{t}" {item} 항목', t=title)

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


def _named(table: SampleTable) -> NounPhrase:
    title = table.title()
    return ItemSelector((table.is_titled(title),)), table.named(title)


def _listed(table: SampleTable) -> NounPhrase:
    titles = [table.title() for _ in range(table.random.randint(2, 3))]
    conditions = tuple(map(table.is_titled, titles))
    names = ", ".join(f'"{title}"' for title in titles[:-1])
    phrase = table.say('the {items} {a} and "{b}"', '{a}, "{b}" {item} 항목', a=names, b=titles[-1])
    return ItemSelector(conditions, any_of=True), phrase


def _choice(table: SampleTable) -> Clause:
    field = table.field("choice")
    value = table.seen(field)
    clause = table.say(
        'whose {f} is "{v}"|with the {f} "{v}"|listed with the {f} "{v}"', '{f}이 "{v}"인', f=field, v=value
    )
    return Condition("is", field.name, value), clause


def _toggle(table: SampleTable) -> Clause:
    field = table.field("toggle")
    value = table.seen(field)
    state = table.say(*(("on|switched on", "켜져") if value else ("off|switched off", "꺼져")))
    clause = table.say('that has "{f}" {s}|with "{f}" {s}', '"{f}" 설정이 {s} 있는', f=field.label, s=state)
    return Condition("is", field.name, value), clause


def _tagged(table: SampleTable) -> Clause:
    field = table.field("tags")
    tag = table.one(table.seen(field))
    clause = table.say('whose {f} include "{t}"|with "{t}" among its {f}', '{f}에 "{t}" 표시가 있는', f=field, t=tag)
    return Condition("has", field.name, tag), clause


def _comparison(table: SampleTable, field: Field, is_above: bool) -> str:
    if field.type == "date":
        return table.say(*(("after|later than", "늦은") if is_above else ("before|earlier than", "이른")))
    return table.say(*(("above|over|more than", "큰|높은") if is_above else ("below|under|less than", "작은|낮은")))


def _threshold(table: SampleTable) -> Clause:
    # The bound is some item's own value, so the difference between "above" and "at least" is always tested.
    field, is_above = table.field(*ORDERED), table.one([True, False])
    value = table.seen(field)
    than, bound = _comparison(table, field, is_above), table.spoken(field, value)
    clause = table.say("whose {f} is {c} {v}", "{f}이 {v}보다 {c}", f=field, c=than, v=bound)
    return Condition("above" if is_above else "below", field.name, value), clause


def _range(table: SampleTable) -> Clause:
    field = table.field(*ORDERED)
    first = table.seen(field)
    low, high = sorted([first, table.one([v for item in table.items if (v := item[field.name]) not in ("", first)])])
    english = "whose {f} is from {a} to {b} inclusive|whose {f} lies between {a} and {b} (both included)"
    clause = table.say(
        english, "{f}이 {a} 이상 {b} 이하인", f=field, a=table.spoken(field, low), b=table.spoken(field, high)
    )
    return Condition("between", field.name, (low, high)), clause


def _word(table: SampleTable) -> Clause:
    field = table.title_field
    word = table.one(re.findall(r"\w{4,}", table.seen(field)))
    # Whether case counts, and whether it must be a whole word, is not said; so neither may make a difference.
    table.require(all(word in re.findall(r"\w+", title) for title in table.titles if word.lower() in title.lower()))
    clause = table.say('whose {f} contains "{w}"|with "{w}" in its {f}', '{f}에 "{w}" 단어가 들어간', f=field, w=word)
    return Condition("mentions", field.name, word), clause


def _blank(table: SampleTable) -> Clause:
    field = table.field("tags", "comments", "date")
    return Condition("empty", field.name), table.say("that has no {f}|without any {f}", "{f}이 비어 있는", f=field)


def _average(table: SampleTable) -> Clause:
    field = table.field(*NUMERIC)
    english = "whose {f} is above the average of all|whose {f} beats the overall average"
    return Condition("above average", field.name), table.say(english, "{f}이 전체 평균보다 큰", f=field)


def _peer(table: SampleTable) -> Clause:
    field, title = table.field("choice", "link"), table.title()
    english = 'that has the same {f} as "{t}" (but not that one itself)|that shares its {f} with "{t}" (itself aside)'
    clause = table.say(english, '"{t}" 자신은 빼고 그것과 {f}이 같은', f=field, t=title)
    return Condition("is item", field.name, title), clause


def _beyond(table: SampleTable) -> Clause:
    field, is_above, title = table.field(*ORDERED), table.one([True, False]), table.title()
    table.one([item for item in table.with_title(title) if item[field.name] != ""])
    than = _comparison(table, field, is_above)
    clause = table.say('whose {f} is {c} that of "{t}"', '{f}이 "{t}"보다 {c}', f=field, c=than, t=title)
    return Condition("above item" if is_above else "below item", field.name, title), clause


def _join(table: SampleTable) -> Clause:
    link = table.field("link")
    other = table.beside(link.to)
    field = other.field("choice")
    value = other.seen(field)
    english, korean = 'whose {k} has the {f} "{v}" (see {o})', '{o} 화면에서 {f}이 "{v}"인 대상이 {k}으로 지정된'
    clause = table.say(english, korean, k=link, f=field, v=value, o=other.collection.label)
    return Condition("linked", link.name, (field.name, value)), clause


def _simple(table: SampleTable) -> Clause:
    return table.one([_choice, _choice, _toggle, _tagged, _threshold])(table)


def _every(*makers: Callable[[SampleTable], Clause], any_of: bool = False) -> Callable[[SampleTable], NounPhrase]:
    def select(table: SampleTable) -> NounPhrase:
        conditions, clauses = zip(*(make(table) for make in makers), strict=True)
        joint = table.say(*((" or ", " 것이거나 ") if any_of else (" and ", " 것 중에서 ")))
        phrase = table.say("every {item} {c}|each {item} {c}", "{c} 모든 {item} 항목", c=joint.join(clauses))
        return ItemSelector(conditions, any_of), phrase

    return select


def _all_but(table: SampleTable) -> NounPhrase:
    condition, clause = _choice(table)
    members = [item for item in table.items if item[condition.field] == condition.value]
    title = table.one(members)[table.collection.title]
    exception = Condition("is not", table.collection.title, title)
    english = 'every {item} {c} (except "{t}")|each {item} {c} other than "{t}"'
    phrase = table.say(english, '"{t}"만 빼고 {c} 모든 {item} 항목', c=clause, t=title)
    return ItemSelector((condition, exception)), phrase


def _ranked(start: int, stop: int, *, is_within: bool = False) -> Callable[[SampleTable], NounPhrase]:
    def select(table: SampleTable) -> NounPhrase:
        field, descending = table.field(*ORDERED), table.one([True, False])
        ends = (
            (("earliest", "이른"), ("latest", "늦은"))
            if field.type == "date"
            else (("lowest", "낮은"), ("highest", "높은"))
        )
        if stop - start > 1:
            ways = "the three {items} with the {e} {f}", "{f}이 {e} 순으로 세 개의 {item} 항목"
        elif start:
            ways = "the {item} with the second-{e} {f}", "{f}이 두 번째로 {e} {item} 항목"
        else:
            ways = "the {item} with the {e} {f}|whichever {item} has the {e} {f}", "{f}이 가장 {e} {item} 항목"
        phrase = table.say(*ways, e=table.say(*ends[descending]), f=field)
        rank = Rank(field.name, descending, start, stop)
        if not is_within:
            return ItemSelector(rank=rank), phrase
        condition, clause = _choice(table)
        phrase = table.say("{p} among those {c}", "{c} 것 중에서 {p}", p=phrase, c=clause)
        return ItemSelector((condition,), rank=rank), phrase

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
        return ItemEffect("set", field.name, value), table.spoken(field, value)
    title = table.state[field.to][value][table.schema.collections[field.to].title]
    return ItemEffect("link", field.name, title), f'"{title}"'


def _for(table: SampleTable, clause: str, *effects: ItemEffect) -> Sentence:
    english = "For {them}, {c}|Find {them}, and {c}|{capital} for {them}|Go to {them}, and {c}"
    capital = clause[0].upper() + clause[1:]
    return effects, table.say(english, "{them}의 {c} 주세요|{them}을 찾아서 {c} 주세요", c=clause, capital=capital)


def assignment(table: SampleTable, *values: tuple[Field, str]) -> str:
    """The sentence that asks for fields to be given these spoken values."""
    parts = [table.say("the {f} to {v}", "{f}을 {v:으로}", f=field, v=value) for field, value in values]
    joined = table.say(" and ", ", ").join(parts)
    return _for(table, table.say("set {p}|change {p}|update {p}", "{p} 바꿔|{p} 설정해|{p} 변경해", p=joined))[1]


def deletion(table: SampleTable) -> str:
    return table.say("Delete {them}|Get rid of {them}", "{them}을 삭제해 주세요|{them}을 지워 주세요")


def _set(*kinds: tuple[str, ...]) -> Callable[[SampleTable], Sentence]:
    def ask(table: SampleTable) -> Sentence:
        fields = [table.field(*types, editable=True) for types in kinds]
        effects, values = zip(*(setting(table, field) for field in fields), strict=True)
        return effects, assignment(table, *zip(fields, values, strict=True))

    return ask


def _switch(table: SampleTable) -> Sentence:
    field, is_on = table.field("toggle", editable=True), table.one([True, True, False])
    effect = ItemEffect("set", field.name, is_on)
    state = table.say(*(("on", "켜") if is_on else ("off", "꺼")))
    _, sentence = _for(table, table.say('turn "{f}" {s}|switch "{f}" {s}', '"{f}" 설정을 {s}', f=field.label, s=state))
    own = field.say[0 if is_on else 1].replace("{}", ITEMS) if field.say else sentence
    return (effect,), table.say("{own}", "{usual}", own=own, usual=sentence)


def _tag(table: SampleTable) -> Sentence:
    field = table.field("tags", editable=True)
    tag = table.one(field.options)
    clause = table.say('add "{t}" to the {f}', '{f}에 "{t}" 표시를 추가해', t=tag, f=field)
    return _for(table, clause, ItemEffect("tag", field.name, tag))


def _untag(table: SampleTable) -> Sentence:
    field = table.field("tags", editable=True)
    tag = table.one(table.seen(field))
    clause = table.say('remove "{t}" from the {f}|drop "{t}" from the {f}', '{f}에서 "{t}" 표시를 빼', t=tag, f=field)
    return _for(table, clause, ItemEffect("untag", field.name, tag))


def _clear(table: SampleTable) -> Sentence:
    field = table.field("tags", "date", "note", editable=True)
    clause = table.say("clear the {f}|empty the {f}", "{f}을 비워", f=field)
    return _for(table, clause, ItemEffect("set", field.name, [] if field.type == "tags" else ""))


def _adjust(table: SampleTable) -> Sentence:
    field, sign = table.field(*NUMERIC, editable=True), table.one([1, -1])
    amount = field.step * table.random.randint(1, 3)
    by = (
        table.say("{n} percentage points", "{n}%포인트", n=amount) if field.unit == "%" else table.spoken(field, amount)
    )
    verb = table.say(*(("raise|increase|put up", "올려|늘려") if sign > 0 else ("lower|reduce|cut", "내려|줄여")))
    clause = table.say("{v} the {f} by {n}", "{f}을 {n}만큼 {v}", v=verb, f=field, n=by)
    return _for(table, clause, ItemEffect("increase", field.name, sign * amount))


def _double(table: SampleTable) -> Sentence:
    field = table.field("number", editable=True)
    return _for(
        table, table.say("double the {f}", "{f}을 두 배로 늘려", f=field), ItemEffect("multiply", field.name, 2)
    )


def _postpone(table: SampleTable) -> Sentence:
    field, days = table.field("date", editable=True), table.one([-7, -2, 2, 3, 7, 14])
    later = "move the {f} {n} days later|postpone the {f} by {n} days", "{f}을 {n}일 미뤄"
    earlier = "move the {f} {n} days earlier|make the {f} {n} days sooner", "{f}을 {n}일 앞당겨"
    clause = table.say(*(later if days > 0 else earlier), f=field, n=abs(days))
    return _for(table, clause, ItemEffect("postpone", field.name, days))


def _append(table: SampleTable) -> Sentence:
    field = table.title_field
    table.require(not field.readonly)
    word = table.one(["(old)", "(checked)", "(v2)", "(보류)"])
    clause = table.say(
        'add a space and "{w}" at the end of the {f}', '{f} 끝에 한 칸 띄고 "{w}" 글자를 붙여', w=word, f=field
    )
    return _for(table, clause, ItemEffect("append", field.name, word))


def _comment(table: SampleTable) -> Sentence:
    field = table.field("comments", editable=True)
    text = table.one(field.samples or NOTES)
    clause = table.say('post "{t}" under {f}|write "{t}" under {f}', '{f}에 "{t}"라고 남겨', t=text, f=field.label)
    return _for(table, clause, ItemEffect("comment", field.name, text))


def _copy(table: SampleTable) -> Sentence:
    field, title = table.field(*SETTABLE, editable=True), table.title()
    english = 'make the {f} the same as that of "{t}"|use the {f} that "{t}" has'
    clause = table.say(english, '{f}을 "{t}" 항목과 똑같이 맞춰', f=field, t=title)
    return _for(table, clause, ItemEffect("copy", field.name, title))


def _delete(table: SampleTable) -> Sentence:
    links = [field.to for other in table.schema.collections.values() for field in other.fields.values()]
    table.require(table.collection.delete and table.collection.name not in links)
    return (ItemEffect("delete"),), deletion(table)


def _button(is_copying: bool) -> Callable[[SampleTable], Sentence]:
    def ask(table: SampleTable) -> Sentence:
        buttons = [button for button in table.collection.actions if bool(button.add_to) == is_copying]
        button = table.one([button for button in buttons if not table.used & button.set.keys()])
        table.used |= button.set.keys()
        asked = button.say.replace("{}", ITEMS)
        sentence = table.say("{asked}", '{them}을 "{b}" 버튼으로 처리해 주세요', asked=asked, b=button.label)
        return (ItemEffect("press", value=button.label),), sentence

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
