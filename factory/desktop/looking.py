"""What a person has to read before they can know what an intent asks of them. A solution shows that first."""

from collections.abc import Iterator

from agentlint.factory.desktop.intent import Intent, ItemSelector
from agentlint.gym_env.desktop.hub.schema import Collection, Schema
from agentlint.gym_env.desktop.solver import Look


def looks_for(schema: Schema, intent: Intent) -> list[Look]:
    looks: list[Look] = []
    for step in intent:
        collection = schema.collections[step.collection]
        looks += [Look(collection.name, (each.field,), (each.value,)) for each in step.effects if each.kind == "copy"]
        if step.selector:
            summed = [effect.field for effect in step.effects if effect.kind == "sum into"]
            looks += looks_to_select(collection, step.selector, *summed)
    return list(dict.fromkeys(looks))


def looks_to_select(collection: Collection, selector: ItemSelector, *also: str) -> Iterator[Look]:
    """The looks that tell which items `selector` means, and what they hold in the fields `also`."""
    named = [each for each in selector.conditions if (each.test, each.field) == ("is", collection.title)]
    tests = [each for each in selector.conditions if each not in named]
    for each in tests:
        if each.test == "linked":
            yield Look(collection.fields[each.field].to, (each.value[0],))
    fields = [*(each.field for each in tests), *([selector.rank.field] if selector.rank else []), *also]
    if fields:
        yield Look(collection.name, tuple(fields), tuple(each.value for each in named))
