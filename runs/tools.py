"""What the agents' tools have in common: which run a shell, which edit files, and how results state an exit status."""

import re
import shlex
from typing import Any

from agentlint.plugin.run import Action, Observation
from agentlint.runs.logfile import parse_json
from agentlint.runs.transcript import text_of

SHELLS = frozenset(
    "bash bash_command container.exec exec_command execute_bash execute_command local_shell run run_command "
    "run_shell_command run_terminal_cmd shell shell_command terminal".split()
)
EDITORS = frozenset(
    "apply_patch create create_file edit edit_file file_editor insert multiedit notebookedit patch replace "
    "str_replace_based_edit_tool str_replace_editor write write_file".split()
)
PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "filename")
PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$", re.M)
# A harness states the status before or after the output, so the output's own words are not mistaken for it.
STATUS_BEFORE = re.compile(
    r"(?:(?:Chunk ID|Wall time):.*\n){0,2}"
    r"(?:<returncode>|(?:Error: )?Exit code:? |Process exited with code )(-?\d{1,9})"
)
STATUS_AFTER = re.compile(
    r"(?:(?:finished|completed|exited) with exit code |^Exit Code: |<exit_code>)(-?\d{1,9})", re.M
)


def action_of(tool: Any, arguments: Any, cwd: Any = "") -> Action:
    """`arguments` is an object, JSON text or free text. `cwd` is where a shell starts if the call does not say."""
    if isinstance(arguments, str):
        parsed = parse_json(arguments) if arguments.lstrip().startswith("{") else None
        arguments = {"input": arguments} if parsed is None else parsed
    arguments = arguments if isinstance(arguments, dict) else {}
    name = str(tool or "unknown")
    if name.lower() in SHELLS and str(arguments.get("is_input")).lower() != "true":
        command = command_text(first_of(arguments, "command", "cmd", "keystrokes", "input"))
        folder = str(first_of(arguments, "workdir", "cwd", "dir_path", "directory", "working_directory") or cwd or "")
        return Action(name, arguments, command, folder, patched_files(command))
    if name.lower() in EDITORS and arguments.get("command") != "view":
        path = first_of(arguments, *PATH_KEYS)
        patch = text_of(first_of(arguments, "input", "patch", "patchText"))
        return Action(name, arguments, edits=(str(path),) if path else patched_files(patch) or ("",))
    return Action(name, arguments)


def observation_of(content: Any, exit_code: Any = None, is_error: Any = False) -> Observation:
    """A tool's result. Without `exit_code`, the status is read from the text if a harness has put it there."""
    text = text_of(content)
    if not isinstance(exit_code, int):
        stated = STATUS_BEFORE.match(text)
        statuses = [stated[1]] if stated else STATUS_AFTER.findall(text[-400:])
        exit_code = int(statuses[-1]) if statuses else None
    return Observation(text, exit_code, bool(is_error or exit_code))


def command_text(command: Any) -> str:
    """A command line from a string or an argument list, less the `bash -lc` that Codex wraps it in."""
    if not isinstance(command, list):
        return text_of(command).strip()
    if len(command) == 3 and command[1] in ("-c", "-lc"):
        return str(command[2])
    return shlex.join(map(str, command))


def patched_files(patch: str) -> tuple[str, ...]:
    return tuple(path.strip() for path in PATCHED_FILE.findall(patch)) if "*** Begin Patch" in patch else ()


def first_of(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)
