"""Which paths a repository holds: git's answer in a checkout, and a walk under the same ignore rules outside one."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentlint.base.git import git, split_fields, start_git
from agentlint.lint.repo.globs import gitignore_spec
from agentlint.plugin.errors import AgentlintError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    IgnoreRules = list[tuple[str, GitIgnoreSpec]]

NEVER_WALKED = frozenset({".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__"})


class Listing:
    """A repository's paths, which git lists in the background. It knows the tracked ones long before the others."""

    def __init__(self, root: Path, is_git: bool) -> None:
        self._root, self._is_git = root, is_git
        if is_git:
            self._finish_untracked = start_git(root, "ls-files", "-z", "--others", "--exclude-standard")
            self._finish_tracked = start_git(root, "ls-files", "-z", "--cached")

    @cached_property
    def tracked(self) -> list[str]:
        return self._paths(self._finish_tracked(b"")) if self._is_git else []

    @cached_property
    def untracked(self) -> list[str]:
        """Without those that are ignored."""
        return self._paths(self._finish_untracked(b"")) if self._is_git else list(_walk(self._root, "", []))

    def _paths(self, ended: subprocess.CompletedProcess[bytes]) -> list[str]:
        if ended.returncode:
            self._finish_untracked(b"")  # so that it is not left running
            raise AgentlintError(f"git cannot list {self._root}: {os.fsdecode(ended.stderr).strip()}")
        return split_fields(ended.stdout)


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
