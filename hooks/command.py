"""Each agent's hook events, their command line, which is the same on every machine, and how that finds agentlint."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentlint.base.git import git
from agentlint.base.processes import find_program
from agentlint.hooks import PROBE_VARIABLE
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError


class HookLayout(NamedTuple):
    """One agent's settings files, its names for the start, end and edit events, and its quirks."""

    shared_file: str  # the project's settings, which a team may commit
    start: str
    end: str
    edit: str
    editing_tools: str
    personal_file: str = ""  # only if the agent has one that is meant to stay out of git
    timeout: int = 10
    is_flat: bool = False  # handlers stand directly under an event, and the file has a version
    shows_names: bool = False  # and the whole command of a hook that has none
    stops_on_any_status: bool = False  # the others block only on status 2

    @property
    def files(self) -> tuple[str, ...]:
        return (self.personal_file, self.shared_file) if self.personal_file else (self.shared_file,)


AGENTS = {
    "claude-code": HookLayout(
        ".claude/settings.json",
        "SessionStart",
        "SessionEnd",
        "PostToolUse",
        "Edit|Write|MultiEdit",
        personal_file=".claude/settings.local.json",
    ),
    # `Stop` ends every turn; importing a log that has grown is harmless, and older releases have no `SessionEnd`.
    "codex": HookLayout(".codex/hooks.json", "SessionStart", "Stop", "PostToolUse", "apply_patch"),
    # A chat in the editor is seldom ended, and `afterFileEdit` cannot answer the model.
    "cursor": HookLayout(".cursor/hooks.json", "sessionStart", "stop", "postToolUse", "Write", is_flat=True),
    "gemini-cli": HookLayout(
        ".gemini/settings.json",
        "SessionStart",
        "SessionEnd",
        "AfterTool",
        "write_file|replace",
        timeout=10_000,
        shows_names=True,
        stops_on_any_status=True,
    ),
}
TARGETS = (*AGENTS, "git")
# An alias in the clone's own configuration, which is never committed, names an installation that is not on PATH.
ALIAS = "agentlint-here"
PROBE_SECONDS = 30
# The second form, which names a Python, is what earlier releases wrote.
OURS = re.compile(r"agentlint hooks run \S+ \S+ \|\| git |-m agentlint\.hooks ")


def is_ours(command: str) -> bool:
    return OURS.search(command) is not None


def script_for(target: str, event: str) -> str:
    """A hook's line for a POSIX shell. It is silent and succeeds where agentlint is missing."""
    # Codex takes it for a failure if nothing reads its payload.
    otherwise = "true" if target == "git" else "cat >/dev/null || true"
    return f"(agentlint hooks run {target} {event} || git {ALIAS} {target} {event} || {otherwise}) 2>/dev/null"


def command_for(agent: str, event: str) -> str:
    """A hook's command line for any shell.

    sh, PowerShell and cmd share no way to say "or else", but git has a POSIX shell on every system. They all read a
    quoted argument alike as long as it holds no quote, `$`, `%`, backslash or backtick. Cursor puts the command in a
    pipeline, so it has to be a single one.
    """
    # A folder of the repository can pose as git's own, and define our alias. The first git must not take it for one,
    # since it tells the second which folder it found.
    command = f'git -c safe.bareRepository=explicit -c "alias.agentlint=!{script_for(agent, event)}" agentlint'
    return f"{command} ; exit 0" if AGENTS[agent].stops_on_any_status else command


def remember_installation(repository: Repository) -> None:
    alias = f"!{shlex.quote(Path(sys.executable).as_posix())} -P -m agentlint.hooks"  # -P: not the repository's code
    done = git(repository.root, "config", "--local", "--replace-all", f"alias.{ALIAS}", alias)
    if done.returncode:
        raise AgentlintError(f"git cannot note where agentlint is: {os.fsdecode(done.stderr).strip()}")


def forget_installation(repository: Repository) -> None:
    git(repository.root, "config", "--local", "--unset-all", f"alias.{ALIAS}")


def python_reached(repository: Repository) -> str | None:
    """The Python of the installation that a hook reaches from here, found by running one in this system's shell."""
    with suppress(OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
        done = subprocess.run(
            _in_shell(command_for("codex", "start")),
            cwd=repository.root,
            env=os.environ | {PROBE_VARIABLE: "1"},
            input=b"{}",
            capture_output=True,
            timeout=PROBE_SECONDS,
        )
        return str(json.loads(done.stdout)["python"])
    return None


def names_a_usable_python(command: str) -> bool:
    """Whether an earlier release's command can run. It is not tried, since a cloned repository may have written it."""
    try:
        program = shlex.split(command)[0].replace("$HOME", str(Path.home()))
    except ValueError:
        return False
    return sys.platform != "win32" and shutil.which(program) is not None


def _in_shell(command: str) -> list[str]:
    if sys.platform != "win32":
        return ["/bin/sh", "-c", command]
    with suppress(FileNotFoundError):
        return [find_program("powershell"), "-NoProfile", "-NonInteractive", "-Command", command]
    return [find_program("git"), *shlex.split(command)[1:]]
