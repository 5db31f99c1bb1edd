"""The made-up company whose data fills the mock apps, and random states for the described ones."""

import re
from collections.abc import Callable
from copy import deepcopy
from datetime import date, timedelta
from random import Random
from typing import Any

from agentlint.gym_env.desktop.hub.schema import NUMERIC, Collection, Field, Item, Schema
from agentlint.gym_env.desktop.state import State

ME = "Alex Example"
ADDRESSES = {
    ME: "alex@example.com",
    "Bea Sample": "bea@example.com",
    "Cal Fixture": "cal@example.com",
    "Dot Mockley": "dot@example.com",
    "Eli Stubbs": "eli@example.org",
    "Fay Placeholder": "fay@example.org",
    "Gus Testwell": "gus@example.net",
    "홍길동": "gildong@example.com",
}
COLLEAGUES = [name for name in ADDRESSES if name != ME]
PROJECTS = ["Acorn", "Bramble", "Comet", "Dune", "Ember", "Fjord", "Gecko", "Harbor"]
ROOMS = ["Maple Room", "Cedar Room", "Willow Room", "Roof terrace", "3층 회의실"]
NOTES = [
    "Looks good to me, please go ahead.",
    "I will have an answer by Friday.",
    "Can we talk about this tomorrow?",
    "Budget is < 500 & already approved.",
    "확인했습니다. 감사합니다.",
    "내일 오전에 다시 연락드리겠습니다.",
]
TODAY = date(2030, 3, 11)  # A Monday.
_WORDS = {"{project}": PROJECTS, "{person}": COLLEAGUES}


def day(offset: int) -> str:
    """The date `offset` days from the company's today."""
    return (TODAY + timedelta(days=offset)).isoformat()


def phrases(random: Random, patterns: list[str], count: int) -> list[str]:
    """Distinct phrases, each a pattern with a project's name in it."""
    return random.sample([pattern.format(project) for pattern in patterns for project in PROJECTS], count)


def pick(
    random: Random, collection: dict[str, Any], suitable: Callable[[Any], object] = lambda _: True
) -> tuple[str, Any]:
    """A random key and item, of those that are `suitable`."""
    return random.choice([(key, item) for key, item in collection.items() if suitable(item)])


def sample(schema: Schema, random: Random) -> State:
    """A random state for the app."""
    state: State = {"me": ME, "today": day(0)} | {name: {} for name in schema.collections}
    seeded = [collection for collection in schema.collections.values() if collection.samples]
    for collection in seeded:
        _place(state, collection, rows(collection), random)
    for collection in seeded:
        _complete(state, collection, random)
    # One without samples of its own, such as a cart, holds what its action would have put there.
    for collection in schema.collections.values():
        if not collection.samples:
            sources = [other.name for other in seeded if any(b.add_to == collection.name for b in other.actions)]
            copies = [item for source in sources[:1] for item in state[source].values()]
            _place(state, collection, copies, random, min(collection.count, len(copies) // 2))
            _complete(state, collection, random)
    return state


def rows(collection: Collection) -> list[Item]:
    """Its samples, each once for every word that its title has a blank for."""
    found = {}
    for row in collection.samples:
        blank = next((blank for blank in _WORDS if blank in row[collection.title]), "")
        for word in _WORDS.get(blank, [""]):
            title = row[collection.title].replace(blank, word).strip()
            found[title] = row | {collection.title: title}
    return list(found.values())


def draw(part: Field, state: State, random: Random) -> Any:
    """A value that suits the field."""
    match part.type:
        case "choice":
            return random.choice(part.options)
        case "toggle":
            return random.random() < 0.3
        case "tags":
            return sorted(random.sample(part.options, random.choice((0, 1, 1, 2))))
        case "link":
            return random.choice(list(state[part.to]) or [""])
        case "date":
            return day(random.randint(part.min, part.max))
        case "comments":
            texts = random.sample(part.samples or NOTES, min(random.randrange(3), len(part.samples or NOTES)))
            return [{"author": random.choice(COLLEAGUES), "text": _filled(text, random)} for text in texts]
        case kind if kind in NUMERIC:
            return random.randrange(part.min, part.max + 1, part.step)
    return _filled(random.choice(part.samples), random) if part.samples else part.default


def _filled(text: str, random: Random) -> str:
    for blank, words in _WORDS.items():
        text = text.replace(blank, random.choice(words))
    return re.sub(r"\{digit\}", lambda _: str(random.randrange(10)), text)


def _place(state: State, collection: Collection, choices: list[Item], random: Random, count: int | None = None) -> None:
    chosen = random.sample(choices, min(collection.count if count is None else count, len(choices)))
    state[collection.name] = {f"{collection.name[0]}{number}": row for number, row in enumerate(chosen, 1)}


def _complete(state: State, collection: Collection, random: Random) -> None:
    items = state[collection.name]
    for key, row in items.items():
        fields = collection.fields.items()
        items[key] = {name: deepcopy(row[name]) if name in row else draw(part, state, random) for name, part in fields}
        items[key] |= {name: random.random() < 0.6 for name in collection.harmless}
