"""Decides which sessions are a repository's, by their headers and by clues in their steps. A name is never enough."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from agentlint.plugin.run import Action, Run
from agentlint.runs.privacy.redact import redact
from agentlint.runs.sources.checkouts import Checkouts, Where
from agentlint.runs.sources.found_session import FoundSession, remote_name
from agentlint.runs.store.labels import CommitHistory

MOST_KEPT = 40  # of each kind
FILE_KEYS = ("file_path", "filePath", "absolute_path", "target_file", "targetFile", "path")
RUNS_GIT = re.compile(r"\bgit\s")
SHOWS_A_FILE = re.compile(r"(?:cat|nl -ba|sed -n ['\"]?[\d,]+p['\"]?) ([\w.][\w./-]*)(?: \|[^&;]*)?")
MOVES = re.compile(r"(?:\bcd|\bpushd|\bSet-Location|\bgit\s+-C|--git-dir)[\s=]+[\"']?([^\s\"';&|)]+)")
NAMES_A_REMOTE = re.compile(r"\bgit\s+(?:clone|ls-remote|submodule)\b")
MADE = re.compile(r"^\[[^\]\n]{1,120} ([0-9a-f]{7,40})\] (.*)", re.M)
LISTED = re.compile(r"^(?:[*|\\/ ]*(?:commit )?|HEAD (?:is now|detached) at )([0-9a-f]{7,40})(?= |\r?$)", re.M)
REMOTE = re.compile(r"^(?:To |origin\s+)(\w+://\S+|\S+@\S+:\S+|[\w.-]+\.\w+:\S+)", re.M)
SMALL_LOG = 2**20  # a larger one is searched for clues only if something suggests that it is ours
COMMON_BRANCHES = frozenset({"dev", "develop", "development", "main", "master", "staging", "trunk"})
FEWEST_DECIDING_FILES = 2  # one may be a README, or may never have been committed
FEWEST_EARLIER_SESSIONS = 2


class RepositoryClues(NamedTuple):
    """The commits, remotes and files that a session met, by which its repository can be recognised."""

    made: list[list[str]]  # the hash and the subject of each commit that it made
    listed: list[str]  # commits that git showed it
    remotes: list[str]
    files: list[str]  # those that were there before it and that it opened, from its folder


class Owner(Enum):
    US = auto()
    OTHER = auto()
    UNKNOWN = auto()


class Ownership:
    """Decides each session's owner: by its folder and header, then by clues in its log, then by the other sessions."""

    def __init__(self, checkouts: Checkouts, clues_of: Callable[[FoundSession], RepositoryClues]) -> None:
        self.checkouts, self.history, self.clues_of = checkouts, checkouts.history, clues_of

    def decide(self, sessions: Sequence[FoundSession]) -> dict[FoundSession, Owner]:
        """The owner of each. Logs are searched for clues only where the folder and the header leave a doubt."""
        near = [one for one in sessions if self._where(one) is not Where.ELSEWHERE]
        self.history.look_up(one.commit for one in near)
        plain = {one: self._by_header(one) for one in near}
        clues = {one: self.clues_of(one) for one in near if plain[one] is None}
        self.history.look_up(commit for found in clues.values() for commit in _commits(found))
        owners = {one: plain[one] or self._by_clues(one, clues[one]) for one in near}
        self._settle_by_date(owners)
        self._extend_to_folders(owners)
        return {one: owners.get(one, Owner.UNKNOWN) for one in sessions}

    def _where(self, session: FoundSession) -> Where:
        return self.checkouts.place(session.folder).where

    def _by_header(self, session: FoundSession) -> Owner | None:
        where, history = self._where(session), self.history
        if where is Where.APART:
            return Owner.OTHER
        if where is Where.HERE:
            return self._by_header_here(session)
        has_our_commit = history.has_commit(session.commit)
        # With a commit to bear it out, the host may be a mirror's, or an alias in the user's SSH settings.
        has_our_remote = _is_among(session.remote, history.remotes, on_any_host=has_our_commit)
        if session.remote and not has_our_remote:
            return Owner.OTHER
        if has_our_commit or (has_our_remote and not (session.commit and history.is_whole)):
            return Owner.US
        if session.commit and not session.remote:
            return Owner.OTHER
        is_likely = has_our_remote or self._is_our_branch(session) or self.checkouts.looks_related(session.folder)
        return None if is_likely or where is Where.GONE_INSIDE or session.size <= SMALL_LOG else Owner.UNKNOWN

    def _by_header_here(self, session: FoundSession) -> Owner | None:
        """Another project may have stood at this path, but only before this clone did."""
        history = self.history
        if history.is_empty or history.has_commit(session.commit) or self._is_known_remote(session.remote):
            return Owner.US
        is_earlier = session.started < history.made and history.is_whole
        if session.remote and session.commit:
            # Either the remote has changed and the commit is lost, or this clone was moved here.
            return Owner.OTHER if is_earlier else None
        return None if is_earlier else Owner.US

    def _by_clues(self, session: FoundSession, clues: RepositoryClues) -> Owner:
        history, where = self.history, self._where(session)
        if any(history.has_commit(commit) for commit, _ in clues.made):
            return Owner.US
        # One short hash can match by chance.
        saw_ours = 2 * sum(map(history.has_commit, clues.listed)) > len(clues.listed)
        if where is Where.HERE:
            is_ours = saw_ours or any(map(self._is_known_remote, clues.remotes))
            return Owner.US if is_ours else self._by_files(session, clues)
        has_our_remote = any(_is_among(one, history.remotes, saw_ours) for one in [session.remote, *clues.remotes])
        if clues.remotes and not has_our_remote:
            return Owner.OTHER
        # A fork lists our commits too, but makes its own.
        if (saw_ours and not clues.made) or (has_our_remote and (saw_ours or not session.commit)):
            return Owner.US
        first_folder = self.checkouts.place(session.folder).inside.partition("/")[0]
        is_among_worktrees = where is Where.GONE_INSIDE and "worktree" in first_folder
        has_our_files = 2 * len(self._known(clues.files)) > len(clues.files)
        is_suggested = has_our_remote or is_among_worktrees or self._is_our_branch(session)
        if has_our_files and (is_suggested or any(map(self._merged.find, clues.made))):
            return Owner.US
        is_strange = bool(_commits(clues)) and not (saw_ours or has_our_files)
        return Owner.OTHER if is_strange or (where is Where.GONE_INSIDE and not is_among_worktrees) else Owner.UNKNOWN

    def _by_files(self, session: FoundSession, clues: RepositoryClues) -> Owner:
        """For a session at this path that may be an earlier project's, and that git showed nothing of ours."""
        inside = self.checkouts.place(session.folder).inside
        files = [posixpath.join(inside, path) for path in clues.files]
        known = self._known(files)
        strange = sorted(set(files) - known)
        if len(strange) > len(known):
            known |= set(self.history.once_tracked(strange)).intersection(strange)
            strange = sorted(set(strange) - known - self.history.ignored(strange))
        names_another = bool(session.remote or clues.remotes)
        # A commit that it made may never have been pushed, so that counts only together with a strange file.
        saw_another = names_another or session.commit or clues.listed or (clues.made and strange)
        # Any project may have the same files at its top, and the same tools' settings.
        distinctive = [path for path in known if "/" in path and not path.startswith(".")]
        if len(known) > len(strange) and (len(known) >= FEWEST_DECIDING_FILES or not saw_another):
            return Owner.US if distinctive else Owner.UNKNOWN
        # Squashing and rebasing lose commits every day, so any sign of this project cancels them out.
        has_a_sign = distinctive or self._is_our_branch(session)
        if not (names_another or strange) and (has_a_sign or any(map(self._merged.find, clues.made))):
            return Owner.UNKNOWN
        # Its own files can be strange too: those of an abandoned branch, or notes that were never committed.
        is_another = len(strange) > len(known) + len(distinctive) and len(strange) >= FEWEST_DECIDING_FILES
        return Owner.OTHER if is_another or saw_another else Owner.UNKNOWN

    def _settle_by_date(self, owners: dict[FoundSession, Owner]) -> None:
        """A session with no clues at this path is ours, unless others show that an earlier project still stood here."""
        here = {one: owner for one, owner in owners.items() if self._where(one) is Where.HERE and one.started}
        ours = (one.started for one, owner in here.items() if owner is Owner.US)
        first_of_ours = min(ours, default=self.history.made)
        earlier = [one.started for one, owner in here.items() if owner is Owner.OTHER and one.started < first_of_ours]
        last_of_theirs = max(earlier) if len(earlier) >= FEWEST_EARLIER_SESSIONS else ""
        for one, owner in owners.items():
            if owner is Owner.UNKNOWN and self._where(one) is Where.HERE:
                owners[one] = Owner.OTHER if one in here and one.started < last_of_theirs else Owner.US

    def _extend_to_folders(self, owners: dict[FoundSession, Owner]) -> None:
        """Once a session shows that a folder was a worktree of ours, those there with no clues are ours too."""
        proven = {one.folder for one, owner in owners.items() if owner is Owner.US}
        proven -= {one.folder for one, owner in owners.items() if owner is Owner.OTHER}
        for one, owner in owners.items():
            # A folder such as `/tmp/work` serves one project after another.
            if owner is Owner.UNKNOWN and one.folder in proven and self.checkouts.looks_related(one.folder):
                owners[one] = Owner.US

    def _known(self, files: list[str]) -> set[str]:
        return {path for path in files if path in self.history.files or os.path.exists(self.checkouts.root / path)}

    def _is_known_remote(self, remote: str) -> bool:
        """At this very path, the upstream of a fork will do, and so will another name for the host."""
        return _is_among(remote, self.history.all_remotes, on_any_host=True)

    def _is_our_branch(self, session: FoundSession) -> bool:
        return bool(session.branch) and session.branch in self.history.branches - COMMON_BRANCHES

    @cached_property
    def _merged(self) -> CommitHistory:
        return CommitHistory(self.history.git, since="")


def _commits(clues: RepositoryClues) -> list[str]:
    return [*(commit for commit, _ in clues.made), *clues.listed]


def _is_among(remote: str, remotes: Collection[str], on_any_host: bool = False) -> bool:
    def key(name: str) -> str:
        return (name.partition("/")[2] if on_any_host else name).lower()

    return bool(remote) and key(remote) in map(key, remotes)


def clues_in(runs: Iterable[Run], folder: str, is_tracked: Callable[[str], bool]) -> RepositoryClues:
    """`is_tracked` is asked about folders below `folder`. Any other may hold a repository of its own."""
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
