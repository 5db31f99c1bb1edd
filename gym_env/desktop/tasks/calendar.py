"""Calendar: its sample data and tasks."""

from datetime import date
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.hub.samples import COLLEAGUES, ME, PROJECTS, ROOMS, day, phrases, pick
from agentlint.gym_env.desktop.script import click, drag, replace, write
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task

_CALENDARS = ["Work", "Team", "Personal"]
_TITLES = ["{} sync", "{} review", "{} planning", "{} demo", "{} 회의"]
_HOURS = (9, 11, 13, 15, 17)
_THIS_WEEK = [(day(offset), hour) for offset in range(5) for hour in _HOURS]
_NEXT_WEEK = [(day(offset), hour) for offset in range(7, 12) for hour in _HOURS]


def sample(random: Random) -> State:
    slots = random.sample(_THIS_WEEK, 13) + random.sample(_NEXT_WEEK, 9)
    events = {
        f"e{index + 1}": {
            "title": title,
            **_hour_long(*slot),
            "location": random.choice(ROOMS),
            "calendar": random.choice(_CALENDARS),
            "guests": sorted(random.sample(COLLEAGUES, random.randrange(3))),
        }
        for index, (slot, title) in enumerate(zip(slots, phrases(random, _TITLES, len(slots)), strict=True))
    }
    return {"me": ME, "today": day(0), "calendars": [*_CALENDARS], "people": [*COLLEAGUES], "events": events}


def _hour_long(when: str, hour: int) -> dict[str, str]:
    return {"date": when, "start": f"{hour:02}:00", "end": f"{hour + 1:02}:00"}


def _free_hour(random: Random, state: State) -> dict[str, str]:
    taken = {(event["date"], int(event["start"][:2])) for event in state["events"].values()}
    return _hour_long(*random.choice([slot for slot in _THIS_WEEK if slot not in taken]))


def _spoken(timing: dict[str, str]) -> str:
    when = date.fromisoformat(timing["date"])
    return f"March {when.day} from {timing['start']} to {timing['end']}"


def _this_week(random: Random, state: State) -> tuple[str, Any]:
    return pick(random, state["events"], lambda event: event["date"] < day(7))


def _task(instruction: str, state: State, solution: list[Action], **goal: Any) -> Task:
    return Task(instruction, MockApp("calendar"), state, Goal(**goal), solution)


def create(random: Random) -> Task:
    state, title = sample(random), f"{random.choice(PROJECTS)} workshop"
    timing = _free_hour(random, state)
    solution = [click(f"{timing['date']} {timing['start']}"), write(title), click("Save")]
    adds = [("events", {"title": title, **timing, "guests": [], "location": ""})]
    return _task(f'Create an event "{title}" on {_spoken(timing)}.', state, solution, adds=adds)


def reschedule(random: Random) -> Task:
    state = sample(random)
    (key, event), timing = _this_week(random, state), _free_hour(random, state)
    solution = [drag(event["title"], f"{timing['date']} {timing['start']}")]
    return _task(f'Move "{event["title"]}" to {_spoken(timing)}.', state, solution, changes={f"events.{key}": timing})


def extend(random: Random) -> Task:
    state = sample(random)
    key, event = _this_week(random, state)
    end = event["end"].replace(":00", ":30")
    solution = [click(event["title"]), click("End"), click(end), click("Save")]
    return _task(f'Make "{event["title"]}" end 30 minutes later.', state, solution, changes={f"events.{key}.end": end})


def cancel_next_week(random: Random) -> Task:
    state = sample(random)
    key, event = pick(random, state["events"], lambda event: event["date"] >= day(7))
    solution = [click("Next week"), click(event["title"]), click("Delete event"), click("Delete")]
    return _task(f'Delete next week\'s event "{event["title"]}".', state, solution, changes={f"events.{key}": None})


def invite(random: Random) -> Task:
    state = sample(random)
    key, event = _this_week(random, state)
    guest = random.choice([name for name in COLLEAGUES if name not in event["guests"]])
    solution = [click(event["title"]), click("Add guests"), click(guest), click("Save")]
    changes = {f"events.{key}.guests": sorted([*event["guests"], guest])}
    return _task(f'Add {guest} as a guest of "{event["title"]}".', state, solution, changes=changes)


def change_room(random: Random) -> Task:
    state = sample(random)
    key, event = _this_week(random, state)
    room = random.choice([room for room in ROOMS if room != event["location"]])
    solution = [click(event["title"]), *replace("Add location", f"{room}\n")]
    instruction = f'Change the location of the event on {_spoken(event)} to "{room}".'
    return _task(instruction, state, solution, changes={f"events.{key}.location": room})


TEMPLATES = (create, reschedule, extend, cancel_next_week, invite, change_room)
