"""OpenCode: `opencode export` and `opencode run --format json`."""

from collections.abc import Iterator
from functools import partial

from agentlint.plugin.run import Run
from agentlint.runs.logfile import LogFile, Record
from agentlint.runs.tools import action_of, first_of, observation_of
from agentlint.runs.transcript import Transcript

BOOKKEEPING = frozenset({"step-start", "reasoning", "snapshot", "patch", "file", "agent", "compaction", "retry"})


def recognises(record: Record) -> bool:
    is_event = "sessionID" in record and ("part" in record or "error" in record)
    return is_event or ("info" in record and any("parts" in message for message in record.get("messages", ())))


def read(log: LogFile) -> Iterator[Run]:
    transcript = Transcript("opencode")

    def take_part(role: str, part: Record) -> None:
        kind = part["type"]
        if kind == "text":
            is_a_person = not (part.get("synthetic") or transcript.thread)
            transcript.say("agent" if role != "user" else "user" if is_a_person else "system", part)
        elif kind == "tool":
            state = part["state"]
            transcript.call(None, action_of(part["tool"], state.get("input"), "."))
            status = first_of(state.get("metadata") or {}, "exit", "exitCode")
            if state.get("status") in ("completed", "error"):
                transcript.answer(None, observation_of(first_of(state, "output", "error"), status, "error" in state))
        elif kind == "step-finish":
            tokens = part.get("tokens", {})
            sent = tokens.get("input", 0) + sum(tokens.get("cache", {}).values())
            transcript.spend(part.get("id"), sent, tokens.get("output"))
        elif kind not in BOOKKEEPING:
            log.skip(kind)

    def take_message(message: Record) -> None:
        transcript.note(model=message["info"].get("modelID"))
        log.each(partial(take_part, message["info"]["role"]), message["parts"])

    def take(record: Record) -> None:
        if "messages" in record:
            info = record["info"]
            transcript.thread = str(info["id"]) if info.get("parentID") else ""
            started = info.get("time", {}).get("created")
            transcript.note(id=info.get("parentID") or info.get("id"), cwd=info.get("directory"), started=started)
            log.each(take_message, record["messages"])
            return
        transcript.note(id=record.get("sessionID"), started=record.get("timestamp"))
        if "error" in record:
            transcript.say("system", record["error"].get("data", {}).get("message"))
        else:
            take_part("assistant", record["part"])

    log.each(take)
    yield transcript.run()
