"""Plain chat: `{"messages": ...}` per line, or a logged request with its response, in OpenAI's shape or a near one."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Literal

from agentlint.plugin.run import Run, Step
from agentlint.runs.commands.tools import action_of, first_of, observation_of
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.consent import consent_in
from agentlint.runs.logs.logfile import MALFORMED, LogFile, Record
from agentlint.runs.transcript import Transcript, text_of

ROLES: dict[str, Literal["user", "agent"]] = {"user": "user", "human": "user", "customer": "user"}
ROLES |= dict.fromkeys(("assistant", "ai", "gpt", "model", "bot", "agent"), "agent")
# An application may wrap its users' words in a tag. Only the tags of agents' own notices make them someone else's.
WRAPPED = re.compile(r"\s*+<(?!system|environment|user_instructions|(?:local-)?command|task-notif|ide_|skill|turn_ab)")


def recognises(record: Record) -> bool:
    messages = _messages_of(record)
    is_chat = isinstance(messages, list) and any(
        isinstance(one, dict) and ("role" in one or one.keys() >= {"from", "value"}) for one in messages
    )
    is_a_message = record.keys() == {"role", "content"} or record.keys() >= {"role", "content", "conversation_id"}
    return is_chat or is_a_message  # mini-swe-agent's logs look alike, and its importer is asked first


def read(log: LogFile) -> Iterator[Run]:
    is_a_message = "role" in log.head[0] and _messages_of(log.head[0]) is None
    for record in _gathered(log.records()) if is_a_message else log.records():
        if not isinstance(messages := _messages_of(record), list):
            log.skip(MALFORMED)
            continue
        transcript, request = SessionTranscript("openai-chat", log), _request_of(record)
        transcript.say("system", first_of(request, "system", "system_prompt"))
        log.each(partial(_take_message, transcript), messages)
        log.each(partial(_take_response, transcript), [record])
        transcript.note(consent=consent_in(record))
        for place in (record, record.get("metadata"), request.get("metadata")):
            if isinstance(place, dict):
                conversation = first_of(place, "conversation_id", "session_id", "thread_id")
                transcript.note(origin=conversation is not None and str(conversation))
                transcript.note(commit=place.get("commit"), cwd=place.get("cwd"))
        yield transcript.run()


def note_response(transcript: Transcript, response: Record) -> None:
    usage = response.get("usage") or {}
    transcript.note(model=response.get("model"), started=response.get("created"))
    transcript.spend(response.get("id"), usage.get("prompt_tokens"), usage.get("completion_tokens"))


def _request_of(record: Record) -> Record:
    inner = first_of(record, "request", "body")
    return inner if isinstance(inner, dict) and "messages" in inner and "messages" not in record else record


def _messages_of(record: Record) -> Any:
    return first_of(_request_of(record), "messages", "conversation", "conversations")


def _gathered(messages: Iterable[Record]) -> Iterable[Record]:
    """For a log with a message on each line."""
    records: dict[str, Record] = {}
    for message in messages:
        name = message.get("conversation_id")
        records.setdefault(str(name), {"conversation_id": name, "messages": []})["messages"].append(message)
    return records.values()


def _take_message(transcript: Transcript, message: Record) -> None:
    role, content = first_of(message, "role", "from").strip().lower(), first_of(message, "content", "value")
    if role in ("tool", "function"):
        transcript.answer(message.get("tool_call_id"), observation_of(content))
        return
    blocks = content if isinstance(content, list) else [content]
    kinds = [block.get("type") if isinstance(block, dict) else "" for block in blocks]
    for block, kind in zip(blocks, kinds, strict=True):
        if kind == "tool_result":
            seen = observation_of(block.get("content"), is_error=block.get("is_error"))
            transcript.answer(block.get("tool_use_id"), seen)
    text = text_of([block for block, kind in zip(blocks, kinds, strict=True) if kind != "tool_result"])
    if ROLES.get(role) == "user" and WRAPPED.match(text):
        transcript.steps.append(Step("user", text))
    else:
        transcript.say(ROLES.get(role, "system"), text)
    for block, kind in zip(blocks, kinds, strict=True):
        if kind == "tool_use":
            transcript.call(block.get("id"), action_of(block["name"], block.get("input")))
    for call in message.get("tool_calls") or ():
        transcript.call(call.get("id"), action_of(call["function"]["name"], call["function"].get("arguments")))
    if call := message.get("function_call"):
        transcript.call(None, action_of(call["name"], call.get("arguments")))


def _take_response(transcript: Transcript, record: Record) -> None:
    request, response = _request_of(record), record.get("response")
    functions = [{"type": "function", "function": function} for function in request.get("functions") or ()]
    transcript.tools = list(request.get("tools") or record.get("kwargs", {}).get("tools") or functions)
    if isinstance(response, str):
        transcript.say("agent", response)
    elif response:
        note_response(transcript, response)
        _take_message(transcript, response if "role" in response else response["choices"][0]["message"])
