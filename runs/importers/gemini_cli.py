"""Gemini CLI: chat recordings, as one object or as JSON Lines, and `--output-format stream-json`."""

from collections.abc import Iterator
from itertools import takewhile

from agentlint.plugin.run import Observation, Run
from agentlint.runs.logfile import LogFile, Record
from agentlint.runs.tools import action_of, first_of, observation_of
from agentlint.runs.transcript import Transcript, text_of


def recognises(record: Record) -> bool:
    return "projectHash" in record or _opens_a_stream(record)


def read(log: LogFile) -> Iterator[Run]:
    transcript = Transcript("gemini-cli")
    if any(map(_opens_a_stream, log.head)):
        _read_stream(log, transcript)
    else:
        log.each(lambda message: _take_message(transcript, message), _final_messages(log, transcript))
    yield transcript.run()


def _opens_a_stream(record: Record) -> bool:
    return record.get("type") == "init" and "session_id" in record


def _final_messages(log: LogFile, transcript: Transcript) -> list[Record]:
    """A recording writes a message again whenever it changes, and can rewind."""
    messages: dict[object, Record] = {}

    def keep(message: Record) -> None:
        messages[message.get("id", len(messages))] = message

    def take(record: Record) -> None:
        nonlocal messages
        header = record.get("$set", record)
        if "$rewindTo" in record:
            messages = dict(takewhile(lambda pair: pair[0] != record["$rewindTo"], messages.items()))
        elif "type" in record:
            keep(record)
        elif "messages" in header:
            messages = {}
            log.each(keep, header["messages"])
        if header.get("kind") == "subagent":  # filed in a folder named after its parent's session
            transcript.thread = str(header.get("sessionId"))
            transcript.note(id=log.path.parent.name != "chats" and log.path.parent.name)
        transcript.note(id=header.get("sessionId"), started=header.get("startTime"))

    log.each(take)
    return list(messages.values())


def _take_message(transcript: Transcript, message: Record) -> None:
    kind = message["type"]
    is_a_person = kind == "user" and not transcript.thread
    content = message.get("displayContent") or message.get("content")  # the latter has @files pasted in
    transcript.say("agent" if kind == "gemini" else "user" if is_a_person else "system", content)
    transcript.note(model=message.get("model"))
    if tokens := message.get("tokens"):
        transcript.spend(message.get("id"), tokens.get("input"), tokens.get("output"))
    for call in message.get("toolCalls") or ():
        transcript.call(None, action_of(call["name"], call.get("args"), "."))
        responses = [part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or ()]
        text = text_of([first_of(response, "output", "error") for response in responses])
        transcript.answer(None, _result(transcript, text, call.get("status")))


def _read_stream(log: LogFile, transcript: Transcript) -> None:
    pieces: list[str] = []

    def take(event: Record) -> None:
        kind = event["type"]
        if kind == "message" and event["role"] == "assistant":
            pieces.append(text_of(event["content"]))
            return
        transcript.say("agent", "".join(pieces))
        pieces.clear()
        if kind == "init":
            transcript.note(id=event["session_id"], model=event.get("model"), started=event.get("timestamp"))
        elif kind in ("message", "error"):
            transcript.say("user" if kind == "message" else "system", first_of(event, "content", "message"))
        elif kind == "tool_use":
            transcript.call(event["tool_id"], action_of(event["tool_name"], event.get("parameters"), "."))
        elif kind == "tool_result":
            # The stream holds what the user was shown, which leaves out the exit status.
            text = event.get("output") or event.get("error", {}).get("message")
            transcript.answer(event["tool_id"], observation_of(text, is_error=event.get("status") != "success"))
        elif kind == "result":
            stats = event.get("stats", {})
            transcript.spend(None, stats.get("input_tokens"), stats.get("output_tokens"))
        else:
            log.skip(kind)

    log.each(take)
    transcript.say("agent", "".join(pieces))


def _result(transcript: Transcript, text: str, status: object) -> Observation:
    result = observation_of(text, is_error=status != "success")
    step = transcript.step_of(None)
    ran_to_its_end = step and step.action and step.action.command and "Output: " in text and not result.is_error
    # The shell tool states a status only when it is not zero.
    return Observation(text, 0) if ran_to_its_end and "Exit Code: (none)" not in text else result
