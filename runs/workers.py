"""Other processes that help to import or trace many runs. Whatever they fail at, the caller does itself."""

import contextlib
import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from agentlint.base.processes import end_with_parent, usable_cores

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_WORKERS = 3  # each takes about 50 MB
SAFE_PATH = "PYTHONSAFEPATH"


class Workers:
    """A pool of processes. They start when they are first given work."""

    def __init__(self, number: int) -> None:
        self.number = number
        self._pool: ProcessPoolExecutor | None = None

    def start(self, work: Callable[..., Result], *arguments: Any) -> Callable[[], Result | None]:
        """Start a job, and give a function that waits for its result, which is None after a failure."""
        if self.number:
            try:
                future = self._submit(work, *arguments)
                return lambda: None if future.exception() else future.result()
            except (ImportError, OSError, RuntimeError):  # a sandbox forbids them, or one was killed
                self.number = 0
        return lambda: None

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The result for each item, in order, with only a few items in memory."""
        started = ((item, self.start(work, item)) for item in items)
        return (wait() or work(item) for item, wait in ahead(started, 2 * self.number))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def _submit(self, work: Callable[..., Result], *arguments: Any) -> "Future[Result]":
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with _safe_path():
            if not self._pool:
                self._pool = ProcessPoolExecutor(self.number, get_context("fork" if can_fork() else "spawn"), _set_up)
            return self._pool.submit(work, *arguments)


def useful_workers() -> int:
    cores = min(usable_cores(), MAX_WORKERS)
    return cores if cores > 1 else 0


def can_fork() -> bool:
    """A fork is ready at once, with all that is imported. It is safe only on Linux, and with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


def ahead(items: Iterable[Item], distance: int) -> Iterator[Item]:
    """The same items, each taken `distance` items before it is given."""
    taken: deque[Item] = deque()
    for item in items:
        taken.append(item)
        if len(taken) > distance:
            yield taken.popleft()
    while taken:
        yield taken.popleft()


@contextlib.contextmanager
def _safe_path() -> Iterator[None]:
    """A new Python would otherwise import from the working folder, which is someone's repository."""
    before = os.environ.get(SAFE_PATH)
    os.environ[SAFE_PATH] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[SAFE_PATH]
        else:
            os.environ[SAFE_PATH] = before


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    gc.freeze()  # what a fork inherits is the parent's to close
    gc.set_threshold(400_000)
    end_with_parent()
