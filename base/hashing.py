"""Keys that stand for a value in journals and fingerprints. Stored data depends on them staying as they are."""

import hashlib
from pathlib import Path
from typing import Any

import orjson


def key_of(*parts: Any) -> str:
    """A hash of everything that decides a result: dataclasses, paths and what JSON can hold."""
    return hashlib.sha256(orjson.dumps(parts, _plain, orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def _plain(value: Any) -> str:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, Path):
        return str(value)
    raise TypeError
