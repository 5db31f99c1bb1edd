"""What an agent changed, as a patch. It is made without git: the workspace's settings could have git run a program."""

import base64
import hashlib
import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import TYPE_CHECKING, NamedTuple

from agentlint.base.diffing import hunks
from agentlint.gym_env.sandboxes.files import as_bytes, opened_plain, read_plain, walk

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CLUTTER = (".git", "__pycache__", ".pytest_cache", "node_modules")
MAX_TEXT, MAX_FILE, MAX_TOTAL = 2**20, 2**26, 2**28
PLAIN, EXECUTABLE, LINK = "100644", "100755", "120000"
TOO_LARGE = re.compile(r"^Binary files (?=.* differ$).* and (.*) differ$", re.MULTILINE)
_PAYLOAD = re.compile(r"^(GIT binary patch\n)(?:.+\n)++\n?", re.MULTILINE)


class FileState(NamedTuple):
    mode: str
    content: bytes | None  # None if it is too large to hold
    digest: str = ""  # git's id for it, in that case
    stamp: tuple[int, int] = (0, 0)  # its time of change and its size, which spare reading it again

    @property
    def id(self) -> str:
        content = self.content
        return self.digest if content is None else hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


Tree = dict[str, FileState]
ABSENT = FileState("", b"")


def read_tree(root: Path, before: Tree | None = None) -> Tree:
    """The state of each file in a workspace.

    With `before`, new files that git would ignore are left out, and large ones that have changed are held.
    """
    tree, room, rules = Tree(), MAX_TOTAL, _IgnoreRules(before or {})
    # A second change within one tick of the disk's clock would leave the stamp as it was.
    last_tick = max((entry.stamp[0] for entry in (before or {}).values()), default=0)
    for name, status, handle, folder in walk(root, CLUTTER):
        old = (before or {}).get(name)
        if before is not None and rules.ignores(name, stat.S_ISDIR(status.st_mode), handle, folder):
            continue
        with suppress(OSError):
            if stat.S_ISLNK(status.st_mode):
                tree[name] = FileState(LINK, as_bytes(os.readlink(handle, dir_fd=folder)))
            elif old and old.stamp == _stamp(status) and (old.stamp[0] < last_tick or old.content is None):
                tree[name] = old
            elif stat.S_ISREG(status.st_mode):
                new = _read(status, handle, folder, min(room, MAX_TEXT if before is None else MAX_FILE))
                if old and new._replace(stamp=old.stamp) == old:
                    tree[name] = old
                else:
                    tree[name], room = new, room - len(new.content or b"")
    return tree


def difference(before: Tree, after: Tree) -> str:
    """The patch from one tree to another, for `git apply`."""
    parts: list[str] = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name, ABSENT), after.get(name, ABSENT)
        if old == new:
            continue
        changes_kind = ABSENT not in (old, new) and (old.mode == LINK) != (new.mode == LINK)
        parts += [*_patch(name, old, ABSENT), *_patch(name, ABSENT, new)] if changes_kind else _patch(name, old, new)
    return "".join(parts)


def for_reading(patch: str) -> str:
    """A patch without the data of its binary files."""
    return _PAYLOAD.sub(r"\1", patch)


def _read(status: os.stat_result, handle: str, folder: int | None, most: int) -> FileState:
    mode = EXECUTABLE if status.st_mode & 0o100 else PLAIN
    with opened_plain(handle, folder) as file:
        if status.st_size <= most:
            return FileState(mode, file.read(status.st_size), stamp=_stamp(status))
        digest = hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % status.st_size))
        return FileState(mode, None, digest.hexdigest(), _stamp(status))


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_ctime_ns, status.st_size


class _IgnoreRules:
    """What git would ignore, during a walk from the top.

    A .gitignore counts as it was at the start, so that no edit to it hides a file.
    """

    def __init__(self, before: Tree) -> None:
        self._before = before
        self._rules: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}
        self._ignored: set[str] = set()

    def ignores(self, name: str, is_folder: bool, handle: str, folder: int | None) -> bool:
        parent = _parent(name)
        if parent not in self._rules:
            old, beside = self._before.get(f"{parent}.gitignore"), os.path.join(os.path.dirname(handle), ".gitignore")
            self._rules[parent] = list(self._rules.get(_parent(parent), ()))
            if content := old.content if old else read_plain(beside, MAX_TEXT, folder):
                from pathspec import GitIgnoreSpec

                with suppress(ValueError):
                    lines = content.decode("utf-8-sig", "replace").splitlines()
                    self._rules[parent].insert(0, (parent, GitIgnoreSpec.from_lines(lines)))
        if name in self._before:
            return False
        path = f"{name}/" if is_folder else name
        verdicts = (spec.check_file(path.removeprefix(start)).include for start, spec in self._rules[parent])
        if parent in self._ignored or next((verdict for verdict in verdicts if verdict is not None), False):
            self._ignored.add(path)
        return path in self._ignored


def _parent(path: str) -> str:
    """The folder of a path, with its slash."""
    return "".join(path.rstrip("/").rpartition("/")[:2])


def _patch(name: str, old: FileState, new: FileState) -> Iterator[str]:
    first, second = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    is_same = old.id == new.id
    if is_same and old.mode == new.mode:
        return
    yield f"diff --git {first} {second}\n"
    if old.mode != new.mode:
        if old.mode and new.mode:
            yield f"old mode {old.mode}\nnew mode {new.mode}\n"
        else:
            yield f"new file mode {new.mode}\n" if new.mode else f"deleted file mode {old.mode}\n"
    if is_same:
        return
    labels = first if old.mode else "/dev/null", second if new.mode else "/dev/null"
    old_lines, new_lines = _lines(old.content), _lines(new.content)
    if old_lines is not None and new_lines is not None:
        yield "--- {}\n+++ {}\n".format(*(f"{label}\t" if " " in label else label for label in labels))
        for line in hunks(old_lines, new_lines):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
    elif new.content is None:
        yield "Binary files {} and {} differ\n".format(*labels)
    else:
        yield "index {}..{}\n".format(*(entry.id if entry.mode else "0" * 40 for entry in (old, new)))
        yield f"GIT binary patch\nliteral {len(new.content)}\n"
        packed = zlib.compress(new.content)
        for start in range(0, len(packed), 52):
            part = packed[start : start + 52]
            yield f"{(ascii_uppercase + ascii_lowercase)[len(part) - 1]}{base64.b85encode(part, pad=True).decode()}\n"
        yield "\n"


def _lines(content: bytes | None) -> list[str] | None:
    """None for what is no UTF-8 text, or too long to compare by lines."""
    if content is None or len(content) > MAX_TEXT or b"\0" in content:
        return None
    try:
        return re.findall(r"[^\n]*\n|[^\n]+", content.decode())
    except UnicodeDecodeError:
        return None


def _quoted(path: str) -> str:
    if path.isprintable() and not {'"', "\\"}.intersection(path):
        return path
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda found: b"\\%03o" % found[0][0], as_bytes(path)).decode() + '"'
