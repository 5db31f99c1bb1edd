"""Reads the log of a session's parent, which may be gone."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from agentlint.runs.logs.logfile import LogFile, Record, UnreadableLog


def records_in(path: Path | None) -> Iterator[Record]:
    """A log that cannot be read is as good as gone. Its own import reports the fault."""
    with contextlib.suppress(OSError, UnreadableLog):
        if path and path.is_file():
            with contextlib.closing(LogFile(path, head_length=0)) as log:
                yield from log.records()
