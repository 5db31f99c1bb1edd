"""The repository that is being linted: its root, its paths, and reads that cannot leave it."""

import contextlib
import errno
import os
import posixpath
import stat
import sys
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, wraps
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from agentlint.lint.markdown.lines import BOM
from agentlint.lint.repo.listing import GitIndex, Listing, ignored_among
from agentlint.plugin.errors import AgentlintError

MAX_FILE_BYTES = 4 * 1024 * 1024  # Claude Code skips larger guidance too
LONGEST_LINK = 512  # bytes in its target
CODE_ENDINGS = tuple(
    """.py .js .jsx .mjs .ts .tsx .vue .svelte .go .rs .java .kt .scala .cs .fs .swift .dart .rb .php .ex .exs .lua
    .c .h .cc .cpp .hpp .sh .sql""".split()
)
READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
TAIL = 2  # characters, by which names are grouped
OWN_FOLDER = ".agentlint"
ROOT_MARKERS = (OWN_FOLDER, "agentlint.toml")
Argument = TypeVar("Argument")
Answer = TypeVar("Answer")
Answers = dict[tuple[str, Any], Any]  # by method and argument


class PathIndex(NamedTuple):
    folders: frozenset[str]
    by_name: dict[str, list[str]]  # every file's and folder's path, by its last part


def _noted(question: Callable[["Repository", Argument], Answer]) -> Callable[["Repository", Argument], Answer]:
    """Record the answers to a question about the list of paths."""
    name = question.__name__

    @wraps(question)
    def ask(self: "Repository", argument: Argument, /) -> Answer:
        answer: Answer | None = self.path_answers.get((name, argument))
        if answer is None:
            answer = self.path_answers[name, argument] = question(self, argument)
        return answer

    return ask


class UnreadableFile(AgentlintError):
    """A file cannot be read as text, or lies outside the repository."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path, self.cause = path, cause


class Repository:
    """A checkout or a plain folder, for reading. Paths are relative to `root`, with forward slashes.

    A *noted question* is a method whose answers are recorded, and asked again to tell whether a cached finding is
    stale: `exists`, `file_at`, `text_of`, `is_ignored`, `ignored_among`, `is_outside_checkout`, `link_as_text`,
    `nested_repository`, `is_marked_generated` and those marked `@_noted`. A cacheable rule uses no others.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._root_with_slash = os.path.join(self.root, "")
        self.is_git = (self.root / ".git").exists()
        self.git_index = GitIndex(self.root, self.is_git)
        self._listing: Listing | None = None
        self._plain_folders = {""}
        self._sizes: dict[str, int] | None = None  # of plain files, inside `unchanging`
        self._paths_under: dict[str, str] = {}  # by a folder's name, one to a line
        self.path_answers: Answers = {}  # about the list of paths; a finding outlives a change that alters none
        self.answers: Answers = {}  # about the disk
        self.was_written = False  # if so, some of them may be out of date
        self.consulted: dict[str, None] = {}  # guidance files, in the order of reading, since `noting` began

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        """The git checkout that holds `folder`; outside git, the nearest folder that agentlint has been used in."""
        folders = [folder.resolve(), *folder.resolve().parents]
        for markers in ((".git",), ROOT_MARKERS):
            for candidate in folders:
                if any((candidate / marker).exists() for marker in markers):
                    return cls(candidate)
        return cls(folder)

    def list_ahead(self) -> Listing:
        """Have git list the files while the caller does something else."""
        self._listing = self._listing or Listing(self.root, self.is_git)
        return self._listing

    @cached_property
    def listed(self) -> list[str]:
        """Tracked files, and untracked ones that are not ignored."""
        return self.list_ahead().tracked + self.list_ahead().untracked

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.listed)

    @cached_property
    def folders(self) -> frozenset[str]:
        return self.index.folders

    @cached_property
    def index(self) -> PathIndex:
        folders = {""}
        by_name: dict[str, list[str]] = {}
        for path in self.listed:
            while True:
                folder, _, name = path.rpartition("/")
                if name in by_name:
                    by_name[name].append(path)
                else:
                    by_name[name] = [path]
                if folder in folders:
                    break
                folders.add(path := folder)
        return PathIndex(frozenset(folders - {""}), by_name)

    @_noted
    def has_file(self, path: str) -> bool:
        """Links and submodules count."""
        return path in self.files

    @_noted
    def is_beyond_a_file(self, path: str) -> bool:
        """As what is in a submodule is, or at the far end of a link."""
        while path := path.rpartition("/")[0]:
            if path in self.files:
                return True
        return False

    @_noted
    def has_folder(self, path: str) -> bool:
        return path in self.folders

    @_noted
    def has_name(self, name: str) -> bool:
        """Whether any file or folder is called this."""
        return name in self.index.by_name

    @_noted
    def has_path_ending(self, tail: str) -> bool:
        """Whether `tail` is the last parts of a longer path."""
        return any(path.endswith(f"/{tail}") for path in self.index.by_name.get(tail.rpartition("/")[2], ()))

    @_noted
    def has_template_for(self, path: str) -> bool:
        """As `.env.example` is for `.env`."""
        return any(f"/{path}." in f"/{other}" for other in self._with_name_from(path.rpartition("/")[2] + "."))

    @_noted
    def has_top_file_from(self, start: str) -> bool:
        """Whether the name of a file in the root starts so."""
        return any("/" not in path and path in self.files for path in self._with_name_from(start))

    @_noted
    def has_path_like(self, pattern: str) -> bool:
        """`*` crosses folders."""
        longest = max(pattern.replace("?", "*").split("*"), key=len)
        paths = self._paths_with(longest) if longest else chain(self.listed, self.folders)
        return any(fnmatchcase(path, pattern) for path in paths)

    def _paths_with(self, text: str) -> Iterator[str]:
        joined, others = self._every_path
        end = 0
        while (found := joined.find(text, end)) >= 0:
            end = joined.index("\0", found)
            yield joined[joined.rfind("\0", 0, found) + 1 : end]
            end += 1
        yield from (path for path in others if text in path)

    @cached_property
    def _every_path(self) -> tuple[str, list[str]]:
        """The ASCII ones as one text, which is many times quicker to search, and those that would widen it."""
        paths = [*self.listed, *self.folders, ""]
        return "\0".join(filter(str.isascii, paths)), list(filterfalse(str.isascii, paths))

    @_noted
    def has_text_under(self, name_and_text: tuple[str, str]) -> bool:
        """Whether a path under a folder of this name goes on to hold the text."""
        name, text = name_and_text
        if name not in self._paths_under:
            folders = self.index.by_name.get(name, ())
            below = (path[len(folder) :] for folder in folders for path in self._files_under(folder))
            self._paths_under[name] = "\n".join(below)
        return text in self._paths_under[name]

    @_noted
    def holds_code(self, folder: str) -> bool:
        """Whether most of the files under it are source code."""
        inside = self._files_under(folder)
        return sum(path.endswith(CODE_ENDINGS) for path in inside) * 2 > len(inside)

    @_noted
    def has_file_of_type(self, folder_and_ending: tuple[str, str]) -> bool:
        """Whether one stands in the folder itself."""
        folder, ending = folder_and_ending
        return any(path.endswith(ending) and path.rpartition("/")[0] == folder for path in self._files_under(folder))

    @_noted
    def two_files_named(self, name: str) -> list[str]:
        """Enough to tell none from one and from several."""
        return sorted(self.files.intersection(self.index.by_name.get(name, ())))[:2]

    @_noted
    def files_with_other_ending(self, path: str) -> list[str]:
        """As `app.ts` is for `app.js`."""
        stem = posixpath.splitext(path)[0]
        alike = self._with_name_from(posixpath.basename(stem) + ".")
        return sorted(other for other in self.files.intersection(alike) if posixpath.splitext(other)[0] == stem)

    @_noted
    def files_ending(self, endings: tuple[str, ...]) -> list[str]:
        last = tuple(ending[-TAIL:] for ending in endings)
        groups = (names for tail, names in self._names_by_tail.items() if tail.endswith(last))
        names = [name for names in groups for name in names if name.endswith(endings)]
        return sorted(self.files.intersection(path for name in names for path in self.index.by_name[name]))

    @cached_property
    def _names_by_tail(self) -> dict[str, list[str]]:
        groups = defaultdict[str, list[str]](list)
        for name in self.index.by_name:
            groups[name[-TAIL:]].append(name)
        return groups

    @_noted
    def files_under(self, folder: str) -> list[str]:
        return self._files_under(folder)

    def _files_under(self, folder: str) -> list[str]:
        paths = self._files_in_order
        return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]  # "0" follows "/"

    @cached_property
    def _files_in_order(self) -> list[str]:
        return sorted(self.listed)

    def _with_name_from(self, start: str) -> Iterator[str]:
        names = self._names_in_order
        for position in range(bisect_left(names, start), bisect_left(names, start + "\U0010ffff")):
            yield from self.index.by_name[names[position]]

    @cached_property
    def _names_in_order(self) -> list[str]:
        return sorted(self.index.by_name)

    def is_ignored(self, path: str) -> bool:
        """Whether git's ignore rules cover `path`, which need not exist."""
        return bool(self.ignored_among([path]))

    def ignored_among(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that git ignores.

        What is listed is not ignored. What lies beyond a link or in a submodule may be, and counts as such.
        """
        beyond = {path for path in paths if self.is_beyond_a_file(path.rstrip("/"))}
        asked = [path for path in paths if path not in beyond]
        matched = ignored_among(self.root, self.is_git, asked)
        if matched is None:  # git can say nothing of one of them
            self.answers["ignored_among", tuple(paths)] = None
            return set(paths)
        listed = (path for path in matched if self.has_file(path.rstrip("/")) or self.has_folder(path.rstrip("/")))
        ignored = beyond | matched.difference(listed)
        self.answers.update((("is_ignored", path), path in ignored) for path in paths)
        return ignored

    def exists(self, path: str) -> bool:
        """Whether it is on the disk, be it ignored or a broken link."""
        answer = self.answers["exists", path] = _lexists(self._root_with_slash + path)
        return answer

    def is_outside_checkout(self, path: str) -> bool:
        """Whether it is a tracked file or folder that a sparse checkout leaves out."""
        answer = (
            not _lexists(self._root_with_slash + path)
            and (self.has_file(path) or self.has_folder(path))
            and self.git_index.leaves_out(path)
        )
        self.answers["is_outside_checkout", path] = answer
        return answer

    def can_read(self, path: str) -> bool:
        """Whether there is something for `read_text`, on the disk or outside the checkout."""
        return _lexists(self._root_with_slash + path) or self._is_file_outside_checkout(path)

    def _is_file_outside_checkout(self, path: str) -> bool:
        """The usual checkout gets its answer without waiting for git's listing, or indexing it."""
        return self.git_index.may_be_sparse and self.has_file(path) and self.is_outside_checkout(path)

    def link_as_text(self, path: str) -> str | None:
        """The target, as written, of a link that git checked out as a text file."""
        answer = None
        with contextlib.suppress(OSError, ValueError, UnreadableFile):
            status = os.lstat(self._root_with_slash + path)
            if stat.S_ISREG(status.st_mode) and status.st_size <= LONGEST_LINK:
                text = self.read_text(path).strip()
                answer = text if text and "\n" not in text and self.git_index.stands_for_link(path) else None
        self.answers["link_as_text", path] = answer
        return answer

    def nested_repository(self, path: str) -> str | None:
        """The checked-out submodule, or other repository inside this one, that holds `path`."""
        answer = self._checkout_at_or_above(path.rpartition("/")[0])
        self.answers["nested_repository", path] = answer
        return answer

    def _checkout_at_or_above(self, folder: str) -> str | None:
        while folder and not _lexists(f"{self._root_with_slash}{folder}/.git"):
            folder = folder.rpartition("/")[0]
        return folder or None

    def is_marked_generated(self, path: str) -> bool:
        """Whether git's attributes call it `linguist-generated`."""
        answer = self.git_index.calls_generated(path, upwards(path)[1:], self.listed)
        self.answers["is_marked_generated", path] = answer
        return answer

    def file_at(self, path: str) -> str | None:
        """The regular file in the repository that `path` leads to."""
        answer = None if self.plain_size(path) is None else path
        # Windows drops these from a name, so that `a.md.` would pass for `a.md`.
        is_shortened = os.name == "nt" and path.endswith((".", " "))
        if not (answer or is_shortened) and _lexists(self._root_with_slash + path):
            with contextlib.suppress(UnreadableFile, OSError):
                real, status = self._real_path_and_status(path)
                answer = real if status and stat.S_ISREG(status.st_mode) else None
        self.answers["file_at", path] = answer
        return answer

    def text_of(self, path: str) -> str:
        """The text of a file that is not guidance; empty if it is unreadable."""
        try:
            text = self.read_text(path).removeprefix(BOM)
        except UnreadableFile:
            text = ""
        self.answers["text_of", path] = text
        return text

    def still_answers(self, earlier: Answers) -> bool:
        """Whether each of another instance's `answers` is this one's too."""
        self.ignored_among([path for method, path in earlier if method == "is_ignored"])
        for method, argument in earlier if self.was_written else earlier.keys() - self.answers.keys():
            if method != "is_ignored":
                getattr(self, method)(argument)
        return earlier.items() <= self.answers.items()

    @contextlib.contextmanager
    def unchanging(self) -> Iterator[None]:
        """For a block that writes nothing. In it, the system is asked only once about each plain file."""
        outer, self._sizes = self._sizes, {}
        try:
            yield
        finally:
            self._sizes = outer

    def plain_size(self, path: str) -> int | None:
        """The size of a regular file that is reached through no link. None says nothing: this is the quick way only."""
        if self._sizes and path in self._sizes:
            return self._sizes[path]
        if os.name != "posix" or path.startswith("/"):
            return None
        try:
            status = os.lstat(self._root_with_slash + path)
        except (OSError, ValueError):
            return None
        folder = path.rpartition("/")[0]
        is_plain = stat.S_ISREG(status.st_mode) and (folder in self._plain_folders or self._is_plain(folder))
        if not is_plain or "/.git/" in f"/{path.lower()}/":
            return None
        self._plain_folders.add(folder)
        if self._sizes is not None:
            self._sizes[path] = status.st_size
        return status.st_size

    @contextlib.contextmanager
    def noting(self) -> Iterator[dict[str, None]]:
        """Gathers what is consulted inside the block, apart from any block around it."""
        outer, self.consulted = self.consulted, {}
        try:
            yield self.consulted
        finally:
            self.consulted = outer

    def real_path(self, path: str, *, to_read: bool = False) -> str:
        """Where `path` leads once links are followed. It need not exist, but must stay in the repository.

        With `to_read`, a folder that was no link before is taken to be none now.
        """
        root = self._root_with_slash
        try:
            real = root + path if to_read and self._is_plain(path) else os.path.realpath(os.path.join(root, path))
        except ValueError as error:
            raise UnreadableFile(path, "is not a name that a file can have") from error
        if not (real + os.sep).startswith(root):
            raise UnreadableFile(path, "leads outside the repository, so it is left alone")
        relative = real[len(root) :].replace(os.sep, "/")
        if "/.git/" in f"/{relative.lower()}/":
            raise UnreadableFile(path, "leads into git's own folder, so it is left alone")
        return relative or "."

    def _is_plain(self, path: str) -> bool:
        """Whether it has no link or dots in it, and so needs no `realpath`, which is slow."""
        if os.name != "posix" or path.startswith("/"):
            return False
        folders: list[str] = []
        while True:
            folder, _, name = path.rpartition("/")
            if name in ("", ".", "..") or os.path.islink(self._root_with_slash + path):
                return False
            if folder in self._plain_folders:
                self._plain_folders.update(folders)
                return True
            folders.append(path := folder)

    def read_text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        """The exact text of a file: line endings and any byte order mark are kept.

        One that a sparse checkout leaves out is read from git's index.
        """
        try:
            text = self._read_bytes(path, limit).decode("utf-8")
        except OSError as error:
            link = self.root / path
            prefix = f"is a broken link to {os.readlink(link)}: " if os.path.islink(link) else "cannot be read: "
            raise UnreadableFile(path, f"{prefix}{error.strerror}") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            cause = f"is not UTF-8 text (byte {error.object[error.start]:#04x} on line {line}); save it as UTF-8"
            raise UnreadableFile(path, cause) from error
        if "\0" in text:
            raise UnreadableFile(path, "holds NUL bytes, so it is binary or UTF-16; save it as UTF-8")
        return text

    def _real_path_and_status(self, path: str) -> tuple[str, os.stat_result | None]:
        real = self.real_path(path, to_read=True)
        try:
            return real, os.stat(self._root_with_slash + real)
        except FileNotFoundError:
            return real, None

    def _read_bytes(self, path: str, limit: int) -> bytes:
        if (size := self.plain_size(path)) is not None:
            _require_within(path, size, limit)
            return _bytes_in(self._root_with_slash + path, size)
        real, status = self._real_path_and_status(path)
        if status is None:
            if not self._is_file_outside_checkout(real):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
            staged = self.git_index.staged_bytes(real)
            if staged is None:
                remedy = f"run `git sparse-checkout add {real.rpartition('/')[0] or real}`"
                cause = f"is outside the sparse checkout, and git has not fetched it; {remedy}"
                raise UnreadableFile(path, cause)
            _require_within(path, len(staged), limit)
            return staged
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFile(path, "is not a regular file")
        _require_within(path, status.st_size, limit)
        return _bytes_in(self._root_with_slash + real, status.st_size)


def _bytes_in(location: str, size: int) -> bytes:
    """In half the calls to the system that `open` makes, if the file still has that size."""
    file = os.open(location, READING)
    try:
        data = os.read(file, size + 1)
        return data if len(data) == size else data + b"".join(iter(lambda: os.read(file, MAX_FILE_BYTES), b""))
    finally:
        os.close(file)


def _lexists(path: str) -> bool:
    """As `os.path.lexists`, which is several times slower: it builds a status, or raises and catches an error."""
    if sys.platform != "linux":
        return os.path.lexists(path)
    try:
        return os.access(path, os.F_OK, follow_symlinks=False)
    except (ValueError, NotImplementedError):
        return os.path.lexists(path)


def _require_within(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableFile(path, f"is larger than the limit of {limit // 2**20} MiB")


def upwards(path: str) -> list[str]:
    """`path`, each folder above it, and the root."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def name_in(repository: Repository, location: str) -> str:
    """The repository's name for `location`, which need not exist: "." for the root. A link keeps its own name."""
    folder, base = (location, "") if os.path.isdir(location) else os.path.split(location)
    try:
        name = os.path.relpath(os.path.join(os.path.realpath(folder), base), repository.root).replace(os.sep, "/")
    except ValueError:  # on another drive
        name = ".."
    if name.split("/")[0] == "..":
        raise AgentlintError(f"{location}: is outside the repository at {repository.root}")
    return _as_listed(repository, name)


def from_here(location: str | os.PathLike[str]) -> str:
    """Relative to the working folder, or absolute where there is no such path, as from one drive to another."""
    try:
        return os.path.relpath(location)
    except ValueError:
        return os.path.abspath(location)


def _as_listed(repository: Repository, name: str) -> str:
    """The disks of macOS and Windows take several spellings of a name, and git lists one of them."""
    if name == "." or name in repository.files or name in repository.folders:
        return name
    wanted = _folded(name)
    for listed in (*repository.files, *repository.folders):
        if _folded(listed) == wanted:
            with contextlib.suppress(OSError):
                if os.path.samestat(os.lstat(repository.root / listed), os.lstat(repository.root / name)):
                    return listed
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
