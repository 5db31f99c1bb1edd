"""A native X program in a fresh home folder."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentlint.gym_env.desktop.worker.desktop import AppStatus
from agentlint.gym_env.desktop.worker.screen import Screen, others_are_running
from agentlint.gym_env.desktop.worker.windows import Windows
from agentlint.gym_env.desktop.worker.xserver import client_sandbox
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.sandboxes.bwrap import Child

_LARGEST_FILE = 16 << 20
_FILE_TIME = 1_700_000_000  # File dialogs show it, and the same seed should show the same.


class Program:
    """A running native program, sandboxed, whose home folder holds the task's files."""

    def __init__(
        self, screen: Screen, windows: Windows, command: Sequence[str], files: Mapping[str, str], quiet: float
    ) -> None:
        self._screen, self._windows, self._quiet = screen, windows, quiet
        self._name = shlex.join(command)
        self._folder = tempfile.TemporaryDirectory()
        self._home = Path(self._folder.name)
        for name, text in files.items():
            (self._home / name).parent.mkdir(parents=True, exist_ok=True)
            (self._home / name).write_bytes(text.encode(errors="surrogateescape"))
            os.utime(self._home / name, (_FILE_TIME, _FILE_TIME))
        self._child = Child(client_sandbox(home=self._home).wrap(command))
        while not windows.managed:
            if self._child.process.poll() is not None:
                raise TaskError(f"{self._name} ended without opening a window: {self._child.last_words()}")
            time.sleep(0.005)
            windows.arrange()

    def catch_up(self) -> None:
        self._windows.catch_up()

    def settle(self, deadline: float) -> bool:
        self.catch_up()
        return self._screen.wait_until_still(
            self._quiet, deadline, lambda: self._windows.arrange() or others_are_running()
        )

    def status(self) -> AppStatus:
        """The agent may close the program; a crash is a fault."""
        try:
            status = self._child.process.wait(0 if self._windows.managed else 2)
        except subprocess.TimeoutExpired:
            return "running"
        if status:
            raise EnvironmentFault(f"{self._name} died with status {status}: {self._child.last_words()}")
        return "closed"

    def files(self) -> dict[str, str]:
        """The home folder's files, without hidden ones and without following links."""
        found = {}
        for folder, _, names in os.walk(self._home):
            for path in (Path(folder, name) for name in names):
                relative = path.relative_to(self._home)
                if not relative.parts[0].startswith(".") and not path.is_symlink() and path.is_file():
                    with path.open("rb") as file:
                        found[str(relative)] = file.read(_LARGEST_FILE).decode(errors="surrogateescape")
        return found

    def stop(self) -> None:
        self._child.stop()
        while self._windows.managed or self._windows.popups:
            time.sleep(0.002)
            self._windows.sync()
        self._folder.cleanup()
