"""Cursor: agent transcripts, and the sessions that `runs.sources` takes out of its databases."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from agentlint.plugin.run import Observation, Run
from agentlint.runs.commands.tools import first_of, observation_of
from agentlint.runs.importers.session import SessionTranscript, action_named, blocks_of, take_block
from agentlint.runs.logs.logfile import LogFile, Record, as_record
from agentlint.runs.transcript import Transcript, text_of

HEADER = "cursorSession"  # the key of the record that opens a session out of a database
USER_BUBBLE = 1
TYPED = re.compile(r"<user_query>(.*)</user_query>", re.S)
SENT_AT = re.compile(r"<timestamp>\w+, (\w+ \d+, \d+, \d+:\d+ [AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
# Cursor sends these in the user's name, inside the tags that hold the user's words.
NUDGES = ("Briefly inform the user about the task result", "Implement the plan as specified, it is attached")
FENCED_OUTPUT = re.compile(r"Exit code: -?\d+\n\nCommand output:\n+```\n(.*)\n```", re.S)


def recognises(record: Record) -> bool:
    is_a_turn = record.get("role") in ("user", "assistant") and "type" not in record
    return HEADER in record or (is_a_turn and isinstance(record.get("message"), dict))


def read(log: LogFile) -> Iterator[Run]:
    transcript = SessionTranscript("cursor", log)
    if log.path.parent.name == "subagents":
        transcript.thread = log.stem
        transcript.note(id=log.path.parent.parent.name)

    def take(record: Record) -> None:
        if header := record.get(HEADER):
            transcript.thread = header.get("thread", "")
            transcript.note(**{name: header.get(name) for name in ("id", "cwd", "started", "model")})
        elif "bubbleId" in record:
            _take_bubble(transcript, record)
        elif "role" in record:
            _take_message(transcript, record["role"], record.get("message", record))
        elif record.get("type") != "turn_ended":
            log.skip(record.get("type"))

    log.each(take)
    run = transcript.run()
    yield replace(run, id=run.id or log.stem)


def _take_message(transcript: SessionTranscript, role: str, message: Record) -> None:
    def take(block: Record) -> None:
        kind = block.get("type")
        if kind == "text" and role == "user" and not transcript.thread:
            _take_user_turn(transcript, block["text"])
        elif kind == "text":  # the mark stands where hidden reasoning was
            take_block(transcript, role, {"text": block["text"].removesuffix("[REDACTED]").rstrip()})
        elif kind == "tool-result":
            transcript.answer(block.get("toolCallId"), _stated_result(block))
        else:
            take_block(transcript, role, block)

    transcript.log.each(take, blocks_of(message["content"]))
    for call in message.get("tool_calls") or ():
        transcript.call(call.get("id"), action_named(call["function"]["name"], call["function"].get("arguments")))


def _take_user_turn(transcript: Transcript, text: str) -> None:
    """Cursor puts what was typed between tags, amid open files, rules and the time."""
    transcript.note(started=_sent_at(text))
    typed = TYPED.search(text)
    if not typed:
        transcript.say("system" if text.lstrip().startswith("<") else "user", text)
        return
    words = typed[1].strip()
    transcript.say("system", text[: typed.start()] + text[typed.end() :])
    transcript.say("system" if words.startswith(NUDGES) else "user", words)


def _sent_at(text: str) -> str:
    if stated := SENT_AT.search(text):
        offset = timedelta(hours=int(stated[3] or 0), minutes=int(stated[4] or 0))
        with contextlib.suppress(ValueError):
            local = datetime.strptime(stated[1], "%b %d, %Y, %I:%M %p")
            return (local + offset if stated[2] == "-" else local - offset).isoformat()
    return ""


def _stated_result(block: Record) -> Observation:
    result = observation_of(block.get("result"), is_error=block.get("isError"))
    fenced = FENCED_OUTPUT.match(result.text)
    return replace(result, text=fenced[1]) if fenced else result


def _take_bubble(transcript: Transcript, bubble: Record) -> None:
    """The editor keeps each message and each tool call as a bubble."""
    if bubble.get("type") == USER_BUBBLE:
        text = text_of(bubble.get("text"))
        is_a_person = not (transcript.thread or bubble.get("isSimulatedMsg") or text.startswith(NUDGES))
        if not transcript.steps and bubble.get("createdAt"):  # a fork copies its first bubble
            transcript.note(origin=f"{bubble['createdAt']} {text}")
        transcript.say("user" if is_a_person else "system", text)
    else:
        transcript.say("agent", bubble.get("text"))
    if tokens := bubble.get("tokenCount"):
        transcript.spend(bubble["bubbleId"], tokens.get("inputTokens"), tokens.get("outputTokens"))
    call = bubble.get("toolFormerData") or {}
    if call.get("name"):
        action = action_named(call["name"], as_record(call.get("params")) | as_record(call.get("rawArgs")))
        transcript.call(None, action)
        if result := _bubble_result(call, is_a_command=action.command is not None):
            transcript.answer(None, result)


def _bubble_result(call: Record, is_a_command: bool) -> Observation | None:
    result, status = as_record(call.get("result")), call.get("status")
    if result.get("rejected") or call.get("userDecision") == "rejected" or status == "cancelled":
        return Observation("The call was rejected or cancelled.", is_error=True)
    if status not in ("completed", "error") and not result:
        return None
    is_error = "error" in (status, as_record(call.get("additionalData")).get("status"))
    error = first_of(as_record(call.get("error")), "modelVisibleErrorMessage", "clientVisibleErrorMessage")
    if not is_a_command:
        return Observation(text_of(error or result.get("contents") or call.get("result")), None, is_error)
    code = first_of(result, "exitCodeV2", "exitCode")
    has_ended = result.get("notInterrupted") and not result.get("isRunningInBackground")
    if code is None and has_ended and not is_error:
        code = 0  # Protocol Buffers leave a zero out
    return observation_of(result.get("output") or error, code, is_error)
