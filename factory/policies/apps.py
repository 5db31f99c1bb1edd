"""Probes for any app's JSON state, worked out from the two states and the instruction."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from agentlint.factory.domain import Probe, RewardFault, State, TaskStates
from agentlint.factory.policies.packed import packed_versions
from agentlint.factory.policies.pictures import is_picture, wrong_pictures
from agentlint.factory.policies.places import Place, at, differences, leaves, put
from agentlint.factory.policies.texts import mentions, spread, unfinished_versions, wrong_versions
from agentlint.factory.slips import edited_likewise, near_days, typos
from agentlint.gym_env.desktop.programs.home import as_bytes, as_text

# Of the built-in apps: what changes by merely working in one, what it fills in by itself, and what no control changes.
_INCIDENTAL = {
    "mail": {"read"},
    "board": {"rank"},
    "documents": {"modified"},
    "spreadsheet": {"results", "other_results"},
}
_FILLED_IN = {
    "mail": {"name", "from", "date"},
    "chat": {"author", "time", "order"},
    "documents": {"owner", "folder"},
    "calendar": {"calendar"},
}
_FIXED = {
    "mail": {"name", "from", "to", "cc", "subject", "body", "date"},
    "chat": {"channel", "thread", "author", "time", "order", "name", "direct"},
    "documents": {"owner"},
    "spreadsheet": {"other_inputs"},
    "paint": {"colours"},
}
_RECIPIENTS = {"cc": ["other@example.com"], "guests": ["Someone Else"], "shared": {"other@example.com": "Editor"}}
_EXTRAS = {"shared": _RECIPIENTS["shared"], "reactions": {"🙂": ["Someone Else"]}}
_BOOKKEEPING = re.compile(
    r"(?i)id$|time|updated|modified|created|select|view|page|scroll|version|focus|count|history|draft"
)
_FLAT_COLLECTIONS = ("cells", "files", "checklist")
_MOST = 8


class StateChange:
    """What a task does to its app's state. `app` is a built-in app's name, or "" for any other."""

    def __init__(self, states: TaskStates, app: str, unsteady: set[Place], harmless: Iterable[str] = ()) -> None:
        """`unsteady` are the places that differ between two plays of the solution.

        `harmless` are the keys that change by merely using a page beside real programs.
        """
        self.initial, self.golden, self.instruction = states.initial, states.golden, states.instruction
        self.app, self.unsteady = app, unsteady
        self.incidental = {name for name in _INCIDENTAL.get(app, ()) if not self._asks_about(name)} | {*harmless}
        self.places = self.differing(self.initial, self.golden)
        self.units = list(dict.fromkeys(map(self._unit, self.places)))

    def differing(self, one: State, other: State) -> list[Place]:
        """Where two states differ in a way that matters."""
        return [place for place in differences(one, other) if self._matters(place)]

    def probes(self) -> Iterator[Probe]:
        yield from self.half_done()
        yield from self.wrong_values()
        yield from self.wrong_items()
        yield from self.collateral()
        yield from self.valid()

    def half_done(self) -> Iterator[Probe]:
        for unit in spread(self.units, 3 * _MOST) if len(self.units) > 1 else ():
            yield self._with(RewardFault.HALF_DONE, unit, at(self.initial, unit))
            alone = put(self.initial, unit, at(self.golden, unit))
            yield Probe(RewardFault.HALF_DONE, alone, f"only {'.'.join(unit)} done")

    def wrong_values(self) -> Iterator[Probe]:
        for place in spread(self.places, 3 * _MOST):
            old, new = at(self.initial, place), at(self.golden, place)
            if is_picture(new) and is_picture(old):
                for fault, about, picture in wrong_pictures(old, new):
                    yield Probe(fault, put(self.golden, place, picture), f"the picture {about}")
            elif self.app == "spreadsheet" and str(new).startswith("="):
                yield from self._formulas(place, new)
            elif new is not None and (self._unit(place) == place or self._is_asked(place)):
                for value in self._near(place, new, old):
                    if value != old or self._unit(place) != place:
                        yield self._with(RewardFault.WRONG_VALUE, place, value)

    def wrong_items(self) -> Iterator[Probe]:
        for unit in self.units[:1] + self.units[-1:]:
            for depth in (depth for depth in range(1, len(unit)) if self._is_collection(unit[:depth])):
                item = unit[: depth + 1]
                own = [place for place in self.units if place[: depth + 1] == item]
                others = [
                    key
                    for key in at(self.initial, unit[:depth])
                    if at(self.initial, item) is not None or unit[depth - 1] == "cells"
                ]
                others = [
                    key for key in others if not any(place[: depth + 1] == (*unit[:depth], key) for place in self.units)
                ]
                everywhere = self.golden
                for key in others:
                    everywhere = self._repeated(everywhere, own, depth, key)
                for key in spread(others, 4 * _MOST):
                    if (also := self._repeated(self.golden, own, depth, key)) != self.golden:
                        yield Probe(RewardFault.COLLATERAL, also, f"the same done to {key} as well")
                        yield Probe(
                            RewardFault.WRONG_ITEM,
                            put(also, item, at(self.initial, item)),
                            f"{key} in place of {item[-1]}",
                        )
                yield Probe(RewardFault.SWEEP, everywhere, f"the same done to all of {'.'.join(unit[:depth])}")

    def collateral(self) -> Iterator[Probe]:
        fault, by_shape = RewardFault.COLLATERAL, dict[Place, list[Place]]()
        for place, value in leaves(self.initial).items():
            is_fixed = _FIXED.get(self.app, set()).intersection(place) or (self.app and len(place) < 3)
            if not is_fixed and self._matters(place) and at(self.golden, place) == value and not is_picture(value):
                shape = tuple("*" if self._is_collection(place[:depth]) else key for depth, key in enumerate(place))
                by_shape.setdefault(shape, []).append(place)
        for places in by_shape.values():
            beside = [place for place in places if any(place[:2] == unit[:2] for unit in self.units)]
            for place in dict.fromkeys(spread(beside, _MOST) + spread(places, 4)):
                if (
                    self.app != "chat"
                    or place[-1] != "text"
                    or at(self.golden, (*place[:-1], "author")) == self.golden["me"]
                ):
                    for value in self._near(place, at(self.golden, place), None)[: 2 if place in beside else 1]:
                        yield self._with(fault, place, value)
        for collection in self._collections(()):
            items = at(self.golden, collection) or {}
            kept = [key for key in items if key in at(self.initial, collection)]
            if (
                collection[-1] != "checklist"
                and not _FIXED.get(self.app, set()).intersection(collection)
                and self._matters(collection)
            ):
                for key in spread(kept, _MOST):
                    yield self._with(fault, (*collection, key), None)
                for key in [*kept[:1], *(key for key in items if key not in kept)][:3]:
                    yield self._with(fault, (*collection, "J30" if collection[-1] == "cells" else "new99"), items[key])
        for unit in (unit for unit in self.units if isinstance(at(self.golden, unit), dict) and self.app):
            for name, value in _RECIPIENTS.items():
                if at(self.golden, (*unit, name)) in ([], {}):
                    yield self._with(fault, (*unit, name), value)
        items = dict.fromkeys(place[:2] for place in (*self.units, *[*leaves(self.initial)][-1:]))
        for item, (name, extra) in product(items, _EXTRAS.items()) if self.app else ():
            if isinstance(held := at(self.golden, (*item, name)), dict) and at(self.initial, item):
                yield self._with(fault, (*item, name), held | extra)
        for place, *_ in [
            places for places in by_shape.values() if places[0][-1] not in {unit[-1] for unit in self.units}
        ][:3]:
            for value in self._near(place, at(self.initial, place), None)[:1]:
                yield Probe(
                    RewardFault.ACCEPTS_INITIAL, put(self.initial, place, value), f"only {'.'.join(place)} changed"
                )
        for sheet in self.golden["sheets"] if self.app == "spreadsheet" else ():
            yield self._with(
                fault, ("sheets", sheet, "bold", "B1"), not at(self.golden, ("sheets", sheet, "bold", "B1")) or None
            )

    def valid(self) -> Iterator[Probe]:
        values = [*leaves(self.golden).values()]
        new = [unit for unit in self.units if unit[-1].startswith("new") and unit[-1] not in values and self.app]
        moved = self.golden
        for number, unit in enumerate(reversed(new), 90):
            moved = put(put(moved, unit, None), (*unit[:-1], f"new{number}"), at(self.golden, unit))
        yield Probe(RewardFault.REJECTS_VALID, moved, "new items under other keys")
        for name in self.incidental & {"read", "rank"}:
            places = [
                place for place in leaves(self.golden) if place[-1] == name and at(self.initial, place) is not None
            ]
            looked, idle = self.golden, self.initial
            for place in places:
                looked, idle = (
                    put(state, place, True if name == "read" else at(state, place) + 0.5) for state in (looked, idle)
                )
            unseen = self.golden
            for place in places if name == "read" else ():
                unseen = put(unseen, place, at(self.initial, place))
            yield Probe(RewardFault.REJECTS_VALID, looked, f"only {name} different")
            yield Probe(RewardFault.REJECTS_VALID, unseen, f"{name} left as it was")
            yield Probe(RewardFault.ACCEPTS_INITIAL, idle, f"nothing done but for {name}")

    def _formulas(self, place: Place, formula: str) -> Iterator[Probe]:
        result = at(self.golden, (*place[:2], "results", place[-1]))
        typed = [f"={result}", f"={result}+0*A39", f"={result}+0*({formula[1:]})", str(result)]
        short = re.sub(r"(?<=[A-Z])\d+(?=:)", lambda row: str(int(row[0]) + 1), formula, count=1)
        for text in (*typed, short) if re.search(r"(?i)formula|수식", self.instruction) else ():
            yield self._with(RewardFault.LOOKS, place, text)
        yield self._with(RewardFault.WRONG_VALUE, place, f"{formula}+1")
        if formula not in self.instruction:
            yield self._with(RewardFault.REJECTS_VALID, place, f"=0+({formula[1:].lower()})")

    def _near(self, place: Place, value: Any, old: Any) -> list[Any]:
        """Values that a slip could leave at the place."""
        if isinstance(value, bool):
            return [None if "bold" in place else not value]
        if isinstance(value, int | float):
            return [value + 1, value - 1, value * 10 + 1]
        peers = [
            other for there, other in leaves(self.initial).items() if there[-1] == place[-1] and there[0] == place[0]
        ]
        if isinstance(value, list):
            return self._near_lists(
                place, value, old, [part for peer in peers if isinstance(peer, list) for part in peer]
            )
        if isinstance(value, str) and "\0" in value:
            return [as_text(content) for is_right, _, content in packed_versions(as_bytes(value)) if not is_right]
        if not isinstance(value, str):
            return []
        options = list(dict.fromkeys(peer for peer in peers if isinstance(peer, str) and peer != value))
        if "\n" in value and place[0] == "files":
            versions = [*wrong_versions(place[-1], value, self.instruction), *unfinished_versions(old or "", value)]
            return [text for _, text in versions]
        is_choice = place[-1] in ("folder", "column", "calendar", "assignee", "channel", "thread") or "shared" in place
        if self.app and is_choice:
            return options[:_MOST] or ["Viewer" if value != "Viewer" else "Editor"]
        return [near for near in (*_near_texts(value, old), *options[:3]) if near.strip() != value.strip()]

    def _near_lists(self, place: Place, value: list[Any], old: Any, peers: list[Any]) -> list[Any]:
        is_set = bool(self.app) and place[-1] != "body"  # kept sorted, of parts that are picked or are addresses
        extras = [peer for peer in peers if peer not in value][:2] or (["other@example.com"] if is_set else value[-1:])
        near = [sorted([*value, extra]) if is_set else [*value, extra] for extra in extras]
        fresh = [index for index, part in enumerate(value) if not isinstance(old, list) or part not in old]
        for index in dict.fromkeys(spread(fresh, 4) + spread(list(range(len(value))), _MOST)):
            near.append(value[:index] + value[index + 1 :])
            for part in (
                extras
                if is_set
                else self._near_parts(
                    value[index], old[index] if old and len(old) == len(value) else None, is_fresh=index in fresh
                )
            ):
                near.append([*value[:index], part, *value[index + 1 :]])
        if (
            not is_set
            and len(value) > 1
            and (self.app or re.search(r"(?i)\b(?:end|top|first|last|order|sort)", self.instruction))
        ):
            near.append([value[-1], *value[:-1]])
        return [other for other in near if other != value]

    def _near_parts(self, part: Any, old: Any, *, is_fresh: bool) -> list[Any]:
        if isinstance(part, dict):
            names = [name for name in part if not _BOOKKEEPING.search(name)]
            return [
                part | {name: near}
                for name in names
                for near in self._near((name,), part[name], None)[: 4 if is_fresh else 1]
            ]
        near = self._near(("",), part, None)[: 10 if is_fresh else 1]
        if isinstance(part, str) and isinstance(old, str) and old != part:  # only its first word that differs
            words = [*zip(old.split(" "), part.split(" "), strict=False)]
            first = next((index for index, (was, now) in enumerate(words) if was != now), 0)
            near += (
                [old, " ".join([*part.split(" ")[: first + 1], *old.split(" ")[first + 1 :]])]
                if old.count(" ") == part.count(" ")
                else [old]
            )
        return near

    def _unit(self, place: Place) -> Place:
        """A new or removed item counts as one change."""
        for depth in range(2, len(place)):
            is_whole = None in (at(self.initial, place[:depth]), at(self.golden, place[:depth]))
            if is_whole and self._is_collection(place[: depth - 1]):
                return place[:depth]
        return place

    def _is_collection(self, place: Place) -> bool:
        items = at(self.initial, place)
        if not (place and isinstance(items, dict) and items):
            return False
        return place[-1] in _FLAT_COLLECTIONS or all(isinstance(item, dict) for item in items.values())

    def _collections(self, place: Place) -> Iterator[Place]:
        if self._is_collection(place):
            yield place
        branch = at(self.initial, place)
        for key in spread([*branch], _MOST) if isinstance(branch, dict) else ():
            yield from self._collections((*place, key))

    def _matters(self, place: Place) -> bool:
        if place in self.unsteady or self.incidental.intersection(place):
            return False
        return (
            bool(self.app) or place[0] == "files" or not _BOOKKEEPING.search(place[-1]) or self._asks_about(place[-1])
        )

    def _asks_about(self, name: str) -> bool:
        pattern = {"read": r"as (?:un)?read|읽음", "rank": r"\b(?:top|bottom|above|below|order)\b"}.get(
            name, rf"\b{re.escape(name)}\b"
        )
        return name not in ("results", "modified") and bool(
            re.search(pattern, re.sub(r'"[^"]*"', "", self.instruction), re.IGNORECASE)
        )

    def _is_asked(self, place: Place) -> bool:
        """Whether a new item's field was asked for. The rest are free."""
        value = at(self.golden, place)
        if place[-1] == "channel" and at(self.golden, (*place[:-1], "thread")):  # A reply is where its thread is.
            return False
        if self.app and place[-1] not in _FILLED_IN.get(self.app, ()):
            return bool(value)
        return not isinstance(value, bool) and value != self.golden.get("me") and mentions(self.instruction, str(value))

    def _repeated(self, state: State, places: list[Place], depth: int, key: str) -> State:
        """`state`, after what was done at `places` is done to the item `key` too."""
        for place in places:
            there, old, new = (
                (*place[:depth], key, *place[depth + 1 :]),
                at(self.initial, place),
                at(self.golden, place),
            )
            if isinstance(new, list) and isinstance(theirs := at(state, there), list) and isinstance(old, list):
                new = edited_likewise(old, new, theirs)
            state = put(state, there, new)
        return state

    def _with(self, fault: RewardFault, place: Place, value: Any) -> Probe:
        change = "left out" if value is None else "spoilt" if "\0" in str(value) else f"being {value!r:.80}"
        return Probe(fault, put(self.golden, place, value), f"{'.'.join(place)} {change}")


def _near_texts(text: str, old: Any) -> list[str]:
    with suppress(ValueError):
        if len(text) == len("2030-03-04"):
            return near_days(text)
    if clock := re.fullmatch(r"(\d\d):(\d\d)", text):
        return [f"{(int(clock[1]) + 1) % 24:02}:{clock[2]}", f"{clock[1]}:{(int(clock[2]) + 30) % 60:02}"]
    if text.isdecimal():
        return [str(int(text) + 1), f"{text}0", f"1{text}", str(int(text) - 1), f"{text} or {int(text) + 1}"]
    slips = [slip for about, slip in typos(text).items() if not ("@" in text and "case" in about)]
    run_on = [old + text] if isinstance(old, str) else []
    return [f"{text} x".strip(), "Other", f"x {text}".strip(), text.strip()[:-1], *slips, *run_on]
