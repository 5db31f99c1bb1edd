"""Schemas for the hand-written apps whose data is a collection of items, and the clicks that work each."""

from collections.abc import Callable
from random import Random
from typing import Any

from agentlint.gym_env.desktop.hub.fiction import COLLEAGUES, ME, ROOMS
from agentlint.gym_env.desktop.hub.schema import Button, Collection, Field, Item, Schema
from agentlint.gym_env.desktop.script import click, hover, replace
from agentlint.gym_env.desktop.solver.operate import Operator, Script
from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.desktop.tasks import SAMPLES

_NOTES = ("Agreed at the weekly review.", "Blocked until the design is ready.", "고객 요청 사항입니다.")


def _schema(
    name: str, title: str, items: str, item: str, *fields: Field, bystanders: tuple[str, ...] = (), **more: Any
) -> Schema:
    parts = {part.name: part for part in fields}
    collection = Collection(items, item, items, title, parts, create=False, **more)
    return Schema(name, title, {items: collection}, bystanders=bystanders)


def _options(app: str, key: str) -> tuple[str, ...]:
    return tuple(SAMPLES[app](Random(0))[key])


class _Mail(Operator):
    """Works the mail app."""

    def press(self, collection: Collection, item: Item, button: Button) -> Script:
        return [click(item["subject"]), click(button.label, near="Label as")]

    def edit(self, collection: Collection, item: Item, changes: Item) -> Script:
        script = [click("Star", near=item["subject"])] if "starred" in changes else []
        if "labels" in changes:
            labelling = self.change(collection.fields["labels"], item["labels"], changes["labels"], "Label as")
            script += [click(item["subject"]), *labelling, click("Back")]
        return script


class _Chat(Operator):
    """Works the chat app."""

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
    """Works the task board."""

    controls = (("due", "YYYY-MM-DD"), ("labels", "Edit labels"))

    def press(self, collection: Collection, item: Item, button: Button) -> Script:
        return [*self.reach(item), click(button.label)]


class _Calendar(_Dialog):
    """Works the calendar."""

    controls = (("title", "Add title"), ("date", "YYYY-MM-DD"), ("location", "Add location"), ("guests", "Add guests"))

    def reach(self, item: Item) -> Script:
        return [*replace("Search events", item["title"]), click(item["title"])]

    def delete(self, collection: Collection, item: Item) -> Script:
        return [*self.reach(item), click("Delete event"), click("Delete")]


def _only(app: str, items: str, is_kept: Callable[[Item], bool]) -> Callable[[Random], State]:
    def sample(random: Random) -> State:
        state = SAMPLES[app](random)
        return state | {items: {key: item for key, item in state[items].items() if is_kept(item)}}

    return sample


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
