"""What git remembers of paths and commands that are gone."""

import os
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

from agentlint.lint.listing import git
from agentlint.lint.repository import Repository

COMMITS_SEARCHED = 1_000
MAX_PATHS = 2_000  # on one command line
MAX_RENAMES = 5


def deleted_in(repository: Repository, paths: Collection[str]) -> dict[str, str]:
    """For each of these files or folders that the repository lately had, the commit that last took from it."""
    if not repository.is_git:
        return {}
    known = _deletions(repository)
    if new := {path for path in paths if path not in known}:
        # A deletion that has yet to be staged has "" for its commit.
        known.update({path: "" if path in repository.files else None for path in new})
        for commit, deleted in _changes(repository, "D", sorted(new)[:MAX_PATHS]):
            while deleted:
                if deleted in new and known[deleted] is None:
                    known[deleted] = commit
                deleted = deleted.rpartition("/")[0]
    return {path: last for path in paths if (last := known[path]) is not None}


def renamed_to(repository: Repository, path: str) -> str | None:
    """Where a file or folder is now, following renames."""
    for _ in range(MAX_RENAMES):
        commit = deleted_in(repository, [path]).get(path)
        moves = _renames(repository, commit or "") if repository.is_git else []
        old, new = next((move for move in moves if (move[0] + "/").startswith(path + "/")), ("", ""))
        if not old or not new.endswith(old.removeprefix(path)):
            return None
        path = new.removesuffix(old.removeprefix(path))
        if os.path.lexists(repository.root / path):
            return path
    return None


def command_renamed_to(
    repository: Repository, manifests: list[str], name: str, names_in: Callable[[str], Collection[str]]
) -> str | None:
    """The one command that appeared in the commit in which `name` left a manifest."""
    for commit, path in _changes(repository, "M", manifests, f"-S{name}"):
        texts = (git(repository.root, "cat-file", "blob", f"{at}:{path}").stdout for at in (f"{commit}^", commit))
        before, after = (set(names_in(text.decode(errors="replace"))) for text in texts)
        if name in before - after:
            return (after - before).pop() if len(after - before) == 1 else None
    return None


@lru_cache(maxsize=4)
def _deletions(repository: Repository) -> dict[str, str | None]:
    """The answers of `deleted_in` so far."""
    return {}


@lru_cache(maxsize=256)
def _renames(repository: Repository, commit: str) -> list[tuple[str, str]]:
    """In a commit, or with none, in what is staged."""
    program, *compared = ("diff-tree", "-r", "--no-commit-id", commit) if commit else ("diff-index", "--cached", "HEAD")
    fields = _fields(repository, program, "-z", "-M", "--name-status", "--diff-filter=R", *compared)
    return list(zip(fields[1::3], fields[2::3], strict=False))


def _changes(repository: Repository, kind: str, paths: Collection[str], *options: str) -> Iterator[tuple[str, str]]:
    """(commit, path) for recent changes of one kind, newest first."""
    commits = _recent_commits(repository)
    arguments = ("diff-tree", "--stdin", "-r", "-z", "--name-status", f"--diff-filter={kind}", *options, "--", *paths)
    fields = iter(
        _fields(repository, "--literal-pathspecs", *arguments, stdin=commits) if commits.count(b"\n") > 1 else ()
    )
    commit = ""
    for field in fields:
        if field == kind:
            yield commit, next(fields)
        else:
            commit = field


@lru_cache(maxsize=4)
def _recent_commits(repository: Repository) -> bytes:
    return (
        git(repository.root, "rev-list", f"--max-count={COMMITS_SEARCHED}", "HEAD").stdout if repository.is_git else b""
    )


def _fields(repository: Repository, *arguments: str, stdin: bytes = b"") -> list[str]:
    return os.fsdecode(git(repository.root, *arguments, stdin=stdin).stdout).split("\0")[:-1]
