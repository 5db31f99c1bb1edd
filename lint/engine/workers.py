"""Shares files out among forked processes."""

import gc
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from agentlint.base.processes import end_with_parent, usable_cores
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

CHARACTERS_PER_WORKER = 300_000
MAX_WORKERS = 8
SHARES_PER_WORKER = 3  # of what is left; so batches shrink, and the workers finish together
SMALLEST_BATCH = 10_000  # characters
T = TypeVar("T")

_inherited: Callable[[list[str]], Any]


def workers_for(files: list[GuidanceFile]) -> int:
    cores = usable_cores() if sys.platform == "linux" else 1
    return min(sum(len(file.text) for file in files) // CHARACTERS_PER_WORKER, MAX_WORKERS, cores)


def in_workers(work: Callable[[list[str]], T], files: list[GuidanceFile], workers: int) -> Iterator[T]:
    """What `work` gives for each batch of their paths. The caller must have no threads."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    global _inherited
    _inherited = work
    try:
        with ProcessPoolExecutor(workers, get_context("fork"), _set_up) as pool:
            yield from pool.map(_work_on, _batches(files, workers))
    except BrokenExecutor as error:
        raise AgentlintError("a process that was checking files was killed, perhaps for want of memory") from error


def _batches(files: list[GuidanceFile], workers: int) -> Iterator[list[str]]:
    """Neighbours go together, since they read each other."""
    left, size, batch = sum(len(file.text) for file in files), 0, []
    for file in files:
        batch.append(file.path)
        size += len(file.text)
        if size >= max(left / (workers * SHARES_PER_WORKER), SMALLEST_BATCH) or file is files[-1]:
            yield batch
            left, size, batch = left - size, 0, []


def _set_up() -> None:
    gc.disable()  # a worker is short-lived, and a collection would copy each page that it inherited
    end_with_parent()


def _work_on(paths: list[str]) -> Any:
    return _inherited(paths)
