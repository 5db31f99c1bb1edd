"""Names the code that turns logs into runs, so that logs are read again whenever it changes."""

import contextlib
import hashlib
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from agentlint import __version__
from agentlint.runs.privacy.redact import REDACTOR
from agentlint.runs.transcript import Importer


def reader_digest(importers: Mapping[str, Importer]) -> str:
    """A digest of this package's source, and of the module of each importer that a plugin adds."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    for importer in importers.values():
        module = importer if isinstance(importer, ModuleType) else sys.modules.get(getattr(importer, "__module__", ""))
        if (file := getattr(module, "__file__", None)) and Path(file) not in files:
            files.append(Path(file))
    found = hashlib.sha256(f"{__version__} {REDACTOR} {sorted(importers)}".encode())
    for file in files:
        with contextlib.suppress(OSError):  # a plugin may be in an archive
            found.update(file.read_bytes())
    return found.hexdigest()[:24]
