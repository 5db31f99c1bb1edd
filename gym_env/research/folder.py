"""Search over a folder. The index is kept in the user's cache folder, and follows the files."""

import hashlib
import os
import sqlite3
import stat
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path

from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.research.documents import READERS, passages_in, source_of
from agentlint.gym_env.research.index import PassageIndex

VERSION = 2  # of the index, and of how documents are cut
LARGEST_FILE = 32 * 2**20
NOT_DOCUMENTS = frozenset(("node_modules", "__pycache__", "site-packages"))
# Beside a Sphinx site's searchindex.js, these repeat or list its pages.
SPHINX_EXTRAS = ("_sources", "_static", "genindex", "py-modindex.html", "search.html")


class FolderSearch(PassageIndex):
    """The built-in search: an index of the documents in a folder."""

    def __init__(self, documents: str | Path) -> None:
        self.folder = Path(documents).expanduser().resolve()
        if not self.folder.is_dir():
            raise SetupError(f"{documents}: is not a folder")
        if not next(self._files(), None):
            raise SetupError(f"{documents}: holds no document; these are read: {' '.join(READERS)}")
        file = cache_file(self.folder)
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                self._open(file)
            except sqlite3.DatabaseError as error:
                if type(error) is not sqlite3.DatabaseError:  # a subclass is a lock, a full disk or the like
                    raise
                file.unlink()
                self._open(file)
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"{file}: cannot keep the index of {documents} here: {error}") from error

    def refresh(self) -> None:
        """Reads again only the files that have changed."""
        files = {source_of(path): (path, stamp) for path, stamp in self._files()}
        if self._stamps() == {source: stamp for source, (_, stamp) in files.items()}:
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            known = self._stamps()
            for source in known.keys() - files.keys():
                self._remove(source)
            for source, (path, stamp) in files.items():
                if known.get(source) != stamp:
                    self._remove(source)
                    self._db.execute("INSERT INTO files VALUES (?, ?, ?)", (source, stamp, self._take(path)))

    def fingerprint(self) -> str:
        """A hash that changes when any file does."""
        return hashlib.sha256(ascii(sorted(self._stamps().items())).encode()).hexdigest()

    def passed_over(self) -> dict[str, str]:
        """The files that could not be indexed, with the cause."""
        return dict(self._db.execute("SELECT path, problem FROM files WHERE problem != ''"))

    def _open(self, file: Path) -> None:
        super().__init__(str(file))
        self.refresh()

    def _stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT path, stamp FROM files"))

    def _take(self, path: str) -> str:
        try:
            with (self.folder / path).open("rb") as file:
                content = file.read(LARGEST_FILE + 1)
        except OSError as error:
            return str(error.strerror)
        if len(content) > LARGEST_FILE:
            return f"over {LARGEST_FILE // 2**20} MB"
        if b"\0" in content:
            return "not UTF-8 text"
        try:
            self._add(passages_in(path, content))
        except TaskError as error:
            return str(error)
        return ""

    def _files(self) -> Iterator[tuple[str, str]]:
        """Each document's path, and what changes with its content. No link leads out of the folder."""
        root = os.path.join(self.folder, "")
        for parent, folders, names in os.walk(root):
            unwanted = (".", *SPHINX_EXTRAS) if "searchindex.js" in names else (".",)
            folders[:] = sorted(name for name in folders if not (name.startswith(unwanted) or name in NOT_DOCUMENTS))
            for name in sorted(names):
                if name.startswith(unwanted) or os.path.splitext(name)[1].lower() not in READERS:
                    continue
                path = os.path.join(parent, name)
                try:
                    facts = os.lstat(path)
                    if stat.S_ISLNK(facts.st_mode) and os.path.realpath(path).startswith(root):
                        facts = os.stat(path)
                except OSError:
                    continue
                if stat.S_ISREG(facts.st_mode):
                    stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
                    yield path[len(root) :].replace(os.sep, "/"), stamp


def cache_file(folder: Path) -> Path:
    """Where the index of a folder is kept."""
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    return user_cache_path("agentlint") / "research" / f"{name}-v{VERSION}.sqlite"
