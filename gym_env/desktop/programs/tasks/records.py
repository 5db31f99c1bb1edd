"""The made-up company's records, from which the tasks' files are made."""

from random import Random
from typing import Any

from agentlint.gym_env.desktop.hub.samples import PROJECTS

REGIONS = ["North", "South", "East", "West"]
PRODUCTS = [
    "Desk lamp",
    "Notebook",
    "Stapler",
    "Monitor arm",
    "Whiteboard",
    "Cable tray",
    "Footrest",
    "Headset",
    "Webcam",
    "Shredder",
    "Bookend",
    "Label maker",
    "Paper cutter",
    "Wall clock",
]
CUSTOMERS = [f"{project} {kind}" for project in PROJECTS for kind in ("Foods", "Labs", "Print")]
FIRST_NAMES = ["Bea", "Cal", "Dot", "Eli", "Fay", "Gus", "Hal", "Ida", "Jo", "Kit", "Lou", "Max"]
LAST_NAMES = ["Sample", "Fixture", "Mockley", "Stubbs", "Placeholder", "Testwell", "Dummett", "Standin", "Proxy"]
MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October"]
Table = list[list[Any]]


def price(random: Random) -> float:
    return random.randrange(405, 9000, 10) / 100


def people(random: Random, count: int) -> list[str]:
    return [f"{first} {random.choice(LAST_NAMES)}" for first in random.sample(FIRST_NAMES, count)]


def orders(random: Random, count: int) -> Table:
    """A heading row and `count` orders. Every region has some, and no two have the same amount."""
    regions = random.sample(REGIONS * count, count - len(REGIONS)) + REGIONS
    random.shuffle(regions)
    first = random.randrange(1000, 9000)
    details = zip(random.sample(CUSTOMERS, count), regions, random.sample(range(40, 2000), count), strict=True)
    rows = [
        [f"SO-{first + index}", customer, region, random.choice(PRODUCTS), amount]
        for index, (customer, region, amount) in enumerate(details)
    ]
    return [["Order", "Customer", "Region", "Product", "Amount"], *rows]


def purchases(random: Random, count: int) -> Table:
    rows = [[product, random.randint(2, 40), price(random)] for product in random.sample(PRODUCTS, count)]
    return [["Product", "Quantity", "Unit price"], *rows]
