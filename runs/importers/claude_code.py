"""Claude Code: session files, their sub-agents' files, and `--output-format stream-json`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agentlint.plugin.run import Observation, Run
from agentlint.runs.commands.tools import action_of, observation_of
from agentlint.runs.importers.claude_forks import UUID_LENGTH, origin_of, replayed_by
from agentlint.runs.importers.claude_queue import Queue
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import LogFile, Record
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


def recognises(record: Record) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    return kind == "file-history-snapshot" or "leafUuid" in record or (kind in BOOKKEEPING and bool(_session(record)))


def read(log: LogFile) -> Iterator[Run]:
    reader = _Reader(log)
    for record in log.records():
        if record.get("subtype") == "init" and reader.id not in ("", _session(record)):
            yield reader.run()
            reader = _Reader(log)
        log.each(reader.take, [record])
    if reader.has_copies and not reader.session.steps:
        log.pass_over("a fork with nothing of its own")
    yield reader.run()


def _session(record: Record) -> str:
    return str(record.get("sessionId") or record.get("session_id") or "")


class _Reader:
    def __init__(self, log: LogFile) -> None:
        self.log, self.stem = log, log.stem
        self.session = SessionTranscript("claude-code", log)
        self.queue = Queue()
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
            self.origin, self.replayed = origin_of(record, self.log.path), replayed_by(record, self.log.path)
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
        self.session.note(cwd=record.get("cwd"), started=record.get("timestamp"))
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
            session.spend(message.get("id"), sum(usage.get(n) or 0 for n in INPUT_TOKENS), usage.get("output_tokens"))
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
        self.queue.note_said(text_of(prompt))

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
