"""Screenshots, and waiting for the screen to stop changing."""

import time
from collections.abc import Callable
from pathlib import Path

import mss
from mss.screenshot import ScreenShot

from agentlint.gym_env.desktop.actions import Size


class Screen:
    """The pixels of a display."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self._mss = mss.MSS()

    def grab(self) -> ScreenShot:
        return self._mss.grab((0, 0, *self.size))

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


def others_are_running() -> bool:
    """Whether another process in the sandbox wants the CPU. On a loaded machine a still screen alone proves nothing."""
    own = Path("/proc/self").resolve()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            threads = (process / "task").iterdir()
            if process != own and any(
                (thread / "stat").read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D") for thread in threads
            ):
                return True
        except OSError:  # It has just ended.
            return True
    return False
