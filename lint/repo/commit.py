"""What a commit changes, and the repository as git has it there, for rules to look at in place of the disk."""

import os
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from agentlint.base.git import git, git_fields
from agentlint.lint.repo.manifests import LOCKFILES, RUNNERS
from agentlint.lint.repo.repository import MAX_FILE_BYTES, Repository, UnreadableFile
from agentlint.plugin.errors import AgentlintError

# Besides guidance and dot files, the files whose arrival or contents a built-in rule looks at.
READ_BY_RULES = (
    *(".md", ".mdc", ".markdown", "agentlint.toml", "pyproject.toml", "opencode.json", "opencode.jsonc"),
    *(name.lower() for runner in RUNNERS.values() for name in runner.manifests),
    *(name.lower() for family in LOCKFILES for name in family),
)
STAGED = ""  # in place of a commit: the index


class Commit(NamedTuple):
    revision: str | None  # STAGED for the index, and None for what is on the disk
    parents: list[str]
    changes: dict[str, str]  # git's status letter for each path that differs from every parent
    touched: frozenset[str]  # the files that answer for all their findings

    @property
    def bears_on_guidance(self) -> bool:
        """Most commits only edit or add source files, which breaks none."""
        return any(
            self.changes.get(path, "M") not in "AM" or "/." in f"/{path}" or path.lower().endswith(READ_BY_RULES)
            for path in (*self.changes, *self.touched)
        )


def last_commit(repository: Repository) -> Commit:
    revision, *parents = git(repository.root, "rev-list", "--parents", "-1", "HEAD").stdout.decode().split()
    changes = _changes(repository, parents, revision)
    return Commit(revision, parents, changes, frozenset(changes))


def staged_commit(repository: Repository) -> Commit:
    if not repository.is_git:
        raise AgentlintError(f"{repository.root} is not a git checkout, so nothing is staged")
    heads = (git(repository.root, "rev-parse", "-q", "--verify", name).stdout for name in ("HEAD", "MERGE_HEAD"))
    parents = [head.decode().strip() for head in heads if head]
    changes = _changes(repository, parents, STAGED)
    return Commit(STAGED, parents, changes, frozenset(changes))


def commit_from_pre_commit(repository: Repository, files: Sequence[str]) -> Commit:
    """The commit that the pre-commit tool is checking.

    pre-commit has set aside what is not staged, and names the files to check, though never a deleted one.
    """
    commit = staged_commit(repository)
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if start and end:  # a push, or `--from-ref`
        parents = git(repository.root, "merge-base", "--end-of-options", start, end).stdout.decode().split()
        commit = commit._replace(parents=parents, changes=_changes(repository, parents, STAGED))
    return commit._replace(revision=None, touched=frozenset(file.replace(os.sep, "/") for file in files))


def _changes(repository: Repository, parents: list[str], revision: str) -> dict[str, str]:
    if not parents:
        listing = ("ls-files", "-z") if revision == STAGED else ("ls-tree", "-r", "-z", "--name-only", revision)
        return dict.fromkeys(git_fields(repository.root, *listing), "A")
    first, *others = (_differences(repository, parent, revision) for parent in parents)
    # A merge brings in others' files, which are not its own work. What it loses, though, may be cited on either side.
    own = {path: status for path, status in first.items() if all(path in other for other in others)}
    return own | {path: "D" for side in (first, *others) for path, status in side.items() if status == "D"}


def _differences(repository: Repository, parent: str, revision: str) -> dict[str, str]:
    compared = ("diff-index", "--cached", parent) if revision == STAGED else ("diff-tree", "-r", parent, revision)
    fields = git_fields(repository.root, *compared, "-z", "--name-status", "--no-renames")
    return dict(zip(fields[1::2], fields[::2], strict=True))


class Snapshot(Repository):
    """A repository at a commit, or as it is staged.

    What does not differ from the disk is read from there. Untracked files are absent, but for those in `beside`.
    """

    def __init__(self, now: Repository, commit: str, beside: Collection[str] = ()) -> None:
        super().__init__(now.root)
        self._now, self._commit = now, commit
        # Plumbing, since `git diff` would run the repository's filters. A file that was only touched counts too.
        if commit == STAGED:
            tracked, comparison = now.list_ahead().tracked, ["diff-files"]
        else:
            tracked = git_fields(self.root, "ls-tree", "-z", "-r", "--name-only", commit)
            comparison = ["diff-index", commit]
        self.listed = [*tracked, *beside]
        self._touched = {*git_fields(self.root, *comparison, "-z", "--name-only", "--no-renames")}
        self._touched |= now.files - self.files
        self.is_as_on_disk = not self._touched

    @cached_property
    def changed(self) -> set[str]:
        """The paths that differ on the disk. Of the Markdown files, only those whose text differs."""
        return {path for path in self._touched if not (path.endswith((".md", ".mdc")) and self._is_same(path))}

    def exists(self, path: str) -> bool:
        if path in self.files or path in self.folders:
            return True
        return path not in self._now.files and path not in self._now.folders and super().exists(path)

    def file_at(self, path: str) -> str | None:
        if path not in self._touched:
            return super().file_at(path)
        return path if path in self.files else None

    def read_text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        stored = path if path in self._touched else self.real_path(path, to_read=True)
        if stored not in self._touched:
            return super().read_text(path, limit)
        blob = git(self.root, "cat-file", "blob", f"{self._commit or ':0'}:{stored}")
        if blob.returncode or len(blob.stdout) > limit:
            raise UnreadableFile(path, f"cannot be read: git has no {stored} there, or it is too large")
        return blob.stdout.decode(errors="replace")

    def _is_same(self, path: str) -> bool:
        try:
            return self.read_text(path).splitlines() == self._now.read_text(path).splitlines()
        except UnreadableFile:
            return False
