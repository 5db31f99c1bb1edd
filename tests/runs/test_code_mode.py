"""Codex's `exec` scripts, and calls that cannot be read."""

import json

import pytest

from agentlint.runs.importers.codex.script import read_script
from tests.runs.logs import claude_records, codex_records, tool, user
from tests.runs.reading import codex_event, commands, copilot_call, copilot_records, imported, only_run

BOTH = 'const rs = await Promise.all(["make a", "make b"].map(cmd => tools.exec_command({cmd})));'
PATCH = 'await tools.apply_patch("*** Begin Patch\\n*** Update File: a.py\\n*** End Patch")'


def output(call, *blocks, header="Script completed"):
    texts = [f"{header}\nWall time 1.0 seconds\nOutput:\n", *blocks]
    parts = [{"type": "input_text", "text": text if isinstance(text, str) else json.dumps(text)} for text in texts]
    return {"type": "custom_tool_call_output", "call_id": call, "output": parts}


def script(source, *blocks, events=(), **ending):
    call = {"type": "custom_tool_call", "name": "exec", "call_id": source, "input": source}
    return [call, *events, output(source, *blocks, **ending)]


def ran(line, status, cwd="file:///work/app", shell=("/bin/bash", "-lc")):
    item = {"type": "CommandExecution", "id": f"exec-{line}", "command": [*shell, line], "cwd": cwd}
    return codex_event("item_completed", item=item | {"exit_code": status, "aggregated_output": "seen"})


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("""await tools.exec_command({"cmd": 'echo \\'a\\'\\t\\u00e9\\ud83d\\ude00'})""", ["echo 'a'\té😀"]),
        ("const n = 2, to = 'web'; await tools.exec_command({cmd: `make -j${n} ` + to})", ["make -j2 web"]),
        ("await tools.exec_command({cmd: String.raw`dir a\\b`})", ["dir a\\b"]),
        ("await tools['exec_command']({...{cmd: ['a', 'b'].join(' && ')}})", ["a && b"]),
        ("for (const [_, {cmd}] of [[1, {cmd: 'a'}], [2, {cmd: 'b'}]]) await tools.exec_command({cmd})", ["a", "b"]),
        ("async function sh(cmd) { return tools.exec_command({cmd}) } await sh('a'); await sh('b')", ["a", "b"]),
        ("// tools.exec_command({cmd: 'no'})\ntext('tools.x(1)'); await tools.exec_command({cmd: 'a'})", ["a"]),
        (BOTH, ["make a", "make b"]),
    ],
)
def test_commands_that_the_text_fixes(source, lines):
    found = read_script(source)
    assert found.is_whole and [call.arguments["cmd"] for call in found.calls] == lines


@pytest.mark.parametrize(
    "source",
    [
        "await tools.exec_command({cmd: load('next')})",
        "await tools[name]({cmd: 'make'})",
        "if (load('x')) await tools.exec_command({cmd: 'make'})",
        "let cmd = 'make'; if (load('x')) cmd = 'rake'; await tools.exec_command({cmd})",
        "await tools.exec_command({cmd: 'make', workdir: load('x')})",
        "await tools.exec_command({cmd: 'make'",
        "const f = () => f(); f(); await tools.exec_command({cmd: 'make'})",
        "let s = 'ab';" + "s = s + s;" * 60 + "await tools.exec_command({cmd: s})",
    ],
    ids=range(8),
)
def test_a_script_that_cannot_be_read_is_counted_and_nothing_is_guessed(tmp_path, source):
    runs, report = imported(tmp_path, {"s.jsonl": codex_records("s", script(source, "out"))})
    assert (commands(runs["s"]), report.unread_calls) == ([], {"exec": 1})
    assert runs["s"].steps[-1].observation.text == "out"


@pytest.mark.parametrize(
    ("printing", "blocks", "results"),
    [
        ("for (const r of rs) text(r.output)", ["A", "B"], [("A", None), ("B", None)]),
        ("text(rs[1].output); text(rs[0].output)", ["B", "A"], [("A", None), ("B", None)]),
        (
            "rs.forEach(r => text(JSON.stringify(r)))",
            [{"output": "A", "exit_code": 2}, {"output": "B", "exit_code": 0}],
            [("A", 2), ("B", 0)],
        ),
        ("text(rs)", [[{"output": "A", "exit_code": 2}, {"output": "B", "exit_code": 0}]], [("A", 2), ("B", 0)]),
        ("for (const r of rs) text(`exit=${r.exit_code}`)", ["exit=2", "exit=0"], [("exit=2", 2), ("exit=0", 0)]),
        ("for (const r of rs) text(r.output)", ["1", "2"], [("1", None), ("2", None)]),
        ("text(rs[0].output + rs[1].output)", ["AB"], [("", None), ("", None)]),
    ],
)
def test_what_a_script_prints_goes_to_the_call_that_it_came_from(tmp_path, printing, blocks, results):
    run = only_run(tmp_path, codex_records("s", script(BOTH + printing, *blocks)))
    assert [(step.observation.text, step.observation.exit_code) for step in run.steps if step.action.command] == results


def test_events_tell_how_the_commands_ended_without_repeating_them(tmp_path):
    items = [*script(BOTH, events=[ran("make b", 0)]), ran("make a", 2)]
    assert commands(only_run(tmp_path, codex_records("s", items))) == [("make a", 2), ("make b", 0)]


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///work/my%20app/%ED%94%84", "/work/my app/프"),
        ("file://localhost/work", "/work"),
        ("file:///H:/p", "H:/p"),
        ("file:///c%3A/my%20app", "c:/my app"),
        ("file://server/share/app", "//server/share/app"),
        ("\\\\?\\UNC\\server\\share", "//server/share"),
        ("\\\\?\\C:\\app", "C:\\app"),
        ("/work/100%25", "/work/100%25"),
    ],
)
def test_events_stand_in_for_a_script_that_cannot_be_read(tmp_path, uri, path):
    items = script("await tools.exec_command({cmd: load('x')})", events=[ran("make", 0, uri)])
    runs, report = imported(tmp_path, {"s.jsonl": codex_records("s", items)})
    assert [(step.action.command, step.action.cwd) for step in runs["s"].steps] == [("make", path)]
    assert not report.unread_calls


def test_a_status_that_comes_after_a_wait_and_a_poll(tmp_path):
    items = [
        *script("text(await tools.exec_command({cmd: 'make'}))", header="Script running with cell ID 7"),
        {"type": "function_call", "name": "wait", "call_id": "w", "arguments": '{"cell_id": "7"}'},
        output("w", {"output": "one ", "session_id": 41}),
        *script("text(await tools.write_stdin({session_id: 41}))", {"output": "two", "exit_code": 2}),
    ]
    run = only_run(tmp_path, codex_records("s", items))
    assert (commands(run), run.steps[0].observation.text) == ([("make", 2)], "one two")


@pytest.mark.parametrize(
    ("items", "has_failed"),
    [
        (script(PATCH), False),
        (
            script(PATCH, events=[codex_event("patch_apply_end", call_id="e", changes={"a.py": {}}, success=True)]),
            False,
        ),
        (script(PATCH, "Script error", header="Script failed"), True),
    ],
)
def test_a_patch_is_one_edit(tmp_path, items, has_failed):
    (step,) = only_run(tmp_path, codex_records("s", items)).steps
    assert (step.action.edits, step.observation.is_error) == (("a.py",), has_failed)


def test_on_windows_a_script_and_its_event_are_one_command(tmp_path):
    event = ran(
        "[Console]::OutputEncoding=[Text.Encoding]::UTF8;\n.\\gradlew.bat test", 0, shell=("pwsh.exe", "-Command")
    )
    items = script("await tools.exec_command({cmd: '.\\\\gradlew.bat test'})", events=[event])
    assert commands(only_run(tmp_path, codex_records("s", items, cwd="C:\\app"))) == [("./gradlew test", 0)]


def test_copilots_status_that_comes_with_a_later_read(tmp_path):
    started = copilot_call("bash", {"command": "make"}, "one\n<command with shellId: 3 is still running after 30s>")
    read = copilot_call("read_bash", {"shellId": "3"}, "two\n<shellId: 3 completed with exit code 2>")
    assert commands(only_run(tmp_path, copilot_records(*started, *read))) == [("make", 2)]


def test_an_unknown_tool_that_runs_commands_is_named(tmp_path):
    calls = [tool("Nushell", script="make"), tool("mcp__box__run", command="make"), tool("Bash", line="make")]
    others = [tool("Skill", command="deploy"), tool("Read", file_path="a"), tool("BashOutput", bash_id="1")]
    _, report = imported(tmp_path, {"s.jsonl": claude_records("s", [user("Go"), *calls, *others])})
    assert report.unread_calls == {"Nushell": 1, "mcp__box__run": 1, "Bash": 1}


@pytest.mark.parametrize("arguments", ['{"cmd": "make te', '{"cmd": {"program": "make"}}'])
def test_a_command_that_is_cut_off_or_of_a_new_shape_is_named(tmp_path, arguments):
    call = {"type": "function_call", "call_id": "c", "name": "exec_command", "arguments": arguments}
    runs, report = imported(tmp_path, {"s.jsonl": codex_records("s", [call])})
    assert (commands(runs["s"]), report.unread_calls) == ([], {"exec_command": 1})


def test_an_unknown_tool_in_a_plain_chat_is_named(tmp_path):
    calls = [{"id": "c", "function": {"name": "sandbox", "arguments": '{"command": "make"}'}}]
    _, report = imported(tmp_path, {"s.jsonl": [{"messages": [{"role": "assistant", "tool_calls": calls}]}]})
    assert report.unread_calls == {"sandbox": 1}
