"""Full-text search over passages, with SQLite's FTS5."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, Self
from urllib.parse import unquote

from agentlint.base.text import one_line
from agentlint.base.words import STOP_WORDS, UNSPACED, in_pairs, sentences, terms
from agentlint.gym_env.research.documents import DocumentPassage, passages_in, source_of
from agentlint.gym_env.research.search import Page

MOST_WORDS = 40  # of a query
EXCERPT = 240  # characters
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT, problem TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, path TEXT, source TEXT UNIQUE, document TEXT, heading TEXT, text TEXT
);
CREATE INDEX IF NOT EXISTS by_path ON passages (path);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(document, heading, text, tokenize = 'porter unicode61');
"""
_COLUMNS = "source, document, heading, text"
_RANKED = "SELECT rowid, bm25(words, 1.5, 4, 1) AS score FROM words WHERE words MATCH ? ORDER BY score, rowid LIMIT ?"
_TOKEN = re.compile(r"[^\W_]+")


class PassageIndex:
    """A `Search` over passages in an SQLite database."""

    def __init__(self, file: str = ":memory:") -> None:
        # Another process may be indexing the same folder, and is waited for.
        self._db = sqlite3.connect(file, timeout=3600, isolation_level=None, check_same_thread=False)
        self._db.executescript(SCHEMA)
        self._sources: tuple[object, list[str]] = (None, [])

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> Self:
        """An index in memory of these documents, by name."""
        index = cls()
        for path, text in texts.items():
            index._add(passages_in(path, text.encode(errors="replace")))
        return index

    def close(self) -> None:
        self._db.close()

    def search(self, query: str, limit: int) -> list[Page]:
        wanted = terms(query)
        return [Page(one.source, one.title, _excerpt(one.text, wanted)) for one in self.matches(query, limit)]

    def matches(self, query: str, limit: int) -> list[DocumentPassage]:
        expression = _expression(query)
        joined = f"JOIN ({_RANKED}) AS found ON id = found.rowid ORDER BY score, source"
        return self._passages(joined, expression, limit) if expression else []

    def read(self, source: str) -> Page | None:
        """The page at a source. A path with no anchor gives the whole document."""
        source = source.encode(errors="replace").decode().removeprefix("./")
        path, _, anchor = source.partition("#")
        for spelling in (path, source_of(unquote(path)), unicodedata.normalize("NFD", path)):
            if not anchor and (found := self._passages("WHERE path = ? ORDER BY id", spelling)):
                text = "\n\n".join(f"[{one.source}] {one.heading}\n\n{one.text}" for one in found)
                return Page(spelling, found[0].document, text)
            here = "WHERE path = ? AND id >= (SELECT id FROM passages WHERE source = ?) ORDER BY id LIMIT 2"
            if found := self._passages(here, spelling, f"{spelling}#{unquote(anchor)}"):
                return Page(found[0].source, found[0].title, found[0].text, found[1].source if found[1:] else "")
        return None

    def sources(self) -> list[str]:
        """Every passage's source, in the order of reading."""
        edition = self._db.total_changes, self._db.execute("PRAGMA data_version").fetchone()  # ours, and others'
        if self._sources[0] != edition:
            rows = self._db.execute("SELECT source FROM passages ORDER BY path, id")
            self._sources = edition, [source for (source,) in rows]
        return self._sources[1]

    def passage(self, source: str) -> DocumentPassage:
        return self._passages("WHERE source = ?", source)[0]

    def _passages(self, clause: str, *values: Any) -> list[DocumentPassage]:
        return [DocumentPassage(*row) for row in self._db.execute(f"SELECT {_COLUMNS} FROM passages {clause}", values)]

    def _add(self, passages: Iterable[DocumentPassage]) -> None:
        for one in passages:
            texts = (one.document, one.heading, one.text)
            insert = f"INSERT INTO passages (path, {_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
            row = self._db.execute(insert, (one.path, one.source, *texts)).lastrowid
            insert = "INSERT INTO words (rowid, document, heading, text) VALUES (?, ?, ?, ?)"
            self._db.execute(insert, (row, *map(_searchable, texts)))

    def _remove(self, path: str) -> None:
        self._db.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE path = ?)", (path,))
        for table in ("passages", "files"):
            self._db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))


def _searchable(text: str) -> str:
    return in_pairs(unicodedata.normalize("NFKC", text))


def _expression(query: str) -> str:
    """Any of the query's words. Each is quoted and holds only letters and digits, so none is FTS5's syntax."""
    plain = unicodedata.normalize("NFKC", query).lower()
    tokens = _TOKEN.findall(in_pairs(plain))
    telling = [token for token in tokens if token not in STOP_WORDS] or tokens
    # A lone Korean syllable starts a pair, and a word such as 책을 is a lone syllable with its particle.
    lone = re.findall(rf"(?<![{UNSPACED}])([{UNSPACED}])[은는이가을를의에도]?(?![{UNSPACED}])", plain)
    together = [" ".join(_TOKEN.findall(name)) for name in re.findall(r"\b[^\W_]+(?:[._-]+[^\W_]+)+", plain)]
    phrases = [f'"{phrase}"' for phrase in dict.fromkeys(together + telling)][:MOST_WORDS]
    return " OR ".join(phrases + [f'"{syllable}"*' for syllable in dict.fromkeys(lone)][:MOST_WORDS])


def _excerpt(text: str, wanted: frozenset[str]) -> str:
    lines = sentences(text) or [""]
    best = max(range(len(lines)), key=lambda position: len(terms(lines[position]) & wanted))
    excerpt = one_line(" ".join(lines[best : best + 2]))
    return excerpt if len(excerpt) <= EXCERPT else excerpt[:EXCERPT].rsplit(" ", 1)[0] + " …"
