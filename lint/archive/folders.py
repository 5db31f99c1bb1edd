"""Where the archive lives. Text from a file that git does not share is kept where git will not share it either."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from agentlint.lint.repository import Repository

if TYPE_CHECKING:
    from agentlint.lint.writer import Writer

SHARED = ".agentlint/archive"
PRIVATE = ".agentlint/archive/private"
ATTRIBUTES = ".agentlint/.gitattributes"
MAX_FILE_BYTES = 64 * 1024 * 1024  # of a record, or of the kept list


def archive_folders(repository: Repository) -> list[str]:
    return [folder for folder in (SHARED, PRIVATE) if os.path.isdir(repository.root / folder)]


def folder_for(repository: Repository, path: str) -> str:
    is_private = path.endswith(".local.md") or (path not in repository.files and repository.is_ignored(path))
    return PRIVATE if is_private else SHARED


def write_to_archive(writer: Writer, location: str, text: str | None) -> None:
    if location.startswith(PRIVATE + "/"):
        writer.write(f"{PRIVATE}/.gitignore", "*\n")
    writer.write(location, text)


def merge_by_union(writer: Writer) -> None:
    """Have git keep both branches' lines in the baseline and the ledger, each of which is a set of lines."""
    if writer.read(ATTRIBUTES) is None:
        writer.write(ATTRIBUTES, "/baseline.json merge=union\n/learned.jsonl merge=union\n")
