"""The passages that the user has chosen to keep, by restoring them or by saying so."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING
from zlib import crc32

from agentlint.lint.archive.folders import MAX_FILE_BYTES, SHARED, archive_folders, folder_for, write_to_archive
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.inline import excerpt
from agentlint.lint.lines import BOM
from agentlint.lint.repository import Repository, UnreadableFile
from agentlint.plugin.guidance import GuidanceFile, Passage

if TYPE_CHECKING:
    from agentlint.lint.writer import Writer

NAME = "kept.txt"
HEADER = "# agentlint kept passages, format "
VERSION = 1

Placed = tuple[str, Passage]  # with the path of its file


def kept_key(path: str, passage: Passage) -> str:
    words = without_number(" ".join(passage.text.split()))
    return f"{_path_key(path)}{crc32(words.encode()):08x}"


def files_in(keys: Iterable[str], files: Iterable[GuidanceFile]) -> set[GuidanceFile]:
    """The files that some of `keys` are about."""
    openings = {key[:8] for key in keys}
    return {file for file in files if _path_key(file.path) in openings}


def read_kept(repository: Repository) -> frozenset[str]:
    locations = (f"{folder}/{NAME}" for folder in archive_folders(repository))
    present = (location for location in locations if os.path.lexists(repository.root / location))
    return frozenset(key for one in present for key in _lines(one, repository.read_text(one, MAX_FILE_BYTES)))


def remember(writer: Writer, path: str, passages: Iterable[Passage]) -> None:
    update(writer, keep=((path, passage) for passage in passages))


def update(writer: Writer, *, keep: Iterable[Placed] = (), drop: Iterable[Placed] = ()) -> None:
    """Each list is written once, however many files the passages are from."""
    folder_of = cache(partial(folder_for, writer.repository))
    changes: dict[str, dict[str, str | None]] = defaultdict(dict)
    for path, passage in drop:
        changes[folder_of(path)][kept_key(path, passage)] = None
    added = [(path, passage) for path, passage in keep if passage.text]
    for path, passage in added:
        name = os.fsencode(excerpt(path, 200)).decode(errors="replace")
        changes[folder_of(path)][kept_key(path, passage)] = f"{name}: {excerpt(passage.text)}"
    if added and writer.read(f"{SHARED}/.gitattributes") is None:
        writer.write(f"{SHARED}/.gitattributes", f"{NAME} merge=union\n")
    for folder, changed in changes.items():
        location = f"{folder}/{NAME}"
        before = _lines(location, writer.read(location) or "")
        if any(before.get(key) != label for key, label in changed.items()):
            body = "".join(f"{key} {label}\n" for key, label in (before | changed).items() if label is not None)
            write_to_archive(writer, location, f"{HEADER}{VERSION}\n{body}" if body else None)


def _path_key(path: str) -> str:
    return f"{crc32(os.fsencode(path)):08x}"


def _lines(location: str, text: str) -> dict[str, str]:
    lines = [line.strip() for line in text.removeprefix(BOM).splitlines()]
    if any(line.startswith(HEADER) and line != f"{HEADER}{VERSION}" for line in lines):
        raise UnreadableFile(location, "is in a newer format; upgrade agentlint to read it")
    return {line[:16]: line[17:] for line in lines if line and not line.startswith("#")}
