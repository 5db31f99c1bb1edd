"""Counts tool calls and failing exit statuses in raw logs by searching their text, to check the importers against."""

import json
import re
from collections import Counter
from pathlib import Path

from agentlint.plugin.run import Run

CLAUDE = (r'"type": "tool_use"', r'"content": "(?:Error: )?Exit code (\d+)')
PATTERNS = {
    "atif": (r'"function_name":', r"finished with exit code (\d+)"),
    "claude-code": CLAUDE,
    "claude-stream-json": CLAUDE,
    "codex": (
        r'"type": "(?:function_call|custom_tool_call|web_search_call|tool_call'
        r'|CommandExecution|FileChange|exec_command_end)"',
        r'"output": "(?:[^"]{0,80}?Process exited with code |Exit code: |\{.*?exit_code\\": ?)(\d+)',
    ),
    "codex-exec-json": (
        r'"item\.completed", "item": \{"id": "\w+", "type": '
        r'"(?:command_execution|file_change|\w+_tool_call|web_search)"',
        r'"exit_code": (\d+)',
    ),
    "gemini-cli": (r'"args":', r"\\nExit Code: (\d+)"),
    "mini-swe-agent": (
        r'"content": "(?:<returncode>|The last command <command>)|"exit_status": "Submitted"',
        r'"<returncode>(-?\d+)',
    ),
    "openai-chat": (r'"function": \{"arguments":', r"finished with exit code (-?\d+)"),
    "opencode": (r'"type": "tool"', r'"exit(?:Code)?": (\d+)'),
    "openhands": (r'"action": "(?!message|change_agent_state)\w+"|"ActionEvent"', r'"exit_code": (-?\d+)'),
    "swe-agent": (r'"observation":', r'"exit_code": (\d+)'),
}
# Where logs repeat what they have already said.
COPIES = frozenset(
    {"extra", "toolUseResult", "tool_call_metadata", "history", "replacement_history", "normalizedMessages"}
)


def in_files(logs: Path, log_format: str) -> tuple[int, Counter[int]]:
    calls, statuses = 0, Counter[int]()
    call, status = PATTERNS[log_format]
    for path in filter(Path.is_file, logs.rglob("*")):
        text = path.read_text()
        for document in filter(str.strip, text.split("\n") if path.suffix == ".jsonl" else [text]):
            record = json.loads(document, object_hook=_without_copies)
            flat = "" if _echoes_another_file(record, logs) else json.dumps(record)
            calls += len(re.findall(call, flat))
            statuses.update(int(code) for code in re.findall(status, flat) if int(code))
    return calls, statuses


def in_runs(runs: list[Run]) -> tuple[int, Counter[int]]:
    steps = [step for run in runs for step in run.steps if step.action]
    # A command that outlived its call shares its status with the call that collected it.
    seen = (step.observation for step in steps if step.observation and step.action.tool != "write_stdin")
    return len(steps), Counter(one.exit_code for one in seen if one.exit_code)


def _echoes_another_file(record: object, logs: Path) -> bool:
    """Claude Code's progress records repeat a sub-agent's messages. Without its file, they are the only copy."""
    if not isinstance(record, dict) or record.get("type") != "progress":
        return False
    agent = record.get("data", {}).get("agentId")
    return not agent or any(logs.rglob(f"agent-{agent}.jsonl"))


def _without_copies(record: dict) -> dict:
    return {key: value for key, value in record.items() if key not in COPIES}
