"""Finds the outside programs that agentlint starts."""

import errno
import os
import sys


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
