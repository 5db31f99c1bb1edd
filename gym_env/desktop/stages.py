"""Which desktop an episode runs on. The browser's is kept; programs get a new one, which can be started ahead."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.desktop.programs.app import Workspace, as_workspace
from agentlint.gym_env.desktop.stage import Stage
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.errors import EnvironmentFault, SetupError, TaskError


class Stages:
    """An environment's desktops. `current` is the one that its episode runs on."""

    def __init__(self, size: Size, attach: bool | str) -> None:
        self._size, self._attach = size, attach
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
            stage = Stage(self._size, False, timeout, workspace.equipment())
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

    def prepare(self, task: Task, timeout: float) -> None:
        """Start `task` in the background, if it has programs. `open` takes that desktop if it gets the same task."""
        if self._spare and self._spare.shows(task):
            return
        self._drop_spare()
        workspace = as_workspace(task.app)
        # Opening an app on a port resets its server, which the running episode may be using.
        if workspace and getattr(workspace.page, "port", None) is None:
            self._spare = _Spare(task, workspace, lambda: Stage(self._size, False, timeout, workspace.equipment()))

    def close(self) -> None:
        self._drop_spare()
        for stage in filter(None, (self.current, self._kept)):
            if self._attach:
                with suppress(EnvironmentFault):
                    stage.call("release")
            stage.close()
        self.current = self._kept = None

    def _drop_spare(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.drop()


class _Spare:
    """A desktop that a thread is starting."""

    def __init__(self, task: Task, workspace: Workspace, start: Callable[[], Stage]) -> None:
        self._task = task
        self._stage: Future[Stage | None] = Future()
        self._is_ready = False
        self._thread = threading.Thread(target=self._open, args=(workspace, start), daemon=True)
        self._thread.start()

    def shows(self, task: Task) -> bool:
        return (task.app, task.state) == (self._task.app, self._task.state)

    def take(self, task: Task) -> Stage | None:
        """Its desktop, once that is ready. If it has another task or has failed, it is dropped."""
        try:
            if self.shows(task):
                self._thread.join()
                if self._is_ready and (stage := self._stage.result()) and stage.is_open:
                    return stage
        except BaseException:
            self.drop()
            raise
        self.drop()
        return None

    def drop(self) -> None:
        is_forked_copy = not (self._thread.is_alive() or self._stage.done())
        if not is_forked_copy and (stage := self._stage.result()):
            stage.kill()
            self._thread.join()
            stage.close()

    def _open(self, workspace: Workspace, start: Callable[[], Stage]) -> None:
        # What goes wrong here goes wrong again at the reset, where it can be reported.
        try:
            with suppress(EnvironmentFault, SetupError, TaskError):
                self._stage.set_result(stage := start())
                workspace.open(stage, self._task.state)
                workspace.get_state(stage)  # The worker remembers what the commands before scoring made.
                self._is_ready = True
        finally:
            if not self._stage.done():
                self._stage.set_result(None)
