"""Runs an installed program over the terminal's workspace, with a scratch home and the gateway for a network.

Of the program's installation, the sandbox shows only the files that it needs.
"""

import contextlib
import os
import shutil
import socket
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from agentlint.gym_env.requirements import SYSTEM_PATH
from agentlint.gym_env.sandboxes.bwrap import SYSTEM
from agentlint.harness.agents.gateway import Gateway
from agentlint.plugin.errors import SetupError

LAUNCHER = Path(__file__).with_name("launcher.py")
# A container's image has a Python of its own.
START = 'python=$0; "$python" -ISc "" 2>/dev/null || python=python3; exec "$python" -IS "$@"'
SECONDS_TO_STOP = 10
VIRTUAL_ENVIRONMENT = ("pyvenv.cfg", "bin", "lib", "lib64")


@dataclass(frozen=True)
class Exit:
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


def text_in(file: Path) -> str:
    return file.read_text("utf-8", errors="replace") if _is_plain_file(file) else ""


def _is_plain_file(file: Path) -> bool:
    """A link that the agent left would be followed outside the sandbox."""
    return file.is_file() and file.resolve() == file


def find_installed(command: Sequence[str], advice: str) -> tuple[list[str], list[Path]]:
    """The command with its program found on PATH, and the files that it needs. A file that follows is its script."""
    if not (found := shutil.which(command[0])):
        raise SetupError(f"{command[0]}: there is no such program. {advice}")
    program, rest = Path(os.path.abspath(found)), list(command[1:])
    # A script finds its package from its real path. Python, and a shell, go by the name that they were started under.
    if not program.name.startswith("python") and not (_is_system(program) and _is_system(program.resolve())):
        program = program.resolve()
    interpreter = _interpreter_of(program)
    files = [*files_of(program), *(files_of(Path(interpreter[0])) if interpreter else ())]
    if rest and os.path.isabs(rest[0]) and os.path.isfile(rest[0]):
        files += files_of(Path(rest[0]))
    return [*interpreter, str(program), *rest], files


def files_of(program: Path) -> Iterator[Path]:
    """What a program needs. Never the folder that it merely stands in: a home, say, or the checkout with the answer."""
    for step in _links_from(program):
        yield step
        prefix = step.parent.parent
        if packages := [folder for folder in step.parents if folder.name == "node_modules"]:
            yield packages[-1]
        elif (prefix / "pyvenv.cfg").is_file():
            yield from (prefix / part for part in VIRTUAL_ENVIRONMENT)
            # A virtual environment may hold copies of its Python instead of links, but never the standard library.
            for line in (prefix / "pyvenv.cfg").read_text(errors="replace").splitlines():
                name, _, value = line.partition("=")
                if name.strip() == "home":
                    yield Path(value.strip()).parent / "lib"
            if step.name != "python":
                yield from _links_from(prefix / "bin" / "python")
        elif step.parent.name == "bin" and step.name.startswith(("python", "node")):
            yield prefix / "lib"


def mounts(paths: Iterable[Path], shown: Mapping[str, Path]) -> dict[str, Path]:
    """The paths to mount, each at its own place, less what the sandbox shows already. `shown` is the task's mounts."""
    tools = {outside for inside, outside in shown.items() if Path(inside) == outside}
    wanted = {path for path in paths if path.exists() and not _is_system(path)}
    wanted -= {path for path in wanted if path.is_symlink() and not tools.isdisjoint(path.parents)}  # no mount point
    return {str(path): path for path in sorted(wanted) if wanted.isdisjoint(path.parents)}


def _is_system(path: Path) -> bool:
    return any(map(path.is_relative_to, SYSTEM))


def _links_from(path: Path) -> Iterator[Path]:
    yield path
    while path.is_symlink() and path.exists():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        yield path


def _interpreter_of(program: Path) -> list[str]:
    """What a script's first line names. `env` would search the sandbox's PATH, which is not the user's."""
    with program.open("rb") as file:
        opening = file.readline(512)
    words = os.fsdecode(opening[2:]).split() if opening.startswith(b"#!") else []
    if not words or os.path.basename(words[0]) != "env":
        return words
    name, *flags = [word for word in words[1:] if word != "-S"] or ["env"]
    if not (found := shutil.which(name)):
        raise SetupError(f"{program} needs {name}, which is not on PATH")
    return [os.path.abspath(found), *flags]
