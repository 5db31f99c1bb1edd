"""Entire's compact `transcript.jsonl`, in which it writes every agent's session alike."""

from collections.abc import Iterator
from functools import partial

from agentlint.plugin.run import Run
from agentlint.runs.commands.tools import observation_of
from agentlint.runs.importers.session import SessionTranscript, blocks_of, take_block
from agentlint.runs.logs.logfile import LogFile, Record

AGENTS = {"factoryai-droid": "droid", "gemini": "gemini-cli"}  # where Entire's name is not ours


def recognises(record: Record) -> bool:
    return record.get("v") == 1 and {"agent", "cli_version", "type"} <= record.keys()


def read(log: LogFile) -> Iterator[Run]:
    agent = next(str(record["agent"]) for record in log.head if recognises(record))
    transcript = SessionTranscript(AGENTS.get(agent, agent), log)

    def take_with_result(role: str, block: Record) -> None:
        take_block(transcript, role, block)
        if block.get("type") == "tool_use" and (result := block.get("result")):
            outcome = observation_of(result.get("output"), is_error=result.get("status") == "error")
            transcript.answer(None, outcome)
            if outcome.is_error:
                transcript.take_feedback(outcome.text)

    def take(record: Record) -> None:
        if record["type"] not in ("user", "assistant"):
            log.skip(record["type"])
            return
        transcript.note(started=record.get("ts"))
        if "input_tokens" in record:
            transcript.spend(record.get("id"), record["input_tokens"], record.get("output_tokens"))
        log.each(partial(take_with_result, record["type"]), blocks_of(record["content"]))

    log.each(take)
    yield transcript.run()
