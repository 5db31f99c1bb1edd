"""The one thing that a desktop's browser can reach: a folder, or one port of this machine."""

import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

from agentlint.gym_env.sandboxes.sockets import relay


class BrowserGateway:
    """Answers the connections made to `listener` until it is closed."""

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
