"""Where a Codex thread came from, and which of its records are copies of its parent's."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import orjson

from agentlint.runs.logs.logfile import Record, records_in

MAX_ANCESTORS = 1000
UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")  # opens with the time at which it was made
SUB_AGENT_SOURCES = ("subagent", "guardian_review", "memory_consolidation")


def spawner_of(header: Record) -> str:
    """The thread that started this one as its sub-agent, if the header says."""
    source = header.get("source")
    agent = source.get("subagent") if isinstance(source, dict) else None
    spawn = agent.get("thread_spawn", {}) if isinstance(agent, dict) else {}
    return str(header.get("parent_thread_id") or spawn.get("parent_thread_id") or "")


def is_housekeeping(header: Record) -> bool:
    """Whether a thread is an approval review, or another sub-agent that belongs to no user's session."""
    source = header.get("source")
    agent = source.get("subagent") if isinstance(source, dict) else None
    if agent == {"other": "guardian"} or header.get("thread_source") == "guardian_review":
        return True
    is_internal = isinstance(source, dict) and not {"subagent", "internal"}.isdisjoint(source)
    is_a_sub_agent = is_internal or source == "subagent" or header.get("thread_source") in SUB_AGENT_SOURCES
    return is_a_sub_agent and not spawner_of(header)


class Lineage:
    """A thread's ancestry, and which of its records are copies.

    Codex has marked a fork's copies in several ways, and at times not at all. The surest one at hand is used.
    """

    def __init__(self, header: Record, path: Path) -> None:
        self._header, self._path = header, path
        self._id = str(header.get("id"))
        self._ancestors: dict[str, Record] = {}  # the headers that were copied in
        self._parent = str(header.get("forked_from_id") or "")
        # A fork with a `history_base` refers to its parent's file, and copies nothing.
        self._may_copy = self._is_copying = bool(self._parent) and not header.get("history_base")
        self._is_dated = False
        self._prompts = 0

    @property
    def is_a_fork(self) -> bool:
        return bool(self._parent)

    def is_copy(self, record: Record) -> bool:
        """Whether a record is a copy of the parent's. Ask it of each record after the header, in order."""
        kind, payload = record.get("type"), record.get("payload", record)
        if kind == "session_meta" and payload.get("id") != self._id:
            if not self._ancestors and not self._parent:
                self._parent, self._may_copy = str(payload["id"]), True
            self._ancestors[payload["id"]] = payload
            self._is_copying = self._may_copy
        start = self._header.get("subagent_history_start_ordinal")
        if start is not None and "ordinal" in record:
            return bool(record["ordinal"] < start)
        if not self._may_copy:
            return False
        opens_a_turn = kind == "turn_context" or payload.get("type") == "task_started"
        if opens_a_turn and (turn := _made_at(payload.get("turn_id"))) and (thread := _made_at(self._id)):
            self._may_copy = self._is_copying = turn < thread
            self._is_dated = True
        elif kind == "response_item" and self._is_copying and not self._is_dated:
            self._is_copying = self._is_inherited(payload)
        return self._is_copying

    def session(self) -> str:
        """The user's thread: this one, or the one that its sub-agents lead back to."""
        if spawner_of(self._header) and self._header.get("session_id") not in (None, self._id):
            return str(self._header["session_id"])
        name, header = str(self._header.get("id") or ""), self._header
        for _ in range(MAX_ANCESTORS):
            if not spawner_of(header):
                break
            name = spawner_of(header)
            header = self._header_of(name)
        return name

    def origin(self) -> str:
        """The thread that a chain of forks began with."""
        name = self.session()
        # No file is looked up for a sub-agent: its run takes the origin from the main log, if that is there.
        header = self._ancestors.get(name, {}) if spawner_of(self._header) else {"forked_from_id": self._parent}
        for _ in range(MAX_ANCESTORS):
            if not header.get("forked_from_id"):
                break
            name = str(header["forked_from_id"])
            header = self._header_of(name)
        return name

    def _is_inherited(self, item: Record) -> bool:
        if self._parents_items:
            return item.get("role") == "developer" or _mark(item) in self._parents_items
        if not (self._ancestors and spawner_of(self._header)):
            return False  # nothing tells the copies apart, so they stay, and the origin keeps them from counting
        # With its parent's log gone, only what follows a sub-agent's last prompt is surely its own.
        self._prompts += item.get("role") == "user"
        return self._prompts < self._own_prompts

    @cached_property
    def _parents_items(self) -> set[int]:
        return set(map(_mark, _items_in(self._log_of(self._parent))))

    @cached_property
    def _own_prompts(self) -> int:
        return sum(item.get("role") == "user" for item in _items_in(self._path))

    def _header_of(self, thread: str) -> Record:
        if thread not in self._ancestors:
            first = next(records_in(self._log_of(thread)), {}).get("payload")
            self._ancestors[thread] = first if isinstance(first, dict) else {}
        return self._ancestors[thread]

    def _log_of(self, thread: str) -> Path | None:
        if not re.fullmatch(r"[\w-]{1,100}", thread):
            return None
        places = [(self._path.parent, "")]
        for folder in self._path.parents[:4]:
            if folder.name in ("sessions", "archived_sessions"):
                places += [(folder.parent, "sessions/*/*/*/"), (folder.parent, "archived_sessions/")]
        found = (path for folder, below in places for path in folder.glob(f"{below}*{thread}.jsonl*"))
        return next((path for path in found if path != self._path), None)


def _made_at(name: object) -> int:
    """Zero unless `name` is an id that tells when it was made."""
    match = UUID_7.match(str(name))
    return int(match[1] + match[2], 16) if match else 0


def _mark(item: Record) -> int:
    return hash(orjson.dumps([item.get(key) for key in ("type", "role", "call_id", "content")]))


def _items_in(path: Path | None) -> Iterator[Record]:
    items = (record.get("payload") for record in records_in(path) if record.get("type") == "response_item")
    return (item for item in items if isinstance(item, dict))
