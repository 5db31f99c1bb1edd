"""Pi's session files."""

import re
from collections.abc import Iterator

from agentlint.plugin.run import Observation, Run
from agentlint.runs.importers.session import SessionTranscript, blocks_of, take_block
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.transcript import text_of

BOOKKEEPING = frozenset(
    "branch_summary compaction custom custom_message label model_change session_info thinking_level_change".split()
)
STATUS = re.compile(r"Command exited with code (\d{1,9})\s*\Z")


def recognises(record: Record) -> bool:
    return record.get("type") == "session" and {"id", "cwd", "timestamp"} <= record.keys()


def read(log: LogFile) -> Iterator[Run]:
    transcript = SessionTranscript("pi", log)

    def take_message(message: Record) -> None:
        role = message["role"]
        if role == "toolResult":
            transcript.answer(message["toolCallId"], _result(message))
        elif role in ("user", "assistant"):
            transcript.note(model=message.get("model"))
            if usage := message.get("usage"):
                sent = sum(usage.get(name) or 0 for name in ("input", "cacheRead", "cacheWrite"))
                transcript.spend(None, sent, usage.get("output"))
                transcript.count_request(None, sent, usage.get("cacheRead"))
            log.each(lambda block: take_block(transcript, role, block, "."), blocks_of(message["content"]))
        else:
            log.skip(role)

    def take(record: Record) -> None:
        kind = record["type"]
        if kind == "session":
            transcript.note(id=record["id"], cwd=record["cwd"], started=record["timestamp"])
        elif kind == "message":
            if not transcript.steps:  # a fork copies its first entry unchanged
                transcript.note(origin=record.get("id") and f"{record['id']} {record.get('timestamp')}")
            take_message(record["message"])
        elif kind not in BOOKKEEPING:
            log.skip(kind)

    log.each(take)
    yield transcript.run()


def _result(message: Record) -> Observation:
    text, is_error = text_of(message.get("content")), bool(message.get("isError"))
    if message.get("toolName") != "bash":
        return Observation(text, None, is_error)
    if not is_error:
        return Observation(text, 0)
    stated = STATUS.search(text[-100:])
    return Observation(text, int(stated[1]) if stated else None, True)
