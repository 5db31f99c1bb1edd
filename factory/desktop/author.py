"""The offline author. A shape is a way to pick items with a thing to do to them, or one of a few other plots.

Shapes do not depend on the app, the field or the value: "tag by-choice" is one shape in every app.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from agentlint.factory.desktop import phrases
from agentlint.factory.desktop.generator import golden_of, selected
from agentlint.factory.desktop.intent import Condition, Intent, IntentStep, ItemEffect, ItemSelector
from agentlint.factory.desktop.phrases import EFFECTS, SETTABLE, WHOM, SampleTable, Unsuited, label_of, setting
from agentlint.factory.domain import State, TaskDescription
from agentlint.gym_env.desktop.hub.schema import Schema

Plot = tuple[Intent, str]
_MOST_ITEMS = 4  # so that a solution fits the default step limit
_TRIES = 40
_SIMPLE_EFFECTS = ("choose", "switch", "tag", "enter-number", "enter-date")


def compose(schema: Schema, state: State, shape: str, random: Random) -> TaskDescription | None:
    for _ in range(_TRIES):
        table = SampleTable(schema, random.choice(list(schema.collections.values())), state, random)
        try:
            intent, text = TEMPLATES[shape](table)
            _check_outcome(table, intent)
        except Unsuited:
            continue
        is_ended = text.endswith(('."', '?"'))
        return TaskDescription(text + "." * (not is_ended), intent=intent)
    return None


def _keys(table: SampleTable, pick: ItemSelector) -> list[str]:
    return selected(table.schema, table.collection, table.state, pick)


def _pick(table: SampleTable, name: str) -> phrases.NounPhrase:
    """One that means some of the items, has no tie, and in which every condition makes a difference."""
    pick, phrase = phrases.SELECTORS[name](table)
    keys = _keys(table, pick)
    if not (name in phrases.SEVERAL) < len(keys) <= min(_MOST_ITEMS, len(table.items) - 1):
        raise Unsuited
    if rank := pick.rank:
        leaders = _keys(table, replace(pick, rank=replace(rank, start=0, stop=rank.stop + 1)))
        if len({table.state[table.collection.name][key][rank.field] for key in leaders}) <= rank.stop:
            raise Unsuited
    for condition in pick.conditions:
        others = tuple(other for other in pick.conditions if other != condition)
        if _keys(table, replace(pick, conditions=others)) == keys:
            raise Unsuited
    return pick, phrase


def _pick_and_do(effect: str, picking: str, table: SampleTable) -> Plot:
    pick, phrase = _pick(table, picking)
    effects, sentence = EFFECTS[effect](table)
    step = IntentStep(table.collection.name, pick, effects)
    _check_step(table, step, at_least=1 + (picking in phrases.SEVERAL))
    ending = "," * ("except" in phrase and f"{WHOM} " in sentence)
    return (step,), sentence.replace(WHOM, phrase + ending)


def _check_step(table: SampleTable, step: IntentStep, at_least: int) -> None:
    golden, changed = golden_of(table.schema, table.state, (step,)), 0
    for name in table.schema.collections:
        before, after = table.state[name], golden[name]
        changed = max(changed, sum(before.get(key) != after.get(key) for key in before | after))
    if changed < at_least:
        raise Unsuited


def _check_outcome(table: SampleTable, intent: Intent) -> None:
    golden = golden_of(table.schema, table.state, intent)
    numbers = [part for part in table.collection.fields.values() if part.type == "number"]
    items = golden[table.collection.name].values()
    is_too_low = any(item[part.name] < min(part.min, 1) for item in items for part in numbers)
    if golden == table.state or is_too_low or table.schema.problems(golden):
        raise Unsuited


def _new(table: SampleTable, *effects: ItemEffect) -> tuple[IntentStep, str]:
    table.one([True] * table.collection.create)
    title = table.new_title()
    return IntentStep(table.collection.name, None, (ItemEffect("set", table.collection.title, title), *effects)), title


def _create(count: int, table: SampleTable) -> Plot:
    parts, steps, phrases = [table.field(*SETTABLE, editable=True) for _ in range(4 - count)], [], []
    for _ in range(count):
        effects, values = zip(*(setting(table, part) for part in parts), strict=True)
        step, title = _new(table, *effects)
        facts = [f"the {label_of(part)} {value}" for part, value in zip(parts, values, strict=True)]
        steps.append(step)
        phrases.append(f"{table.named(title)} with {', '.join(facts[:-1])} and {facts[-1]}")
    return tuple(steps), f"Create {', and '.join(phrases)}. Leave the other fields as they come"


def _clone(table: SampleTable) -> Plot:
    first, second = (table.field(*SETTABLE, editable=True) for _ in range(2))
    source = table.title()
    step, title = _new(table, ItemEffect("copy", first.name, source), ItemEffect("copy", second.name, source))
    same = f'the same {label_of(first)} and {label_of(second)} as "{source}"'
    return (step,), f"Create {table.named(title)} with {same}. Leave the other fields as they come"


def _by_title(table: SampleTable, title: str, *effects: ItemEffect) -> IntentStep:
    return IntentStep(table.collection.name, ItemSelector((Condition("is", table.collection.title, title),)), effects)


def _rename(table: SampleTable) -> Plot:
    table.one([True] * (not table.collection.fields[table.collection.title].readonly))
    old, new = table.title(), table.new_title()
    return (
        _by_title(table, old, ItemEffect("set", table.collection.title, new)),
    ), f'Rename {table.named(old)} to "{new}"'


def _swap(table: SampleTable) -> Plot:
    part, one, other = table.field(*SETTABLE, editable=True), table.title(), table.title()
    steps = tuple(_by_title(table, a, ItemEffect("copy", part.name, b)) for a, b in ((one, other), (other, one)))
    return steps, f'Swap the {label_of(part)} of {table.named(one)} with that of "{other}"'


def _tally(kind: str, table: SampleTable) -> Plot:
    part = table.field("number", editable=True)
    (pick, phrase), title = _pick(table, table.one(["by-choice", "by-tag", "by-switch"])), table.title()
    work = "Count" if kind == "count into" else f"Add up the {label_of(part)} of"
    step = IntentStep(table.collection.name, pick, (ItemEffect(kind, part.name, title),))
    return (step,), f'{work} {phrase}, and enter the result as the {label_of(part)} of "{title}"'


def _branch(table: SampleTable) -> Plot:
    """What to do depends on something that has to be looked up."""
    test, title = table.field("choice"), table.title()
    value = table.one([table.seen(test), *(i[test.name] for i in table.items if i[table.collection.title] == title)])
    part = table.field("choice", "link", editable=True)
    (then, said), (otherwise, other_said) = setting(table, part), setting(table, part)
    table.one([True] * (then != otherwise and value != ""))
    this = Condition("is", table.collection.title, title)
    steps = tuple(
        IntentStep(table.collection.name, ItemSelector((this, Condition(relation, test.name, value))), (effect,))
        for relation, effect in (("is", then), ("is not", otherwise))
    )
    condition = f'If the {label_of(test)} of {table.named(title)} is "{value}"'
    return steps, f"{condition}, set its {label_of(part)} to {said}; otherwise set it to {other_said}"


def _two_jobs(is_elsewhere: bool, table: SampleTable) -> Plot:
    others = [other for other in table.schema.collections.values() if (other != table.collection) == is_elsewhere]
    second = SampleTable(table.schema, table.one(others), table.state, table.random, table.used)
    (one, first_text), (two, second_text) = (
        _pick_and_do(table.one(_SIMPLE_EFFECTS), "named", where) for where in (table, second)
    )
    return one + two, f"{first_text}. {second_text}"


def _replace(table: SampleTable) -> Plot:
    (removal, text), (creation, more) = _pick_and_do("delete", "named", table), _create(1, table)
    return removal + creation, f"{text}. {more}"


TEMPLATES: dict[str, Callable[[SampleTable], Plot]] = {
    **{f"{effect}.{pick}": partial(_pick_and_do, effect, pick) for effect in EFFECTS for pick in phrases.SELECTORS},
    "create": partial(_create, 1),
    "create-two": partial(_create, 2),
    "clone": _clone,
    "rename": _rename,
    "swap": _swap,
    "count": partial(_tally, "count into"),
    "add-up": partial(_tally, "sum into"),
    "branch": _branch,
    "two-jobs": partial(_two_jobs, False),
    "two-places": partial(_two_jobs, True),
    "replace": _replace,
}
