"""The sessions that Entire has saved on a repository's checkpoint refs.

A checkpoint holds a numbered folder for each session, with the whole transcript so far. Checkpoints lie together on
one branch, or each on a ref of its own. In the second version, raw transcripts lie on other refs than their metadata.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple

import orjson

from agentlint.base.git import Git, as_lines, read_objects
from agentlint.plugin.run import Run
from agentlint.runs.logs.logfile import EmbeddedLog, Record, UnreadableLog, parse_json
from agentlint.runs.sources.found_session import joined
from agentlint.runs.transcript import utc

SOURCE = Path("entire-checkpoints")  # stands for the refs in a run's source
PATTERNS = ("refs/entire", "refs/heads/entire", "refs/remotes")
CHECKPOINT_REF = re.compile(r"refs/(?:heads/|remotes/.+/)?entire/(?:checkpoints|sessions)(?:/.+)?")
# The checkpoint's id is the name of its ref, or is cut in two to make its folder.
CHECKPOINT_FILE = re.compile(r"/(?:[0-9A-Za-z]{2}/([0-9a-f]{12}|[0-9A-Z]{26})|([0-9a-f]{2})/([0-9a-f]{10}))/(.+)")
SESSION_FILE = re.compile(
    r"(?:(\d+)/)?(metadata\.json|full\.jsonl|full\.log|raw_transcript|transcript\.jsonl)(?:\.(\d+))?"
)
SUB_AGENT_FILE = re.compile(r"(?:(\d+)/)?tasks/[^/]+/agent-([\w-]+)\.jsonl")
RAW, COMPACT = ("full.jsonl", "raw_transcript", "full.log"), "transcript.jsonl"
HIDDEN = "REDACTED"
DATE_PREFIX = re.compile(r"\A\d{4}-\d\d-\d\d-(?=.{20})")  # early versions put it before the agent's own id
# Others write logs that only Entire reads, so their compact transcripts are taken.
AGENTS_READ = ("agent", "claude", "codex", "copilot", "cursor", "factory", "gemini", "opencode", "pi")
BATCH_BYTES = 16 * 2**20
TREE_MODE = b"40000"


class GitObjects:
    """Reads git's objects in batches, and only those that the clone already has."""

    def __init__(self, git: Git, tips: Sequence[str]) -> None:
        """Holds what the trees of the commits `tips` hold."""
        self._git = git
        options = ("--objects", "--no-walk", "--no-object-names", "--missing=allow-any", "--stdin")
        present = git("rev-list", *options, stdin=as_lines(tips))
        sizes = git("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=present).decode().splitlines()
        self.sizes = {name: int(size) for name, size in map(str.split, sizes) if size.isdigit()}
        self._expected: dict[str, int] = {}
        self._batch: dict[str, bytes] = {}

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        held = list({name for name in names if name in self.sizes})
        contents = zip(held, read_objects(self._git, held), strict=True)
        return {name: content for name, content in contents if content is not None}

    def files(self, trees: dict[str, str]) -> Iterator[tuple[str, str]]:
        """The path and the name of each blob in `trees`, which gives a tree for each folder."""
        level = list(trees.items())
        while level:
            contents, below = self.read(tree for _, tree in level), []
            for folder, tree in level:
                for mode, name, child in _entries(contents.get(tree, b""), len(tree) // 2):
                    if mode == TREE_MODE:
                        below.append((f"{folder}/{name}", child))
                    else:
                        yield f"{folder}/{name}", child
            level = below

    def expect(self, names: Iterable[str]) -> None:
        """Say in which order `blob` will be asked, so that it can read ahead."""
        self._expected = {name: at for at, name in enumerate(dict.fromkeys(names))}

    def blob(self, name: str) -> bytes:
        if name not in self._batch:
            wanted, size = [name], self.sizes.get(name, 0)
            for following in list(self._expected)[self._expected.get(name, len(self._expected)) + 1 :]:
                size += self.sizes.get(following, 0)
                if size > BATCH_BYTES:
                    break
                wanted.append(following)
            self._batch.clear()
            self._batch = self.read(wanted)
        if name not in self._batch:
            raise UnreadableLog("is not in this clone, or is damaged")
        return self._batch.pop(name)


class TeamSession(NamedTuple):
    id: str
    logs: list[EmbeddedLog]  # its own, then its sub-agents'


@dataclass
class _Copy:
    """What one ref holds of one session at one checkpoint."""

    checkpoint: str
    slot: str
    files: dict[str, dict[int, str]] = field(default_factory=dict)  # the blob of each chunk of each file

    def chunks(self, name: str) -> list[str]:
        return [blob for _, blob in sorted(self.files.get(name, {}).items())]


class _Transcript(NamedTuple):
    """One saved copy of a session's log. Copies sort by their fields, and the greatest is the best."""

    is_raw: bool
    size: int
    saved: str
    chunks: list[str]
    agent: str


def checkpoint_refs(git: Git) -> dict[str, tuple[str, str]]:
    """The commit and the tree of each checkpoint ref. Shadow branches, which hold unfinished work, are left out."""
    listing = git("for-each-ref", "--format=%(refname) %(objectname) %(tree)", *PATTERNS).decode(errors="replace")
    rows = (line.split(" ") for line in listing.splitlines())
    return {ref: (commit, tree) for ref, commit, tree in rows if tree and CHECKPOINT_REF.fullmatch(ref)}


def team_sessions(git: Git) -> tuple[list[TeamSession], int]:
    """The sessions on the checkpoint refs, and how many more have no transcript in this clone."""
    refs = checkpoint_refs(git)
    objects = GitObjects(git, [commit for commit, _ in refs.values()])
    copies, sub_agents = _list(objects, {ref: tree for ref, (_, tree) in refs.items()})
    texts = objects.read(blob for copy in copies for blob in copy.chunks("metadata.json"))
    about: dict[tuple[str, str], Record] = {}
    for copy in copies:
        for blob in copy.chunks("metadata.json"):
            metadata = parse_json(texts.get(blob, b""))
            if isinstance(metadata, dict) and metadata.get("session_id") and "sessions" not in metadata:
                about[copy.checkpoint, copy.slot] = metadata
    ids = {place: DATE_PREFIX.sub("", str(metadata["session_id"])) for place, metadata in about.items()}

    found: dict[str, list[_Transcript]] = {}
    for copy in copies:
        if session := ids.get((copy.checkpoint, copy.slot)):
            found.setdefault(session, []).extend(_transcripts(copy, about[copy.checkpoint, copy.slot], objects))
    unnamed = {copy.checkpoint for copy in copies} - {checkpoint for checkpoint, _ in ids}
    sub_agents_of = _sub_agents_by_session(sub_agents, ids, objects)
    sessions, order = [], []
    for session, transcripts in sorted(found.items()):
        if transcripts:
            best, first_saved = max(transcripts), min(one.saved for one in transcripts)
            parts = {"": best.chunks} | sub_agents_of.get(session, {})
            logs = [
                _embedded_log(objects, session, thread, blobs, best.agent, first_saved)
                for thread, blobs in parts.items()
            ]
            sessions.append(TeamSession(session, logs))
            order += [blob for blobs in parts.values() for blob in blobs]
    objects.expect(order)
    return sessions, len(found) - len(sessions) + len(unnamed)


def _list(objects: GitObjects, trees: dict[str, str]) -> tuple[list[_Copy], list[tuple[str, str, str, str]]]:
    """The copies; and the checkpoint, the session's folder, the id and the blob of each sub-agent's transcript."""
    copies: dict[tuple[str, str, str], _Copy] = {}
    sub_agents = []
    for path, blob in objects.files(trees):
        if not (file := CHECKPOINT_FILE.search(path)):
            continue
        checkpoint = file[1] or file[2] + file[3]
        if own := SESSION_FILE.fullmatch(file[4]):
            slot = own[1] or ""
            copy = copies.setdefault((path[: file.start()], checkpoint, slot), _Copy(checkpoint, slot))
            copy.files.setdefault(own[2], {})[int(own[3] or 0)] = blob
        elif sub_agent := SUB_AGENT_FILE.fullmatch(file[4]):
            sub_agents.append((checkpoint, sub_agent[1] or "", sub_agent[2], blob))
    return list(copies.values()), sub_agents


def _transcripts(copy: _Copy, metadata: Record, objects: GitObjects) -> Iterator[_Transcript]:
    agent = str(metadata.get("agent") or "agent").lower()
    for name in (*RAW, COMPACT):
        chunks = copy.chunks(name)
        if chunks and all(objects.sizes.get(blob) for blob in chunks):
            is_raw = name != COMPACT
            if not is_raw or re.split(r"\W", agent)[0] in AGENTS_READ or COMPACT not in copy.files:
                size = sum(objects.sizes[blob] for blob in chunks)
                yield _Transcript(is_raw, size, utc(metadata.get("created_at")), chunks, agent)


def _sub_agents_by_session(
    sub_agents: list[tuple[str, str, str, str]], ids: dict[tuple[str, str], str], objects: GitObjects
) -> dict[str, dict[str, list[str]]]:
    """The longest copy of each. Where a checkpoint has several sessions, a sub-agent's log must name its parent."""
    sessions_at: dict[str, set[str]] = {}
    for (checkpoint, _), session in ids.items():
        sessions_at.setdefault(checkpoint, set()).add(session)
    longest = {one[2]: one for one in sorted(sub_agents, key=lambda one: objects.sizes.get(one[3], 0))}
    found: dict[str, dict[str, list[str]]] = {}
    for checkpoint, slot, thread, blob in longest.values():
        if objects.sizes.get(blob):
            parents = {ids[checkpoint, slot]} if (checkpoint, slot) in ids else sessions_at.get(checkpoint, set())
            if len(parents) > 1:
                opening = objects.blob(blob).partition(b"\n")[0]
                parents = {parent for parent in parents if parent.encode(errors="replace") in opening}
            if len(parents) == 1:
                found.setdefault(min(parents), {})[thread] = [blob]
    return found


def _embedded_log(
    objects: GitObjects, session: str, thread: str, blobs: list[str], agent: str, saved: str
) -> EmbeddedLog:
    def finish(run: Run) -> Run:
        run = replace(run, started=run.started or saved)
        if thread:
            return _as_sub_agent(run, session, thread)
        if not all(step.thread for step in run.steps):
            return replace(run, id=session)
        # Entire saves some agents' sub-agents as sessions, and may have taken the parent's id for a secret.
        if HIDDEN in run.id:
            return _as_sub_agent(replace(run, origin=HIDDEN), session, session)  # any two may share a parent
        return _as_sub_agent(run, run.id, session)

    def opened() -> IO[bytes]:
        return joined(line for blob in blobs for line in _as_lines(objects.blob(blob), session, agent))

    name = re.sub(r"[^\w-]", "_", f"{session}-{thread}" if thread else session)
    return EmbeddedLog(SOURCE / name, " ".join(blobs), opened, finish)


def _as_sub_agent(run: Run, parent: str, thread: str) -> Run:
    """What a parent told its sub-agent is not a person's words."""
    steps = (replace(step, thread=thread, role="system" if step.role == "user" else step.role) for step in run.steps)
    return replace(run, id=parent, steps=tuple(steps))


def _as_lines(chunk: bytes, session: str, agent: str) -> Iterator[bytes]:
    """Gemini CLI and OpenCode write one document, and each chunk of it is a document with some of the messages."""
    is_a_document = agent.startswith(("gemini", "opencode")) or chunk.startswith(b'{"messages"')
    document = parse_json(chunk) if is_a_document else None
    if not (isinstance(document, dict) and isinstance(document.get("messages"), list)):
        yield from (chunk, b"\n")
        return
    messages = document.pop("messages")
    # Entire drops Gemini CLI's header from chunks.
    header: Record = {"messages": []} if "info" in document else {"projectHash": "", "sessionId": session}
    yield from (orjson.dumps(record) + b"\n" for record in (header | document, *messages))


def _entries(tree: bytes, name_length: int) -> Iterator[tuple[bytes, str, str]]:
    at = 0
    while (end := tree.find(b"\0", at)) > 0:
        mode, _, name = tree[at:end].partition(b" ")
        at = end + 1 + name_length
        yield mode, name.decode(errors="replace"), tree[end + 1 : at].hex()
