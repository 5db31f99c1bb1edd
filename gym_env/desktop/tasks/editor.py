"""Mousepad, Debian's build of the Xfce text editor: tasks that are scored on the saved file."""

from random import Random

from agentlint.gym_env.desktop.apps import NativeApp
from agentlint.gym_env.desktop.hub.samples import NOTES, PROJECTS, phrases
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task

_MOUSEPAD = NativeApp(["mousepad", "--disable-server", "notes.txt"])
_LINES = ["Book a room for {}", "Send the {} invoice", "Read the {} report"]


def sample(random: Random) -> State:
    notes = "".join(f"{line}\n" for line in phrases(random, _LINES, 6))
    return {"files": {"notes.txt": notes, "shopping.txt": "Tea\nPaper\n"}}


def append_line(random: Random) -> Task:
    state, line = sample(random), random.choice(NOTES)
    goal = Goal({"files.notes.txt": state["files"]["notes.txt"] + line})
    solution = [press("ctrl+end"), write(line), press("ctrl+s")]
    return Task(f'Add the line "{line}" at the end of the file and save it.', _MOUSEPAD, state, goal, solution)


def save_copy(random: Random) -> Task:
    state, name = sample(random), f"{random.choice(PROJECTS).lower()}.txt"
    goal = Goal({f"files.{name}": state["files"]["notes.txt"]})
    solution = [press("ctrl+shift+s"), press("ctrl+a"), write(name), press("enter")]
    return Task(f"Save a copy of the open file as {name}, in the same folder.", _MOUSEPAD, state, goal, solution)


TEMPLATES = (append_line, save_copy)
