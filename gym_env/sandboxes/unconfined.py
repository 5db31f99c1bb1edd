"""The sandbox named `none`: commands can do all that the user can. Only time, output and disk are limited."""

import os
import re
import shutil
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes import HostSoftware, Plan
from agentlint.gym_env.sandboxes.bwrap import HOME, Child


class Unconfined(HostSoftware):
    def __init__(self) -> None:
        if os.name != "posix" or not shutil.which("bash"):
            raise SetupError("with no sandbox, the terminal needs bash on Linux or macOS: choose docker or podman")

    def translator(self, plan: Plan) -> Callable[[str], str]:
        mounts = {**plan.writable, **plan.readable}
        moved = {inside: str(outside) for inside, outside in mounts.items() if inside not in ("/tmp", "/dev/shm")}
        names = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
        pattern = re.compile(rf"(?<![\w./}})*-])(?:{names})(?![\w-]|\.\w)")
        return lambda text: pattern.sub(lambda found: moved[found[0]], text)

    def open(self, plan: Plan) -> "_UnconfinedBox":
        return _UnconfinedBox(plan)


class _UnconfinedBox:
    """A box that is only a process group."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._child: Child | None = None

    def start(self, argv: Sequence[str], **streams: Any) -> Child:
        folders = self._plan.writable
        environment = {"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8", "TZ": "UTC"}
        environment |= {"HOME": str(folders[HOME]), "TMPDIR": str(folders["/tmp"])}
        self._child = Child(argv, cwd=folders[self._plan.directory], env=environment, **streams)
        return self._child

    def interrupt(self) -> None:
        self._signal(signal.SIGINT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def police(self) -> str:
        return ""

    def stop(self) -> None:
        if self._child:
            self.kill()
            self._child.stop()
        self._child = None

    close = stop

    def _signal(self, number: int) -> None:
        if self._child and self._child.is_ours:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.process.pid, number)
