"""Runs installed hooks as their agents would."""

import json
import os
import shutil
import subprocess
import sys

from tests.platforms import IS_WINDOWS, SCRIPTS
from tests.waiting import eventually

SETTINGS = {
    "claude-code": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
BAD_LINE = "Run `make nothing` first."


def command_of(project, agent, event, path=None):
    entry = json.loads(project.read(path or SETTINGS[agent]))["hooks"][event][-1]
    return entry.get("hooks", [entry])[0]["command"]


def run_in_shell(project, command, stdin):
    """`command` is a line for the system's own shell, or a list that names another."""
    options = {"cwd": project.root, "env": project.environment, "shell": isinstance(command, str)}
    done = subprocess.run(command, input=stdin, capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def payload_for(project, event, **fields):
    fields = {"session_id": "s", "cwd": str(project.root), "hook_event_name": event, **fields}
    return json.dumps(fields, ensure_ascii=False).encode()


def fire(project, agent, event, **fields):
    command = command_of(project, agent, event)
    if IS_WINDOWS:  # the agents that get this ending use PowerShell there, and the system's shell is cmd
        command = command.removesuffix(" ; exit 0")
    return run_in_shell(project, command, payload_for(project, event, **fields))


def take_off_path(project):
    """Leave git and the system's own programs on PATH, and not agentlint."""
    folders = project.environment["PATH"].split(os.pathsep)
    kept = (folder for folder in folders if not shutil.which("agentlint", path=folder) and folder != str(SCRIPTS))
    project.environment["PATH"] = os.pathsep.join(kept)


def earlier_command(target, event, python=sys.executable):
    """As the first release wrote it."""
    return f"'{python}' -P -m agentlint.hooks {target} {event} 2>/dev/null || true"


def claude_folder(project, folder=None):
    name = "".join(character if character.isalnum() else "-" for character in str(folder or project.root))
    return project.home / ".claude/projects" / name


def imported(project, name):
    return json.loads(eventually(lambda: project.run("runs", "show", name, "--format", "json", status=None).stdout))
