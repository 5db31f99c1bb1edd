"""A screen with a mouse and keyboard, and the requests that a worker answers on it."""

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import mss
from mss.screenshot import ScreenShot

from agentlint.gym_env.desktop.actions import Action, Size
from agentlint.gym_env.desktop.worker.inputs import Inputs, import_pyautogui
from agentlint.gym_env.errors import InvalidAction

Reply = dict[str, Any]
# "asking": a dialog blocks the page, and reading its state would dismiss the dialog.
AppStatus = Literal["running", "asking", "closed"]


class Screen:
    def __init__(self, size: Size) -> None:
        self.size = size
        self._mss = mss.MSS()

    def grab(self) -> ScreenShot:
        return self._mss.grab((0, 0, *self.size))

    def capture(self) -> Reply:
        shot = self.grab()
        return {"frame": [shot.height, shot.width], "pixels": shot.raw}

    def corner(self) -> int:
        """The top left pixel, as 0xRRGGBB."""
        return int.from_bytes(self._mss.grab((0, 0, 1, 1)).raw[:3], "little")

    def wait_until_still(self, quiet: float, deadline: float, busy: Callable[[], bool] = lambda: False) -> bool:
        """Whether the screen stayed the same, with `busy` false, for `quiet` seconds before the deadline."""
        last, since = self.grab().raw, time.monotonic()
        while (now := time.monotonic()) < deadline:
            time.sleep(0.01)
            working = busy()
            pixels = self.grab().raw
            if working or pixels != last:
                last, since = pixels, time.monotonic()
            elif now - since >= quiet:
                return True
        return False


class Desktop(ABC):
    """A screen with a mouse and keyboard. A step acts, waits for the screen to settle, and captures it."""

    screen: Screen
    inputs: Inputs

    def step(self, action: Action | None, patience: float) -> Reply:
        started, error = time.monotonic(), ""
        try:
            if action:
                self.perform(action)
        except InvalidAction as refusal:
            error = str(refusal)
        acted = time.monotonic()
        settled = self.settle(acted + patience)
        self.inputs.restore_layout()
        return {
            "act": acted - started,
            "settle": time.monotonic() - acted,
            "error": error,
            "settled": settled,
            "pointer": self.inputs.position(),
            "app": self.app_status(),
            **self.capture(),
        }

    def perform(self, action: Action) -> None:
        self.inputs.perform(action)

    def capture(self) -> Reply:
        return self.screen.capture()

    @abstractmethod
    def settle(self, deadline: float) -> bool:
        """Wait for the screen to show the action's result. False if the deadline came first."""

    def app_status(self) -> AppStatus:
        return "running"

    def diagnose(self) -> str | None:
        """The likely cause of an unexpected error."""
        return None


class AttachedDesktop(Desktop):
    """The user's own screen. Nothing on it is started, stopped or reset."""

    def __init__(self) -> None:
        gui = import_pyautogui(fail_safe=True)
        self.screen = Screen(tuple(gui.size()))
        pause = partial(time.sleep, 0.2)  # Other people's programs give no signal.
        if sys.platform == "linux":
            from agentlint.gym_env.desktop.worker.x11_inputs import X11Inputs

            self.inputs = X11Inputs(gui, pause, pause)
        else:
            self.inputs = Inputs(gui, pause)

    def settle(self, deadline: float) -> bool:
        return self.screen.wait_until_still(quiet=0.3, deadline=deadline)

    def release(self) -> Reply:
        self.inputs.release()
        return {}
