"""Writes agents' logs for tests. A session is a list of events made by the functions here."""

import json
from datetime import UTC, datetime, timedelta

CWD = "/work/app"


def user(text):
    return {"user": text}


def say(text):
    return {"say": text}


def sh(command, output="", status=0):
    return {"tool": "Bash", "input": {"command": command}, "output": output, "status": status}


def edit(path):
    return {"tool": "Edit", "input": {"file_path": path, "old_string": "a", "new_string": "b"}, "output": "Updated."}


def tool(name, output="", **arguments):
    return {"tool": name, "input": arguments, "output": output}


def moment(day, second=0):
    return (datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day, seconds=second)).isoformat().replace("+00:00", "Z")


def claude_records(session, events, cwd=CWD, day=0, **envelope):
    records = []

    def add(role, content):
        stamp = {"uuid": f"{session}-{len(records)}", "timestamp": moment(day, len(records))}
        message = {"role": role, "content": content}
        records.append({"type": role, "sessionId": session, "cwd": cwd, **stamp, **envelope, "message": message})

    for number, event in enumerate(events):
        cwd = event.get("cwd", cwd)
        if "user" in event:
            add("user", event["user"])
        elif "say" in event:
            add("assistant", [{"type": "text", "text": event["say"]}])
        else:
            status = event.get("status", 0)
            output = f"Exit code {status}\n{event['output']}" if status else event["output"]
            call = f"toolu_{number}"
            add("assistant", [{"type": "tool_use", "id": call, "name": event["tool"], "input": event["input"]}])
            is_error = bool(status or event.get("denied"))
            add("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": is_error}])
    return records


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write_sessions(folder, events, count=3, name="run", day=0, **options):
    """`count` Claude Code sessions on different tasks. `events` may be a function of the session's number."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        session = f"{name}-{number}"
        steps = [user(f"Task {session}"), *(events(number) if callable(events) else events)]
        (folder / f"{session}.jsonl").write_text(jsonl(claude_records(session, steps, day=day + number, **options)))
    return folder


def codex_records(session, items, cwd=CWD, day=0, **header):
    meta = {"id": session, "cwd": cwd, "git": {"commit_hash": "ab" * 20}, **header}
    rest = [item if "payload" in item else {"type": "response_item", "payload": item} for item in items]
    return [{"timestamp": moment(day), **record} for record in [{"type": "session_meta", "payload": meta}, *rest]]


def codex_call(call, name, arguments, output):
    return [
        {"type": "function_call", "call_id": call, "name": name, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": call, "output": output},
    ]
