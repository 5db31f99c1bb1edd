import json
from functools import partial

import pytest

from agentlint.runs.folder import STORE, start_of
from tests.runs.logs import claude_records, jsonl, sh, user, write_sessions
from tests.waiting import eventually

SETTINGS = {
    "claude-code": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
THEIRS = '{"model": "x",\r\n\t"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo hi"}]}]}}'
BAD_LINE = "Run `make nothing` first."


def fire(project, agent, event, **payload):
    """Run an installed hook as its agent would: through a shell, with JSON on standard input."""
    command = json.loads(project.read(SETTINGS[agent]))["hooks"][event][-1]["hooks"][0]["command"]
    stdin = json.dumps({"session_id": "s", "cwd": str(project.root), "hook_event_name": event, **payload})
    return project.call("sh", "-c", command, stdin=stdin).stdout


def imported(project, name):
    return json.loads(eventually(lambda: project.run("runs", "show", name, "--format", "json", status=None).stdout))


def test_install_merges_and_uninstall_gives_back_the_bytes(project):
    project.write(SETTINGS["claude-code"], THEIRS)
    project.write(".git/hooks/post-commit", "#!/usr/bin/env bash\nexit 0\n").chmod(0o755)
    assert "+" in project.run("hooks", "install", "--dry-run").stdout
    assert project.read(SETTINGS["claude-code"]) == THEIRS

    project.run("hooks", "install", *SETTINGS, "git")
    merged = json.loads(project.read(SETTINGS["claude-code"]))
    assert merged["model"] == "x" and len(merged["hooks"]["SessionStart"]) == 2
    assert project.run("hooks", "install").stdout.count("already in") == 4

    project.run("hooks", "uninstall")
    assert project.read(SETTINGS["claude-code"]) == THEIRS
    assert project.read(".git/hooks/post-commit") == "#!/usr/bin/env bash\nexit 0\n"
    assert not any((project.root / SETTINGS[agent]).exists() for agent in ("codex", "gemini-cli"))


def test_uninstall_keeps_what_was_changed_meanwhile(project):
    project.write(SETTINGS["gemini-cli"], '{"a": 1}')
    project.run("hooks", "install")
    assert not (project.root / ".codex").exists()
    project.write(SETTINGS["gemini-cli"], json.dumps(json.loads(project.read(SETTINGS["gemini-cli"])) | {"b": 2}))
    project.run("hooks", "uninstall")
    assert json.loads(project.read(SETTINGS["gemini-cli"])) == {"a": 1, "b": 2}
    assert not (project.root / ".git/hooks/post-commit").exists()


@pytest.mark.parametrize("text", ["// mine\n{}", "[]", '{"hooks": {"SessionStart": 3}}'])
def test_settings_that_cannot_be_merged_are_left_alone(project, text):
    project.write(SETTINGS["gemini-cli"], text)
    assert SETTINGS["gemini-cli"] in project.run("hooks", "install", "gemini-cli", "codex", status=2).stderr
    assert project.read(SETTINGS["gemini-cli"]) == text and (project.root / SETTINGS["codex"]).exists()


def test_a_shared_hooks_folder_is_left_alone(project):
    project.git("config", "core.hooksPath", str(project.home / "hooks"))
    assert "core.hooksPath" in project.run("hooks", "install", "git", status=2).stderr
    assert not (project.home / "hooks").exists()


def test_a_session_is_imported_with_the_commit_and_guidance_that_it_started_from(project):
    project.write("CLAUDE.md", "One.\n")
    project.write("agentlint/__init__.py", "raise SystemExit('the repository was imported')")
    project.commit()
    head = project.git("rev-parse", "HEAD").strip()
    project.run("hooks", "install", "claude-code")
    for session in ("s", "t"):
        assert fire(project, "claude-code", "SessionStart", session_id=session) == ""
        eventually(partial(start_of, project.root / STORE, session))
        project.write("CLAUDE.md", f"After {session}.\n")
        project.commit()
        log = project.home / f"{session}.jsonl"
        log.write_text(jsonl(claude_records(session, [user("Go"), sh("ls")])))
        assert fire(project, "claude-code", "SessionEnd", transcript_path=str(log)) == ""
    first, second = imported(project, "s"), imported(project, "t")
    assert first["commit"] == head != second["commit"] and "" != first["guidance"] != second["guidance"]


@pytest.mark.parametrize(
    ("agent", "event", "arguments"),
    [
        ("claude-code", "PostToolUse", {"file_path": "AGENTS.md", "new_string": BAD_LINE}),
        ("gemini-cli", "AfterTool", {"file_path": "AGENTS.md", "content": BAD_LINE}),
        (
            "codex",
            "PostToolUse",
            {"command": f"*** Begin Patch\n*** Update File: AGENTS.md\n+{BAD_LINE}\n*** End Patch"},
        ),
    ],
)
def test_the_agent_hears_of_the_lines_that_it_wrote(project, agent, event, arguments):
    project.write("Makefile", "test:\n")
    project.write("AGENTS.md", f"Run `make older` last.\n\n{BAD_LINE}\n")
    project.run("hooks", "install", agent)
    output = json.loads(fire(project, agent, event, tool_input=arguments))["hookSpecificOutput"]
    assert output["hookEventName"] == event
    assert "AGENTS.md:3" in output["additionalContext"] and "AGENTS.md:1" not in output["additionalContext"]


def test_a_hook_never_fails(project):
    project.write("AGENTS.md", b"\xff")
    project.write("agentlint.toml", "nonsense")
    project.run("hooks", "install", "codex")
    assert fire(project, "codex", "PostToolUse", tool_input={"file_path": "AGENTS.md"}) == ""
    assert fire(project, "codex", "Stop", transcript_path=None) == ""
    for event in ("start", "end", "edit", "unheard-of"):
        assert project.call("python", "-m", "agentlint.hooks", "codex", event, stdin="not json.md").stdout == ""


def test_git_lints_and_imports_after_a_commit(project):
    slug = "".join(character if character.isalnum() else "-" for character in str(project.root))
    write_sessions(project.home / ".claude/projects" / slug, [sh("ls")], 1, cwd=str(project.root))
    project.run("hooks", "install", "git")
    project.write("Makefile", "test:\n")
    project.write("AGENTS.md", BAD_LINE)
    project.git("add", "-A")
    assert "agentlint: AGENTS.md:1" in project.call("git", "commit", "-m", "x").stderr
    assert imported(project, "run-0")["agent"] == "claude-code"
