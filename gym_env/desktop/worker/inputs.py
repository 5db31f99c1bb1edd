"""Mouse and keyboard, through pyautogui."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import pairwise
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.errors import EnvironmentFault, InvalidAction

# Toolkits join two clicks that are closer than this in time and in space.
DOUBLE_CLICK_SECONDS = 0.55
DOUBLE_CLICK_PIXELS = 8
# Chromium takes presses within one millisecond for the same press.
PRESS_GAP = 0.002


def import_pyautogui(fail_safe: bool) -> Any:
    # None of these is used. mouseinfo exits the process if Tk is missing, and pyscreeze loads OpenCV if it is there.
    sys.modules.update(dict.fromkeys(("mouseinfo", "pyscreeze", "pymsgbox")))  # type: ignore[arg-type]
    gui: Any = import_module("pyautogui")
    gui.PAUSE, gui.FAILSAFE = 0, fail_safe
    return gui


class Inputs:
    """Carries out parsed actions on any platform. `catch_up` returns once the app has seen the input so far."""

    def __init__(self, gui: Any, catch_up: Callable[[], None]) -> None:
        self.gui = gui
        self.catch_up = catch_up
        self.double_click_seconds = DOUBLE_CLICK_SECONDS
        self.buttons_down: set[str] = set()
        self._last_press = (-math.inf, (0, 0))

    def perform(self, action: Action) -> None:
        fields = dict(action)
        handler = getattr(self, f"_{fields.pop('type')}")
        x, y = fields.pop("x", None), fields.pop("y", None)
        try:
            self.gui.failSafeCheck()
            with self.holding(fields.pop("modifiers", ())):
                if x is not None:
                    self.gui.moveTo(x, y)
                handler(**fields)
        except self.gui.FailSafeException:
            self.release()
            raise EnvironmentFault("fail-safe: the pointer is in a corner of the screen") from None

    def position(self) -> tuple[int, int]:
        x, y = self.gui.position()
        return x, y

    def release(self) -> None:
        for button in list(self.buttons_down):
            self._mouse_up(button)

    @contextmanager
    def holding(self, keys: Sequence[str]) -> Iterator[None]:
        held = []
        try:
            for key in keys:
                held.append(("command" if sys.platform == "darwin" else "win") if key == "meta" else key)
                self.gui.keyDown(held[-1])
            yield
        finally:
            for key in reversed(held):
                self.gui.platformModule._keyUp(key)  # keyUp would refuse once the fail-safe has fired.

    def press_button(self, button: str, down: bool) -> None:
        if button in ("back", "forward"):
            raise InvalidAction(f"pyautogui has no {button} button on {sys.platform}")
        if down:
            self.gui.mouseDown(button=button)
        else:
            self.gui.platformModule._mouseUp(*self.position(), button)

    def end_click_run(self, seconds_left: float) -> None:
        """Keep the next press from joining the last one as a double click."""
        time.sleep(seconds_left)

    def write(self, text: str) -> None:
        if text.isascii():
            self.gui.write(text)
            return
        # pyautogui silently drops every other character.
        clipboard = import_module("pyperclip")
        saved = clipboard.paste()
        clipboard.copy(text)
        with self.holding(["meta" if sys.platform == "darwin" else "ctrl", "v"]):
            pass
        self.catch_up()
        clipboard.copy(saved)

    def restore_layout(self) -> None:
        """Undo what typing did to the keyboard, once the app has read all of it."""

    def _move(self) -> None:
        """`perform` has moved the pointer."""

    def _begin_click_run(self) -> None:
        (pressed_at, place), here = self._last_press, self.position()
        seconds_left = pressed_at + self.double_click_seconds - time.monotonic()
        if seconds_left > 0 and math.dist(place, here) <= DOUBLE_CLICK_PIXELS:
            self.end_click_run(seconds_left)

    def _mouse_down(self, button: str, joined: bool = False) -> None:
        if not joined:
            self._begin_click_run()
        self.press_button(button, True)
        self.buttons_down.add(button)
        self._last_press = time.monotonic(), self.position()

    def _mouse_up(self, button: str) -> None:
        self.press_button(button, False)
        self.buttons_down.discard(button)

    def _click(self, button: str, count: int) -> None:
        for index in range(count):
            if index:
                time.sleep(PRESS_GAP)
            self._mouse_down(button, joined=index > 0)
            self._mouse_up(button)

    def _drag(self, path: list[list[int]], button: str) -> None:
        if len(path) == 1:
            path = [list(self.position()), *path]
        self.gui.moveTo(*path[0])
        self._mouse_down(button)
        # Apps start a drag on one movement and find the drop target on later ones, and merge those they get together.
        stops = 4 if len(path) == 2 else 1
        for (x0, y0), (x1, y1) in pairwise(path):
            for stop in range(1, stops + 1):
                self.catch_up()
                self.gui.moveTo(x0 + (x1 - x0) * stop // stops, y0 + (y1 - y0) * stop // stops)
        self.catch_up()
        self._mouse_up(button)

    def _scroll(self, dx: int, dy: int) -> None:
        notch = 120 if sys.platform == "win32" else 1  # WHEEL_DELTA
        if dy:
            self.gui.scroll(-dy * notch)
        if dx and sys.platform == "win32":
            raise InvalidAction("pyautogui cannot scroll sideways on Windows")
        if dx:
            self.gui.hscroll(dx)

    def _type(self, text: str) -> None:
        self.write(text)

    def _key(self, keys: list[str], repeat: int, seconds: float) -> None:
        for _ in range(repeat):
            with self.holding(keys):
                time.sleep(seconds)

    def _wait(self, seconds: float) -> None:
        time.sleep(seconds)
