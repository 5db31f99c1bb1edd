import sqlite3
from pathlib import Path

import pytest

from agentlint.base.hashing import key_of
from agentlint.harness.jobs.journal import FILE_NAME, open_journal
from agentlint.harness.scene import Limits, Result
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Action, Observation, Outcome, Run, Step


def test_a_result_comes_back_whole_but_for_its_secrets(tmp_path):
    def result(output):
        step = Step("agent", "확인", Action("bash", {"command": "env"}, "env", edits=("a",)), Observation(output, 0))
        return Result(Run("r", "agentlint", (step,), Outcome("success", "tests"), input_tokens=7), 1.0, turns=1)

    with open_journal(tmp_path) as journal:
        journal.put("one", result("ghp_" + "a1B2" * 9).as_json())
    with open_journal(tmp_path) as journal:
        assert "one" in journal and "two" not in journal
        assert Result.from_json(journal.get("one")) == result("[redacted]")


def test_a_key_follows_everything_in_it():
    keys = [key_of(Limits(), {"a": b"x"}), key_of(Limits(steps=3), {"a": b"x"}), key_of(Limits(), {"a": b"y"})]
    assert len({*keys, key_of(Path("a"))}) == 4
    assert key_of({"a": 1, "b": 2}) == key_of({"b": 2, "a": 1})


def test_two_processes_do_not_share_a_journal(tmp_path):
    with open_journal(tmp_path), pytest.raises(AgentlintError, match="another agentlint"), open_journal(tmp_path):
        pass


def test_a_newer_journal_is_refused(tmp_path):
    sqlite3.connect(tmp_path / FILE_NAME).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(AgentlintError, match="newer agentlint"), open_journal(tmp_path):
        pass


@pytest.mark.parametrize("name", [FILE_NAME, f"{FILE_NAME}-wal"])
def test_a_committed_journal_is_refused_until_its_owner_takes_it_out_of_git(project, name):
    folder = project.root / ".agentlint/[trials]"
    with open_journal(folder) as journal:
        journal.put("one", 1)
        project.git("add", "--force", f":(literal).agentlint/[trials]/{name}")
    with pytest.raises(AgentlintError, match=f"{name}: is committed"), open_journal(folder):
        pass
    project.git("rm", "-rf", "--cached", ".agentlint")
    with open_journal(folder) as journal:
        assert journal.get("one") == 1
