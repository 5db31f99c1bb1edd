"""Reads commits, and tells their tests from their test configuration and their source.

They are read straight from git's objects: no checkout, filter or hook is involved, and nothing is written.
"""

import fnmatch
import io
import os
import re
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from agentlint.base.git import LINK, SUBMODULE, read_objects, read_tree
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.files import check_name, passes_a_link
from agentlint.gym_env.terminal.task import git_for_task

SOURCE_FOLDERS = (".", "src", "lib", "python")
TEST_FOLDERS = ("tests", "test", "testing", "__tests__", "__snapshots__", "spec", "testdata")
TEST_FILES = ("test_*.py", "*_test.py", "tests.py", "*_test.go", "*.test.*", "*.spec.*", "*_spec.rb", "*_test.rb")
# What a test runner, or Python itself, reads or runs unasked.
TEST_CONFIGURATION = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "noxfile.py"),
    *("pyproject.toml", "setup.cfg", "sitecustomize*", "usercustomize*", "*.egg-info", "*.dist-info"),
    *("__pycache__", "*.pyc", "Makefile", "makefile", "GNUmakefile", "package.json", ".npmrc", ".cargo", ".rspec"),
    *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.setup.*", "vite.config.*", ".mocharc*"),
)
PROTECTED = (*TEST_FOLDERS, *TEST_FILES, *TEST_CONFIGURATION)
PROSE = (".md", ".rst", ".txt", ".adoc", ".lock", ".po", ".png", ".svg")
NOTES = ("change", "history", "news", "authors", "contributors", "readme", "license", "todo")  # with no ending


class Blob(NamedTuple):
    mode: int
    content: bytes


Tree = Mapping[str, Blob]


@dataclass(frozen=True)
class LoggedCommit:
    id: str
    parent: str
    date: str
    message: str
    changed: Mapping[str, int]  # lines added and removed, by path


def resolve(root: Path, revision: str) -> str:
    """The commit at the tip of a revision or a range."""
    return git_for_task(root, "rev-list", "--max-count=1", "--end-of-options", revision, "--").decode().strip()


def commits(root: Path, revision: str, most: int) -> Iterator[LoggedCommit]:
    """The commits, newest first, but for merges and roots, which have no one state to start from."""
    options = ["-z", "--min-parents=1", "--max-parents=1", "--no-renames", "--no-show-signature", "--no-notes"]
    options += ["--numstat", "--no-textconv", "--no-ext-diff", "--encoding=UTF-8", f"--max-count={most}"]
    layout = "--format=%x00%x00%H %P %cI%n%B"
    log = git_for_task(root, "log", *options, layout, "--end-of-options", revision, "--")
    for entry in re.split(rb"\x00\x00(?=[0-9a-f]{40,64} )", log)[1:]:
        head, *files = entry.split(b"\0")
        facts, _, message = head.decode(errors="replace").partition("\n")
        rows = (row.lstrip(b"\n").split(b"\t", 2) for row in files if row.strip())
        changed = {os.fsdecode(path): sum(int(n) for n in counts if n.isdigit()) for *counts, path in rows}
        commit, parent, date = facts.split()
        yield LoggedCommit(commit, parent, date, message.strip(), changed)


def tree_of(root: Path, commit: str) -> Tree:
    """A commit's files. Not by `git archive`, which leaves out what is marked export-ignore: often the tests."""
    git = partial(git_for_task, root)
    entries = {
        name: entry
        for name, entry in read_tree(git, commit).items()
        if entry.mode != SUBMODULE and not {".git", ".agentlint"} & set(name.lower().split("/"))
    }
    contents, tree = read_objects(git, (entry.id for entry in entries.values())), {}
    for (name, entry), content in zip(entries.items(), contents, strict=True):
        check_name(name)
        if content is None:
            raise TaskError("the clone lacks some of a commit's files: mine in a full clone")
        tree[name] = Blob(entry.mode, content)
    return tree


def write_tree(tree: Tree, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    links = {name: blob for name, blob in tree.items() if blob.mode == LINK}
    for name in tree.keys() - links.keys():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(tree[name].content)
        file.chmod(0o755 if tree[name].mode & 0o100 else 0o644)
    for name, blob in links.items():  # last, so that nothing is written through one
        if not passes_a_link(folder, name) and not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(os.fsdecode(blob.content))


def archive(tree: Tree) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, blob in sorted(tree.items()):
            member = tarfile.TarInfo(name)
            member.mode = 0o755 if blob.mode & 0o100 else 0o644
            if blob.mode == LINK:
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(blob.content)
            else:
                member.size = len(blob.content)
            tar.addfile(member, io.BytesIO(blob.content))
    return packed.getvalue()


def is_test(path: str) -> bool:
    return _any_part(path, (*TEST_FOLDERS, *TEST_FILES))


def is_runnable_test(path: str) -> bool:
    """Whether the file can be named to a test runner, unlike data and helpers."""
    return _any_part(path.rpartition("/")[2], TEST_FILES)


def is_protected(path: str) -> bool:
    """Whether the verifier brings its own copy of the file."""
    return _any_part(path, PROTECTED)


def is_source(path: str) -> bool:
    is_prose = path.endswith(PROSE) or (path.lower().startswith(NOTES) and not {".", "/"} & set(path))
    return not (is_protected(path) or is_prose or path.startswith((".", "docs/", "doc/")))


def _any_part(path: str, patterns: tuple[str, ...]) -> bool:
    return any(map(_compiled(patterns).match, path.split("/")))


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))
