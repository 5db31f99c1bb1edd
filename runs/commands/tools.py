"""What the agents' tools have in common: which run a shell, which edit files, and how results state an exit status."""

import re
import shlex
from typing import Any
from urllib.parse import unquote

from agentlint.plugin.run import Action, Observation
from agentlint.runs.commands.dialects import WINDOWS_PATH, Dialect, as_posix, dialect_of, script_in
from agentlint.runs.commands.windows.words import Word, program_line
from agentlint.runs.logs.logfile import parse_json
from agentlint.runs.transcript import text_of

SHELLS = frozenset(
    "bash bash_command container.exec exec_command execute_bash execute_command local_shell powershell pwsh "
    "run run_command run_shell_command run_terminal_cmd shell shell_command terminal".split()
)
EDITORS = frozenset(
    "apply_patch create create_file edit edit_file file_editor insert multiedit notebookedit patch replace "
    "str_replace_based_edit_tool str_replace_editor write write_file".split()
)
# Their `command` is no line for a shell, or is one that only watches in the background.
NOT_SHELLS = frozenset({"memory", "monitor", "skill", "slashcommand", "task", "task_tracker", "task_tracking"})
SOUNDS_LIKE_A_SHELL = re.compile(r"(?i)shell|bash|terminal")
JSON_OPENING = re.compile(r'\s*\{\s*["}]')
COMMAND_KEYS = ("command", "cmd", "keystrokes", "input")
FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory", "working_directory")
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


def action_of(tool: Any, arguments: Any, cwd: Any = "", shell: Dialect = "") -> Action:
    """A tool call. `arguments` is an object, JSON text or free text.

    `cwd` and `shell` say where and by what a command is run, if the call does not. With no `shell`, its syntax decides.
    """
    if isinstance(arguments, str):
        arguments = _arguments_in(arguments)
    arguments = arguments if isinstance(arguments, dict) else {}
    name = str(tool or "unknown")
    if name.lower() in SHELLS and str(arguments.get("is_input")).lower() != "true":
        line = first_of(arguments, *COMMAND_KEYS)
        shell = "powershell" if dialect_of(name) == "powershell" else dialect_of(str(arguments.get("shell"))) or shell
        command = command_text(line, shell)
        folder = str(first_of(arguments, *FOLDER_KEYS) or cwd or "")
        return Action(name, arguments, command, plain_path(folder), patched_files(command))
    if name.lower() in EDITORS and arguments.get("command") != "view":
        path = first_of(arguments, *PATH_KEYS)
        patch = text_of(first_of(arguments, "input", "patch", "patchText"))
        return Action(name, arguments, edits=(plain_path(str(path)),) if path else patched_files(patch) or ("",))
    return Action(name, arguments)


def observation_of(content: Any, exit_code: Any = None, is_error: Any = False) -> Observation:
    """A tool's result. Without `exit_code`, the status is read from the text if a harness has put it there."""
    text = text_of(content)
    if not isinstance(exit_code, int):
        stated = STATUS_BEFORE.match(text)
        statuses = [stated[1]] if stated else STATUS_AFTER.findall(text[-400:])
        exit_code = int(statuses[-1]) if statuses else None
    return Observation(text, exit_code, bool(is_error or exit_code))


def command_text(command: Any, shell: Dialect = "") -> str:
    """A POSIX command line from a string or an argument list, less the shell that Codex wraps it in."""
    if not isinstance(command, list):
        return as_posix(text_of(command).strip(), shell)
    words = list(map(str, command))
    if (script := script_in(words)) is not None:
        return script
    if shell == "powershell" and words:
        return program_line(Word(words[0]), list(map(Word, words[1:])))
    return words[2] if len(words) == 3 and words[1] == "-lc" else shlex.join(words)


def plain_path(place: str) -> str:
    """A path from a path or a `file:` URI. Of Windows' paths, only one that starts at a drive keeps its backslashes."""
    if place.startswith("file://"):
        host, slash, path = unquote(place.removeprefix("file://")).partition("/")
        if WINDOWS_PATH.match(f"{host}/"):
            return host + slash + path
        if host not in ("", "localhost"):
            return f"//{host}/{path}"
        return path if WINDOWS_PATH.match(path) else slash + path
    if place.startswith("\\\\?\\"):
        place = place[4:].replace("UNC\\", "\\\\", 1) if place[4:8] == "UNC\\" else place[4:]
    return place if place[1:2] == ":" or place.startswith("/") else place.replace("\\", "/")


def hides_a_command(action: Action) -> bool:
    """Whether a call seems to run a command that we could not read."""
    name, arguments = action.tool.lower(), action.arguments
    if action.command or name in EDITORS or name in NOT_SHELLS:
        return False
    if name in SHELLS:
        return bool(arguments) and not isinstance(first_of(arguments, *COMMAND_KEYS), str)
    is_named_so = SOUNDS_LIKE_A_SHELL.search(name) and first_of(arguments, "script", "code", "commands")
    return bool(is_named_so or first_of(arguments, "command", "cmd", "command_line", "commandLine"))


def patched_files(patch: str) -> tuple[str, ...]:
    return tuple(plain_path(path.strip()) for path in PATCHED_FILE.findall(patch)) if "*** Begin Patch" in patch else ()


def first_of(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _arguments_in(text: str) -> Any:
    """JSON that was cut off is not free text, which a shell would take for its command."""
    if not JSON_OPENING.match(text):
        return {"input": text}
    parsed = parse_json(text)
    return {"malformed": text} if parsed is None else parsed
