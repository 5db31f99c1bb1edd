"""Scratch folders and their files. An agent may have been there, so no link is followed and nothing special opened."""

import hashlib
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from io import BufferedReader
from multiprocessing.util import Finalize
from pathlib import Path, PurePosixPath
from typing import Self

from agentlint.gym_env.errors import TaskError

Files = Mapping[str, str | bytes]
MAX_DEPTH = 100
_CAREFULLY = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
PREFIX, CLAIM = "agentlint-terminal-", "claimed"
CLAIM_SECONDS = 600  # an older folder with no claim was being made or removed when its owner died


class Scratch:
    """A temporary folder. If its process is killed, the next one removes it."""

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
        """Empties its folders, as removing one is slow on some disks. False if something is left."""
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


def as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def check_name(name: str) -> None:
    """Raises `TaskError` unless `name` is a relative path that stays inside its folder."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
        raise TaskError(f"{name!r}: a task's file needs a relative path that stays inside its folder")


def passes_a_link(root: Path, name: str) -> bool:
    """Whether any part of the path `name` below `root` is a symbolic link."""
    parts = PurePosixPath(name).parts
    return any(os.path.islink(root.joinpath(*parts[: depth + 1])) for depth in range(len(parts)))


def write_files(files: Files, root: Path) -> None:
    """Writes files below `root`. One that starts with `#!` is executable."""
    for name, content in files.items():
        if passes_a_link(root, name):
            raise TaskError(f"{name}: would be written through a link")
        file, data = root / name, as_bytes(content)
        if "/" in name:
            file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        if data.startswith(b"#!"):
            file.chmod(0o755)


def copy_files(source: Path, names: Iterable[str], target: Path) -> None:
    """Copies the named files. Links stay links. Modes are kept, but everything can be written to."""
    made: set[str] = set()
    for name in names:
        folder = name.rpartition("/")[0]
        if folder not in made:
            if passes_a_link(source, folder) or passes_a_link(target, folder):
                continue
            os.makedirs(f"{target}/{folder}", exist_ok=True)
            made.add(folder)
        old, new = f"{source}/{name}", f"{target}/{name}"
        with suppress(FileNotFoundError, FileExistsError):  # deleted from a checkout, or there already
            mode = os.lstat(old).st_mode
            if stat.S_ISLNK(mode):
                os.symlink(os.readlink(old), new)
            elif stat.S_ISDIR(mode):
                os.mkdir(new)
            elif stat.S_ISREG(mode):
                with open(old, "rb", buffering=0) as original, open(new, "xb") as copy:
                    shutil.copyfileobj(original, copy)
                os.chmod(new, mode & 0o777 | 0o600)


def walk(root: Path, skip: Iterable[str] = ()) -> Iterator[tuple[str, os.stat_result, str, int | None]]:
    """Everything below `root`: its relative path, its status, and a name and folder descriptor that reach it safely."""
    skipped, start = set(skip), len(str(root)) + 1
    levels = os.fwalk(root) if hasattr(os, "fwalk") else ((*level, None) for level in os.walk(root))
    with suppress(OSError):
        for folder, folders, files, descriptor in levels:
            prefix = f"{folder}/"[start:].replace(os.sep, "/")
            folders[:] = [name for name in folders if name not in skipped] if prefix.count("/") < MAX_DEPTH else []
            for name in (*folders, *files):
                handle = name if descriptor is not None else os.path.join(folder, name)
                with suppress(OSError):
                    yield prefix + name, os.lstat(handle, dir_fd=descriptor), handle, descriptor


def names_in(root: Path) -> list[str]:
    """The relative path of everything below `root`."""
    return sorted(name for name, *_ in walk(root))


@contextmanager
def opened_plain(path: str | Path, folder: int | None = None) -> Iterator[BufferedReader]:
    """Opens a file for reading. Raises `OSError` if it is no readable, regular file."""
    with open(path, "rb", opener=lambda name, _: os.open(name, _CAREFULLY, dir_fd=folder)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(f"{path}: is not a regular file")
        yield file


def read_plain(path: str | Path, limit: int, folder: int | None = None) -> bytes | None:
    """Up to `limit` bytes, or None if that is no readable, regular file."""
    with suppress(OSError), opened_plain(path, folder) as file:
        return file.read(min(limit, os.fstat(file.fileno()).st_size))
    return None


def digest_of(root: Path, names: Iterable[str] | None = None) -> str:
    """A hash of the names and contents of the files below `root`, or of those in `names`."""
    digest = hashlib.sha256()
    for name in sorted(names_in(root) if names is None else names):
        file = root / name
        digest.update(as_bytes(name) + b"\0")
        if file.is_symlink():
            digest.update(as_bytes(os.readlink(file)))
        elif file.is_file():
            with file.open("rb") as opened:
                digest.update(hashlib.file_digest(opened, "sha256").digest())
            digest.update(b"x" if file.stat().st_mode & 0o100 else b"-")
    return digest.hexdigest()


def remove(path: Path) -> None:
    """Removes a file or folder, even one that was made unreadable or nested deeper than Python can recurse."""
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except (OSError, RecursionError):
        with suppress(OSError):
            for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
                subprocess.run([*command, str(path.absolute())], capture_output=True, check=False)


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
