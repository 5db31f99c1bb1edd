import json
import shutil
import sys

import pytest

from agentlint.regenerate.api import AgentlintError, import_runs, refresh, regenerate
from tests.runs.logs import say, sh, user, write_sessions

TEXT = "# App\n\n- Follow best practices.\n- VAT is rounded per line.\n"
RULE = "Use httpx instead of requests."
EVENTS = [sh("pytest", "No module named 'app'", 2), sh("uv run pytest", "3 passed"), say("Done."), user(RULE)]


@pytest.fixture
def logs(project, at_home):
    project.write("AGENTS.md", TEXT)
    project.commit()
    return write_sessions(project.home / "logs", EVENTS)


def test_refresh_does_what_the_command_does(project, logs, capfd):
    printed = json.loads(project.run("refresh", "--logs", logs, "--format", "json").stdout)
    written = project.read("AGENTS.md")
    assert "uv run pytest" in written and "best practices" not in written
    project.write("AGENTS.md", TEXT)
    shutil.rmtree(project.root / ".agentlint")

    result = refresh(project.root, logs=logs)
    assert json.loads(json.dumps(result.as_json())) == printed
    assert result.changes == [("AGENTS.md", TEXT, written)] and project.read("AGENTS.md") == written
    assert capfd.readouterr() == ("", "")


def test_a_dry_run_leaves_nothing_and_its_offer_can_be_accepted(project, logs):
    planned = refresh(project.root / "AGENTS.md", logs=[str(logs)], dry_run=True)
    assert "+- Test: `uv run pytest`" in planned.changes[0].diff()
    assert project.git("status", "--porcelain", "--ignored") == ""
    (offer,) = planned.offered
    assert offer.text == RULE
    assert not refresh(project.root, logs=logs, accept=offer.id).offered
    assert RULE in project.read("AGENTS.md")


def test_import_and_regenerate_one_at_a_time(project, logs):
    assert import_runs(project.root, logs=logs, dry_run=True).as_json()["new"] == 3
    assert not regenerate(project.root).changes
    labels = project.home / "labels.csv"
    labels.write_text(f"{next(logs.iterdir()).name},failure\n")
    assert import_runs(project.root, logs=logs, outcomes=str(labels)).outcomes["failure"] == 1
    assert not regenerate(project.root, min_runs=3).changes

    printed = json.loads(project.run("regenerate", "--min-runs", "2", "--dry-run", "--format", "json").stdout)
    result = regenerate(project.root, min_runs=2)
    assert [change.diff() for change in result.changes] == [printed.pop("diff")]
    assert json.loads(json.dumps(result.as_json())) == printed


def test_mistakes_are_raised(project, logs):
    for call, complaint in (
        (lambda: refresh(project.root / "nowhere"), "nowhere: no such file"),
        (lambda: refresh(project.root, logs=[logs, "lost"]), "lost: no such file"),
        (lambda: refresh(project.root, logs=logs, outcomes="lost.csv"), "lost.csv"),
        (lambda: refresh(project.root, accept=["ab"], decline=["AB"]), "ab is given to both"),
        (lambda: import_runs(project.root, logs=project.root / "AGENTS.md"), "AGENTS.md: "),
        (lambda: regenerate(project.root, accept=["abc"]), "no line is offered"),
        (lambda: regenerate(project.root, min_runs=1), "at least 2"),
    ):
        with pytest.raises(AgentlintError, match=complaint):
            call()
    assert project.read("AGENTS.md") == TEXT


def test_a_script_with_no_main_guard_runs_once(project, logs):
    """A spawned worker would run it again. The threshold is lowered so that these logs count as many."""
    script = project.home / "script.py"
    script.write_text(
        "from agentlint.regenerate.api import refresh\n"
        "from agentlint.runs import importing\n"
        "importing.WORTH_WORKERS = 0\n"
        "print('started', flush=True)\n"
        f"print(refresh(logs={str(logs)!r}, dry_run=True).imported.as_json()['new'])\n"
    )
    assert project.call(sys.executable, script).stdout.split() == ["started", "3"]
