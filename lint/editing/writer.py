"""The one place that writes to a repository. Each write is atomic, and a lock keeps processes apart."""

import contextlib
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from agentlint.base.diffing import hunks
from agentlint.base.git import git
from agentlint.lint.editing import data_folders
from agentlint.lint.editing.obstacles import is_own, obstacle_to
from agentlint.lint.markdown.lines import split_lines
from agentlint.lint.repo.repository import MAX_FILE_BYTES, OWN_FOLDER, Repository, UnreadableFile
from agentlint.plugin.errors import AgentlintError

LOCK_WAIT_SECONDS = 60
READER_WAIT_SECONDS = 3
SCRATCH_ENDING = ".agentlint-tmp"
PRIVATE_IGNORE_FILE = f"{data_folders.PRIVATE}/.gitignore"
ATTRIBUTES = ".agentlint/.gitattributes"
LINE_SETS = ("baseline.json", "learned.jsonl")
UNION_RULES = "".join(f"/{name} merge=union\n" for name in LINE_SETS)


class Change(NamedTuple):
    """One file's text before and after. None stands for a file that does not exist."""

    path: str
    before: str | None
    after: str | None

    def diff(self) -> str:
        old = "/dev/null" if self.before is None else f"a/{self.path}"
        new = "/dev/null" if self.after is None else f"b/{self.path}"
        lines = hunks(split_lines(self.before or ""), split_lines(self.after or ""))
        body = "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)
        return body and f"--- {old}\n+++ {new}\n{body}"


class Writer:
    """Applies changes. Until they are applied, a dry run's changes can be read back, so that steps can be chained."""

    def __init__(self, repository: Repository, *, dry_run: bool = False) -> None:
        self.repository = repository
        self.dry_run = dry_run
        self._changes: dict[str, Change] = {}
        self._undone: set[str] = set()
        self._resolved: set[str] = set()

    def read(self, path: str) -> str | None:
        """The text that `path` has now, or would have by now were this not a dry run."""
        real = self.repository.real_path(path, to_read=True)
        if self.dry_run and real in self._changes:
            return self._changes[real].after
        if not self.repository.can_read(real):
            return None
        is_in_archive = path.startswith(f"{data_folders.SHARED}/")
        return self.repository.read_text(path, data_folders.MAX_FILE_BYTES if is_in_archive else MAX_FILE_BYTES)

    def obstacle(self, path: str, *, undoes: bool = False) -> str:
        """Why `path` may not be written and what to do about it, as words to follow "PATH: "; or nothing."""
        try:
            text = self.read(path)
            real = self.repository.real_path(path)
            return obstacle_to(self.repository, real, text, text, undoes=undoes, resolves=real in self._resolved)
        except UnreadableFile as error:
            return error.cause

    def require_writable(self, change: Change, *, undoes: bool = False, resolves: bool = False) -> None:
        """Raise what `apply` would, before anything that depends on the change is written."""
        real = self.repository.real_path(change.path)
        resolves |= real in self._resolved  # git still lists the file as unmerged
        if cause := obstacle_to(self.repository, real, change.before, change.after, undoes=undoes, resolves=resolves):
            raise AgentlintError(f"{change.path}: {cause}")

    def apply(self, change: Change, *, undoes: bool = False, resolves: bool = False) -> None:
        """Write through any link. Refuses at an obstacle, or if the file no longer reads as `change.before`.

        A change that `undoes` one of agentlint's own may touch text that is not this repository's to edit.
        One that `resolves` a merge conflict may be written over it.
        """
        if change.before == change.after:
            return
        self.require_writable(change, undoes=undoes, resolves=resolves)
        real = self.repository.real_path(change.path)
        if undoes:
            self._undone.add(real)
        if resolves:
            self._resolved.add(real)
        if not self.dry_run:
            self.repository.was_written = True
            try:
                self._replace(real, change)
            except OSError as error:
                raise AgentlintError(f"{change.path}: cannot be written: {error.strerror}") from error
        self._changes[real] = Change(real, self._changes.get(real, change).before, change.after)

    def write(self, path: str, text: str | None) -> None:
        """Set the text of one of agentlint's own files, whatever it was. Git is kept out of the private archive."""
        if path.startswith(f"{data_folders.PRIVATE}/") and path != PRIVATE_IGNORE_FILE:
            self.write(PRIVATE_IGNORE_FILE, "*\n")
        self.apply(Change(path, self.read(path), text))

    def changes(self) -> list[Change]:
        """The net effect on each file outside agentlint's own folder."""
        return [change for change in self._net() if not is_own(change.path)]

    def adopt(self, dry_run: "Writer") -> None:
        """Make a dry run's changes. If any of the files has changed since, make none.

        New files come first, so that no text leaves a file before its record or page is written.
        """
        for change in dry_run._net():
            if self.read(change.path) != change.before:
                raise _changed_meanwhile(change.path)
        for change in sorted(dry_run._net(), key=lambda change: change.before is not None):
            self.apply(change, undoes=change.path in dry_run._undone, resolves=change.path in dry_run._resolved)

    def staging_advice(self) -> str:
        """How to stage what was written outside a sparse checkout, which a plain `git add` refuses; or nothing."""
        root, written = self.repository.root, [change.path for change in self._net()]
        if self.dry_run or not (written and self.repository.is_git):
            return ""
        if not self.repository.git_index.is_switched_on("core.sparseCheckout", default=False):
            return ""
        trial = ("--literal-pathspecs", "add", "--dry-run", "--intent-to-add", "--force", "--")
        shared = sorted(set(written) - self.repository.ignored_among(written))
        refused = (path for path in shared if git(root, *trial, path).returncode == 1)
        places = shlex.join(sorted({OWN_FOLDER if is_own(path) else path for path in refused}))
        return places and f"Some of this is outside your sparse checkout: stage it with `git add --sparse {places}`."

    def diff(self) -> str:
        return "".join(change.diff() for change in self.changes())

    def _net(self) -> list[Change]:
        return [change for change in self._changes.values() if change.before != change.after]

    def _replace(self, real: str, change: Change) -> None:
        target = self.repository.root / real
        scratch = target.with_name(f".{target.name}{SCRATCH_ENDING}")
        try:
            if change.after is not None:
                target.parent.mkdir(parents=True, exist_ok=True)
                scratch.unlink(missing_ok=True)
                with scratch.open("xb") as file:
                    if target.exists():
                        _inherit_access(target, scratch)
                    file.write(change.after.encode())
                    file.flush()
                    os.fsync(file.fileno())
            _once_unused(lambda: self._swap(real, change, scratch))
        finally:
            scratch.unlink(missing_ok=True)
        if change.before is not None and real in self.repository.git_index.marks.skipped and is_own(real):
            self._show_to_git(real)
        if target.parent.exists():
            _sync_folder(target.parent)
        if change.after is None:
            with contextlib.suppress(OSError):  # stops at the first folder that holds anything else
                for folder in target.relative_to(self.repository.root).parents[:-1]:
                    (self.repository.root / folder).rmdir()

    def _swap(self, real: str, change: Change, scratch: Path) -> None:
        # Editors do not take our lock, so look once more at the last moment.
        if self.read(real) != change.before:
            raise _changed_meanwhile(change.path)
        if change.after is None:
            (self.repository.root / real).unlink(missing_ok=True)
        else:
            scratch.replace(self.repository.root / real)

    def _show_to_git(self, real: str) -> None:
        """Git would otherwise take no notice of a change to a file that the sparse checkout left out."""
        ended = git(self.repository.root, "update-index", "--no-skip-worktree", "--", real)
        if ended.returncode:
            raise AgentlintError(f"{real}: git cannot note its change: {os.fsdecode(ended.stderr).strip()}")
        self.repository.git_index.marks.skipped.discard(real)


@contextlib.contextmanager
def editing(repository: Repository, *, dry_run: bool = False) -> Iterator[Writer]:
    """Hold the repository's lock. Read the files that will be changed inside this block."""
    if dry_run:
        yield Writer(repository, dry_run=True)
        return
    from filelock import FileLock, Timeout

    folder = repository.root / repository.real_path(".agentlint/lock")
    if (folder / "edit.lock").is_symlink():  # some releases of filelock would empty the file that it leads to
        raise AgentlintError(".agentlint/lock/edit.lock: is a link; delete it")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "edit.lock", timeout=LOCK_WAIT_SECONDS):
            Writer(repository).write(".agentlint/lock/.gitignore", "*\n")
            _sweep(repository)
            yield Writer(repository)
    except Timeout as error:
        raise AgentlintError(f"another agentlint has been editing {repository.root} for over a minute") from error


def _sweep(repository: Repository) -> None:
    """A killed writer leaves its scratch file, which may be a copy of ignored guidance, where git would add it."""
    for path in (path for path in repository.listed if path.endswith(SCRATCH_ENDING)):
        with contextlib.suppress(OSError, AgentlintError):
            if repository.real_path(path) == path:
                (repository.root / path).unlink()


def _once_unused(act: Callable[[], None]) -> None:
    """Windows will not replace or delete a file that is open, as virus scanners and indexers keep one for a moment."""
    deadline = time.monotonic() + READER_WAIT_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return act()
        time.sleep(0.05)
    return act()


def _changed_meanwhile(path: str) -> AgentlintError:
    return AgentlintError(f"{path}: changed while agentlint was working; run the command again")


def _inherit_access(original: os.PathLike[str], copy: os.PathLike[str]) -> None:
    shutil.copymode(original, copy)
    if os.name == "posix":
        status = os.stat(original)
        with contextlib.suppress(PermissionError):
            os.chown(copy, status.st_uid, status.st_gid)


def _sync_folder(folder: os.PathLike[str]) -> None:
    """Make a rename durable before the next one, which may depend on it."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def merge_by_union(writer: Writer) -> None:
    """Have git keep both branches' lines in the baseline and the ledger, each of which is a set of lines."""
    if writer.read(ATTRIBUTES) is None:
        writer.write(ATTRIBUTES, UNION_RULES)


def drop_unused_attributes(writer: Writer) -> None:
    """Undo `merge_by_union`, once neither file is left."""
    if writer.read(ATTRIBUTES) == UNION_RULES and not any(writer.read(f".agentlint/{name}") for name in LINE_SETS):
        writer.write(ATTRIBUTES, None)
