"""The worker pool: local processes, threads or a Ray cluster. Each job gives one result, even if its worker dies."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra

Job = TypeVar("Job")
Value = TypeVar("Value")
TRIES = 3
_END: Any = object()


@dataclass(frozen=True)
class Finished(Generic[Job, Value]):
    """A job with its result."""

    job: Job
    value: Value | None  # None if the job's worker died on every try


class _Slot:
    """One worker, which runs one job at a time. This one is the caller's own thread."""

    deaths: tuple[type[BaseException], ...] = ()

    def submit(self, function: Callable[[Any], Any], job: Any) -> futures.Future[Any]:
        future: futures.Future[Any] = futures.Future()
        _fulfil(future, function, job)
        return future

    def close(self, *, abort: bool) -> None:
        """A later `submit` starts a new worker."""


class Executor:
    """A pool of workers, for use in a `with` block.

    One local worker is the caller's own thread; `threads` suits jobs that only wait.
    """

    def __init__(self, workers: int = 1, *, ray_address: str | None = None, threads: bool = False) -> None:
        kind: Callable[[], _Slot] = _Slot if workers == 1 else _Thread if threads else _Process
        self._leave: Callable[[], None] | None = None
        self.workers, self.is_remote = workers, bool(ray_address)
        if ray_address:
            self._leave, kind = _join_ray(ray_address), _Ray
        self._slots = [kind() for _ in range(workers)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        for slot in self._slots:
            slot.close(abort=error is not None)
        if self._leave:
            self._leave()

    def map(self, function: Callable[[Job], Value], jobs: Iterable[Job]) -> Iterator[Finished[Job, Value]]:
        """Run `function` on each job, and yield the results in order of finishing.

        A job is drawn only when a worker is free and earlier results have been taken, so `jobs` can stream its input
        and watch a budget. What `function` raises is raised once the running jobs are in.
        """
        waiting, free = iter(jobs), list(self._slots)
        running: dict[futures.Future[Value], tuple[_Slot, Job, int]] = {}
        failure: Exception | None = None
        while True:
            while free and not failure:
                try:
                    if (job := next(waiting, _END)) is _END:
                        break
                except Exception as error:
                    failure = error
                else:
                    slot = free.pop()
                    running[slot.submit(function, job)] = (slot, job, 1)
            if not running:
                break
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                slot, job, tries = running.pop(future)
                try:
                    value: Value | None = future.result()
                except slot.deaths:
                    slot.close(abort=True)
                    if tries < TRIES:
                        running[slot.submit(function, job)] = (slot, job, tries + 1)
                        continue
                    value = None
                except Exception as error:
                    failure = failure or getattr(error, "cause", None) or error  # Ray wraps it
                    continue
                free.append(slot)
                yield Finished(job, value)
        if failure:
            raise failure


class _Thread(_Slot):
    def submit(self, function: Callable[[Any], Any], job: Any) -> futures.Future[Any]:
        return in_background(function, job)


def in_background(function: Callable[[Job], Value], job: Job) -> futures.Future[Value]:
    """Run one job in a daemon thread. A pool's is joined at exit, so Ctrl+C would wait for a model's reply."""
    future: futures.Future[Value] = futures.Future()
    future.set_running_or_notify_cancel()
    threading.Thread(target=_fulfil, args=(future, function, job), daemon=True).start()
    return future


def _fulfil(future: futures.Future[Any], function: Callable[[Any], Any], job: Any) -> None:
    try:
        future.set_result(function(job))
    except Exception as error:
        future.set_exception(error)


class _Process(_Slot):
    """A worker process, in a pool of one: a death breaks a whole pool, whose other jobs would be paid for twice."""

    deaths = (futures.BrokenExecutor,)
    _pool: Any = None

    def submit(self, function: Callable[[Any], Any], job: Any) -> futures.Future[Any]:
        import loky

        self._pool = self._pool or loky.ProcessPoolExecutor(1, initializer=_follow_parent, initargs=(os.getpid(),))
        try:
            future: futures.Future[Any] = self._pool.submit(function, job)
        except self.deaths:  # while it was idle
            self.close(abort=True)
            return self.submit(function, job)
        return future

    def close(self, *, abort: bool) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=abort)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl+C to the parent, and spend nothing once it is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Ray(_Slot):
    """A worker that runs each job as a Ray task. It needs no closing: leaving the cluster ends our jobs on it."""

    def __init__(self) -> None:
        import ray

        errors = ray.exceptions
        self.deaths = (errors.WorkerCrashedError, errors.NodeDiedError, errors.ObjectLostError, errors.OutOfMemoryError)
        self._call = ray.remote(max_retries=0)(_call)

    def submit(self, function: Callable[[Any], Any], job: Any) -> futures.Future[Any]:
        future: futures.Future[Any] = self._call.remote(function, job).future()
        return future


def _call(function: Callable[[Any], Any], job: Any) -> Any:
    return function(job)


def _join_ray(address: str) -> Callable[[], None] | None:
    """Connect to a cluster. Gives the way to leave, unless the caller had joined already."""
    require_extra("ray", "ray")
    if address == "local":  # Ray would start a cluster, whose head looks for cloud metadata services
        raise AgentlintError("--ray takes the address of a running cluster; without it, jobs run on this machine")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    if ray.is_initialized():
        return None
    # Whatever `log_to_driver` says, Ray would print a dead node's log into our standard output, which may be JSON.
    ray._private.worker._worker_logs_enabled = False
    try:
        ray.init(address, log_to_driver=False, logging_level="error")
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise AgentlintError(f"cannot join the Ray cluster at {address}: {error}") from error
    leave: Callable[[], None] = ray.shutdown
    return leave
