import tempfile
from contextlib import ExitStack

import pytest

from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.task import TerminalTask


class Terminal:
    def __init__(self, env):
        self.env = env
        _, self.info = env.reset(seed=0)

    def run(self, command):
        observation, self.reward, self.terminated, truncated, self.info = self.env.step(command)
        assert observation in self.env.observation_space
        assert not self.info["fault"] and not truncated
        return observation["output"]

    def score(self, *commands):
        for command in (*commands, "submit"):
            self.run(command)
        assert self.terminated
        return self.reward

    def solve(self):
        for action in self.env.solution():
            self.run(action)
        return self.reward


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where this test's environments keep their folders."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def terminal(scratch):
    """Opens a terminal that has been reset. By default, its task is to make the file `done`."""
    with ExitStack() as stack:

        def open_terminal(task=None, **options):
            task = task or TerminalTask("Make done.", {"notes.txt": "one\n"}, "test -f done # CANARY", "touch done")
            return Terminal(stack.enter_context(TerminalEnv(task, **options)))

        yield open_terminal
