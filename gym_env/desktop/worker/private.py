"""A desktop of its own: an X server that the browser fills."""

import socket
import subprocess
from contextlib import suppress

from agentlint.gym_env.desktop.actions import Action, Size
from agentlint.gym_env.desktop.worker.browser import Browser
from agentlint.gym_env.desktop.worker.desktop import AppStatus, Desktop, Reply, Screen
from agentlint.gym_env.desktop.worker.inputs import import_pyautogui
from agentlint.gym_env.desktop.worker.x11_inputs import X11Inputs
from agentlint.gym_env.desktop.worker.xserver import Windows, start_xvfb
from agentlint.gym_env.errors import TaskError


class PrivateDesktop(Desktop):
    inputs: X11Inputs
    _windows_kind = Windows

    def __init__(self, size: Size, handover: int, opengl: bool = False) -> None:
        self._handover = socket.socket(fileno=handover)
        self._server = start_xvfb(size, opengl)
        self._windows = self._windows_kind(size)
        self.screen = Screen(size)
        self.inputs = X11Inputs(import_pyautogui(fail_safe=False), self.catch_up, self._windows.announce_layout)
        self._browser: Browser | None = None

    @property
    def _app(self) -> Browser:
        assert self._browser
        return self._browser

    def listen(self, port: int) -> Reply:
        """Hand the environment a socket that listens in this network, which has no other way in or out."""
        with socket.create_server(("127.0.0.1", port)) as listener:
            socket.send_fds(self._handover, [b"."], [listener.fileno()])
        return {}

    def open_page(self, url: str, quiet: float) -> Reply:
        self._clear()
        self._browser = self._browser or Browser(self.screen, self._windows)
        self._browser.open(url, quiet)
        self.inputs.ignores_unused_button = True
        return {}

    def keep_page(self) -> Reply:
        assert self._browser
        self._clear()
        self._browser.check_window()
        return {}

    def evaluate(self, expression: str) -> Reply:
        if not self._browser:
            raise TaskError("a native program has no page to search: give its solution coordinates and keys")
        return {"value": self._browser.evaluate(expression)}

    def elements(self) -> Reply:
        return {"elements": self._app.elements()}

    def catch_up(self) -> None:
        self._app.catch_up()

    def perform(self, action: Action) -> None:
        self._app.perform(action, self.inputs)

    def settle(self, deadline: float) -> bool:
        return self._app.settle(deadline)

    def capture(self) -> Reply:
        reply = super().capture()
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
        self.inputs.gui.moveTo(0, 0)
        self._windows.clear_clipboards()
