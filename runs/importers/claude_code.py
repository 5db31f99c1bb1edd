"""Claude Code: session files, their sub-agents' files, and `--output-format stream-json`."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from agentlint.plugin.run import Observation, Run
from agentlint.runs.commands.tools import action_of, observation_of
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import HEAD_RECORDS, LogFile, Record, records_in
from agentlint.runs.logs.user_turns import own_answers
from agentlint.runs.transcript import Recent, text_of

BOOKKEEPING = frozenset(
    "agent-name agent-setting ai-title attachment bridge-session content-replacement custom-title "
    "file-history-delta file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation "
    "rate_limit_event result stream_event summary system worktree-state api-request api-request-blob "
    "api-request-route api-request-shape atis-latch call-started cost-state tools-used".split()
)
INPUT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
# The desktop app and the editor extension are built on the SDK too, but name themselves.
HEADLESS_ENTRY_POINTS = ("sdk-", "claude-code-github-action", "mcp")
CONDUCTOR_FOLDER = "/conductor/workspaces/"  # a front end for people that does not name itself
LOGS_QUEUED_MESSAGES = (2, 1, 97)  # before this version, only the queue's own records hold them
MAX_WAITING = 100
UUID_LENGTH = 36
MAX_ANCESTORS = 100
SUMMARISED_SESSION = re.compile(r"full transcript at: .{0,1000}?([\w-]{36})\.jsonl")


def recognises(record: Record) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    return kind == "file-history-snapshot" or "leafUuid" in record or (kind in BOOKKEEPING and bool(_session(record)))


def read(log: LogFile) -> Iterator[Run]:
    reader = _ClaudeCodeReader(log)
    for record in log.records():
        if record.get("subtype") == "init" and reader.id not in ("", _session(record)):
            yield reader.run()
            reader = _ClaudeCodeReader(log)
        log.each(reader.take, [record])
    if reader.has_copies and not reader.session.steps:
        log.pass_over("a fork with nothing of its own")
    yield reader.run()


def _session(record: Record) -> str:
    return str(record.get("sessionId") or record.get("session_id") or "")


class _ClaudeCodeReader:
    def __init__(self, log: LogFile) -> None:
        self.log, self.stem = log, log.stem
        self.session = SessionTranscript("claude-code", log)
        self.queue = _MessageQueue()
        self.id = self.origin = ""
        self.has_begun = self.has_copies = False
        self.seen: Recent[str, bool] = Recent()
        self.replayed: set[str] = set()
        self.has_own_file: dict[str, bool] = {}  # by sub-agent

    def run(self) -> Run:
        return replace(self.session.run(), id=self.id, origin=self.origin)

    def take(self, record: Record) -> None:
        kind = record.get("type")
        self._note_session(_session(record))
        if kind in ("user", "assistant") and not self.has_begun:
            self.origin, self.replayed = _origin_of(record, self.log.path), _replayed_by(record, self.log.path)
            self.has_begun = True
        if "forkedFrom" in record or record.get("uuid") in self.replayed:
            self.has_copies = True
        elif kind in ("user", "assistant"):
            self._take_message(record)
        elif kind == "progress":
            self._take_progress(record)
        elif kind == "attachment" and record["attachment"].get("type") == "queued_command":
            self._take_queued(record)
        elif kind == "queue-operation":
            self.queue.take(record)
        elif record.get("subtype") == "init":
            self.session.note(cwd=record.get("cwd"), model=record.get("model"))
            self.session.is_headless = True
        elif kind not in BOOKKEEPING:
            self.log.skip(kind)

    def _note_session(self, session_id: str) -> None:
        if session_id in ("", self.id) or self.id == self.stem:
            return
        if self.session.steps and self.stem.endswith(session_id):
            # A resumed session's file opens with copies from the session that it continues.
            self.session, self.has_copies = SessionTranscript("claude-code", self.log), True
        self.id = session_id

    def _enter(self, record: Record) -> bool:
        """Note where a record belongs. False if it is a repeat: a resumed session can write its past again."""
        name = record.get("uuid") or ""
        if len(name) == UUID_LENGTH:
            if name in self.seen:
                return False
            self.seen[name] = True
        sidechain = record.get("isSidechain") and (record.get("agentId") or "sidechain")
        self.session.thread = str(sidechain or record.get("parent_tool_use_id") or "")
        self.session.note(cwd=record.get("cwd"), started=record.get("timestamp"), agent_version=record.get("version"))
        if record.get("entrypoint") and not self.session.thread:
            self.session.is_headless = _is_headless(record)
        return True

    def _take_message(self, record: Record) -> None:
        message, session = record["message"], self.session
        content = message["content"]
        if not self._enter(record):
            return
        if record["type"] == "assistant" and not session.thread:
            for text in self.queue.unlogged():
                if _version(record) < LOGS_QUEUED_MESSAGES:
                    self._say_queued(text)
        if usage := message.get("usage"):
            session.note(model=message.get("model") != "<synthetic>" and message.get("model"))
            sent = sum(usage.get(name) or 0 for name in INPUT_TOKENS)
            session.spend(message.get("id"), sent, usage.get("output_tokens"))
            session.count_request(message.get("id"), sent, usage.get("cache_read_input_tokens"))
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            self._take_block(record, block)

    def _take_progress(self, record: Record) -> None:
        """Some versions echo a sub-agent's messages here. They are read only if its own file is missing."""
        data = record.get("data") or {}
        if data.get("type") != "agent_progress":
            return
        agent = str(data["agentId"])
        if agent not in self.has_own_file:
            folders = (self.log.path.parent, self.log.path.parent / self.id / "subagents")
            self.has_own_file[agent] = any((folder / f"agent-{agent}.jsonl").exists() for folder in folders)
        if not self.has_own_file[agent]:
            self._take_message({**data["message"], "isSidechain": True, "agentId": agent, "cwd": record.get("cwd")})

    def _take_queued(self, record: Record) -> None:
        attachment = record["attachment"]
        prompt = attachment.get("prompt")
        if not self._enter(record):
            return
        self.queue.note_logged(text_of(prompt))
        if attachment.get("commandMode", "prompt") != "prompt" or _is_a_notice(attachment):
            self.session.say("system", prompt)
        else:
            self._say_queued(prompt)

    def _say_queued(self, prompt: object) -> None:
        self.session.prompt(prompt)
        self.queue.said.append(text_of(prompt))

    def _take_block(self, record: Record, block: Record) -> None:
        kind, session = block.get("type"), self.session
        if kind == "tool_use":
            session.call(block.get("id"), action_of(block["name"], block.get("input"), record.get("cwd"), "posix"))
        elif kind == "tool_result":
            self._take_result(record, block)
        elif kind == "text" and record["type"] == "assistant":
            session.say("agent", block)
        elif kind == "text":
            text = text_of(block)
            self.queue.note_logged(text)
            # A plan is the agent's own text. It stands for the request only if it opens the session.
            is_a_plan = "planContent" in record and any(step.role == "agent" for step in session.steps)
            if is_a_plan or _is_a_notice(record):
                session.say("system", text)
            elif not self.queue.was_said(text):
                session.prompt(text)

    def _take_result(self, record: Record, block: Record) -> None:
        session, call_id = self.session, block.get("tool_use_id")
        step = session.step_of(call_id)
        action = step.action if step else None
        text, is_error = text_of(block.get("content")), bool(block.get("is_error"))
        details = record.get("toolUseResult") or record.get("tool_use_result")
        details = details if isinstance(details, dict) else {}
        if not action or action.command is None:
            result = Observation(text, None, is_error)
        elif is_error:
            result = observation_of(text, is_error=True)  # a denied or cancelled call has no status
        elif details.get("interrupted") or details.get("backgroundTaskId") or action.arguments.get("run_in_background"):
            result = Observation(text)
        else:
            result = Observation(text, 0)
        session.answer(call_id, result)
        if is_error:
            session.take_feedback(text)
        elif action and action.tool == "AskUserQuestion" and "answers" in details:
            answers = own_answers(action.arguments["questions"], details["answers"].values())
            notes = (text_of(one.get("notes")) for one in (details.get("annotations") or {}).values())
            session.prompt(list(dict.fromkeys([*answers, *notes])))  # a typed answer is also saved as a note


def _sender(record: Record) -> object:
    origin = record.get("origin")
    return origin.get("kind") if isinstance(origin, dict) else origin


def _is_a_notice(record: Record) -> bool:
    is_marked = record.get("isMeta") or record.get("isCompactSummary") or record.get("isSynthetic")
    return bool(is_marked or record.get("promptSource") == "system" or _sender(record) not in (None, "human"))


def _is_headless(record: Record) -> bool:
    if not record["entrypoint"].startswith(HEADLESS_ENTRY_POINTS):
        return False
    is_typed = _sender(record.get("attachment", record)) == "human" or record.get("promptSource") in ("typed", "queued")
    return not is_typed and CONDUCTOR_FOLDER not in str(record.get("cwd"))


def _version(record: Record) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", str(record.get("version")))))


@dataclass
class _QueuedMessage:
    text: str
    is_logged: bool = False  # a record of its own holds it too


class _MessageQueue:
    """The messages typed while Claude Code worked. It follows `queue-operation` records, so each is one step."""

    def __init__(self) -> None:
        self._waiting: deque[_QueuedMessage] = deque(maxlen=MAX_WAITING)
        self._delivered: deque[_QueuedMessage] = deque(maxlen=MAX_WAITING)
        self.said: deque[str] = deque(maxlen=MAX_WAITING)

    def take(self, record: Record) -> None:
        operation, text = record.get("operation"), text_of(record.get("content"))
        if operation == "enqueue":
            self._waiting.append(_QueuedMessage(text))
        elif operation == "popAll":  # taken back into the editor
            self._waiting.clear()
        elif self._waiting:
            message = next((one for one in self._waiting if one.text == text), self._waiting[0])
            self._waiting.remove(message)
            if operation == "remove":  # handed to the model within a turn
                self._delivered.append(message)

    def note_logged(self, text: str) -> None:
        for message in (*self._delivered, *self._waiting):
            if message.text == text and not message.is_logged:
                message.is_logged = True
                return

    def unlogged(self) -> list[str]:
        """The messages that have been delivered since the last call, and that only the queue has recorded."""
        texts = [one.text for one in self._delivered if not one.is_logged and not one.text.startswith("/")]
        self._delivered.clear()
        return texts

    def was_said(self, text: str) -> bool:
        """Whether a user record only repeats a queued message that is a step already."""
        if text not in self.said:
            return False
        self.said.remove(text)
        return True


def _origin_of(first: Record, path: Path) -> str:
    """A mark of the message that opened the conversation. Forks copy it, unless it has been summarised away."""
    for _ in range(MAX_ANCESTORS):
        summarised = first.get("isCompactSummary") and SUMMARISED_SESSION.search(text_of(first["message"]))
        parent = summarised[1] if summarised else first.get("forkedFrom", {}).get("sessionId")
        earlier = _first_message(_log_of(parent, path.parent))
        if not earlier or earlier == first:
            break
        first = earlier
    name = first.get("forkedFrom", {}).get("messageUuid") or first.get("uuid") or ""
    return f"{name} {first.get('timestamp')} {text_of(first['message'])}" if len(name) == UUID_LENGTH else ""


def _replayed_by(first: Record, path: Path) -> set[str]:
    """The ids of the parent's records, if `path` is a sub-agent's file that opens with a copy of them."""
    if not path.name.startswith("agent-"):
        return set()
    folder = path.parent.parent.parent if path.parent.name == "subagents" else path.parent
    parent = _log_of(first.get("sessionId"), folder)
    opening = _first_message(parent)
    if not opening or not (first.get("isCompactSummary") or first.get("uuid") == opening.get("uuid")):
        return set()
    names = (str(record.get("uuid")) for record in records_in(parent) if not record.get("isSidechain"))
    return {name for name in names if len(name) == UUID_LENGTH}


def _log_of(session: object, folder: Path) -> Path | None:
    return folder / f"{session}.jsonl" if session and re.fullmatch(r"[\w-]{1,100}", str(session)) else None


def _first_message(path: Path | None) -> Record | None:
    head = islice(records_in(path), HEAD_RECORDS)
    return next((record for record in head if record.get("type") in ("user", "assistant")), None)
