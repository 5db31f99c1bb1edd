"""Factory Droid's session files."""

from collections.abc import Iterator

from agentlint.plugin.run import Run
from agentlint.runs.importers.session import SessionTranscript, blocks_of, take_block
from agentlint.runs.logs.logfile import LogFile, Record

BOOKKEEPING = frozenset({"compaction_state", "session_end", "todo_state"})


def recognises(record: Record) -> bool:
    return record.get("type") == "session_start" and "id" in record


def read(log: LogFile) -> Iterator[Run]:
    transcript = SessionTranscript("droid", log)

    def take(record: Record) -> None:
        kind = record["type"]
        if kind == "session_start":
            transcript.note(id=record["id"], cwd=record.get("cwd"))
        elif kind == "message":
            message = record["message"]
            # What Droid adds to the user's turn says who may see it.
            is_a_notice = (message.get("visibility") or record.get("visibility", "both")) != "both"
            role = "system" if is_a_notice and message["role"] == "user" else message["role"]
            transcript.note(started=record.get("timestamp"))
            log.each(lambda block: take_block(transcript, role, block, "."), blocks_of(message["content"]))
        elif kind not in BOOKKEEPING:
            log.skip(kind)

    log.each(take)
    yield transcript.run()
