"""What git knows of a repository, asked only when a session's owner depends on it."""

import contextlib
import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from agentlint.base.git import SUBMODULE, Git, as_lines, split_fields
from agentlint.runs.fingerprints import digest
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.found_session import commit_name, remote_name
from agentlint.runs.transcript import utc

ABBREVIATED = 20  # a partial clone tries to fetch an object that is named in full


class RepositoryHistory:
    """A repository's commits, remotes, branches and files, each asked of git on first use."""

    def __init__(self, root: Path, git: Git, cache: DiscoveryCache) -> None:
        self.root, self.git, self._cache = root, git, cache
        self._commits: dict[str, bool] = {}

    def worktrees(self) -> list[str]:
        lines = self._text("worktree", "list", "--porcelain").splitlines()
        return [os.path.realpath(line[9:]) for line in lines if line.startswith("worktree ")]

    @cached_property
    def common_folder(self) -> Path | None:
        folder = self._text("rev-parse", "--git-common-dir").removesuffix("\n")
        return (self.root / folder).resolve() if folder else None

    @cached_property
    def made(self) -> str:
        """When this clone came to be, by the oldest of the files that git wrote then."""
        times = []
        for name in ("HEAD", "config", "description", "hooks", "info") if self.common_folder else ():
            with contextlib.suppress(OSError):
                times.append(os.stat(os.path.join(self.common_folder or "", name)).st_mtime)
        return utc(min(times)) if times else ""

    @cached_property
    def is_empty(self) -> bool:
        return not self._text("rev-list", "--max-count=1", "--all")

    @cached_property
    def is_whole(self) -> bool:
        """Whether a commit or a file that the history lacks was never the repository's."""
        return not self.is_empty and self._text("rev-parse", "--is-shallow-repository").strip() != "true"

    @cached_property
    def remotes(self) -> set[str]:
        """The remote that agents record: `origin`, or any if there is none. The others may be forks."""
        return self._remotes.get("origin") or self.all_remotes

    @cached_property
    def all_remotes(self) -> set[str]:
        return {name for names in self._remotes.values() for name in names}

    @cached_property
    def branches(self) -> set[str]:
        return set(self._text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines())

    @cached_property
    def files(self) -> set[str]:
        return set(self._modes)

    @cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for path in self._modes:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return found

    def tracks_folder(self, folder: str, in_any_case: bool) -> bool:
        return folder in self.folders or (in_any_case and folder.casefold() in map(str.casefold, self.folders))

    def is_in_submodule(self, path: str) -> bool:
        parts = path.split("/")
        return any(self._modes.get("/".join(parts[: end + 1])) == SUBMODULE for end in range(len(parts)))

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

    @cached_property
    def _remotes(self) -> dict[str, set[str]]:
        """Each address as it is written, and as `insteadOf` rewrites it."""
        written = re.findall(r"^remote\.(.+)\.url (.+)$", self._text("config", "--get-regexp", r"^remote\."), re.M)
        rewritten = re.findall(r"^(.+)\t(.+) \((?:fetch|push)\)", self._text("remote", "-v"), re.M)
        found: dict[str, set[str]] = {}
        for name, url in written + rewritten:
            found.setdefault(name, set()).add(remote_name(url))
        return found

    @cached_property
    def _modes(self) -> dict[str, int]:
        entries = unicodedata.normalize("NFC", self._text("ls-files", "-z", "--stage")).split("\0")[:-1]
        return {entry.partition("\t")[2]: int(entry[:6], 8) for entry in entries}

    def _text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.git(*arguments, stdin=stdin))
