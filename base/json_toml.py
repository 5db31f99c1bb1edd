"""JSON and TOML as a repository may hold them. Whatever is wrong with one raises `ValueError`."""

import re
from collections.abc import Callable
from typing import Any

MAX_KEY_PARTS = 32  # `tomllib` takes memory by the square of their number
KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
LONG_KEY = rf"(?:^|[{{,])[ \t\[]*+(?:{KEY_PART}){{{MAX_KEY_PARTS}}}"


def load_json(text: str) -> Any:
    import json

    return _load(json.loads, text)


def load_toml(text: str) -> Any:
    import tomllib

    if any(line.count(".") >= MAX_KEY_PARTS and re.search(LONG_KEY, line) for line in text.split("\n")):
        raise ValueError(f"a key has more than the limit of {MAX_KEY_PARTS} parts")
    return _load(tomllib.loads, text)


def _load(loads: Callable[[str], Any], text: str) -> Any:
    try:
        return loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
