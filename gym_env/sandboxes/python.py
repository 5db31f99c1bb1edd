"""Runs untrusted Python in a sandbox: the checks of rubrics, and the rewards of desktop tasks.

A program is source text that defines `main(request)`. The request and what it returns are JSON data. It runs on the
sandbox's own Python, so it can import nothing of ours.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.requirements import SYSTEM_PATH
from agentlint.gym_env.sandboxes import Plan, Sandbox
from agentlint.gym_env.sandboxes.bwrap import HOME
from agentlint.gym_env.sandboxes.program import ProgramResult, run_in
from agentlint.gym_env.sandboxes.scratch import Scratch
from agentlint.gym_env.sandboxes.watcher import DiskQuota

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
class PythonResult:
    """What `main` returned, or None if it never did. `process` then tells why."""

    answer: Any
    process: ProgramResult


@dataclass(frozen=True)
class SandboxedPython:
    """A program to run. A `bare` one gets the standard library alone, and none of this machine's settings."""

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
        return ("/bin/sh", "-c", line, self.source + _DRIVER)


def _result(process: ProgramResult) -> PythonResult:
    if not process.stdout.startswith(_STARTED):
        raise EnvironmentFault(f"Python did not start; it needs python3 in the sandbox: {process.stderr[-300:]}")
    try:
        return PythonResult(json.loads(process.stdout.removeprefix(_STARTED)), process)
    except ValueError:
        return PythonResult(None, process)
