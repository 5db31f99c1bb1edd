"""A repository as a listing of git's objects has it. Unlike `commit.Snapshot`, it takes nothing from the disk."""

import posixpath
from collections.abc import Callable, Mapping
from typing import NamedTuple

from agentlint.lint.repo.repository import MAX_FILE_BYTES, Repository, UnreadableFile, upwards

MAX_LINKS = 8


class Blob(NamedTuple):
    id: str
    is_link: bool = False


class RecordedRepository(Repository):
    """Holds only the files in `blobs`, and notes in `missed` the other files that it was asked for."""

    def __init__(self, now: Repository, blobs: Mapping[str, Blob], read: Callable[[str], str | None]) -> None:
        super().__init__(now.root)
        self._blobs, self._read = blobs, read
        self.listed = sorted(blobs)
        self.missed: set[str] = set()

    def exists(self, path: str) -> bool:
        return path in self._blobs or path in self.folders or bool(self.file_at(path))

    def can_read(self, path: str) -> bool:
        return self.exists(path)

    def plain_size(self, path: str) -> None:
        return None

    def link_as_text(self, path: str) -> None:
        return None

    def file_at(self, path: str) -> str | None:
        try:
            real = self.real_path(path)
        except UnreadableFile:
            return None
        return real if real in self._blobs else None

    def real_path(self, path: str, *, to_read: bool = False) -> str:
        real = posixpath.normpath(path)
        for _ in range(MAX_LINKS):
            if real.startswith(("/", "../")) or real == "..":
                raise UnreadableFile(path, "leads outside the repository, so it is left alone")
            link = next((one for one in upwards(real)[::-1] if one in self._blobs and self._blobs[one].is_link), "")
            if not link:
                if real not in self._blobs:
                    self.missed.add(real)
                return real
            target = posixpath.join(posixpath.dirname(link), self._read(self._blobs[link].id) or "/")
            real = posixpath.normpath(target + real.removeprefix(link))
        raise UnreadableFile(path, "is a loop of links")

    def read_text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        blob = self._blobs.get(self.real_path(path))
        text = self._read(blob.id) if blob else None
        if text is None or len(text) > limit:
            raise UnreadableFile(path, "cannot be read: git does not have it there, or it is too large")
        return text
