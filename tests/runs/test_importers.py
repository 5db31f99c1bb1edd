import gzip
import json
from random import Random

import pytest
from atif import Trajectory

from agentlint.lint.repo.repository import Repository
from agentlint.plugin.manager import Plugins
from agentlint.regenerate.evidence.trace import trace_of
from agentlint.runs.compression import zstd
from agentlint.runs.importing import ImportJob
from agentlint.runs.logs.locate import logs_under
from agentlint.runs.logs.logfile import parse_json
from agentlint.runs.manage import as_atif, as_chat
from agentlint.runs.store.opening import open_store
from tests.runs.logs import claude_records, codex_call, codex_records, edit, jsonl, say, sh, user

ASK = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Fix it"}]}
CALL = {"id": "c", "type": "function", "function": {"name": "execute_bash", "arguments": '{"command": "pytest"}'}}
GEMINI_CALL = {
    "name": "run_shell_command",
    "args": {"command": "pytest"},
    "status": "success",
    "result": [{"functionResponse": {"response": {"output": "Output: boom\nExit Code: 2"}}}],
}
GEMINI_MESSAGES = [
    {"id": "1", "type": "user", "content": "Fix it"},
    {"id": "2", "type": "gemini", "content": "", "toolCalls": [GEMINI_CALL]},
]
OPENCODE_PART = {
    "type": "tool",
    "tool": "bash",
    "state": {"status": "completed", "input": {"command": "pytest"}, "output": "boom", "metadata": {"exit": 2}},
}
OPENHANDS_EVENTS = [
    {"kind": "MessageEvent", "source": "user", "llm_message": {"content": [{"text": "Fix it"}]}},
    {"kind": "ActionEvent", "id": "a", "tool_name": "terminal", "action": {"command": "pytest"}},
    {"kind": "ObservationEvent", "action_id": "a", "observation": {"content": [{"text": "boom"}], "exit_code": 2}},
]


def codex_shell(name, arguments, output):
    return jsonl(codex_records("s", [ASK, *codex_call("c", name, arguments, output)]))


def mini(*messages):
    messages = [{"role": "user", "content": "Fix it"}, *messages]
    return json.dumps({"info": {}, "trajectory_format": "mini-swe-agent-1.1", "messages": messages}, indent=2)


# Each log tells of one command, `pytest`, that printed "boom" and exited with 2.
LOGS = {
    "claude-code file": jsonl(claude_records("s", [user("Fix it"), sh("pytest", "boom", 2)])),
    "claude-code stream": jsonl(
        [{"type": "system", "subtype": "init", "session_id": "s"}]
        + [
            {"type": record["type"], "session_id": "s", "message": record["message"]}
            for record in claude_records("s", [sh("pytest", "boom", 2)])
        ]
    ),
    "codex shell": codex_shell(
        "shell", {"command": ["bash", "-lc", "pytest"]}, json.dumps({"output": "boom", "metadata": {"exit_code": 2}})
    ),
    "codex header": codex_shell("shell_command", {"command": "pytest"}, "Exit code: 2\nWall time: 1\nOutput:\nboom"),
    "codex late status": jsonl(
        codex_records(
            "s",
            codex_call("a", "exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n")
            + codex_call(
                "b", "write_stdin", {"session_id": 7}, "Wall time: 1\nProcess exited with code 2\nOutput:\nboom"
            ),
        )
    ),
    "codex bare": jsonl(
        [
            {"id": "s", "timestamp": "2025-08-01T00:00:00Z", "instructions": None},
            {"record_type": "state"},
            *codex_call("c", "shell", {"command": ["pytest"]}, '{"output": "boom", "metadata": {"exit_code": 2}}'),
        ]
    ),
    "codex paginated": jsonl(
        codex_records(
            "s",
            [
                {
                    "type": "event_msg",
                    "payload": {
                        "type": "item_completed",
                        "item": {
                            "type": "CommandExecution",
                            "id": "x",
                            "command": ["/bin/zsh", "-lc", "pytest"],
                            "aggregated_output": "boom",
                            "exit_code": 2,
                        },
                    },
                }
            ],
        )
    ),
    "codex exec": jsonl(
        [
            {"type": "thread.started", "thread_id": "s"},
            {
                "type": "item.completed",
                "item": {"type": "command_execution", "command": "pytest", "aggregated_output": "boom", "exit_code": 2},
            },
        ]
    ),
    "copilot-cli events": jsonl(
        [
            {"type": "session.start", "data": {"sessionId": "s"}},
            {
                "type": "tool.execution_start",
                "data": {"toolCallId": "c", "toolName": "bash", "arguments": {"command": "pytest"}},
            },
            {
                "type": "tool.execution_complete",
                "data": {"toolCallId": "c", "success": True, "result": {"content": "boom\n<exited with exit code 2>"}},
            },
        ]
    ),
    "gemini-cli object": json.dumps({"sessionId": "s", "projectHash": "h", "messages": GEMINI_MESSAGES}, indent=1),
    "gemini-cli rewound": jsonl(
        [
            {"sessionId": "s", "projectHash": "h"},
            *GEMINI_MESSAGES,
            {"id": "3", "type": "gemini", "content": "", "toolCalls": [GEMINI_CALL]},
            {"$rewindTo": "3"},
        ]
    ),
    "opencode export": json.dumps(
        {"info": {"id": "s"}, "messages": [{"info": {"role": "assistant"}, "parts": [OPENCODE_PART]}]}
    ),
    "opencode stream": jsonl([{"type": "tool_use", "sessionID": "s", "part": OPENCODE_PART}]),
    "openhands v0": json.dumps(
        [
            {"id": 1, "source": "agent", "action": "run", "args": {"command": "pytest"}},
            {"source": "agent", "observation": "run", "cause": 1, "content": "boom", "extras": {"exit_code": 2}},
        ],
        indent=2,
    ),
    "openhands v1": json.dumps(OPENHANDS_EVENTS),
    "mini-swe-agent v1": mini(
        {"role": "assistant", "content": "Try.\n```bash\npytest\n```"},
        {"role": "user", "content": "<returncode>2</returncode>\nboom"},
    ),
    "mini-swe-agent v2": mini(
        {"role": "assistant", "content": None, "extra": {"actions": [{"command": "pytest"}]}},
        {"role": "tool", "content": "boom", "extra": {"returncode": 2}},
    ),
    "openai-chat pair": json.dumps(
        {
            "messages": [
                {"role": "assistant", "tool_calls": [CALL]},
                {"role": "tool", "tool_call_id": "c", "content": "boom\n[Command finished with exit code 2]"},
            ],
            "response": {"choices": [{"message": {"role": "assistant", "content": "Hm."}}]},
        }
    ),
}


@pytest.fixture
def load(tmp_path):
    """Write files, import their folder, and give the runs in the store and the report."""

    def load(files):
        for name, content in files.items():
            path = tmp_path / "logs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_store(tmp_path / "store") as store:
            job = ImportJob(store, Plugins(installed=False).load_all("importers"), tmp_path, revive=True)
            job.read(logs_under(tmp_path / "logs"), set())
            return list(store.runs()), job.report

    return load


def commands(run):
    shell_steps = (step for step in run.steps if step.action and step.action.command)
    return [(step.action.command, step.observation.exit_code, "boom" in step.observation.text) for step in shell_steps]


@pytest.mark.parametrize("name", LOGS)
def test_every_format_is_known_by_content_and_survives_export(load, name):
    (run,), report = load({"log.json": LOGS[name]})
    assert (run.agent, commands(run)) == (name.split()[0], [("pytest", 2, True)])
    assert not (report.skipped_records or report.errors)

    exported = as_atif(run) | {"session_id": "copy"}
    Trajectory.model_validate(exported)
    copy = next(one for one in load({"copy.json": json.dumps(exported)})[0] if one.id == "copy")
    assert copy.steps == run.steps


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("log.jsonl.zst", zstd.compress),
        ("log.jsonl.gz", gzip.compress),
        ("log.jsonl", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n")),
    ],
)
def test_compressed_or_saved_on_windows(load, name, save):
    (run,), report = load({name: save(LOGS["codex shell"].encode())})
    assert commands(run) == [("pytest", 2, True)] and not report.skipped_records


def test_swe_agent_has_no_status_and_its_demonstration_is_not_the_task(load):
    history = [{"role": "user", "content": "Demo", "is_demo": True}, {"role": "user", "content": "Fix it"}]
    steps = [{"action": "edit 1:2", "state": '{"open_file": "/r/a.py"}'}, {"action": "pytest", "observation": "boom"}]
    (run,), _ = load({"x.traj": json.dumps({"history": history, "trajectory": steps})})
    assert (run.steps[0].text, run.steps[1].action.edits) == ("Fix it", ("/r/a.py",))
    assert commands(run) == [("pytest", None, True)]


def test_gemini_stream_joins_deltas(load):
    deltas = [{"type": "message", "role": "assistant", "content": piece, "delta": True} for piece in ("Do", "ne.")]
    (run,), _ = load({"x.jsonl": jsonl([{"type": "init", "session_id": "s"}, *deltas])})
    assert [step.text for step in run.steps] == ["Done."]


def test_an_openhands_folder_is_one_run(load):
    state = {"id": "talk", "agent": {}, "workspace": {"working_dir": "/w"}, "persistence_dir": "x"}
    events = {f"c/events/event-0000{n}-x.json": json.dumps(event) for n, event in enumerate(OPENHANDS_EVENTS)}
    (run,), _ = load({"c/base_state.json": json.dumps(state), **events})
    assert (run.id, commands(run)) == ("talk", [("pytest", 2, True)])


def test_one_log_with_five_sub_agents_is_one_run(load):
    files = {"s.jsonl": jsonl(claude_records("s", [user("Explore"), say("Delegating.")]))}
    for n in range(5):
        records = claude_records("s", [user("Look around"), sh("ls")], isSidechain=True, agentId=f"a{n}")
        files[f"s/subagents/agent-a{n}.jsonl" if n % 2 else f"agent-a{n}.jsonl"] = jsonl(records)
    (run,), report = load(files)
    assert (len(run.steps), report.runs) == (12, {"s": "new"})
    assert [step.text for step in run.steps if step.role == "user"] == ["Explore"]


def test_a_codex_sub_agent_joins_its_parent(load):
    child = codex_records("child", [ASK], source={"subagent": {"thread_spawn": {"parent_thread_id": "s"}}})
    (run,), _ = load({"a.jsonl": jsonl(child), "b.jsonl": LOGS["codex shell"]})
    assert (run.id, run.steps[-1].thread, run.steps[-1].role) == ("s", "child", "system")


def test_bad_records_are_counted_and_the_rest_is_imported(load):
    first, *rest = LOGS["claude-code file"].splitlines(keepends=True)
    bad = ["{not json\n", '{"type": "user", "message": 7}\n', '{"type": "hologram"}\n']
    (run,), report = load({"s.jsonl": "".join([bad[0], first, *bad[1:], *rest, first[:40]])})
    assert commands(run) == [("pytest", 2, True)]
    assert report.skipped_records == {"malformed": 3, "hologram": 1}


def test_half_an_emoji_does_not_cost_the_record(load):
    (run,), report = load({"s.jsonl": jsonl(claude_records("s", [user("Go"), sh("pytest", "boom \ud83d", 2)]))})
    assert commands(run) == [("pytest", 2, True)] and not report.skipped_records


def test_a_split_response_is_counted_once(load):
    records = claude_records("s", [user("Go"), say("Testing."), sh("pytest")])
    for output_tokens, record in zip((1, 30), records[1:3], strict=True):
        record["message"] |= {"id": "m", "usage": {"input_tokens": 100, "output_tokens": output_tokens}}
    (run,), _ = load({"s.jsonl": jsonl(records)})
    assert (len(run.steps), run.input_tokens, run.output_tokens) == (2, 100, 30)


def test_importing_again_is_harmless_and_growth_is_picked_up(load):
    records = claude_records("s", [user("Go"), say("Editing."), edit("a.py"), sh("pytest")])
    assert load({"s.jsonl": jsonl(records[:2])})[1].runs == {"s": "new"}
    assert load({})[1].runs == {"s": "unchanged"}
    assert load({"s.jsonl": jsonl(records)})[1].runs == {"s": "updated"}
    (run,), report = load({"old copy.jsonl": jsonl(records[:4])})
    assert (len(run.steps), report.runs) == (3, {"s": "unchanged"})


def test_two_conversations_that_share_an_id_are_both_kept(load):
    opening = [user("Go"), *[sh("ls")] * 10]
    runs, _ = load({f"{word}.jsonl": jsonl(claude_records("s", [*opening, say(word)])) for word in ("a", "b")})
    assert sorted(run.steps[-1].text for run in runs) == ["a", "b"]


def test_atif_with_sub_agents_of_sub_agents_and_no_totals(load):
    def trajectory(name, *children):
        step = {"step_id": 1, "source": "agent", "message": name}
        step["metrics"] = {"prompt_tokens": 7, "completion_tokens": 2}
        facts = {"schema_version": "ATIF-v1.7", "trajectory_id": name, "agent": {"name": "a", "version": "1"}}
        return facts | {"steps": [step], "subagent_trajectories": list(children)}

    document = trajectory("main", trajectory("lead", trajectory("aide")))
    Trajectory.model_validate(document)
    (run,), _ = load({"t.json": json.dumps(document)})
    assert [(step.thread, step.text) for step in run.steps] == [("", "main"), ("lead", "lead"), ("lead/aide", "aide")]
    assert (run.input_tokens, run.output_tokens) == (7, 2)


def test_a_newer_atif_is_refused(load):
    runs, report = load({"t.json": '{"schema_version": "ATIF-v2.0"}'})
    assert not runs and "newer version" in report.errors[0]


def test_chat_export_pairs_calls_with_results_and_ends_on_the_assistant(load):
    (run,), _ = load({"s.jsonl": jsonl(claude_records("s", [user("Go"), sh("ls", "a"), say("Done."), user("Bye")]))})
    messages = as_chat(run)["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", "tool", "assistant"]
    assert messages[1]["tool_calls"][0]["id"] == messages[2]["tool_call_id"]


def damaged(value, random):
    """`value` with one part, somewhere, replaced by something of another type."""
    if isinstance(value, dict | list) and value and random.random() < 0.8:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged(value[key], random)
        return value
    return random.choice([None, 7, 10**30, -1.5, True, "text", [], [None], {}, {"text": 3}])


@pytest.mark.parametrize("name", LOGS)
def test_records_of_the_wrong_shape_break_nothing(load, tmp_path, name):
    random = Random(name)
    lines = [LOGS[name]] if parse_json(LOGS[name]) else LOGS[name].splitlines()
    files = {}
    for number in range(60):
        at = random.randrange(len(lines))
        changed = [*lines[:at], json.dumps(damaged(json.loads(lines[at]), random)), *lines[at + 1 :]]
        files[f"{number}.jsonl"] = "\n".join(changed)
    runs, _ = load(files)
    assert runs
    for run in runs:
        Trajectory.model_validate(as_atif(run))
        trace_of(run, Repository(tmp_path))
