import json
import subprocess

import pytest

from tests.runs.logs import claude_records, jsonl, sh, user
from tests.runs.sources.places import TESTED, claude, commands, said

SESSION = "0b1f6c1e-52aa-4d0c-9f3e-7c1d2e3f4a5b"
BRANCH = "refs/heads/entire/checkpoints/v1"
EVENTS = [user(f"Task {SESSION}"), sh("pytest", "No module", 2), sh("uv run pytest", "3 passed")]
RECORDS = claude_records(SESSION, EVENTS)
BOTH = [("pytest", 2), ("uv run pytest", 0)]


def commit(project, ref, files):
    script = f"commit {ref}\ncommitter T <t@example.invalid> 0 +0000\ndata 0\n"
    for path, text in files.items():
        script += f"M 100644 inline {path}\ndata <<END\n{text}\nEND\n"
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, cwd=project.root, env=project.environment, input=script.encode(), check=True)


def checkpoint(folder, files, agent="Claude Code", session=SESSION):
    metadata = json.dumps({"session_id": session, "agent": agent, "created_at": "2026-03-01T00:00:00Z"})
    return {f"{folder}{name}": text for name, text in {"metadata.json": metadata, **files}.items()}


WHOLE = {"full.jsonl": jsonl(RECORDS)}
LAYOUTS = {
    "branch": {BRANCH: checkpoint("ab/0123456789/0/", WHOLE)},
    "remote": {"refs/remotes/origin/entire/checkpoints/v1": checkpoint("ab/0123456789/1/", WHOLE)},
    "first": {
        "refs/heads/entire/sessions": checkpoint(
            "ab/0123456789/", {"full.log": jsonl(RECORDS)}, session=f"2026-01-20-{SESSION}"
        )
    },
    "own ref": {"refs/entire/checkpoints/WV/01M0JQB8SEQEVEZPP6R0G7VPWV": checkpoint("0/", WHOLE)},
    "second version": {
        "refs/entire/checkpoints/v2/main": checkpoint("ab/0123456789/0/", {}),
        "refs/entire/checkpoints/v2/full/0000000000001": {"ab/0123456789/0/raw_transcript": jsonl(RECORDS)},
    },
    "chunks": {
        BRANCH: checkpoint("ab/0123456789/0/", {"full.jsonl": jsonl(RECORDS[:2]), "full.jsonl.001": jsonl(RECORDS[2:])})
    },
    "many checkpoints": {
        BRANCH: checkpoint("ab/0123456789/0/", WHOLE)
        | checkpoint("ff/0123456789/0/", {"full.jsonl": jsonl(RECORDS[:3])})
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_read_only_on_request(ours, found, stored, layout):
    for ref, files in LAYOUTS[layout].items():
        commit(ours, ref, files)
    assert "--team" in ours.run("runs", "import").stdout and found() == set()
    assert found("--team") == {SESSION} and commands(stored(SESSION)) == BOTH
    assert "(1 unchanged)" in ours.run("runs", "import", "--team").stdout


def test_other_branches_are_not_checkpoints(ours, found):
    for ref in ("refs/heads/entire/abc1234-def567", "refs/heads/not-entire/checkpoints/v1"):
        commit(ours, ref, checkpoint("ab/0123456789/0/", WHOLE))
    assert "--team" not in ours.run("runs", "import").stdout
    assert "none of Entire's" in ours.run("runs", "import", "--team").stderr and found() == set()


@pytest.mark.parametrize("team_first", [True, False])
def test_a_session_that_is_also_local_is_one_run(ours, found, stored, team_first):
    commit(ours, BRANCH, checkpoint("ab/0123456789/0/", {"full.jsonl": jsonl(RECORDS).replace("uv run", "REDACTED")}))
    if team_first:
        found("--team")
    claude(ours, SESSION, ours.root, *EVENTS[1:], TESTED)
    assert found("--team") == {SESSION}
    assert commands(stored(SESSION)) == [*BOTH, ("pytest", 0)]


def test_every_agents_transcript(ours, found, stored):
    ask = {"role": "user", "content": [{"type": "text", "text": "Test it"}]}
    make = {"command": "make"}
    call = {"type": "tool_use", "id": "t", "name": "Execute", "input": make}
    gemini_call = {"name": "run_shell_command", "args": make, "status": "success"}
    gemini = [{"type": "user", "content": "Test it"}, {"type": "gemini", "toolCalls": [gemini_call]}]
    bash = {"type": "tool", "tool": "bash", "state": {"input": make}}
    opencode = [{"info": ask, "parts": ask["content"]}, {"info": {"role": "assistant"}, "parts": [bash]}]
    pi = [
        ask,
        {"role": "assistant", "content": [{"type": "toolCall", "id": "t", "name": "bash", "arguments": make}]},
        {
            "role": "toolResult",
            "toolCallId": "t",
            "toolName": "bash",
            "isError": True,
            "content": "Command exited with code 2",
        },
    ]
    droid = [ask, ask | {"visibility": "llm_only"}, {"role": "assistant", "content": [call]}]
    compact = [
        {"type": "user", "content": [{"text": "Test it"}]},
        {"type": "assistant", "content": [call | {"result": {"output": "Exit code 3", "status": "error"}}]},
    ]

    def entries(header, messages):
        return {"full.jsonl": jsonl([header, *({"type": "message", "message": one} for one in messages)])}

    def chunked(header, messages):
        texts = (json.dumps(header | {"messages": [message]}, indent=1) for message in messages)
        return dict(zip(("full.jsonl", "full.jsonl.001"), texts, strict=True))

    agents = {
        "Gemini CLI": chunked({}, gemini),
        "OpenCode": chunked({"info": {"id": "ses"}}, opencode),
        "Cursor": {"full.jsonl": jsonl({"role": one["role"], "message": one} for one in droid[::2])},
        "Factory AI Droid": entries({"type": "session_start", "id": "d"}, droid),
        "Pi": entries({"type": "session", "id": "p", "cwd": "/w", "timestamp": "2026-03-01"}, pi),
        "Future": {
            "full.jsonl": '{"its": "own"}',
            "transcript.jsonl": jsonl({"v": 1, "agent": "future", "cli_version": "1"} | one for one in compact),
        },
    }
    files = {}
    for number, (agent, transcript) in enumerate(agents.items()):
        files |= checkpoint(f"ab/0123456789/{number}/", transcript, agent, f"s{number}")
    commit(ours, BRANCH, files)
    runs = [stored(run_id) for run_id in sorted(found("--team"))]
    assert [run.agent for run in runs] == ["gemini-cli", "opencode", "cursor", "droid", "pi", "future"]
    assert [said(run) for run in runs] == [["Test it"]] * 6
    assert [commands(run) for run in runs] == [[("make", status)] for status in (None, None, None, None, 2, 3)]


def test_a_sub_agent_joins_its_parent(ours, found, stored):
    helper = jsonl(claude_records(SESSION, [user("Look around"), sh("ls")]))
    other = checkpoint("ab/0123456789/0/", {"full.jsonl": jsonl(claude_records("other", EVENTS))}, session="other")
    commit(
        ours, BRANCH, other | checkpoint("ab/0123456789/1/", WHOLE) | {"ab/0123456789/tasks/t/agent-a.jsonl": helper}
    )
    assert found("--team") == {SESSION, "other"}
    assert commands(stored(SESSION)) == [*BOTH, ("ls", 0)] and said(stored(SESSION)) == [f"Task {SESSION}"]


def test_a_partial_clone_fetches_nothing(ours, found, tmp_path):
    large = jsonl(claude_records("large", [user("x" * 50_000)]))
    files = checkpoint("ab/0123456789/0/", WHOLE) | checkpoint(
        "ab/0123456789/1/", {"full.jsonl": large}, session="large"
    )
    commit(ours, BRANCH, files)
    ours.git("config", "uploadpack.allowFilter", "true")
    ours.git("clone", "-q", "--filter=blob:limit=20k", ours.root.as_uri(), tmp_path / "clone")
    ours.root = tmp_path / "clone"
    before = ours.git("count-objects", "-v")
    assert "1 transcript that this clone does not have" in ours.run("runs", "import", "--team").stderr
    assert found() == {SESSION} and ours.git("count-objects", "-v") == before


def test_sub_agents_whose_parents_id_was_hidden_stay_apart_and_count_once(ours, found, stored):
    files = {}
    for name in "01":
        message = {"info": {"role": "user"}, "parts": [{"type": "text", "text": f"Review {name}"}]}
        export = json.dumps({"info": {"id": "REDACTED", "parentID": "REDACTED"}, "messages": [message]})
        files |= checkpoint(f"ab/0123456789/{name}/", {"full.jsonl": export}, "OpenCode", f"ses_{name}")
    commit(ours, BRANCH, files)
    first, second = map(stored, sorted(found("--team")))
    assert (first.id, second.id, said(first)) == ("ses_0", "ses_1", [])
    assert first.origin == second.origin != ""
