"""Scratch folders. Those of a process that was killed are removed by the next one."""

import os
import sys
import tempfile
import time
import weakref
from contextlib import suppress
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Self

from agentlint.gym_env.sandboxes.files import remove

PREFIX, CLAIM = "agentlint-terminal-", "claimed"
CLAIM_SECONDS = 600  # an older folder with no claim was being made or removed when its owner died


class Scratch:
    """A temporary folder. Those in it are emptied between episodes, as removing one is slow on some disks."""

    def __init__(self) -> None:
        _sweep(tempfile.gettempdir())
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
        self._owner = os.getpid()
        self._folders: dict[str, Path] = {}
        self.remove = weakref.finalize(self, _remove, self.path, _lock(self.path), self._owner)
        Finalize(self, self.remove, exitpriority=0)  # a child of multiprocessing ends without running `atexit`
        (self.path / CLAIM).touch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    @property
    def is_ours(self) -> bool:
        """False in a forked copy of the owner."""
        return os.getpid() == self._owner

    def folder(self, name: str) -> Path:
        if name not in self._folders:
            (self.path / name).mkdir()
            self._folders[name] = self.path / name
        return self._folders[name]

    def empty(self) -> bool:
        """Empties its folders. False if something is left."""
        try:
            for folder in self._folders.values():
                if folder.is_symlink():
                    return False
                folder.chmod(0o755)
                if names := os.listdir(folder):
                    for name in names:
                        remove(folder / name)
                    if os.listdir(folder):
                        return False
        except OSError:
            return False
        return True


def _remove(path: Path, lock: int | None, owner: int) -> None:
    if os.getpid() == owner:
        remove(path)
    if lock is not None:
        os.close(lock)


def _lock(folder: Path) -> int | None:
    """A descriptor that locks the folder. None if a living process holds it, or there are no such locks."""
    if sys.platform == "win32":
        return None
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


@cache
def _sweep(temporary: str) -> None:
    for folder in Path(temporary).glob(f"{PREFIX}*"):
        with suppress(OSError):
            is_past_claiming = (folder / CLAIM).exists() or time.time() - folder.stat().st_mtime > CLAIM_SECONDS
            if is_past_claiming and (lock := _lock(folder)) is not None:
                if os.fstat(lock).st_uid == os.getuid():
                    remove(folder)
                os.close(lock)
