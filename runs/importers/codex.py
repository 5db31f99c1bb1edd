"""Codex rollouts: bare, enveloped and paginated."""

import re
from collections.abc import Iterator
from typing import Any

from agentlint.plugin.run import Action, Observation, Run
from agentlint.runs.locate import STATED_FOLDER
from agentlint.runs.logfile import LogFile, Record, parse_json
from agentlint.runs.tools import action_of, command_text, first_of, observation_of
from agentlint.runs.transcript import Transcript, text_of

ENVELOPES = frozenset({"session_meta", "turn_context", "response_item", "event_msg", "compacted", "world_state"})
CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_call"})
RESULTS = frozenset({"function_call_output", "custom_tool_call_output", "tool_result", "function_result"})
BOOKKEEPING = frozenset(
    "compacted compaction ghost_snapshot reasoning token_usage_record tool_search_call tool_search_output "
    "world_state".split()
)
STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.M)


def recognises(record: Record) -> bool:
    is_bare_header = {"id", "timestamp", "instructions"} <= record.keys()
    return is_bare_header or "record_type" in record or (record.get("type") in ENVELOPES and "payload" in record)


def read(log: LogFile) -> Iterator[Run]:
    rollout = _Rollout(log)
    log.each(rollout.take)
    yield rollout.transcript.run()


class _Rollout:
    def __init__(self, log: LogFile) -> None:
        self.log = log
        self.transcript = Transcript("codex")
        self.cwd = ""
        self.has_header = False
        self.running: dict[str, object] = {}  # the call that started each process which outlived it

    def take(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload", record)
        self.transcript.note(started=record.get("timestamp"))
        if kind == "session_meta" or (kind is None and "instructions" in record):
            self._take_header(payload)
        elif kind == "turn_context":
            self.cwd = payload.get("cwd") or self.cwd
            self.transcript.note(model=payload.get("model"), cwd=self.cwd)
        elif kind == "event_msg":
            self._take_event(payload)
        elif "record_type" not in record:
            self._take_item(payload.get("type", kind), payload)

    def _take_header(self, header: Record) -> None:
        if self.has_header:  # a fork repeats the header of the thread that it came from
            return
        self.has_header = True
        source = header.get("source")
        agent = source.get("subagent") if isinstance(source, dict) else None
        spawn = agent.get("thread_spawn", {}) if isinstance(agent, dict) else {}
        if parent := header.get("parent_thread_id") or spawn.get("parent_thread_id"):
            self.transcript.thread = str(header.get("id"))
        self.cwd = header.get("cwd") or ""
        self.transcript.note(
            id=(header.get("session_id") or parent) if parent else header.get("id"),
            origin=header.get("forked_from_id"),
            cwd=self.cwd,
            commit=(header.get("git") or {}).get("commit_hash"),
        )
        self.transcript.say("system", header.get("base_instructions") or header.get("instructions"))

    def _take_event(self, event: Record) -> None:
        """Events repeat the response items, but for tokens and the ends of commands."""
        item = event.get("item") or event
        if event.get("type") == "token_count" and event.get("info"):
            total = event["info"]["total_token_usage"]
            self.transcript.spend("total", total.get("input_tokens"), total.get("output_tokens"))
        elif item.get("type") in ("CommandExecution", "exec_command_end"):
            call_id = item.get("call_id") or item.get("id")
            if not self.transcript.step_of(call_id):  # run from a script that the model wrote
                folder = str(item.get("cwd") or self.cwd).removeprefix("file://")
                self.transcript.call(call_id, action_of("shell", {"command": command_text(item["command"])}, folder))
            self.transcript.answer(call_id, observation_of(item.get("aggregated_output"), item.get("exit_code")))
        elif item.get("type") == "FileChange" and not self.transcript.step_of(item.get("id")):
            self.transcript.call(item.get("id"), Action("apply_patch", edits=tuple(item["changes"])))
            self.transcript.answer(None, observation_of(item.get("stdout"), is_error=item.get("status") == "failed"))

    def _take_item(self, kind: Any, item: Record) -> None:
        transcript = self.transcript
        if kind == "message" or (kind is None and "role" in item):
            text, role = text_of(first_of(item, "content", "message")), item["role"]
            if not self.cwd and (stated := STATED_FOLDER.search(text)):
                self.cwd = stated[1]
                transcript.note(cwd=self.cwd)
            is_a_person = role == "user" and not transcript.thread
            transcript.say("agent" if role == "assistant" else "user" if is_a_person else "system", text)
        elif kind in CALLS:
            name = item.get("name") or item.get("function", {}).get("name") or kind.removesuffix("_call")
            arguments = first_of(item, "arguments", "input", "action")
            transcript.call(item.get("call_id"), action_of(name, arguments, self.cwd or "."))
        elif kind in RESULTS:
            self._take_result(item.get("call_id"), _observation(first_of(item, "output", "result")))
        elif kind not in BOOKKEEPING:
            self.log.skip(kind)

    def _take_result(self, call_id: object, result: Observation) -> None:
        step = self.transcript.step_of(call_id)
        if step and step.observation and step.observation.exit_code is not None and result.exit_code is None:
            return  # an event has already told how the command ended
        self.transcript.answer(call_id, result)
        if step and step.action and step.action.tool == "write_stdin":
            starter = self.running.get(str(step.action.arguments.get("session_id")), "")
            started = self.transcript.step_of(starter)
            if started and started.observation and started.observation.exit_code is None:
                text = started.observation.text + result.text.partition("Output:\n")[2]
                self.transcript.answer(starter, Observation(text, result.exit_code, result.is_error))
        elif process := STILL_RUNNING.search(result.text, 0, 200):
            self.running[process[1]] = call_id


def _observation(output: Any) -> Observation:
    if isinstance(output, str) and output.startswith('{"output"'):
        output = parse_json(output) or output
    if isinstance(output, dict) and ("metadata" in output or "stdout" in output):
        status = output.get("metadata", {}).get("exit_code", output.get("exitCode"))
        return observation_of([output.get(key) for key in ("output", "stdout", "stderr")], status)
    return observation_of(output)
