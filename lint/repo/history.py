"""What git remembers of paths and commands that are gone."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlint.base.git import git, git_fields
from agentlint.lint.repo.repository import Repository, upwards

COMMITS_SEARCHED = 1_000
MAX_PATHS = 2_000  # on one command line
MAX_RENAMES = 5
NOTE = "\0history"  # stands among the paths in `Repository.consulted`
ALIKE = 90  # per cent; git also calls it a rename when only half of a file is the same
EMPTY_BLOBS = ("e69de29bb2d1", "473a0f4c3be8")  # the starts of their ids, by SHA-1 and SHA-256


class Rename(NamedTuple):
    """A move of a file or folder that git recorded."""

    old: str
    new: str
    is_certain: bool  # or else git may have paired two files that only look alike


def state(repository: Repository) -> object:
    """All that the answers here depend on, besides the list of files."""
    return _recent_commits(repository), repository.is_git and _departures(repository, "")


def deleted_in(repository: Repository, paths: Collection[str]) -> dict[str, str]:
    """For each of these files or folders that the repository lately had, the commit that last took from it."""
    if not repository.is_git:
        return {}
    known = _deletions(repository)
    if paths:
        repository.consulted[NOTE] = None
    if new := {path for path in paths if path not in known}:
        # A deletion that has yet to be committed has "" for its commit.
        staged = {place for gone in _departures(repository, "") for place in upwards(gone)}
        known.update({path: "" if path in staged or repository.has_file(path) else None for path in new})
        for commit, deleted in _changes(repository, "D", sorted(new)[:MAX_PATHS]):
            while deleted:
                if deleted in new and known[deleted] is None:
                    known[deleted] = commit
                deleted = deleted.rpartition("/")[0]
    return {path: last for path in paths if (last := known[path]) is not None}


def rename_of(repository: Repository, old: str) -> Rename | None:
    """Where a file or folder is now, following renames."""
    path, is_certain = old, True
    for _ in range(MAX_RENAMES):
        commit = deleted_in(repository, [path]).get(path)
        departures = _departures(repository, commit or "") if repository.is_git else {}
        moves = {gone.removeprefix(path): to for gone, to in departures.items() if (gone + "/").startswith(path + "/")}
        arrivals = [(to.new.removesuffix(rest), to) for rest, to in moves.items() if to and to.new.endswith(rest)]
        targets = Counter(target for target, _ in arrivals)
        # A folder has moved only if most of its files went to one place.
        if not targets or max(targets.values()) * 2 <= len(moves):
            return None
        path = targets.most_common(1)[0][0]
        is_split = len(targets) > 1 or len(arrivals) < sum(to is not None for to in moves.values())
        is_certain &= not is_split and any(to.is_certain for _, to in arrivals)
        if repository.exists(path) or repository.is_outside_checkout(path):
            return Rename(old, path, is_certain)
    return None


def command_removal(
    repository: Repository, manifests: list[str], name: str, names_in: Callable[[str], Collection[str]]
) -> tuple[set[str], set[str]] | None:
    """The commands that left and those that came, in the commit that took `name` out of a manifest."""
    repository.consulted[NOTE] = None
    for commit, path in _changes(repository, "M", manifests, f"-S{name}"):
        texts = (git(repository.root, "cat-file", "blob", f"{at}:{path}").stdout for at in (f"{commit}^", commit))
        before, after = (set(names_in(text.decode(errors="replace"))) for text in texts)
        if name in before - after:
            return before - after, after - before
    return None


@lru_cache(maxsize=4)
def _deletions(repository: Repository) -> dict[str, str | None]:
    """The answers of `deleted_in` so far."""
    return {}


@lru_cache(maxsize=256)
def _departures(repository: Repository, commit: str) -> dict[str, Rename | None]:
    """Each file that left in a commit, or with none in what is staged, and where it went."""
    program, *compared = ("diff-tree", "-r", "--no-commit-id", commit) if commit else ("diff-index", "--cached", "HEAD")
    fields = iter(git_fields(repository.root, program, "-z", "-M", "--raw", "--diff-filter=RD", *compared))
    departures: dict[str, Rename | None] = {}
    for facts in fields:
        *_, blob, _, status = facts.split()
        old = next(fields)
        departures[old] = None
        if status != "D":
            new = next(fields)
            is_alike = int(status[1:]) >= ALIKE or old.rpartition("/")[2] == new.rpartition("/")[2]
            departures[old] = Rename(old, new, is_alike and not blob.startswith(EMPTY_BLOBS))
    return departures


def _changes(repository: Repository, kind: str, paths: Collection[str], *options: str) -> Iterator[tuple[str, str]]:
    """(commit, path) for recent changes of one kind, newest first."""
    commits = _recent_commits(repository)
    arguments = ("diff-tree", "--stdin", "-r", "-z", "--name-status", f"--diff-filter={kind}", *options, "--", *paths)
    if commits.count(b"\n") < 2:
        return
    fields = iter(git_fields(repository.root, "--literal-pathspecs", *arguments, stdin=commits))
    commit = ""
    for field in fields:
        if field == kind:
            yield commit, next(fields)
        else:
            commit = field


@lru_cache(maxsize=4)
def _recent_commits(repository: Repository) -> bytes:
    if not repository.is_git:
        return b""
    return git(repository.root, "rev-list", f"--max-count={COMMITS_SEARCHED}", "HEAD").stdout
