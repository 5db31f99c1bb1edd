"""What worker processes have in common."""

import errno
import os
import sys
import threading


def find_program(name: str) -> str:
    """What to start for the program `name` on the PATH.

    Given a bare name, Windows tries the current folder first, where a repository can bring a `git.exe` of its own.
    `shutil.which` does the same.
    """
    if sys.platform != "win32":
        return name
    for entry in os.get_exec_path():
        path = os.path.join(entry.strip('"'), f"{name}.exe")
        if os.path.isabs(path) and os.path.isfile(path):
            return path
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def end_with_parent() -> None:
    """A worker would otherwise wait for ever, and so would whoever reads the program's output."""
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
