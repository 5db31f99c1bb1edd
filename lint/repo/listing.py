"""Which paths a repository holds, and what git's index and attributes say of those that are more than they seem.

Outside a checkout, a walk under the same ignore rules stands in for git.
"""

from __future__ import annotations

import contextlib
import os
import stat
import subprocess
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentlint.base.git import LINK, SUBMODULE, git, git_fields, split_fields, start_git
from agentlint.lint.repo.globs import gitignore_spec
from agentlint.plugin.errors import AgentlintError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    IgnoreRules = list[tuple[str, GitIgnoreSpec]]


NEVER_WALKED = frozenset({".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__"})
SMALL_INDEX = 300_000  # bytes; some 3,000 paths
UNTRACKED = ("--others", "--exclude-standard")
MAX_ATTRIBUTES_BYTES = 4 * 1024 * 1024


class Listing:
    """A repository's paths, which git lists in the background. It knows the tracked ones long before the others."""

    def __init__(self, root: Path, is_git: bool) -> None:
        self._root, self._is_git = root, is_git
        self._is_small = is_git and _size_of(root / ".git/index") < SMALL_INDEX
        if self._is_small:  # where starting git costs more than listing does
            self._finish_untracked = start_git(root, "ls-files", "-z", "-t", "--cached", *UNTRACKED)
        elif is_git:
            self._finish_untracked = start_git(root, "ls-files", "-z", *UNTRACKED)
            self._finish_tracked = start_git(root, "ls-files", "-z", "--cached")

    @cached_property
    def tracked(self) -> list[str]:
        if self._is_small:
            return [entry[2:] for entry in self._tagged if entry[0] != "?"]
        return self._paths(self._finish_tracked(b"")) if self._is_git else []

    @cached_property
    def untracked(self) -> list[str]:
        """Without those that are ignored."""
        if self._is_small:
            return [entry[2:] for entry in self._tagged if entry[0] == "?"]
        return self._paths(self._finish_untracked(b"")) if self._is_git else list(_walk(self._root, "", []))

    @cached_property
    def _tagged(self) -> list[str]:
        return self._paths(self._finish_untracked(b""))

    def _paths(self, ended: subprocess.CompletedProcess[bytes]) -> list[str]:
        if ended.returncode:
            self._finish_untracked(b"")  # so that it is not left running
            raise AgentlintError(f"git cannot list {self._root}: {os.fsdecode(ended.stderr).strip()}")
        return split_fields(ended.stdout)


def _size_of(file: Path) -> float:
    try:
        return file.stat().st_size
    except OSError:  # as in a worktree
        return float("inf")


def ignored_among(root: Path, is_git: bool, paths: Collection[str]) -> set[str] | None:
    """Those that ignore rules cover, tracked or not. None if git gives up, as on a path that leads through a link."""
    if not (is_git and paths):
        return {path for path in paths if _is_ignored(root, path)}
    # With the index, git would hold each of these paths against each that it tracks.
    answer = git(root, "check-ignore", "--no-index", "-z", "--stdin", stdin=os.fsencode("\0".join(paths)))
    return set(split_fields(answer.stdout)) if answer.returncode <= 1 else None


def _is_ignored(root: Path, path: str) -> bool:
    rules: IgnoreRules = []
    folder = ""
    *parents, name = path.split("/")
    for parent in parents:
        rules += _rules_in(root, folder)
        folder += parent + "/"
        if _matches(rules, folder):
            return True
    return _matches(rules + _rules_in(root, folder), folder + name)


def _walk(root: Path, folder: str, inherited: IgnoreRules) -> Iterator[str]:
    rules = inherited + _rules_in(root, folder)
    try:
        entries = list(os.scandir(root / folder))
    except PermissionError:
        return
    for entry in entries:
        path = folder + entry.name
        if not entry.is_dir(follow_symlinks=False):
            if not _matches(rules, path):
                yield path
        elif entry.name not in NEVER_WALKED and not _matches(rules, path + "/"):
            yield from _walk(root, path + "/", rules)


def _rules_in(root: Path, folder: str) -> IgnoreRules:
    file = root / folder / ".gitignore"
    if not os.path.isfile(file) or file.is_symlink():
        return []
    try:
        return [(folder, gitignore_spec(file.read_text("utf-8-sig", "replace").splitlines()))]
    except ValueError as error:
        raise AgentlintError(f"{folder}.gitignore: {error}") from error


def _matches(rules: IgnoreRules, path: str) -> bool:
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


class SpecialPaths:
    """The paths in the index that are not ordinary files, from what `git ls-files -v --stage` prints."""

    def __init__(self, entries: list[str]) -> None:
        self.links: set[str] = set()
        self.submodules: set[str] = set()
        self.unmerged: set[str] = set()
        self.skipped: set[str] = set()  # marked skip-worktree, as all that a sparse checkout leaves out is
        self.skipped_folders: set[str] = set()  # each folder above one of those
        self.assumed_unchanged: set[str] = set()
        for entry in entries:
            if entry.startswith("H 100"):
                continue
            facts, _, path = entry.partition("\t")
            tag, mode, _, stage = facts.split()
            if int(mode, 8) == LINK:
                self.links.add(path)
            if int(mode, 8) == SUBMODULE:
                self.submodules.add(path)
            if stage != "0":
                self.unmerged.add(path)
            if tag.islower():
                self.assumed_unchanged.add(path)
            if tag.upper() == "S":
                self.skipped.add(path)
                while (path := path.rpartition("/")[0]) and path not in self.skipped_folders:
                    self.skipped_folders.add(path)


class GitIndex:
    """Questions about git's index and attributes.

    Each answer takes a call to git, so `check` looks at the disk first. Outside git, nothing is marked.
    """

    def __init__(self, root: Path, is_git: bool) -> None:
        self._root, self._is_git = root, is_git
        self._generated: dict[str, bool] = {}
        self._names_generated_files = cache(_names_generated_files)

    @cached_property
    def marks(self) -> SpecialPaths:
        return SpecialPaths(git_fields(self._root, "ls-files", "-z", "-v", "--stage") if self._is_git else [])

    @cached_property
    def may_be_sparse(self) -> bool:
        """Whether it has patterns for a sparse checkout. This one answer needs no call to git."""
        folder = self._root / ".git"
        if folder.is_file():  # as in a worktree or a submodule
            folder = self._root / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
        return os.path.exists(folder / "info/sparse-checkout")

    def leaves_out(self, path: str) -> bool:
        """Whether the file, or any in the folder, is marked skip-worktree."""
        return path in self.marks.skipped or path in self.marks.skipped_folders

    def staged_bytes(self, path: str) -> bytes | None:
        """None if git does not have them, as in a partial clone."""
        blob = git(self._root, "cat-file", "blob", f":0:{path}")
        return None if blob.returncode else blob.stdout

    def stands_for_link(self, path: str) -> bool:
        """Whether git takes this plain file for a link, whatever has been written into it."""
        file = self._root / path
        if path not in self.marks.links or file.is_symlink() or not file.is_file():
            return False
        # Where links work, a file with other text has replaced the link on purpose.
        return not self._has_links or file.read_bytes() == self.staged_bytes(path)

    def would_stand_for_link(self, path: str) -> bool:
        """Whether git would take a new file here for the link that was deleted."""
        return path in self.marks.links and not os.path.lexists(self._root / path) and not self._has_links

    def calls_generated(self, path: str, folders_above: list[str], listed: list[str]) -> bool:
        """Whether it has the attribute `linguist-generated`. One call answers for the `listed` Markdown too."""
        lists = [f"{self._root}/{folder}/.gitattributes" for folder in folders_above]
        if not (self._is_git and any(map(self._names_generated_files, (*lists, f"{self._root}/.git/info/attributes")))):
            return False
        if path not in self._generated:
            markdown = [] if self._generated else [one for one in listed if one.endswith(".md")]
            stdin = os.fsencode("\0".join([path, *markdown]))
            fields = git_fields(self._root, "check-attr", "-z", "--stdin", "linguist-generated", stdin=stdin)
            self._generated |= {
                one: is_on in ("set", "true") for one, is_on in zip(fields[::3], fields[2::3], strict=True)
            }
        return self._generated.get(path, False)

    def is_switched_on(self, setting: str, *, default: bool) -> bool:
        return git(self._root, "config", "--type=bool", f"--default={default}", setting).stdout.startswith(b"true")

    @cached_property
    def _has_links(self) -> bool:
        return self.is_switched_on("core.symlinks", default=True)


def _names_generated_files(attributes: str) -> bool:
    with contextlib.suppress(OSError):
        if stat.S_ISREG(os.lstat(attributes).st_mode):
            with open(attributes, "rb") as file:
                return b"linguist-generated" in file.read(MAX_ATTRIBUTES_BYTES)
    return False
