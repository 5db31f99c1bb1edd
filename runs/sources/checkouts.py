"""A repository's checkouts, and where a folder lies in relation to them."""

import contextlib
import os
import posixpath
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.history import RepositoryHistory

CLAUDE_WORKTREES = (".claude", "worktrees")
NAMED_DEPTH = 3  # of the folders that are tried against a name which cannot be decoded


class Where(Enum):
    """How a folder lies in relation to the repository."""

    HERE = auto()  # in a checkout's own folders
    APART = auto()  # inside a checkout, but in another repository or an ignored folder
    GONE_INSIDE = auto()  # in a folder of a checkout that git never tracked, and that is no more
    GONE = auto()  # outside, where no repository is now
    ELSEWHERE = auto()


class FolderLocation(NamedTuple):
    """Where a folder lies, and its path in the checkout if it is in one."""

    where: Where
    inside: str = ""  # the path from the checkout's root


class Checkouts:
    """A repository's own checkout and its worktrees, present and past."""

    def __init__(self, root: Path, history: RepositoryHistory, cache: DiscoveryCache) -> None:
        self.root, self.history = root, history
        flipped = str(root).swapcase()
        self._ignores_case = flipped != str(root) and os.path.exists(flipped) and os.path.samefile(flipped, root)
        # git forgets a worktree once it is removed.
        self.roots = [Path(path) for path in cache.accumulate("checkouts", [str(root), *history.worktrees()])]
        self._by_key = {self._key(path): path for path in self.roots}
        self._places: dict[str, FolderLocation] = {}
        self._tops: dict[Path, Path | None] = {}
        self._names: dict[object, dict[str, set[str]]] = {}

    def place(self, folder: str) -> FolderLocation:
        if folder not in self._places:
            self._places[folder] = (
                self._place(Path(os.path.realpath(folder))) if folder else FolderLocation(Where.ELSEWHERE)
            )
        return self._places[folder]

    def tracks(self, folder: str, below: str) -> bool:
        """Whether git tracks a folder below a session's own. One that is not in a checkout stands for a root."""
        where, inside = self.place(folder)
        path = posixpath.join(inside, below) if where is Where.HERE else below
        return self.history.tracks_folder(_composed(path), self._ignores_case)

    def looks_related(self, folder: str) -> bool:
        """Whether a worktree of ours might be called so. That is a reason to look closer, never evidence."""
        return any(name in _composed(folder).casefold() for name in self._related_names)

    def folder_named(self, name: str, encode: Callable[[str], str]) -> str:
        """The one folder in or beside a checkout to which an agent's `encode` gives this name, or ""."""
        if encode not in self._names:
            names = self._names[encode] = {}
            for folder, spelling in self._spellings():
                names.setdefault(encode(spelling), set()).add(folder)
        found = self._names[encode].get(name, set())
        return next(iter(found)) if len(found) == 1 else ""

    def _place(self, folder: Path) -> FolderLocation:
        root = self._root_above(folder)
        if root:
            folder = root.joinpath(*folder.parts[len(root.parts) :])
        top = self._top(folder)
        if top and self._is_ours(top) and not (root and root.is_relative_to(top)):
            root = top
        if not root:
            return FolderLocation(self._outside(folder, top))
        parts = folder.parts[len(root.parts) :]
        if top and top.is_relative_to(root) and not self._is_ours(top):
            return FolderLocation(Where.APART, "/".join(parts))
        if parts[:2] == CLAUDE_WORKTREES and len(parts) > 2:  # Claude Code makes these from the repository around them
            parts = parts[3:]
        inside = _composed("/".join(parts))
        return FolderLocation(self._inside(inside, os.path.isdir(folder)), inside)

    def _inside(self, inside: str, exists: bool) -> Where:
        history = self.history
        if not inside or history.tracks_folder(inside, self._ignores_case):
            return Where.HERE
        if history.is_in_submodule(inside):
            return Where.APART
        if history.ignored([f"{inside}/"]):
            return Where.APART if exists else Where.GONE_INSIDE
        is_ours = exists or history.is_empty or any(path != inside for path in history.once_tracked([inside]))
        return Where.HERE if is_ours else Where.GONE_INSIDE

    def _outside(self, folder: Path, top: Path | None) -> Where:
        # A repository of dotfiles, or one of many projects, says nothing about the folders in it.
        is_in_another = top and top != Path.home().resolve() and not self.root.is_relative_to(top)
        if is_in_another or top == folder or self.root.is_relative_to(folder):
            return Where.ELSEWHERE
        # Removing a worktree can leave its folder behind.
        return Where.GONE if not os.path.isdir(folder) or self.looks_related(str(folder)) else Where.ELSEWHERE

    def _root_above(self, folder: Path) -> Path | None:
        key = self._key(folder)
        for length in range(len(key), 0, -1):
            if root := self._by_key.get(key[:length]):
                # Some disks hold two folders whose names differ only in their Unicode form.
                spelled = Path(*folder.parts[:length])
                if not (os.path.exists(spelled) and os.path.exists(root)) or os.path.samefile(spelled, root):
                    return root
        return None

    def _key(self, path: Path) -> tuple[str, ...]:
        return tuple(_composed(part).casefold() if self._ignores_case else _composed(part) for part in path.parts)

    def _top(self, folder: Path) -> Path | None:
        """The root of the nearest repository that holds a folder."""
        if folder not in self._tops:
            tops = (above for above in (folder, *folder.parents) if os.path.exists(above / ".git"))
            self._tops[folder] = next(tops, None)
        return self._tops[folder]

    def _is_ours(self, top: Path) -> bool:
        common, marker = self.history.common_folder, top / ".git"
        if top == self.root or not common:
            return top == self.root
        with contextlib.suppress(OSError, ValueError):
            if marker.is_file():
                marker = top / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
            return marker.resolve() == common or marker.resolve().parent == common / "worktrees"
        return False

    @cached_property
    def _related_names(self) -> set[str]:
        names = [*(root.name for root in self.roots), *(name.rpartition("/")[2] for name in self.history.remotes)]
        return {"worktree", *(_composed(name).casefold() for name in names if name)}

    def _spellings(self) -> Iterator[tuple[str, str]]:
        """Each folder, with each way in which an agent may have been told its path."""
        below = ["", *(folder for folder in self.history.folders if folder.count("/") < NAMED_DEPTH)]
        for root in self.roots:
            for base in {root, *self._links_to(root)}:
                for folder in below if root.exists() else [""]:
                    yield from ((str(root / folder), one) for one in _forms(str(base / folder)))
            with contextlib.suppress(OSError):
                for beside in set(root.parent.iterdir()) - set(self.roots):
                    yield os.path.realpath(beside), str(beside)

    def _links_to(self, root: Path) -> Iterable[Path]:
        """The shell's name for the working folder tells how the user reaches the checkout."""
        typed = Path(os.environ.get("PWD", ""))
        return (path for path in (typed, *typed.parents) if path.is_absolute() and path.resolve() == root)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _forms(path: str) -> set[str]:
    drives = {path, path[:1].lower() + path[1:], path[:1].upper() + path[1:]}
    return {*drives, *(unicodedata.normalize(form, one) for form in ("NFC", "NFD") for one in drives)}
