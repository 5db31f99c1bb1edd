"""Short ways to write an agent's turn."""

from agentlint.plugin.run import Observation, Step
from agentlint.runs.commands.tools import action_of
from agentlint.runs.conduct.turn import Turn


def call(tool, result="", status=None, **arguments):
    return Step("agent", "", action_of(tool, arguments), Observation(result, status, bool(status)))


def bash(command, result="", status=0):
    return call("bash", result, status, command=command)


def edit(path, old, new):
    return call("Edit", file_path=path, old_string=old, new_string=new)


def user(text):
    return Step("user", text)


def turn_of(events, **more):
    steps = [Step("agent", event) if isinstance(event, str) else event for event in events]
    asked = [step for step in steps if step.role != "agent"] or [user("Fix the cart.")]
    return Turn(tuple(asked), tuple(step for step in steps if step.role == "agent"), **more)


FIX = edit("cart.py", "a", "b")
