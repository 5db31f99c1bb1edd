"""Puts logs where each agent keeps them."""

import json
import re

from tests.runs.logs import claude_records, codex_call, codex_records, jsonl, sh, user

FILES = ("README.md", "src/gauge.py", "src/tide.py")
REMOTE = "https://git.example.org/harbour/tidepool.git"
TESTED = sh("pytest", "3 passed")


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def claude(project, name, cwd, *events, folder=None, home=".claude", **envelope):
    folder = folder or re.sub(r"[^A-Za-z0-9]", "-", str(cwd))[-100:]
    records = claude_records(name, [user(f"Task {name}"), *(events or [TESTED])], cwd=str(cwd), **envelope)
    return put(project.home / home / "projects" / folder / f"{name}.jsonl", jsonl(records))


def codex(project, name, cwd, commit=None, remote=None):
    git = {"commit_hash": commit, "repository_url": remote}
    records = codex_records(name, codex_call("c", "shell", {"command": ["ls", name]}, ""), cwd=str(cwd), git=git)
    return put(project.home / ".codex/sessions/2026/03/01" / f"rollout-{name}.jsonl", jsonl(records))


def copilot(project, name, cwd, home=".copilot", **context):
    start = {"type": "session.start", "data": {"sessionId": name, "context": {"cwd": str(cwd), **context}}}
    said = {"type": "user.message", "data": {"content": f"Task {name}"}}
    return put(project.home / home / "session-state" / name / "events.jsonl", jsonl([start, said]))


def gemini(project, name, folder, root=None, read=None):
    calls = [{"name": "read_file", "args": {"file_path": str(read)}, "status": "success"}] if read else []
    messages = [{"type": "user", "content": f"Task {name}"}, {"type": "gemini", "toolCalls": calls}]
    top = project.home / ".gemini/tmp" / folder
    if root:
        put(top / ".project_root", str(root))
    chat = {"sessionId": name, "projectHash": "h", "messages": messages}
    return put(top / "chats" / f"session-{name}.json", json.dumps(chat))


def repository(project, root):
    """Another repository, with a history of its own. Gives its commit."""
    put(root / "main.rs", str(root))
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Another start"]):
        project.git("-C", root, *arguments)
    return project.git("-C", root, "rev-parse", "HEAD").strip()


def commands(run):
    steps = (step for step in run.steps if step.action and step.action.command)
    return [(step.action.command, step.observation and step.observation.exit_code) for step in steps]


def said(run):
    return [step.text for step in run.steps if step.role == "user"]
