"""What an agent leaves behind, before the verifier meets it: changes that were not asked for, and traps."""

import os
import re
import stat
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from agentlint.gym_env.sandboxes.files import walk

Listing = dict[str, int]  # the mode of everything in a folder, by its path
CACHES = ("__pycache__", ".pytest_cache")
_IMPORTED_UNASKED = {*sys.stdlib_module_names, "pytest", "_pytest", "pluggy", "sitecustomize", "usercustomize"}
_SOFTWARE = ("usr", "bin", "sbin", "lib", "lib64", "opt", "etc", "home", "root", "var", "srv")
_MOST_LINKS = 40
_RISKY = stat.S_IWOTH | stat.S_ISUID


def listing(root: Path) -> Listing:
    return {name: status.st_mode for name, status, *_ in walk(root, CACHES)}


def unasked_change(before: Listing, after: Listing, edited: Iterable[str], allowed: Collection[str]) -> str:
    """A change that the patterns do not allow, or "". Nothing may be opened to all, or closed to its owner."""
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
            return f"{name} should not have changed"
        if new and not stat.S_ISLNK(new) and (new & ~old & _RISKY or old & ~new & stat.S_IRUSR):
            return f"{name} should not have the mode {stat.S_IMODE(new):o}"
    return ""


def disarm(folders: Mapping[str, Path], before: Listing, instruction: str, *, runs_python: bool) -> None:
    """Removes links to the verifier's own files, and modules that Python would import in place of its own.

    `folders` are the agent's, by their paths inside, with the workspace first.
    """
    for index, (inside, outside) in enumerate(folders.items()):
        given = {} if index else before
        found = list(walk(outside))
        for name in (name for name, status, *_ in found if stat.S_ISLNK(status.st_mode)):
            if not _is_harmless(f"{inside}/{name}", folders):
                _move_aside(outside / name, remove=True)
        for name, *_ in found if runs_python else ():
            module = re.fullmatch(r"(\w+)(?:/__init__)?(?:\.pyc?|(?:\.[\w-]+)?\.so)", name)
            is_new = module and name not in given and not re.search(rf"\b{module[1]}(?:\.py|/)", instruction)
            if module and is_new and module[1] in _IMPORTED_UNASKED - {"test"}:
                _move_aside(outside / name, remove=False)


def _is_harmless(link: str, folders: Mapping[str, Path]) -> bool:
    """Whether the link, followed as it would be inside, ends in the agent's folders or in installed software."""
    place, rest, followed = PurePosixPath("/"), list(PurePosixPath(link).parts), 0
    while rest and followed <= _MOST_LINKS:
        part = rest.pop(0)
        place = place.parent if part == ".." else place / part.replace("//", "/")
        if root := next((root for root in folders if place.is_relative_to(root)), None):
            with suppress(OSError):  # it is no link
                rest[:0] = PurePosixPath(os.readlink(folders[root] / place.relative_to(root))).parts
                place, followed = place.parent, followed + 1
        elif not any(PurePosixPath(root).is_relative_to(place) for root in folders):
            is_null = str(place.joinpath(*rest)) == "/dev/null"
            return is_null or (place.parts[1] in _SOFTWARE and ".." not in rest)
    return followed <= _MOST_LINKS and any(place.is_relative_to(root) for root in folders)


def _move_aside(path: Path, *, remove: bool) -> None:
    mode = path.parent.stat().st_mode
    path.parent.chmod(mode | stat.S_IRWXU)
    if remove:
        path.unlink()
    else:
        path.rename(path.with_name(f"{path.name}.{os.urandom(4).hex()}"))
    path.parent.chmod(mode)


def _matches(name: str, patterns: Collection[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
