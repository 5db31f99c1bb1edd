"""What happens at each event. Imports are put off, because every event needs different ones and none may be slow."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from agentlint.hooks import GUIDANCE_ENDINGS
from agentlint.lint.listing import git, git_fields
from agentlint.lint.repository import Repository

Payload = dict[str, Any]

MAX_FINDINGS = 10
# Codex sends a patch where the others send a path.
PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)$"


def repository_at(folder: str) -> Repository:
    return Repository.around(Path(folder))


def started(repository: Repository, payload: Payload) -> None:
    commit = git(repository.root, "rev-parse", "--verify", "-q", "HEAD").stdout if repository.is_git else b""
    _let_the_agent_go_on()  # finding the guidance takes as long as the repository is large
    from agentlint.harness.guidance import fingerprint, snapshot
    from agentlint.runs.folder import STORE, Start, note_start

    start = Start(commit.decode().strip(), fingerprint(snapshot(repository)))
    note_start(repository.root / repository.real_path(STORE), payload["session_id"], start)


def ended(repository: Repository, payload: Payload) -> None:
    if transcript := payload.get("transcript_path"):
        log = Path(os.path.abspath(os.path.expanduser(transcript)))
        sub_agents = log.with_suffix("")
        _import_later(repository, [log, sub_agents] if sub_agents.is_dir() else [log])


def edited(repository: Repository, payload: Payload) -> None:
    """Tell the agent what is wrong with the lines that it has just written, and leave the user's alone."""
    arguments = payload["tool_input"]
    written = "\n".join(_strings(arguments))
    named = [arguments["file_path"]] if "file_path" in arguments else re.findall(PATCHED_FILE, written)
    folder = payload.get("cwd") or repository.root
    paths = [os.path.relpath(os.path.realpath(os.path.join(folder, path.strip())), repository.root) for path in named]
    if findings := _findings(repository, paths, lambda line: bool(line.strip()) and line.strip() in written):
        context = "\n".join(["agentlint, on the guidance that you have just edited:", *findings])
        print(
            json.dumps(
                {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": context}}
            )
        )


def committed(repository: Repository, _: Payload) -> None:
    """For agents that have no hooks: a commit is when a run's work is done."""
    if "rebase" in os.environ.get("GIT_REFLOG_ACTION", ""):  # it replays commits that have been seen
        return
    changed = git_fields(repository.root, "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", "HEAD")
    for finding in _findings(repository, changed, lambda line: True):
        print("agentlint:", "".join(character if character.isprintable() else " " for character in finding))
    _import_later(repository, [])


HANDLERS: dict[str, Callable[[Repository, Payload], None]] = {
    "start": started,
    "end": ended,
    "edit": edited,
    "commit": committed,
}


def _let_the_agent_go_on() -> None:
    """Exit, and carry on in a child that holds none of the agent's pipes."""
    if sys.platform != "win32":
        if os.fork():
            os._exit(0)
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(3):
            os.dup2(nowhere, descriptor)


def _import_later(repository: Repository, logs: list[Path]) -> None:
    # git points its hooks at one index and one worktree; `-P` keeps the repository's code from being imported.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    command = [sys.executable, "-P", "-m", "agentlint.cli", "runs", "import", *map(str, logs)]
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        command, cwd=repository.root, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )


def _findings(repository: Repository, paths: list[str], is_new: Callable[[str], bool]) -> list[str]:
    if not any(path.endswith(GUIDANCE_ENDINGS) for path in paths):
        return []
    repository.list_ahead()
    from agentlint.lint.baseline import not_in_baseline
    from agentlint.lint.check import Linter
    from agentlint.lint.discovery import Guidance
    from agentlint.lint.report import check_file
    from agentlint.lint.settings import read_settings
    from agentlint.plugin.manager import Plugins

    settings = read_settings(repository)
    guidance = Guidance(repository, settings)
    files = {path: file for path in guidance.paths() if path in paths and (file := guidance.file(path))}
    if not files:
        return []
    linter = Linter(guidance, Plugins(settings.disable_plugins))
    findings = [finding for file in files.values() for finding in check_file(linter, file).findings]
    return [
        f"{one.path}:{one.line}: {one.rule}: {one.message} {one.advice}"
        for one in not_in_baseline(findings, files, repository)
        if one.severity == "error"
        or (one.severity == "warning" and any(map(is_new, files[one.path].lines[one.line - 1 : one.end_line])))
    ][:MAX_FINDINGS]


def _strings(value: object) -> Iterable[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return (text for item in value for text in _strings(item))
    return [value] if isinstance(value, str) else []
