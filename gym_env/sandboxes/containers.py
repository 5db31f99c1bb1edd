"""Docker and Podman: for macOS and Windows, and for tasks that bring an image."""

import json
import shutil
import subprocess
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentlint.gym_env.errors import EnvironmentFault, SetupError, TaskError
from agentlint.gym_env.sandboxes import USUAL_IMAGE, Image, Plan
from agentlint.gym_env.sandboxes.bwrap import HOME, Child
from agentlint.gym_env.sandboxes.files import digest_of

PATIENCE = 60
CONFINED = ("--rm", "--user=0:0", "--cap-drop=MKNOD", "--cap-drop=NET_RAW", "--security-opt=no-new-privileges")
PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
# The first process. It sends the signals that it is asked to, which works even when no new process can start. It ends
# with its input, so also when we are killed, and hands root's files back to the user.
KEEPER = """owner=$(stat -c %u:%g "$1")
while echo ready && read -r signal && [ -n "$signal" ]; do kill "-$signal" -1; done
kill -KILL -1; chown -hR "$owner" "$@"; exit 0"""
UNPACK = """i=0; for folder; do
    out=/agentlint/$((i++)); owner=$(stat -c %u:%g "$out")
    if [ -d "$folder" ]; then cp -a "$folder/." "$out" && chown -hR "$owner" "$out" || exit; fi
done"""


class ContainerEngine:
    """A sandbox that runs containers through the command line of `program`."""

    program: str
    options: tuple[str, ...] = ()
    usual_image = USUAL_IMAGE

    def __init__(self) -> None:
        if not shutil.which(self.program):
            raise SetupError(f"the sandbox {self.program} needs the program {self.program}, which is not installed")
        if (asked := self.call("info")).returncode:
            raise SetupError(f"{self.program} is installed, but does not answer: {_last_lines(asked)}")
        self._images: dict[str, str] = {}  # those that are at hand, with their working folders

    def image(self, source: Path | str) -> Image:
        name = source if isinstance(source, str) else f"localhost/agentlint-task:{digest_of(source)[:24]}"
        if name.startswith("-"):
            raise TaskError(f"{name!r} is not an image's name")
        if name not in self._images:
            if (found := self.call("image", "inspect", name)).returncode:
                command = ("pull", name) if isinstance(source, str) else ("build", "--tag", name, str(source))
                if (made := self.call(*command, timeout=3600)).returncode:
                    raise TaskError(f"{source}: {self.program} {command[0]} failed: {_last_lines(made)}")
                found = self.call("image", "inspect", name)
            self._images[name] = (json.loads(found.stdout)[0]["Config"].get("WorkingDir") or "").rstrip("/")
        return Image(name, self._images[name])

    def unpack(self, image: Image, folders: Mapping[str, Path]) -> None:
        mounts = _mounts({f"/agentlint/{index}": folder for index, folder in enumerate(folders.values())})
        line = ("run", *CONFINED, *self.options, "--network=none", *mounts, "--entrypoint=bash", image.name)
        if (copied := self.call(*line, "-c", UNPACK, "bash", *folders, timeout=600)).returncode:
            raise TaskError(f"{image.name}: cannot run bash and copy {', '.join(folders)}: {_last_lines(copied)}")

    def translator(self, plan: Plan) -> Callable[[str], str] | None:
        return None

    def open(self, plan: Plan) -> "_Container":
        return _Container(self, plan)

    def call(self, *arguments: str, timeout: float = PATIENCE) -> "subprocess.CompletedProcess[bytes]":
        command = [self.program, *arguments]
        try:
            return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, 1, b"", f"no answer in {timeout:g} seconds".encode())


class Docker(ContainerEngine):
    program = "docker"
    # Unless they are set, its client copies the proxies in ~/.docker/config.json, with their passwords.
    options = tuple(f"--env={spell(name)}=" for name in PROXIES for spell in (str.upper, str.lower))


class Podman(ContainerEngine):
    program = "podman"
    options = ("--http-proxy=false", "--security-opt=label=disable")  # no proxy passwords; mounts under SELinux


class _Container:
    def __init__(self, engine: ContainerEngine, plan: Plan) -> None:
        self._engine, self._name = engine, f"agentlint-{uuid.uuid4().hex[:16]}"
        self._child: Child | None = None
        limits = plan.limits
        line = [engine.program, "run", "--interactive", f"--name={self._name}", *CONFINED, *engine.options]
        line += [f"--memory={limits.memory_mb}m", f"--memory-swap={limits.memory_mb}m"]
        line += [f"--pids-limit={limits.processes}", f"--workdir={plan.directory}", "--env=LANG=C.UTF-8"]
        line += [] if plan.network else ["--network=none"]
        line += ["--read-only"] if plan.read_only_image else []
        line += [f"--env=HOME={HOME}"] if HOME in plan.writable else []
        line += [*_mounts(plan.writable), *_mounts(plan.safely_readable(), "readonly")]
        line += ["--entrypoint=bash", plan.image, "-c", KEEPER, "bash", *plan.writable]
        # When memory runs out, Podman's monitor leaves a file named `oom` where it was started.
        self._folder = plan.writable[plan.directory].parent
        self._keeper = keeper = Child(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=self._folder)
        self._busy = threading.Lock()
        if not self._is_ready():
            keeper.ended.wait(1)
            problem = keeper.last_words()
            self.close()
            raise EnvironmentFault(f"{engine.program} did not start a container: {problem or 'no answer'}")

    def start(self, argv: Sequence[str], **streams: Any) -> Child:
        line = [self._engine.program, "exec", "--interactive", self._name, *argv]
        self._child = Child(line, cwd=self._folder, **streams)
        return self._child

    def interrupt(self) -> None:
        self._signal_all("INT")  # background jobs ignore it

    def kill(self) -> None:
        self._signal_all("KILL")

    def police(self) -> str:
        return ""  # the engine does

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            self.kill()
            child.stop()

    def close(self) -> None:
        keeper = self._keeper
        assert keeper.process.stdin
        with suppress(OSError):
            keeper.process.stdin.write(b"\n")
        if not keeper.ended.wait(10) or keeper.process.returncode:
            self._engine.call("rm", "--force", self._name)
        for child in filter(None, (self._child, keeper)):
            child.stop()

    def _signal_all(self, name: str) -> None:
        assert self._keeper.process.stdin
        with self._busy, suppress(OSError, ValueError):
            self._keeper.process.stdin.write(f"{name}\n".encode())
            self._is_ready()

    def _is_ready(self) -> bool:
        process = self._keeper.process
        assert process.stdout
        deadline = threading.Timer(PATIENCE, process.kill)
        deadline.start()
        try:
            return process.stdout.readline(100) == b"ready\n"
        finally:
            deadline.cancel()


def _mounts(folders: Mapping[str, Path], *options: str) -> list[str]:
    """The engines read each as a line of CSV."""
    lines = (("type=bind", f"source={outside}", f"target={inside}", *options) for inside, outside in folders.items())
    return ["--mount=" + ",".join(map(_csv_field, line)) for line in lines]


def _csv_field(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def _last_lines(done: "subprocess.CompletedProcess[bytes]") -> str:
    return " | ".join((done.stdout + done.stderr).decode(errors="replace").strip().splitlines()[-3:])
