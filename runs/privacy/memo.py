"""A cache for a function of a text, whose limit is in bytes because texts differ so much in length."""

import sys
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
ENTRY_BYTES = 50


class Memo(dict[str, Result]):
    """`memo[text]` is `function(text)`. It starts afresh when it is full, so a hit costs only a look-up."""

    def __init__(self, function: Callable[[str], Result], megabytes: int) -> None:
        self._function, self._limit, self._size = function, megabytes * 2**20, 0

    def __missing__(self, text: str) -> Result:
        if self._size > self._limit:
            self.clear()
            self._size = 0
        self._size += sys.getsizeof(text) + ENTRY_BYTES
        result = self[text] = self._function(text)
        return result
