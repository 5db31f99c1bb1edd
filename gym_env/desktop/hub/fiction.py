"""The made-up company whose data fills the mock apps."""

from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from typing import Any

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
