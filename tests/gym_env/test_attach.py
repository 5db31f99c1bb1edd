"""Attach mode, on an X server that stands in for the user's screen."""

import os
import subprocess

import pytest

from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.errors import SetupError, TaskError
from tests.waiting import eventually


@pytest.fixture
def screen(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XAUTHORITY", raising=False)
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            yield os.environ["DISPLAY"]
        finally:
            server.terminate()


def test_it_types_into_the_users_program(screen, tmp_path, patient):
    note = tmp_path / "note.txt"
    note.write_text("")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "DISPLAY": screen, "LANG": "C.UTF-8"}
    environment |= {"GSETTINGS_BACKEND": "memory", "DBUS_SESSION_BUS_ADDRESS": "disabled:", "NO_AT_BRIDGE": "1"}
    task = Task("Write a greeting.", reward=lambda *_: float(note.read_text() == "<안녕>"))
    editor = subprocess.Popen(["mousepad", "--disable-server", note], env=environment, stderr=subprocess.DEVNULL)
    try:
        with DesktopEnv(task, attach=True, **patient) as env:
            assert env.reset()[0]["screenshot"].shape == (600, 800, 3)
            eventually(lambda: env.step({"type": "move", "x": 200, "y": 200})[0]["screenshot"][300, 300].all())
            for action in ({"type": "click"}, {"type": "type", "text": "<안녕>"}, {"type": "key", "keys": "ctrl+s"}):
                env.step(action)
            eventually(note.read_text)
            assert env.step({"type": "done"})[1] == 1
    finally:
        editor.kill()
        editor.wait()


def test_the_fail_safe_stops_the_agent(screen, patient):
    with DesktopEnv(attach=screen, **patient) as env:
        env.reset()
        env.step({"type": "move", "x": 0, "y": 0})
        *_, truncated, info = env.step({"type": "move", "x": 50, "y": 50})
        assert truncated
        assert "fail-safe" in info["fault"]
        assert env.reset()[1]["pointer"] == [0, 0]
        with pytest.raises(TaskError, match="attached"):
            env.reset(options={"task": "mail/star"})


def test_a_private_desktop_leaves_the_users_screen_alone(screen, patient):
    with DesktopEnv("editor/append-line", **patient) as private, DesktopEnv(attach=True, **patient) as users:
        private.reset()
        private.step({"type": "move", "x": 5, "y": 5})
        observation, info = users.reset()
    assert info["pointer"] == [400, 300]
    assert not observation["screenshot"].any()


def test_no_display_is_a_clear_error(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(SetupError, match="DISPLAY is not set"):
        DesktopEnv(attach=True)
