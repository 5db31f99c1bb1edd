"""The default sandbox on Linux. It confines with namespaces, through the program bwrap."""

import json
import os
import re
import shutil
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from glob import glob
from pathlib import Path
from typing import Any

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes import HostSoftware, Plan
from agentlint.gym_env.sandboxes.bwrap import HOME, SYSTEM, BwrapCommand, Child

ALTERNATIVES = "Or choose the sandbox podman or docker, or none to run with no sandbox at all."
ACCOUNTS = {"/etc/passwd": f"user:x:1000:1000::{HOME}:/bin/bash\n", "/etc/group": "user:x:1000:\n"}
LOOPBACK = {"/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n"}
SETTINGS = ("java*", "maven/m2.conf", "mime.types", "os-release", "protocols", "services", "ssl/certs")
NETWORK_SETTINGS = ("hosts", "resolv.conf", "nsswitch.conf", "ssl/cert.pem", "pki/ca-trust", "pki/tls/certs")


class Bubblewrap(HostSoftware):
    def __init__(self) -> None:
        _check_that_it_works()

    def open(self, plan: Plan) -> "_BubblewrapBox":
        return _BubblewrapBox(plan)


class _BubblewrapBox:
    """A box whose program is process 1: nothing inside can kill it, and when it has gone, so has everything else."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._child: Child | None = None
        self._first = 0  # the program's process id outside

    def start(self, argv: Sequence[str], **streams: Any) -> Child:
        plan = self._plan
        settings = {} if plan.bare else _settings(plan.network)
        with ExitStack() as stack:
            report, reporter = os.pipe()
            report_file = stack.enter_context(open(report, "rb"))
            with ExitStack() as handed_over:
                handed_over.callback(os.close, reporter)
                options, descriptors = ["--as-pid-1", "--info-fd", str(reporter), "--remount-ro", "/dev"], [reporter]
                texts = {}
                for path, text in _made_up_files(plan).items():
                    texts[path] = descriptor = _pipe_holding(text)
                    handed_over.callback(os.close, descriptor)
                    descriptors.append(descriptor)
                sandbox = BwrapCommand(
                    readable=settings | plan.safely_readable(),
                    writable=plan.writable,
                    directory=plan.directory,
                    network=plan.network,
                    hidden=_exposed(plan.hidden),
                    files=texts,
                    options=options,
                )
                self._child = Child(sandbox.wrap([*_launcher(plan), *argv]), pass_fds=descriptors, **streams)
            self._first = json.loads(report_file.read() or "{}").get("child-pid", 0)
        return self._child

    def interrupt(self) -> None:
        if self._is_running:
            with suppress(ProcessLookupError):
                os.killpg(self._first, signal.SIGINT)

    def kill(self) -> None:
        if self._is_running:
            with suppress(ProcessLookupError):
                os.kill(self._first, signal.SIGKILL)

    def police(self) -> str:
        if not self._is_running:
            return ""
        with suppress(OSError), ExitStack() as stack:  # it may end at any moment
            table = os.open(f"/proc/{self._first}/root/proc", os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, table)
            if os.fstat(table).st_dev != os.stat("/proc").st_dev:  # the machine's own, until it has set itself up
                return self._police(table)
        return ""

    def stop(self) -> None:
        if self._child and self._child.is_ours:
            self.kill()
            self._child.ended.wait(10)
            self._child.stop()
        self._child = None

    close = stop

    @property
    def _is_running(self) -> bool:
        return bool(self._child and self._first and not self._child.ended.is_set())

    def _police(self, table: int) -> str:
        limits = self._plan.limits
        processes = [name for name in os.listdir(table) if name.isdigit()]
        if len(processes) > limits.processes:
            self.kill()
            return f"more than {limits.processes} processes were running, so all were ended"
        # Resident sizes are quick to read, but count shared pages many times.
        for file, field in (("status", "VmRSS"), ("smaps_rollup", "Pss")):
            sizes = {name: _kilobytes(table, f"{name}/{file}", field) for name in processes}
            if sum(sizes.values()) <= limits.memory_mb * 1024:
                return ""
        cause = f"more than {limits.memory_mb} MB of memory was in use"
        if not hasattr(signal, "pidfd_send_signal"):  # Without it, one process inside cannot be named from outside.
            self.kill()
            return f"{cause}, so all processes were ended"
        largest = os.open(max(sizes, key=sizes.__getitem__), os.O_RDONLY, dir_fd=table)
        try:
            signal.pidfd_send_signal(largest, signal.SIGKILL)
        finally:
            os.close(largest)
        return f"{cause}, so the largest process was killed"


def _made_up_files(plan: Plan) -> dict[str, str]:
    if plan.bare:
        return {}
    return ACCOUNTS if plan.network else ACCOUNTS | LOOPBACK


def _pipe_holding(text: str) -> int:
    """A descriptor from which a short `text` can be read. Not every build of Python has `os.memfd_create`."""
    reader, writer = os.pipe()
    with open(writer, "wb") as file:
        file.write(text.encode())
    return reader


def _kilobytes(table: int, file: str, field: str) -> int:
    try:
        with open(os.open(file, os.O_RDONLY, dir_fd=table), "rb") as opened:
            found = re.search(rf"^{field}:\s*(\d+)".encode(), opened.read(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0


def _launcher(plan: Plan) -> list[str]:
    """A prefix for the command, which limits its processes.

    A hard stop behind the watcher. It counts threads, spares root, and before Linux 5.14 counted the host's too.
    """
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    if not os.getuid() or release < (5, 14):
        return []
    return ["bash", "-c", f'ulimit -u {8 * plan.limits.processes} 2>/dev/null; exec "$@"', "bash"]


def _exposed(paths: Sequence[Path]) -> list[str]:
    """Those of `paths` that the system's folders would show: projects are often kept under /usr in containers."""
    folders, systems = map(os.path.realpath, paths), tuple(f"{system}/" for system in SYSTEM)
    inside = {Path(folder) for folder in folders if folder.startswith(systems) and os.path.isdir(folder)}
    return [str(folder) for folder in inside if not inside.intersection(folder.parents)]


@cache
def _settings(network: bool) -> dict[str, str]:
    patterns = SETTINGS + NETWORK_SETTINGS if network else SETTINGS
    return {path: path for pattern in patterns for path in glob(f"/etc/{pattern}") if os.path.exists(path)}


@cache
def _check_that_it_works() -> None:
    if sys.platform != "linux":
        raise SetupError(f"the bubblewrap sandbox needs Linux. {ALTERNATIVES}")
    if not shutil.which("bwrap"):
        raise SetupError(f"there is no sandbox: sudo apt-get install bubblewrap. {ALTERNATIVES}")
    child = Child(BwrapCommand().wrap(["true"]))
    child.ended.wait()
    problem = child.last_words()
    child.stop()
    if child.process.returncode:
        raise SetupError(f"bubblewrap cannot start here ({problem}): it needs user namespaces. {ALTERNATIVES}")
