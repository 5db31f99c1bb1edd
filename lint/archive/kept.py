"""The passages that the user has chosen to keep, by restoring them or by saying so."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING
from zlib import crc32

from agentlint.lint.archive.folders import SHARED, archive_folders, folder_for, write_to_archive
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.inline import excerpt
from agentlint.lint.lines import BOM
from agentlint.lint.repository import Repository, UnreadableFile
from agentlint.plugin.guidance import Passage

if TYPE_CHECKING:
    from agentlint.lint.writer import Writer

NAME = "kept.txt"
HEADER = "# agentlint kept passages, format "
VERSION = 1


def kept_key(path: str, passage: Passage) -> str:
    words = without_number(" ".join(passage.text.split()))
    return f"{crc32(os.fsencode(path)):08x}{crc32(words.encode()):08x}"


def read_kept(repository: Repository) -> frozenset[str]:
    locations = (f"{folder}/{NAME}" for folder in archive_folders(repository))
    present = (location for location in locations if os.path.lexists(repository.root / location))
    return frozenset(key for location in present for key in _lines(location, repository.read_text(location)))


def remember(writer: Writer, path: str, passages: Iterable[Passage]) -> None:
    label = os.fsencode(excerpt(path, 200)).decode(errors="replace")
    added = {kept_key(path, passage): f"{label}: {excerpt(passage.text)}" for passage in passages if passage.text}
    if added:
        if writer.read(f"{SHARED}/.gitattributes") is None:
            writer.write(f"{SHARED}/.gitattributes", f"{NAME} merge=union\n")
        _update(writer, path, added, ())


def forget(writer: Writer, path: str, passages: Iterable[Passage]) -> None:
    _update(writer, path, {}, [kept_key(path, passage) for passage in passages])


def _update(writer: Writer, path: str, added: dict[str, str], dropped: Iterable[str]) -> None:
    location = f"{folder_for(writer.repository, path)}/{NAME}"
    before = _lines(location, writer.read(location) or "")
    after = before | added
    for key in dropped:
        after.pop(key, None)
    if after != before:
        body = "".join(f"{key} {label}\n" for key, label in after.items())
        write_to_archive(writer, location, f"{HEADER}{VERSION}\n{body}" if after else None)


def _lines(location: str, text: str) -> dict[str, str]:
    lines = [line.strip() for line in text.removeprefix(BOM).splitlines()]
    if any(line.startswith(HEADER) and line != f"{HEADER}{VERSION}" for line in lines):
        raise UnreadableFile(location, "is in a newer format; upgrade agentlint to read it")
    return {line[:16]: line[17:] for line in lines if line and not line.startswith("#")}
