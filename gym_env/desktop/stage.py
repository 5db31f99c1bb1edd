"""A private desktop as an app sees it: somewhere to show a page or run a program."""

import socket
import threading
import weakref
from contextlib import ExitStack, suppress
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

from agentlint.gym_env.desktop.connection import START_TIMEOUT, Connection
from agentlint.gym_env.requirements import require_programs
from agentlint.gym_env.sandboxes.sockets import relay

_FOLDER_PORT = 8000
_PRIVILEGED_PORTS = 1024


class Stage:
    """A worker's desktop, with the calls that apps and scripts make on it."""

    def __init__(self, connection: Connection, timeout: float) -> None:
        self.connection = connection
        self.timeout = timeout
        self._source: Path | int | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._has_browser = False

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        return self.connection.call(method, self.timeout, **arguments)

    def evaluate(self, expression: str) -> Any:
        """The value of a JavaScript expression in the page."""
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


class BrowserGateway:
    """The one thing that a desktop's browser can reach: a folder, or one port of this machine.

    Answers the connections made to `listener` until it is closed.
    """

    def __init__(self, listener: socket.socket, source: Path | int) -> None:
        self._source = source
        self._listener = listener
        self._clients: set[socket.socket] = set()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def close(self) -> None:
        if not self._thread.is_alive():  # As in a forked copy, which must leave the shared sockets alone.
            return
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        for client in list(self._clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._clients.add(client)
                threading.Thread(target=self._answer, args=(client,), daemon=True).start()

    def _answer(self, client: socket.socket) -> None:
        with client, suppress(OSError, ValueError):  # The second: a NUL in the path.
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if isinstance(self._source, Path):
                _FolderHandler(client, ("", 0), None, directory=str(self._source))  # type: ignore[arg-type]
            else:
                with socket.create_connection(("localhost", self._source)) as server:
                    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    relay(client, server)
        self._clients.discard(client)


class _FolderHandler(SimpleHTTPRequestHandler):
    """Serves a folder over HTTP."""

    protocol_version = "HTTP/1.1"

    def send_head(self) -> Any:
        """Serves no hidden files, no listings, and nothing that a link brings in from outside the folder."""
        path = Path(self.translate_path(self.path))
        path = (path / "index.html" if path.is_dir() else path).resolve()
        inside = path.is_relative_to(self.directory) and path.is_file()
        if not inside or any(part.startswith(".") for part in path.relative_to(self.directory).parts):
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        return super().send_head()

    def log_message(self, format: str, *args: Any) -> None:
        """A training run's output is no place for an access log."""
