"""Messages made of content blocks, as Cursor, Droid, Pi and Entire each spell them."""

from dataclasses import replace
from typing import Any

from agentlint.plugin.run import Action
from agentlint.runs.commands.tools import action_of, first_of, observation_of
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.transcript import Transcript

CALLS = frozenset({"tool_use", "tool-call", "toolCall"})
RESULTS = frozenset({"tool_result", "tool-result"})
UNKEPT = frozenset({"image", "reasoning", "redacted", "redacted-reasoning", "redacted_thinking", "thinking"})
# These agents' own names, in lower case and without underscores.
SHELLS = frozenset({"execute", "runterminalcommand", "runterminalcommandv2"})
EDITORS = frozenset(
    "applypatch delete deletefile editfile editfilev2 editnotebook multistrreplace searchreplace strreplace "
    "write".split()
)
PATH_KEYS = ("target_file", "targetFile", "relativeWorkspacePath", "target_notebook")


def blocks_of(content: Any) -> list[Record]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def take_block(log: LogFile, transcript: Transcript, role: str, block: Record, cwd: str = "") -> None:
    """Add a content block to a transcript.

    `cwd` is where each command starts, or empty if the agent keeps one shell.
    """
    kind = block.get("type", "text")
    if kind == "text" and role == "assistant":
        transcript.say("agent", block)
    elif kind == "text":
        transcript.say("user" if role == "user" and not transcript.thread else "system", block)
    elif kind in CALLS:
        action = action_named(first_of(block, "name", "toolName"), first_of(block, "input", "args", "arguments"), cwd)
        transcript.call(first_of(block, "id", "toolCallId"), action)
    elif kind in RESULTS:
        result = observation_of(first_of(block, "content", "result"), is_error=first_of(block, "is_error", "isError"))
        transcript.answer(first_of(block, "tool_use_id", "toolCallId"), result)
    elif kind not in UNKEPT:
        log.skip(kind)


def action_named(tool: Any, arguments: Any, cwd: Any = "") -> Action:
    """Like `action_of`, for these agents' tools as well."""
    plain = str(tool).lower().replace("_", "")
    action = action_of("shell" if plain in SHELLS else "edit" if plain in EDITORS else tool, arguments, cwd)
    if action.edits and (path := first_of(action.arguments, *PATH_KEYS)):
        action = replace(action, edits=(str(path),))
    return replace(action, tool=str(tool or "unknown"))
