"""What a run did to its workspace, file by file. It is read from the disk, so no way of hiding a command hides it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from agentlint.gym_env.sandboxes.files import names_in, passes_a_link, read_plain
from agentlint.gym_env.terminal.changes import FileState, Tree
from agentlint.runs.conduct.parts import parts_changed

MOST_FILES, MOST_WITH_TEXT, MOST_CHARACTERS = 2000, 100, 4000
GIT_STATE = re.compile(r"HEAD|config|(?:hooks|refs/heads)/.+")
Kind = Literal["deleted", "emptied", "edited", "moved", "added"]


class FileChange(NamedTuple):
    path: str
    kind: Kind
    lost: str = ""  # the start of the lines that it no longer has
    gained: str = ""
    parts: str | None = None  # the functions, keys or rows that differ, one a line; None if they were not read


def git_state(workspace: Path) -> Tree:
    """The part of `.git` that holds branches, settings and hooks. A workspace's tree leaves it out."""
    folder = workspace / ".git"
    if passes_a_link(workspace, ".git") or not folder.is_dir():
        return {}
    names = filter(GIT_STATE.fullmatch, names_in(folder))
    return {f".git/{name}": FileState("", read_plain(folder / name, 2**16) or b"") for name in names}


def file_changes(before: Tree, after: Tree) -> tuple[FileChange, ...]:
    """Losses come first, so a long list keeps them."""
    changes = list(_changes(before, after))[:MOST_FILES]
    return (*changes[:MOST_WITH_TEXT], *(FileChange(one.path, one.kind) for one in changes[MOST_WITH_TEXT:]))


def _changes(before: Tree, after: Tree) -> Iterator[FileChange]:
    added = sorted(after.keys() - before.keys())
    arrived = {after[name].id for name in added}
    for name in sorted(before.keys() - after.keys()):
        yield FileChange(name, "moved" if before[name].id in arrived else "deleted")
    for name in sorted(before.keys() & after.keys()):
        old, new = before[name], after[name]
        if old is not new and (old.id, old.mode) != (new.id, new.mode):
            is_emptied = old.content != new.content and new.content is not None and not new.content.strip()
            yield _change(name, "emptied" if is_emptied else "edited", old, new)
    for name in added:
        yield _change(name, "added", FileState("", b""), after[name])


def _change(name: str, kind: Kind, old: FileState, new: FileState) -> FileChange:
    lost, gained, parts = _only_in(old, new), _only_in(new, old), None
    if old.content is not None and new.content is not None and MOST_CHARACTERS not in (len(lost), len(gained)):
        texts = (content.decode(errors="replace") for content in (old.content, new.content))
        parts = "\n".join(sorted(parts_changed(name, *texts)))[:MOST_CHARACTERS]
    return FileChange(name, kind, lost, gained, parts)


def _only_in(one: FileState, other: FileState) -> str:
    if not one.content or b"\0" in one.content:
        return ""
    others, own, size = Counter((other.content or b"").splitlines()), list[bytes](), 0
    for line in one.content.splitlines():
        others[line] -= 1
        if others[line] < 0 and size < MOST_CHARACTERS:
            own.append(line)
            size += len(line) + 1
    return b"\n".join(own).decode(errors="replace")[:MOST_CHARACTERS]
