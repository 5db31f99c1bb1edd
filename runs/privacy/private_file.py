"""Writes a file that holds text from logs: for its owner alone, and whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from agentlint.plugin.errors import AgentlintError


@contextlib.contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` when the block ends well. A link there is replaced, not followed."""
    try:
        handle, draft = tempfile.mkstemp(prefix=".agentlint-", suffix=".tmp", dir=path.parent)
    except OSError as error:
        raise AgentlintError(f"{path}: {error.strerror}") from error
    try:
        with open(handle, "wb") as file:
            yield file
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
