"""The Cursor CLI's `--output-format stream-json`."""

from collections.abc import Iterator

import orjson

from agentlint.plugin.run import Observation, Run
from agentlint.runs.commands.tools import first_of, observation_of
from agentlint.runs.importers.session import SessionTranscript, action_named
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.transcript import text_of

BOOKKEEPING = frozenset({"connection", "interaction_query", "retry", "system", "thinking"})
BESIDE_THE_OUTCOME = frozenset({"isBackground", "pid", "sandboxPolicy", "terminalsFolder"})


def recognises(record: Record) -> bool:
    """Claude Code's stream opens alike, but lists its tools."""
    is_init = record.get("subtype") == "init" and "tools" not in record
    return is_init and record.get("apiKeySource") in ("env", "flag", "login")


def read(log: LogFile) -> Iterator[Run]:
    streams: list[_Stream] = []

    def take(event: Record) -> None:
        if not streams or (recognises(event) and event["session_id"] != streams[-1].id):
            streams.append(_Stream(log, event["session_id"]))
        streams[-1].take(event)

    log.each(take)
    return (stream.run() for stream in streams)


class _Stream:
    def __init__(self, log: LogFile, session_id: str) -> None:
        self.log, self.id = log, session_id
        self.transcript = SessionTranscript("cursor", log)
        self.transcript.is_headless = True  # the stream is printed only with `--print`
        self.said = ""

    def run(self) -> Run:
        self._end_reply()
        return self.transcript.run()

    def take(self, event: Record) -> None:
        kind, transcript = event["type"], self.transcript
        transcript.note(id=self.id, started=event.get("timestamp_ms"))
        if kind == "assistant":
            # With `--stream-partial-output` a reply comes in pieces, and then again whole.
            text = text_of(event["message"])
            self.said += "" if text == self.said else text
            return
        self._end_reply()
        if recognises(event):
            transcript.note(cwd=event.get("cwd"), model=event.get("model"))
        elif kind == "user":
            transcript.say("user", event["message"])
        elif kind == "tool_call":
            self._take_call(event)
        elif kind == "result":
            usage = event.get("usage") or {}
            sent = sum(usage.get(name) or 0 for name in ("inputTokens", "cacheReadTokens", "cacheWriteTokens"))
            transcript.spend(None, sent, usage.get("outputTokens"))
        elif kind not in BOOKKEEPING:
            self.log.skip(kind)

    def _end_reply(self) -> None:
        self.transcript.say("agent", self.said)
        self.said = ""

    def _take_call(self, event: Record) -> None:
        call_id, calls = event["call_id"], event["tool_call"]
        key = next((key for key in calls if key.endswith("ToolCall")), "function")
        call = calls[key]
        if not self.transcript.step_of(call_id):
            arguments = first_of(call, "args", "arguments")
            folder = arguments.get("workingDirectory") if isinstance(arguments, dict) else ""
            name = call.get("name") or key.removesuffix("ToolCall")
            self.transcript.call(call_id, action_named(name, arguments, folder))
        if event.get("subtype") == "completed" and call.get("result"):
            self.transcript.answer(call_id, _result(call["result"], is_a_command=key == "shellToolCall"))


def _result(result: Record, is_a_command: bool) -> Observation:
    """A result is filed under how the call ended: `success`, `failure`, `rejected` and so on."""
    outcome = "success" if "success" in result else next((key for key in result if key not in BESIDE_THE_OUTCOME), "")
    body = result[outcome]
    if is_a_command and outcome in ("success", "failure"):
        output = body.get("interleavedOutput") or [body.get("stdout"), body.get("stderr")]
        has_ended = outcome == "success" and not result.get("isBackground")
        code = body.get("exitCode") or (0 if has_ended else None)
        return observation_of(output, code, outcome == "failure")
    text = text_of(body) or orjson.dumps(body).decode()
    return Observation(text) if outcome == "success" else Observation(f"{outcome}: {text}", is_error=True)
