"""What a session's steps show of the repository that it worked in."""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agentlint.plugin.run import Action, Run
from agentlint.runs.privacy.redact import redact
from agentlint.runs.sources.found_session import remote_name

MOST_KEPT = 40  # of each kind
FILE_KEYS = ("file_path", "filePath", "absolute_path", "target_file", "targetFile", "path")
RUNS_GIT = re.compile(r"\bgit\s")
SHOWS_A_FILE = re.compile(r"(?:cat|nl -ba|sed -n ['\"]?[\d,]+p['\"]?) ([\w.][\w./-]*)(?: \|[^&;]*)?")
MOVES = re.compile(r"(?:\bcd|\bpushd|\bSet-Location|\bgit\s+-C|--git-dir)[\s=]+[\"']?([^\s\"';&|)]+)")
NAMES_A_REMOTE = re.compile(r"\bgit\s+(?:clone|ls-remote|submodule)\b")
MADE = re.compile(r"^\[[^\]\n]{1,120} ([0-9a-f]{7,40})\] (.*)", re.M)
LISTED = re.compile(r"^(?:[*|\\/ ]*(?:commit )?|HEAD (?:is now|detached) at )([0-9a-f]{7,40})(?= |\r?$)", re.M)
REMOTE = re.compile(r"^(?:To |origin\s+)(\w+://\S+|\S+@\S+:\S+|[\w.-]+\.\w+:\S+)", re.M)


class RepositoryClues(NamedTuple):
    """The commits, remotes and files that a session met, by which its repository can be recognised."""

    made: list[list[str]]  # the hash and the subject of each commit that it made
    listed: list[str]  # commits that git showed it
    remotes: list[str]
    files: list[str]  # those that were there before it and that it opened, from its folder


def clues_in(runs: Iterable[Run], folder: str, is_tracked: Callable[[str], bool]) -> RepositoryClues:
    """The clues in a session's runs.

    `is_tracked` is asked about folders below `folder`. Any other may hold a repository of its own.
    """
    clues, written, folder = RepositoryClues([], [], [], []), set(), _slashed(folder)
    for step in (step for run in runs for step in run.steps):
        action, result = step.action, step.observation
        if not action or (result and result.is_error):
            continue
        for path in filter(None, (_below(path, folder) for path in _files_of(action))):
            if _writes_whole_file(action, path):
                written.add(path)
            elif path not in written and path not in clues.files and len(clues.files) < MOST_KEPT:
                clues.files.append(path)
        if result and RUNS_GIT.search(action.command or "") and _stays_in(action, folder, is_tracked):
            clues.made.extend([commit, redact(subject.strip())] for commit, subject in MADE.findall(result.text))
            clues.listed.extend(LISTED.findall(result.text))
            clues.remotes.extend(map(remote_name, REMOTE.findall(result.text)))
    listed, remotes = (list(dict.fromkeys(kind))[:MOST_KEPT] for kind in (clues.listed, clues.remotes))
    return RepositoryClues(clues.made[-MOST_KEPT:], listed, remotes, clues.files)


def _files_of(action: Action) -> Iterable[str]:
    if shown := SHOWS_A_FILE.fullmatch(action.command or ""):  # Codex has no tool for reading
        return [posixpath.join(_slashed(action.cwd), shown[1])]
    if action.edits or not action.tool.lower().startswith(("read", "view")):
        return action.edits
    return [path for key in FILE_KEYS if isinstance(path := action.arguments.get(key), str)]


def _writes_whole_file(action: Action, path: str) -> bool:
    added = re.compile(rf"^\*\*\* (?:Add File|Move to): .*{re.escape(path)}", re.M)
    is_added = any(isinstance(text, str) and added.search(text) for text in action.arguments.values())
    return is_added or action.tool.lower().startswith(("write", "create"))


def _stays_in(action: Action, folder: str, is_tracked: Callable[[str], bool]) -> bool:
    """Whether a git command is about the session's own repository, as far as its text shows."""
    command = action.command or ""
    if NAMES_A_REMOTE.search(command):
        return False
    places = (_below(place, folder) for place in (action.cwd or ".", *MOVES.findall(command)))
    return all(place == "" or (place is not None and is_tracked(place)) for place in places)


def _below(path: str, folder: str) -> str | None:
    path = _slashed(path)
    if path.startswith(("~", "$")):
        return None
    whole = posixpath.normpath(posixpath.join(folder, path)) + "/"
    return whole[len(folder) + 1 : -1] if whole.lower().startswith(folder.lower() + "/") else None


def _slashed(path: str) -> str:
    return re.sub(r"\A([A-Za-z]):", r"/\1", path.replace("\\", "/"))
