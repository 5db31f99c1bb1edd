"""The user's own agent, with its own login, working on a scratch copy outside our sandbox and inside its own.

The program is unmodified and finds its login itself. Nothing here reads, stores or passes a token.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.base.text import one_line
from agentlint.gym_env.sandboxes.files import passes_a_link
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.harness.agents import claude_code, codex
from agentlint.harness.agents.meter import receipt_of
from agentlint.harness.agents.options import AgentOptions
from agentlint.harness.agents.outside import DEFAULT_SECONDS, MOST_SECONDS, OutsideAgent, read_logs, scored
from agentlint.harness.scene import Ending, Result, Scene
from agentlint.harness.workbench import terminal_of
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.models.own_agent import on_path
from agentlint.plugin.run import Step
from agentlint.runs.logs.logfile import parse_json

# A task's own could name hooks, servers and permissions, which the program would take up outside any sandbox.
PROJECT_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".mcp.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".codex/rules",
)
Event = dict[str, Any]


class Program(NamedTuple):
    agent: OutsideAgent
    arguments: Callable[[Scene, TerminalEnv], list[str]]
    last_events: tuple[str, ...]  # the types that end its stream and hold its token counts
    closing: tuple[str, ...] = ()  # after the user's arguments


def _for_claude_code(scene: Scene, terminal: TerminalEnv) -> list[str]:
    # With no sandbox to be had, it must stop, and no command may ask its way out.
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    settings = {"sandbox": sandbox | {"autoAllowBashIfSandboxed": True}, "disableAllHooks": True}
    return [
        *"--print --verbose --output-format stream-json --no-session-persistence --strict-mcp-config".split(),
        *("--permission-mode", "acceptEdits", "--disallowedTools", "WebSearch,WebFetch"),
        *("--settings", json.dumps(settings), "--max-turns", str(scene.limits.steps)),
    ]


def _for_codex(scene: Scene, terminal: TerminalEnv) -> list[str]:
    settings = ("web_search=disabled", "features.hooks=false", "sandbox_workspace_write.network_access=false")
    return [
        *"exec --json --ephemeral --skip-git-repo-check --sandbox workspace-write".split(),
        *(f"--config={setting}" for setting in settings),
        *codex.loading_options(Path(str(terminal.workspace))),
    ]


PROGRAMS = {
    "claude-code": Program(claude_code.work, _for_claude_code, ("result",)),
    "codex": Program(codex.work, _for_codex, ("turn.completed", "turn.failed"), ("-",)),
}


def work(scene: Scene) -> Result:
    name, options, spec = scene.agent.name, AgentOptions.of(scene.agent.options), scene.agent.model
    if not ((terminal := terminal_of(scene)) and terminal.workspace) or terminal.task.image or os.name != "posix":
        raise AgentlintError("--logged-in works on terminal tasks that need no image, on Linux and macOS")
    if name not in PROGRAMS:
        raise AgentlintError(f"name --agent {' or '.join(PROGRAMS)}, and add --logged-in")
    program, workspace = PROGRAMS[name], terminal.workspace.resolve()
    command = [*(options.command or [on_path(program.agent.program)]), *program.arguments(scene, terminal)]
    command += [*(["--model", spec.model] if spec else []), *options.arguments, *program.closing]
    prompt, started = _seen_from_outside(program.agent.prompt(scene), terminal.directory, workspace), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="agentlint-") as scratch, _set_aside(workspace, Path(scratch)):
        log, errors = Path(scratch, "log.jsonl"), Path(scratch, "errors")
        seconds = min(scene.limits.seconds or DEFAULT_SECONDS, MOST_SECONDS)
        status = _run(command, prompt, workspace, log, errors, seconds)
        logged, events = read_logs([log], scene.plugins), map(parse_json, log.read_bytes().splitlines())
        last = [one for one in events if isinstance(one, dict) and one.get("type") in program.last_events]
        complaint = errors.read_text("utf-8", "replace")
    receipt = receipt_of(json.dumps(last[-1:]).encode())
    steps = [step for step in logged.steps if step.role == "agent"]
    tokens: dict[str, Any] = {
        "input_tokens": receipt.read or logged.input_tokens,
        "output_tokens": receipt.written or logged.output_tokens,
    }
    run = replace(scene.blank, steps=(Step("user", prompt), *steps), cwd=str(workspace), **tokens)
    ending, why = _ending(status, last[-1] if last else {}, receipt.error)
    result = Result(run, 0.0, ending, "", len(steps), time.monotonic() - started, cached_tokens=receipt.cached)
    if ending != "fault":
        return scored(scene, result)
    fault = f"{name} failed: {one_line(why or complaint)[-500:] or f'it exited with status {status}'}"
    return replace(Result.of_fault(run, fault), cached_tokens=receipt.cached)


def _ending(status: int | None, last: Event, error: str) -> tuple[Ending, str]:
    """A lapsed login, or a plan's limit, is no failure at the task."""
    if status is None or last.get("subtype") == "error_max_turns":
        return "seconds" if status is None else "steps", ""
    if status or error or last.get("is_error") or not last:
        return "fault", error or str(last.get("result") or "")
    return "finished", ""


def _seen_from_outside(prompt: str, directory: str, workspace: Path) -> str:
    return re.sub(rf"(?<![\w./}}*-]){re.escape(directory)}(?![\w-]|\.\w)", lambda _: str(workspace), prompt)


def _run(command: Sequence[str], prompt: str, workspace: Path, log: Path, errors: Path, seconds: float) -> int | None:
    """The exit status, or None if time ran out. What it started in its process group ends with it."""
    # Under a git hook, git's variables would lead back to the checkout. So would an editable install.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    sources = os.pathsep.join(str(folder) for folder in (workspace / "src", workspace) if folder.is_dir())
    environment |= {"PWD": str(workspace), "PYTHONPATH": sources}
    with log.open("wb") as output, errors.open("wb") as complaints:
        streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": output, "stderr": complaints}
        with subprocess.Popen(command, cwd=workspace, env=environment, start_new_session=True, **streams) as process:
            try:
                process.communicate(prompt.encode(errors="replace"), seconds)
            except subprocess.TimeoutExpired:
                return None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
    return process.returncode


@contextmanager
def _set_aside(workspace: Path, scratch: Path) -> Iterator[None]:
    """Takes the task's settings for agents out of the workspace while the agent works."""
    named = {
        name.partition("/")[0] if passes_a_link(workspace, os.path.dirname(name)) else name for name in PROJECT_SETTINGS
    }
    moved = {scratch / f"setting-{at}": name for at, name in enumerate(named) if os.path.lexists(workspace / name)}
    for aside, name in moved.items():
        shutil.move(workspace / name, aside)
    try:
        yield
    finally:
        for aside, name in moved.items():
            folder = os.path.dirname(name)
            if (
                not passes_a_link(workspace, folder)
                and (workspace / folder).is_dir()
                and not os.path.lexists(workspace / name)
            ):
                shutil.move(aside, workspace / name)
