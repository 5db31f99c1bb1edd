"""The passages that `archive` passes over: those that the user keeps, and those that an undo brought back.

`check` is silent about the first kind only.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING
from zlib import crc32

from agentlint.base.text import one_line
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.editing.data_folders import MAX_FILE_BYTES, PRIVATE, SHARED, folder_for
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.markdown.lines import BOM
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.plugin.guidance import GuidanceFile, Passage

if TYPE_CHECKING:
    from agentlint.lint.editing.writer import Writer

NAME = "kept.txt"
HEADER = "# agentlint kept passages, format "
VERSION = 2
READABLE_VERSIONS = (1, 2)  # the first had no mark
UNDONE = "(undone) "  # opens the label of a passage that is still reported

Placed = tuple[str, Passage]  # with the path of its file


def kept_key(path: str, passage: Passage) -> str:
    """A passage's key in the kept list: checksums of its file's path and of its words."""
    words = without_number(one_line(passage.text))
    return f"{_path_key(path)}{crc32(words.encode()):08x}"


def files_in(keys: Iterable[str], files: Iterable[GuidanceFile]) -> set[GuidanceFile]:
    """The files that some of `keys` are about."""
    openings = {key[:8] for key in keys}
    return {file for file in files if _path_key(file.path) in openings}


def read_kept(repository: Repository, *, with_undone: bool = False) -> frozenset[str]:
    """The keys of the kept passages."""
    present = filter(repository.can_read, (f"{folder}/{NAME}" for folder in (SHARED, PRIVATE)))
    lines = (line for one in present for line in _lines(one, repository.read_text(one, MAX_FILE_BYTES)).items())
    return frozenset(key for key, label in lines if with_undone or not label.startswith(UNDONE))


def update(
    writer: Writer,
    *,
    keep: Iterable[Placed] = (),
    spare: Iterable[Placed] = (),
    drop: Iterable[Placed] = (),
    privately: bool = False,
) -> None:
    """Change the kept lists: `keep` silences passages, `spare` only stops their archiving, and `drop` forgets them.

    Each list is written once, however many files the passages are from.
    """
    folder_of = cache(partial(folder_for, writer.repository))
    changes: dict[str, dict[str, str | None]] = defaultdict(dict)
    for path, passage in drop:
        changes[SHARED][kept_key(path, passage)] = changes[PRIVATE][kept_key(path, passage)] = None
    marked = (("", keep), (UNDONE, spare))
    added = [(mark, path, passage) for mark, placed in marked for path, passage in placed if passage.text]
    for mark, path, passage in added:
        name = os.fsencode(excerpt(path, 200)).decode(errors="replace")
        label = f"{mark}{name}: {excerpt(passage.text)}"
        changes[PRIVATE if privately else folder_of(path)][kept_key(path, passage)] = label
    if added and not privately and writer.read(f"{SHARED}/.gitattributes") is None:
        writer.write(f"{SHARED}/.gitattributes", f"{NAME} merge=union\n")
    for folder, changed in changes.items():
        location = f"{folder}/{NAME}"
        before = _lines(location, writer.read(location) or "")
        if any(before.get(key) != label for key, label in changed.items()):
            # In order, and never deleted, so that two branches seldom touch the same place.
            lines = sorted(f"{key} {label}\n" for key, label in (before | changed).items() if label is not None)
            writer.write(location, f"{HEADER}{VERSION}\n{''.join(lines)}")


def _path_key(path: str) -> str:
    return f"{crc32(os.fsencode(path)):08x}"


def _lines(location: str, text: str) -> dict[str, str]:
    lines = [line.strip() for line in text.removeprefix(BOM).splitlines()]
    known = [f"{HEADER}{version}" for version in READABLE_VERSIONS]
    if any(line.startswith(HEADER) and line not in known for line in lines):
        raise UnreadableFile(location, "is in a newer format; upgrade agentlint to read it")
    entries = [(line[:16], line[17:]) for line in lines if line and line[0] not in "#<|=>"]  # nor conflict markers
    # If two branches disagree, keeping wins.
    return dict(sorted(entries, key=lambda entry: not entry[1].startswith(UNDONE)))
