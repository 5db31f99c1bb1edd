"""GitHub Copilot CLI's `events.jsonl`."""

from collections.abc import Iterator

from agentlint.plugin.run import Run
from agentlint.runs.logfile import LogFile, Record
from agentlint.runs.tools import action_of, observation_of
from agentlint.runs.transcript import Transcript

BOOKKEEPING = ("abort", "assistant.", "hook.", "permission.", "session.", "subagent.", "system.", "tool.")


def recognises(record: Record) -> bool:
    return record.get("type") == "session.start" and "sessionId" in record["data"]


def read(log: LogFile) -> Iterator[Run]:
    transcript = Transcript("copilot-cli")

    def take(event: Record) -> None:
        kind, data = event["type"], event["data"]
        transcript.thread = str(data.get("parentToolCallId") or "")
        if kind == "session.start":
            context = data.get("context") or {}
            transcript.note(id=data["sessionId"], started=data.get("startTime"))
            transcript.note(cwd=context.get("cwd"), commit=context.get("headCommit"))
        elif kind in ("user.message", "system.message"):
            transcript.say("user" if kind == "user.message" and not data.get("source") else "system", data)
        elif kind == "assistant.message":
            transcript.note(model=data.get("model"))
            transcript.say("agent", data)
        elif kind == "tool.execution_start":
            transcript.call(data["toolCallId"], action_of(data["toolName"], data.get("arguments"), "."))
        elif kind == "tool.execution_complete":
            output = data.get("result") or (data.get("error") or {}).get("message")
            transcript.answer(data["toolCallId"], observation_of(output, is_error=not data.get("success")))
        elif not kind.startswith(BOOKKEEPING):
            log.skip(kind)

    log.each(take)
    yield transcript.run()
