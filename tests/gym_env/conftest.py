import subprocess
import sys
import time
from random import Random

import psutil
import pytest

from agentlint.gym_env.desktop.apps import WebApp
from agentlint.gym_env.desktop.catalogue import select
from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.task import Task

# Generous, so that a loaded machine is not taken for a frozen desktop.
PATIENT = {"timeout": 120, "settle_timeout": 30}


class Driver:
    """A real desktop, with short ways to say what the tests say often."""

    def __init__(self, env, folders):
        self.env, self._folders = env, folders
        self.frame = self.info = None

    def open(self, task, seed=0):
        observation, self.info = self.env.reset(seed=seed, options={"task": task})
        self.frame = observation["screenshot"]
        return observation

    def page(self, html, read="{}", files=None, **options):
        folder = self._folders.mktemp("site")
        head = "<!doctype html><meta charset=utf-8><body style='margin: 0'>"
        for name, text in {"index.html": head + html, **(files or {})}.items():
            (folder / name).write_text(text)
        self.open(Task("Try it.", WebApp(folder, read=read, **options)))
        return folder

    def do(self, kind, **fields):
        observation, reward, _, truncated, self.info = self.env.step({"type": kind, **fields})
        self.frame = observation["screenshot"]
        assert not truncated and not self.info["error"], self.info
        return reward

    def state(self):
        return self.env.app_state.current()

    def run(self, name, script, seed=0):
        """Play `script` in a built-in task's app, and give what changed as {path: new value}."""
        task = select(name)[name](Random(seed))
        self.open(Task("Try it.", task.app, task.state, solution=script))
        self.solve()
        return {path: change["new"] for path, change in self.env.app_state.go()["state_diff"].items()}

    def solve(self, before_done=()):
        """Play the task's solution, and give the reward."""
        for action in self.env.solution():
            for step in [*before_done, action] if action["type"] == "done" else [action]:
                observation, reward, terminated, truncated, self.info = self.env.step(step)
                self.frame = observation["screenshot"]
                assert self.info["settled"] and not (truncated or self.info["error"]), (step, self.info)
                if terminated:
                    return reward
                assert reward == 0
        raise AssertionError("the episode did not end")

    def processes(self, word=""):
        below = psutil.Process(self.env.pid).children(recursive=True)
        return [process for process in below if process.name() != "bwrap" and word in " ".join(process.cmdline())]


@pytest.fixture(scope="session")
def shared_env():
    with DesktopEnv(**PATIENT) as env:
        yield env


@pytest.fixture
def desk(shared_env, tmp_path_factory):
    shared_env.timeout, shared_env.settle_timeout = PATIENT.values()
    return Driver(shared_env, tmp_path_factory)


@pytest.fixture
def patient():
    return dict(PATIENT)


@pytest.fixture
def python(tmp_path):
    """Runs code in a new interpreter with a scratch home and no display."""

    def run(*arguments):
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return run


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never came true"
            time.sleep(0.02)

    return wait
