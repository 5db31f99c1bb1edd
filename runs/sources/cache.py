"""What earlier searches learned, kept in the user's cache folder so that an unchanged log is not opened again."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from agentlint import __version__
from agentlint.plugin.errors import AgentlintError
from agentlint.runs.fingerprints import digest
from agentlint.runs.privacy.private_file import private_file

VERSION = f"3 {__version__}"


class DiscoveryCache:
    def __init__(self, root: Path) -> None:
        self._file = user_cache_path("agentlint") / "logs" / digest(str(root))
        self._old: dict[str, list[Any]] = {}
        self._used: dict[str, list[Any]] = {}
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            self._old = dict(json.loads(self._file.read_bytes())[VERSION])

    def get(self, key: str, stamp: str, compute: Callable[[], Any]) -> Any:
        """What `compute` gave when `key` last had this stamp. That must be made of JSON's types."""
        entry = self._used.get(key) or self._old.get(key)
        self._used[key] = entry if entry and entry[0] == stamp else [stamp, compute()]
        return self._used[key][1]

    def accumulate(self, key: str, values: list[str]) -> list[str]:
        """`values`, and all that were given for `key` before."""
        self._used[key] = sorted({*self._old.get(key, ()), *values})
        return self._used[key]

    def save(self) -> None:
        """Write the file, which only the user can read. Entries that were not asked for are dropped."""
        if self._used != self._old:
            with contextlib.suppress(OSError, AgentlintError):  # without a cache, a search is only slower
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with private_file(self._file) as file:
                    file.write(json.dumps({VERSION: self._used}).encode())
