"""A Gymnasium space for text in any script."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import utils
from numpy.typing import NDArray


class UnicodeText(spaces.Text):
    """Any string of up to `max_length` characters, NUL aside. `spaces.Text` would have to list every character."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length and "\0" not in x

    def __repr__(self) -> str:
        return f"UnicodeText({self.max_length})"


@spaces.flatten_space.register(UnicodeText)
def _flat_space(space: UnicodeText) -> spaces.Box:
    return spaces.Box(0, 0x10FFFF, (space.max_length,), np.int32)


@spaces.flatten.register(UnicodeText)
def _code_points(space: UnicodeText, text: str) -> NDArray[np.int32]:  # type: ignore[misc]
    return np.frombuffer(text.ljust(space.max_length, "\0").encode("utf-32-le", "surrogatepass"), "<i4").copy()


@spaces.unflatten.register(UnicodeText)
def _text(space: UnicodeText, code_points: NDArray[Any]) -> str:  # type: ignore[misc]
    return code_points.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass").rstrip("\0")


class _SharedTexts(Sequence[str]):
    """A live view of texts in shared memory.

    `AsyncVectorEnv` reads shared memory once and copies the result at every step, so with the tuple that it gets for
    a `spaces.Text`, no later text ever arrives.
    """

    def __init__(self, space: UnicodeText, rows: NDArray[np.int32]) -> None:
        self._space, self._rows = space, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self[:][index] if index != slice(None) else tuple(_text(self._space, row) for row in self._rows)

    def __deepcopy__(self, memo: object) -> Any:
        return self[:]


@utils.read_from_shared_memory.register(UnicodeText)
def _shared_texts(space: UnicodeText, shared_memory: Any, n: int = 1) -> _SharedTexts:
    return _SharedTexts(space, np.frombuffer(shared_memory.get_obj(), np.int32).reshape(n, space.max_length))
