"""A desktop of its own: an X server that shows one app at a time, in the browser or as a native program."""

import os
import shlex
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agentlint.gym_env.desktop.actions import Action, Size
from agentlint.gym_env.desktop.worker.browser import Browser
from agentlint.gym_env.desktop.worker.desktop import AppStatus, Desktop, Reply, Screen, others_are_running
from agentlint.gym_env.desktop.worker.inputs import import_pyautogui
from agentlint.gym_env.desktop.worker.x11_inputs import X11Inputs
from agentlint.gym_env.desktop.worker.xserver import Windows, client_sandbox, start_xvfb
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.sandboxes.bwrap import Child

_LARGEST_FILE = 16 << 20
_FILE_TIME = 1_700_000_000  # File dialogs show it, and the same seed should show the same.


class PrivateDesktop(Desktop):
    inputs: X11Inputs

    def __init__(self, size: Size, handover: int) -> None:
        self._handover = socket.socket(fileno=handover)
        self._server = start_xvfb(size)
        self._windows = Windows(size)
        self.screen = Screen(size)
        self.inputs = X11Inputs(
            import_pyautogui(fail_safe=False), lambda: self._app.catch_up(), self._windows.announce_layout
        )
        self._browser: Browser | None = None
        self._program: Program | None = None

    @property
    def _app(self) -> "Browser | Program":
        app = self._program or self._browser
        assert app
        return app

    def listen(self, port: int) -> Reply:
        """Hand the environment a socket that listens in this network, which has no other way in or out."""
        with socket.create_server(("127.0.0.1", port)) as listener:
            socket.send_fds(self._handover, [b"."], [listener.fileno()])
        return {}

    def open_page(self, url: str, quiet: float) -> Reply:
        self._clear()
        self._browser = self._browser or Browser(self.screen, self._windows)
        self._windows.show(self._browser.window, True)
        self._browser.open(url, quiet)
        self.inputs.ignores_unused_button = True
        return {}

    def keep_page(self) -> Reply:
        assert self._browser
        self._clear()
        self._browser.check_window()
        return {}

    def open_program(self, command: list[str], files: dict[str, str], quiet: float) -> Reply:
        self._clear()
        if self._browser and self._browser.window in self._windows.managed:
            self._browser.open("about:blank")
            self._windows.show(self._browser.window, False)
        self._program = Program(self.screen, self._windows, command, files, quiet)
        self.inputs.ignores_unused_button = False
        return {}

    def evaluate(self, expression: str) -> Reply:
        if self._program or not self._browser:
            raise TaskError("a native program has no page to search: give its solution coordinates and keys")
        return {"value": self._browser.evaluate(expression)}

    def files(self) -> Reply:
        assert self._program
        return {"files": self._program.files()}

    def perform(self, action: Action) -> None:
        if isinstance(self._app, Browser):
            self._app.perform(action, self.inputs)
        else:
            super().perform(action)

    def settle(self, deadline: float) -> bool:
        return self._app.settle(deadline)

    def capture(self) -> Reply:
        reply = super().capture()
        if not self._program:
            reply["pixels"][:4] = reply["pixels"][4:8]  # The corner pixel is the page's signal, not its content.
        return reply

    def app_status(self) -> AppStatus:
        return self._app.status()

    def diagnose(self) -> str | None:
        with suppress(subprocess.TimeoutExpired):
            self._server.process.wait(5)  # Its sandbox takes a moment to follow it.
            return "the X server died"
        return None

    def _clear(self) -> None:
        """Undo what an episode can leave outside its app."""
        if self.inputs.buttons_down:
            self.inputs.release()
            self._app.catch_up()
        self.inputs.unlock()
        if self._program:
            self._program.stop()
            self._program = None
        self.inputs.gui.moveTo(0, 0)
        self._windows.clear_clipboards()


class Program:
    """A sandboxed native program, whose home folder holds the task's files."""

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
