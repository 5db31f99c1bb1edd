"""A log as a stream of JSON records, whether it is saved as JSON Lines or as one document, plain or compressed."""

import contextlib
import gzip
import io
import json
import math
import os
import re
import zlib
from codecs import BOM_UTF8
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import orjson

from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Run
from agentlint.runs.compression import zstd

Record = dict[str, Any]
Stream = IO[bytes] | gzip.GzipFile | zstd.ZstdFile

HEAD_RECORDS = 50
MIB = 2**20
MAX_HEAD_BYTES = 4 * MIB
LONG_RECORD_BYTES = 2 * MIB  # beyond this, its longest strings are shortened
# The limits count a record once it is shortened. Parsed, it takes five to ten times as much memory.
MAX_RECORD_BYTES = 64 * MIB  # a log that is one document, or a line that holds a whole trajectory
MAX_EVENT_BYTES = 12 * MIB  # any other line
TRAJECTORY = b'{"schema_version"'  # as `runs export` starts each line
MAX_EXPANSION = 100  # times its own size, for a compressed log that is larger than one record may be
MAX_EXPANDED_BYTES = 1024 * MIB
MAX_INTEGER_DIGITS = 20
BUFFER_BYTES = 2**16
OVER_THE_LIMIT = f"larger than the limit of {MAX_RECORD_BYTES // MIB} MiB"
TOO_LARGE = "too large"
MALFORMED = "malformed"
SUFFIXES = (".jsonl", ".json", ".ndjson", ".traj")
COMPRESSED = (".zst", ".gz")
# What reading a field raises when a record does not have the shape that its format promises.
WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError)
# A long record's strings are cut to their ends before it is parsed, since parsing takes several times their size.
MAX_STRING_BYTES = 2**19
KEPT_BYTES = MAX_STRING_BYTES // 2 - 64  # at each end
INSIDE = rb'(?:[^"\\]++|\\.)*+'
REST_OF_STRING = re.compile(INSIDE, re.S)
WHOLE_VALUES = re.compile(rb'(?:[^"]++|"' + INSIDE + rb'")*+', re.S)
# A cut at a blank or an escaped line break splits no secret into a piece that the redactor would not know.
BETWEEN_WORDS = re.compile(rb" |(?<=\\n)")
# Failing that, it must split no escape and no character, even of JSON that is itself in a string.
BETWEEN_CHARACTERS = re.compile(rb"(?<=[^\\]{6})(?![\x80-\xbf])|(?<!\\)(?=\\)(?!\\+u[dD][c-fC-F])")
SEARCHED_BYTES = 4096


class UnreadableLog(AgentlintError):
    """A log that cannot be read. The message is the cause; whoever reports it adds the path."""


@dataclass(frozen=True)
class EmbeddedLog:
    """A log that is held in something else, such as a database or a git object."""

    path: Path  # names it for good, and need not exist
    stamp: str  # changes whenever the content does
    open: Callable[[], IO[bytes]]  # JSON Lines or one document; called only when the log has to be read
    finish: Callable[[Run], Run] = lambda run: run  # adds what only the container knows, before redaction


class LogFile:
    """An open log, as importers get it: its records, and the counts of what they had to leave out."""

    def __init__(self, source: Path | EmbeddedLog, head_length: int = HEAD_RECORDS) -> None:
        self._embedded = source if isinstance(source, EmbeddedLog) else None
        self.path = path_of(source)
        self.stem = log_stem(self.path.name)
        self._compression = "" if self._embedded else self.path.suffix.lower()
        self.skipped: Counter[str] = Counter()
        self.unread_calls: Counter[str] = Counter()
        self.passed_over_as = ""
        self.run_fields: Record = {}  # of the last record that `records_with` gave, without its steps
        self.bytes_read, self._is_json_lines = 0, False
        self._unread = self._read()
        self.head: list[Record] = []
        for record in islice(self._unread, head_length):
            self.head.append(record)
            if self.bytes_read > MAX_HEAD_BYTES and self._is_json_lines:
                break

    def records(self) -> Iterator[Record]:
        """Every record, once. A document is one record, unless it is an array of them."""
        return chain(self.head, self._unread)

    def records_with(self, key: str) -> Iterator[Record]:
        """The records of a format in which each is a whole run, with its steps under `key`."""
        for record in self.records():
            if isinstance(record.get(key), list):
                self.run_fields = {name: value for name, value in record.items() if name != key}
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

    def unread(self, tool: object) -> None:
        """Count a call of a tool that runs commands or edits files in a way that the importer cannot read."""
        self.unread_calls[str(tool)[:40]] += 1

    def pass_over(self, kind: str) -> None:
        """Say that the log is of a known kind that holds no user's run, so that giving none is no error."""
        self.passed_over_as = kind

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
            rest = self._lines(file)
            first = next(rest, b"").removeprefix(BOM_UTF8)
            is_an_array = first.strip() == b"[" or first.startswith(b"[{")
            opening: list[bytes] = []
            for line in islice(filter(bytes.strip, chain([first], rest)), HEAD_RECORDS):
                if not is_an_array and line.startswith(b"{") and (record := parse_json(line)) is not None:
                    self._is_json_lines = True
                    yield from (*map(parse_json, opening), record)
                    yield from (parse_json(line) for line in rest if not line.isspace())
                    return
                opening.append(line)
                if sum(map(len, opening)) > MAX_RECORD_BYTES:
                    break
            if opening:
                document = _joined(chain(opening, iter(partial(file.read, MIB), b"")), MAX_RECORD_BYTES)
                if document is None or self.skipped[TOO_LARGE]:
                    raise UnreadableLog(f"is not JSON Lines, and as one document it is {OVER_THE_LIMIT}")
                yield _parse_document(document)

    def _lines(self, file: Stream) -> Iterator[bytes]:
        """Those that are within the limit."""
        pieces = self._pieces(file)
        for number, piece in enumerate(pieces):
            if number == 0 and b"\0" in piece[:64]:
                raise UnreadableLog("is binary or UTF-16, not UTF-8 text")
            if piece.endswith(b"\n"):
                yield piece
                continue
            whole = _to_end_of_line(piece, pieces)
            is_an_event = self._is_json_lines and not piece.startswith(TRAJECTORY)
            if (line := _joined(whole, MAX_EVENT_BYTES if is_an_event else MAX_RECORD_BYTES)) is not None:
                yield line
            elif number == 0:
                raise UnreadableLog(f"starts with a line that is {OVER_THE_LIMIT}")
            else:
                self.skipped[TOO_LARGE] += 1
                deque(whole, maxlen=0)

    def _pieces(self, file: Stream) -> Iterator[bytes]:
        """Lines, and long ones a part at a time."""
        is_measured = self._compression not in COMPRESSED
        for piece in iter(partial(file.readline, MIB), b""):
            self.bytes_read += len(piece)
            # Not at once, because most logs are opened only to see which folder they ran in.
            if not is_measured and self.bytes_read >= MIB:
                self._refuse_endless_expansion()
                is_measured = True
            yield piece

    def _refuse_endless_expansion(self) -> None:
        """Decompressing alone is a hundred times as fast as reading records."""
        limit = min(max(MAX_EXPANSION * self.path.stat().st_size, MAX_RECORD_BYTES), MAX_EXPANDED_BYTES)
        with self._open() as file, contextlib.suppress(EOFError):
            if file.seek(limit + 1) > limit:
                raise UnreadableLog(f"expands past the limit of {limit // MIB:,} MiB; if it is a log, decompress it")

    def _open(self) -> Stream:
        if self._embedded:
            return self._embedded.open()
        if self._compression == ".zst":
            # `zstd --long=31` asks for a window of 2 GiB. Only as much of it is used as the log is long.
            widest = zstd.DecompressionParameter.window_log_max
            return zstd.ZstdFile(self.path, options={widest: widest.bounds()[1]})
        return gzip.GzipFile(self.path) if self._compression == ".gz" else self.path.open("rb", BUFFER_BYTES)


def path_of(source: Path | EmbeddedLog) -> Path:
    return source.path if isinstance(source, EmbeddedLog) else source


def _to_end_of_line(piece: bytes, pieces: Iterator[bytes]) -> Iterator[bytes]:
    while piece:
        yield piece
        piece = b"" if piece.endswith(b"\n") else next(pieces, b"")


def _joined(pieces: Iterator[bytes], limit: int) -> bytes | None:
    """A record's text, shortened if it is long. None if it is over the limit even so."""
    opening, is_whole = _up_to(LONG_RECORD_BYTES, pieces)
    if is_whole:
        return opening
    text, is_whole = _up_to(limit, shortened(chain([opening], pieces)))
    return text if is_whole else None


def _up_to(limit: int, pieces: Iterator[bytes]) -> tuple[bytes, bool]:
    """Pieces until they pass `limit`, and whether that was all of them."""
    text = io.BytesIO()
    for piece in pieces:
        text.write(piece)
        if text.tell() > limit:
            break
    return text.getvalue(), text.tell() <= limit


def log_stem(name: str) -> str:
    for suffix in (*COMPRESSED, *SUFFIXES):
        name = name[: -len(suffix)] if name.lower().endswith(suffix) else name
    return name


def parse_json(text: bytes | str) -> Any:
    """The value in a JSON text, read leniently. None if it is not JSON."""
    try:
        return _parse_document(text)
    except UnreadableLog:
        return None


def as_record(value: Any) -> Record:
    """A JSON object, from itself or from its text. Anything else gives an empty one."""
    parsed = parse_json(value) if isinstance(value, str) else value
    return parsed if isinstance(parsed, dict) else {}


def _parse_document(text: bytes | str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    # Agents write what strict JSON forbids: JavaScript leaves half an emoji where it clips, and Python writes NaN.
    try:
        value = json.loads(text, parse_constant=lambda _: None, parse_float=_finite, parse_int=_integer)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except RecursionError as error:
        raise UnreadableLog("is nested too deeply") from error
    except ValueError as error:
        raise UnreadableLog(f"is not valid JSON: {error}") from error


def _finite(number: str) -> float | None:
    """A number too large for a float, such as 1e999, is read as Infinity is."""
    value = float(number)
    return value if math.isfinite(value) else None


def _integer(number: str) -> float | None:
    """Beyond 64 bits it is a float, as in the JavaScript that most agents are written in."""
    return int(number) if len(number) <= MAX_INTEGER_DIGITS else _finite(number)


def records_in(path: Path | None) -> Iterator[Record]:
    """The records of a log that may be gone. One that cannot be read gives none; its own import reports the fault."""
    with contextlib.suppress(OSError, UnreadableLog):
        if path and os.path.isfile(path):
            with contextlib.closing(LogFile(path, head_length=0)) as log:
                yield from log.records()


def shortened(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same JSON text, which may come in pieces of any size, with each long string cut to its two ends."""
    pieces, buffer, position = iter(pieces), b"", 0
    while True:
        while len(buffer) - position < MAX_STRING_BYTES and (piece := next(pieces, None)) is not None:
            buffer, position = buffer[position:] + piece, 0
        end = _end_of(WHOLE_VALUES, buffer, position, position + MAX_STRING_BYTES)
        if end > position:
            yield buffer[position:end]
            position = end
        elif len(buffer) - position < MAX_STRING_BYTES:
            yield buffer[position:]  # nothing, or a string that never ends
            return
        else:
            string, buffer = _take_string(buffer[position + 1 :], pieces)
            yield string
            position = 0


def _take_string(buffer: bytes, pieces: Iterator[bytes]) -> tuple[bytes, bytes]:
    """The string that `buffer` starts inside, shortened and in its quotes, and the text that follows it."""
    head = buffer[: _cut_in(buffer, KEPT_BYTES - SEARCHED_BYTES)]
    tail, size = b"", 0
    while True:
        end = _end_of(REST_OF_STRING, buffer, 0, len(buffer))
        tail, size, buffer = (tail + buffer[:end])[-KEPT_BYTES:], size + end, buffer[end:]
        if buffer.startswith(b'"') or (piece := next(pieces, None)) is None:
            break
        buffer += piece  # after a lone backslash, if anything
    tail = tail[_cut_in(tail, 8) or len(tail) :]
    note = b" [%d bytes clipped] " % (size - len(head) - len(tail))
    return b'"' + head + note + tail + buffer[:1], buffer[1:]


def _cut_in(string: bytes, start: int) -> int:
    """Where to cut, a little after `start`. In a string of nothing but backslashes, 0."""
    for pattern in (BETWEEN_WORDS, BETWEEN_CHARACTERS):
        found = pattern.search(string, start, start + 2 * SEARCHED_BYTES)
        if found and found.start() < start + SEARCHED_BYTES:
            return found.start()
    return 0


def _end_of(pattern: re.Pattern[bytes], text: bytes, start: int, stop: int) -> int:
    found = pattern.match(text, start, stop)
    assert found  # both patterns match the empty text
    return found.end()
