"""Runs a program over the terminal's workspace, with a scratch home and the gateway for a network."""

import contextlib
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from agentlint.gym_env.requirements import SYSTEM_PATH
from agentlint.harness.agents.gateway import Gateway
from agentlint.harness.agents.installation import files_of, mounts
from agentlint.plugin.errors import SetupError

LAUNCHER = Path(__file__).with_name("launcher.py")
# A container's image has a Python of its own.
START = 'python=$0; "$python" -ISc "" 2>/dev/null || python=python3; exec "$python" -IS "$@"'
SECONDS_TO_STOP = 10


@dataclass(frozen=True)
class Exit:
    """How an agent's program ended, and what it printed."""

    status: int
    stdout: str
    stderr: str
    limit: str = ""  # of the sandbox's, that was enforced


class AgentFolders:
    """An outside agent's scratch home and temporary folder. It writes there, so nothing in them is trusted."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder / "home"
        self.stopping = threading.Event()
        self.home.mkdir()
        (folder / "tmp").mkdir()

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text, "utf-8", errors="replace")

    def logs(self, pattern: str) -> list[Path]:
        return [file for file in sorted(self.home.glob(pattern)) if _is_plain_file(file)]

    def run(
        self,
        env: Any,
        command: Sequence[str],
        *,
        stdin: str,
        environment: Mapping[str, str],
        readable: Sequence[Path],
        gateway: Gateway,
        seconds: float,
    ) -> Exit:
        """Run the agent's program in the sandbox, until it ends or soon after `stopping` is set."""
        (self.folder / "stdin").write_text(stdin, "utf-8", errors="replace")
        own = {"HOME": str(self.home), "TMPDIR": str(self.folder / "tmp"), "NO_COLOR": "1"}
        orders = {"ports": gateway.ports, "command": command, "environment": {**own, **environment}}
        # The system's needs no mount. Ours may have the project installed, with a mined task's answer.
        python = Path(shutil.which("python3", path=SYSTEM_PATH) or sys.executable).resolve()
        setup = getattr(getattr(env.unwrapped, "task", None), "setup", None)
        clock = threading.Timer(seconds, gateway.meter.end, ["seconds"])
        with socket.socket(socket.AF_UNIX) as door, contextlib.closing(gateway):
            try:
                door.bind(str(self.folder / "line"))
            except OSError as error:
                raise SetupError(
                    f"cannot open a socket in {self.folder} ({error}): set TMPDIR to a short path"
                ) from None
            door.listen()
            threading.Thread(target=self._direct, args=(door, orjson.dumps(orders), gateway), daemon=True).start()
            clock.start()
            try:
                launcher = env.get_wrapper_attr("run_program")(
                    ["sh", "-c", START, str(python), str(LAUNCHER.resolve()), str(self.folder)],
                    readable=mounts([*readable, *files_of(python), LAUNCHER.resolve()], setup.mounts if setup else {}),
                    writable={str(self.folder): self.folder},
                    network=False,
                    timeout=seconds + SECONDS_TO_STOP,
                )
            finally:
                clock.cancel()
                self.stopping.set()
                with contextlib.suppress(OSError):
                    door.shutdown(socket.SHUT_RDWR)
            gateway.meter.catch_up()
        complaints = "\n".join(filter(None, (text_in(self.folder / "stderr"), launcher.stderr, launcher.problem)))
        return Exit(launcher.exit_code, text_in(self.folder / "stdout"), complaints, launcher.problem)

    def _direct(self, door: socket.socket, orders: bytes, gateway: Gateway) -> None:
        """Send the launcher its orders, and serve the ports that it hands back."""

        def take_ports(line: socket.socket) -> None:
            with contextlib.suppress(OSError):
                while descriptors := socket.recv_fds(line, 1, 1)[1]:
                    gateway.serve(socket.socket(fileno=descriptors[0]))

        with contextlib.suppress(OSError), door.accept()[0] as line:
            line.sendall(orders + b"\n")
            threading.Thread(target=take_ports, args=(line,), daemon=True).start()
            self.stopping.wait()
            line.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def open_agent_folders(workspace: Path) -> Iterator[AgentFolders]:
    """Make the folders beside the workspace, where the terminal's disk limit counts them."""
    with tempfile.TemporaryDirectory(dir=workspace.parent, ignore_cleanup_errors=True) as folder:
        yield AgentFolders(Path(folder).resolve())


def text_in(file: Path) -> str:
    return file.read_text("utf-8", errors="replace") if _is_plain_file(file) else ""


def _is_plain_file(file: Path) -> bool:
    """A link that the agent left would be followed outside the sandbox."""
    return file.is_file() and file.resolve() == file
