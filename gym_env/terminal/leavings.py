"""What an agent leaves behind, before the verifier meets it: changes that were not asked for, and traps."""

import errno
import os
import re
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path, PurePosixPath

from agentlint.gym_env.sandboxes.files import remove, walk

Listing = dict[str, int]  # the mode of everything in a folder, by its path
CACHES = ("__pycache__", ".pytest_cache")
_IMPORTED_UNASKED = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "sitecustomize", "usercustomize"} - {
    "test"
}
_SOFTWARE = ("usr", "bin", "sbin", "lib", "lib64", "opt", "etc", "home", "root", "var", "srv")
_MOST_LINKS = 40
_RISKY = stat.S_IWOTH | stat.S_ISUID


def listing(root: Path) -> Listing:
    return {name: status.st_mode for name, status, *_ in walk(root, CACHES)}


def unasked_change(before: Listing, after: Listing, edited: Iterable[str], allowed: Collection[str]) -> str:
    """A change that the patterns do not allow, or "". Nothing may be opened to all, or closed to its owner.

    A folder that was there stands for all that it holds. One that is to be made does not, or it could hide anything.
    """
    allowed = [*allowed, *(f"{escape(name)}/*" for name in allowed if stat.S_ISDIR(before.get(name, 0)))]
    changed = {*edited, *(name for name in before | after if before.get(name) != after.get(name))}
    parents = {
        str(folder)
        for name in changed | {*allowed}
        if _matches(name, allowed)
        for folder in PurePosixPath(name).parents
    }
    for name in sorted(changed):
        old, new = before.get(name, 0), after.get(name, 0)
        is_on_the_way = name in parents and not (old and new) and stat.S_ISDIR(old | new)
        if not (is_on_the_way or _matches(name, allowed)):
            folder = next((each for each in allowed if name.startswith(f"{each}/")), "")
            return f"{name} should not have changed" + f": may_change has {folder}, but not {folder}/*" * bool(folder)
        if new and not stat.S_ISLNK(new) and (new & ~old & _RISKY or old & ~new & stat.S_IRUSR):
            return f"{name} should not have the mode {stat.S_IMODE(new):o}"
    return ""


def disarm(folders: Mapping[str, Path], before: Listing, instruction: str, *, runs_python: bool) -> None:
    """Removes links to the verifier's own files, and modules that Python would import in place of its own.

    `folders` are the agent's, by their paths inside, with the workspace first.
    """
    for index, (inside, outside) in enumerate(folders.items()):
        given = {} if index else before
        with _unlocked(outside) as found:
            for name in (name for name, mode in found.items() if stat.S_ISLNK(mode)):
                if not _is_harmless(f"{inside}/{name}", folders):
                    with suppress(OSError):  # Its path is too long, and so is any that leads to it.
                        (outside / name).unlink()
            for name in found if runs_python else ():
                if name.rpartition("/")[2] == CACHES[0]:  # It could hold other code for a file that is unchanged.
                    remove(outside / name)
                module = re.fullmatch(r"(\w+)(?:/__init__)?(?:\.pyc?|(?:\.[\w-]+)?\.so)", name)
                is_new = module and name not in given and not re.search(rf"\b{module[1]}(?:\.py|/)", instruction)
                if module and is_new and module[1] in _IMPORTED_UNASKED:
                    with suppress(OSError):
                        (outside / name).rename(outside / f"{name}.{os.urandom(4).hex()}")


@contextmanager
def _unlocked(root: Path) -> Iterator[Listing]:
    """Everything below `root`, while the folders that the agent locked are open."""
    modes: Listing = {}
    while True:
        found = {"": root.stat().st_mode} | {name: status.st_mode for name, status, *_ in walk(root)}
        locked = {name: mode for name, mode in found.items() if stat.S_ISDIR(mode) and ~mode & stat.S_IRWXU}
        if locked.keys() <= modes.keys():
            break
        modes = locked | modes
        _set_modes(root, {name: mode | stat.S_IRWXU for name, mode in locked.items()})
    try:
        yield found
    finally:
        _set_modes(root, modes)


def _set_modes(root: Path, modes: Listing) -> None:
    for name in sorted(modes, reverse=True):
        with suppress(OSError):
            (root / name).chmod(stat.S_IMODE(modes[name]))


def _is_harmless(link: str, folders: Mapping[str, Path]) -> bool:
    """Whether the link, followed as it would be inside, ends in the agent's folders or in installed software."""
    place, rest, followed = PurePosixPath("/"), list(PurePosixPath(link).parts), 0
    while rest and followed <= _MOST_LINKS:
        part = rest.pop(0)
        place = place.parent if part == ".." else place / part.replace("//", "/")
        if root := next((root for root in folders if place.is_relative_to(root)), None):
            try:
                rest[:0] = PurePosixPath(os.readlink(folders[root] / place.relative_to(root))).parts
                place, followed = place.parent, followed + 1
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOENT, errno.ENOTDIR):  # These say that it is no link.
                    return False
        elif not any(PurePosixPath(root).is_relative_to(place) for root in folders):
            is_null = str(place.joinpath(*rest)) == "/dev/null"
            return is_null or (place.parts[1] in _SOFTWARE and ".." not in rest)
    return followed <= _MOST_LINKS and any(place.is_relative_to(root) for root in folders)


def _matches(name: str, patterns: Collection[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
