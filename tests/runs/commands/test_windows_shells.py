"""PowerShell and cmd lines are read as their POSIX twins."""

from random import Random

import pytest

from agentlint.plugin.run import Observation
from agentlint.runs.commands.command_results import CommandStatus, results_of
from agentlint.runs.commands.dialects import as_posix
from agentlint.runs.commands.programs import invocation_of
from agentlint.runs.commands.shell import parse
from agentlint.runs.manage import as_atif
from tests.runs.logs import claude_records, codex_call, codex_records, sh, tool
from tests.runs.reading import (
    codex_message,
    commands,
    copilot_call,
    copilot_records,
    gemini_call,
    gemini_records,
    imported,
    only_run,
)

TWINS = {
    r"Set-Location web\app; npm.cmd test -- --run": "cd web/app; npm test -- --run",
    r"sl -LiteralPath 'C:\my app' && make": "cd '/c/my app' && make",
    r"$env:CI='1'; $Env:X = 'src\a'; pytest; Remove-Item Env:CI": "export CI=1; export X=src/a; pytest; unset CI",
    r"$env:PYTHONPATH = (Get-Location).Path; pytest": "export PYTHONPATH=$(pwd); pytest",
    r"& .\gradlew.bat :app:test 2>&1 | Select-Object -Last 20": "./gradlew :app:test 2>&1 | tail -n 20",
    r'& ".\.venv\Scripts\python.exe" -m pytest .\tests\a.py::b': ".venv/Scripts/python -m pytest tests/a.py::b",
    r"go test .\... .\cmd\app": "go test ./... ./cmd/app",
    r".\build.cmd -Target test": "./build.cmd -Target test",
    r".venv\Scripts\Activate.ps1; pytest": ". .venv/Scripts/Activate.ps1; pytest",
    "make; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }; make test; exit $LASTEXITCODE": "make && make test",
    "make\nif ($?) { make test }": "make && make test",
    'make *>&1 | Out-String; Write-Host "rc=$LASTEXITCODE"': 'make 2>&1; echo "rc=$?"',
    "make 2>$null | Out-Null": "make 2>/dev/null >/dev/null",
    "pytest `\n  -k 'a or b' |\n  sls FAILED # why": "pytest -k 'a or b' | grep FAILED",
    r"rg -n 'a\.b\w' .\src": r"rg -n 'a\.b\w' ./src",
    "git commit -m @'\nIt's $done; ok\n'@": 'git commit -m "It\'s $done; ok"',
    r"Copy-Item .env.example -Destination .env; Remove-Item -Recurse -Force o\x": "cp .env.example .env; rm -rf o/x",
    r"'x' | Set-Content -Encoding utf8 src\a.py": "echo x | tee src/a.py",
    r'cmd /c "cd /d web && set CI=1&& call .\mvnw.cmd test 2>nul"': "cd web && export CI=1 && ./mvnw test 2>/dev/null",
    'powershell -NoProfile -Command "Set-Location web; npm test"': "cd web; npm test",
}
LINE = r"Set-Location web; .\gradlew.bat test"
ENVIRONMENT = "<environment_context>\n<cwd>/work</cwd>\n<shell>powershell</shell>\n</environment_context>"
LOGS = {
    "claude-code": claude_records("s", [tool("PowerShell", command=LINE)]),
    "copilot-cli": copilot_records(*copilot_call("powershell", {"command": LINE}, "<exited with exit code 0>")),
    "codex list": codex_records(
        "s", codex_call("c", "shell", {"command": [r"C:\PS 7\pwsh.exe", "-NoLogo", "-Command", LINE]}, "Exit code: 0")
    ),
    "codex stated": codex_records(
        "s", [codex_message("user", ENVIRONMENT), *codex_call("c", "exec_command", {"cmd": LINE}, "Exit code: 0")]
    ),
    "codex cmd": codex_records(
        "s", codex_call("c", "exec_command", {"cmd": r"cd web & .\gradlew test", "shell": "cmd.exe"}, "Exit code: 0")
    ),
    "gemini-cli": gemini_records(gemini_call("run_shell_command", {"command": LINE}, "Output: ")),
}


@pytest.mark.parametrize("line", TWINS)
def test_twins(line):
    assert parse(as_posix(line, "powershell")) == parse(TWINS[line])


def test_what_runs_in_a_branch_or_a_loop_is_seen_but_not_relied_on():
    line = "if (Test-Path a) {\n make\n}\nelse { rake }\ngci | % { Remove-Item $_ }\ntry { pytest } finally { popd }"
    found = {command.words[0]: command.conditional for command in parse(as_posix(line, "powershell"))}
    assert [found[name] for name in ("make", "rake", "rm", "pytest")] == [True, True, True, False]


@pytest.mark.parametrize("name", LOGS)
def test_each_agents_windows_shell_and_its_export(tmp_path, name):
    run = only_run(tmp_path, LOGS[name])
    copy = imported(tmp_path / "again", {"copy.json": [as_atif(run)]})[0]["s"]
    assert commands(run) == commands(copy) == [("cd web; ./gradlew test", 0)]


@pytest.mark.parametrize(
    "line", [r"grep 'a\sb' x", r'echo "$env:X"', r"find . -exec rm {} \;", r"ls a\ b", "cat <<E\nGet-Date\n$env:X\nE"]
)
def test_a_posix_line_is_not_taken_for_powershell(line):
    assert as_posix(line, "") == line


def test_git_bash_on_windows_is_left_as_it_is(tmp_path):
    run = only_run(tmp_path, claude_records("s", [sh("make | Select-Object -Last 5", "", 127)], cwd="C:\\app"))
    assert commands(run) == [("make | Select-Object -Last 5", 127)]


@pytest.mark.parametrize(
    "output",
    [
        "\x1b[31;1mpytest.exe: The term 'pytest.exe' is not recognized as a name of a cmdlet, function, script file",
        "pytest : The term 'pytest' is not recognized as the name of a cmdlet, function, script file, or\r\noperable",
        "'pytest' is not recognized as an internal or external command,\r\noperable program or batch file.",
        "인식되지 않습니다.\r\n + CategoryInfo : ObjectNotFound: (pytest:String) [], CommandNotFoundException",
    ],
)
def test_a_missing_program_is_the_one_that_is_blamed(output):
    line = parse(as_posix("make; pytest.exe | select -last 5", "powershell"))
    assert results_of(line, Observation(output, 1, True))[1] == CommandStatus("broken", "command not found")


@pytest.mark.parametrize("line", ["py -3.12 -m pytest", ".venv/Scripts/pytest.exe", ".venv/Scripts/python -m pytest"])
def test_pythons_windows_spellings(line):
    invocation = invocation_of(tuple(line.split()))
    assert (invocation.program, invocation.purpose, invocation.script) == ("pytest", "test", "")


@pytest.mark.parametrize("dialect", ["powershell", "cmd"])
def test_any_line_can_be_rewritten(dialect):
    random = Random(dialect)
    pieces = [*"(){}'\"`$@#|&;>=.%^\\ \n", "if", "try", "else", "$env:A", "cd", "rm", "set", "call", "2>", "&&", " "]
    for _ in range(3000):
        line = "".join(random.choices(pieces, k=random.randrange(12)))
        assert all(command.words for command in parse(as_posix(line, dialect)))
    assert as_posix("(" * 5000 + "make", dialect)
