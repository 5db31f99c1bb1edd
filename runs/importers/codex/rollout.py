"""Codex's session files, which it calls rollouts: bare, enveloped and paginated, and forked from one another."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from agentlint.plugin.run import Run
from agentlint.runs.commands.dialects import dialect_of
from agentlint.runs.commands.tools import first_of, plain_path
from agentlint.runs.importers.codex.calls import ToolCalls
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.locate import STATED_FOLDER
from agentlint.runs.logs.logfile import LogFile, Record, records_in
from agentlint.runs.transcript import text_of

ENVELOPES = frozenset({"session_meta", "turn_context", "response_item", "event_msg", "compacted", "world_state"})
CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_call"})
RESULTS = frozenset({"function_call_output", "custom_tool_call_output", "tool_result", "function_result"})
BOOKKEEPING = frozenset(
    "additional_tools compacted compaction ghost_snapshot image_generation_call inter_agent_communication_metadata "
    "reasoning token_usage_record tool_search_call tool_search_output world_state".split()
)
STATED_SHELL = re.compile(r"<environment_context>.*?<shell>([^<]{1,200})</shell>", re.S)
TYPED_KINDS = ("user.text", "unknown")
TOKENS = ("input_tokens", "output_tokens")
MAX_ANCESTORS = 1000
UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")  # opens with the time at which it was made
SUB_AGENT_SOURCES = ("subagent", "guardian_review", "memory_consolidation")


def recognises(record: Record) -> bool:
    is_bare_header = {"id", "timestamp", "instructions"} <= record.keys()
    return is_bare_header or "record_type" in record or (record.get("type") in ENVELOPES and "payload" in record)


def read(log: LogFile) -> Iterator[Run]:
    rollout = _Rollout(log)
    for record in log.records():
        log.each(rollout.take, [record])
        if log.passed_over_as:
            return
    if lineage := rollout.lineage:
        if lineage.parent and all(step.role == "system" for step in rollout.session.steps):
            log.pass_over("a fork with nothing of its own")
            return
        rollout.session.note(id=lineage.session(), origin=lineage.origin())
    yield rollout.session.run()


class _Rollout:
    def __init__(self, log: LogFile) -> None:
        self.log = log
        self.session = SessionTranscript("codex", log)
        self.calls = ToolCalls(self.session)
        self.lineage: Lineage | None = None
        self.began_headless = False
        self.copied_total: object = None
        self.inherited_tokens: list[int] | None = None

    def take(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload", record)
        self.session.note(started=record.get("timestamp"))
        if self.lineage and self.lineage.is_copy(record):
            self._take_copy(payload)
        elif kind == "session_meta" or (kind is None and "instructions" in record):
            self._take_header(payload)
        elif kind == "turn_context":
            self._move_to(payload.get("cwd"))
            self.session.note(model=payload.get("model"))
        elif kind == "event_msg":
            self._take_event(payload)
        elif "record_type" not in record:
            self._take_item(payload.get("type", kind), payload)

    def _take_header(self, header: Record) -> None:
        if self.lineage:  # it is written again when the thread's settings change
            return
        self.lineage = Lineage(header, self.log.path)
        if _is_housekeeping(header):
            self.log.pass_over("an approval review or another sub-agent of no user's session")
        if _spawner_of(header):
            self.session.thread = str(header.get("id"))
        self.began_headless = self.session.is_headless = _is_headless(header)
        self._move_to(header.get("cwd"))
        self.session.note(commit=(header.get("git") or {}).get("commit_hash"))
        self.session.say("system", header.get("base_instructions") or header.get("instructions"))

    def _move_to(self, folder: object) -> None:
        if folder and isinstance(folder, str):
            self.calls.cwd = plain_path(folder)
            self.session.note(cwd=self.calls.cwd)

    def _take_copy(self, payload: Record) -> None:
        """A copy makes no step, but tells where the token counts stood, and which shell is in use."""
        if payload.get("type") == "token_count" and payload.get("info"):
            self.copied_total = payload["info"]["total_token_usage"]
        elif payload.get("role") == "user":
            self._note_environment(text_of(payload.get("content")))

    def _take_event(self, event: Record) -> None:
        """Events repeat the response items, but for tokens and the ends of commands and patches."""
        item = event.get("item") or event
        if event.get("type") == "token_count" and event.get("info"):
            self._take_tokens(event["info"])
        elif event.get("type") == "task_started":
            trigger = (event.get("turn_attribution") or {}).get("turn_trigger")
            self.session.is_headless = self.began_headless or trigger == "exec"
        elif item.get("type") in ("CommandExecution", "exec_command_end"):
            self.calls.take_command_event(item)
        elif item.get("type") in ("FileChange", "patch_apply_end"):
            self.calls.take_patch_event(item)

    def _take_tokens(self, info: Record) -> None:
        """A fork's running total may start from its parent's."""
        total = info["total_token_usage"]
        if total == self.copied_total and self.inherited_tokens is None:
            return
        if self.inherited_tokens is None:
            is_a_fork = self.lineage and self.lineage.parent
            last = (info.get("last_token_usage") if is_a_fork else None) or total
            self.inherited_tokens = [total.get(name, 0) - last.get(name, 0) for name in TOKENS]
        own = (max(total.get(name, 0) - before, 0) for name, before in zip(TOKENS, self.inherited_tokens, strict=True))
        self.session.spend("total", *own)
        if last := info.get("last_token_usage"):  # an event that repeats the total is no new request
            request = ("request", total.get("input_tokens"))
            self.session.count_request(request, last.get("input_tokens"), last.get("cached_input_tokens"))

    def _take_item(self, kind: Any, item: Record) -> None:
        if kind == "message" or (kind is None and "role" in item):
            self._take_message(item)
        elif kind == "agent_message":  # from another agent
            self.session.say("system", item.get("content"))
        elif kind in CALLS:
            name = item.get("name") or item.get("function", {}).get("name") or kind.removesuffix("_call")
            self.calls.take_call(item.get("call_id"), name, first_of(item, "arguments", "input", "action"))
        elif kind in RESULTS:
            self.calls.take_result(item.get("call_id"), first_of(item, "output", "result"))
        elif kind not in BOOKKEEPING:
            self.log.skip(kind)

    def _take_message(self, item: Record) -> None:
        content, role = first_of(item, "content", "message"), item["role"]
        if role != "assistant":
            self._note_environment(text_of(content))
        if role != "user":
            self.session.say("agent" if role == "assistant" else "system", content)
            return
        parts = content if isinstance(content, list) else [content]
        kinds = (item.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds") or ()
        for at, part in enumerate(parts):
            if len(kinds) != len(parts) or kinds[at] in TYPED_KINDS:
                self.session.prompt(part)
            else:
                self.session.say("system", part)

    def _note_environment(self, text: str) -> None:
        if not self.calls.cwd and (folder := STATED_FOLDER.search(text)):
            self._move_to(folder[1])
        if shell := STATED_SHELL.match(text, max(text.rfind("<environment_context>"), 0)):
            self.calls.shell = dialect_of(shell[1])


def _is_headless(header: Record) -> bool:
    """`codex exec`, the SDK that is built on it, a schedule, or another agent that uses Codex as a tool."""
    is_exec = header.get("source") in ("exec", "mcp") or header.get("originator") in ("codex_exec", "codex_sdk_ts")
    return is_exec or header.get("thread_source") == "automation"


def _spawner_of(header: Record) -> str:
    """The thread that started this one as its sub-agent, if the header says."""
    source = header.get("source")
    agent = source.get("subagent") if isinstance(source, dict) else None
    spawn = agent.get("thread_spawn", {}) if isinstance(agent, dict) else {}
    return str(header.get("parent_thread_id") or spawn.get("parent_thread_id") or "")


def _is_housekeeping(header: Record) -> bool:
    """Whether a thread is an approval review, or another sub-agent that belongs to no user's session."""
    source = header.get("source")
    agent = source.get("subagent") if isinstance(source, dict) else None
    if agent == {"other": "guardian"} or header.get("thread_source") == "guardian_review":
        return True
    is_internal = isinstance(source, dict) and not {"subagent", "internal"}.isdisjoint(source)
    is_a_sub_agent = is_internal or source == "subagent" or header.get("thread_source") in SUB_AGENT_SOURCES
    return is_a_sub_agent and not _spawner_of(header)


class Lineage:
    """A thread's ancestry. Codex has marked a fork's copies in several ways, or not at all: the surest is used."""

    def __init__(self, header: Record, path: Path) -> None:
        self._header, self._path = header, path
        self._id = str(header.get("id"))
        self._ancestors: dict[str, Record] = {}  # the headers that were copied in
        self.parent = str(header.get("forked_from_id") or "")  # empty unless it is a fork
        # A fork with a `history_base` refers to its parent's file, and copies nothing.
        self._may_copy = self._is_copying = bool(self.parent) and not header.get("history_base")
        self._is_dated = False
        self._prompts = 0

    def is_copy(self, record: Record) -> bool:
        """Whether a record is a copy of the parent's. Ask it of each record after the header, in order."""
        kind, payload = record.get("type"), record.get("payload", record)
        if kind == "session_meta" and payload.get("id") != self._id:
            if not self._ancestors and not self.parent:
                self.parent, self._may_copy = str(payload["id"]), True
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
        if _spawner_of(self._header) and self._header.get("session_id") not in (None, self._id):
            return str(self._header["session_id"])
        name, header = str(self._header.get("id") or ""), self._header
        for _ in range(MAX_ANCESTORS):
            if not _spawner_of(header):
                break
            name = _spawner_of(header)
            header = self._header_of(name)
        return name

    def origin(self) -> str:
        """The thread that a chain of forks began with."""
        name = self.session()
        # No file is looked up for a sub-agent: its run takes the origin from the main log, if that is there.
        header = self._ancestors.get(name, {}) if _spawner_of(self._header) else {"forked_from_id": self.parent}
        for _ in range(MAX_ANCESTORS):
            if not header.get("forked_from_id"):
                break
            name = str(header["forked_from_id"])
            header = self._header_of(name)
        return name

    def _is_inherited(self, item: Record) -> bool:
        if self._parents_items:
            return item.get("role") == "developer" or _mark(item) in self._parents_items
        if not (self._ancestors and _spawner_of(self._header)):
            return False  # nothing tells the copies apart, so they stay, and the origin keeps them from counting
        # With its parent's log gone, only what follows a sub-agent's last prompt is surely its own.
        self._prompts += item.get("role") == "user"
        return self._prompts < self._own_prompts

    @cached_property
    def _parents_items(self) -> set[int]:
        return set(map(_mark, _items_in(self._log_of(self.parent))))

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
