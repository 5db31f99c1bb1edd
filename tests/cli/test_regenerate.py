import json
import re

import pytest

from tests.runs.logs import sh, write_sessions

TRAP = [sh("pytest", "No module named 'app'", 2), sh("uv run pytest", "3 passed")]


def test_one_run_is_not_enough(project):
    assert "runs import" in project.run("regenerate").stdout
    project.run("runs", "import", write_sessions(project.home / "logs", TRAP, 1))
    assert "Not enough evidence" in project.run("regenerate").stdout
    assert project.git("status", "--porcelain") == ""


def test_from_dry_run_to_evidence_to_undo(project):
    project.write("CLAUDE.md", "# App\n\nRun `pytest`.\n")
    project.commit()
    project.run("runs", "import", write_sessions(project.home / "logs", TRAP))

    preview = project.run("regenerate", "--dry-run").stdout
    assert "+- Test: `uv run pytest`" in preview and "CLAUDE.md:3 Run `pytest`." in preview
    assert project.git("status", "--porcelain") == ""

    report = json.loads(project.run("regenerate", "--format", "json").stdout)
    assert [(line["state"], line["runs"]) for line in report["lines"]] == [("added", 3)] * 2
    assert "Nothing to change" in project.run("regenerate").stdout

    how = re.findall(r"agentlint (runs show .*)", project.run("regenerate", "--evidence").stdout)[-1]
    assert "No module named" in project.run(*how.split()).stdout

    project.run("regenerate", "--remove")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("ignored", "advice", "committed"),
    [
        ("", "Commit these with .agentlint/. ", {"AGENTS.md", "CLAUDE.md", ".agentlint"}),
        ("CLAUDE.md", "Commit AGENTS.md with .agentlint/; git ignores CLAUDE.md. ", {"AGENTS.md", ".agentlint"}),
        (".agentlint/", "Commit these. ", {"AGENTS.md", "CLAUDE.md"}),
        ("*.md", "Git ignores these, so there is no guidance to commit. ", set()),
    ],
)
def test_refresh_advises_committing_only_what_git_would_take(project, ignored, advice, committed):
    project.write(".gitignore", ignored)
    for name in ("AGENTS.md", "CLAUDE.md"):
        project.write(name, "# App\n\n- Follow best practices.\n- VAT is rounded per line.\n")
    project.commit()
    assert advice in project.run("refresh", "--logs", write_sessions(project.home / "logs", TRAP)).stdout
    assert {line[3:].rstrip("/") for line in project.git("status", "--porcelain").splitlines()} == committed
