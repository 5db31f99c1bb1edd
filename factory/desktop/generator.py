"""The offline Generator: carries an intent out on the initial state, which gives the golden one."""

from copy import deepcopy
from datetime import date, timedelta
from statistics import fmean
from typing import Any

from agentlint.factory.desktop.intent import Condition, Intent, ItemEffect, ItemSelector
from agentlint.factory.domain import State
from agentlint.gym_env.desktop.hub.schema import Collection, Item, Schema, add


def golden_of(schema: Schema, initial: State, intent: Intent) -> State:
    state = deepcopy(initial)
    for step in intent:
        collection = schema.collections[step.collection]
        if step.selector is None:
            add(state[collection.name], collection.blank({}))
            keys = [*state[collection.name]][-1:]
        else:
            keys = selected(collection, initial, step.selector)
        for effect in step.effects:
            _carry_out(schema, collection, initial, state, keys, effect)
    return state


def selected(collection: Collection, state: State, selector: ItemSelector) -> list[str]:
    """The keys of the items that `selector` means."""
    items, join = state[collection.name], any if selector.any_of else all
    keys = [key for key in items if join(_holds(collection, state, items[key], each) for each in selector.conditions)]
    if not (rank := selector.rank):
        return keys
    keys = [key for key in keys if items[key][rank.field] != ""]
    return sorted(keys, key=lambda key: items[key][rank.field], reverse=rank.descending)[rank.start : rank.stop]


def _key(collection: Collection, state: State, title: str) -> str:
    return next(str(key) for key, item in state[collection.name].items() if item[collection.title] == title)


def _holds(collection: Collection, state: State, item: Item, condition: Condition) -> Any:
    found, wanted, items = item[condition.field], condition.value, state[collection.name]
    test = condition.test
    if test.endswith(" item"):
        other = items[_key(collection, state, wanted)]
        if other is item:
            return False
        test, wanted = test.removesuffix(" item"), other[condition.field]
    match test:
        case "is":
            return found == wanted
        case "is not":
            return found != wanted
        case "has":
            return wanted in found
        case "mentions":
            return wanted.lower() in found.lower()
        case "above":
            return found != "" and found > wanted
        case "below":
            return found != "" and found < wanted
        case "between":
            return found != "" and wanted[0] <= found <= wanted[1]
        case "above average":
            return found > fmean(other[condition.field] for other in items.values())
        case "empty":
            return not found
        case "linked":
            return found != "" and state[collection.fields[condition.field].to][found][wanted[0]] == wanted[1]
    raise ValueError(test)


def _carry_out(
    schema: Schema, collection: Collection, initial: State, state: State, keys: list[str], effect: ItemEffect
) -> None:
    items, before, name = state[collection.name], initial[collection.name], effect.field
    if effect.kind in ("count into", "sum into"):
        figure = len(keys) if effect.kind == "count into" else sum(before[key][name] for key in keys)
        items[_key(collection, initial, effect.value)][name] = figure
        return
    for key in keys:
        match effect.kind:
            case "delete":
                del items[key]
            case "press":
                button = next(button for button in collection.actions if button.label == effect.value)
                schema.perform(state, collection.name, key, button)
            case "copy":
                items[key][name] = deepcopy(before[_key(collection, initial, effect.value)][name])
            case "link":
                items[key][name] = _key(schema.collections[collection.fields[name].to], initial, effect.value)
            case _:
                items[key][name] = _changed(items[key][name], effect, state["me"])


def _changed(old: Any, effect: ItemEffect, me: str) -> Any:
    match effect.kind:
        case "set":
            return effect.value
        case "tag":
            return sorted({*old, effect.value})
        case "untag":
            return [tag for tag in old if tag != effect.value]
        case "increase":
            return old + effect.value
        case "multiply":
            return old * effect.value
        case "postpone":
            return old and (date.fromisoformat(old) + timedelta(effect.value)).isoformat()
        case "append":
            return f"{old} {effect.value}".strip()
        case "comment":
            return [*old, {"author": me, "text": effect.value}]
    raise ValueError(effect.kind)
