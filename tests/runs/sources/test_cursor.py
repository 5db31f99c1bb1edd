import hashlib
import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.runs.logs import jsonl
from tests.runs.sources.places import commands, put, said

ASKED = "<timestamp>Friday, Jul 17, 2026, 6:10 PM (UTC+10)</timestamp>\n<user_query>\nFix the gauge\n</user_query>"


def transcript(project, name, folder, *calls, helper=""):
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    blocks = [{"type": "tool_use", "name": tool, "input": arguments} for tool, arguments in calls]
    records = [
        {"role": "user", "message": {"content": [{"type": "text", "text": ASKED}]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": "On it.\n[REDACTED]"}, *blocks]}},
        {"type": "turn_ended", "status": "success"},
    ]
    file = f"subagents/{helper}" if helper else name
    return put(project.home / f".cursor/projects/{slug}/agent-transcripts/{name}/{file}.jsonl", jsonl(records))


def chat(project, name, folder, runs, says_where=True):
    messages = [{"role": "user", "content": "<user_info>OS: linux</user_info>"}, {"role": "user", "content": ASKED}]
    for number, (command, status) in enumerate(runs):
        call = {"toolCallId": f"t{number}", "toolName": "Shell"}
        result = f"Exit code: {status}\n\nCommand output:\n\n```\nran {command}\n```\n\nCommand completed in 9 ms."
        messages.append({"role": "assistant", "content": [{"type": "tool-call", **call, "args": {"command": command}}]})
        messages.append({"role": "tool", "content": [{"type": "tool-result", **call, "result": result}]})
    blobs = [json.dumps(message).encode() for message in messages]
    root = b"\x50\x81\x01" + b"".join(b"\x0a\x20" + hashlib.sha256(blob).digest() for blob in blobs) + b"\x4a\x01x"
    rewound = json.dumps({"role": "user", "content": "<user_query>Rewound</user_query>"}).encode()
    path = project.home / ".cursor/chats" / hashlib.md5(str(folder).encode()).hexdigest() / name / "store.db"
    put(path.with_name("meta.json"), json.dumps({"cwd": str(folder)} if says_where else {}))
    settings = {"agentId": name, "latestRootBlobId": hashlib.sha256(root).hexdigest(), "createdAt": 1780000000000}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB)")
        database.execute("CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)")
        rows = [(hashlib.sha256(blob).hexdigest(), blob) for blob in (root, rewound, *reversed(blobs))]
        database.executemany("INSERT INTO blobs VALUES (?, ?)", rows)
        database.execute("INSERT INTO meta VALUES ('0', ?)", (json.dumps(settings).encode().hex(),))
    return path


def save(path, table, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        pairs = [(key, value and json.dumps(value)) for key, value in rows.items()]
        database.executemany(f"INSERT INTO {table} VALUES (?, ?)", pairs)


def terminal(command, **result):
    call = {"name": "run_terminal_command_v2", "status": "completed", "params": json.dumps({"command": command})}
    return {"type": 2, "toolFormerData": call | {"result": json.dumps({"output": "text", **result})}}


def composer(name, bubbles, folder=None, paged=False, **fields):
    bubbles = [{"type": 1, "text": f"Task {name}"}, *bubbles]
    listed = [{"bubbleId": f"b{99 - number}"} for number in range(len(bubbles))]
    rows = {f"bubbleId:{name}:{one['bubbleId']}": bubble for one, bubble in zip(listed, bubbles, strict=True)}
    fields |= {"workspaceIdentifier": {"uri": {"fsPath": str(folder)}}} if folder else {}
    if paged:
        rows |= {f"composerConvHeaders:{name}:{page:06}": [one] for page, one in enumerate([*listed, listed[0]])}
    fields |= {"headerLog": {"chunkCount": len(listed)}} if paged else {"fullConversationHeadersOnly": listed}
    return rows | {f"composerData:{name}": {"createdAt": 1780000000000, **fields}}


def test_transcripts_are_placed_though_their_folders_name_is_lossy(ours, found, stored):
    transcript(ours, "root", ours.root, ("Shell", {"command": "pytest"}), ("StrReplace", {"path": "src/tide.py"}))
    transcript(ours, "root", ours.root, ("Shell", {"command": "ls"}), helper="helper")
    sibling = ours.root.with_name(f"{ours.root.name}-src")
    sibling.mkdir()
    transcript(ours, "inside", ours.root / "src", ("Read", {"path": str(ours.root / "src/tide.py")}))
    transcript(ours, "beside", sibling, ("Read", {"path": str(sibling / "main.rs")}))
    transcript(ours, "either", sibling)
    assert found() == {"root", "inside"}
    run = stored("root")
    assert (run.agent, run.started, said(run)) == ("cursor", "2026-07-17T08:10:00Z", ["Fix the gauge"])
    assert commands(run) == [("pytest", None), ("ls", None)] and run.cwd.endswith(ours.root.name)
    assert [step.action.edits for step in run.steps if step.action] == [(), ("src/tide.py",), ()]


def test_a_chats_database_is_preferred_to_its_transcript(ours, found, stored):
    runs = [("pytest", 2), ("uv run pytest", 0)]
    chat(ours, "both", ours.root, runs)
    transcript(ours, "both", ours.root, ("Shell", {"command": "pytest"}))
    chat(ours, "hashed", ours.root / "src", runs, says_where=False)
    theirs = chat(ours, "theirs", ours.home, runs)
    assert found() == {"both", "hashed"}
    run = stored("both")
    assert commands(run) == runs and said(run) == ["Fix the gauge"]
    assert run.steps[-1].observation.text == "ran uv run pytest"
    assert "theirs" in found(theirs)


@pytest.mark.parametrize("home", [".config", "Library/Application Support", "AppData/Roaming"])
def test_the_editors_database(ours, found, stored, home):
    user = ours.home / home / "Cursor/User"
    database = user / "globalStorage/state.vscdb"
    steps = [terminal("a", exitCodeV2=2), terminal("b", notInterrupted=True), terminal("c", rejected=True)]
    rows = composer("new", steps, ours.root, paged=True, subagentComposerIds=["child"])
    rows |= composer("child", [terminal("d")]) | composer("listed", []) | composer("theirs", steps, ours.home)
    save(database, "cursorDiskKV", rows | composer("nowhere", steps) | {"composerData:empty": None})
    put(user / "workspaceStorage/w/workspace.json", json.dumps({"folder": ours.root.as_uri()}))
    listing = {"composer.composerData": {"allComposers": [{"composerId": "listed"}]}}
    save(user / "workspaceStorage/w/state.vscdb", "ItemTable", listing)
    assert found() == {"new", "listed"}
    assert commands(stored("new")) == [("a", 2), ("b", 0), ("c", None), ("d", None)]
    assert said(stored("new")) == ["Task new"]
    save(database, "cursorDiskKV", composer("listed", [terminal("e", exitCode=1)]))
    assert "1 updated" in ours.run("runs", "import").stdout and commands(stored("listed")) == [("e", 1)]


def test_the_clis_stream(project, found, stored, tmp_path):
    def shell(call_id, command, result):
        for subtype, end in (("started", {}), ("completed", {"result": result})):
            call = {"shellToolCall": {"args": {"command": command}, **end}}
            yield {"type": "tool_call", "subtype": subtype, "call_id": call_id, "tool_call": call}

    events = [
        {"type": "system", "subtype": "init", "apiKeySource": "login", "cwd": "/work/app", "model": "Auto"},
        {"type": "user", "message": {"role": "user", "content": [{"type": "text", "text": "Test it"}]}},
        *shell("1", "pytest", {"failure": {"exitCode": 2, "stderr": "No module"}, "isBackground": False}),
        *shell("2", "uv run pytest", {"success": {"stdout": "3 passed"}}),
        *shell("3", "rm -r src", {"rejected": {"reason": ""}}),
        *({"type": "assistant", "message": {"content": [{"text": text}]}} for text in ("Do", "ne", "Done")),
        {"type": "result", "usage": {"inputTokens": 5, "cacheReadTokens": 7, "outputTokens": 3}},
    ]
    assert found(put(tmp_path / "out.jsonl", jsonl(event | {"session_id": "s"} for event in events))) == {"s"}
    run = stored("s")
    assert commands(run) == [("pytest", 2), ("uv run pytest", 0), ("rm -r src", None)]
    assert (run.agent, run.steps[-1].text, run.input_tokens) == ("cursor", "Done", 12)
    assert run.steps[-2].observation.is_error and run.scripted


def test_a_call_that_cannot_be_read_is_named(ours):
    transcript(ours, "odd", ours.root, ("RemoteTerminal", {"command": "make"}))
    assert "Could not read 1 tool call: 1 RemoteTerminal" in ours.run("runs", "import").stdout
    assert json.loads(ours.run("runs", "import", "--format", "json").stdout)["unread_calls"] == {"RemoteTerminal": 1}
