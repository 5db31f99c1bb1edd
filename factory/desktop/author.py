"""The offline author: writes an instruction, and its intent, from one of `TEMPLATES`.

Most templates pair an effect with a selector. None depends on the app, the field or the value.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from agentlint.factory.desktop import phrases
from agentlint.factory.desktop.generator import golden_of, selected
from agentlint.factory.desktop.intent import Condition, Intent, IntentStep, ItemEffect, ItemSelector
from agentlint.factory.desktop.phrases import EFFECTS, SELECTORS, SETTABLE, SampleTable, Unsuited, setting
from agentlint.factory.domain import State, TaskDescription, changed_keys
from agentlint.gym_env.desktop.hub.schema import Schema
from agentlint.gym_env.wording import Voice

Worded = tuple[Intent, str]  # an intent, and the instruction for it
_FEWEST = dict.fromkeys(phrases.SINGLE, 1) | dict.fromkeys(phrases.SEVERAL, 2)  # items, for each selector
_MOST_ITEMS = 4  # so that a solution fits the default step limit
_TRIES = 40
_SIMPLE_EFFECTS = ("choose", "switch", "tag", "enter-number", "enter-date")


def describe(schema: Schema, state: State, template: str, voice: Voice) -> TaskDescription | None:
    for table in tables(schema, state, voice):
        try:
            intent, text = TEMPLATES[template](table)
            _check_outcome(table, intent)
        except Unsuited:
            continue
        return TaskDescription(voice.request(text), intent=intent)
    return None


def tables(schema: Schema, state: State, voice: Voice) -> Iterator[SampleTable]:
    """Random collections to try, until one suits."""
    for _ in range(_TRIES):
        yield SampleTable(schema, voice.random.choice(list(schema.collections.values())), state, voice)


def select(table: SampleTable, name: str) -> phrases.NounPhrase:
    """A selector that means some of the items, has no tie, and in which every condition makes a difference."""
    selector, phrase = SELECTORS[name](table)
    find = partial(selected, table.collection, table.state)
    keys = find(selector)
    if not _FEWEST[name] <= len(keys) <= min(_MOST_ITEMS, len(table.items) - 1):
        raise Unsuited
    if rank := selector.rank:
        leaders = find(replace(selector, rank=replace(rank, start=0, stop=rank.stop + 1)))
        if len({table.state[table.collection.name][key][rank.field] for key in leaders}) <= rank.stop:
            raise Unsuited
    for condition in selector.conditions:
        others = tuple(other for other in selector.conditions if other != condition)
        if find(replace(selector, conditions=others)) == keys:
            raise Unsuited
    return selector, phrase


def _select_and_change(effect: str, selector_name: str, table: SampleTable) -> Worded:
    selector, phrase = select(table, selector_name)
    effects, sentence = EFFECTS[effect](table)
    step = IntentStep(table.collection.name, selector, effects)
    pressed = [button for button in table.collection.actions if ItemEffect("press", value=button.label) in effects]
    items = [table.state[step.collection][key] for key in selected(table.collection, table.state, selector)]
    if not all(button.is_offered(item) for button in pressed for item in items):
        raise Unsuited  # It would be unclear whether to pass over an item that is not ready, or to make it ready.
    golden = golden_of(table.schema, table.state, (step,))
    changed = max(len(changed_keys(table.state[name], golden[name])) for name in table.schema.collections)
    if changed < _FEWEST[selector_name]:
        raise Unsuited
    return (step,), sentence.replace(phrases.ITEMS, phrase)


def _check_outcome(table: SampleTable, intent: Intent) -> None:
    golden = golden_of(table.schema, table.state, intent)
    numbers = [field for field in table.collection.fields.values() if field.type == "number"]
    items = golden[table.collection.name].values()
    is_too_low = any(item[field.name] < min(field.min, 1) for item in items for field in numbers)
    if golden == table.state or is_too_low or table.schema.problems(golden):
        raise Unsuited


def _new(table: SampleTable, *effects: ItemEffect) -> tuple[IntentStep, str]:
    table.require(table.collection.create)
    title = table.new_title()
    return IntentStep(table.collection.name, None, (ItemEffect("set", table.collection.title, title), *effects)), title


def _create(count: int, table: SampleTable) -> Worded:
    fields = [table.field(*SETTABLE, editable=True) for _ in range(4 - count)]
    steps, items = [], []
    for _ in range(count):
        effects, values = zip(*(setting(table, field) for field in fields), strict=True)
        step, title = _new(table, *effects)
        pairs = zip(fields, values, strict=True)
        *facts, last = (table.say("the {f} {v}", "{f}은 {v}", f=field, v=value) for field, value in pairs)
        steps.append(step)
        items.append(
            table.say("{t} with {a} and {b}", "{t}({a}, {b})", t=table.named(title), a=", ".join(facts), b=last)
        )
    return tuple(steps), _creation(table, table.say(", and ", " 및 ").join(items))


def _creation(table: SampleTable, items: str) -> str:
    english = "Create {i}. Leave the other fields as they come|Add {i}. The defaults will do for the rest"
    return table.say(english, "다음을 새로 만들어 주세요: {i}. 나머지는 기본값으로 놔둬 주세요", i=items)


def _clone(table: SampleTable) -> Worded:
    first, second = (table.field(*SETTABLE, editable=True) for _ in range(2))
    source = table.title()
    step, title = _new(table, ItemEffect("copy", first.name, source), ItemEffect("copy", second.name, source))
    ways = '{t} with the same {a} and {b} as "{s}"', '{t}({a}과 {b}은 "{s}" 항목과 같게)'
    return (step,), _creation(table, table.say(*ways, t=table.named(title), a=first, b=second, s=source))


def _on_title(table: SampleTable, title: str, effect: ItemEffect) -> IntentStep:
    return IntentStep(table.collection.name, ItemSelector((table.is_titled(title),)), (effect,))


def _rename(table: SampleTable) -> Worded:
    table.require(not table.title_field.readonly)
    old, new = table.title(), table.new_title()
    step = _on_title(table, old, ItemEffect("set", table.collection.title, new))
    return (step,), table.say(
        "Rename {o} to {n}", "{o}의 이름을 {n:으로} 바꿔 주세요", o=table.named(old), n=f'"{new}"'
    )


def _swap(table: SampleTable) -> Worded:
    field, one, other = table.field(*SETTABLE, editable=True), table.title(), table.title()
    steps = tuple(_on_title(table, a, ItemEffect("copy", field.name, b)) for a, b in ((one, other), (other, one)))
    english = 'Swap the {f} of {a} with that of "{b}"|I mixed up the {f} of {a} and of "{b}". Exchange them'
    return steps, table.say(english, '{a}과 "{b}" 항목의 {f}을 서로 바꿔 주세요', f=field, a=table.named(one), b=other)


def _total(kind: str, table: SampleTable) -> Worded:
    field = table.field("number", editable=True)
    (selector, phrase), title = select(table, table.one(["by-choice", "by-tag", "by-switch"])), table.title()
    ways = (
        ("Count {p}", "{p}의 개수를 세어서")
        if kind == "count into"
        else ("Add up the {f} of {p}", "{p}의 {f}을 더해서")
    )
    work = table.say(*ways, p=phrase, f=field)
    step = IntentStep(table.collection.name, selector, (ItemEffect(kind, field.name, title),))
    ways = '{w}, and enter the result as the {f} of "{t}"', '{w} 그 결과를 "{t}" 항목의 {f}에 입력해 주세요'
    return (step,), table.say(*ways, w=work, f=field, t=title)


def _branch(table: SampleTable) -> Worded:
    """What to do depends on something that has to be looked up."""
    test, title = table.field("choice"), table.title()
    value = table.one([table.seen(test), *(item[test.name] for item in table.with_title(title))])
    field = table.field("choice", "link", editable=True)
    (then, said), (otherwise, other_said) = setting(table, field), setting(table, field)
    table.require(then != otherwise and value != "")
    this = table.is_titled(title)
    steps = tuple(
        IntentStep(table.collection.name, ItemSelector((this, Condition(relation, test.name, value))), (effect,))
        for relation, effect in (("is", then), ("is not", otherwise))
    )
    english = 'If the {c} of {t} is "{v}", set its {f} to {a}; otherwise set it to {b}'
    english += '|Check the {c} of {t}. Its {f} should be {a} if that is "{v}", and {b} if not'
    korean = '{t}의 {c}이 "{v}"이면 {f}을 {a:으로}, 아니면 {b:으로} 설정해 주세요'
    return steps, table.say(english, korean, c=test, t=table.named(title), v=value, f=field, a=said, b=other_said)


def _two_jobs(is_elsewhere: bool, table: SampleTable) -> Worded:
    others = [other for other in table.schema.collections.values() if (other != table.collection) == is_elsewhere]
    second = table.beside(table.one(others).name)
    second.used = table.used
    one, first_text = _select_and_change(table.one(_SIMPLE_EFFECTS), "named", table)
    two, second_text = _select_and_change(table.one(_SIMPLE_EFFECTS), "named", second)
    return one + two, f"{first_text}. {second_text}"


def _replace(table: SampleTable) -> Worded:
    (removal, text), (creation, more) = _select_and_change("delete", "named", table), _create(1, table)
    return removal + creation, f"{text}. {more}"


TEMPLATES: dict[str, Callable[[SampleTable], Worded]] = {
    **{f"{effect}.{name}": partial(_select_and_change, effect, name) for effect in EFFECTS for name in SELECTORS},
    "create": partial(_create, 1),
    "create-two": partial(_create, 2),
    "clone": _clone,
    "rename": _rename,
    "swap": _swap,
    "count": partial(_total, "count into"),
    "add-up": partial(_total, "sum into"),
    "branch": _branch,
    "two-jobs": partial(_two_jobs, False),
    "two-places": partial(_two_jobs, True),
    "replace": _replace,
}
