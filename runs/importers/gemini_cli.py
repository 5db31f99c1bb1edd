"""Gemini CLI: chat recordings, as one object or as JSON Lines, and `--output-format stream-json`."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.commands.dialects import Dialect, usual_dialect
from agentlint.runs.commands.tools import action_of, first_of, observation_of
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.steps import StepList
from agentlint.runs.transcript import text_of

OPENING = "<session_context>"
STATED_SYSTEM = re.compile(r"^My operating system is: (\w+)", re.M)
STATED_FOLDER = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)")
NUDGE = "Please continue."  # sent in the user's name when the model stops short


class _Message(NamedTuple):
    steps: range  # in the recording's drafts
    input_tokens: int
    output_tokens: int
    cached_tokens: int


def recognises(record: Record) -> bool:
    return "projectHash" in record or _opens_a_stream(record)


def read(log: LogFile) -> Iterator[Run]:
    session = SessionTranscript("gemini-cli", log)
    if any(map(_opens_a_stream, log.head)):
        _read_stream(log, session)
    else:
        recording = _Recording(log, session)
        log.each(recording.take)
        recording.finish()
    yield session.run()


def _opens_a_stream(record: Record) -> bool:
    return record.get("type") == "init" and "session_id" in record


class _Recording:
    """A recording writes a message again on each change, and can rewind, so its steps are drafts until the end."""

    def __init__(self, log: LogFile, session: SessionTranscript) -> None:
        self.log, self.session = log, session
        self.drafts = StepList()
        self.messages: dict[object, _Message] = {}
        self.shell: Dialect = ""

    def take(self, record: Record) -> None:
        header, folder = record.get("$set", record), self.log.path.parent.name
        if "$rewindTo" in record:
            self.messages = dict(takewhile(lambda pair: pair[0] != record["$rewindTo"], self.messages.items()))
        elif "type" in record:
            self._take_message(record)
        elif "messages" in header:
            self.messages = {}
            self.log.each(self._take_message, header["messages"])
        if header.get("kind") == "subagent":  # filed in a folder named after its parent's session
            self.session.thread = str(header.get("sessionId"))
            self.session.note(id=folder)
            if folder == "chats":
                self.log.pass_over("a sub-agent of no user's session")
        self.session.note(id=header.get("sessionId"), started=header.get("startTime"))

    def finish(self) -> None:
        session = self.session
        for message in () if self.log.passed_over_as else self.messages.values():
            session.spend(None, message.input_tokens, message.output_tokens)
            session.count_request(None, message.input_tokens, message.cached_tokens)
            for step in (self.drafts[at] for at in message.steps):
                if step.action and step.observation:
                    session.call(None, step.action)
                    session.answer(None, step.observation)
                    if step.action.tool == "exit_plan_mode":
                        session.take_feedback(step.observation.text)
                elif step.role == "user":
                    session.prompt(step.text)
                else:
                    session.say(step.role, step.text)

    def _take_message(self, message: Record) -> None:
        start, tokens = len(self.drafts), message.get("tokens") or {}
        self.drafts.extend(self._steps_of(message))
        self.session.note(model=message.get("model"))
        self.messages[message.get("id", len(self.messages))] = _Message(
            range(start, len(self.drafts)),
            sum(int(tokens.get(kind) or 0) for kind in ("input", "tool")),
            sum(int(tokens.get(kind) or 0) for kind in ("output", "thoughts")),
            int(tokens.get("cached") or 0),
        )

    def _steps_of(self, message: Record) -> Iterator[Step]:
        kind = message["type"]
        content = message.get("displayContent") or message.get("content")  # the latter has @files pasted in
        text = text_of(content)
        if kind == "user" and text.startswith(OPENING):
            self._note_environment(text)
        if kind == "user" and text != NUDGE:
            yield Step("user", text)
        else:
            yield Step("agent" if kind == "gemini" else "system", text)
        for call in message.get("toolCalls") or ():
            action = action_of(call["name"], call.get("args"), ".", self.shell)
            responses = [part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or ()]
            output = text_of([first_of(response, "output", "error") for response in responses])
            yield Step("agent", "", action, _result(action, output, call.get("status")))

    def _note_environment(self, text: str) -> None:
        if folder := STATED_FOLDER.search(text):
            self.session.note(cwd=folder[1].strip())
            self.shell = usual_dialect(folder[1])
        if system := STATED_SYSTEM.search(text):
            self.shell = "powershell" if system[1] == "win32" else "posix"


def _read_stream(log: LogFile, session: SessionTranscript) -> None:
    pieces: list[str] = []
    session.is_headless = True

    def take(event: Record) -> None:
        kind = event["type"]
        if kind == "message" and event["role"] == "assistant":
            pieces.append(text_of(event["content"]))
            return
        session.say("agent", "".join(pieces))
        pieces.clear()
        if kind == "init":
            session.note(id=event["session_id"], model=event.get("model"), started=event.get("timestamp"))
        elif kind == "message":
            session.prompt(event.get("content"))
        elif kind == "error":
            session.say("system", event.get("message"))
        elif kind == "tool_use":
            session.call(event["tool_id"], action_of(event["tool_name"], event.get("parameters"), "."))
        elif kind == "tool_result":
            # The stream holds what the user was shown, which leaves out the exit status.
            text = event.get("output") or event.get("error", {}).get("message")
            session.answer(event["tool_id"], observation_of(text, is_error=event.get("status") != "success"))
        elif kind == "result":
            stats = event.get("stats", {})
            sent = stats.get("input_tokens", 0)
            # Only the total includes the model's thoughts.
            session.spend(None, sent, max(stats.get("total_tokens", 0) - sent, stats.get("output_tokens", 0)))
        else:
            log.skip(kind)

    log.each(take)
    session.say("agent", "".join(pieces))


def _result(action: Action, text: str, status: object) -> Observation:
    result = observation_of(text, is_error=status != "success")
    ran_to_its_end = action.command and "Output: " in text and not result.is_error
    # The shell tool states a status only when it is not zero.
    return Observation(text, 0) if ran_to_its_end and "Exit Code: (none)" not in text else result
