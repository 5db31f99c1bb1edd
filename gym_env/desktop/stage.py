"""A private desktop as an app sees it: somewhere to show a page or run a program."""

import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentlint.gym_env.desktop.gateway import BrowserGateway
from agentlint.gym_env.requirements import require_programs

if TYPE_CHECKING:  # Task files are read without the desktop extra.
    from agentlint.gym_env.desktop.connection import Connection

START_TIMEOUT = 120
_FOLDER_PORT = 8000
_PRIVILEGED_PORTS = 1024


class Stage:
    def __init__(self, connection: "Connection", timeout: float) -> None:
        self.connection = connection
        self.timeout = timeout
        self._source: Path | int | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._has_browser = False

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        return self.connection.call(method, self.timeout, **arguments)

    def evaluate(self, expression: str) -> Any:
        return self.call("evaluate", expression=expression)["value"]

    def show_page(self, source: Path | int, path: str, *, quiet: float, resets_itself: bool = False) -> None:
        """`source` is a folder or a local port. A page that `resets_itself` stays loaded from episode to episode."""
        if resets_itself and source == self._source:
            self.call("keep_page")
            return
        # A port keeps its number inside, so that the app's absolute links work.
        port = source if isinstance(source, int) and source >= _PRIVILEGED_PORTS else _FOLDER_PORT
        if source != self._source:
            require_programs({"chromium": "chromium", "fc-list": "fontconfig"})
            self._close_gateway()
            self._cleanup.callback(BrowserGateway(self.connection.listen(port), source).close)
        timeout = self.timeout if self._has_browser else START_TIMEOUT
        self.connection.call("open_page", timeout, url=f"http://localhost:{port}/{path.lstrip('/')}", quiet=quiet)
        self._source, self._has_browser = source, True

    def run_program(self, command: list[str], files: dict[str, str], *, quiet: float) -> None:
        self._close_gateway()
        self.call("open_program", command=command, files=files, quiet=quiet)

    def close(self) -> None:
        self.connection.close()
        self._close_gateway()

    def _close_gateway(self) -> None:
        self._cleanup.close()
        self._source = None
