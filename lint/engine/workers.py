"""Does part of a check in forked processes. The caller must have no threads.

Loading `multiprocessing` would take longer than a second process saves a small check.
"""

import gc
import marshal
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from agentlint.base.processes import usable_cores
from agentlint.plugin.guidance import GuidanceFile

CHARACTERS_PER_WORKER = 30_000
MAX_WORKERS = 8
SHARES_PER_WORKER = 3  # of what is left; so batches shrink, and the workers finish together
SMALLEST_BATCH = 5_000  # characters
ANY_FILE = 200  # characters that take as long to check as a file does besides its text
TICKET = 2  # bytes
T = TypeVar("T")


def cores() -> int:
    """Only on Linux is it safe to fork."""
    return usable_cores() if sys.platform == "linux" else 1


def workers_for(files: list[GuidanceFile]) -> int:
    return min(sum(len(file.text) for file in files) // CHARACTERS_PER_WORKER, MAX_WORKERS)


@contextmanager
def in_background(work: Callable[[], T]) -> Iterator[Callable[[], T | None]]:
    """Start `work` in a child, and give the function that waits for its result.

    If the child fails, that gives None. The caller then does the work itself, and so meets any error first-hand.
    """
    assert sys.platform == "linux"
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:  # as under a limit on processes
        child = None
    if child == 0:
        try:
            gc.disable()  # it is short-lived, and a collection would copy each page that it inherited
            os.close(reading)
            for stream in (1, 2):  # or whoever reads the program's output would wait for this too
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            with open(writing, "wb") as pipe:
                pipe.write(marshal.dumps(work()))  # type: ignore[arg-type]
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> T | None:
        try:
            return marshal.loads(answer.read())  # type: ignore[no-any-return]
        except EOFError:
            return None

    try:
        with open(reading, "rb") as answer:
            yield result
    finally:
        if child:
            with suppress(ProcessLookupError, ChildProcessError):  # whoever started us may have ignored SIGCHLD
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def in_workers(work: Callable[[list[str]], T], batches: list[list[str]], workers: int) -> list[T]:
    """What `work` gives for each batch, which must be in plain types. This process takes the first."""
    parent = os.getpid()
    tickets, issuing = os.pipe()
    with open(issuing, "wb") as pipe:
        pipe.write(b"".join(number.to_bytes(TICKET) for number in range(1, len(batches))))

    def take_turns() -> dict[int, T]:
        done = {0: work(batches[0])} if os.getpid() == parent else {}
        while parent in (os.getpid(), os.getppid()) and (ticket := os.read(tickets, TICKET)):
            done[int.from_bytes(ticket)] = work(batches[int.from_bytes(ticket)])
        return done

    with ExitStack() as stack:
        stack.callback(os.close, tickets)
        others = [stack.enter_context(in_background(take_turns)) for _ in range(workers - 1)]
        results = take_turns()
        for wait in others:
            results |= wait() or {}
    return [results[number] if number in results else work(batch) for number, batch in enumerate(batches)]


def batches_of(files: list[GuidanceFile], workers: int) -> Iterator[list[str]]:
    """Of their paths. Neighbours go together, since they read each other."""
    left, size, batch = sum(len(file.text) + ANY_FILE for file in files), 0, []
    for file in files:
        batch.append(file.path)
        size += len(file.text) + ANY_FILE
        if size >= max(left / (workers * SHARES_PER_WORKER), SMALLEST_BATCH) or file is files[-1]:
            yield batch
            left, size, batch = left - size, 0, []
