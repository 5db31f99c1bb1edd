"""Turns a change to a mock app's data into the clicks and keys that make it, for each app that has a schema."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp, mock_apps
from agentlint.gym_env.desktop.hub.description import described_app, described_apps, load_description
from agentlint.gym_env.desktop.hub.samples import COLLEAGUES, ME, ROOMS, sample
from agentlint.gym_env.desktop.hub.schema import Button, Collection, Field, Item, Schema, add
from agentlint.gym_env.desktop.script import click, drag, hover, press, replace, target, write
from agentlint.gym_env.desktop.state import State, diff, flatten
from agentlint.gym_env.desktop.tasks import SAMPLES
from agentlint.gym_env.errors import TaskError

Script = list[Action]
_SLIDER_PIXELS = 200
_MOST_STEPPER_CLICKS = 3
_POINTED = ("choice", "link", "toggle", "tags", "rating", "slider")
# The types of field that a layout lets one change without the dialog.
_IN_PLACE = {"gallery": ("rating", "toggle"), "tiles": _POINTED, "list": _POINTED, "split": (*_POINTED, "comments")}
_NOTES = ("Agreed at the weekly review.", "Blocked until the design is ready.", "고객 요청 사항입니다.")

_ITEMS_A_SCREEN = {"gallery": 4, "tiles": 4, "list": 7, "split": 7}  # at least; the other layouts are denser
_ROWS_A_SCREEN = 8


@dataclass(frozen=True)
class Look:
    """Fields that have to be read before the work can be known: of the items with these titles, or else of all."""

    collection: str
    fields: tuple[str, ...]
    titles: tuple[str, ...] = ()


class Operator:
    """Writes one solution, aiming at what `pages/declared/layouts.js` draws. The caller keeps `state` up to date."""

    def __init__(self, schema: Schema, state: State) -> None:
        self.schema, self.state = schema, state
        self._shown = next(iter(schema.collections))

    def look(self, look: Look) -> Script:
        """Brings it all onto the screen: by scrolling through the list, or by opening what that does not show."""
        collection = self.schema.collections[look.collection]
        titles = list(look.titles) or [item[collection.title] for item in self.state[collection.name].values()]
        types = {collection.fields[name].type for name in look.fields if name != collection.title}
        script = self._visit(collection)
        if collection.layout == "split" and types - {"choice", "date"}:
            return script + [click(title) for title in titles]
        if collection.layout != "split" and types & {"note", "comments"}:
            return script + [step for title in titles for step in (*self.open(collection, title), press("esc"))]
        stride = 1 if look.titles else _ITEMS_A_SCREEN.get(collection.layout, _ROWS_A_SCREEN)
        return script + [hover(title) for title in dict.fromkeys([*titles[stride - 1 :: stride], *titles[-1:]])]

    def open(self, collection: Collection, title: str) -> Script:
        """Opens an item's dialog."""
        ways = {"folders": [click(title, count=2)], "split": [click(title), click(f"Edit {collection.item}")]}
        return self._visit(collection) + ways.get(collection.layout, [click(title)])

    def search(self, collection: Collection, words: str) -> Script:
        return [*self._visit(collection), click(f"Search {collection.items}"), write(words)]

    def press(self, collection: Collection, item: Item, button: Button) -> Script:
        title = item[collection.title]
        ways = {
            "table": [click(f"Select: {title}"), click(button.label)],
            "folders": [click(title, button="right"), click(button.label)],
            "split": [click(title), click(f"{button.label}: {title}")],
        }
        return self._visit(collection) + ways.get(collection.layout, [click(f"{button.label}: {title}")])

    def edit(self, collection: Collection, item: Item, changes: Item) -> Script:
        visit, script = self._visit(collection), self._in_place(collection, item, changes)
        return visit + (script or self.open(collection, item[collection.title]) + self._save(collection, item, changes))

    def create(self, collection: Collection, changes: Item) -> Script:
        opening = [*self._visit(collection), click(f"New {collection.item}")]
        return opening + self._save(collection, collection.blank({}), changes)

    def delete(self, collection: Collection, item: Item) -> Script:
        title = item[collection.title]
        ways = {
            "table": [click(f"Select: {title}"), click("Delete selected")],
            "list": [click(f"Delete: {title}")],
            "folders": [click(title, button="right"), click(f"Delete {collection.item}")],
        }
        visit = self._visit(collection)
        usual = [*self.open(collection, title), click(f"Delete {collection.item}")]
        return [*visit, *ways.get(collection.layout, usual), click("Delete")]

    def change(self, part: Field, old: Any, new: Any, label: str) -> Script:
        """Works the control that is labelled `label`."""
        match part.type:
            case "choice":
                return [click(label), click(new)]
            case "link":
                if new and new not in self.state[part.to]:
                    raise TaskError(f"to link to a new item, give it the key that the app will: new1, not {new}")
                title = self.schema.collections[part.to].title
                return [click(label), click(self.state[part.to][new][title] if new else "None")]
            case "toggle":
                return [click(label)]
            case "tags":
                return [action for tag in sorted({*old} ^ {*new}) for action in (click(label), click(tag))]
            case "rating":
                return [click(f"{label}: {new or old}")]
            case "slider":
                x = round(_SLIDER_PIXELS * (new - part.min) / (part.max - part.min))
                return [click(target(label, offset=(min(max(x, 1), _SLIDER_PIXELS - 1), 11)))]
            case "comments":
                added = new[len(old) :]
                if new[: len(old)] != old or any(comment["author"] != self.state["me"] for comment in added):
                    raise TaskError(f"{part.name} can only be added to, with {self.state['me']} as the author")
                return [click(f"Add to {part.label.lower()}"), *(write(f"{comment['text']}\n") for comment in added)]
        select_all = [press("ctrl+a")] if old != "" else []
        return [click(label), *select_all, write(str(new)) if new != "" else press("delete")]

    def _visit(self, collection: Collection) -> Script:
        before, self._shown = self._shown, collection.name
        return [click(f"Go to {collection.label}")] if before != collection.name else []

    def _save(self, collection: Collection, item: Item, changes: Item) -> Script:
        parts = [(collection.fields[name], new) for name, new in changes.items()]
        filling = [action for part, new in parts for action in self.change(part, item[part.name], new, part.label)]
        return [*filling, click("Save")]

    def _in_place(self, collection: Collection, item: Item, changes: Item) -> Script | None:
        title, layout = item[collection.title], collection.layout
        script = [click(title)] if layout == "split" else []
        for name, new in changes.items():
            part, old = collection.fields[name], item[name]
            label = part.label if layout == "split" else f"{part.label}: {title}"
            if part.type in _IN_PLACE.get(layout, ()):
                script += self.change(part, old, new, label)
            elif (layout, name) == ("folders", collection.group):
                script.append(drag(title, f"Folder: {new}"))
            elif (layout, part.type) == ("list", "number") and _is_near(part, old, new):
                script += [click(f"{'More' if new > old else 'Less'}: {label}")] * abs(new - old)
            else:
                return None
        return script


def _is_near(part: Field, old: int, new: int) -> bool:
    return min(old, new) >= part.min and abs(new - old) <= _MOST_STEPPER_CLICKS


@dataclass(frozen=True)
class SolvableApp:
    schema: Schema
    sample: Callable[[Random], State]
    operator: type[Operator] = Operator
    is_built_in: bool = True

    @property
    def app(self) -> MockApp:
        return MockApp(self.schema.name, None if self.is_built_in else self.schema)

    @property
    def in_task_file(self) -> Any:
        return self.schema.name if self.is_built_in else {"description": dict(self.schema.source)}

    def solution(self, initial: State, golden: State, looks: Iterable[Look] = ()) -> Script:
        """The script that takes the `looks` and turns `initial` into `golden`. Raises `TaskError` if no control can."""
        state, names = deepcopy(initial), self.schema.collections
        collections = names.values()
        if fixed := [key for key in initial | golden if key not in names and initial.get(key) != golden.get(key)]:
            raise TaskError(f"no control changes {fixed[0]}")
        operator = self.operator(self.schema, state)
        script = [action for look in looks for action in operator.look(look)]
        script += [*self._workflows(operator, golden), *self._moves(operator, golden)]
        for collection in collections:
            script += self._creations(operator, collection, golden)
        for collection in collections:
            script += self._edits(operator, collection, golden)
        for collection in collections:
            for key in [key for key in state[collection.name] if key not in golden[collection.name]]:
                if key in initial[collection.name]:
                    if not collection.delete:
                        raise TaskError(f"{collection.items} cannot be deleted")
                    script += operator.delete(collection, state[collection.name].pop(key))
        return script

    def _workflows(self, operator: Operator, golden: State) -> Iterator[Action]:
        """The buttons that are offered only in some states, in the order that leads to the golden one."""
        for collection in self.schema.collections.values():
            names = {name for button in collection.actions if button.is_step for name in button.set}
            for key, item in operator.state[collection.name].items():
                wanted = golden[collection.name].get(key, item)
                for route in collection.routes(item):
                    end = item | {name: value for button in route for name, value in button.set.items()}
                    if all(end[name] == wanted[name] for name in names):
                        for button in route:
                            yield from operator.press(collection, item, button)
                            self.schema.perform(operator.state, collection.name, key, button)
                        break

    def _moves(self, operator: Operator, golden: State) -> Iterator[Action]:
        """The buttons that copy or remove an item."""
        state = operator.state
        for collection in self.schema.collections.values():
            for button in (button for button in collection.actions if button.add_to or button.remove):
                for key, item in list(state[collection.name].items()):
                    title, wanted = item[collection.title], golden[collection.name].get(key)
                    is_copied = not button.add_to or (
                        _titled(golden[button.add_to], collection.title, title)
                        and not _titled(state[button.add_to], collection.title, title)
                    )
                    is_due = is_copied and button.is_offered(item) and button.remove == (wanted is None)
                    if is_due and self._adds_as_wanted(state, golden, collection.name, key, button):
                        yield from operator.press(collection, item, button)
                        self.schema.perform(state, collection.name, key, button)

    def _adds_as_wanted(self, state: State, golden: State, collection: str, key: str, button: Button) -> bool:
        """Whether what it adds brings numbers nearer to the golden ones. If not, the item was only deleted."""
        self.schema.perform(after := deepcopy(state), collection, key, button)
        wanted = flatten(golden)
        moved = [(each["old"], each["new"], wanted.get(path)) for path, each in diff(state, after).items()]
        numbers = [values for values in moved if all(type(value) is int for value in values)]
        return all(abs(new - goal) < abs(old - goal) for old, new, goal in numbers)

    def _creations(self, operator: Operator, collection: Collection, golden: State) -> Iterator[Action]:
        items = operator.state[collection.name]
        for key, wanted in golden[collection.name].items():
            if key not in items and not _titled(items, collection.title, wanted[collection.title]):
                if not collection.create:
                    raise TaskError(f"{collection.items} cannot be created")
                yield from operator.create(collection, _changes(collection, collection.blank({}), wanted))
                add(items, deepcopy(wanted))

    def _edits(self, operator: Operator, collection: Collection, golden: State) -> Iterator[Action]:
        goals = golden[collection.name]
        for key, item in operator.state[collection.name].items():
            namesake = _titled(goals, collection.title, item[collection.title])
            if not (wanted := namesake if key.startswith("new") and namesake else goals.get(key)):
                continue
            button = next((button for button in collection.actions if _is_called_for(button, item, wanted)), None)
            if changes := _changes(collection, item | dict(button.set if button else {}), wanted):
                yield from operator.edit(collection, item, changes)
            item.update(changes)
            if button:  # Last, because an item that it puts away can no longer be opened.
                yield from operator.press(collection, item, button)


def schema_apps() -> list[str]:
    """The names of the built-in apps that have a schema."""
    return sorted([*HANDWRITTEN, *described_apps()])


def find_solvable_app(app: str | Path | Schema) -> SolvableApp:
    """The app with a built-in name, or that of a description: its file, the folder from `new-app`, or its schema."""
    if isinstance(app, Schema):
        return SolvableApp(app, partial(sample, app), is_built_in=False)
    if app in HANDWRITTEN:
        return SolvableApp(*HANDWRITTEN[str(app)])
    if app in described_apps():
        schema = described_app(str(app))
        return SolvableApp(schema, partial(sample, schema))
    if (path := Path(app)).exists():
        return find_solvable_app(load_description(path / "app.yaml" if path.is_dir() else path))
    cause = (
        "has no schema to compose tasks from" if app in mock_apps() else "is neither an app nor a description's path"
    )
    raise TaskError(f"{str(app)!r} {cause}; the apps with a schema are: {', '.join(schema_apps())}")


def as_solvable(app: object) -> SolvableApp | None:
    """A task's app as a `SolvableApp`, or None if it has no schema."""
    if not isinstance(app, MockApp) or not (app.schema or app.name in schema_apps()):
        return None
    return find_solvable_app(app.schema or app.name)


def _titled(items: dict[str, Item], field: str, title: str) -> Item | None:
    return next((item for item in items.values() if item[field] == title), None)


def _is_called_for(button: Button, item: Item, wanted: Item) -> bool:
    is_plain = not (button.add_to or button.remove or button.when)
    return is_plain and wanted | dict(button.set) == wanted and item | dict(button.set) != item


def _changes(collection: Collection, item: Item, wanted: Item) -> Item:
    names = [name for name in item | wanted if name not in collection.harmless and item.get(name) != wanted.get(name)]
    for name in names:
        if name not in collection.fields or collection.fields[name].readonly:
            raise TaskError(f"no control sets the {name} of a {collection.item} to {wanted.get(name)!r}")
    # The title comes last, since the other controls are found by it.
    return {name: wanted[name] for name in sorted(names, key=lambda name: name == collection.title)}


# The hand-written apps whose data is a collection of items: a schema for each, and the clicks that work it.
def _schema(
    name: str, title: str, items: str, item: str, *fields: Field, bystanders: tuple[str, ...] = (), **more: Any
) -> Schema:
    parts = {part.name: part for part in fields}
    collection = Collection(items, item, items, title, parts, create=False, **more)
    return Schema(name, title, {items: collection}, bystanders=bystanders)


def _options(app: str, key: str) -> tuple[str, ...]:
    return tuple(SAMPLES[app](Random(0))[key])


class _Mail(Operator):
    def press(self, collection: Collection, item: Item, button: Button) -> Script:
        return [click(item["subject"]), click(button.label, near="Label as")]

    def edit(self, collection: Collection, item: Item, changes: Item) -> Script:
        script = [click("Star", near=item["subject"])] if "starred" in changes else []
        if "labels" in changes:
            labelling = self.change(collection.fields["labels"], item["labels"], changes["labels"], "Label as")
            script += [click(item["subject"]), *labelling, click("Back")]
        return script


class _Chat(Operator):
    def look(self, look: Look) -> Script:
        return [click(channel) for channel in self.schema.collections["messages"].fields["channel"].options]

    def edit(self, collection: Collection, item: Item, changes: Item) -> Script:
        return [*replace("Search messages", item["text"]), hover(item["text"]), click("Pin")]


class _Dialog(Operator):
    """An app in which a click on an item's title opens it. `controls` has the labels that are not the field's."""

    controls: tuple[tuple[str, str], ...] = ()

    def reach(self, item: Item) -> Script:
        return [click(item["title"])]

    def edit(self, collection: Collection, item: Item, changes: Item) -> Script:
        script = self.reach(item)
        for name, new in changes.items():
            part = collection.fields[name]
            chosen = "Nobody" if (name, new) == ("assignee", "") else new
            script += self.change(part, item[name], chosen, dict(self.controls).get(name, part.label))
        return [*script, click("Save")]


class _Board(_Dialog):
    controls = (("due", "YYYY-MM-DD"), ("labels", "Edit labels"))

    def press(self, collection: Collection, item: Item, button: Button) -> Script:
        return [*self.reach(item), click(button.label)]


class _Calendar(_Dialog):
    controls = (("title", "Add title"), ("date", "YYYY-MM-DD"), ("location", "Add location"), ("guests", "Add guests"))

    def look(self, look: Look) -> Script:
        """Only events that are named: no view shows them all with their details."""
        return [step for title in look.titles for step in (*self.reach({"title": title}), press("esc"))]

    def reach(self, item: Item) -> Script:
        return [*replace("Search events", item["title"]), click(item["title"])]

    def delete(self, collection: Collection, item: Item) -> Script:
        return [*self.reach(item), click("Delete event"), click("Delete")]


def _only(app: str, items: str, is_kept: Callable[[Item], bool]) -> Callable[[Random], State]:
    def kept(random: Random) -> State:
        state = SAMPLES[app](random)
        return state | {items: {key: item for key, item in state[items].items() if is_kept(item)}}

    return kept


_MAIL = _schema(
    *("mail", "Mail", "messages", "message"),
    Field("subject", "text", "Subject", readonly=True),
    Field("name", "choice", "Sender", tuple(COLLEAGUES), readonly=True),
    Field("folder", "choice", "Folder", ("Inbox", "Archive", "Trash"), readonly=True),
    Field("starred", "toggle", "Starred", say=("Star {}", "Unstar {}")),
    Field("labels", "tags", "Labels", _options("mail", "labels")),
    actions=(
        Button("Archive", "Archive {}", {"folder": "Archive"}),
        Button("Delete", "Delete {}", {"folder": "Trash"}),
    ),
    delete=False,
    harmless=("read",),
)
_CHAT = _schema(
    *("chat", "Chat", "messages", "message"),
    Field("text", "text", "Text", readonly=True),
    Field("author", "choice", "Author", (ME, *COLLEAGUES), readonly=True),
    Field("channel", "choice", "Channel", _options("chat", "channels")[:4], readonly=True),
    Field("pinned", "toggle", "Pinned", say=("Pin {}", "Unpin {}")),
    bystanders=("channels",),
    delete=False,
)
_BOARD = _schema(
    *("board", "Task board", "cards", "card"),
    Field("title", "text", "Title"),
    Field("description", "note", "Description", samples=_NOTES),
    Field("column", "choice", "Column", _options("board", "columns")),
    Field("assignee", "choice", "Assignee", tuple(COLLEAGUES)),
    Field("due", "date", "Due date", min=1, max=30),
    Field("labels", "tags", "Labels", _options("board", "labels")),
    Field("archived", "toggle", "Archived", readonly=True),
    samples=({"title": "Plan the {project} rollout"},),
    actions=(Button("Archive", "Archive {}", {"archived": True}),),
    delete=False,
    harmless=("rank",),
)
_CALENDAR = _schema(
    *("calendar", "Calendar", "events", "event"),
    Field("title", "text", "Title"),
    Field("date", "date", "Date", min=0, max=25),
    Field("start", "time", "Start", readonly=True),
    Field("end", "time", "End", readonly=True),
    Field("location", "text", "Location", samples=tuple(ROOMS)),
    Field("calendar", "choice", "Calendar", _options("calendar", "calendars")),
    Field("guests", "tags", "Guests", tuple(COLLEAGUES)),
    samples=({"title": "{project} workshop"},),
)
# Samples leave out the folders and direct messages that would make "every message" ambiguous.
HANDWRITTEN: dict[str, tuple[Schema, Callable[[Random], State], type[Operator]]] = {
    "mail": (_MAIL, _only("mail", "messages", lambda mail: mail["folder"] == "Inbox"), _Mail),
    "chat": (_CHAT, _only("chat", "messages", lambda line: not line["channel"].startswith("direct")), _Chat),
    "board": (_BOARD, SAMPLES["board"], _Board),
    "calendar": (_CALENDAR, SAMPLES["calendar"], _Calendar),
}
