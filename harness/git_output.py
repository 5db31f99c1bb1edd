"""Reads what git's plumbing prints."""

import io
import os
from collections.abc import Iterator
from typing import NamedTuple

LINK, SUBMODULE = 0o120000, 0o160000


class Entry(NamedTuple):
    mode: int
    id: str
    size: int | None  # with `-l`, of what this clone holds


def tree_entries(listing: bytes) -> dict[str, Entry]:
    """By path, from `ls-tree -rz`."""
    entries = {}
    for row in os.fsdecode(listing).split("\0")[:-1]:
        facts, _, path = row.partition("\t")
        mode, _, identity, *size = facts.split()
        entries[path] = Entry(int(mode, 8), identity, int(size[0]) if size and size[0].isdigit() else None)
    return entries


def batch_contents(batch: bytes) -> Iterator[bytes | None]:
    """From `cat-file --batch`. None stands for an object that this clone lacks."""
    stream = io.BytesIO(batch)
    while header := stream.readline():
        size = header.split()[-1]
        yield stream.read(int(size) + 1)[:-1] if size.isdigit() else None
