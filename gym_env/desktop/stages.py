"""Which desktop an episode runs on. The browser's is kept; programs get a new one, which can be started ahead."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.desktop.draws import Draw
from agentlint.gym_env.desktop.programs.app import Workspace, as_workspace
from agentlint.gym_env.desktop.stage import Stage
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.errors import EnvironmentFault


class Stages:
    """An environment's desktops. `current` is the one that its episode runs on."""

    def __init__(self, size: Size, attach: bool | str, accessible: bool) -> None:
        self._size, self._attach, self._accessible = size, attach, accessible
        self.current: Stage | None = None
        self._kept: Stage | None = None
        self._spare: _Spare | None = None

    def open(self, task: Task, timeout: float) -> Stage:
        """A desktop that shows `task`."""
        if self.current and self.current is not self._kept:
            self.current.close()
        self.current = None
        spare, self._spare = self._spare, None
        if spare and (stage := spare.take(task)):
            self.current = stage
            return stage
        if workspace := as_workspace(task.app):
            stage = self._start(timeout, workspace)
        else:
            if not (self._kept and self._kept.is_open):
                self._kept = Stage(self._size, self._attach, timeout)
            stage = self._kept
        self.current, stage.timeout = stage, timeout
        if task.app:
            task.app.open(stage, task.state)
        else:
            stage.call("release")
        return stage

    def prepare(self, draw: Draw, timeout: float) -> None:
        """Start a task in the background, if it has programs. `open` takes that desktop if it gets the same task."""
        if not (self._spare and self._spare.draw == draw):
            self._drop_spare()
            self._spare = _Spare(draw, partial(self._start, timeout))

    def close(self) -> None:
        self._drop_spare()
        for stage in filter(None, (self.current, self._kept)):
            if self._attach:
                with suppress(EnvironmentFault):
                    stage.call("release")
            stage.close()
        self.current = self._kept = None

    def _start(self, timeout: float, workspace: Workspace) -> Stage:
        return Stage(self._size, False, timeout, workspace.equipment(self._accessible))

    def _drop_spare(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.drop()


class _Spare:
    """A desktop that a thread is starting."""

    def __init__(self, draw: Draw, start: Callable[[Workspace], Stage]) -> None:
        self.draw = draw
        self._stage: Future[Stage | None] = Future()
        self._is_ready = False
        self._thread = threading.Thread(target=self._open, args=(start,), daemon=True)
        self._thread.start()

    def take(self, task: Task) -> Stage | None:
        """Its desktop, once that is ready. If it has another task or has failed, it is dropped."""
        try:
            stage = self._started()
            if stage and (task.app, task.state) == (self.draw.task.app, self.draw.task.state):
                self._thread.join()
                if self._is_ready and stage.is_open:
                    return stage
        except BaseException:
            self.drop()
            raise
        self.drop()
        return None

    def drop(self) -> None:
        if stage := self._started():
            stage.kill()
            self._thread.join()
            stage.close()

    def _started(self) -> Stage | None:
        is_forked_copy = not (self._thread.is_alive() or self._stage.done())
        return None if is_forked_copy else self._stage.result()

    def _open(self, start: Callable[[Workspace], Stage]) -> None:
        # What goes wrong here goes wrong again at the reset, where it can be reported.
        with suppress(Exception):
            task = self.draw.task
            workspace = as_workspace(task.app)
            # Opening an app on a port resets its server, which the running episode may be using.
            if workspace and getattr(workspace.page, "port", None) is None:
                self._stage.set_result(stage := start(workspace))
                workspace.open(stage, task.state)
                workspace.get_state(stage)  # The worker remembers what the commands before scoring made.
                self._is_ready = True
        if not self._stage.done():
            self._stage.set_result(None)
