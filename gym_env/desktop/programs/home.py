"""A home folder as a mapping from names to text. Bytes that are not UTF-8 become lone surrogates, so it stays JSON.

An empty folder is a name that ends in a slash.
"""

import os
import stat
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from agentlint.gym_env.errors import TaskError

Files = dict[str, str]
LARGEST_FILE = 64 << 20
_FILE_TIME = 1_700_000_000  # File dialogs show it, and the same seed should show the same.
_LOCK_FILES = ".~lock.*#"  # LibreOffice keeps one beside each open document.


def as_text(content: str | bytes) -> str:
    return content if isinstance(content, str) else content.decode(errors="surrogateescape")


def as_bytes(content: str | bytes) -> bytes:
    """A file of a state, as it is on disk."""
    return content if isinstance(content, bytes) else content.encode(errors="surrogateescape")


def checked(files: object) -> Files:
    """A task's files as text. Raises `TaskError` unless all lie in the home folder."""
    if not isinstance(files, Mapping):
        raise TaskError(f"files must map names to text, not be {files!r}")
    for name, content in files.items():
        path = PurePosixPath(name)
        if not path.parts or path.is_absolute() or ".." in path.parts or not isinstance(content, str | bytes):
            raise TaskError(f"files must map names inside the home folder to text or bytes, which {name!r} does not")
        if taken := [str(parent) for parent in path.parents if str(parent) in files]:
            raise TaskError(f"{taken[0]!r} cannot be both a file and the folder of {name!r}")
        if len(content) > LARGEST_FILE:
            raise TaskError(f"{name} is over {LARGEST_FILE >> 20} MiB")
    return {name: as_text(content) for name, content in files.items()}


def write_files(home: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        path = home / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(as_bytes(content))
    for path in {part for name in files for part in (Path(name), *Path(name).parents[:-1])}:
        os.utime(home / path, (_FILE_TIME, _FILE_TIME))


def read_files(home: Path, watch: Sequence[str] = (), links: bool = False) -> Files:
    """What is hidden at the top is the programs' own, unless it matches `watch`.

    Links are never followed. With `links`, one that is not hidden reads as a line that says where it leads.
    """
    found = {}
    for folder, inner, names in os.walk(home):
        place = Path(folder).relative_to(home)
        if not (place.parts or watch):
            inner[:] = [name for name in inner if not name.startswith(".")]
        names = [name for name in names if not fnmatchcase(name, _LOCK_FILES)]
        if place.parts and not (inner or names) and not place.parts[0].startswith("."):
            found[f"{place.as_posix()}/"] = ""
        for name in ((place / name).as_posix() for name in (*names, *inner)):
            shown = not name.startswith(".") or any(fnmatchcase(name, pattern) for pattern in watch)
            if links and not name.startswith(".") and (home / name).is_symlink():
                found[name] = f"a link to {os.readlink(home / name)}"
            elif shown and (content := _read_plain_file(home / name)) is not None:
                found[name] = as_text(content)
    return dict(sorted(found.items()))


def _read_plain_file(path: Path) -> bytes | None:
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            return file.read(LARGEST_FILE) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else None
    except OSError:  # A link, a folder, or a file that its program has just removed.
        return None
