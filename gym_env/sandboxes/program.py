"""Runs one program in a box of its own, which a watcher keeps to its limits.

`SandboxedPython` runs untrusted Python that way: the checks of rubrics, and the rewards of desktop tasks.
"""

import json
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.requirements import SYSTEM_PATH
from agentlint.gym_env.sandboxes import Box, Plan, Sandbox, SandboxLimits
from agentlint.gym_env.sandboxes.bwrap import HOME
from agentlint.gym_env.sandboxes.files import Scratch, as_bytes, walk
from agentlint.plugin.errors import PluginError

INTERVAL = 0.1  # seconds between a watcher's looks
MAX_OUTPUT = 2**26
# It stays as the first process, to collect orphans. Its first line of input sets the variables.
LAUNCHER = ("bash", "-c", 'IFS= read -r line; eval "$line"; "$@"; exit', "bash")
USUAL = {"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "DEBIAN_FRONTEND": "noninteractive"}
TIMED_OUT = 124  # as timeout(1) reports it
_NEEDS_ESCAPE = re.compile(rb"[^ -&(-\[\]-~]")
WORKSPACE = "/workspace"
_STARTED = "started\n"
# Standard output holds the answer alone: what the program prints goes to standard error.
_DRIVER = f"""
import json, os, sys
print({_STARTED!r}, end="", flush=True)
request = json.load(sys.stdin)
answer = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
answer.write(json.dumps(main(request)))
answer.flush()
os._exit(0)
"""


@dataclass(frozen=True)
class ProgramResult:
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool = False
    problem: str = ""  # a limit other than time that it ran into


class DiskQuota:
    """A limit on what a folder may grow by. Walking it is slow, so that waits until the whole disk has lost enough."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self._folder = folder
        self._left = megabytes * 2**20
        self._allowed = bytes_in(folder) + self._left
        self._free = shutil.disk_usage(folder).free
        self._looks = 0
        self.is_exceeded = False

    def check(self) -> bool:
        free = shutil.disk_usage(self._folder).free
        self._looks += 1
        # Now and then regardless: another program may be freeing space.
        if self._free - free > self._left / 2 or self._looks % 100 == 0:
            self._left, self._free = self._allowed - bytes_in(self._folder), free
            self.is_exceeded |= self._left < 0
        return self.is_exceeded


def bytes_in(folder: Path) -> int:
    """The size of a folder. Every file counts as a block at least, so that empty ones are not free."""
    return sum(max(4096, status.st_size) for _, status, *_ in walk(folder))


class Watcher:
    """A thread that holds a box to its limits, also between commands. Leaving its block closes the box."""

    def __init__(self, box: Box, quota: DiskQuota) -> None:
        self.box = box
        self._notes: list[str] = []
        self._failure: PluginError | None = None
        self._done = threading.Event()
        self._busy = threading.Lock()
        threading.Thread(target=self._watch, args=(box, quota), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._busy:
            self._done.set()
        self.box.close()

    def take_notes(self) -> list[str]:
        """What it has had to do since it was last asked. Raises what a broken sandbox plugin raised."""
        with self._busy:
            if self._failure:
                raise self._failure
            notes, self._notes = self._notes, []
        return list(dict.fromkeys(notes))

    def _watch(self, box: Box, quota: DiskQuota) -> None:
        while not self._done.wait(INTERVAL):
            with self._busy, suppress(OSError):
                if self._done.is_set():
                    return
                with self._keeping_failure():
                    self._notes += filter(None, [box.police()])
                if quota.check():
                    self._notes.append("too much was written to the disk")
                    with self._keeping_failure():
                        box.kill()

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        """Otherwise this thread would end, and the disk quota with it."""
        try:
            yield
        except PluginError as error:
            self._failure = error


def run_in(
    sandbox: Sandbox,
    plan: Plan,
    quota: DiskQuota,
    argv: Sequence[str],
    stdin: str | bytes,
    environment: Mapping[str, str],
    timeout: float | None,
) -> ProgramResult:
    """Opens a box, runs `argv` in it until it ends or `timeout` passes, and closes the box."""
    with ExitStack() as stack:
        given, stdout, stderr = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(f"{preamble(environment, plan.limits)}\n".encode() + as_bytes(stdin))
        given.seek(0)
        with Watcher(sandbox.open(plan), quota) as watcher:
            child = watcher.box.start([*LAUNCHER, *map(str, argv)], stdin=given, stdout=stdout, stderr=stderr)
            timed_out = not child.ended.wait(timeout)
        texts = []
        for stream in (stdout, stderr):
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - MAX_OUTPUT))
            texts.append(stream.read().decode(errors="replace"))
    exit_code = TIMED_OUT if timed_out else child.process.returncode
    return ProgramResult(exit_code, texts[0], texts[1], timed_out, "; ".join(watcher.take_notes()))


def preamble(environment: Mapping[str, str], limits: SandboxLimits) -> str:
    """One line of bash. Variables travel this way because anyone can read a command line."""
    words = []
    for name, value in {**USUAL, **environment}.items():
        extends = name == "PATH" and value.endswith(":$PATH")
        words.append(quoted(f"{name}={value[:-5]}") + '"$PATH"' if extends else quoted(f"{name}={value}"))
    return f"export {' '.join(words)}; ulimit -c 0 -f {limits.disk_mb * 1024}"


def quoted(text: str) -> str:
    """One word for bash, on one line of ASCII."""
    data = text.replace("\0", "").encode(errors="replace")
    return "$'" + _NEEDS_ESCAPE.sub(lambda found: b"\\x%02x" % found[0][0], data).decode() + "'"


@dataclass(frozen=True)
class PythonResult:
    """What `main` returned, or None if it never did. `process` then tells why."""

    answer: Any
    process: ProgramResult


@dataclass(frozen=True)
class SandboxedPython:
    """Source text that defines `main(request)`. The request and what it returns are JSON data.

    It runs on the sandbox's own Python, so it can import nothing of ours. A `bare` one gets the standard library
    alone, and none of this machine's settings.
    """

    source: str
    bare: bool = False

    def run(
        self, sandbox: Sandbox, request: dict[str, Any], seconds: float, workspace: Path | None = None
    ) -> PythonResult:
        """Runs it in a box of its own. It finds `workspace`, which it cannot change, at `request["read_only"]`."""
        with Scratch() as scratch:
            home = scratch.folder("home")
            image = sandbox.image(sandbox.usual_image).name if sandbox.usual_image else ""
            readable = {WORKSPACE: workspace} if workspace else {}
            plan = Plan(HOME, {HOME: home, "/tmp": home}, readable, image=image, bare=self.bare)
            where = {"read_only": (sandbox.translator(plan) or str)(WORKSPACE)} if workspace else {}
            quota = DiskQuota(home, plan.limits.disk_mb)
            return _result(run_in(sandbox, plan, quota, self._command(), json.dumps(request | where), {}, seconds))

    def run_with(
        self, run_program: Callable[..., ProgramResult], request: dict[str, Any], seconds: float
    ) -> PythonResult:
        """Runs it through a terminal's `run_program`, among the files and software of that terminal's task."""
        return _result(run_program(self._command(), stdin=json.dumps(request), timeout=seconds))

    def _command(self) -> tuple[str, ...]:
        # The system's Python, isolated: the agent may have put a python3 on the PATH, or a json.py in the workspace.
        options = "-I -S" if self.bare else "-I"
        line = f'exec "$(PATH={SYSTEM_PATH}; command -v python3)" {options} -c "$0"'
        # In place of the launcher, through whose descriptors a program that this one starts could answer for it.
        first = () if self.bare else ("exec",)
        return (*first, "/bin/sh", "-c", line, self.source + _DRIVER)


def _result(process: ProgramResult) -> PythonResult:
    if not process.stdout.startswith(_STARTED):
        raise EnvironmentFault(f"Python did not start; it needs python3 in the sandbox: {process.stderr[-300:]}")
    try:
        return PythonResult(json.loads(process.stdout.removeprefix(_STARTED)), process)
    except ValueError:
        return PythonResult(None, process)
