"""Whether the programs in the sandbox are at work. On a loaded machine a still screen alone proves nothing."""

import os
import platform
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from agentlint.gym_env.desktop.worker.desktop import Screen

# A program that wakes only to look for input, as Blender does 200 times a second, uses less than this each time.
_WORK_SECONDS = 0.004
_SAMPLE_SECONDS = 0.01
_LONGEST_PAUSE = 2
# A frame that comes back this often is part of a blinking caret or of marching ants.
_BLINKS = 3
_POLL = b"7" if platform.machine() == "x86_64" else None  # Elsewhere, its timeout is behind a pointer.
_SCHEDULER_CLOCK = 2  # With a process's id, it makes the clock that clock_getcpuclockid(3) gives.


def is_runnable() -> bool:
    """Whether any thread is on a CPU, or waiting for one or for the disk."""
    try:
        return any(_read(f"{thread}/stat").rpartition(b") ")[2][:1] in (b"R", b"D") for thread in _threads())
    except OSError:  # It has just ended.
        return True


def cpu_seconds() -> float:
    """So far, without the X server's, which also works for our screenshots."""
    nanoseconds = 0
    for process in _processes():
        with suppress(OSError):
            if _read(f"/proc/{process}/comm") != b"Xvfb\n":
                nanoseconds += time.clock_gettime_ns(~process << 3 | _SCHEDULER_CLOCK)
    return nanoseconds / 1e9


def poll_timeouts() -> Iterator[float]:
    """For each program whose main loop sleeps until a timer, the seconds that it meant to sleep."""
    for process in _processes():
        with suppress(OSError):
            call, *arguments = _read(f"/proc/{process}/syscall").split()
            if call == _POLL and _read(f"/proc/{process}/comm") != b"Xvfb\n":
                yield int(arguments[2], 16) % 2**32 / 1000  # "For ever" comes out as 49 days.


def wait_until_asleep(seconds: float = 0) -> None:
    """Until the programs have slept that long, or for a short while if they stay busy."""
    deadline = time.monotonic() + _LONGEST_PAUSE
    while (is_runnable() or (seconds and not sleeps_for(seconds))) and time.monotonic() < deadline:
        time.sleep(0.002)


def sleeps_for(seconds: float) -> bool:
    """Whether the programs stay asleep that long. Returns as soon as they are seen at work."""
    start, deadline = cpu_seconds(), time.monotonic() + seconds
    while time.monotonic() < deadline:
        if abs(cpu_seconds() - start) > _WORK_SECONDS:
            return False
        time.sleep(_SAMPLE_SECONDS)
    return not is_runnable()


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
        self._patience = time.monotonic() + _LONGEST_PAUSE
        self._woke = time.monotonic()

    def __iter__(self) -> Iterator[float]:
        asleep, slept, sampled = cpu_seconds(), 0.0, time.monotonic()
        while True:
            time.sleep(_SAMPLE_SECONDS)
            news, runnable = self._has_news(), is_runnable()
            before, sampled = sampled, time.monotonic()
            if runnable:
                slept = 0 if news else slept
                yield 0
                continue
            now = cpu_seconds()
            worked, asleep = abs(now - asleep), now
            self._woke = sampled if worked else self._woke
            if (worked and self._shows_new_pixels()) or news or worked > _WORK_SECONDS:
                slept = 0
            else:  # A late sample may mean that the whole machine stood still.
                slept += min(sampled - before, 3 * _SAMPLE_SECONDS)
            yield slept

    def expects_timer(self, seconds: float) -> bool:
        """Whether a program will wake within `seconds`. One whose timers never end is soon given up on."""
        now = time.monotonic()
        return (
            bool(seconds)
            and now < self._patience
            and any(self._woke + each - now < seconds for each in poll_timeouts())
        )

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


def _processes() -> list[int]:
    """The newest come first, since they are the likeliest to be at work."""
    return sorted({int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}, reverse=True)


def _threads() -> Iterator[str]:
    for process in _processes():
        yield from (f"/proc/{process}/task/{thread}" for thread in os.listdir(f"/proc/{process}/task"))


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 512)
    finally:
        os.close(descriptor)
