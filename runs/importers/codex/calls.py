"""Codex's tool calls and their results, whether the model made them directly or from a script (code mode)."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from agentlint.plugin.run import Action, Observation
from agentlint.runs.commands.dialects import Dialect, usual_dialect
from agentlint.runs.commands.tools import action_of, first_of, observation_of, plain_path
from agentlint.runs.importers.codex.script import Script, read_script
from agentlint.runs.importers.session import SessionTranscript
from agentlint.runs.logs.logfile import Record, parse_json
from agentlint.runs.transcript import Recent, text_of

STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.M)
SCRIPT_HEADER = re.compile(r"Script (?:running with cell ID (\S+)|(\w+)).*\n(?:Wall time.*\n)?Output:\n?")
PRINTED_STATUS = re.compile(r"(?i)\W{0,9}(?:(?:exit(?:[ _]?code)?|status|rc|code)\W{1,3})?(\d{1,3})\W{0,9}")
MAX_AWAITED = 100


@dataclass
class _Cell:
    """A script that has started, and has not yet ended."""

    id: object
    source: str
    script: Script
    steps: dict[int, object] = field(default_factory=dict)  # the key of each call that became a step
    output: list[str] = field(default_factory=list)
    has_events: bool = False


class ToolCalls:
    """Pairs a session's calls with their results, which may come in later records or in a script's output."""

    def __init__(self, session: SessionTranscript) -> None:
        self.session = session
        self.cwd = ""
        self.shell: Dialect = ""
        self._cells: dict[object, _Cell] = {}  # by the call that will bring their output
        self._yielded: dict[str, _Cell] = {}  # by cell id
        self._awaited: dict[object, Action] = {}  # scripts' calls that an event may yet report on
        self._processes: Recent[str, object] = Recent()  # the call that started each process which outlived it

    def take_call(self, call_id: object, tool: str, arguments: Any) -> None:
        action = self._action(tool, arguments)
        if tool == "exec" and isinstance(source := first_of(action.arguments, "input", "code"), str):
            self._start(_Cell(call_id, source, read_script(source)))
        elif tool == "wait" and (cell := self._yielded.pop(str(action.arguments.get("cell_id")), None)):
            self._cells[call_id] = cell
        else:
            self.session.call(call_id, action)

    def take_result(self, call_id: object, output: Any) -> None:
        if cell := self._cells.pop(call_id, None):
            self._take_script_output(cell, output)
            return
        result = _observation(output)
        process = STILL_RUNNING.search(result.text, 0, 200)
        self._answer(call_id, result, process[1] if process else None)

    def take_command_event(self, event: Record) -> None:
        key = event.get("call_id") or event.get("id")
        if not self.session.step_of(key):
            folder = event.get("cwd") or self.cwd
            key = self._step_for(key, action_of("shell", {"command": event["command"]}, folder, self._dialect()))
        is_declined = event.get("status") == "declined"
        result = observation_of(event.get("aggregated_output"), event.get("exit_code"))
        self.session.answer(key, Observation(result.text, None, True) if is_declined else result)

    def take_patch_event(self, event: Record) -> None:
        key = event.get("call_id") or event.get("id")
        if not self.session.step_of(key):
            key = self._step_for(key, Action("apply_patch", edits=tuple(map(plain_path, event["changes"]))))
            has_failed = event.get("status") in ("failed", "declined") or event.get("success") is False
            self.session.answer(key, Observation(text_of([event.get("stdout"), event.get("stderr")]), None, has_failed))

    def _dialect(self) -> Dialect:
        return self.shell or usual_dialect(self.cwd)

    def _action(self, tool: str, arguments: Any) -> Action:
        return action_of(tool, arguments, self.cwd or ".", self._dialect())

    def _start(self, cell: _Cell) -> None:
        self._cells[cell.id] = cell
        for number, (tool, arguments) in enumerate(cell.script.calls):
            action = self._action(tool, arguments)
            has_unknown_folder = action.command and action.arguments.get("workdir", "") is None
            if action.command == "" or action.edits == ("",) or has_unknown_folder:
                cell.script.is_whole = False
                continue
            key = cell.steps[number] = (cell.id, number)
            self.session.call(key, action)
            if action.command or action.edits:
                self._awaited[key] = action
        while len(self._awaited) > MAX_AWAITED:
            del self._awaited[next(iter(self._awaited))]

    def _step_for(self, key: object, reported: Action) -> object:
        """The step of the script's call that an event reports on, or else a new one."""
        for cell in self._cells.values():
            cell.has_events = True
        alike = [one for one, action in self._awaited.items() if _is_report_of(action, reported)]
        if not alike:
            self.session.call(key, reported)
            return key
        found = min(alike, key=lambda one: (not _is_same_folder(self._awaited[one], reported), self._is_answered(one)))
        del self._awaited[found]
        return found

    def _is_answered(self, key: object) -> bool:
        step = self.session.step_of(key)
        return bool(step and step.observation)

    def _take_script_output(self, cell: _Cell, output: Any) -> None:
        blocks = [text_of(block) for block in output] if isinstance(output, list) and output else [text_of(output)]
        header = SCRIPT_HEADER.match(blocks[0])
        opening = blocks[0][header.end() :] if header else blocks[0]
        cell.output += [opening, *blocks[1:]] if opening else blocks[1:]
        if header and header[1]:
            self._yielded[header[1]] = cell
            return
        has_failed = bool(header and header[2] != "completed")
        shares = _shares(cell)
        for number, key in cell.steps.items():
            result, process = _result_in(shares.get(number, []), "exit_code" in cell.source)
            is_a_command = key in self._awaited and bool(self._awaited[key].command)
            if not self._is_answered(key):
                # Any of a failed script's calls may be the one that failed, or may never have been made.
                is_doubtful = has_failed and result.exit_code is None
                self._answer(key, replace(result, is_error=True) if is_doubtful else result, process)
            if not is_a_command or has_failed or result.exit_code is not None:
                self._awaited.pop(key, None)
        if cell.has_events:
            return
        if not cell.script.is_whole:
            self.session.log.unread("exec")
        # The script is a step itself where its calls do not hold all that it did and printed.
        if not cell.script.is_whole or not cell.steps or (cell.output and not shares):
            self.session.call(cell.id, Action("exec", {"input": cell.source}))
            self.session.answer(cell.id, Observation("\n".join(cell.output), None, has_failed))

    def _answer(self, key: object, result: Observation, process: object) -> None:
        step = self.session.step_of(key)
        if step and step.observation and step.observation.exit_code is not None and result.exit_code is None:
            return  # an event has already told how the command ended
        self.session.answer(key, result)
        if step and step.action and step.action.tool == "write_stdin":
            starter = self._processes.get(str(step.action.arguments.get("session_id")), "")
            has_header = result.text.startswith(("Chunk ID", "Wall time", "Process "))
            text = result.text.partition("Output:\n")[2] if has_header else result.text
            self.session.continue_answer(starter, replace(result, text=text))
        elif process is not None:
            self._processes[str(process)] = key


def _is_report_of(asked: Action, reported: Action) -> bool:
    if asked.command is None or reported.command is None:
        return asked.command == reported.command  # both are patches
    # On Windows, Codex sets the console's encoding first.
    return f"; {reported.command}".endswith(f"; {asked.command}")


def _is_same_folder(asked: Action, reported: Action) -> bool:
    return reported.cwd.replace("\\", "/").endswith(asked.cwd.replace("\\", "/").strip("./"))


def _shares(cell: _Cell) -> dict[int, list[str]]:
    """Which of a script's printed blocks show which call's result. A block that shows several belongs to none."""
    script = cell.script
    if cell.script.is_whole and len(script.calls) == 1:
        return {0: cell.output}
    shares: dict[int, list[str]] = {}
    if len(script.printed) == len(cell.output):
        for calls, block in zip(script.printed, cell.output, strict=True):
            if len(calls) == 1:
                shares.setdefault(min(calls), []).append(block)
            elif isinstance(results := parse_json(block), list) and len(results) == len(calls):
                for number, result in zip(sorted(calls), results, strict=True):
                    shares.setdefault(number, []).append(json.dumps(result))
    return shares


def _result_in(blocks: list[str], prints_status: bool) -> tuple[Observation, object]:
    """A call's result from what a script printed of it, and the id of its process if that is still running."""
    texts, status, process = [], None, None
    for block in blocks:
        result = parse_json(block) if block.startswith("{") and '"output"' in block else None
        if isinstance(result, dict) and isinstance(result.get("output"), str):
            texts.append(result["output"])
            status, process = result.get("exit_code"), result.get("session_id")
        else:
            texts.append(block)
    text = "\n".join(texts)
    if status is None and prints_status and (lines := text.strip().splitlines()):
        printed = PRINTED_STATUS.fullmatch(lines[-1]) or PRINTED_STATUS.fullmatch(lines[0])
        status = int(printed[1]) if printed else None
    return observation_of(text, status), process


def _observation(output: Any) -> Observation:
    if isinstance(output, str) and output.startswith('{"output"'):
        output = parse_json(output) or output
    if isinstance(output, dict) and ("metadata" in output or "stdout" in output):
        status = output.get("metadata", {}).get("exit_code", output.get("exitCode"))
        return observation_of([output.get(key) for key in ("output", "stdout", "stderr")], status)
    return observation_of(output)
