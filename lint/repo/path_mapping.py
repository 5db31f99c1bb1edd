"""Maps the paths in a log, which may come from another machine or worktree, onto this checkout."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from unicodedata import normalize

from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Action, Run
from agentlint.runs.commands.effects import with_folders
from agentlint.runs.privacy.redact import redact_home

SCRATCH = ("/tmp/", "/private/", "/var/", "/dev/")
LONGEST_PATH = 1_000
FIRST_CD = re.compile(r"cd (/[\w./@+-]+)")
KEPT_INSIDE = re.compile(r"((?:\.\w+/)?\.?worktrees/[^/]+)(?:/|$)")
LISTED_WORKTREE = re.compile(r"(?m)^(?:worktree )?((?:[A-Za-z]:)?/\S+(?: \S+)*?)(?: +[0-9a-f]{7,64} [\[(].*)?$")


class PathMapper:
    """Translates the paths of one run into paths of this checkout."""

    def __init__(self, repository: Repository, run: Run) -> None:
        self.repository, self._run = repository, run
        self.start = posix_path(run.cwd) or _folder_of_edits(run, repository) or _usual_folder(run) or "/"
        self.start = self.start[:LONGEST_PATH]
        self.root = self._root_of(self.start)

    def absolute(self, path: str, folder: str = "") -> str:
        path = re.sub(r"^(?:~|\$HOME)(?=/|$)", "/home/user", posix_path(path))
        return posixpath.normpath(posixpath.join(folder or self.start, path))[:LONGEST_PATH]

    def relative(self, absolute: str) -> str | None:
        """The path from the repository's root, or None if it lies elsewhere."""
        if "$" in absolute:
            return None
        # A folder beside the repository is another project, whatever its name, unless the run shows it is a worktree.
        inside = _below(absolute, self.root)
        if inside is not None:
            kept_inside = KEPT_INSIDE.match(inside)
            return inside[kept_inside.end() :] if kept_inside and not self.exists(kept_inside[1]) else inside
        return next((found for tree in self._worktrees if (found := _below(absolute, tree)) is not None), None)

    @cached_property
    def _worktrees(self) -> list[str]:
        """The folders that the run made or listed as worktrees, the innermost first."""
        named: list[str] = []
        for step in self._run.steps:
            action, output = step.action, step.observation.text if step.observation else ""
            if action and action.command and "worktree" in action.command:
                named += self._worktrees_in(action, output)
            elif action and "worktree" in action.tool.lower():
                named += re.findall(r"(?<!\S)/\S+[^\s.,]", output)
        return sorted({self.absolute(path) for path in named}, key=len, reverse=True)

    def _worktrees_in(self, action: Action, output: str) -> Iterator[str]:
        for command, folder in with_folders(action.command or "", self.absolute(action.cwd), self.absolute):
            words = command.words
            if _below(folder, self.root) is None:
                continue
            if words[:3] == ("git", "worktree", "add"):
                operands = (word for before, word in pairwise(words[2:]) if before not in ("-b", "-B"))
                yield from islice((self.absolute(word, folder) for word in operands if not word.startswith("-")), 1)
            elif words[:3] == ("git", "worktree", "list"):
                yield from LISTED_WORKTREE.findall(output)

    def exists(self, path: str) -> bool:
        return not path or path in self.repository.files or path in self.repository.folders

    def _root_of(self, start: str) -> str:
        """A session may start in a package of the repository, not at its root."""
        here = posix_path(redact_home(self.repository.root.as_posix()))
        inside = _below(start, here)
        if inside is not None and self.exists(inside):
            return here
        parts = start.split("/")
        for at in range(2, len(parts)):
            is_telling = len(parts) - at > 1 or parts[at - 1] == self.repository.root.name
            if is_telling and "/".join(parts[at:]) in self.repository.folders:
                return "/".join(parts[:at])
        return start


def posix_path(path: str) -> str:
    """One spelling for all systems: `C:\\app` is `/c/app`, as in Git Bash, and letters are composed as git has them."""
    path = normalize("NFC", path.removeprefix("\\\\?\\"))
    if re.match(r"[A-Za-z]:[\\/]", path):
        path = "/" + path[0].lower() + path[2:]
    return re.sub(r"^/private(?=/(?:tmp|var)/)", "", path.replace("\\", "/"))


def _below(path: str, folder: str) -> str | None:
    prefix = folder.rstrip("/") + "/"
    opening = (path + "/")[: len(prefix)]
    is_on_a_drive = prefix[2:3] == "/"  # one session on Windows may spell its folder in several cases
    is_below = opening == prefix or (is_on_a_drive and opening.lower() == prefix.lower())
    return (path + "/")[len(prefix) :].rstrip("/") if is_below else None


def _folder_of_edits(run: Run, repository: Repository) -> str:
    """Where a run worked, for formats that do not say: what stands before this checkout's paths in its edits."""
    roots: Counter[str] = Counter()
    for path in (posix_path(path) for step in run.steps if step.action for path in step.action.edits):
        slashes = (at for at, character in enumerate(path[:LONGEST_PATH]) if character == "/" and path[0] == "/")
        roots.update(islice((path[:at] for at in slashes if path[at + 1 :] in repository.files), 1))
    return next((root for root, _ in roots.most_common(1)), "")


def _usual_folder(run: Run) -> str:
    """Failing that, the outermost folder that it kept going to."""
    commands = (step.action.command for step in run.steps if step.action and step.action.command)
    visits = Counter(match[1].rstrip("/") for command in commands if (match := FIRST_CD.match(command)))
    usual = next((folder for folder, _ in visits.most_common() if not (folder + "/").startswith(SCRATCH)), "")
    return min((folder for folder in visits if folder and _below(usual, folder) is not None), key=len, default="")
