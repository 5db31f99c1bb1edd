import gc
import signal
import subprocess
import sys
from contextlib import suppress

import gymnasium
import psutil
import pytest

from agentlint.gym_env.desktop.env import DesktopEnv
from tests.waiting import eventually

PARTS = {"X server": "Xvfb", "browser": "--kiosk", "page": "--type=renderer", "worker": "desktop.worker"}


def gone(processes):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return lambda: all(map(ended, processes))


# One watchdog catches whatever freezes, so the two ends of the chain are enough.
@pytest.mark.parametrize(
    ("part", "harm"),
    [*((part, signal.SIGKILL) for part in PARTS), ("page", signal.SIGSTOP), ("worker", signal.SIGSTOP)],
)
def test_a_fault_truncates_and_the_next_reset_recovers(desk, part, harm):
    desk.open("mail/star")
    everything = desk.processes()
    for process in desk.processes(PARTS[part]):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(harm)
    if harm == signal.SIGSTOP:
        desk.env.timeout = desk.env.settle_timeout = 0.4
    observation, reward, terminated, truncated, info = desk.env.step({"type": "click", "x": 600, "y": 300})
    assert (reward, terminated, truncated) == (0, False, True)
    assert ("froze" if harm == signal.SIGSTOP else "died") in info["fault"]
    assert observation in desk.env.observation_space
    eventually(gone(everything))
    with pytest.raises(gymnasium.error.ResetNeeded):
        desk.env.step({"type": "done"})
    desk.env.timeout = desk.env.settle_timeout = 120
    desk.open("mail/star")
    assert desk.solve() == 1


def test_a_death_between_episodes_goes_unnoticed(desk):
    desk.open("mail/star")
    desk.processes("Xvfb")[0].kill()
    desk.open("mail/star")
    assert desk.solve() == 1


def test_a_crashed_program_is_a_fault_but_a_closed_one_ends_the_episode(desk):
    desk.open("editor/append-line")
    assert desk.solve(before_done=[{"type": "key", "keys": "ctrl+q"}, {"type": "wait", "seconds": 1}]) == 1
    desk.open("editor/append-line")
    desk.processes("mousepad")[0].kill()
    *_, truncated, info = desk.env.step({"type": "wait", "seconds": 0})
    assert truncated
    assert "mousepad" in info["fault"]


def test_a_state_that_cannot_be_read_is_a_fault(desk):
    desk.page("<script>data = {}; onclick = () => delete window.data</script>", read="data")
    desk.do("click", x=5, y=5)
    *_, truncated, info = desk.env.step({"type": "done"})
    assert truncated
    assert "data is not defined" in info["fault"]


def test_nothing_outlives_a_killed_parent():
    code = """from agentlint.gym_env.desktop.env import DesktopEnv
env = DesktopEnv(timeout=120)
env.reset()
env.reset(options={"task": "editor/append-line"})
print("ready", flush=True)
input()"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"ready\n"
        everything = psutil.Process(parent.pid).children(recursive=True)
        frozen = set()
        for process in everything:
            with suppress(psutil.NoSuchProcess):
                if process.name() != "bwrap":
                    process.suspend()  # So that none can end by noticing.
                    frozen.add(process.name())
        parent.kill()
    assert {"Xvfb", "chromium", "mousepad"} <= frozen
    eventually(gone(everything))


def test_a_forgotten_environment_stops_its_desktop(patient):
    env = DesktopEnv("editor/append-line", **patient)
    env.reset()
    everything = psutil.Process(env.pid).children(recursive=True)
    del env
    gc.collect()
    eventually(gone(everything))
