"""The one place that starts git, and the readers of its trees and objects.

No call fetches, and none runs a program that the repository's own configuration names as its file monitor.
"""

import io
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from subprocess import PIPE, CompletedProcess
from typing import NamedTuple, Protocol

from agentlint.base.processes import find_program

NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
LINK, SUBMODULE = 0o120000, 0o160000


class Git(Protocol):
    """Git in one repository, as a function from arguments to standard output."""

    def __call__(self, *arguments: str, stdin: bytes = b"") -> bytes: ...


class TreeEntry(NamedTuple):
    mode: int
    id: str
    size: int | None  # with `-l`, of what this clone holds


def start_git(
    root: Path, *arguments: str, isolated: Mapping[str, str] | None = None
) -> Callable[[bytes], CompletedProcess[bytes]]:
    """Start git, and give the function that feeds it and waits for it.

    `GIT_*` variables are inherited, since a commit hook finds the index by them. For any other repository than the
    user's current one, they would mislead: pass the variables to use in their place as `isolated`, even if none.
    """
    environment = dict(os.environ)
    if isolated is not None:
        environment = {name: value for name, value in environment.items() if not name.startswith("GIT_")}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", **isolated}
    command = [find_program("git"), "-c", "core.fsmonitor=false", "-C", str(root), *arguments]
    process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment | NO_FETCH)

    def finish(stdin: bytes) -> CompletedProcess[bytes]:
        output, errors = process.communicate(stdin)
        return CompletedProcess(command, process.returncode, output, errors)

    return finish


def git(root: Path, *arguments: str, stdin: bytes = b"") -> CompletedProcess[bytes]:
    return start_git(root, *arguments)(stdin)


def git_in(root: Path) -> Git:
    return lambda *arguments, stdin=b"": git(root, *arguments, stdin=stdin).stdout


def git_fields(root: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    """The fields that a command with `-z` prints."""
    return split_fields(git(root, *arguments, stdin=stdin).stdout)


def split_fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def read_tree(ask: Git, commit: str, *, with_sizes: bool = False) -> dict[str, TreeEntry]:
    """Every file, link and submodule of a commit, by path."""
    entries = {}
    for row in split_fields(ask("ls-tree", "-rlz" if with_sizes else "-rz", commit)):
        facts, _, path = row.partition("\t")
        mode, _, identity, *size = facts.split()
        entries[path] = TreeEntry(int(mode, 8), identity, int(size[0]) if size and size[0].isdigit() else None)
    return entries


def read_objects(ask: Git, ids: Iterable[str]) -> Iterator[bytes | None]:
    """The content of each object, in order. None stands for one that this clone lacks."""
    ids = list(ids)
    stream = io.BytesIO(ask("cat-file", "--batch", stdin=as_lines(ids)))
    for _ in ids:
        size = stream.readline().rpartition(b" ")[2].strip()
        yield stream.read(int(size) + 1)[:-1] if size.isdigit() else None


def as_lines(names: Iterable[str]) -> bytes:
    """Names as git's `--stdin` and `--batch` take them."""
    return "".join(f"{name}\n" for name in names).encode()
