"""Bubblewrap sandboxes, and child processes that end with their parent."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentlint.gym_env.requirements import SYSTEM_PATH

HOME = "/home/user"
# Installed software, and of /etc only what it takes to run it: the rest can hold secrets.
SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/etc/X11", "/var/cache/fontconfig"),
)


@dataclass(frozen=True)
class BwrapCommand:
    """The options of one bubblewrap command line.

    An unprivileged user with an empty home, who sees installed software and nothing else.

    `readable` and `writable` map paths inside to paths outside. With `joined`, the network and shared memory are the
    caller's; that is for a sandbox within a sandbox. `options` are further arguments for bubblewrap.
    """

    readable: Mapping[str, str | Path] = field(default_factory=dict)
    writable: Mapping[str, str | Path] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    directory: str = HOME
    joined: bool = False
    network: bool = False
    hidden: Sequence[str] = ()  # folders among the installed software that are to look empty
    files: Mapping[str, int] = field(default_factory=dict)  # paths inside, with descriptors to read their text from
    options: Sequence[str] = ()

    def wrap(self, command: Sequence[str]) -> list[str]:
        """The command line that runs `command` inside. Start it with `Child`."""
        line = ["bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"]
        line += ["--unshare-user", "--uid", "1000", "--gid", "1000", "--unshare-pid", "--unshare-cgroup-try"]
        line += ["--unshare-uts", "--hostname", "sandbox"]
        if not self.joined:
            line += ["--unshare-ipc"] if self.network else ["--unshare-net", "--unshare-ipc"]
        for path in SYSTEM:
            line += ["--ro-bind-try", path, path]
        line += ["--proc", "/proc", "--dev", "/dev"]
        for path in ("/tmp", HOME, *self.hidden):
            if path not in self.writable:
                line += ["--tmpfs", path]
        for option, mounts in (("--bind", self.writable), ("--ro-bind", self.readable)):
            for inside, outside in sorted(mounts.items()):
                line += [option, str(outside), inside]
        for path, descriptor in self.files.items():
            line += ["--file", str(descriptor), path]
        environment = {"PATH": SYSTEM_PATH, "HOME": HOME, "LANG": "C.UTF-8", "TZ": "UTC", **self.environment}
        for name, value in environment.items():
            line += ["--setenv", name, value]
        for path in (*self.hidden, "/"):
            line += ["--remount-ro", path]
        return [*line, *self.options, "--chdir", self.directory, "--", *command]


class Child:
    """A process whose standard error is kept for error messages. `options` go to `subprocess.Popen`."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._parent = os.getpid()
        self.ended = threading.Event()
        started: Future[subprocess.Popen[bytes]] = Future()
        options = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log, **options}

        # --die-with-parent fires when the starting *thread* ends, so each child gets one that outlasts it.
        def start_and_stay() -> None:
            try:
                # Its own session, so that Ctrl+C in a terminal reaches only the caller.
                process = subprocess.Popen(command, start_new_session=True, **options)
            except Exception as error:
                started.set_exception(error)
            else:
                started.set_result(process)
                process.wait()
                self.ended.set()

        threading.Thread(target=start_and_stay, daemon=True).start()
        self.process = started.result()

    def last_words(self) -> str:
        """The end of its standard error, on one line."""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 1000))
        return " | ".join(self._log.read().decode(errors="replace").strip().splitlines()[-3:])

    @property
    def is_ours(self) -> bool:
        """False in a forked copy of the parent."""
        return os.getpid() == self._parent

    def stop(self) -> None:
        if not self.is_ours:
            return
        self.process.kill()
        self.process.wait()
        for stream in filter(None, (self.process.stdin, self.process.stdout, self._log)):
            with suppress(BrokenPipeError):  # From flushing a request that it never read.
                stream.close()
