"""The paths in a repository, and the questions that rules ask about them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, wraps
from itertools import chain
from typing import Any, NamedTuple, TypeVar

Argument = TypeVar("Argument")
Answer = TypeVar("Answer")
Answers = dict[tuple[str, Any], Any]  # by method and argument


class PathIndex(NamedTuple):
    """A repository's paths, arranged for look-up."""

    folders: frozenset[str]
    by_name: dict[str, list[str]]  # every file's and folder's path, by its last part


def _noted(question: Callable[["Paths", Argument], Answer]) -> Callable[["Paths", Argument], Answer]:
    name = question.__name__

    @wraps(question)
    def ask(self: "Paths", argument: Argument, /) -> Answer:
        answer: Answer | None = self.path_answers.get((name, argument))
        if answer is None:
            answer = self.path_answers[name, argument] = question(self, argument)
        return answer

    return ask


class Paths:
    """The list of a repository's paths, which are relative and have forward slashes.

    Built-in rules use only the noted questions, so that a cached finding outlives any change to the list of paths
    that alters no answer.
    """

    listed: list[str]

    def __init__(self) -> None:
        self.path_answers: Answers = {}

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
        return any(fnmatchcase(path, pattern) for path in chain(self.listed, self.folders) if longest in path)

    @_noted
    def two_files_named(self, name: str) -> list[str]:
        """Enough to tell none from one and from several."""
        return sorted(self.files.intersection(self.index.by_name.get(name, ())))[:2]

    @_noted
    def files_ending(self, endings: tuple[str, ...]) -> list[str]:
        names = [name for name in self.index.by_name if name.endswith(endings)]
        return sorted(self.files.intersection(path for name in names for path in self.index.by_name[name]))

    def _with_name_from(self, start: str) -> Iterator[str]:
        names = self._names_in_order
        for position in range(bisect_left(names, start), bisect_left(names, start + "\U0010ffff")):
            yield from self.index.by_name[names[position]]

    @cached_property
    def _names_in_order(self) -> list[str]:
        return sorted(self.index.by_name)
