"""Whether the programs in the sandbox are at work. On a loaded machine a still screen alone proves nothing."""

import os
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from agentlint.gym_env.desktop.worker.desktop import Screen

# A program that wakes only to look for input, as Blender does 200 times a second, uses less than this each time.
_WORK_SECONDS = 0.004
_SAMPLE_SECONDS = 0.01
# A frame that comes back this often is part of a blinking caret or of marching ants.
_BLINKS = 3


class Activity(NamedTuple):
    runnable: bool  # whether any thread is on a CPU, or waiting for one or for the disk
    cpu_seconds: float  # so far, without the X server's, which also works for our screenshots


def activity() -> Activity:
    runnable, nanoseconds = False, 0
    try:
        for thread in _threads():
            name, _, fields = _read(f"{thread}/stat").rpartition(b") ")
            runnable |= fields[:1] in (b"R", b"D")
            if not name.endswith(b"(Xvfb"):
                nanoseconds += int(_read(f"{thread}/schedstat").split()[0])
    except (OSError, IndexError):  # It has just ended.
        runnable = True
    return Activity(runnable, nanoseconds / 1e9)


def wait_until_asleep(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while activity().runnable and time.monotonic() < deadline:
        time.sleep(0.002)


def sleeps_for(seconds: float) -> bool:
    """Whether the programs stay asleep that long. Returns as soon as they are seen at work."""
    start, deadline = activity(), time.monotonic() + seconds
    while time.monotonic() < deadline:
        if abs(activity().cpu_seconds - start.cpu_seconds) > _WORK_SECONDS:
            return False
        time.sleep(_SAMPLE_SECONDS)
    return not activity().runnable


class Watch:
    """Watches the screen and the programs. Iterating gives, again and again, the seconds that they have slept since
    their last work, news or new pixels.

    Time in which a thread waits for a CPU does not count, so a loaded machine waits longer.
    """

    def __init__(self, screen: Screen, has_news: Callable[[], bool]) -> None:
        self._screen, self._has_news = screen, has_news
        self._pixels = screen.grab().raw
        self._showings: Counter[int] = Counter()
        self._phases: dict[int, bytearray] = {}

    def __iter__(self) -> Iterator[float]:
        asleep, slept, sampled = activity(), 0.0, time.monotonic()
        while True:
            time.sleep(_SAMPLE_SECONDS)
            news, now = self._has_news(), activity()
            before, sampled = sampled, time.monotonic()
            if now.runnable:
                slept = 0 if news else slept
                yield 0
                continue
            worked, asleep = abs(now.cpu_seconds - asleep.cpu_seconds), now
            if (worked and self._shows_new_pixels()) or news or worked > _WORK_SECONDS:
                slept = 0
            else:  # A late sample may mean that the whole machine stood still.
                slept += min(sampled - before, 3 * _SAMPLE_SECONDS)
            yield slept

    def steady_frame(self) -> bytearray | None:
        """If the screen is blinking, one of its phases, and the same one each time."""
        return self._phases[min(self._phases)] if self._phases else None

    def _shows_new_pixels(self) -> bool:
        shown, self._pixels = self._pixels, self._screen.grab().raw
        if self._pixels == shown:
            return False
        self._showings[checksum := zlib.crc32(self._pixels)] += 1
        if self._showings[checksum] < _BLINKS:
            self._phases.clear()
            return True
        self._phases[checksum] = self._pixels
        return self._showings[checksum] == _BLINKS


def _threads() -> Iterator[str]:
    for process in os.listdir("/proc"):
        if process.isdigit() and int(process) != os.getpid():
            yield from (f"/proc/{process}/task/{thread}" for thread in os.listdir(f"/proc/{process}/task"))


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 512)
    finally:
        os.close(descriptor)
