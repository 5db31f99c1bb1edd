"""What a fork or a sub-agent copies is counted once, as a step, as evidence and in tokens."""

from uuid import uuid4

import pytest

from tests.runs.logs import claude_records, codex_call, codex_records, say, sh, user
from tests.runs.reading import (
    codex_event,
    codex_message,
    commands,
    copilot_records,
    gemini_records,
    imported,
    only_run,
    opencode_message,
    typed,
)


def dated(second):
    return f"{second:08x}-0000-7000-8000-000000000000"


def work(name, total, turn=None):
    usage = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": 100}}
    return [
        codex_event("task_started", turn_id=turn),
        codex_message("user", f"Task {name}"),
        *codex_call(name, "shell_command", {"command": f"make {name}"}, "Exit code: 0"),
        codex_event("token_count", info=usage),
    ]


def chain(style):
    """Four threads, each a fork of the one before."""
    logs, history, parent = {}, [], None
    for number, name in enumerate("abcd"):
        thread = dated(10 * number + 1) if style == "dated" else name
        own = work(name, 100 * (number + 1), dated(10 * number + 2) if style == "dated" else None)
        header = {"forked_from_id": parent}
        if style == "paginated":
            header, history = header | {"history_base": parent and {"thread_id": parent}}, []
        elif style == "no headers":
            history = [record for record in history if record["type"] != "session_meta"]
        history = codex_records(thread, history + own, **header)
        logs[f"sessions/2026/03/0{9 - number}/rollout-{thread}.jsonl"], parent = history, thread
    return logs


@pytest.mark.parametrize("style", ["dated", "undated", "no headers", "paginated"])
def test_a_chain_of_codex_forks(tmp_path, style):
    runs = imported(tmp_path, chain(style))[0].values()
    assert sorted(map(commands, runs)) == [[(f"make {name}", 0)] for name in "abcd"]
    assert [run.input_tokens for run in runs] == [100] * 4
    assert len({run.origin or run.id for run in runs}) == 1


@pytest.mark.parametrize("style", ["dated", "undated"])
def test_codex_forks_whose_parents_are_gone_share_an_origin(tmp_path, style):
    logs = chain(style)
    del logs[list(logs)[2]]
    runs = imported(tmp_path, logs)[0].values()
    assert len(runs) == 3 and len({run.origin or run.id for run in runs}) == 1
    assert style == "undated" or all(len(commands(run)) == 1 for run in runs)


@pytest.mark.parametrize("has_parent", [True, False])
@pytest.mark.parametrize("mark", ["ordinal", "turn", "none"])
def test_a_codex_sub_agent_that_replays_its_parent(tmp_path, mark, has_parent):
    turns = [dated(2), dated(4)] if mark == "turn" else [None, None]
    parent = codex_records(dated(1), work("a", 100, turns[0]))
    header = {"forked_from_id": dated(1), "source": {"subagent": {"thread_spawn": {"parent_thread_id": dated(1)}}}}
    if mark == "ordinal":
        header["subagent_history_start_ordinal"] = len(parent) + 1
    child = codex_records(dated(3), parent + work("b", 200, turns[1]), **header)
    logs = {"child.jsonl": [record | {"ordinal": number} for number, record in enumerate(child)]}
    if has_parent:
        logs[f"rollout-{dated(1)}.jsonl"] = parent
    (run,) = imported(tmp_path, logs)[0].values()
    assert commands(run) == ([("make a", 0), ("make b", 0)] if has_parent else [("make b", 0)])
    assert run.input_tokens == (200 if has_parent else 100)


def test_a_sub_agents_sub_agent_joins_the_users_run(tmp_path):
    logs = {"r-a.jsonl": codex_records("a", work("a", 100))}
    for name, parent in ("ba", "cb"):
        logs[f"r-{name}.jsonl"] = codex_records(name, work(name, 100), parent_thread_id=parent)
    assert {name: len(commands(run)) for name, run in imported(tmp_path, logs)[0].items()} == {"a": 3}


@pytest.mark.parametrize(
    "header",
    [
        {"source": {"subagent": {"other": "guardian"}}},
        {"source": {"subagent": {"other": "guardian"}}, "parent_thread_id": "a"},
        {"source": {"subagent": "review"}},
        {"source": {"internal": "memory_consolidation"}},
        {"source": "cli", "thread_source": "subagent"},
    ],
)
def test_housekeeping_is_neither_a_run_nor_an_error(tmp_path, header):
    runs, report = imported(tmp_path, {"r.jsonl": codex_records("r", work("r", 100), **header)})
    assert not runs and not report.passed_over


def claude(session, name, day=0):
    records = claude_records(session, [user(f"Task {name}"), sh(f"make {name}"), say("Done.")], day=day)
    records[-1]["message"] |= {"id": name, "usage": {"input_tokens": 100}}
    return [record | {"uuid": str(uuid4())} for record in records]


def marked_copy(record, session):
    source = {"sessionId": record["sessionId"], "messageUuid": record["uuid"]}
    return record | {"sessionId": session, "uuid": str(uuid4()), "forkedFrom": source}


@pytest.mark.parametrize("copy", [marked_copy, lambda record, _: record], ids=["forked", "resumed"])
def test_a_chain_of_claude_code_sessions(tmp_path, copy):
    logs, history = {}, []
    for day, name in enumerate("abc"):
        logs[f"{name}.jsonl"] = history = [copy(record, name) for record in history] + claude(name, name, day)
    runs = imported(tmp_path, logs)[0]
    assert {name: (commands(run), run.input_tokens) for name, run in runs.items()} == {
        name: ([(f"make {name}", 0)], 100) for name in "abc"
    }
    assert len({run.origin for run in runs.values()}) == 1


def test_claude_code_forks_with_unmarked_copies_share_an_origin(tmp_path):
    name = str(uuid4())
    first = claude(name, "a")
    (summary,) = claude_records(name, [user(f"Read the full transcript at: /p/{name}.jsonl")], isCompactSummary=True)
    later = [summary | {"uuid": str(uuid4())}, *claude(name, "b", 1)]
    logs = {f"{name}.jsonl": first + later, "other.jsonl": claude("other", "a")}
    for fork, copies in (("whole", first), ("summarised", later)):
        logs[f"{fork}.jsonl"] = [record | {"sessionId": fork} for record in copies] + claude(fork, fork, 2)
    runs = imported(tmp_path, logs)[0]
    assert runs[name].origin == runs["whole"].origin == runs["summarised"].origin != runs["other"].origin


def test_a_claude_code_sub_agent_that_replays_its_parent(tmp_path):
    parent = claude("s", "a")
    child = [record | {"isSidechain": True, "agentId": "x"} for record in parent + claude("s", "b")]
    (run,) = imported(tmp_path, {"s.jsonl": parent, "s/subagents/agent-x.jsonl": child})[0].values()
    assert (commands(run), run.input_tokens) == ([("make a", 0), ("make b", 0)], 200)


def test_records_that_are_written_again_are_read_once(tmp_path):
    assert commands(only_run(tmp_path, claude("s", "a") * 2)) == [("make a", 0)]


@pytest.mark.parametrize("has_own_file", [True, False])
def test_a_sub_agent_that_is_echoed_in_its_parents_log(tmp_path, has_own_file):
    child = claude("s", "b")
    echoes = [{"type": "agent_progress", "agentId": "x", "message": record} for record in child]
    logs = {"s.jsonl": claude("s", "a") + [{"type": "progress", "sessionId": "s", "data": one} for one in echoes]}
    if has_own_file:
        logs["s/subagents/agent-x.jsonl"] = [record | {"isSidechain": True, "agentId": "x"} for record in child]
    (run,) = imported(tmp_path, logs)[0].values()
    assert (commands(run), typed(run)) == ([("make a", 0), ("make b", 0)], ["Task a"])


def test_an_opencode_fork(tmp_path):
    def export(name, title, created, *messages):
        return [{"info": {"id": name, "title": title, "time": {"created": created}}, "messages": list(messages)}]

    first, second = opencode_message("user", "One", 11), opencode_message("user", "Two", 21)
    logs = {"a.json": export("a", "Job", 10, first), "b.json": export("b", "Job (fork #1)", 20, first, second)}
    runs = imported(tmp_path, logs | {"c.json": export("c", "Job (fork #2)", 30, first, second)})[0]
    assert {name: typed(run) for name, run in runs.items()} == {"a": ["One"], "b": ["Two"]}
    assert runs["a"].origin == runs["b"].origin != ""


REQUEST = ("session.usage_record", {"usage": {"inputTokens": 100, "outputTokens": 10}})


def shutdown(requests):
    usage = {"inputTokens": 100 * requests, "outputTokens": 10 * requests}
    return ("session.shutdown", {"modelMetrics": {"m": {"usage": usage}}})


@pytest.mark.parametrize("events", [[REQUEST, REQUEST, shutdown(2), REQUEST], [shutdown(2), shutdown(3)]])
def test_copilots_tokens_across_a_resume(tmp_path, events):
    run = only_run(tmp_path, copilot_records(("user.message", {"content": "Go"}), *events))
    assert (run.input_tokens, run.output_tokens) == (300, 30)


def test_geminis_thoughts_are_output_and_a_rewritten_message_counts_once(tmp_path):
    reply = {"id": "m", "type": "gemini", "content": "Done.", "tokens": {"input": 100, "output": 10, "thoughts": 50}}
    run = only_run(tmp_path, gemini_records(reply, reply))
    assert (len(run.steps), run.input_tokens, run.output_tokens) == (1, 100, 60)
