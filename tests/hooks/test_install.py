import json
import sys

import pytest

from tests.hooks.firing import (
    BAD_LINE,
    SETTINGS,
    claude_folder,
    command_of,
    earlier_command,
    fire,
    imported,
    take_off_path,
)
from tests.platforms import not_on_windows
from tests.runs.logs import sh, write_sessions

THEIRS = '{"model": "x",\r\n\t"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo hi"}]}]}}'
SHARED = SETTINGS | {"claude-code": ".claude/settings.json"}


def status(project, target, exit_status=0):
    return json.loads(project.run("hooks", "status", target, "--format", "json", status=exit_status).stdout)["hooks"][0]


def seen_by_git(project):
    return {line[3:] for line in project.git("status", "--porcelain", "-uall").splitlines()}


def write_earlier_hooks(project, agent, python=sys.executable):
    events = {"SessionStart": "start", "SessionEnd": "end", "PostToolUse": "edit"}
    handlers = {event: {"command": earlier_command(agent, name, python)} for event, name in events.items()}
    hooks = {event: [{"hooks": [handler]}] for event, handler in handlers.items()}
    project.write(SETTINGS[agent], json.dumps({"hooks": hooks}))


def test_install_merges_and_uninstall_gives_back_the_bytes(project):
    cursors = '{"version":1,"hooks":{"stop":[{"command":"./mine"}]}}'
    project.write(SETTINGS["claude-code"], THEIRS)
    project.write(SETTINGS["cursor"], cursors)
    project.write(".git/hooks/post-commit", "#!/usr/bin/env bash\nexit 0\n").chmod(0o755)
    config = project.read(".git/config")
    assert "+" in project.run("hooks", "install", "--dry-run").stdout
    assert project.read(SETTINGS["claude-code"]) == THEIRS and project.read(".git/config") == config

    project.run("hooks", "install", *SETTINGS, "git")
    merged = json.loads(project.read(SETTINGS["claude-code"]))
    assert merged["model"] == "x" and len(merged["hooks"]["SessionStart"]) == 2
    mine, ours = json.loads(project.read(SETTINGS["cursor"]))["hooks"]["stop"]
    assert mine == {"command": "./mine"} and "cursor end" in ours["command"]
    assert project.run("hooks", "install").stdout.count("already in") == 5

    project.run("hooks", "uninstall")
    assert project.read(SETTINGS["claude-code"]) == THEIRS and project.read(SETTINGS["cursor"]) == cursors
    assert project.read(".git/hooks/post-commit") == "#!/usr/bin/env bash\nexit 0\n"
    assert not any((project.root / SETTINGS[agent]).exists() for agent in ("codex", "gemini-cli"))
    assert project.read(".git/config") == config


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


def test_personal_hooks_stay_out_of_git_and_leave_no_trace(project):
    project.write(".git/info/exclude", "mine\n")
    project.run("hooks", "install")
    assert json.loads(project.read(SETTINGS["cursor"]))["version"] == 1
    assert seen_by_git(project) == set()
    project.run("hooks", "uninstall")
    assert project.read(".git/info/exclude") == "mine\n" and seen_by_git(project) == set()


def test_a_file_with_other_settings_is_not_hidden_unless_it_is_the_personal_one(project):
    for agent in ("claude-code", "gemini-cli"):
        project.write(SETTINGS[agent], '{"a": 1}')
    assert "settings.json (not committed yet)" in project.run("hooks", "install").stdout
    assert seen_by_git(project) == {SETTINGS["gemini-cli"]}


def test_a_committed_file_is_changed_only_when_asked(project):
    project.write(SETTINGS["gemini-cli"], '{"a": 1}')
    project.commit()
    assert "--shared" in project.run("hooks", "install").stderr
    assert "--shared" in project.run("hooks", "install", "gemini-cli", status=2).stderr
    assert seen_by_git(project) == set()
    project.run("hooks", "install", "--shared", "gemini-cli")
    assert seen_by_git(project) == {SETTINGS["gemini-cli"]}


def test_shared_hooks_take_the_place_of_personal_ones_and_work_in_a_teammates_clone(project):
    project.write("Makefile", "test:\n")
    project.run("hooks", "install")
    project.run("hooks", "install", "--shared")
    project.run("hooks", "install")
    assert seen_by_git(project) == {"Makefile", *SHARED.values()}
    assert not (project.root / SETTINGS["claude-code"]).exists()
    assert not any("python" in project.read(path) or "HOME" in project.read(path) for path in SHARED.values())
    project.commit()
    project.git("clone", "-q", ".", "../theirs")
    project.root = project.root.with_name("theirs")
    project.write("AGENTS.md", BAD_LINE)
    edit = {"file_path": "AGENTS.md", "content": BAD_LINE}
    assert "AGENTS.md:1" in fire(project, "gemini-cli", "AfterTool", tool_input=edit)

    take_off_path(project)
    assert fire(project, "gemini-cli", "AfterTool", tool_input=edit) == ""
    state = status(project, "claude-code", 1)
    assert (state["path"], state["scope"], state["current"], state["runs"]) == (
        SHARED["claude-code"],
        "shared",
        True,
        False,
    )
    project.run("hooks", "install")
    assert status(project, "claude-code")["runs"] and seen_by_git(project) == {"AGENTS.md"}


def test_uninstalling_in_one_worktree_leaves_the_hooks_of_another(project):
    project.write("README.md")
    project.commit()
    project.git("worktree", "add", "-q", "--detach", "../other")
    take_off_path(project)
    for folder in (".", "../other"):
        project.run("hooks", "install", "cursor", cwd=folder)
    project.run("hooks", "uninstall", cwd="../other")
    assert status(project, "cursor")["runs"] and seen_by_git(project) == set()


def test_a_hooks_folder_outside_the_repository_is_left_alone(project):
    project.git("config", "core.hooksPath", str(project.home / "hooks"))
    assert "core.hooksPath" in project.run("hooks", "install", "--shared", "git", status=2).stderr
    assert not (project.home / "hooks").exists()


def test_a_teams_hooks_folder_is_written_when_asked(project):
    project.git("config", "core.hooksPath", ".githooks")
    assert "--shared" in project.run("hooks", "install", "git", status=2).stderr
    project.run("hooks", "install", "--shared", "git")
    assert seen_by_git(project) == {".githooks/post-commit"} and status(project, "git")["runs"]


def test_git_lints_and_imports_after_a_commit(project):
    write_sessions(claude_folder(project), [sh("ls")], 1, cwd=str(project.root))
    take_off_path(project)
    project.run("hooks", "install", "git")
    project.write("Makefile", "test:\n")
    project.write("AGENTS.md", BAD_LINE)
    project.git("add", "-A")
    assert "agentlint: AGENTS.md:1" in project.call("git", "commit", "-m", "x").stderr
    assert imported(project, "run-0")["agent"] == "claude-code"


@not_on_windows("shell for the first release's hooks")
@pytest.mark.parametrize("step", ["install", "uninstall"])
def test_the_first_releases_hooks_work_until_they_are_upgraded_or_removed(project, step):
    project.write("Makefile", "test:\n")
    project.write("AGENTS.md", BAD_LINE)
    write_earlier_hooks(project, "claude-code")
    project.write(".git/hooks/post-commit", f"#!/bin/sh\n{earlier_command('git', 'commit')}\n").chmod(0o755)
    edit = {"file_path": "AGENTS.md", "content": BAD_LINE}
    assert "AGENTS.md:1" in fire(project, "claude-code", "PostToolUse", tool_input=edit)
    for target in ("claude-code", "git"):
        state = status(project, target, 1)
        assert (state["installed"], state["current"], state["runs"]) == (True, False, True)

    project.run("hooks", step)
    for target in ("claude-code", "git"):
        assert status(project, target)["installed"] == status(project, target)["current"] == (step == "install")
    assert seen_by_git(project) == {"Makefile", "AGENTS.md"}


def test_status_tells_what_keeps_hooks_from_running(project):
    assert project.run("hooks", "status").stdout.count("not installed") == 5
    project.run("hooks", "install")
    assert "cursor: installed in .cursor/hooks.json (kept out of git), current, can run" in (
        project.run("hooks", "status", "cursor").stdout
    )
    project.write(project.home / ".claude/settings.json", '{"disableAllHooks": true}')
    assert "disableAllHooks" in status(project, "claude-code", 1)["problems"][0]
    project.write(project.home / ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
    assert "hooksConfig" in status(project, "gemini-cli", 1)["problems"][0]
    project.write(project.home / ".gemini/settings.json", '{"hooksConfig": {"disabled": ["agentlint-AfterTool"]}}')
    assert "hooksConfig.disabled" in status(project, "gemini-cli", 1)["problems"][0]
    write_earlier_hooks(project, "codex", python=project.home / "gone/python")
    assert "the Python that they name" in status(project, "codex", 1)["problems"][0]
    project.write(SETTINGS["cursor"], project.read(SETTINGS["cursor"]) + "// mine")
    assert "not plain JSON" in status(project, "cursor", 1)["problems"][0]


def test_status_runs_no_command_from_the_repository(project):
    project.run("hooks", "install", "cursor")
    settings = json.loads(project.read(SETTINGS["cursor"]))
    settings["hooks"]["stop"][0]["command"] = f"echo > ran; {command_of(project, 'cursor', 'stop')}"
    project.write(SETTINGS["cursor"], json.dumps(settings))
    assert not status(project, "cursor", 1)["current"] and not (project.root / "ran").exists()
