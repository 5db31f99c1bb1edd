"""A commit's files, read from git's objects. Nothing is checked out, and no link is followed."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from agentlint.base.git import LINK, git, git_fields, git_in, read_tree
from agentlint.harness.replay.simulator.change_tracking import ChangeTracker, leaves_unchanged
from agentlint.runs.privacy.personal.deidentify import StandIns
from agentlint.runs.privacy.redact import REDACTED
from agentlint.runs.privacy.secrets.high_confidence import find_issued

MAX_FILE_BYTES = 2_000_000
KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
PLAIN_GREP = ("--no-color", "--no-textconv", "--no-column", "--no-recurse-submodules", "--no-line-number", "-I")


class CannotAnswer(Exception):
    """The commit does not show what the call would have seen."""


@dataclass(frozen=True)
class CommitTree:
    """The files of one commit."""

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

    @cached_property
    def key_lines(self) -> set[str]:
        """The lines of the private keys that it holds. A search shows them with nothing to give them away."""
        lines: set[str] = set()
        for name in git_fields(self.root, "grep", *PLAIN_GREP, "-lzF", "PRIVATE KEY", self.sha):
            with contextlib.suppress(CannotAnswer):
                text = self.read(name.partition(":")[2])
                keys = (text[start:end] for start, end, kind in find_issued(text) if kind == "private key")
                lines.update(line for key in keys for line in KEY_LINE.findall(key))
        return lines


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

    def grep(
        self, options: Sequence[str], patterns: Sequence[str], path: str, folder: str, globs: Sequence[str]
    ) -> str:
        """What `git grep` finds with `options`. Files are named from `path` as written, or bare if it is empty."""
        inside, is_file = self._inside(path, folder), self.is_file(path, folder)
        if any(re.search(r"\\[1-9]|\0", pattern) for pattern in patterns):  # a back-reference can take for ever
            raise CannotAnswer
        below = f"{inside}/".lstrip("/")
        wanted = [f":({'exclude,' if glob.startswith('!') else ''}glob){below}**/{glob.lstrip('!')}" for glob in globs]
        wanted += [f"{spec}/**" for spec in wanted if spec.startswith(":(exclude")]  # it may name a folder
        if is_file or all(glob.startswith("!") for glob in globs):
            wanted = [f":(literal){inside or '.'}", *([] if is_file else wanted)]
        if not is_file:
            self.files_under(path, folder)
        given = [word for pattern in patterns for word in ("-e", self.stand_ins.reveal(pattern))]
        grep = ("-c", "core.quotePath=false", "grep", *PLAIN_GREP, *options)
        if (found := git(self.commit.root, *grep, *given, self.commit.sha, "--", *wanted)).returncode > 1:
            raise CannotAnswer
        prefix, shown = (inside, path) if is_file else (below, path and path.rstrip("/") + "/")
        text = re.sub(
            f"(?m)^{self.commit.sha}:{re.escape(prefix)}", lambda _: shown, found.stdout.decode(errors="replace")
        )
        return KEY_LINE.sub(lambda line: REDACTED if line[0] in self.commit.key_lines else line[0], text)

    def _inside(self, path: str, folder: str) -> str:
        places = self.tracker.places
        absolute = places.absolute(path or ".", folder)
        inside = places.relative(absolute)
        if inside is None or re.search(r"[*?`{\0]", path) or not leaves_unchanged(self.tracker.changes, [absolute]):
            raise CannotAnswer
        return self.stand_ins.reveal(inside)
