"""The repository that is being linted: its root, its paths, and reads that cannot leave it."""

import os
import stat
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

from agentlint.lint.listing import ignored_among, start_listing
from agentlint.plugin.errors import AgentlintError

MAX_FILE_BYTES = 4 * 1024 * 1024  # Claude Code skips larger guidance too
ROOT_MARKERS = (".agentlint", "agentlint.toml")


class UnreadableFile(AgentlintError):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path, self.cause = path, cause


class Repository:
    """Paths given and returned are relative to `root`, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.is_git = (self.root / ".git").exists()
        self._listing: Callable[[], list[str]] | None = None

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        """The git checkout that holds `folder`; outside git, the nearest folder that agentlint has been used in."""
        folders = [folder.resolve(), *folder.resolve().parents]
        for markers in ((".git",), ROOT_MARKERS):
            for candidate in folders:
                if any((candidate / marker).exists() for marker in markers):
                    return cls(candidate)
        return cls(folder)

    def list_ahead(self) -> None:
        """Have git list the files while the caller does something else."""
        self._listing = start_listing(self.root, self.is_git)

    @cached_property
    def files(self) -> frozenset[str]:
        """Tracked files, and untracked ones that are not ignored."""
        return frozenset((self._listing or start_listing(self.root, self.is_git))())

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {path.rpartition("/")[0] for path in self.files}
        for folder in list(found):
            while folder and (folder := folder.rpartition("/")[0]) not in found:
                found.add(folder)
        return frozenset(found - {""})

    @cached_property
    def names(self) -> frozenset[str]:
        """The last part of every file's and folder's path."""
        return frozenset(path.rpartition("/")[2] for paths in (self.files, self.folders) for path in paths)

    @cached_property
    def listing(self) -> str:
        """Every file as `/path` on a line of its own, for fast searches."""
        return "/" + "\n/".join(self.files) + "\n"

    def is_ignored(self, path: str) -> bool:
        """Whether git's ignore rules cover `path`, which need not exist."""
        return bool(self.ignored_among([path]))

    def ignored_among(self, paths: Collection[str]) -> set[str]:
        return ignored_among(self.root, self.is_git, paths)

    def real_path(self, path: str) -> str:
        """Where `path` leads once links are followed. It need not exist, but must stay in the repository."""
        real, root = os.path.realpath(os.path.join(self.root, path)), os.path.join(self.root, "")
        if not (real + os.sep).startswith(root):
            raise UnreadableFile(path, "leads outside the repository, so it is left alone")
        relative = real[len(root) :].replace(os.sep, "/")
        if ".git" in relative.lower().split("/"):
            raise UnreadableFile(path, "leads into git's own folder, so it is left alone")
        return relative or "."

    def read_text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        """The exact text of a file: line endings and any byte order mark are kept."""
        file = self.root / self.real_path(path)
        try:
            status = file.stat()
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableFile(path, "is not a regular file")
            if status.st_size > limit:
                raise UnreadableFile(path, f"is larger than the limit of {limit // 2**20} MiB")
            text = file.read_bytes().decode("utf-8")
        except OSError as error:
            link = self.root / path
            prefix = f"is a broken link to {os.readlink(link)}: " if os.path.islink(link) else "cannot be read: "
            raise UnreadableFile(path, f"{prefix}{error.strerror}") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            cause = f"is not UTF-8 text (byte {error.object[error.start]:#04x} on line {line}); save it as UTF-8"
            raise UnreadableFile(path, cause) from error
        if "\0" in text:
            raise UnreadableFile(path, "holds NUL bytes, so it is binary or UTF-16; save it as UTF-8")
        return text
