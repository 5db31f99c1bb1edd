"""A repository's history and checkouts, and where a folder lies in relation to them."""

import contextlib
import functools
import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from agentlint.base.git import SUBMODULE, Git, as_lines, split_fields
from agentlint.runs.fingerprints import digest
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.found_session import commit_name, remote_name
from agentlint.runs.transcript import utc

ABBREVIATED = 20  # a partial clone tries to fetch an object that is named in full
CLAUDE_WORKTREES = (".claude", "worktrees")
NAMED_DEPTH = 3  # of the folders that are tried against a name which cannot be decoded


class RepositoryHistory:
    """A repository's commits, remotes, branches and files, each asked of git only when an owner depends on it."""

    def __init__(self, root: Path, git: Git, cache: DiscoveryCache) -> None:
        self.root, self.git, self._cache = root, git, cache
        self._commits: dict[str, bool] = {}

    def worktrees(self) -> list[str]:
        lines = self._text("worktree", "list", "--porcelain").splitlines()
        return [os.path.realpath(line[9:]) for line in lines if line.startswith("worktree ")]

    @functools.cached_property
    def common_folder(self) -> Path | None:
        folder = self._text("rev-parse", "--git-common-dir").removesuffix("\n")
        return (self.root / folder).resolve() if folder else None

    @functools.cached_property
    def made(self) -> str:
        """When this clone came to be, by the oldest of the files that git wrote then."""
        times = []
        for name in ("HEAD", "config", "description", "hooks", "info") if self.common_folder else ():
            with contextlib.suppress(OSError):
                times.append(os.stat(os.path.join(self.common_folder or "", name)).st_mtime)
        return utc(min(times)) if times else ""

    @functools.cached_property
    def is_empty(self) -> bool:
        return not self._text("rev-list", "--max-count=1", "--all")

    @functools.cached_property
    def is_whole(self) -> bool:
        """Whether a commit or a file that the history lacks was never the repository's."""
        return not self.is_empty and self._text("rev-parse", "--is-shallow-repository").strip() != "true"

    @functools.cached_property
    def remotes(self) -> set[str]:
        """The remote that agents record: `origin`, or any if there is none. The others may be forks."""
        return self._remotes.get("origin") or self.all_remotes

    @functools.cached_property
    def all_remotes(self) -> set[str]:
        return {name for names in self._remotes.values() for name in names}

    @functools.cached_property
    def branches(self) -> set[str]:
        return set(self._text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines())

    @functools.cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for path in self.files:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return found

    def tracks_folder(self, folder: str, in_any_case: bool) -> bool:
        return folder in self.folders or (in_any_case and folder.casefold() in map(str.casefold, self.folders))

    def is_in_submodule(self, path: str) -> bool:
        parts = path.split("/")
        return any(self.files.get("/".join(parts[: end + 1])) == SUBMODULE for end in range(len(parts)))

    def ignored(self, paths: Collection[str]) -> set[str]:
        asked = os.fsencode("\0".join(paths))
        return set(split_fields(self.git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked)))

    def once_tracked(self, paths: list[str]) -> list[str]:
        """The files at or under `paths` that any commit has had. The answer is kept, since it walks all history."""

        def search() -> list[str]:
            options = ("--all", "--full-history", "--no-renames", "--diff-filter=A", "--name-only", "--format=", "-z")
            names = self._text("--literal-pathspecs", "log", "--no-show-signature", *options, "--", *paths)
            return sorted(set(names.split("\0")) - {""})

        return list(self._cache.get(f"tracked {digest(repr(paths))}", self.made, search))

    def look_up(self, commits: Iterable[str]) -> None:
        """Ask about many commits at once, ahead of `has_commit`."""
        asked = sorted(set(filter(commit_name, commits)) - self._commits.keys())
        if asked:
            names = as_lines(f"{commit[:ABBREVIATED]}^{{commit}}" for commit in asked)
            answers = self._text("cat-file", "--batch-check=%(objecttype)", stdin=names).splitlines()
            self._commits |= dict.fromkeys(asked, False)
            self._commits |= {commit: answer == "commit" for commit, answer in zip(asked, answers, strict=False)}

    def has_commit(self, commit: str) -> bool:
        """Whether git has a commit, even one that no branch holds any longer, as a removed worktree leaves them."""
        self.look_up([commit])
        return self._commits.get(commit, False)

    @functools.cached_property
    def _remotes(self) -> dict[str, set[str]]:
        """Each address as it is written, and as `insteadOf` rewrites it."""
        written = re.findall(r"^remote\.(.+)\.url (.+)$", self._text("config", "--get-regexp", r"^remote\."), re.M)
        rewritten = re.findall(r"^(.+)\t(.+) \((?:fetch|push)\)", self._text("remote", "-v"), re.M)
        found: dict[str, set[str]] = {}
        for name, url in written + rewritten:
            found.setdefault(name, set()).add(remote_name(url))
        return found

    @functools.cached_property
    def files(self) -> dict[str, int]:
        """The mode of each tracked file."""
        entries = unicodedata.normalize("NFC", self._text("ls-files", "-z", "--stage")).split("\0")[:-1]
        return {entry.partition("\t")[2]: int(entry[:6], 8) for entry in entries}

    def _text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.git(*arguments, stdin=stdin))


class Where(Enum):
    HERE = auto()  # in a checkout's own folders
    APART = auto()  # inside a checkout, but in another repository or an ignored folder
    GONE_INSIDE = auto()  # in a folder of a checkout that git never tracked, and that is no more
    GONE = auto()  # outside, where no repository is now
    ELSEWHERE = auto()


class FolderLocation(NamedTuple):
    where: Where
    inside: str = ""  # the path from the checkout's root


class Checkouts:
    """A repository's own checkout and its worktrees, present and past."""

    def __init__(self, root: Path, git: Git, cache: DiscoveryCache) -> None:
        self.root, self.history = root, RepositoryHistory(root, git, cache)
        flipped = str(root).swapcase()
        self._ignores_case = flipped != str(root) and os.path.exists(flipped) and os.path.samefile(flipped, root)
        # git forgets a worktree once it is removed.
        self.roots = [Path(path) for path in cache.accumulate("checkouts", [str(root), *self.history.worktrees()])]
        self._by_key = {self._key(path): path for path in self.roots}
        self.place, self._top = functools.cache(self._place), functools.cache(_top_above)
        self._names: dict[object, dict[str, set[str]]] = {}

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

    def _place(self, stated: str) -> FolderLocation:
        if not stated:
            return FolderLocation(Where.ELSEWHERE)
        folder = Path(os.path.realpath(stated))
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

    def _is_ours(self, top: Path) -> bool:
        common, marker = self.history.common_folder, top / ".git"
        if top == self.root or not common:
            return top == self.root
        with contextlib.suppress(OSError, ValueError):
            if marker.is_file():
                marker = top / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
            return marker.resolve() == common or marker.resolve().parent == common / "worktrees"
        return False

    @functools.cached_property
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


def _top_above(folder: Path) -> Path | None:
    """The root of the nearest repository that holds a folder."""
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _forms(path: str) -> set[str]:
    drives = {path, path[:1].lower() + path[1:], path[:1].upper() + path[1:]}
    return {*drives, *(unicodedata.normalize(form, one) for form in ("NFC", "NFD") for one in drives)}
