"""A log as a stream of JSON records, whether it is saved as JSON Lines or as one document, plain or compressed."""

import contextlib
import gzip
import json
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import orjson

from agentlint.plugin.errors import AgentlintError
from agentlint.runs.compression import zstd

Record = dict[str, Any]
Stream = IO[bytes] | gzip.GzipFile | zstd.ZstdFile

HEAD_RECORDS = 50
MIB = 2**20
MAX_RECORD_BYTES = 64 * MIB  # one line, or a log that is one document
MAX_EXPANSION = 100  # times its own size, for a compressed log that is larger than one record may be
MAX_EXPANDED_BYTES = 1024 * MIB
BUFFER_BYTES = 2**16
TOO_LARGE = f"larger than the limit of {MAX_RECORD_BYTES // MIB} MiB"
MALFORMED = "malformed"
SUFFIXES = (".jsonl", ".json", ".ndjson", ".traj")
COMPRESSED = (".zst", ".gz")
# What reading a field raises when a record does not have the shape that its format promises.
WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)


class UnreadableLog(AgentlintError):
    """The message is the cause; whoever reports it adds the path."""


class LogFile:
    def __init__(self, path: Path, head_length: int = HEAD_RECORDS) -> None:
        self.path = path
        self.skipped: Counter[str] = Counter()
        self._unread = self._read()
        self.head = list(islice(self._unread, head_length))

    @property
    def stem(self) -> str:
        return log_stem(self.path.name)

    def records(self) -> Iterator[Record]:
        """Every record, once. A document is one record, unless it is an array of them."""
        return chain(self.head, self._unread)

    def records_with(self, key: str) -> Iterator[Record]:
        """For a format in which each record is a whole run, with its steps under `key`."""
        for record in self.records():
            if isinstance(record.get(key), list):
                yield record
            else:
                self.skip(MALFORMED)

    def close(self) -> None:
        self._unread.close()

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

    def _read(self) -> Generator[Record]:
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
            first = file.readline(MAX_RECORD_BYTES + 1).removeprefix(BOM_UTF8)
            if b"\0" in first[:64]:
                raise UnreadableLog("is binary or UTF-16, not UTF-8 text")
            if len(first) > MAX_RECORD_BYTES:
                raise UnreadableLog(f"starts with a line that is {TOO_LARGE}")
            rest = self._lines(file)
            is_an_array = first.strip() == b"[" or first.startswith(b"[{")
            opening: list[bytes] = []
            for line in islice(filter(bytes.strip, chain([first], rest)), HEAD_RECORDS):
                if not is_an_array and line.startswith(b"{") and (record := parse_json(line)) is not None:
                    yield from (*map(parse_json, opening), record)
                    yield from (parse_json(line) for line in rest if not line.isspace())
                    return
                opening.append(line)
            if opening:
                document = b"".join(opening) + file.read(MAX_RECORD_BYTES + 1)
                if len(document) > MAX_RECORD_BYTES or self.skipped[TOO_LARGE]:
                    raise UnreadableLog(f"is not JSON Lines, and as one document it is {TOO_LARGE}")
                yield _parse_document(document)

    def _lines(self, file: Stream) -> Iterator[bytes]:
        """Those that are within the limit."""
        is_measured, is_cut, size = self._compression not in COMPRESSED, False, 0
        for piece in iter(partial(file.readline, MAX_RECORD_BYTES + 1), b""):
            # Not at once, because most logs are opened only to see which folder they ran in.
            if not is_measured and (size := size + len(piece)) > MIB:
                self._refuse_endless_expansion()
                is_measured = True
            if is_cut or len(piece) > MAX_RECORD_BYTES:
                self.skipped[TOO_LARGE] += not is_cut
                is_cut = not piece.endswith(b"\n")
            else:
                yield piece

    def _refuse_endless_expansion(self) -> None:
        """Decompressing alone is a hundred times as fast as reading records."""
        limit = min(max(MAX_EXPANSION * self.path.stat().st_size, MAX_RECORD_BYTES), MAX_EXPANDED_BYTES)
        with self._open() as file, contextlib.suppress(EOFError):
            if file.seek(limit + 1) > limit:
                raise UnreadableLog(f"expands past the limit of {limit // MIB:,} MiB; if it is a log, decompress it")

    @property
    def _compression(self) -> str:
        return self.path.suffix.lower()

    def _open(self) -> Stream:
        if self._compression == ".zst":
            return zstd.ZstdFile(self.path)
        return gzip.GzipFile(self.path) if self._compression == ".gz" else self.path.open("rb", BUFFER_BYTES)


def log_stem(name: str) -> str:
    for suffix in (*COMPRESSED, *SUFFIXES):
        name = name[: -len(suffix)] if name.lower().endswith(suffix) else name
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
    except RecursionError as error:
        raise UnreadableLog("is nested too deeply") from error
    except ValueError as error:
        raise UnreadableLog(f"is not valid JSON: {error}") from error
