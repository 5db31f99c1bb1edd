"""A log as a stream of JSON records, whether it is saved as JSON Lines or as one document, plain or compressed."""

import gzip
import json
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import orjson

from agentlint.plugin.errors import AgentlintError
from agentlint.runs.compression import zstd

Record = dict[str, Any]

HEAD_RECORDS = 50
MALFORMED = "malformed"
SUFFIXES = (".jsonl", ".json", ".ndjson", ".traj")
COMPRESSED = (".zst", ".gz")
# What reading a field raises when a record does not have the shape that its format promises.
WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)


class UnreadableLog(AgentlintError):
    """The message is the cause; whoever reports it adds the path."""


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.skipped: Counter[str] = Counter()
        self._unread = self._read()
        self.head = list(islice(self._unread, HEAD_RECORDS))

    @property
    def stem(self) -> str:
        return log_stem(self.path.name)

    def records(self) -> Iterator[Record]:
        """Every record, once. A document is one record, unless it is an array of them."""
        return chain(self.head, self._unread)

    def each(self, take: Callable[[Record], object], records: Iterable[Record] | None = None) -> None:
        """Call `take` on each record of the file, or of `records`, counting those that it cannot read."""
        for record in self.records() if records is None else records:
            try:
                take(record)
            except WRONG_SHAPE:
                self.skip(MALFORMED)

    def skip(self, kind: object) -> None:
        """Count a record that is left out."""
        self.skipped[str(kind)[:40]] += 1

    def _read(self) -> Iterator[Record]:
        try:
            for value in self._values():
                for record in value if isinstance(value, list) else [value]:
                    if isinstance(record, dict):
                        yield record
                    else:
                        self.skip(MALFORMED)
        except EOFError:
            self.skip(MALFORMED)  # a compressed log that was cut short
        except (zstd.ZstdError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableLog(f"cannot be decompressed: {error}") from error

    def _values(self) -> Iterator[Any]:
        with self._open() as file:
            first = file.readline().removeprefix(BOM_UTF8)
            if b"\0" in first[:64]:
                raise UnreadableLog("is binary or UTF-16, not UTF-8 text")
            opening = [first, *islice(file, HEAD_RECORDS)]
            is_an_array = first.strip() == b"[" or first.startswith(b"[{")
            if not is_an_array and any(line.startswith(b"{") and parse_json(line) is not None for line in opening):
                yield from (parse_json(line) for line in chain(opening, file) if line.strip())
            elif any(line.strip() for line in opening):
                yield _parse_document(b"".join(opening) + file.read())

    def _open(self) -> IO[bytes] | gzip.GzipFile | zstd.ZstdFile:
        if self.path.suffix == ".zst":
            return zstd.ZstdFile(self.path)
        return gzip.GzipFile(self.path) if self.path.suffix == ".gz" else self.path.open("rb", 1 << 20)


def log_stem(name: str) -> str:
    for suffix in (*COMPRESSED, *SUFFIXES):
        name = name.removesuffix(suffix)
    return name


def parse_json(text: bytes | str) -> Any:
    """None if `text` is not JSON."""
    try:
        return _parse_document(text)
    except UnreadableLog:
        return None


def _parse_document(text: bytes | str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    # Agents write what strict JSON forbids: JavaScript leaves half an emoji where it clips, and Python writes NaN.
    try:
        value = json.loads(text, parse_constant=lambda _: None)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise UnreadableLog(f"is not valid JSON: {error}") from error
