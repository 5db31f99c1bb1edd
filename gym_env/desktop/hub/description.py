"""Reads an app's description into a schema. A description is data: it holds no code."""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import AfterValidator

from agentlint.gym_env.desktop.hub.schema import NUMERIC, TYPES, Button, Collection, Field, Item, Schema
from agentlint.gym_env.yaml_files.parsing import Place, parse, read_bytes
from agentlint.gym_env.yaml_files.validation import (
    Mistake,
    StrictModel,
    blaming,
    check_choice,
    check_keys,
    check_version,
    one_of,
    under,
    validate,
)

VERSION = 1
APPS = Path(__file__).resolve().with_name("apps")
LAYOUTS = ("table", "gallery", "split", "tiles", "folders", "list")
THEMES = ("light", "dark", "bold")
MOST_ITEMS = 200
_MOST_SLIDER_STEPS = 50
_MOST_DAYS = 100_000
_RESERVED = ("me", "today", "id", "read", "constructor")
_RANGES = {"rating": (0, 5), "date": (-30, 30)}


@cache
def described_apps() -> list[str]:
    """The names of the built-in apps that are made from a description."""
    return sorted(path.stem for path in APPS.glob("*.yaml"))


@cache
def described_app(name: str) -> Schema:
    return load_description(APPS / f"{name}.yaml")


@cache
def icons() -> list[str]:
    """The names of the icons that the pages can draw."""
    widgets = (APPS.parents[1] / "pages/kit/widgets.js").read_text(encoding="utf-8")
    return re.findall(r'^  (\w+): "M', widgets, re.MULTILINE)


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise Mistake(advice)
        return text

    return AfterValidator(check)


def _unreserved(name: str) -> str:
    if name in _RESERVED:
        raise Mistake(f"the app itself uses the name {name!r}; choose another, and put this one in its label")
    return name


def _distinct_words(values: list[Any]) -> list[str]:
    words = [str(value).strip() for value in values if type(value) in (str, int, float)]
    if len(set(filter(None, words))) < len(values):
        raise Mistake("must be pieces of text, each given once")
    return words


_NAME_ADVICE = "a name has letters, digits and underscores; put other words in its label"
_Name = Annotated[str, _matching(r"[^\W\d_]\w*", _NAME_ADVICE), AfterValidator(_unreserved)]
_Icon = Annotated[str, AfterValidator(lambda name: check_choice(name, icons()))]
_Words = Annotated[list[Any], AfterValidator(_distinct_words)]


class _AppKeys(StrictModel):
    version: int
    name: Annotated[str, _matching("[a-z][a-z0-9-]*", "a name has lower-case letters, digits and hyphens")]
    title: str = ""
    icon: _Icon = Schema.icon
    colour: Annotated[str, _matching("#[0-9a-fA-F]{6}", 'write a colour as "#1a62d6", with the quotes')] = Schema.colour
    theme: Annotated[str, one_of(*THEMES)] = Schema.theme
    collections: dict[_Name, Any]


class _CollectionKeys(StrictModel):
    item: str = ""
    items: str = ""
    label: str = ""
    layout: Annotated[str, one_of(*LAYOUTS)] = Collection.layout
    icon: _Icon = Collection.icon
    group: str = ""
    fields: dict[_Name, Any]
    samples: list[Any] = []
    count: Annotated[int, pydantic.Field(ge=0, le=MOST_ITEMS)] = 14
    actions: dict[str, Any] = {}
    total: list[str] = []
    create: bool = True
    delete: bool = True


class _FieldKeys(StrictModel):
    """One entry under `fields`, in its long form."""

    type: Annotated[str, one_of(*TYPES)]
    label: Annotated[str, _matching(r"(?s)\s*\S.*", "a label cannot be empty")] = ""
    unit: str = ""
    to: str = ""
    min: int = Field.min
    max: int = Field.max
    step: int = Field.step
    options: _Words = []
    samples: _Words = []
    say: _Words = []
    readonly: bool = False
    default: Any = None


class _ActionKeys(StrictModel):
    say: str = ""
    set: dict[str, Any] = {}
    add_to: str = ""
    remove: bool = False
    when: dict[str, Any] = {}
    add: dict[str, Any] = {}


def load_description(path: Path) -> Schema:
    """The schema of the app that a YAML file describes."""
    return parse_description(read_bytes(path), path)


def parse_description(source: bytes, name: object) -> Schema:
    document = parse(source, name, _is_text, prose=("samples", "options", "say", "label", "title", "colour"))
    with blaming(source, name):
        return read_description(document)


def read_description(document: Any) -> Schema:
    """The schema of the app that parsed YAML describes."""
    check_version(document, VERSION)
    keys = validate(_AppKeys, document)
    if not keys.collections:
        raise Mistake("an app needs a collection", ("collections",))
    collections = {}
    for name, given in keys.collections.items():
        with under("collections", name):
            collections[name] = _collection(name, validate(_CollectionKeys, given))
    for name, collection in collections.items():
        with under("collections", name):
            _check_references(collection, collections)
    title = document.get("title", _spoken(keys.name))
    return Schema(keys.name, title, collections, keys.icon, keys.colour, keys.theme, source=document)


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


def _collection(name: str, keys: _CollectionKeys) -> Collection:
    fields = {}
    for key, part in keys.fields.items():
        with under("fields", key):
            fields[key] = _field(key, part)
    if not fields or next(iter(fields.values())).type != "text":
        raise Mistake("the first field is the item's title, so its type is text", ("fields",))
    if len({part.label for part in fields.values()}) < len(fields):
        raise Mistake("two fields have the same label", ("fields",))
    if "group" in keys.given:
        check_choice(keys.group, [key for key, part in fields.items() if part.type == "choice"], "group")
    elif keys.layout == "folders":
        raise Mistake("the folders layout needs a group: the choice field that holds the folders", ("layout",))
    if any(key not in fields or fields[key].type not in NUMERIC for key in keys.total):
        raise Mistake("total lists the number fields whose product is added up", ("total",))
    samples, actions = [], []
    for index, row in enumerate(keys.samples):
        with under("samples", index):
            samples.append(_sample(row, fields))
    for label, action in keys.actions.items():
        with under("actions", label):
            actions.append(_action(label, validate(_ActionKeys, action), fields))
    words = name.replace("_", " ")
    usual = {"item": _singular(words), "items": words, "label": _spoken(name), "count": keys.count}
    read = {"fields": fields, "samples": tuple(samples), "actions": tuple(actions), "total": tuple(keys.total)}
    settings: dict[str, Any] = usual | keys.given | read
    return Collection(name, **settings, harmless=("read",) if keys.layout == "split" else ())


def _field(name: str, given: Any) -> Field:
    if isinstance(given, str | list):
        given = {"type": given} if isinstance(given, str) else {"type": "choice", "options": given}
    keys = validate(_FieldKeys, given)
    kind = keys.type
    if keys.say and (kind != "toggle" or [words.count("{}") for words in keys.say] != [1, 1]):
        raise Mistake('say is for a toggle, as in ["Switch on {}", "Switch off {}"]', ("say",))
    if kind in ("choice", "tags") and len(keys.options) < 2:
        raise Mistake(f"a {kind} field needs two or more options")
    low, high = _RANGES.get(kind, (Field.min, Field.max))
    lists = {"options": tuple(keys.options), "samples": tuple(keys.samples), "say": tuple(keys.say)}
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


def _fitting(part: Field, value: Any) -> Any:
    if part.type == "tags" and isinstance(value, list):
        value = sorted(map(str, value))
    elif part.type in ("text", "note", "choice") and type(value) in (int, float):
        value = str(value)
    if problem := part.problem(value, {}):
        raise Mistake(f"{part.name} {problem}")
    return value


def _values(given: dict[str, Any], fields: dict[str, Field]) -> Item:
    check_keys(given, fields)
    values = {}
    for name, value in given.items():
        with under(name):
            values[name] = _fitting(fields[name], value)
    return values


def _sample(row: Any, fields: dict[str, Field]) -> Item:
    """A sample item, from a title, the values of the first fields, or a mapping."""
    if isinstance(row, list) and len(row) > len(fields):
        raise Mistake(f"{len(row)} values are more than the {len(fields)} fields")
    if not isinstance(row, dict):
        row = dict(zip(fields, row if isinstance(row, list) else [row], strict=False))
    values, title = _values(row, fields), next(iter(fields))
    if not values.get(title, "").strip():
        raise Mistake(f"a sample needs a {title}")
    return values


def _action(label: str, keys: _ActionKeys, fields: dict[str, Field]) -> Button:
    if not label.strip():
        raise Mistake("an action's name is the text on its button")
    if not (keys.set or keys.add_to or keys.remove):
        raise Mistake("an action needs set, add_to or remove")
    say = keys.given.get("say", f'Use "{label}" on {{}}')
    if say.count("{}") != 1:
        raise Mistake('say needs one {} for the item, as in "Approve {}"', ("say",))
    with under("set"):
        values = _values(keys.set, fields)
    if next(iter(fields)) in values:
        raise Mistake("an action cannot set the title, which no two items share", ("set",))
    with under("when"):
        when = _values(keys.when, fields)
    if keys.add and not (keys.remove or when | values != values | when):
        raise Mistake("add must happen only once, so it needs remove, or a when that its set ends", ("add",))
    for path, amount in keys.add.items():
        if type(amount) is not int:
            with under("add", path):
                check_choice(str(amount).removeprefix("-"), _numbers(fields))
    return Button(label, say, values, keys.add_to, keys.remove, when, keys.add)


def _numbers(fields: Mapping[str, Field]) -> list[str]:
    return [name for name, part in fields.items() if part.type == "number"]


def _check_references(collection: Collection, collections: dict[str, Collection]) -> None:
    others = [name for name in collections if name != collection.name]
    for part in collection.fields.values():
        if part.type == "link" and part.to not in others:
            raise Mistake(f"a link needs to, naming another collection: {', '.join(others)}", ("fields", part.name))
    links = [part for part in collection.fields.values() if part.type == "link"]
    linked = [f"{link.name}.{name}" for link in links for name in _numbers(collections[link.to].fields)]
    for button in collection.actions:
        with under("actions", button.label, "add"):
            check_keys(button.add, [*_numbers(collection.fields), *linked])
    for button in filter(lambda button: button.add_to, collection.actions):
        with under("actions", button.label):
            check_choice(button.add_to, others, "add_to")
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
