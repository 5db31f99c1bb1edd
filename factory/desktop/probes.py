"""Probes for an app: near misses and other valid solutions, worked out from the two states alone."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import cycle
from typing import Any

from agentlint.factory.domain import Probe, RewardFault, State, TaskStates
from agentlint.factory.slips import edited_likewise, near_days, typos
from agentlint.gym_env.desktop.hub.schema import NUMERIC, Collection, Field, Item, Schema


def probes_for(schema: Schema, states: TaskStates) -> Iterator[Probe]:
    golden = states.golden
    for collection in schema.collections.values():
        change = _Change(schema, collection, states.initial, golden)
        yield from change.half_done()
        yield from change.wrong_items()
        yield from change.sweeping()
        yield from change.wrong_values()
        yield from change.mix_ups()
        yield from change.collateral()
        # A described app trims what is typed, and a hand-written one may not.
        yield from change.valid(is_trimmed=bool(schema.source))
    for name in schema.bystanders:
        for key, item in [*golden[name].items()][:1]:
            retyped = {field: f"{value} x" if isinstance(value, str) else value for field, value in item.items()}
            for about, changed in (("changed", {key: retyped}), ("added", {"new0": retyped})):
                final = golden | {name: golden[name] | changed}
                yield Probe(RewardFault.COLLATERAL, final, f"one of the {name} {about}")


def under_other_keys(schema: Schema, initial: State, golden: State) -> Probe:
    """The probe that a reward fails if it has the items' keys hard-coded."""

    def renamed(state: State) -> State:
        result = dict(state)
        for name, collection in schema.collections.items():
            links = [field.name for field in collection.fields.values() if field.to]
            result[name] = {
                f"{key}x": item | {link: item[link] and f"{item[link]}x" for link in links}
                for key, item in state[name].items()
            }
        return result

    return Probe(RewardFault.HARD_CODED, renamed(golden), "both states under other keys", renamed(initial))


class _Change:
    """What the task does to one collection."""

    def __init__(self, schema: Schema, collection: Collection, initial: State, golden: State) -> None:
        self.collection, self.initial, self.golden = collection, initial, golden
        self.before: dict[str, Item] = initial[collection.name]
        self.after: dict[str, Item] = golden[collection.name]
        self.added = [key for key in self.after if key not in self.before]
        self.removed = [key for key in self.before if key not in self.after]
        kept = {key: self._differing(self.before[key], self.after[key]) for key in self.before if key in self.after}
        self.edited = {key: fields for key, fields in kept.items() if fields}
        self.untouched = [key for key, fields in kept.items() if not fields]
        collections = schema.collections.values()
        pressed = {name for button in collection.actions for name in button.set}
        # What is copied here could have been edited where it came from.
        sources = [other for other in collections if any(button.add_to == collection.name for button in other.actions)]
        self.carried = {field.name for other in sources for field in other.fields.values() if not field.readonly}
        links = [(other.name, field.name) for other in collections for field in other.fields.values() if field.to]
        self.linked_to = {item[link] for name, link in links for item in golden[name].values()}
        fields = collection.fields.values()
        # The calendar's times are set by controls that the factory's solutions do not use.
        self.reachable = [each for each in fields if not each.readonly or each.name in pressed or each.type == "time"]

    def half_done(self) -> Iterator[Probe]:
        touched = [*self.edited, *self.added, *self.removed]
        for key in touched:
            yield self._probe(RewardFault.HALF_DONE, "{} left out", {key: self.before.get(key)})
            rest = {other: self.before.get(other) for other in touched if other != key}
            yield self._probe(RewardFault.HALF_DONE, f"only {self._name(key)} done", rest)
        for key, fields in self.edited.items():
            for field in fields:
                yield self._setting(RewardFault.HALF_DONE, key, field, self.before[key][field.name])
        for key in self.added:
            for field in self._filled(key):
                yield self._setting(RewardFault.HALF_DONE, key, field, field.default)

    def wrong_items(self) -> Iterator[Probe]:
        for key in [*self.edited][:1] + self.removed[:1]:
            for other in self.untouched:
                likewise = None if key in self.removed else self._likewise(key, other)
                if likewise != self.after[other]:
                    instead = {other: likewise, key: self.before[key]}
                    yield self._probe(RewardFault.WRONG_ITEM, "{} in its place", instead)
                    yield self._probe(RewardFault.COLLATERAL, "{} as well", {other: likewise})

    def sweeping(self) -> Iterator[Probe]:
        for key in [*self.edited][:1] + self.removed[:1]:
            everywhere = {
                other: None if key in self.removed else self._likewise(key, other) for other in self.untouched
            }
            yield self._probe(RewardFault.SWEEP, f"the same done to all {self.collection.items}", everywhere)

    def mix_ups(self) -> Iterator[Probe]:
        """Two mistakes that cancel in a count or a total."""
        for keys in (self.added[:2], [*self.edited][:2]):
            if len(keys) < 2:
                continue
            first, second = (self.after[key] for key in keys)
            differing = self._differing(first, second)
            if len(differing) > 1 or keys[0] in self.edited:  # Otherwise the swap gives the same two new items.
                for name in (field.name for field in differing if field in self.reachable):
                    swapped = {keys[0]: first | {name: second[name]}, keys[1]: second | {name: first[name]}}
                    yield self._probe(RewardFault.WRONG_ITEM, f"{{}} and another with their {name} swapped", swapped)
        for key in self.untouched[:1]:
            replaced = {key: None, "new0": self._unrelated(self.after[key])}
            yield self._probe(RewardFault.COLLATERAL, "{} replaced by another item", replaced)

    def wrong_values(self) -> Iterator[Probe]:
        title, *others = self.collection.fields.values()
        carried = [field for field in others if field.name in self.carried]
        for key in self.added:
            yield self._probe(RewardFault.EXISTENCE_ONLY, "a blank new item", {key: self._unrelated(self.after[key])})
        created = {key: [title, *self._filled(key), *carried] for key in self.added}
        for key, fields in (self.edited | created).items():
            for field in fields:
                old, new = self.before.get(key, self.after[key])[field.name], self.after[key][field.name]
                for value in _near_values(field, new, self.golden) + _misdirected(field, old, new, self.golden):
                    yield self._setting(RewardFault.WRONG_VALUE, key, field, value)

    def collateral(self) -> Iterator[Probe]:
        for key in [*self.edited, *self.untouched]:
            yield self._probe(RewardFault.COLLATERAL, "{} deleted", {key: None})
        for item in [*self.after.values()][:1] or [self.collection.blank({})]:
            yield self._probe(RewardFault.COLLATERAL, "an extra item", {"new0": self._unrelated(item)})
        for key in self.added:
            yield self._probe(RewardFault.COLLATERAL, f"{self._name(key)} added twice", {"new0": self.after[key]})
        # Every field of the items that the task touches; of the others, every item and every field at least once.
        pairs = [(key, field) for key in self.edited for field in self.reachable if field not in self.edited[key]]
        pairs += [*zip(self.untouched, cycle(self.reachable)), *zip(cycle(self.untouched[::-1]), self.reachable)]
        for turn, (key, field) in enumerate(pairs):
            near = _near_values(field, self.after[key][field.name], self.golden)
            values = near[:3] if key in self.edited or not near else [near[turn % len(near)]]
            for value in values:
                yield self._setting(RewardFault.COLLATERAL, key, field, value)

    def valid(self, *, is_trimmed: bool) -> Iterator[Probe]:
        for name in self.collection.harmless:
            for keys in filter(None, ([*self.edited], self.untouched)):
                looked = {key: _nudged(self.after[key], name) for key in keys}
                yield self._probe(RewardFault.REJECTS_VALID, f"only {name} different", looked)
            idle = self.initial | {self.collection.name: {k: _nudged(item, name) for k, item in self.before.items()}}
            yield Probe(RewardFault.ACCEPTS_INITIAL, idle, f"nothing done but for {name}")
        if self.added and not self.linked_to & {*self.added}:
            others = {f"new{90 + number}": self.after[key] for number, key in enumerate(reversed(self.added))}
            moved = dict.fromkeys(self.added) | others
            yield self._probe(RewardFault.REJECTS_VALID, "new items under other keys", moved)
        if is_trimmed:
            return
        for key, fields in self.edited.items():
            for field in fields:
                if field.type in ("text", "note") and (text := self.after[key][field.name]):
                    yield self._setting(RewardFault.REJECTS_VALID, key, field, f"{text} ")

    def _differing(self, one: Item, other: Item) -> list[Field]:
        return [field for field in self.collection.fields.values() if one[field.name] != other[field.name]]

    def _filled(self, key: str) -> list[Field]:
        """The fields of a new item, but for its title, that the task fills in."""
        item, fields = self.after[key], [*self.collection.fields.values()][1:]
        return [field for field in fields if not field.readonly and item[field.name] not in (field.default, [], False)]

    def _unrelated(self, item: Item) -> Item:
        return item | self.collection.blank({self.collection.title: "Something else"})

    def _likewise(self, key: str, other: str) -> Item:
        """`other` after what was done to `key`."""
        result = dict(self.after[other])
        for field in self.edited[key]:
            old, new = self.before[key][field.name], self.after[key][field.name]
            if isinstance(new, list):
                new = edited_likewise(old, new, result[field.name])
                new = sorted(new) if field.type == "tags" else new
            result[field.name] = new
        return result

    def _name(self, key: str) -> str:
        return f'"{(self.before.get(key) or self.after[key])[self.collection.title]}"'

    def _setting(self, fault: RewardFault, key: str, field: Field, value: Any) -> Probe:
        about = f"the {field.name} of {self._name(key)} being {value!r}"
        return self._probe(fault, about, {key: self.after[key] | {field.name: value}})

    def _probe(self, fault: RewardFault, about: str, items: dict[str, Any]) -> Probe:
        """The golden state with `items` put in; None takes one out. `{}` stands for the first of them."""
        if about.startswith("{}"):
            about = self._name(next(iter(items))) + about.removeprefix("{}")
        merged = {key: item for key, item in (self.before | self.after | items).items() if item is not None}
        final = {key: item for key, item in merged.items() if key in items or key in self.after}
        return Probe(fault, self.golden | {self.collection.name: final}, about)


def _nudged(item: Item, name: str) -> Item:
    value = item.get(name, False)
    return item | {name: value + 0.5 if type(value) in (int, float) else not value}


def _near_values(field: Field, value: Any, state: State) -> list[Any]:
    """Values that a slip could leave in the field."""
    match field.type:
        case "toggle":
            near: list[Any] = [not value]
        case "choice":
            near = list(field.options)
        case "link":
            near = [*state[field.to], ""]
        case "tags":
            near = [sorted({*value} ^ {tag}) for tag in field.options]
            swaps = [{tag, other} for tag in value for other in field.options if other not in value]
            near += [sorted({*value} ^ swap) for swap in swaps[:6]]
        case "date":
            near = [*near_days(value or "2030-01-15"), ""]
        case "time":
            near = ["07:00", "22:30"]
        case "comments":
            last = value[-1] if value else {"author": state["me"], "text": "Noted"}
            near = [[*value, last], *([*value[:-1], last | {"text": text}] for text in _misspelt(last["text"]))]
        case kind if kind in NUMERIC:
            step = 1 if kind == "number" else field.step
            near = [n for n in (value + step, value - step, value * 10) if not field.problem(n, state)]
        case _:
            near = _misspelt(value)
    return [other for other in near if other != value]


def _misdirected(field: Field, old: Any, new: Any, state: State) -> list[Any]:
    """The change made the wrong way, made twice, or typed without clearing the field."""
    wrong: list[Any] = []
    if field.type in NUMERIC:
        wrong = [2 * old - new, 2 * new - old, new - old, old + new]
    elif field.type == "date" and old and new:
        start, end = date.fromisoformat(old), date.fromisoformat(new)
        with suppress(OverflowError):
            wrong = [str(start - (end - start)), str(end + (end - start))]
    elif field.type in ("text", "note"):
        wrong = [old + new, new + new.removeprefix(old), " ".join(new.split()[:-1]) or old]
    return [value for value in wrong if value != new and not field.problem(value, state)]


def _misspelt(text: str) -> list[str]:
    slips = f"{text} x", f"x {text}", text[:-1], "Other", *typos(text).values()
    return list(filter(None, map(str.strip, slips)))
