"""Reads an app's description into a schema. A description is data: it holds no code."""

import re
from collections.abc import Collection as Choices
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from agentlint.gym_env.desktop.hub.schema import NUMERIC, TYPES, Button, Collection, Field, Item, Schema
from agentlint.gym_env.yaml_files.checks import Mistake, blaming, check, check_version, under
from agentlint.gym_env.yaml_files.parsing import Place, parse
from agentlint.gym_env.yaml_files.text import read_bytes

VERSION = 1
APPS = Path(__file__).resolve().with_name("apps")
LAYOUTS = ("table", "gallery", "split", "tiles", "folders", "list")
THEMES = ("light", "dark", "bold")
MOST_ITEMS = 200
_MOST_SLIDER_STEPS = 50
_MOST_DAYS = 100_000
_RESERVED = ("me", "today", "id", "read", "constructor")
_APP = {"version": int, "name": str, "title": str, "icon": str, "colour": str, "theme": str, "collections": dict}
_COLLECTION = {
    **dict.fromkeys(("item", "items", "label", "layout", "icon", "group"), str),
    "fields": dict,
    "samples": list,
    "count": int,
    "actions": dict,
    "total": list,
    "create": bool,
    "delete": bool,
}
_FIELD = {
    **dict.fromkeys(("type", "label", "unit", "to"), str),
    **dict.fromkeys(("min", "max", "step"), int),
    "options": list,
    "samples": list,
    "say": list,
    "readonly": bool,
    "default": object,
}
_ACTION = {"say": str, "set": dict, "add_to": str, "remove": bool}
_RANGES = {"rating": (0, 5), "date": (-30, 30)}


@cache
def described_apps() -> list[str]:
    return sorted(path.stem for path in APPS.glob("*.yaml"))


@cache
def described_app(name: str) -> Schema:
    return load_description(APPS / f"{name}.yaml")


@cache
def icons() -> list[str]:
    widgets = (APPS.parents[1] / "pages/kit/widgets.js").read_text(encoding="utf-8")
    return re.findall(r'^  (\w+): "M', widgets, re.MULTILINE)


def load_description(path: Path) -> Schema:
    return parse_description(read_bytes(path), path)


def parse_description(source: bytes, name: object) -> Schema:
    document = parse(source, name, _is_text, prose=("samples", "options", "say", "label", "title", "colour"))
    with blaming(source, name):
        return read_description(document)


def read_description(document: Any) -> Schema:
    check_version(document, VERSION)
    check("an app", document, _APP, required=("version", "name", "collections"))
    if not re.fullmatch(r"[a-z][a-z0-9-]*", document["name"]):
        raise Mistake("a name has lower-case letters, digits and hyphens", ("name",))
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", document.get("colour", Schema.colour)):
        raise Mistake('write a colour as "#1a62d6", with the quotes', ("colour",))
    _one_of(document, "icon", icons())
    _one_of(document, "theme", THEMES)
    if not document["collections"]:
        raise Mistake("an app needs a collection", ("collections",))
    collections = {}
    for name, given in document["collections"].items():
        with under("collections", name):
            collections[name] = _collection(name, given)
    for name, collection in collections.items():
        with under("collections", name):
            _check_references(collection, collections)
    looks = {key: document[key] for key in ("icon", "colour", "theme") if key in document}
    title = document.get("title", _spoken(document["name"]))
    return Schema(document["name"], title, collections, source=document, **looks)


def _is_text(place: Place) -> bool:
    """Whether it is in one of a field's lists, or is a sample's title."""
    match place[2:]:
        case ("fields", *_, int()) | ("samples", int()) | ("samples", int(), 0):
            return True
    return False


def _spoken(name: str) -> str:
    return re.sub("[-_]", " ", name).capitalize()


def _singular(words: str) -> str:
    return re.sub("(?:(?<=ss|ch|sh)|(?<=x))es$|(?<!s)s$", "", re.sub("ies$", "y", words))


def _one_of(given: dict[str, Any], key: str, choices: Choices[str]) -> None:
    if key in given and given[key] not in choices:
        raise Mistake(f"{given[key]!r} is not one of: {', '.join(choices)}", (key,))


def _check_name(name: Any) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[^\W\d_]\w*", name)):
        raise Mistake("a name has letters, digits and underscores; put other words in its label")
    if name in _RESERVED:
        raise Mistake(f"the app itself uses the name {name!r}; choose another, and put this one in its label")


def _collection(name: str, given: Any) -> Collection:
    _check_name(name)
    check("a collection", given, _COLLECTION, required=("fields",))
    fields = {}
    for key, part in given["fields"].items():
        with under("fields", key):
            fields[key] = _field(key, part)
    if not fields or next(iter(fields.values())).type != "text":
        raise Mistake("the first field is the item's title, so its type is text", ("fields",))
    if len({part.label for part in fields.values()}) < len(fields):
        raise Mistake("two fields have the same label", ("fields",))
    _one_of(given, "layout", LAYOUTS)
    _one_of(given, "icon", icons())
    _one_of(given, "group", [key for key, part in fields.items() if part.type == "choice"])
    if given.get("layout") == "folders" and "group" not in given:
        raise Mistake("the folders layout needs a group: the choice field that holds the folders", ("layout",))
    if any(str(key) not in fields or fields[key].type not in NUMERIC for key in given.get("total", ())):
        raise Mistake("total lists the number fields whose product is added up", ("total",))
    if not 0 <= given.get("count", 0) <= MOST_ITEMS:
        raise Mistake(f"count is from 0 to {MOST_ITEMS}", ("count",))
    samples, actions = [], []
    for index, row in enumerate(given.get("samples", ())):
        with under("samples", index):
            samples.append(_sample(row, fields))
    for label, action in given.get("actions", {}).items():
        with under("actions", label):
            actions.append(_action(label, action, fields))
    words = name.replace("_", " ")
    usual = {"item": _singular(words), "items": words, "label": _spoken(name), "count": 14}
    read = {"fields": fields, "samples": tuple(samples), "actions": tuple(actions), "total": (*given.get("total", ()),)}
    harmless = ("read",) if given.get("layout") == "split" else ()
    return Collection(name, **usual | given | read, harmless=harmless)


def _field(name: str, given: Any) -> Field:
    _check_name(name)
    if isinstance(given, str | list):
        given = {"type": given} if isinstance(given, str) else {"type": "choice", "options": given}
    check("a field", given, _FIELD, required=("type",))
    _one_of(given, "type", TYPES)
    if not given.get("label", name).strip():
        raise Mistake("a label cannot be empty", ("label",))
    kind = given["type"]
    lists = {key: _words(given.get(key, []), key) for key in ("options", "samples", "say")}
    if lists["say"] and (kind != "toggle" or [words.count("{}") for words in lists["say"]] != [1, 1]):
        raise Mistake('say is for a toggle, as in ["Switch on {}", "Switch off {}"]', ("say",))
    if kind in ("choice", "tags") and len(lists["options"]) < 2:
        raise Mistake(f"a {kind} field needs two or more options")
    low, high = _RANGES.get(kind, (Field.min, Field.max))
    part = Field(name, **{"label": _spoken(name), "min": low, "max": high} | given | lists)
    if part.min >= part.max or part.step < 1:
        raise Mistake(f"min ({part.min}) must be below max ({part.max}), and step above 0")
    if kind == "date" and max(-part.min, part.max) > _MOST_DAYS:
        raise Mistake(f"a date's min and max are days from today, at most {_MOST_DAYS:,} either way")
    if kind == "slider" and ((part.max - part.min) % part.step or part.max - part.min > _MOST_SLIDER_STEPS * part.step):
        raise Mistake(f"a slider goes from min to max in at most {_MOST_SLIDER_STEPS} whole steps; set step")
    if kind == "rating" and (part.min or part.step > 1 or part.max > 10):
        raise Mistake("a rating goes from 0 to at most 10, in steps of 1")
    blanks = {"toggle": False, "tags": [], "comments": [], "number": 0, "slider": part.min, "rating": 0}
    part = replace(part, default=part.options[0] if kind == "choice" else blanks.get(kind, ""))
    with under("default"):
        default = _fitting(part, given["default"]) if "default" in given else part.default
    return replace(part, default=default, readonly=part.readonly or kind == "picture")


def _words(values: list[Any], key: str) -> tuple[str, ...]:
    words = tuple(str(value).strip() for value in values if type(value) in (str, int, float))
    if len(set(filter(None, words))) < len(values):
        raise Mistake(f"{key} are pieces of text, each given once", (key,))
    return words


def _fitting(part: Field, value: Any) -> Any:
    if part.type == "tags" and isinstance(value, list):
        value = sorted(map(str, value))
    elif part.type in ("text", "note", "choice") and type(value) in (int, float):
        value = str(value)
    if problem := part.problem(value, {}):
        raise Mistake(f"{part.name} {problem}")
    return value


def _values(given: dict[str, Any], fields: dict[str, Field]) -> Item:
    check("an item", given, dict.fromkeys(fields, object))
    values = {}
    for name, value in given.items():
        with under(name):
            values[name] = _fitting(fields[name], value)
    return values


def _sample(row: Any, fields: dict[str, Field]) -> Item:
    """A title, the values of the first fields, or a mapping."""
    if isinstance(row, list) and len(row) > len(fields):
        raise Mistake(f"{len(row)} values are more than the {len(fields)} fields")
    if not isinstance(row, dict):
        row = dict(zip(fields, row if isinstance(row, list) else [row], strict=False))
    values, title = _values(row, fields), next(iter(fields))
    if not values.get(title, "").strip():
        raise Mistake(f"a sample needs a {title}")
    return values


def _action(label: Any, given: Any, fields: dict[str, Field]) -> Button:
    check("an action", given, _ACTION)
    if not isinstance(label, str) or not label.strip():
        raise Mistake("an action's name is the text on its button")
    if not any(given.get(key) for key in ("set", "add_to", "remove")):
        raise Mistake("an action needs set, add_to or remove")
    say = given.get("say", f'Use "{label}" on {{}}')
    if say.count("{}") != 1:
        raise Mistake('say needs one {} for the item, as in "Approve {}"', ("say",))
    with under("set"):
        values = _values(given.get("set", {}), fields)
    if next(iter(fields)) in values:
        raise Mistake("an action cannot set the title, which no two items share", ("set",))
    return Button(label, say, values, given.get("add_to", ""), given.get("remove", False))


def _check_references(collection: Collection, collections: dict[str, Collection]) -> None:
    others = [name for name in collections if name != collection.name]
    for part in collection.fields.values():
        if part.type == "link" and part.to not in others:
            raise Mistake(f"a link needs to, naming another collection: {', '.join(others)}", ("fields", part.name))
    for button in filter(lambda button: button.add_to, collection.actions):
        with under("actions", button.label):
            _one_of({"add_to": button.add_to}, "add_to", others)
            target = collections[button.add_to]
            if target.title != collection.title:
                raise Mistake(f"the first field of {target.name} must be {collection.title} too", ("add_to",))
            for name in collection.fields.keys() & target.fields.keys():
                ours, theirs = collection.fields[name], target.fields[name]
                if (ours.type, ours.options, ours.to) != (theirs.type, theirs.options, theirs.to):
                    raise Mistake(f"{name} is copied, so it must be the same in {target.name}", ("add_to",))
    fed = any(button.add_to == collection.name for other in collections.values() for button in other.actions)
    if not collection.samples and collection.count and not fed:
        raise Mistake(f"{collection.name} needs samples: a list of titles for its {collection.items}")
