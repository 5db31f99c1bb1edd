import pytest

from tests.runs.logs import sh


def powershell(command, output="3 passed", status=0):
    return {**sh(command, output, status), "tool": "PowerShell"}


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("$env:CI = 1; $env:GATE = 'sunshine'; pytest", "Test: `$env:CI='1'; $env:GATE='<value>'; pytest`"),
        ("make test CI=1", "Test: `make test CI=1`"),
        ("mvn test '-Dlog.level=debug'", "Test: `mvn test '-Dlog.level=debug'`"),
        (
            r".\tools\test.ps1 -Configuration Release -Tenant harbour",
            "Test: `./tools/test.ps1 -Configuration Release -Tenant <value>`",
        ),
    ],
)
def test_a_lesson_from_powershell_is_in_its_syntax(team, command, line):
    team.project.write("pom.xml")
    team.project.write("tools/test.ps1")
    assert team.ran([powershell(command)]).lines() == [line]
    assert team.lines() == [line]


def test_a_team_with_both_shells_shares_one_lesson_in_both_forms(team):
    team.ran([powershell("$env:CI = 1; pytest")], 2).ran([sh("CI=1 pytest", "3 passed")], 1)
    assert team.lines() == ["Test: `CI=1 pytest` (PowerShell: `$env:CI='1'; pytest`)"]


def test_guidance_in_powershell_already_says_it(team):
    team.project.write("AGENTS.md", "Test with `$env:CI = '1'; pytest`.\n")
    assert team.ran([powershell("$env:CI = 1; pytest")]).lines() == []
