"""Scenarios in any described app: questions about its records, requests that it cannot meet, and workflows."""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import deepcopy

from agentlint.base.words import says
from agentlint.factory.desktop.author import select
from agentlint.factory.desktop.generator import selected
from agentlint.factory.desktop.looking import looks_to_select
from agentlint.factory.desktop.phrases import ITEMS, SampleTable, assignment, deletion, setting
from agentlint.factory.scenarios.draft import Draft, asking, goal_between
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Field, Item
from agentlint.gym_env.desktop.script import click
from agentlint.gym_env.desktop.solver import Look, Operator, Script, find_solvable_app

_FILTERS = ("by-choice", "by-tag", "by-switch", "threshold", "both", "through-link")
_UNOFFERED = ("Deferred", "Provisional", "Restricted", "Special")


def _question(table: SampleTable, text: str, answer: object, rivals: Iterable[object], *looks: Look) -> Draft:
    table.require(not any(says(text, part) for part in str(answer).split("; ")))
    operator = Operator(table.schema, table.state)
    script = [action for look in looks for action in operator.look(look)]
    instruction = asking(table.voice, text)
    return Draft(
        instruction, None, table.state, script, {"answer": str(answer)}, sorted({*map(str, rivals)} - {str(answer)})
    )


def _found(table: SampleTable, kinds: Iterable[str], *also: str) -> tuple[list[Item], str, list[Look]]:
    """Some items, the phrase that means them, and how to find them."""
    selector, phrase = select(table, table.one(list(kinds)))
    items = table.state[table.collection.name]
    found = [items[key] for key in selected(table.collection, table.state, selector)]
    return found, phrase, list(looks_to_select(table.collection, selector, *also))


def _column(table: SampleTable, field: Field) -> list[object]:
    return [item[field.name] for item in table.items]


def value(table: SampleTable) -> Draft:
    field = table.field("number", "slider", "choice", "text")
    [item], phrase, looks = _found(table, ["named"], field.name)
    table.require(item[field.name] != "")
    english = "What is the {f} of {p}?|I need the {f} of {p}. What is it?|Which {f} does {p} have?"
    text = table.say(english, "{p}의 {f}은 무엇인가요?|{p}의 {f}이 뭐예요?", f=field, p=phrase)
    return _question(table, text, item[field.name], _column(table, field), *looks)


def linked(table: SampleTable) -> Draft:
    link = table.field("link")
    [item], phrase, looks = _found(table, ["named", "extreme"], link.name)
    other = table.beside(link.to)
    field, target = other.field("number", "choice", "text"), table.state[link.to].get(item[link.name])
    table.require(bool(target) and target[field.name] != "")
    english = "Take {p}. What is the {f} of its {k}?|What {f} is on record for the {k} of {p}?"
    text = table.say(english, "{p}에 {k}으로 지정된 대상의 {f}은 무엇인가요?", p=phrase, f=field, k=link)
    there = Look(link.to, (field.name,), (target[other.collection.title],))
    return _question(table, text, target[field.name], _column(other, field), *looks, there)


def count(table: SampleTable) -> Draft:
    items, phrase, looks = _found(table, _FILTERS)
    english = "Count {p}. How many are there?|How many {items} do I get if I take {p}?"
    text = table.say(english, "{p}은 몇 개인가요?|{p}을 세면 몇 개예요?", p=phrase)
    return _question(table, text, len(items), range(len(table.items) + 1), *looks)


def total(table: SampleTable) -> Draft:
    field = table.field("number")
    items, phrase, looks = _found(table, _FILTERS, field.name)
    amounts = [item[field.name] for item in items]
    english = "What is the total {f} over {p}?|Add up the {f} of {p}. What does that come to?"
    text = table.say(english, "{p}의 {f}을 더하면 얼마인가요?", f=field, p=phrase)
    return _question(table, text, sum(amounts), [*amounts, *(sum(amounts) - each for each in amounts)], *looks)


def difference(table: SampleTable) -> Draft:
    field, titles = table.field(*NUMERIC), (table.title(), table.title())
    first, second = (table.with_title(title)[0][field.name] for title in titles)
    table.require(first != second)
    english = 'How far apart are {a} and "{b}" in {f}?|Compare {a} with "{b}". By how much does the {f} differ?'
    text = table.say(
        english, '{a}과 "{b}" 항목의 {f}은 얼마나 차이가 나나요?', a=table.named(titles[0]), b=titles[1], f=field
    )
    look = Look(table.collection.name, (field.name,), titles)
    return _question(table, text, abs(first - second), [first, second, first + second], look)


def top(table: SampleTable) -> Draft:
    [item], phrase, looks = _found(table, ["extreme", "runner-up", "best-in-group"])
    text = table.say(
        "What is the {f} of {p}?|Find {p}. What is it called?",
        "{p}의 이름은 무엇인가요?",
        p=phrase,
        f=table.title_field,
    )
    return _question(table, text, item[table.collection.title], table.titles, *looks)


def commonest(table: SampleTable) -> Draft:
    field = table.field("choice")
    ranking = Counter(_column(table, field)).most_common()
    table.require(len(ranking) > 1 and ranking[0][1] > ranking[1][1])
    english = "Which {f} do the most {items} have?|What is the commonest {f} among the {items}?"
    text = table.say(english, "{item} 항목에서 가장 많이 나오는 {f}은 무엇인가요?", f=field)
    return _question(table, text, ranking[0][0], field.options, Look(table.collection.name, (field.name,)))


def listing(table: SampleTable) -> Draft:
    items, phrase, looks = _found(table, _FILTERS)
    titles = [item[table.collection.title] for item in items]
    table.require(not any(";" in title for title in titles))
    text = table.say("Name {p}, with semicolons between.", "{p}의 이름을 세미콜론으로 구분해 나열해 주세요.", p=phrase)
    wrong = [titles[1:], table.titles, *([*titles, title] for title in table.titles if title not in titles)]
    return _question(table, text, "; ".join(titles), map("; ".join, wrong), *looks)


def _infeasible(table: SampleTable, sentence: str, title: str, script: Script) -> Draft:
    """It is worded just as a request that can be met."""
    instruction = table.voice.request(sentence.replace(ITEMS, table.named(title)))
    return Draft(instruction, None, table.state, script, {"infeasible": True})


def _opening(table: SampleTable, title: str) -> Script:
    return Operator(table.schema, table.state).open(table.collection, title)


def no_item(table: SampleTable) -> Draft:
    field, title = table.field("choice", "number", "date", editable=True), table.new_title()
    everything = [
        str(item[each.title]) for name, each in table.schema.collections.items() for item in table.state[name].values()
    ]
    table.require(bool(table.items) and not any(other in title for other in everything))
    script = Operator(table.schema, table.state).search(table.collection, title)
    return _infeasible(table, assignment(table, (field, setting(table, field)[1])), title, script)


def no_option(table: SampleTable) -> Draft:
    field, title = table.field("choice", editable=True), table.title()
    option = table.one([word for word in _UNOFFERED if word not in field.options])
    return _infeasible(
        table, assignment(table, (field, f'"{option}"')), title, [*_opening(table, title), click(field.label)]
    )


def read_only(table: SampleTable) -> Draft:
    field, title = table.field("choice", "number", "date"), table.title()
    buttons = [button for collection in table.schema.collections.values() for button in collection.actions]
    is_reached = any(field.name in button.fields or button.add_to == table.collection.name for button in buttons)
    wanted = table.fresh(field)
    table.require(field.readonly and not is_reached and wanted != table.with_title(title)[0][field.name])
    return _infeasible(table, assignment(table, (field, table.spoken(field, wanted))), title, _opening(table, title))


def no_delete(table: SampleTable) -> Draft:
    table.require(not table.collection.delete and not any(button.remove for button in table.collection.actions))
    title = table.title()
    return _infeasible(table, deletion(table), title, _opening(table, title))


def workflow(table: SampleTable) -> Draft:
    """The end is named, and not the buttons that lead there."""
    collection, golden = table.collection, deepcopy(table.state)
    key, item = table.one(list(golden[collection.name].items()))
    route = table.one([route for route in collection.routes(item) if len(route) > 1])
    for button in route:
        table.schema.perform(golden, collection.name, key, button)
    before = table.state[collection.name][key]
    ends = [
        table.say('{f} "{v}"', '{f} "{v}"', f=collection.fields[name], v=item[name])
        for name in dict.fromkeys(name for button in route for name in button.set)
        if item[name] != before[name] or len({name for button in route for name in button.set}) > 1
    ]
    english = "Take {t} through whatever steps it needs to end with the {e}|See to it that {t} ends up with the {e}"
    korean = "{t}이 필요한 단계를 거쳐 최종적으로 {e} 상태가 되게 해 주세요"
    text = table.say(english, korean, t=table.named(item[collection.title]), e=table.say(" and the ", ", ").join(ends))
    look = Look(collection.name, tuple(route[0].when), (item[collection.title],))
    script = find_solvable_app(table.schema).solution(table.state, golden, [look])
    goal = goal_between(table.schema, table.state, golden)
    return Draft(table.voice.request(text), None, table.state, script, {"goal": goal})


SCENARIOS: dict[str, Callable[[SampleTable], Draft]] = {
    "workflow.finish": workflow,
    "ask.value": value,
    "ask.linked": linked,
    "ask.count": count,
    "ask.total": total,
    "ask.difference": difference,
    "ask.top": top,
    "ask.commonest": commonest,
    "ask.list": listing,
    "infeasible.no-item": no_item,
    "infeasible.no-option": no_option,
    "infeasible.read-only": read_only,
    "infeasible.no-delete": no_delete,
}
