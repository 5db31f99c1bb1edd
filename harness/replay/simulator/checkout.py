"""Answers reads of files and folders from a commit in git's objects.

Nothing is checked out, no link is followed, and no program that a model names is started.
"""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from agentlint.base.git import LINK, git, git_in, read_tree
from agentlint.harness.replay.simulator.change_tracking import ChangeTracker, leaves_unchanged
from agentlint.plugin.run import Action, Observation
from agentlint.runs.commands.tools import PATH_KEYS, first_of
from agentlint.runs.privacy.personal.deidentify import StandIns

MAX_FILE_BYTES = 2_000_000
READ_TOOLS = frozenset({"read", "read_file", "view", "view_file", "open_file"})
DEFAULT_LINES = 2000
WHOLE_FILES = re.compile(r"cat((?: [\w./@][\w./@-]*)+)")


class CannotAnswer(Exception):
    """The commit does not show what the call would have seen."""


@dataclass(frozen=True)
class CommitTree:
    root: Path
    sha: str
    files: Mapping[str, int | None]  # their sizes; None for a link or a submodule

    def read(self, path: str) -> str:
        size = self.files.get(path)
        if size is None or size > MAX_FILE_BYTES:
            raise CannotAnswer
        shown = git(self.root, "cat-file", "blob", f"{self.sha}:{path}")
        if shown.returncode or b"\0" in shown.stdout:
            raise CannotAnswer
        return shown.stdout.decode(errors="replace")


@lru_cache(maxsize=8)
def commit_at(root: Path, sha: str) -> CommitTree | None:
    """A commit's files, or None if this clone does not hold it."""
    if not re.fullmatch(r"[0-9a-f]{7,64}", sha) or git(root, "cat-file", "-e", f"{sha}^{{tree}}").returncode:
        return None
    entries = read_tree(git_in(root), sha, with_sizes=True)
    files = {path: None if entry.mode == LINK else entry.size for path, entry in entries.items()}
    return CommitTree(root, sha, files)


@dataclass(frozen=True)
class CommitView:
    """A commit as a conversation sees it. It answers only about paths that the conversation has not changed."""

    commit: CommitTree
    tracker: ChangeTracker
    guidance: Mapping[str, str] | None  # an arm's own guidance files, which stand in for the commit's
    stand_ins: StandIns

    def read(self, path: str, folder: str) -> str:
        inside = self._inside(path, folder)
        text = self.guidance[inside] if self.guidance and inside in self.guidance else self.commit.read(inside)
        return self.stand_ins.hide(text)  # whole, since a few lines out of a key look like nothing

    def is_file(self, path: str, folder: str) -> bool:
        return self._inside(path, folder) in self.commit.files

    def files_under(self, path: str, folder: str) -> list[str]:
        """The files in a folder, relative to it. One with nothing committed may still exist, so that is no answer."""
        prefix = (self._inside(path, folder) + "/").lstrip("/")
        if found := [file.removeprefix(prefix) for file in self.commit.files if file.startswith(prefix)]:
            return found
        raise CannotAnswer

    def _inside(self, path: str, folder: str) -> str:
        places = self.tracker.places
        absolute = places.absolute(path or ".", folder)
        inside = places.relative(absolute)
        if inside is None or re.search(r"[*?`{\0]", path) or not leaves_unchanged(self.tracker.changes, [absolute]):
            raise CannotAnswer
        return self.stand_ins.reveal(inside)


def answer_from(checkout: CommitView, action: Action) -> Observation | None:
    folder = checkout.tracker.folder_of(action)
    with contextlib.suppress(CannotAnswer, ValueError, TypeError):
        if action.command is None:
            return Observation(_by_tool(checkout, action.tool.lower(), action.arguments, folder))
        if whole := WHOLE_FILES.fullmatch(action.command):
            return Observation("".join(checkout.read(path, folder) for path in whole[1].split()), 0)
    return None


def _by_tool(checkout: CommitView, tool: str, arguments: dict[str, Any], folder: str) -> str:
    path = str(first_of(arguments, *PATH_KEYS, "dir_path", "directory") or "")
    if tool in READ_TOOLS:
        first, count = max(int(arguments.get("offset") or 1), 1), int(arguments.get("limit") or DEFAULT_LINES)
        lines = _lines(checkout.read(path, folder))[first - 1 : first - 1 + count]
        return _numbered(lines, first, "→") if tool == "read" else "".join(lines)
    if arguments.get("command") == "view" and checkout.is_file(path, folder):
        first, last = arguments.get("view_range") or (1, -1)
        lines = _lines(checkout.read(path, folder))[max(first, 1) - 1 : None if last == -1 else last]
        return f"Here's the result of running `cat -n` on {path}:\n{_numbered(lines, first)}"
    if arguments.get("command") == "view":
        found = (f"{path.rstrip('/')}/{entry}\n" for entry in _entries(checkout.files_under(path, folder), 2))
        return (
            f"Here's the files and directories up to 2 levels deep in {path}, excluding hidden items:\n{''.join(found)}"
        )
    if tool in ("ls", "list_dir", "list_directory", "list_files"):
        return "\n".join(_entries(checkout.files_under(path, folder), 1))
    raise CannotAnswer


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _numbered(lines: Sequence[str], first: int = 1, gap: str = "\t") -> str:
    return "".join(f"{number:6}{gap}{line}" for number, line in enumerate(lines, first))


def _entries(files: Sequence[str], depth: int) -> list[str]:
    """Files and folders that are not hidden, down to `depth`."""
    paths = (file.split("/")[:depth] for file in files)
    found = {"/".join(parts[: end + 1]) for parts in paths for end in range(len(parts))}
    return sorted(entry for entry in found if "/." not in f"/{entry}")
