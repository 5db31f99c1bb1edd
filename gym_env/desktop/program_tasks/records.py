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


def sentences(random: Random, project: str, count: int) -> list[str]:
    """Distinct sentences of a report."""
    return [
        pattern.format(
            project=project, number=random.randint(12, 95), region=random.choice(REGIONS), month=random.choice(MONTHS)
        )
        for pattern in random.sample(_SENTENCES, count)
    ]


_SENTENCES = [
    "The {project} pilot began in {month} with {number} customers.",
    "Orders from the {region} region rose by {number} percent.",
    "Support answered {number} questions about {project} last week.",
    "Two suppliers have asked for new terms from {month}.",
    "The warehouse will need {number} more shelves before the move.",
    "Training for the {region} team takes place in {month}.",
    "Customers like the new packaging but find the manual too long.",
    "We expect {project} to break even within {number} weeks.",
    "A late delivery held up testing for most of {month}.",
    "The budget leaves room for {number} days of outside help.",
    "Returns have fallen since the carrier was changed.",
    "Legal has approved the wording of the {project} contract.",
    "Nobody has yet been named to lead the {region} office.",
    "A second survey goes out to {number} shops in {month}.",
]
ACTIONS = [
    "Book the venue",
    "Renew the licence",
    "Order new badges",
    "Update the price list",
    "Call the carrier",
    "Draft the newsletter",
    "Review the contract",
    "Archive old invoices",
    "Test the backup",
    "Hire a translator",
]
TOPICS = ["Background", "Goals", "Budget", "Timeline", "Risks", "Staffing", "Suppliers", "Next steps"]
