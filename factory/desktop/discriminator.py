"""The offline Discriminator: writes a reward from an intent and a schema. It shares no code with the Generator."""

from collections.abc import Iterator

from agentlint.factory.desktop.intent import Condition, Intent, ItemEffect, ItemSelector
from agentlint.gym_env.desktop.hub.schema import Collection, Schema

_TESTS = {
    "is": "{found} == {value!r}",
    "is not": "{found} != {value!r}",
    "has": "{value!r} in {found}",
    "mentions": "{value!r}.lower() in {found}.lower()",
    "above": "{found} != '' and {found} > {value!r}",
    "below": "{found} != '' and {found} < {value!r}",
    "between": "{found} != '' and {value[0]!r} <= {found} <= {value[1]!r}",
    "above average": "{found} * len(before) > sum(other[{field!r}] for other in before.values())",
    "empty": "not {found}",
    "linked": "initial[{to!r}].get({found}, {{}}).get({value[0]!r}) == {value[1]!r}",
    "is item": "item[{title!r}] != {value!r} and {found} == before[{named}][{field!r}]",
    "above item": "{found} != '' and {found} > before[{named}][{field!r}]",
    "below item": "{found} != '' and {found} < before[{named}][{field!r}]",
}
_EFFECTS = {
    "set": "{found} = {value!r}",
    "tag": "{found} = sorted(set({found}) | {{{value!r}}})",
    "untag": "{found} = sorted(set({found}) - {{{value!r}}})",
    "increase": "{found} += {value!r}",
    "multiply": "{found} *= {value!r}",
    "postpone": "{found} = {found} and str(date.fromisoformat({found}) + timedelta(days={value!r}))",
    "append": "{found} += ' ' + {value!r}",
    "comment": "{found} = {found} + [{{'author': initial['me'], 'text': {value!r}}}]",
    "copy": "{found} = before[{named}][{field!r}]",
    "link": "{found} = key_of(initial[{to!r}], {to_title!r}, {value!r})",
    "delete": "del after[key]",
}
_TOTALS = {"count into": "len(chosen)", "sum into": "sum(before[key][{field!r}] for key in chosen)"}
_KEY_OF = """

def key_of(items, field, title):
    return next(key for key, item in items.items() if item[field] == title)
"""
_COMPARABLE = '''

def comparable(state, initial, name):
    """Old items by key and new ones in any order, without what changes harmlessly."""
    items = {
        key: {k: v.strip() if isinstance(v, str) else v for k, v in item.items() if k not in HARMLESS[name]}
        for key, item in state[name].items()
    }
    new = [items.pop(key) for key in list(items) if key not in initial[name]]
    return items, sorted(repr(sorted(item.items())) for item in new)


def reward(initial, final):
    wanted = {name: {key: dict(item) for key, item in initial[name].items()} for name in HARMLESS}
'''
_VERDICT = "return float(all(comparable(final, initial, name) == comparable(wanted, initial, name) for name in wanted))"


def write_reward(schema: Schema, intent: Intent) -> str:
    lines = []
    for name in schema.bystanders:
        lines += [f"if final[{name!r}] != initial[{name!r}]:", "    return 0.0"]
    for number, step in enumerate(intent, 1):
        collection = schema.collections[step.collection]
        lines.append(f"before, after = initial[{collection.name!r}], wanted[{collection.name!r}]")
        if step.selector:
            lines += _selector_code(schema, collection, step.selector)
        else:
            lines += [f"chosen = ['+{number}']", f"after['+{number}'] = {collection.blank({})!r}"]
        for effect in step.effects:
            lines += _effect_code(schema, collection, effect)
    body = "".join(f"    {line}\n" for line in [*lines, _VERDICT])
    imports = "from datetime import date, timedelta\n\n" if "timedelta" in body else ""
    helpers = _KEY_OF + _COMPARABLE if "key_of" in body else _COMPARABLE
    harmless = {name: collection.harmless for name, collection in schema.collections.items()}
    return f"{imports}HARMLESS = {harmless!r}\n{helpers}{body}"


def _fill_in(code: str, item: str, schema: Schema, collection: Collection, term: Condition | ItemEffect) -> str:
    to = collection.fields[term.field].to if term.field else ""
    return code.format(
        found=f"{item}[{term.field!r}]",
        field=term.field,
        value=term.value,
        title=collection.title,
        named=f"key_of(before, {collection.title!r}, {term.value!r})",
        to=to,
        to_title=to and schema.collections[to].title,
    )


def _selector_code(schema: Schema, collection: Collection, selector: ItemSelector) -> Iterator[str]:
    tests = [_fill_in(_TESTS[each.test], "item", schema, collection, each) for each in selector.conditions]
    if rank := selector.rank:
        tests.append(f"item[{rank.field!r}] != ''")
    yield f"chosen = [key for key, item in before.items() if {(' or ' if selector.any_of else ' and ').join(tests)}]"
    if rank:
        yield f"chosen.sort(key=lambda key: before[key][{rank.field!r}], reverse={rank.descending})"
        yield f"chosen = chosen[{rank.start}:{rank.stop}]"


def _effect_code(schema: Schema, collection: Collection, effect: ItemEffect) -> Iterator[str]:
    if effect.kind in _TOTALS:
        yield _fill_in(f"after[{{named}}][{{field!r}}] = {_TOTALS[effect.kind]}", "", schema, collection, effect)
        return
    yield "for key in chosen:"
    if effect.kind != "press":
        yield "    " + _fill_in(_EFFECTS[effect.kind], "after[key]", schema, collection, effect)
        return
    [button] = [button for button in collection.actions if button.label == effect.value]
    if button.when:
        yield f"    if any(after[key][name] != value for name, value in {dict(button.when)!r}.items()):"
        yield "        continue"
    for path, amount in button.add.items():
        link, _, name = path.rpartition(".")
        owner = (
            f"wanted[{collection.fields[link].to!r}].get(after[key][{link!r}], {{{name!r}: 0}})"
            if link
            else "after[key]"
        )
        sign = "-" if str(amount).startswith("-") else "+"
        size = abs(amount) if isinstance(amount, int) else f"after[key][{amount.removeprefix('-')!r}]"
        yield f"    {owner}[{name!r}] {sign}= {size}"
    if button.set:
        yield f"    after[key].update({dict(button.set)!r})"
    if button.add_to:
        yield f"    blank = {schema.collections[button.add_to].blank({})!r}"
        yield f"    wanted[{button.add_to!r}]['+' + key] = {{k: after[key].get(k, v) for k, v in blank.items()}}"
    if button.remove:
        yield "    del after[key]"
