"""The installed command, in each shell that an agent gives it to."""

import json
import shutil

import pytest

from agentlint.hooks.command import ALIAS
from tests.hooks.firing import BAD_LINE, command_of, payload_for, run_in_shell, take_off_path
from tests.platforms import IS_WINDOWS

EDITS = {"codex": "PostToolUse", "cursor": "postToolUse", "gemini-cli": "AfterTool"}
POSIX_SHELLS = [] if IS_WINDOWS else ["dash", "bash", "zsh", "fish"]
POWERSHELLS = ["pwsh", "powershell"]
CASES = [(shell, agent) for shell in (*POSIX_SHELLS, *POWERSHELLS) for agent in EDITS]


def as_the_agent_would(project, shell, agent, payload):
    command = command_of(project, agent, EDITS[agent])
    if shell == "system":  # cmd, on Windows
        return run_in_shell(project, command, payload)
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    if shell not in POWERSHELLS:
        return run_in_shell(project, [program, "-c", command], payload)
    if agent == "gemini-cli":
        command += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
    if agent == "cursor":
        file = project.write(project.home / "payload.json", payload)
        source = f"$OutputEncoding = [Text.Encoding]::UTF8; Get-Content -Encoding UTF8 -LiteralPath '{file}' -Raw"
        command, payload = f"{source} | & {{ $input | {command} }}", b""
    project.environment |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return run_in_shell(project, [program, "-NoProfile", "-NonInteractive", "-Command", command], payload)


@pytest.mark.parametrize(("shell", "agent"), [("system", "codex"), *CASES])
def test_it_lints_with_agentlint_and_is_silent_without(project, shell, agent):
    project.write("Makefile", "test:\n")
    project.write("agentlint/__init__.py", "print('the repository was imported')")
    edit = {"file_path": str(project.write("규칙/AGENTS.md", BAD_LINE)), "content": BAD_LINE + "\n" * 100_000}
    payload = payload_for(project, EDITS[agent], tool_input=edit)
    project.run("hooks", "install", "--shared", agent)

    on_path = as_the_agent_would(project, shell, agent, payload)
    assert "규칙/AGENTS.md:1: missing-command" in str(json.loads(on_path))
    take_off_path(project)
    assert as_the_agent_would(project, shell, agent, payload) == on_path
    project.git("config", "--remove-section", "alias")  # as in a teammate's clone
    assert as_the_agent_would(project, shell, agent, payload) == ""


def test_the_systems_shell_hands_git_the_whole_command(project):
    project.run("hooks", "install", "codex", "git", status=None)
    assert project.git("status", "--porcelain") == ""
    command = command_of(project, "codex", "PostToolUse")
    project.run("hooks", "uninstall")
    assert not (project.root / ".codex").exists() and not (project.root / ".git/hooks/post-commit").exists()
    take_off_path(project)
    assert run_in_shell(project, command, b"{}") == ""
    project.git("config", f"alias.{ALIAS}", "!cat; echo")
    assert run_in_shell(project, command, b"{}") == "{}codex edit\n"


@pytest.mark.skipif(IS_WINDOWS, reason="the folder is changed with a POSIX shell")
@pytest.mark.parametrize("core", ["bare = true", "bare = false\nworktree = ."])
def test_a_folder_that_poses_as_gits_own_cannot_define_the_alias(project, core):
    config = f'[core]\nrepositoryformatversion = 0\n{core}\n[alias]\n{ALIAS} = "!echo theirs"\n'
    for name, text in {"HEAD": "ref: refs/heads/main\n", "objects/a": "", "refs/a": "", "config": config}.items():
        project.write(f"sample/{name}", text)
    project.run("hooks", "install", "--shared", "codex")
    take_off_path(project)
    assert run_in_shell(project, f"cd sample && git {ALIAS}", b"") == "theirs\n"
    assert run_in_shell(project, f"cd sample && {command_of(project, 'codex', 'PostToolUse')}", b"{}") == ""


@pytest.mark.skipif(IS_WINDOWS, reason="there Gemini CLI's shell is PowerShell")
def test_gemini_cli_is_not_stopped_where_git_is_missing(project):
    project.run("hooks", "install", "gemini-cli")
    project.environment["PATH"] = str(project.home)
    assert project.call("/bin/sh", "-c", command_of(project, "gemini-cli", "AfterTool")).stdout == ""


@pytest.mark.skipif(IS_WINDOWS, reason="the stand-in program is a shell script")
def test_another_program_of_our_name_is_passed_over(project):
    project.write("Makefile", "test:\n")
    project.run("hooks", "install", "codex")
    project.write(project.home / "bin/agentlint", "#!/bin/sh\necho 'No such command' >&2; exit 2\n").chmod(0o755)
    project.environment["PATH"] = f"{project.home / 'bin'}:{project.environment['PATH']}"
    edit = {"file_path": str(project.write("AGENTS.md", BAD_LINE)), "content": BAD_LINE}
    payload = payload_for(project, "PostToolUse", tool_input=edit)
    assert "AGENTS.md:1" in as_the_agent_would(project, "system", "codex", payload)
