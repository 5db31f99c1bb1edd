"""Finds a repository's sessions in the agents' own folders."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from agentlint.base.git import Git
from agentlint.runs.importing import read_runs
from agentlint.runs.logs.locate import agent_homes, cursor_editor_homes, logs_under
from agentlint.runs.logs.logfile import EmbeddedLog, UnreadableLog, log_stem
from agentlint.runs.privacy.redact import redact_home
from agentlint.runs.sources import cursor, files, opencode
from agentlint.runs.sources.cache import DiscoveryCache
from agentlint.runs.sources.checkouts import Checkouts, Where
from agentlint.runs.sources.database import is_database, reading, tables_of
from agentlint.runs.sources.found_session import FoundSession, Log
from agentlint.runs.sources.ownership import Owner, Ownership, RepositoryClues, clues_in
from agentlint.runs.store.run_store import RunSummary, Store
from agentlint.runs.transcript import Importer

DATABASES = ("opencode*.db", "state.vscdb", "store.db")
INSIDE = (Where.HERE, Where.APART, Where.GONE_INSIDE)
FOREIGN = "it ran in another repository, or in a folder that this one does not track"


class SessionFinder:
    """Finds logs to import: those of a repository's own sessions, or those under paths that the user names."""

    def __init__(self, root: Path, git: Git, importers: Mapping[str, Importer]) -> None:
        self.cache, self.importers = DiscoveryCache(root), importers
        self.checkouts = Checkouts(root, git, self.cache)
        self.problems: list[str] = []
        self._owners: dict[FoundSession, Owner] = {}

    def our_logs(self) -> list[Log]:
        """The logs of every session, of any agent, that ran in this repository."""
        self._owners = Ownership(self.checkouts, self._clues).decide(list(self._all_sessions()))
        logs: list[Log] = []
        for session, owner in self._owners.items():
            if owner is Owner.US:
                with self._reporting(f"session {session.id}", self.problems):
                    logs += session.logs()
        return logs

    def named_logs(self, paths: Iterable[Path], errors: list[str]) -> list[Log]:
        """The logs in files, folders and databases, wherever they ran."""
        logs: list[Log] = []
        for path in paths:
            with self._reporting(path, errors):
                if not path.is_dir():
                    logs += self._sessions_in(path) if is_database(path) else [path]
                    continue
                for log in logs_under(path, also=DATABASES):
                    with self._reporting(log, errors):
                        logs += self._sessions_in(log) if any(map(log.match, DATABASES)) and is_database(log) else [log]
        return logs

    def set_aside_foreign_runs(self, store: Store) -> int:
        """Set aside stored runs that an earlier search took for their folder alone. Gives how many are new."""
        seen = {one.id: owner for one, owner in self._owners.items() if self._is_inside(one.folder)}
        homes = tuple(redact_home(str(home)) for homes in agent_homes().values() for home in homes)
        owners, unseen = {}, {}
        for run in store.summaries():
            if run.source.startswith(homes) and not run.named:
                if owner := seen.get(run.id) or seen.get(log_stem(Path(run.source).name)):
                    owners[run] = owner
                elif self._is_inside(folder := self._unredacted(run.cwd)):
                    unseen[FoundSession(run.id, folder, list, str(run.steps), started=run.started)] = run
        owners |= self._owners_of_stored(store, unseen)
        newly = [run for run, owner in owners.items() if owner is Owner.OTHER and not run.set_aside]
        for run in newly:
            store.set_aside(run.id, FOREIGN)
        for run in (run for run, owner in owners.items() if owner is Owner.US and run.set_aside == FOREIGN):
            store.set_aside(run.id, "")
        return len(newly)

    def _owners_of_stored(self, store: Store, runs: dict[FoundSession, RunSummary]) -> dict[RunSummary, Owner]:
        """The owners of runs whose logs are gone. With no remote stored, an unknown commit proves little."""
        history = self.checkouts.history
        history.look_up(run.commit for run in runs.values())
        runs = {
            replace(one, commit=run.commit if history.has_commit(run.commit) else ""): run for one, run in runs.items()
        }

        def clues(one: FoundSession) -> RepositoryClues:
            def search() -> RepositoryClues:
                return clues_in([store.load(one.id)], runs[one].cwd, partial(self.checkouts.tracks, one.folder))

            return RepositoryClues(*self.cache.get(f"stored {one.id}", one.stamp, search))

        return {runs[one]: owner for one, owner in Ownership(self.checkouts, clues).decide(list(runs)).items()}

    def _is_inside(self, folder: str) -> bool:
        return self.checkouts.place(folder).where in INSIDE

    def _unredacted(self, folder: str) -> str:
        """A stored folder's real path, since the store hides the name of the home folder."""
        for root in self.checkouts.roots:
            if Path(folder).is_relative_to(hidden := redact_home(str(root))):
                return str(root / Path(folder).relative_to(hidden))
        return ""

    def _all_sessions(self) -> Iterator[FoundSession]:
        homes, cache, checkouts = agent_homes(), self.cache, self.checkouts
        for home in homes["claude-code"]:
            yield from files.claude_sessions(home, cache)
        for home in homes["codex"]:
            yield from files.codex_sessions(home, cache)
        for home in homes["copilot-cli"]:
            yield from files.copilot_sessions(home, cache)
        for home in homes["gemini-cli"]:
            yield from files.gemini_sessions(home, cache, checkouts)
        for path in (path for home in homes["opencode"] for path in opencode.databases(home)):
            yield from self._from_database(path, opencode.sessions(path, cache, checkouts))
        yield from self._cursor_sessions(homes["cursor"])

    def _cursor_sessions(self, homes: list[Path]) -> Iterable[FoundSession]:
        """Each once. A database has more of a session than its transcript, which may be all that tells where it ran."""
        cache, checkouts = self.cache, self.checkouts
        found = {one.id: one for home in homes for one in cursor.transcript_sessions(home, cache, checkouts)}
        richer: list[FoundSession] = []
        for path in (path for home in homes for path in cursor.cli_databases(home)):
            richer += self._from_database(path, cursor.cli_sessions(path, cache, checkouts))
        for path in (home / "User/globalStorage/state.vscdb" for home in cursor_editor_homes()):
            if path.is_file():
                richer += self._from_database(path, cursor.editor_sessions(path, cache))
        for one in richer:
            folder = found[one.id].folder if one.id in found else ""
            found[one.id] = one if one.folder else replace(one, folder=folder, logs=partial(_placed, one, folder))
        return found.values()

    def _from_database(self, path: Path, sessions: Iterator[FoundSession]) -> list[FoundSession]:
        with self._reporting(path, self.problems):
            return list(sessions)
        return []

    def _sessions_in(self, path: Path) -> list[Log]:
        path = path.absolute()
        with reading(path) as database:
            tables = tables_of(database)
        if tables >= opencode.TABLES:
            return opencode.all_sessions(path)
        if tables >= cursor.EDITOR_TABLES:
            return cursor.editor_logs(path, self.cache)
        return cursor.cli_logs(path) if tables >= cursor.CLI_TABLES else [path]

    def _clues(self, session: FoundSession) -> RepositoryClues:
        def search() -> RepositoryClues:
            with contextlib.suppress(OSError, UnreadableLog):  # if it is ours, importing it will say why
                runs = (run for log in session.logs()[:1] for run in read_runs(log, self.importers, Counter()))
                return clues_in(runs, session.folder, partial(self.checkouts.tracks, session.folder))
            return RepositoryClues([], [], [], [])

        return RepositoryClues(*self.cache.get(f"traces {session.id} {session.folder}", session.stamp, search))

    @contextlib.contextmanager
    def _reporting(self, what: object, problems: list[str]) -> Iterator[None]:
        try:
            yield
        except (OSError, UnreadableLog) as error:
            problems.append(f"{what}: {getattr(error, 'strerror', None) or error}")


def _placed(session: FoundSession, folder: str) -> list[Log]:
    finish = partial(replace, cwd=folder)
    return [replace(log, finish=finish) if isinstance(log, EmbeddedLog) else log for log in session.logs()]
