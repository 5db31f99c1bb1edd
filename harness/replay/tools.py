"""The tools that a replayed agent is offered: those in its log, and the standard ones of agents that log none."""

import re
from typing import Any

from agentlint.plugin.model import Tool
from agentlint.plugin.run import Run

JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
SHELL, READ, WRITE = "Runs a shell command.", "Reads a file, or some of its lines.", "Creates or overwrites a file."
EDIT = "Replaces one exact piece of a file's text with another."
GLOB, GREP = "Lists the files whose paths match a pattern.", "Searches files for a regular expression."
FETCH, SEARCH = "Fetches a web page.", "Searches the web."
PATCH = (
    "Edits files by a patch between `*** Begin Patch` and `*** End Patch`. Each part opens with `*** Add File: PATH`, "
    "`*** Delete File: PATH` or `*** Update File: PATH`; an update has `@@` hunks of ` `, `-` and `+` lines."
)
# Each tool's description and parameters. A parameter is a string unless it names a type, and `?` makes it optional.
STANDARD = {
    "claude-code": {
        "Bash": (SHELL, "command description? timeout:integer? run_in_background:boolean?"),
        "Edit": (EDIT, "file_path old_string new_string replace_all:boolean?"),
        "Glob": (GLOB, "pattern path?"),
        "Grep": (GREP, "pattern path? glob? output_mode? -n:boolean? -i:boolean? -C:integer? head_limit:integer?"),
        "Read": (READ, "file_path offset:integer? limit:integer?"),
        "WebFetch": (FETCH, "url prompt"),
        "WebSearch": (SEARCH, "query"),
        "Write": (WRITE, "file_path content"),
    },
    "codex": {
        "apply_patch": (PATCH, "input"),
        "exec_command": (SHELL, "cmd workdir? yield_time_ms:integer? max_output_tokens:integer?"),
        "write_stdin": ("Types into a command that is still running, or waits for it.", "session_id:integer chars?"),
    },
    "gemini-cli": {
        "glob": (GLOB, "pattern"),
        "list_directory": ("Lists a folder.", "dir_path"),
        "read_file": (READ, "file_path"),
        "replace": (EDIT, "file_path old_string new_string instruction"),
        "run_shell_command": (SHELL, "command description?"),
        "search_file_content": (GREP, "pattern include?"),
        "write_file": (WRITE, "file_path content"),
    },
    "opencode": {
        "bash": (SHELL, "command description workdir? timeout:integer?"),
        "edit": (EDIT, "filePath oldString newString replaceAll:boolean?"),
        "glob": (GLOB, "pattern path?"),
        "grep": (GREP, "pattern path? include?"),
        "read": (READ, "filePath offset:integer? limit:integer?"),
        "webfetch": (FETCH, "url format?"),
        "write": (WRITE, "filePath content"),
    },
}
# Some versions of an agent have the first in place of the others.
REPLACES = {
    "shell": ("exec_command", "write_stdin"),
    "shell_command": ("exec_command", "write_stdin"),
    "apply_patch": ("edit", "write"),
    "grep_search": ("search_file_content",),
}


def tools_of(run: Run) -> list[Tool]:
    """Any tool that is called and not defined gets the parameters of its calls."""
    tools = _logged(run)
    calls: dict[str, list[dict[str, Any]]] = {}
    for step in run.steps:
        if step.action and step.action.tool not in tools:
            calls.setdefault(step.action.tool, []).append(step.action.arguments)
    replaced = {other for name in calls for other in REPLACES.get(name, ())} - calls.keys()
    standard = {} if tools else STANDARD.get(run.agent, {})
    # By name, so that their order does not tell what the logged agent did next.
    for name in sorted({*standard, *calls} - replaced):
        description, signature = standard.get(name) or (PATCH if name == "apply_patch" else "", "")
        tools[name] = Tool(tool_name(name), description, _schema(signature, calls.get(name, [])))
    return list(tools.values())


def tool_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]  # what providers accept


def _logged(run: Run) -> dict[str, Tool]:
    defined = {}
    for tool in run.tools:
        function = tool.get("function", tool) if isinstance(tool, dict) else None
        if isinstance(function, dict) and isinstance(name := function.get("name"), str):
            schema = function.get("parameters") or function.get("input_schema") or {"type": "object", "properties": {}}
            defined[name] = Tool(tool_name(name), str(function.get("description") or ""), schema)
    return defined


def _schema(signature: str, calls: list[dict[str, Any]]) -> dict[str, Any]:
    properties = {name: _type_of(value) for call in calls for name, value in call.items() if value is not None}
    required = [] if signature else [name for name in properties if all(name in call for call in calls)]
    for parameter in signature.split():
        name, _, kind = parameter.removesuffix("?").partition(":")
        properties[name] = {"type": kind or "string"}
        required += [] if parameter.endswith("?") else [name]
    return {"type": "object", "properties": properties, "required": required}


def _type_of(value: Any) -> dict[str, Any]:
    items = {"items": _type_of(value[0]) if value else {}} if isinstance(value, list) else {}
    return {"type": JSON_TYPES.get(type(value), "string"), **items}
