"""What happens at each event. Imports are put off, because every event needs different ones and none may be slow."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentlint.base.git import git
from agentlint.hooks import GUIDANCE_ENDINGS
from agentlint.lint.repo.repository import Repository

if TYPE_CHECKING:
    from agentlint.plugin.guidance import Finding

Payload = dict[str, Any]

MAX_FINDINGS = 10
PROJECT_VARIABLES = {
    "claude-code": "CLAUDE_PROJECT_DIR",
    "cursor": "CURSOR_PROJECT_DIR",
    "gemini-cli": "GEMINI_PROJECT_DIR",
}
# Codex sends a patch where the others send a path.
PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)$"


def started(agent: str, payload: Payload) -> None:
    """Note the commit and the guidance that a session starts with."""
    repository = _repository(agent, payload)
    commit = git(repository.root, "rev-parse", "--verify", "-q", "HEAD").stdout if repository.is_git else b""
    _let_the_agent_go_on()  # finding the guidance takes as long as the repository is large
    from agentlint.harness.guidance import fingerprint, snapshot
    from agentlint.runs.store.folder import STORE, SessionStart, note_start

    start = SessionStart(commit.decode().strip(), fingerprint(snapshot(repository)))
    session = payload.get("conversation_id") or payload["session_id"]
    note_start(repository.root / repository.real_path(STORE), session, start)


def ended(agent: str, payload: Payload) -> None:
    """Import the logs. The one that the agent names is not trusted: once resumed, it may be another repository's."""
    _import_later(_repository(agent, payload))


def edited(agent: str, payload: Payload) -> None:
    """Tell the agent what is wrong with the lines that it has just written, and leave the user's alone."""
    written = "\n".join(_strings(payload["tool_input"]))
    by_root: dict[Path, list[str]] = {}
    for file in _edited_files(agent, payload, written):
        repository = Repository.around(file.parent)  # a worktree, or a submodule, is a repository of its own
        if not repository.is_git:
            repository = _repository(agent, payload)
        if file.is_relative_to(repository.root):
            by_root.setdefault(repository.root, []).append(file.relative_to(repository.root).as_posix())
    findings = [one for root, paths in by_root.items() for one in _findings_on(Repository(root), paths, written)]
    if not findings:
        return
    context = "\n".join(["agentlint, on the guidance that you have just edited:", *_described(findings)])
    if agent == "cursor":
        print(json.dumps({"additional_context": context}))
    else:
        output = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
        print(json.dumps({"hookSpecificOutput": output}))


def committed(agent: str, payload: Payload) -> None:
    """Report on the commit's guidance, and import the logs: for an agent with no hooks, a commit ends a run."""
    if "rebase" in os.environ.get("GIT_REFLOG_ACTION", ""):  # it replays commits that have been seen
        return
    repository = _repository(agent, payload)
    try:
        for finding in _described(_findings_of_last_commit(repository)):
            line = "".join(character if character.isprintable() else " " for character in finding)
            sys.stdout.buffer.write(f"agentlint: {line}\n".encode(errors="replace"))
    finally:
        _import_later(repository)


HANDLERS = {"start": started, "end": ended, "edit": edited, "commit": committed}


def _repository(agent: str, payload: Payload) -> Repository:
    return Repository.around(Path(_project_folder(agent, payload)))


def _project_folder(agent: str, payload: Payload) -> str:
    """Where the session began: the agent's shell may have wandered out of it since."""
    stated = [os.environ.get(PROJECT_VARIABLES.get(agent, "")), *payload.get("workspace_roots", ()), payload.get("cwd")]
    return _native(next(filter(None, stated), "."))


def _native(path: str) -> str:
    """Cursor writes a folder on Windows as `/c:/work`."""
    return re.sub(r"^/(?=[A-Za-z]:)", "", path) if sys.platform == "win32" else path


def _edited_files(agent: str, payload: Payload, written: str) -> Iterator[Path]:
    arguments = payload["tool_input"]
    named = arguments.get("file_path") or arguments.get("path") if isinstance(arguments, dict) else None
    folder = _native(payload.get("cwd") or _project_folder(agent, payload))
    for path in [named] if named else re.findall(PATCHED_FILE, written):
        if path.strip().lower().endswith(GUIDANCE_ENDINGS):
            yield Path(os.path.realpath(os.path.join(folder, _native(path.strip()))))


def _let_the_agent_go_on() -> None:
    """Exit, and carry on in a child that holds none of the agent's pipes."""
    if sys.platform != "win32":
        if os.fork():
            os._exit(0)
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(3):
            os.dup2(nowhere, descriptor)


def _import_later(repository: Repository) -> None:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [sys.executable, "-P", "-m", "agentlint.cli", "runs", "import"],  # -P: not the repository's code
        cwd=repository.root,
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
        creationflags=flags,
    )


def _findings_on(repository: Repository, paths: list[str], written: str) -> list[Finding]:
    """Errors in these files, and warnings on lines that are among those `written`."""
    repository.list_ahead()
    from agentlint.lint.discovery import Guidance
    from agentlint.lint.engine.baseline import not_in_baseline
    from agentlint.lint.engine.linter import Linter
    from agentlint.lint.engine.report import check_file
    from agentlint.lint.settings import read_settings
    from agentlint.plugin.manager import Plugins

    settings = read_settings(repository)
    guidance = Guidance(repository, settings)
    files = {path: file for path in guidance.paths() if path in paths and (file := guidance.file(path))}
    if not files:
        return []

    def is_new(finding: Finding) -> bool:
        lines = files[finding.path].lines[finding.line - 1 : finding.end_line]
        return any(line.strip() and line.strip() in written for line in lines)

    linter = Linter(guidance, Plugins(settings.disable_plugins))
    findings = [finding for file in files.values() for finding in check_file(linter, file).findings]
    return [
        finding
        for finding in not_in_baseline(findings, files, repository)
        if finding.severity == "error" or (finding.severity == "warning" and is_new(finding))
    ]


def _findings_of_last_commit(repository: Repository) -> list[Finding]:
    from agentlint.lint.repo.commit import last_commit

    commit = last_commit(repository)
    if not commit.bears_on_guidance:
        return []
    from agentlint.lint.engine.baseline import without_baselined
    from agentlint.lint.engine.since import check_commit
    from agentlint.lint.settings import read_settings
    from agentlint.plugin.manager import Plugins

    settings = read_settings(repository)
    report = check_commit(repository, settings, Plugins(settings.disable_plugins), commit)
    return [finding for finding in without_baselined(report, repository).findings if finding.severity != "suggestion"]


def _described(findings: list[Finding]) -> list[str]:
    return [f"{one.path}:{one.line}: {one.rule}: {one.message} {one.advice}" for one in findings[:MAX_FINDINGS]]


def _strings(value: object) -> Iterable[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return (text for item in value for text in _strings(item))
    return [value] if isinstance(value, str) else []
