"""OpenCode: `opencode run --format json`, and `opencode export`, whose messages may follow it one on each line."""

import re
from collections.abc import Iterator
from functools import partial

from agentlint.plugin.run import Run
from agentlint.runs.commands.tools import action_of, first_of, observation_of
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.logs.user_turns import own_answers
from agentlint.runs.transcript import text_of

BOOKKEEPING = frozenset("agent compaction file patch reasoning retry snapshot step-start subtask".split())
FORK_TITLE = re.compile(r" \(fork #\d+\)$")


def recognises(record: Record) -> bool:
    is_event = "sessionID" in record and ("part" in record or "error" in record)
    return is_event or ("info" in record and any("parts" in message for message in record.get("messages", [record])))


def read(log: LogFile) -> Iterator[Run]:
    reader = _OpenCodeReader(log)
    log.each(reader.take)
    if reader.forked_at and not reader.session.steps:
        log.pass_over("a fork with nothing of its own")
    yield reader.session.run()


class _OpenCodeReader:
    def __init__(self, log: LogFile) -> None:
        self.log = log
        self.session = SessionTranscript("opencode", log)
        self.forked_at = 0

    def take(self, record: Record) -> None:
        if "messages" in record:
            self._take_header(record["info"])
            self.log.each(self._take_message, record["messages"])
        elif "parts" in record:
            self._take_message(record)
        else:
            self.session.is_headless = True
            self.session.note(id=record.get("sessionID"), started=record.get("timestamp"))
            if "error" in record:
                self.session.say("system", record["error"].get("data", {}).get("message"))
            else:
                self._take_part("assistant", record["part"])

    def _take_header(self, info: Record) -> None:
        session, started = self.session, info.get("time", {}).get("created")
        session.thread = str(info["id"]) if info.get("parentID") else ""
        session.note(id=info.get("parentID") or info.get("id"), cwd=info.get("directory"), started=started)
        # `opencode run` and the GitHub action forbid questions, since nobody is there to answer.
        denied = (rule.get("permission") for rule in info.get("permission") or () if rule.get("action") == "deny")
        session.is_headless = not session.thread and "question" in denied
        if FORK_TITLE.search(info.get("title") or ""):
            self.forked_at = int(started or 0)

    def _take_message(self, message: Record) -> None:
        info = message["info"]
        created = info.get("time", {}).get("created")
        # A fork's copies get new ids, and keep their times.
        if created and not self.session.thread:
            self.session.note(origin=f"{created} {text_of(message['parts'])}")
        if not created or created >= self.forked_at:
            self.session.note(model=info.get("modelID"))
            self.log.each(partial(self._take_part, info["role"]), message["parts"])

    def _take_part(self, role: str, part: Record) -> None:
        kind, session = part["type"], self.session
        if kind == "text" and role != "user":
            session.say("agent", part)
        elif kind == "text" and (part.get("synthetic") or part.get("ignored")):
            session.say("system", part)
        elif kind == "text":
            session.prompt(part)
        elif kind == "tool":
            self._take_call(part["tool"], part["state"])
        elif kind == "step-finish":
            tokens = part.get("tokens", {})
            sent = tokens.get("input", 0) + sum(tokens.get("cache", {}).values())
            session.spend(part.get("id"), sent, tokens.get("output"))
            session.count_request(part.get("id"), sent, tokens.get("cache", {}).get("read"))
        elif kind not in BOOKKEEPING:
            self.log.skip(kind)

    def _take_call(self, tool: str, state: Record) -> None:
        session, details = self.session, state.get("metadata") or {}
        session.call(None, action_of(tool, state.get("input"), "."))
        if state.get("status") in ("completed", "error"):
            status = first_of(details, "exit", "exitCode")
            session.answer(None, observation_of(first_of(state, "output", "error"), status, "error" in state))
        session.take_feedback(text_of(state.get("error")))
        if tool == "question" and "answers" in details:
            session.prompt(list(own_answers(state["input"]["questions"], details["answers"])))
