"""Wrong and equally right versions of archives, Office files and SQLite databases."""

import gzip
import io
import re
import sqlite3
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from posixpath import dirname

from agentlint.factory.policies.texts import spread

Members = dict[str, bytes]
_MOST_BYTES = 2**24
_COLUMNS = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.rootpage AND NOT c.pk"
_OFFICE_CONTENT = re.compile(r"xl/sharedStrings\.xml|xl/worksheets/\w+\.xml|word/document\.xml|ppt/slides/\w+\.xml")
_OFFICE_SLIPS = {
    "a number changed": (rb'(t="n"><v>-?)', rb"\g<1>1"),
    "a word changed": (rb"(<(?:[wa]:)?t(?: [^>]*)?>)(?=\w)", rb"\1x"),
    "a formula's result typed in": (rb"<f(?: [^>]*)?>[^<]*</f>", b""),
    "a formula that only looks right": (rb"<f(?: [^>]*)?>[^<]*</f>(<v>([\d.]+)</v>)", rb"<f>\2+0*A999</f>\1"),
}
_BROKEN = (OSError, EOFError, ValueError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


def packed_versions(content: bytes) -> Iterator[tuple[bool, str, bytes]]:
    """Whether each version is right, what was done to it, and its content."""
    yield False, "cut short", content[: len(content) // 16]
    if content.startswith(b"SQLite format 3\0"):
        yield from ((False, about, changed) for about, changed in _wrong_databases(content))
    elif (opened := _unpacked(content)) and "[Content_Types].xml" in opened[0]:
        yield from ((False, about, _zipped(members)) for about, members in _wrong_documents(opened[0]))
    elif opened:
        members, pack = opened
        yield True, "packed again, at another time", pack(dict(reversed(members.items())))
        if "" in members:
            yield False, "not compressed", members[""]
        elif pack is _zipped and (folders := {f"{dirname(name)}/": b"" for name in members if dirname(name)}):
            yield True, "with entries for its folders, as zip -r makes", pack(folders | members)
        for name in dict.fromkeys([*members][:2] + [*members][-1:]):
            yield False, f"with {name} changed inside", pack(members | {name: b"other\n" + members[name][1:]})
            if name:
                yield False, f"without {name}", pack({other: data for other, data in members.items() if other != name})
        if "" not in members:
            yield False, "with an extra member", pack(members | {f"{next(iter(members))}.extra": b"extra\n"})


def _unpacked(content: bytes) -> tuple[Members, Callable[[Members], bytes]] | None:
    """An archive's files, and what packs them as it was packed. A plain gzip file has one, with no name."""
    is_compressed = content.startswith(b"\x1f\x8b")
    with suppress(*_BROKEN), zipfile.ZipFile(io.BytesIO(content)) as zipped:
        files = [entry for entry in zipped.infolist() if not entry.is_dir()]
        if files and sum(entry.file_size for entry in files) < _MOST_BYTES:
            return {entry.filename: zipped.read(entry) for entry in files}, _zipped
    with suppress(*_BROKEN):
        plain = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_BYTES) if is_compressed else content
        with suppress(*_BROKEN), tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as archive:
            entries = {entry.name: entry for entry in archive if entry.size < _MOST_BYTES}
            streams = {name: archive.extractfile(entry) for name, entry in entries.items() if entry.isfile()}
            if members := {name: stream.read() for name, stream in streams.items() if stream}:
                return members, partial(_tarred, entries, "w:gz" if is_compressed else "w")
        if is_compressed:
            return {"": plain}, lambda members: gzip.compress(members[""], mtime=1)
    return None


def _zipped(members: Members) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def _tarred(entries: dict[str, tarfile.TarInfo], mode: str, members: Members) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:  # type: ignore[call-overload]
        for entry in entries.values():
            if not entry.isfile():
                archive.addfile(entry)
        for name, data in members.items():
            entry = entries.get(name) or tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def _wrong_documents(members: Members) -> Iterator[tuple[str, Members]]:
    """An Office file with a slip in what it shows. Its other members are settings, which may be free."""
    for name, data in members.items():
        for about, (pattern, replacement) in _OFFICE_SLIPS.items() if _OFFICE_CONTENT.fullmatch(name) else ():
            for found in spread(list(re.finditer(pattern, data)), 3):
                changed = data[: found.start()] + found.expand(replacement) + data[found.end() :]
                yield f"with {about} in {name}", members | {name: changed}


def _wrong_databases(content: bytes) -> Iterator[tuple[str, bytes]]:
    with closing(sqlite3.connect(":memory:")) as database, suppress(sqlite3.Error):
        database.deserialize(content)
        database.execute("PRAGMA trusted_schema = OFF")
        database.set_progress_handler(lambda: 1, 10**7)  # A task's triggers are not to be waited for.
        columns = [names for names in database.execute(_COLUMNS) if not names[0].startswith("sqlite_")]
        statements = {}
        for table, column, end in ((*map(_quoted, names), end) for names in columns for end in ("min", "max")):
            row = f"WHERE rowid = (SELECT {end}(rowid) FROM {table})"
            statements[f"without a row of {table} ({end})"] = f"DELETE FROM {table} {row}"
            statements[f"with a {column} of {table} changed ({end})"] = (
                f"UPDATE {table} SET {column} = {column} || '1' {row}"
            )
        for about, statement in statements.items():
            database.deserialize(content)
            with suppress(sqlite3.Error):
                if database.execute(statement).rowcount:
                    database.commit()
                    yield about, database.serialize()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
