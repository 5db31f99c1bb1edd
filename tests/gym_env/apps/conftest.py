from random import Random

import pytest

from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.script import play
from agentlint.gym_env.desktop.solver import find_solvable_app
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.desktop.tasks import SAMPLES


class User:
    """Works one mock app by real clicks and keys, a few at a time."""

    def __init__(self, desk):
        self.desk = desk

    def open(self, app, **changes):
        state = (SAMPLES.get(app) or find_solvable_app(app).sample)(Random(1)) | changes
        self.desk.open(Task("Try it.", MockApp(app), state))
        return state

    def __call__(self, *script):
        """Plays the script, and gives the state."""
        for action in play(script, self.desk.env._live_stage(), {"type": "done"}):
            fields = dict(action)
            if (kind := fields.pop("type")) != "done":
                self.desk.do(kind, **fields)
        return self.desk.state()

    def sees(self, css):
        """The text of each element that matches."""
        nodes = f"[...document.querySelectorAll({css!r})]"
        return self.desk.env._live_stage().evaluate(f"{nodes}.map((node) => node.value ?? node.innerText)")


@pytest.fixture
def user(desk):
    return User(desk)
