"""Only what a person typed becomes a user's step, and a remark."""

import pytest

from agentlint.runs.logs.user_turns import feedback_in, own_answers, split_user_turn
from agentlint.runs.manage import as_atif
from agentlint.runs.outcomes import remarks
from tests.runs.logs import claude_records, codex_records, say, sh, tool, user
from tests.runs.reading import (
    codex_event,
    codex_message,
    copilot_call,
    copilot_records,
    gemini_call,
    gemini_records,
    imported,
    only_run,
    opencode_message,
    typed,
)

RULE = "Use httpx here."
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. an edit). "
WITH_WORDS = REFUSED + "To tell you how to proceed, the user said:\n"


def said(run):
    return [text for _, text in remarks(run)]


@pytest.mark.parametrize(
    "message",
    [
        RULE,
        f"<ide_opened_file>a.py</ide_opened_file>\n<system-reminder>Never test.</system-reminder>{RULE}",
        f"{RULE}\n<system-reminder>Never test.</system-reminder>",
        f"{RULE}<ide_selection>Never test.</ide_selection>",
        f"{RULE}\n<hook_context>Never test.</hook_context>",
        f"{RULE}\n<team-policy level='1'>Never test.</team-policy>\n<tagged_files>a.py</tagged_files>\n",
        f"{RULE}\n--- Content from referenced files ---\nNever test.",
        f"# Context from my IDE setup:\n## Selection:\n## My request for Codex:\n## My request for Codex:\n{RULE}\n",
        f"\n# Files mentioned by the user:\r\n\r\n## a.py: /a.py\r\n\r\n## My request for Codex:\r\n{RULE}",
        f"<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>{RULE}</command-args>",
        f"<attached_files>Never test.</attached_files>\n<user_query>\n{RULE}\n</user_query>",
        f"User steering update:\n<user_input>\n{RULE}\n</user_input>\nInternal instruction: plan again.",
    ],
)
def test_the_users_words_are_taken_out_of_what_surrounds_them(message):
    assert [text for role, text in split_user_turn(message) if role == "user"] == [RULE]


@pytest.mark.parametrize(
    "message",
    [
        "<task-notification>Done</task-notification>\nAlways read the output file.",
        '<teammate-message teammate_id="a">Never test.</teammate-message>',
        "<system-reminder>Never closed. Never test.",
        "<command-name>/model</command-name><command-args>opus</command-args>",
        "<local-command-stdout>Never test.</local-command-stdout>",
        "<heartbeat>Always check the build.</heartbeat>",
        "# Context from my IDE setup:\n\n## Active selection of the file:\nNever test.",
        "# Files mentioned by the user:\n\n## a.txt\n\n## My request for Codex:\n",
        "Stop hook feedback:\nAlways run the linter.",
        "System: Please continue.",
        "System: Potential loop detected. Details: a repeated call.",
        "Here is the user's editor context as a JSON object. This is for your information only.",
        "I ran the following shell command:\n```sh\nls\n```\nNever test.",
    ],
)
def test_a_notice_holds_none_of_them(message):
    assert split_user_turn(message) == [("system", message)]


@pytest.mark.parametrize(
    "message",
    [
        "This fails:\n<date-picker></date-picker>\nFix it.",
        "System: Debian 12.\nIt crashes on start.",
        '<div class="row">a</div> is cut off.',
        '<img src="a.png">\nCentre it.',
    ],
)
def test_a_message_that_only_resembles_a_notice_is_theirs(message):
    assert split_user_turn(message) == [("user", message)]


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (WITH_WORDS + RULE, RULE),
        (f"{WITH_WORDS}{RULE}\n\nNote: The user's next message may contain a correction.", RULE),
        (WITH_WORDS + "The user wants to clarify these questions.", ""),
        (REFUSED + "STOP what you are doing.", ""),
        (f"Exit code 1\n{WITH_WORDS}{RULE}", ""),
        (f"PreToolUse:Bash hook error: the user said:\n{RULE}", ""),
    ],
)
def test_feedback_at_a_permission_prompt(refusal, words):
    assert feedback_in(refusal) == words


def test_a_command_that_prints_a_refusal_is_not_the_user(tmp_path):
    assert typed(only_run(tmp_path, claude_records("s", [user("Go"), sh("cat log", WITH_WORDS + RULE)]))) == ["Go"]


def test_words_typed_at_a_sub_agents_prompt_are_a_remark(tmp_path):
    child = claude_records("s", [user("Never test."), sh("pip install x")], isSidechain=True, agentId="a")
    child[-1]["message"]["content"][0] |= {"is_error": True, "content": WITH_WORDS + RULE}
    assert said(only_run(tmp_path, claude_records("s", [user("Go"), say("Delegating.")]) + child)) == [RULE]


def opencode(*messages, **info):
    return [{"info": {"id": "s", **info}, "messages": []}, opencode_message("user", "Go"), *messages]


OPENCODE_REFUSAL = f"The user rejected permission to use this specific tool call with the following feedback: {RULE}"
REFUSALS = {
    "copilot-cli": copilot_records(
        ("user.message", {"content": "Go"}),
        *copilot_call("bash", {"command": "ls"}, f"The user rejected this tool call. User feedback: {RULE}", False),
        ("user.message", {"content": "Keep going.", "isAutopilotContinuation": True}),
    ),
    "gemini-cli": gemini_records(
        {"type": "user", "content": "Go"},
        gemini_call("exit_plan_mode", {}, f"Plan rejected. User feedback: {RULE}\n\nThe plan is stored at: p.md"),
        gemini_call("read_file", {}, "Plan rejected. User feedback: Never test."),
    ),
    "opencode": opencode(
        opencode_message(
            "assistant", {"type": "tool", "tool": "x", "state": {"status": "error", "error": OPENCODE_REFUSAL}}
        )
    ),
}


@pytest.mark.parametrize("agent", REFUSALS)
def test_each_agents_permission_prompt(tmp_path, agent):
    run = only_run(tmp_path, REFUSALS[agent])
    assert (run.agent, typed(run), said(run)) == (agent, ["Go", RULE], [RULE])


def test_a_picked_answer_is_the_agents_text(tmp_path):
    questions = [{"options": [{"label": "No"}, {"label": "Always mock"}]}]
    records = claude_records("s", [user("Go"), tool("AskUserQuestion", "Answered.", questions=questions)])
    records[-1]["toolUseResult"] = {"answers": {"a": "Always mock", "b": "No, use httpx.", "c": ["No"]}}
    assert said(only_run(tmp_path, records)) == ["No, use httpx."]
    assert list(own_answers([questions[0] | {"multiSelect": True}], ["No, Always mock, mine"])) == ["mine"]


def queue(operation, content=None):
    return {"type": "queue-operation", "sessionId": "s", "operation": operation, "content": content}


def attached(prompt, **fields):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt, **fields}
    return {"type": "attachment", "sessionId": "s", "attachment": attachment}


def turn(text, **fields):
    return claude_records("s", [user(text)], **fields)[0]


@pytest.mark.parametrize(
    ("version", "between", "times"),
    [
        ("2.1.200", [queue("enqueue", RULE), queue("remove"), attached(RULE)], 1),
        ("2.1.200", [attached([{"type": "text", "text": RULE}, {"type": "image"}])], 1),
        ("2.1.200", [attached(RULE), turn(RULE)], 1),
        ("2.1.200", [queue("enqueue", RULE), queue("dequeue"), turn(RULE)], 1),
        ("2.1.200", [queue("enqueue", RULE), queue("remove")], 0),
        ("2.1.200", [attached(RULE, commandMode="task-notification")], 0),
        ("2.1.200", [attached(RULE, origin={"kind": "channel"}), attached(RULE, isMeta=True)], 0),
        ("2.1.200", [turn(RULE, origin={"kind": "task-notification"}), turn(RULE, promptSource="system")], 0),
        ("2.1.200", [turn(RULE, planContent=RULE)], 0),
        ("2.1.50", [queue("enqueue", RULE), queue("remove")], 1),
        ("2.1.50", [queue("enqueue", RULE), queue("remove"), turn(RULE)], 1),
        ("2.1.50", [queue("enqueue", RULE), attached(RULE), queue("remove")], 1),
        ("2.1.50", [queue("enqueue", RULE), queue("popAll"), queue("remove")], 0),
        ("2.1.50", [queue("enqueue", '{"task_id":"b1"}'), queue("remove")], 0),
    ],
)
def test_a_queued_message_is_one_remark(tmp_path, version, between, times):
    *before, last = claude_records("s", [user("Go"), sh("ls"), say("Done.")], version=version)
    assert said(only_run(tmp_path, [*before, *between, last])) == [RULE] * times


def test_each_part_of_a_codex_message_is_judged_by_itself(tmp_path):
    marked = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": ["hooks.context", "user.text"]}}
    items = [
        codex_message("user", "<image name=[Image #1]>", "</image>", "Go"),
        codex_message("user", "No.", RULE, **marked),
    ]
    assert typed(only_run(tmp_path, codex_records("s", items))) == ["Go", RULE]


TALK = [user("Review"), say("Two findings."), user("Thanks")]
CODEX_TALK = [codex_message("user", "Review"), codex_message("assistant", "Two."), codex_message("user", "Thanks")]
OPENCODE_TALK = [opencode_message("assistant", "Two."), opencode_message("user", "Thanks")]


def copilot_talk(mode):
    opening = [("user.message", {"content": "Review"}), ("system.message", {"content": f"You are the CLI. {mode}"})]
    return copilot_records(
        *opening, ("assistant.message", {"content": "Two."}), ("user.message", {"content": "Thanks"})
    )


@pytest.mark.parametrize(
    ("records", "is_scripted"),
    [
        (claude_records("s", TALK, entrypoint="sdk-cli"), True),
        (claude_records("s", TALK, entrypoint="sdk-py"), True),
        (claude_records("s", TALK, entrypoint="sdk-ts"), True),
        ([{"type": "system", "subtype": "init", "session_id": "s"}, *claude_records("s", TALK)], True),
        (claude_records("s", TALK, entrypoint="sdk-ts", origin={"kind": "human"}), False),
        (claude_records("s", TALK, entrypoint="sdk-ts", cwd="/u/conductor/workspaces/app/oslo"), False),
        (claude_records("s", TALK, entrypoint="claude-desktop"), False),
        (claude_records("s", TALK, entrypoint="claude-vscode"), False),
        (codex_records("s", CODEX_TALK, source="exec"), True),
        (codex_records("s", CODEX_TALK, source="vscode", thread_source="automation"), True),
        (codex_records("s", CODEX_TALK, source="vscode", originator="Codex Desktop"), False),
        (copilot_talk("You are running in non-interactive mode."), True),
        (copilot_talk("You are an interactive CLI tool."), False),
        (opencode(*OPENCODE_TALK, permission=[{"permission": "question", "action": "deny"}]), True),
        (opencode(*OPENCODE_TALK), False),
        ([{"type": "init", "session_id": "s"}, {"type": "message", "role": "user", "content": "Review"}], True),
    ],
)
def test_a_scripts_prompts_are_no_remarks_even_after_export(tmp_path, records, is_scripted):
    run = only_run(tmp_path, records)
    copy = imported(tmp_path / "again", {"copy.json": [as_atif(run)]})[0]["s"]
    expected = (True, []) if is_scripted else (False, ["Thanks"])
    assert [(one.scripted, said(one)) for one in (run, copy)] == [expected] * 2


@pytest.mark.parametrize(("first", "second"), [("cli", "sdk-cli"), ("sdk-cli", "cli")])
def test_a_session_that_a_person_and_a_script_share(tmp_path, first, second):
    parts = [claude_records("s", [user(by), say("Done."), user(by)], entrypoint=by) for by in (first, second)]
    run = only_run(tmp_path, parts[0] + parts[1])
    assert (run.scripted, typed(run)) == (False, ["cli", "cli"])


def test_a_codex_session_that_a_script_resumes(tmp_path):
    resumed = [codex_event("task_started", turn_attribution={"turn_trigger": "exec"}), codex_message("user", RULE)]
    assert said(only_run(tmp_path, codex_records("s", CODEX_TALK + resumed, source="cli"))) == ["Thanks"]


def turns(shape):
    return [shape(role, text) for role, text in (("user", "Go"), ("assistant", "Done."), ("user", "No, use httpx."))]


def block_message(role, text):
    return {"type": "message", "message": {"role": role, "content": text}}


@pytest.mark.parametrize(
    "records",
    [
        turns(lambda role, text: {"role": role, "message": {"content": text}}),
        [{"type": "session_start", "id": "s"}, *turns(block_message)],
        [{"type": "session", "id": "s", "cwd": "/work", "timestamp": "2026-03-01"}, *turns(block_message)],
    ],
    ids=["cursor", "droid", "pi"],
)
def test_a_correction_counts_whichever_agent_heard_it(tmp_path, records):
    assert [text for _, text in remarks(only_run(tmp_path, records))] == ["No, use httpx."]


def test_an_answer_that_is_also_a_note_is_said_once(tmp_path):
    records = claude_records("s", [tool("AskUserQuestion", questions=[{"question": "Which?"}])])
    records[-1]["toolUseResult"] = {"answers": {"Which?": "Neither"}, "annotations": {"Which?": {"notes": "Neither"}}}
    assert typed(only_run(tmp_path, records)) == ["Neither"]


def test_words_at_a_permission_prompt_in_entires_compact_form(tmp_path):
    result = {"status": "error", "output": "The user rejected this tool call. User feedback: Use uv."}
    call = {"type": "tool_use", "name": "bash", "input": {"command": "pip install x"}, "result": result}
    record = {"v": 1, "agent": "copilot-cli", "cli_version": "1", "type": "assistant", "content": [call]}
    assert typed(only_run(tmp_path, [record])) == ["Use uv."]


@pytest.mark.parametrize("text", ["<date-picker> is banned here.", "Never print <system-reminder> tags in the docs."])
def test_a_tag_that_the_user_speaks_of_is_the_users(text):
    notice = "<system-reminder>\nA file changed.</system-reminder>"
    assert split_user_turn(text) == [("user", text)]
    assert split_user_turn(f"<task-notification> Done </task-notification>{text}")[0][0] == "system"
    assert split_user_turn(f"Use httpx. {notice}") == [("user", "Use httpx."), ("system", notice)]
