"""What git's index says of the files that are more than they seem on the disk."""

from pathlib import Path
from typing import NamedTuple

from agentlint.lint.listing import git, git_fields


class IndexState(NamedTuple):
    links: set[str]
    submodules: set[str]
    unmerged: set[str]
    skipped: set[str]  # marked skip-worktree, as all that a sparse checkout leaves out is
    skipped_folders: set[str]  # each folder above one of those
    assumed_unchanged: set[str]


def read_index(root: Path, is_git: bool) -> IndexState:
    state = IndexState(set(), set(), set(), set(), set(), set())
    for entry in git_fields(root, "ls-files", "-z", "-v", "--stage") if is_git else ():
        if entry.startswith("H 100"):  # an ordinary file
            continue
        facts, _, path = entry.partition("\t")
        tag, mode, _, stage = facts.split()
        if mode == "120000":
            state.links.add(path)
        if mode == "160000":
            state.submodules.add(path)
        if stage != "0":
            state.unmerged.add(path)
        if tag.islower():
            state.assumed_unchanged.add(path)
        if tag.upper() == "S":
            state.skipped.add(path)
            while (path := path.rpartition("/")[0]) and path not in state.skipped_folders:
                state.skipped_folders.add(path)
    return state


def staged_bytes(root: Path, path: str) -> bytes | None:
    """None if git does not have them, as in a partial clone."""
    blob = git(root, "cat-file", "blob", f":0:{path}")
    return None if blob.returncode else blob.stdout


def is_switched_on(root: Path, setting: str, *, default: bool) -> bool:
    return git(root, "config", "--type=bool", f"--default={default}", setting).stdout.startswith(b"true")


def marked_generated(root: Path, paths: list[str]) -> set[str]:
    """Those that have the attribute `linguist-generated`."""
    stdin = "\0".join(paths).encode(errors="surrogateescape")
    fields = git_fields(root, "check-attr", "-z", "--stdin", "linguist-generated", stdin=stdin)
    return {path for path, value in zip(fields[::3], fields[2::3], strict=True) if value in ("set", "true")}
