"""The clicks and keys that work a described app. `pages/declared/layouts.js` draws what they aim at."""

from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.schema import Button, Collection, Field, Item, Schema
from agentlint.gym_env.desktop.script import click, drag, press, target, write
from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.errors import TaskError

Script = list[Action]
_SLIDER_PIXELS = 200
_MOST_STEPPER_CLICKS = 3
_POINTED = ("choice", "link", "toggle", "tags", "rating", "slider")
# The types of field that a layout lets one change without the dialog.
_IN_PLACE = {"gallery": ("rating", "toggle"), "tiles": _POINTED, "list": _POINTED, "split": (*_POINTED, "comments")}


class Operator:
    """Writes one solution. `state` is the app's state, which the caller keeps up to date between calls."""

    def __init__(self, schema: Schema, state: State) -> None:
        self.schema, self.state = schema, state
        self._shown = next(iter(schema.collections))

    def press(self, collection: Collection, item: Item, button: Button) -> Script:
        title = item[collection.title]
        ways = {
            "table": [click(f"Select: {title}"), click(button.label)],
            "folders": [click(title, button="right"), click(button.label)],
            "split": [click(title), click(f"{button.label}: {title}")],
        }
        return self._visit(collection) + ways.get(collection.layout, [click(f"{button.label}: {title}")])

    def edit(self, collection: Collection, item: Item, changes: Item) -> Script:
        script = self._in_place(collection, item, changes)
        return self._visit(collection) + (
            script or self._open(collection, item) + self._save(collection, item, changes)
        )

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
        usual = [*self._open(collection, item), click(f"Delete {collection.item}")]
        return [*self._visit(collection), *ways.get(collection.layout, usual), click("Delete")]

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

    def _open(self, collection: Collection, item: Item) -> Script:
        title = item[collection.title]
        ways = {"folders": [click(title, count=2)], "split": [click(title), click(f"Edit {collection.item}")]}
        return ways.get(collection.layout, [click(title)])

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
