"""The guidance that each run had: as git recorded it then, with the files that have only been saved since."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from agentlint.base.git import LINK, SUBMODULE, as_lines, git_in, read_objects, read_tree, split_fields
from agentlint.lint.agents import AGENT_FOLDERS, AGENTS, CLAUDE_CODE, CLAUDE_FILES, LOADED_NAMES, Agent
from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import LoadedGuidance, load_of
from agentlint.lint.repo.path_mapping import posix_path
from agentlint.lint.repo.recorded import Blob, RecordedRepository
from agentlint.lint.repo.repository import UnreadableFile, upwards
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.run import Run
from agentlint.regenerate.usage.commits import commits_at_start
from agentlint.runs.privacy.redact import redact_home
from agentlint.runs.store.run_store import RunSummary, Store
from agentlint.runs.transcript import utc

CLAUDE_READS_AGENTS_MD = (2, 1, 277)
MAX_HOPS = 8  # of imports and links
AGENT_BY_ID = {agent.id: agent for agent in AGENTS}
Edits = tuple[tuple[str, Blob | None], ...]  # the files that differ from HEAD's; None for one that is absent


class Version:
    """What one agent loaded from one state of the repository."""

    def __init__(self, loaded: LoadedGuidance, guidance: Guidance, commit: str = "", saved: str = "") -> None:
        self.loaded, self.guidance, self.commit = loaded, guidance, commit
        self.saved = saved  # when the newest of its uncommitted files was

    @cached_property
    def text(self) -> str:
        return self.loaded.text(separator="\n")


class _Saved(NamedTuple):
    """A file that is on the disk, and not so in HEAD."""

    when: str
    path: str
    blob: Blob


class History:
    """Gives each run's `Version`. `pages` are further files whose presence matters."""

    def __init__(self, today: Guidance, store: Store, runs: Sequence[RunSummary], pages: Collection[str]) -> None:
        self.today, self._pages, repository = today, pages, today.repository
        self._ask = git_in(repository.root) if repository.is_git else lambda *_, stdin=b"": b""
        self._root = posix_path(redact_home(repository.root.as_posix())).lower()
        made = {run: [commit[0] for commit in commits] for run, (_, commits) in store.commits().items()}
        self._commits = commits_at_start(self._ask, runs, made)
        tree = read_tree(self._ask, "HEAD").items()
        self._head = {path: Blob(one.id, one.mode == LINK) for path, one in tree if one.mode != SUBMODULE}
        self._texts: dict[str, str | None] = {}
        self._parsed: dict[tuple[str, str, str], GuidanceFile] = {}
        self._states: dict[tuple[Edits | None, int], Guidance] = {}
        self._versions: dict[tuple[Edits | None, int, str, bool], Version] = {}
        self._watched = {*AGENT_FOLDERS, *LOADED_NAMES, *pages, *today.names.values()} - {".github"}
        self._watched |= {path for agent in AGENTS for path in (*agent.settings_files, *agent.signs)}
        self._watched |= {".github/agents"}
        self._compare_with_head()

    def version_of(self, run: Run) -> Version | None:
        """None if nothing shows what the repository held then. The run's agent must be in `AGENT_BY_ID`."""
        commit, agent = self._commits.get(run.id, ""), AGENT_BY_ID[run.agent]
        # What is not committed is in no one else's checkout.
        is_here = not run.cwd or f"{posix_path(run.cwd).lower()}/".startswith(f"{self._root}/")
        saved = sum(one.when <= run.started for one in self._saved) if is_here else 0
        if not (commit or saved):
            return None
        release = tuple(map(int, re.findall(r"\d{1,9}", run.agent_version)))
        skips_agents_md = agent is CLAUDE_CODE and () < release < CLAUDE_READS_AGENTS_MD
        for _ in range(MAX_HOPS):
            key = (self._edits.get(commit), saved, agent.id, skips_agents_md)
            if key in self._versions:
                return self._versions[key]
            guidance = self._state(*key[:2])
            version = Version(_load(agent, guidance, skips_agents_md), guidance, commit, self._saved_at(saved))
            if not self._watch_what_it_missed(guidance):
                break
        self._versions[key] = version
        return version

    def edits_between(self, before: Version, after: Version, paths: Collection[str]) -> tuple[str, list[str]]:
        """When these files became as `after` has them, and the commits that made them so, the newest first."""
        span = [after.commit, *([f"^{before.commit}"] if before.commit else [])]
        options = ("--literal-pathspecs", "rev-list", "--timestamp", "--first-parent", *span, "--", *paths)
        found = self._ask(*options).decode().split() if after.commit else []
        saved = (one.when for one in self._saved if one.path in paths and one.when <= after.saved)
        return max([*saved, *(utc(int(one)) for one in found[:1])], default=""), [one[:8] for one in found[1::2]]

    def _saved_at(self, number: int) -> str:
        return self._saved[number - 1].when if number else ""

    def _compare_with_head(self) -> None:
        """One call finds how every run's commit differs from HEAD, so that runs with the same guidance share it."""
        commits, edits = set(self._commits.values()), dict[str, list[tuple[str, Blob | None]]]()
        head = self._ask("rev-parse", "HEAD").decode().strip()
        options = ("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--", *sorted(self._watched))
        pairs = as_lines(f"{commit} {head}" for commit in commits)
        fields, commit = iter(split_fields(self._ask("--literal-pathspecs", *options, stdin=pairs))), ""
        for field in fields:
            if field.startswith(":"):
                _, mode, _, identity, _ = field.split()
                is_a_file = int(mode, 8) not in (0, SUBMODULE)
                blob = Blob(identity, int(mode, 8) == LINK) if is_a_file else None
                edits.setdefault(commit, []).append((next(fields), blob))
            else:
                commit = field
        self._edits: dict[str, Edits] = {commit: tuple(edits.get(commit, ())) for commit in commits}
        self._base = {path: blob for path, blob in self._head.items() if not self._watched.isdisjoint(upwards(path))}
        blobs = [*self._base.items(), *(edit for its in edits.values() for edit in its)]
        self._fetch(blob.id for path, blob in blobs if blob and (blob.is_link or path.endswith((".md", ".json"))))

    def _watch_what_it_missed(self, guidance: Guidance) -> bool:
        """An import or a link may lead to any file, and to one that has gone since."""
        assert isinstance(guidance.repository, RecordedRepository)
        missed = {path for path in guidance.repository.missed if self._watched.isdisjoint(upwards(path))} - {"."}
        if missed:
            self._watched |= missed
            self._states.clear()
            self._compare_with_head()
        return bool(missed)

    def _state(self, edits: Edits | None, saved: int) -> Guidance:
        if (edits, saved) not in self._states:
            blobs = {} if edits is None else self._base | dict(edits)
            blobs |= {one.path: one.blob for one in self._saved[:saved]}
            present = {path: blob for path, blob in blobs.items() if blob}
            repository = RecordedRepository(self.today.repository, present, self._text)
            self._states[edits, saved] = _SharingGuidance(repository, self.today, self._parsed)
        return self._states[edits, saved]

    def _fetch(self, ids: Iterable[str]) -> None:
        wanted = list(set(ids) - self._texts.keys())
        for identity, content in zip(wanted, read_objects(self._ask, wanted), strict=True) if wanted else ():
            self._texts[identity] = None if content is None else content.decode(errors="replace")

    def _text(self, identity: str) -> str | None:
        if identity not in self._texts:
            self._fetch([identity])
        return self._texts[identity]

    @cached_property
    def _saved(self) -> list[_Saved]:
        return sorted(self._uncommitted())

    def _uncommitted(self) -> Iterator[_Saved]:
        today, head = self.today, RecordedRepository(self.today.repository, self._head, self._text)
        imported = {file.path for agent in today.agents for file in load_of(agent, today).files}
        for name, path in ({path: path for path in (*today.paths(), *imported, *self._pages)} | today.names).items():
            try:
                is_link = name != path
                text = posixpath.relpath(f"/{path}", f"/{name}/..") if is_link else today.repository.read_text(path)
                committed = head.file_at(name)
                if committed == path and (is_link or head.read_text(path).splitlines() == text.splitlines()):
                    continue
                self._texts[f"saved {name}"] = text
                when = utc(os.lstat(today.repository.root / name).st_mtime)
                yield _Saved(when, name, Blob(f"saved {name}", is_link))
            except (UnreadableFile, OSError):
                continue  # `check` reports it; no agent could load it


def _load(agent: Agent, guidance: Guidance, skips_agents_md: bool) -> LoadedGuidance:
    usual = guidance.agents
    if skips_agents_md:
        guidance.agents = tuple(one._replace(choices=(CLAUDE_FILES,)) if one.id == agent.id else one for one in usual)
    try:
        return load_of(agent, guidance)
    finally:
        guidance.agents = usual


class _SharingGuidance(Guidance):
    """Parses a text once, however many states of the repository hold it."""

    def __init__(
        self, repository: RecordedRepository, today: Guidance, parsed: dict[tuple[str, str, str], GuidanceFile]
    ) -> None:
        self._parsed = parsed
        super().__init__(repository, today.settings)

    def file(self, path: str) -> GuidanceFile | None:
        file = super().file(path)
        return file and self._parsed.setdefault((path, file.kind, file.text), file)
