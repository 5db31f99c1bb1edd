"""An app with a schema: it can be filled with data, and any change to that data can be turned into clicks."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp, mock_apps
from agentlint.gym_env.desktop.hub import samples
from agentlint.gym_env.desktop.hub.description import described_app, described_apps, load_description
from agentlint.gym_env.desktop.hub.schema import Button, Collection, Item, Schema, add
from agentlint.gym_env.desktop.solver.handwritten import HANDWRITTEN
from agentlint.gym_env.desktop.solver.operate import Operator, Script
from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.errors import TaskError


@dataclass(frozen=True)
class SolvableApp:
    """A mock app with its schema, a maker of sample states, and the operator that works it."""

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

    def solution(self, initial: State, golden: State) -> Script:
        """The script that turns `initial` into `golden`. Raises `TaskError` if the app's controls cannot."""
        state, names = deepcopy(initial), self.schema.collections
        collections = names.values()
        if fixed := [key for key in initial | golden if key not in names and _differs(key, initial, golden)]:
            raise TaskError(f"no control changes {fixed[0]}")
        operator = self.operator(self.schema, state)
        script = list(self._moves(operator, golden))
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
                    if is_copied and button.remove == (wanted is None):
                        yield from operator.press(collection, item, button)
                        self.schema.perform(state, collection.name, key, button)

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
        return SolvableApp(app, partial(samples.sample, app), is_built_in=False)
    if app in HANDWRITTEN:
        return SolvableApp(*HANDWRITTEN[str(app)])
    if app in described_apps():
        schema = described_app(str(app))
        return SolvableApp(schema, partial(samples.sample, schema))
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


def _differs(key: str, one: Item, other: Item) -> bool:
    return one.get(key) != other.get(key)


def _titled(items: dict[str, Item], field: str, title: str) -> Item | None:
    return next((item for item in items.values() if item[field] == title), None)


def _is_called_for(button: Button, item: Item, wanted: Item) -> bool:
    is_plain = not (button.add_to or button.remove)
    return is_plain and wanted | dict(button.set) == wanted and item | dict(button.set) != item


def _changes(collection: Collection, item: Item, wanted: Item) -> Item:
    names = [name for name in item | wanted if name not in collection.harmless and _differs(name, item, wanted)]
    for name in names:
        if name not in collection.fields or collection.fields[name].readonly:
            raise TaskError(f"no control sets the {name} of a {collection.item} to {wanted.get(name)!r}")
    # The title comes last, since the other controls are found by it.
    return {name: wanted[name] for name in sorted(names, key=lambda name: name == collection.title)}
