"""What a model has answered before. It is kept in the user's cache folder, so a dry run pays for the real one too."""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress

import platformdirs

VERSION = 1


class ReplyCache:
    """One model's answers by question. `asker` is everything else that an answer depends on."""

    def __init__(self, *asker: object) -> None:
        name = hashlib.sha256(ascii(asker).encode()).hexdigest()[:32]
        self._file = platformdirs.user_cache_path("agentlint") / f"answers-v{VERSION}" / f"{name}.json"

    def known(self) -> dict[str, str]:
        try:
            return {key: value for key, value in json.loads(self._file.read_bytes()).items() if isinstance(value, str)}
        except (OSError, ValueError, AttributeError):
            return {}  # only a cache: the model is asked again

    def add(self, answers: Mapping[str, str]) -> None:
        if not answers:
            return
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._file.parent, delete=False) as scratch:
                json.dump({**self.known(), **answers}, scratch)
            os.replace(scratch.name, self._file)
