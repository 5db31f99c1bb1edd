"""Runs one program in a box of its own."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from agentlint.gym_env.sandboxes import Plan, Sandbox, SandboxLimits
from agentlint.gym_env.sandboxes.files import as_bytes
from agentlint.gym_env.sandboxes.watcher import DiskQuota, watched

MAX_OUTPUT = 2**26
# It stays as the first process, to collect orphans. Its first line of input sets the variables.
LAUNCHER = ("bash", "-c", 'IFS= read -r line; eval "$line"; "$@"; exit', "bash")


@dataclass(frozen=True)
class ProgramResult:
    """How a program ended, and what it printed."""

    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool = False
    problem: str = ""  # a limit other than time that it ran into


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
        with watched(sandbox.open(plan), quota) as (box, watcher):
            child = box.start([*LAUNCHER, *map(str, argv)], stdin=given, stdout=stdout, stderr=stderr)
            timed_out = not child.ended.wait(timeout)
        texts = []
        for stream in (stdout, stderr):
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - MAX_OUTPUT))
            texts.append(stream.read().decode(errors="replace"))
    exit_code = TIMED_OUT if timed_out else child.process.returncode
    return ProgramResult(exit_code, texts[0], texts[1], timed_out, "; ".join(watcher.take_notes()))


USUAL = {"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "DEBIAN_FRONTEND": "noninteractive"}
TIMED_OUT = 124  # as timeout(1) reports it


def quoted(text: str) -> str:
    """One word for bash, on one line of ASCII."""
    data = text.replace("\0", "").encode(errors="replace")
    return "$'" + _NEEDS_ESCAPE.sub(lambda found: b"\\x%02x" % found[0][0], data).decode() + "'"


def preamble(environment: Mapping[str, str], limits: SandboxLimits) -> str:
    """One line of bash. Variables travel this way because anyone can read a command line."""
    words = []
    for name, value in {**USUAL, **environment}.items():
        extends = name == "PATH" and value.endswith(":$PATH")
        words.append(quoted(f"{name}={value[:-5]}") + '"$PATH"' if extends else quoted(f"{name}={value}"))
    return f"export {' '.join(words)}; ulimit -c 0 -f {limits.disk_mb * 1024}"


_NEEDS_ESCAPE = re.compile(rb"[^ -&(-\[\]-~]")
