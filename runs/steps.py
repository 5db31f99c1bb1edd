"""A list of steps that spills into a temporary file, so that a run may be larger than memory."""

import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any, overload

from agentlint.plugin.run import Step
from agentlint.runs import codec

CHUNK_BYTES = 2**21  # roughly, in memory
OPEN_CHUNKS = 3
SPOOLED_BYTES = 2**19  # packed; fewer need no file
STEP_BYTES = 400  # of the objects around a step's text
VALUE_BYTES = 60
WIDEST_CHARACTER = 4  # one emoji makes Python keep a whole string at this many bytes a character


@dataclass(slots=True)
class _Chunk:
    """Neighbouring steps that are kept in memory or in the file together."""

    start: int  # the index of its first step
    steps: list[Step] | None  # None while it is only in the file
    place: tuple[int, int] | None = None  # offset and size; None while the file lacks it as it now is
    weight: int = 0


class StepList(Sequence[Step]):
    """Steps in chunks, of which only the last few that were used are in memory.

    The file has no name, only its owner can read it, and it goes when the list does.
    """

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self._chunks: list[_Chunk] = []
        self._open: list[_Chunk] = []  # the last used comes last
        self._length = 0
        self._file: IO[bytes] | None = None
        self.extend(steps)

    @classmethod
    def of_packed(cls, chunks: Iterable[tuple[int, bytes]]) -> "StepList":
        steps = cls()
        for length, packed in chunks:
            steps.append_packed(length, packed)
        return steps

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Step]:
        for chunk in self._chunks:
            yield from self._steps_in(chunk)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | Sequence[Step]:
        if isinstance(index, slice):
            return _Slice(self, range(self._length)[index])
        chunk, position = self._locate(index)
        return self._steps_in(chunk)[position]

    def __setitem__(self, index: int, step: Step) -> None:
        chunk, position = self._locate(index)
        steps = self._steps_in(chunk)
        steps[position], chunk.place = step, None
        # Results come after their calls, and are most of the weight.
        chunk.weight += _size_of(step.observation.text) if step.observation else 0
        if chunk.weight > 2 * CHUNK_BYTES:
            self._split(chunk, steps)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(ours == theirs for ours, theirs in zip(self, other, strict=True))

    def append(self, step: Step) -> None:
        if not self._chunks or self._chunks[-1].weight >= CHUNK_BYTES:
            self._chunks.append(_Chunk(self._length, []))
        chunk = self._chunks[-1]
        self._steps_in(chunk).append(step)
        chunk.place = None
        chunk.weight += _weight_of(step)
        self._length += 1

    def extend(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.append(step)

    def pop(self) -> Step:
        chunk = self._chunks[-1]
        steps = self._steps_in(chunk)
        step, chunk.place = steps.pop(), None
        self._length -= 1
        if not steps:
            self._chunks.pop()
            self._open.pop()
        return step

    @property
    def chunks(self) -> int:
        return len(self._chunks)

    def append_packed(self, length: int, packed: bytes) -> None:
        """Add a chunk as `packed_chunks` gave it, without unpacking it."""
        self._chunks.append(_Chunk(self._length, None, self._write(packed), CHUNK_BYTES))
        self._length += length

    def packed_chunks(self) -> Iterator[tuple[int, bytes]]:
        """How many steps each chunk has, and its bytes."""
        for number, chunk in enumerate(self._chunks, 1):
            end = self._chunks[number].start if number < len(self._chunks) else self._length
            yield end - chunk.start, self._read(*chunk.place) if chunk.place else codec.pack(chunk.steps or ())

    def unpacked_bytes(self) -> int:
        """The size of the steps as JSON, with that of the objects around them."""
        return self._length * STEP_BYTES + sum(codec.size_of(packed) for _, packed in self.packed_chunks())

    def settled(self) -> Sequence[Step]:
        """A tuple if the steps never left memory."""
        return self if self._file else tuple(self)

    def _locate(self, index: int) -> tuple[_Chunk, int]:
        if not -self._length <= index < self._length:
            raise IndexError("step index out of range")
        index %= self._length
        chunk = self._chunks[-1]
        if index < chunk.start:
            chunk = self._chunks[bisect_right(self._chunks, index, key=lambda one: one.start) - 1]
        return chunk, index - chunk.start

    def _steps_in(self, chunk: _Chunk) -> list[Step]:
        if chunk.steps is None:
            assert chunk.place
            chunk.steps = codec.unpack(self._read(*chunk.place))
        if not self._open or self._open[-1] is not chunk:
            self._open = [*(one for one in self._open if one is not chunk), chunk]
            if len(self._open) > OPEN_CHUNKS:
                oldest = self._open.pop(0)
                oldest.place = oldest.place or self._write(codec.pack(oldest.steps or ()))
                oldest.steps = None
        return chunk.steps

    def _split(self, chunk: _Chunk, steps: list[Step]) -> None:
        """Cut up a chunk that results have made too heavy, as they do when many calls are made before any returns."""
        pieces = [_Chunk(chunk.start, [])]
        for index, step in enumerate(steps, chunk.start):
            if pieces[-1].weight >= CHUNK_BYTES:
                pieces.append(_Chunk(index, []))
            assert pieces[-1].steps is not None
            pieces[-1].steps.append(step)
            pieces[-1].weight += _weight_of(step)
        at = bisect_right(self._chunks, chunk.start, key=lambda one: one.start) - 1
        self._chunks[at : at + 1] = pieces
        self._open.pop()
        for piece in pieces:
            self._steps_in(piece)

    def _write(self, packed: bytes) -> tuple[int, int]:
        if not self._file:
            self._file = tempfile.SpooledTemporaryFile(SPOOLED_BYTES)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        return self._file.seek(0, 2), self._file.write(packed)

    def _read(self, offset: int, size: int) -> bytes:
        assert self._file
        self._file.seek(offset)
        return self._file.read(size)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the steps packed."""
        return StepList.of_packed, (list(self.packed_chunks()),)


class _Slice(Sequence[Step]):
    """A view of part of a `StepList`, which loads nothing until it is read."""

    def __init__(self, steps: StepList, indexes: range) -> None:
        self._steps, self._indexes = steps, indexes

    def __len__(self) -> int:
        return len(self._indexes)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | Sequence[Step]:
        if isinstance(index, slice):
            return _Slice(self._steps, self._indexes[index])
        return self._steps[self._indexes[index]]

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


def collect(steps: Iterable[Step]) -> Sequence[Step]:
    """Steps for a `Run`: a tuple if they are few, and otherwise a sequence that is kept in a temporary file."""
    return StepList(steps).settled()


def opened(steps: Sequence[Step]) -> Sequence[Step]:
    """The steps as a tuple, which is quicker to read, unless they are too many for memory."""
    if isinstance(steps, StepList) and steps.unpacked_bytes() <= OPEN_CHUNKS * CHUNK_BYTES:
        return tuple(steps)
    return steps


def packed_chunks(steps: Sequence[Step]) -> Iterable[tuple[int, bytes]]:
    return steps.packed_chunks() if isinstance(steps, StepList) else [(len(steps), codec.pack(steps))]


def _weight_of(step: Step) -> int:
    output = _size_of(step.observation.text) if step.observation else 0
    return STEP_BYTES + _size_of(step.text) + output + (_size_of(step.action.arguments) if step.action else 0)


def _size_of(value: Any) -> int:
    if isinstance(value, str):
        return VALUE_BYTES + len(value) * (1 if value.isascii() else WIDEST_CHARACTER)
    if isinstance(value, dict):
        return VALUE_BYTES + sum(map(len, map(str, value))) + sum(map(_size_of, value.values()))
    return VALUE_BYTES + (sum(map(_size_of, value)) if isinstance(value, list | tuple) else 0)
