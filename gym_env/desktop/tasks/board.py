"""Task board: its sample data and tasks."""

from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.hub.samples import COLLEAGUES, ME, PROJECTS, day, phrases, pick
from agentlint.gym_env.desktop.script import click, drag, replace, write
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task

_COLUMNS = ["Backlog", "In progress", "In review", "Done"]
_LABELS = ["Bug", "Design", "Research", "Urgent"]
_TITLES = ["Fix the {} login page", "Write the {} guide", "Test {} on tablets", "Speed up {} search", "{} 화면 번역"]
_CHECKLIST = ["Agree on the scope", "Ask for a review", "Tell the customer"]


def sample(random: Random) -> State:
    columns = [column for column in _COLUMNS for _ in range(random.randint(3, 5))]
    cards = {
        f"c{index + 1}": {
            "title": title,
            "column": column,
            "rank": index,
            "description": "",
            "assignee": random.choice(["", *COLLEAGUES]),
            "due": random.choice(["", day(random.randint(1, 14))]),
            "labels": random.sample(_LABELS, 1),
            "checklist": dict.fromkeys(_CHECKLIST, False),
            "archived": False,
        }
        for index, (column, title) in enumerate(zip(columns, phrases(random, _TITLES, len(columns)), strict=True))
    }
    lists = {"columns": [*_COLUMNS], "labels": [*_LABELS], "people": [*COLLEAGUES]}
    return {"me": ME, "title": "Spring release", **lists, "cards": cards}


def _task(instruction: str, state: State, solution: list[Action], **goal: Any) -> Task:
    # No task says where in its column a card should be.
    return Task(instruction, MockApp("board"), state, Goal(**goal, ignore=["cards.*.rank"]), solution)


def move(random: Random) -> Task:
    state, column = sample(random), random.choice(_COLUMNS)
    key, card = pick(random, state["cards"], lambda card: card["column"] != column)
    instruction = f'Move the card "{card["title"]}" to {column}.'
    return _task(instruction, state, [drag(card["title"], column)], changes={f"cards.{key}.column": column})


def add(random: Random) -> Task:
    state, column, title = sample(random), random.choice(_COLUMNS), f"Plan the {random.choice(PROJECTS)} rollout"
    solution = [click("Add a card", near=column), write(f"{title}\n")]
    untouched: dict[str, Any] = {"description": "", "assignee": "", "due": "", "labels": [], "checklist": None}
    adds = [("cards", {"title": title, "column": column, "archived": False, **untouched})]
    return _task(f'Add a card "{title}" to {column}.', state, solution, adds=adds)


def assign(random: Random) -> Task:
    state, name, due = sample(random), random.choice(COLLEAGUES), day(random.randint(15, 40))
    key, card = pick(random, state["cards"], lambda card: card["assignee"] != name)
    solution = [click(card["title"]), click("Assignee"), click(name), *replace("YYYY-MM-DD", due), click("Save")]
    instruction = f'Assign "{card["title"]}" to {name} and make it due on {due}.'
    return _task(instruction, state, solution, changes={f"cards.{key}": {"assignee": name, "due": due}})


def label(random: Random) -> Task:
    state = sample(random)
    key, card = pick(random, state["cards"])
    name = random.choice([name for name in _LABELS if name not in card["labels"]])
    solution = [click(card["title"]), click("Edit labels"), click(name), click("Save")]
    changes = {f"cards.{key}.labels": sorted([*card["labels"], name])}
    return _task(f'Add the label {name} to "{card["title"]}".', state, solution, changes=changes)


def tick(random: Random) -> Task:
    state, item = sample(random), random.choice(_CHECKLIST)
    key, card = pick(random, state["cards"])
    solution = [click(card["title"]), click("Tick", near=item), click("Save")]
    instruction = f'On the card "{card["title"]}", tick "{item}".'
    return _task(instruction, state, solution, changes={f"cards.{key}.checklist.{item}": True})


def archive_column(random: Random) -> Task:
    state, column = sample(random), random.choice(_COLUMNS)
    cards = {key: card for key, card in state["cards"].items() if card["column"] == column}
    solution = [action for card in cards.values() for action in (click(card["title"]), click("Archive"))]
    changes = {f"cards.{key}.archived": True for key in cards}
    return _task(f"Archive every card in {column}.", state, solution, changes=changes)


TEMPLATES = (move, add, assign, label, tick, archive_column)
