"""Keeps what runs in a box to its limits, also between commands."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentlint.gym_env.sandboxes import Box
from agentlint.gym_env.sandboxes.files import walk
from agentlint.plugin.errors import PluginError

INTERVAL = 0.1


def bytes_in(folder: Path) -> int:
    """The size of a folder. Every file counts as a block at least, so that empty ones are not free."""
    return sum(max(4096, status.st_size) for _, status, *_ in walk(folder))


class DiskQuota:
    """A limit on what a folder may grow by. Walking it is slow, so that waits until the whole disk has lost enough."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self._folder = folder
        self._left = megabytes * 2**20
        self._allowed = bytes_in(folder) + self._left
        self._free = shutil.disk_usage(folder).free
        self._looks = 0
        self.is_exceeded = False

    def check(self) -> bool:
        free = shutil.disk_usage(self._folder).free
        self._looks += 1
        # Now and then regardless: another program may be freeing space.
        if self._free - free > self._left / 2 or self._looks % 100 == 0:
            self._left, self._free = self._allowed - bytes_in(self._folder), free
            self.is_exceeded |= self._left < 0
        return self.is_exceeded


class Watcher:
    """A thread that holds one box to its limits."""

    def __init__(self, box: Box, quota: DiskQuota) -> None:
        self._notes: list[str] = []
        self._failure: PluginError | None = None
        self._done = threading.Event()
        self._busy = threading.Lock()
        threading.Thread(target=self._watch, args=(box, quota), daemon=True).start()

    def take_notes(self) -> list[str]:
        """What it has had to do since it was last asked. Raises what a broken sandbox plugin raised."""
        with self._busy:
            if self._failure:
                raise self._failure
            notes, self._notes = self._notes, []
        return list(dict.fromkeys(notes))

    def stop(self) -> None:
        with self._busy:
            self._done.set()

    def _watch(self, box: Box, quota: DiskQuota) -> None:
        while not self._done.wait(INTERVAL):
            with self._busy, suppress(OSError):
                if self._done.is_set():
                    return
                with self._keeping_failure():
                    self._notes += filter(None, [box.police()])
                if quota.check():
                    self._notes.append("too much was written to the disk")
                    with self._keeping_failure():
                        box.kill()

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        """Otherwise this thread would end, and the disk quota with it."""
        try:
            yield
        except PluginError as error:
            self._failure = error


@contextmanager
def watched(box: Box, quota: DiskQuota) -> Iterator[tuple[Box, Watcher]]:
    """Watches the box for as long as the block lasts, and closes it at the end."""
    watcher = Watcher(box, quota)
    try:
        yield box, watcher
    finally:
        watcher.stop()
        box.close()
