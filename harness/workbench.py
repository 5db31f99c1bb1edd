"""What an agent in a terminal is told about its surroundings, and the tool with which it edits files."""

import shlex

from agentlint.gym_env.errors import InvalidAction
from agentlint.gym_env.terminal.env import TerminalEnv, check_command
from agentlint.harness.scene import Scene
from agentlint.plugin.model import Tool, ToolCall
from agentlint.plugin.run import Action

EDIT_TOOL = Tool(
    "edit",
    "Replace one piece of text in a file, or create a file.",
    {
        "type": "object",
        "properties": {
            "path": {"type": "string", "description": "Absolute, or from the task's folder."},
            "old_text": {"type": "string", "description": "Must occur exactly once. Empty to create the file."},
            "new_text": {"type": "string"},
        },
        "required": ["path", "old_text", "new_text"],
    },
)
# It runs in the agent's own shell, so it can reach only what a command could, and needs nothing but bash.
EDIT_SCRIPT = r"""refuse() { echo "$file: $1"; exit 1; }
if [ -z "$old" ]; then
    [ ! -s "$file" ] || refuse "exists already, so old_text must say what to replace"
    mkdir -p -- "$(dirname -- "$file")" && printf %s "$new" >"$file" && echo "Created $file."
    exit
fi
[ -f "$file" ] && [ -r "$file" ] || refuse "is no file that can be read"
! IFS= read -r -d '' text <"$file" || refuse "is not text"
if [[ $text != *"$old"* && $text == *$'\r\n'* ]]; then old=${old//$'\n'/$'\r\n'} new=${new//$'\n'/$'\r\n'}; fi
[[ $text == *"$old"* ]] || refuse "does not hold old_text. It must match exactly, with its indentation"
[[ $text != *"$old"*"$old"* ]] || refuse "holds old_text more than once. Add the lines around it"
text=${text/"$old"/"$new"}
printf %s "$text" >"$file" && echo "Edited $file."
"""


def terminal_of(scene: Scene) -> TerminalEnv | None:
    terminal = scene.env.unwrapped
    return terminal if isinstance(terminal, TerminalEnv) else None


def about_task(terminal: TerminalEnv, seconds: float | None) -> list[str]:
    """What any agent, ours or not, would otherwise spend steps on finding out."""
    test = terminal.task.metadata.get("test_command")
    facts = [f"The project's tests run with: {test}"] if test else []
    facts += [] if terminal.has_network else ["There is no network, so nothing can be installed or fetched."]
    return facts + ([f"You have {seconds:g} seconds in all."] if seconds else [])


def about_shell(terminal: TerminalEnv, scene: Scene) -> str:
    facts = [
        f"The task's folder is {terminal.directory}.",
        f"A command is stopped after {terminal.limits.command_seconds:g} seconds.",
        f"You can reply {scene.limits.steps} times." if scene.limits.steps < 10**6 else "",
        *about_task(terminal, scene.limits.seconds),
    ]
    return "\n".join(filter(None, facts))


def edit_for(call: ToolCall, directory: str) -> tuple[str, Action]:
    """The command that makes an edit, and the edit as a run keeps it."""
    path, old, new = (call.arguments.get(name) for name in EDIT_TOOL.parameters["required"])
    if not (path and isinstance(path, str) and isinstance(old, str) and isinstance(new, str)):
        raise InvalidAction("The edit tool needs path, old_text and new_text, each a string.")
    values = f"LC_ALL=C file={shlex.quote(path)} old={shlex.quote(old)} new={shlex.quote(new)}"
    command = check_command(f"(cd {shlex.quote(directory)} || exit\n{values}\n{EDIT_SCRIPT})")
    return command, Action(call.name, call.arguments, edits=(path,))
