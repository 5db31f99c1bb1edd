"""GitHub Copilot CLI's `events.jsonl`."""

import re
from collections.abc import Iterator

from agentlint.plugin.run import Run
from agentlint.runs.commands.tools import action_of, observation_of
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.transcript import Recent, text_of

BOOKKEEPING = tuple(
    "abort assistant. external_tool. hook. human_response. mcp. permission. session. skill. subagent. system. tool. "
    "tool_search.".split()
)
HEADLESS = re.compile(r"[^\n]{0,200}You are running in non-interactive mode")
SHELL_ID = re.compile(r"<[^<>\n]{0,80}shellId: ([\w-]+)[^<>\n]*>\s*\Z")
TYPED_ANSWER = "User responded: "  # a picked one is "User selected: "
UUID_LENGTH = 36


def recognises(record: Record) -> bool:
    return record.get("type") == "session.start" and "sessionId" in record["data"]


def read(log: LogFile) -> Iterator[Run]:
    reader = _CopilotReader(log)
    log.each(reader.take)
    reader.flush_prompt()
    yield reader.session.run()


class _CopilotReader:
    def __init__(self, log: LogFile) -> None:
        self.session = SessionTranscript("copilot-cli", log)
        self.cwd = "."
        self.prompt = ""
        self.shells: Recent[str, object] = Recent()  # the call that last used each
        self.tokens = (0, 0)

    def take(self, event: Record) -> None:
        kind, data, session = event["type"], event["data"], self.session
        thread = str(event.get("agentId") or data.get("parentToolCallId") or "")
        if kind == "system.message" and not thread and text_of(data).startswith("You are "):
            session.is_headless = bool(HEADLESS.match(text_of(data)))
        if kind.startswith(("user.", "system.message", "assistant.message", "tool.execution")):
            self.flush_prompt()
        session.thread = thread
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = data.get("context") or data
            self.cwd = context.get("cwd") or self.cwd
            session.note(id=data.get("sessionId"), started=data.get("startTime"))
            session.note(cwd=context.get("cwd"), commit=context.get("headCommit"))
        elif kind == "user.message":
            self._take_prompt(event, data)
        elif kind == "system.message":
            session.say("system", data)
        elif kind == "assistant.message":
            session.note(model=data.get("model"))
            session.say("agent", data)
        elif kind == "tool.execution_start":
            session.call(data["toolCallId"], action_of(data["toolName"], data.get("arguments"), self.cwd, "posix"))
        elif kind == "tool.execution_complete":
            self._take_result(data)
        elif kind in ("session.usage_record", "session.shutdown"):
            self._take_tokens(data)
        elif not kind.startswith(BOOKKEEPING):
            session.log.skip(kind)

    def flush_prompt(self) -> None:
        """A prompt is held back, because only the system message after it says whether a person is there."""
        if self.prompt:
            self.session.thread = ""
            self.session.prompt(self.prompt)
            self.prompt = ""

    def _take_prompt(self, event: Record, data: Record) -> None:
        if len(event.get("id") or "") == UUID_LENGTH:
            self.session.note(origin=f"{event['id']} {text_of(data)}")  # whatever copies the event keeps its id
        if self.session.thread or data.get("source") not in (None, "", "user") or data.get("isAutopilotContinuation"):
            self.session.say("system", data)
        else:
            self.prompt = text_of(data)

    def _take_result(self, data: Record) -> None:
        session, call_id = self.session, data["toolCallId"]
        output = data.get("result") or (data.get("error") or {}).get("message")
        result = observation_of(output, (data.get("shellExecution") or {}).get("exitCode"), not data.get("success"))
        step = session.step_of(call_id)
        session.answer(call_id, result)
        if not data.get("success"):
            session.take_feedback(result.text)
        if not step or not step.action:
            return
        action = step.action
        if action.command and (shell := SHELL_ID.search(result.text[-500:])):
            self.shells[shell[1]] = call_id
        elif action.tool in ("read_bash", "read_powershell") and data.get("success"):
            session.continue_answer(self.shells.get(str(action.arguments.get("shellId")), ""), result)
        elif action.tool == "ask_user" and result.text.startswith(TYPED_ANSWER):
            session.prompt(result.text.removeprefix(TYPED_ANSWER))

    def _take_tokens(self, data: Record) -> None:
        """Each request has a record. Older versions have only the totals at shutdown, which carry over a resume."""
        if "usage" in data:
            usages, before = [data["usage"]], self.tokens
        else:
            usages, before = [model["usage"] for model in (data.get("modelMetrics") or {}).values()], (0, 0)
        sent = before[0] + sum(usage.get("inputTokens") or 0 for usage in usages)
        received = before[1] + sum(usage.get("outputTokens") or 0 for usage in usages)
        self.tokens = max(self.tokens, (sent, received))
        self.session.spend("total", *self.tokens)
