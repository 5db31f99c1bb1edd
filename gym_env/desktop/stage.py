"""The environment's end of a worker: starts it, calls it, shows apps on it, and kills it when it stops answering."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import agentlint
from agentlint.gym_env import errors
from agentlint.gym_env.desktop import PACKAGES
from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.errors import EnvironmentFault, SetupError
from agentlint.gym_env.requirements import require_programs
from agentlint.gym_env.sandboxes.bwrap import SYSTEM, BwrapCommand, Child
from agentlint.gym_env.sandboxes.sockets import relay

Frame = NDArray[np.uint8]
_START_TIMEOUT = 120
_PYTHON = os.path.abspath(sys.executable)  # Python keeps the ".." of the path that it was started by.
_WORKER = [_PYTHON, "-P", "-m", "agentlint.gym_env.desktop.worker"]
_PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pipesize": 1 << 20}
_WORKER_PACKAGES = ("agentlint", "jeepney", "pluggy", "Xlib", *PACKAGES)
_FOLDER_PORT = 8000
_PRIVILEGED_PORTS = 1024


@dataclass(frozen=True)
class Equipment:
    """What a desktop for installed programs must have from its start."""

    system_files: Sequence[str]
    opengl: bool
    accessible: bool  # whether the programs offer their accessibility trees


class Stage:
    """A worker's desktop: a sandboxed one of `size` or, with `attach`, a screen that is already there."""

    def __init__(self, size: Size, attach: bool | str, timeout: float, equipment: Equipment | None = None) -> None:
        self.timeout = timeout
        self._pixels = np.empty((0, 0, 4), np.uint8)
        self._source: Path | int | None = None
        self._has_browser = False
        self._gateway = ExitStack()
        weakref.finalize(self, self._gateway.close)
        if attach:
            self._child = Child(_WORKER, **_PIPES, env=_attached_environment(attach))
            kind, arguments = "attached", {}
        else:
            if sys.platform != "linux":
                raise SetupError("a private desktop needs Linux; attach=True drives your own screen, with no sandbox")
            require_programs({"bwrap": "bubblewrap", "Xvfb": "xvfb"})
            self._handover, theirs = socket.socketpair()
            weakref.finalize(self, self._handover.close)
            with theirs:
                sandbox = _worker_sandbox(equipment.system_files if equipment else ())
                self._child = Child(sandbox.wrap(_WORKER), **_PIPES, pass_fds=[theirs.fileno()])
                kind, arguments = "private", {"size": size, "handover": theirs.fileno()}
            if equipment:
                kind, arguments = "programs", arguments | asdict(equipment)
        self.pid = self._child.process.pid
        self._stop = weakref.finalize(self, self._child.stop)
        try:
            self.size: Size = tuple(self.call(kind, _START_TIMEOUT, **arguments)["size"])
        except (EnvironmentFault, SetupError) as error:
            self.close()
            hint = " (the sandbox needs unprivileged user namespaces)" if "bwrap:" in str(error) else ""
            raise SetupError(f"the desktop did not start: {error}{hint}") from None

    @property
    def is_open(self) -> bool:
        return self._stop.alive and self._child.is_ours

    def call(self, method: str, timeout: float | None = None, **arguments: Any) -> dict[str, Any]:
        """The worker's reply, with any picture as RGB under "frame". After an `EnvironmentFault` it is gone."""
        timeout = timeout or self.timeout
        request = json.dumps([method, arguments]).encode() + b"\n"
        started = time.monotonic()
        watchdog = threading.Timer(timeout, self._child.process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            reply = self._exchange(request)
        except (OSError, ValueError):
            frozen = time.monotonic() - started >= timeout
            cause = f"froze: no answer in {timeout:g} s" if frozen else f"died: {self._child.last_words()}"
            reply = {"raised": "EnvironmentFault", "message": f"the desktop {cause}"}
        except BaseException:  # Interrupted: the next reply would be this request's.
            self.close()
            raise
        finally:
            watchdog.cancel()
        if reply.get("raised") == "EnvironmentFault":
            self.close()
        if "raised" in reply:
            raise getattr(errors, reply["raised"])(reply["message"])
        return reply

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
            self.call("listen", _START_TIMEOUT, port=port)
            listener = socket.socket(fileno=socket.recv_fds(self._handover, 1, 1)[1][0])
            self._gateway.callback(BrowserGateway(listener, source).close)
        timeout = self.timeout if self._has_browser else _START_TIMEOUT
        self.call("open_page", timeout, url=f"http://localhost:{port}/{path.lstrip('/')}", quiet=quiet)
        self._source, self._has_browser = source, True

    def start_session(self, **settings: Any) -> None:
        """Clear a desktop for installed programs, and give it a new home."""
        self._close_gateway()
        self._has_browser = False
        self.call("start_session", _START_TIMEOUT, **settings)

    def kill(self) -> None:
        """End a call that another thread is making."""
        if self.is_open:
            self._child.process.kill()

    def close(self) -> None:
        self._stop()
        self._close_gateway()

    def _close_gateway(self) -> None:
        self._gateway.close()
        self._source = None

    def _exchange(self, request: bytes) -> dict[str, Any]:
        requests, replies = self._child.process.stdin, self._child.process.stdout
        if not (requests and replies and self.is_open):
            raise EnvironmentFault("the desktop is closed")
        requests.write(request)
        requests.flush()
        reply: dict[str, Any] = json.loads(replies.readline())
        if "frame" in reply:
            if self._pixels.shape[:2] != tuple(reply["frame"]):
                self._pixels = np.empty((*reply["frame"], 4), np.uint8)
            if replies.readinto(self._pixels) != self._pixels.nbytes:  # type: ignore[attr-defined]
                raise OSError("the frame was cut short")
            reply["frame"] = frame = np.empty((*reply["frame"], 3), np.uint8)
            for channel in range(3):  # Seven times as fast as copying a reversed slice.
                frame[..., channel] = self._pixels[..., 2 - channel]
        return reply


def _attached_environment(attach: bool | str) -> dict[str, str]:
    environment = {**os.environ, **({"DISPLAY": attach} if isinstance(attach, str) else {})}
    if sys.platform == "linux":
        if not environment.get("DISPLAY"):
            raise SetupError("there is no screen to attach to: DISPLAY is not set")
        if not Path("~/.Xauthority").expanduser().exists():
            environment.setdefault("XAUTHORITY", os.devnull)  # Xlib insists on a file.
    return environment


def _worker_sandbox(system_files: Sequence[str]) -> BwrapCommand:
    """The worker's sandbox, which also has this Python and its packages. The apps' sandboxes within it do not."""
    imports = [
        os.path.abspath(entry)
        for entry in sys.path
        if any(Path(entry, package, "__init__.py").exists() for package in _WORKER_PACKAGES)
    ]
    needed = {Path(sys.prefix), Path(sys.base_prefix), *map(Path, imports)}
    # An editable install links to its sources, and a virtual environment to its interpreter.
    for part in Path(agentlint.__file__).parent.iterdir():
        needed.update(_link_targets(part))
    needed.update(target.parent for target in _link_targets(Path(_PYTHON)))
    needed |= {path.resolve() for path in needed}
    outermost = [str(path) for path in needed if needed.union(map(Path, SYSTEM)).isdisjoint(path.parents)]
    environment = {"PYTHONPATH": os.pathsep.join(imports), "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    # The kernel lets an inner sandbox mount /proc only where one with no covered parts is mounted already.
    readable = {path: path for path in (*outermost, *filter(os.path.exists, system_files))}
    return BwrapCommand(readable, {"/run/proc": "/proc"}, environment)


def _link_targets(path: Path) -> Iterator[Path]:
    """Each step of the way from a symbolic link to what it stands for."""
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent / path.readlink()))
        yield path


class BrowserGateway:
    """The one thing that a desktop's browser can reach: a folder, or one port of this machine."""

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
