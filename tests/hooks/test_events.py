"""What the hooks do, called as the installed command calls them."""

import json
import sys
from functools import partial

import pytest

from agentlint.runs.store.folder import STORE, start_of
from tests.hooks.firing import BAD_LINE, claude_folder, imported, payload_for, run_in_shell
from tests.platforms import IS_WINDOWS, SCRIPTS
from tests.runs.logs import claude_records, jsonl, sh, user, write_sessions
from tests.waiting import eventually


def send(project, agent, event, *, prefix=b"", **fields):
    command = [str(SCRIPTS / "agentlint"), "hooks", "run", agent, event]
    return run_in_shell(project, command, prefix + payload_for(project, "TheEvent", **fields))


@pytest.fixture
def project(project):
    project.write("Makefile", "test:\n")
    return project


def test_a_session_is_imported_with_the_commit_and_guidance_that_it_started_from(project):
    project.write("CLAUDE.md", "One.\n")
    project.write("agentlint/__init__.py", "raise SystemExit('the repository was imported')")
    project.commit()
    head, runs = project.git("rev-parse", "HEAD").strip(), []
    for session in ("s", "t"):
        assert send(project, "claude-code", "start", session_id=session) == ""
        eventually(partial(start_of, project.root / STORE, session))
        project.write("CLAUDE.md", f"After {session}.\n")
        project.commit()
        records = claude_records(session, [user("Go"), sh("ls")], cwd=str(project.root))
        log = project.write(claude_folder(project) / f"{session}.jsonl", jsonl(records))
        assert send(project, "claude-code", "end", transcript_path=str(log)) == ""
        runs.append(imported(project, session))
    first, second = runs
    assert first["commit"] == head != second["commit"] and "" != first["guidance"] != second["guidance"]


def test_another_repositorys_session_is_not_imported(project):
    other = project.root.with_name("my project 2")
    write_sessions(claude_folder(project, other), [sh("ls")], 1, name="theirs", cwd=str(other))
    write_sessions(claude_folder(project), [sh("ls")], 1, name="ours", cwd=str(project.root))
    send(project, "claude-code", "end", transcript_path=str(claude_folder(project, other) / "theirs-0.jsonl"))
    assert imported(project, "ours-0")["agent"] == "claude-code"
    assert "theirs" not in project.run("runs", "list", "--format", "json").stdout


def test_cursor_notes_the_start_of_a_conversation(project):
    project.commit()
    root = f"/{project.root.as_posix()}" if IS_WINDOWS else str(project.root)
    send(project, "cursor", "start", cwd="", conversation_id="c", workspace_roots=[root])
    assert eventually(partial(start_of, project.root / STORE, "c")).commit == project.git("rev-parse", "HEAD").strip()


@pytest.mark.parametrize(
    ("agent", "arguments"),
    [
        ("claude-code", {"file_path": "AGENTS.md", "new_string": BAD_LINE}),
        ("gemini-cli", {"file_path": "AGENTS.md", "content": BAD_LINE}),
        ("codex", {"command": f"*** Begin Patch\r\n*** Update File: AGENTS.md\r\n+{BAD_LINE}\r\n*** End Patch"}),
    ],
)
def test_the_agent_hears_of_the_lines_that_it_wrote(project, agent, arguments):
    project.write("AGENTS.md", f"Run `make older` last.\n\n{BAD_LINE}\n")
    output = json.loads(send(project, agent, "edit", tool_input=arguments))["hookSpecificOutput"]
    assert output["hookEventName"] == "TheEvent"
    assert "AGENTS.md:3" in output["additionalContext"] and "AGENTS.md:1" not in output["additionalContext"]


def test_cursor_hears_once_and_in_its_own_form(project):
    file = project.write("AGENTS.md", BAD_LINE)
    fields = {"cwd": "", "cursor_version": "3", "tool_input": {"file_path": str(file), "content": BAD_LINE}}
    assert "AGENTS.md:1" in json.loads(send(project, "cursor", "edit", **fields))["additional_context"]
    assert send(project, "claude-code", "edit", **fields) == ""


@pytest.mark.parametrize("prefix", ["", "\ufeff", "\ufeff\ufeff", "\ufeffï»¿"])
@pytest.mark.parametrize("path", ["api/CLAUDE.md", ".claude/rules/규칙 é.md"])
def test_a_file_in_a_folder_is_linted_whatever_comes_before_the_payload(project, path, prefix):
    edit = {"file_path": str(project.write(path, BAD_LINE)), "content": BAD_LINE}
    output = json.loads(send(project, "claude-code", "edit", prefix=prefix.encode(), tool_input=edit))
    assert f"{path}:1" in output["hookSpecificOutput"]["additionalContext"]


@pytest.mark.skipif(not IS_WINDOWS, reason="these are Windows' spellings")
@pytest.mark.parametrize("spell", [str.lower, lambda path: "/" + path.replace("\\", "/")])
def test_each_spelling_of_a_path_on_windows(project, spell):
    edit = {"file_path": spell(str(project.write("api/CLAUDE.md", BAD_LINE))), "content": BAD_LINE}
    assert "api/CLAUDE.md:1" in send(project, "cursor", "edit", tool_input=edit)


@pytest.mark.parametrize("place", [".claude/worktrees/fix", "../elsewhere"])
def test_an_edit_in_a_worktree_is_held_against_that_worktree(project, place):
    project.commit()
    project.git("worktree", "add", "-q", "--detach", place)
    project.write("Makefile", "nothing:\n")
    project.environment |= {"CLAUDE_PROJECT_DIR": str(project.root), "GIT_DIR": str(project.root / ".git")}
    edit = {"file_path": str(project.write(f"{place}/CLAUDE.md", BAD_LINE)), "content": BAD_LINE}
    assert "\\nCLAUDE.md:1: missing-command" in send(project, "claude-code", "edit", tool_input=edit)


def test_a_file_outside_any_repository_is_left_alone(project):
    project.write(project.home / "Makefile", "test:\n")
    edit = {"file_path": str(project.write(project.home / "CLAUDE.md", BAD_LINE)), "content": BAD_LINE}
    assert send(project, "claude-code", "edit", tool_input=edit) == ""


@pytest.mark.parametrize("event", ["start", "end", "edit", "unheard-of"])
def test_a_hook_never_fails(project, event):
    project.write("AGENTS.md", b"\xff")
    project.write("agentlint.toml", "nonsense")
    for stdin in ("not json.md", json.dumps({"tool_input": {"file_path": "AGENTS.md"}})):
        assert project.call(sys.executable, "-m", "agentlint.hooks", "codex", event, stdin=stdin).stdout == ""
