"""The repository as git has it at a commit, or in the index, for rules to look at in place of the disk."""

from collections.abc import Collection
from functools import cached_property

from agentlint.base.git import git, git_fields
from agentlint.lint.repo.repository import MAX_FILE_BYTES, Repository, UnreadableFile

STAGED = ""  # in place of a commit: the index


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

    @property
    def is_as_on_disk(self) -> bool:
        return not self._touched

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
