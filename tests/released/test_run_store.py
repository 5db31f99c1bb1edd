"""The run store and the journal that the last release wrote, with secrets that its redactor missed."""

import contextlib
import json
import os
import sqlite3

import pytest

from agentlint.runs import codec
from agentlint.runs.fingerprints import digest
from agentlint.runs.privacy.redact import redact, redact_run
from agentlint.runs.store import opening
from agentlint.runs.store.folder import STORE

DATABASE = f"{STORE}/runs.sqlite"
SECRETS = ("plum-Tr33-kettle", "wJq7Lm2Xv9Rb4Tn8Kc1Zp6Hd3Fs5Gy0Ue7Ai2Oo4", "f1g-Lantern-77")


def leaked(text):
    return [secret for secret in SECRETS if secret in text]


def listed(project):
    return {run["id"]: run for run in json.loads(project.run("runs", "list", "--format", "json").stdout)["runs"]}


def test_every_run_opens_whole(released, saved):
    before = [json.loads(line) for line in saved("shown/runs.jsonl").splitlines()]
    thanked = [run for run in before if "the user accepted" in run["outcome"]["evidence"]]
    for run in thanked:
        run["outcome"] = {"status": "unknown", "evidence": ""}
    assert thanked
    expected = [redact_run(codec.from_json(run)) for run in before]
    with opening.open_store(released.root / STORE, "read") as opened:
        assert [opened.load(summary.id) for summary in opened.summaries()] == expected
        assert opened.judge_of("leaky") == opened.judge_of("ad1b72db-a7ab-41c2-9e1a-8ef4f341e07a") == "label"
        assert opened.was_deleted("unwanted") and opened.refused() == {"refuses"}
    assert len(expected) == 10


@pytest.mark.parametrize("command", ["list", "show leaky --full", "export", "export --format chat"])
def test_old_secrets_are_never_shown_and_leave_no_trace(released, command):
    assert leaked((released.root / DATABASE).read_bytes().decode("latin-1"))
    output = released.run("runs", *command.split()).stdout
    assert "The password is" in output and not leaked(output)
    files = list((released.root / STORE).glob("runs.sqlite*"))
    assert [file.name for file in files] == ["runs.sqlite"]
    assert not leaked(files[0].read_bytes().decode("latin-1"))


def test_the_old_compressed_steps_are_gone_from_the_file(released):
    with contextlib.closing(sqlite3.connect(released.root / DATABASE)) as database:
        (body,) = database.execute("SELECT body FROM parts WHERE run = 'leaky' AND thread = ''").fetchone()
    assert body[-64:] in (released.root / DATABASE).read_bytes()
    released.run("runs", "list")
    assert body[-64:] not in (released.root / DATABASE).read_bytes()


def test_a_dry_run_changes_nothing_and_shows_nothing_old(released):
    before = (released.root / DATABASE).read_bytes()
    with opening.open_store(released.root / STORE, "scratch") as opened:
        assert not leaked(repr([opened.summaries(), opened.load("leaky"), opened.commits()]))
    assert (released.root / DATABASE).read_bytes() == before


def test_a_store_that_cannot_be_written_shows_nothing_old(released, monkeypatch):
    before, connect = (released.root / DATABASE).read_bytes(), sqlite3.connect

    def read_only(file, **options):  # permissions do not stop the administrator
        return connect(file and f"{file.as_uri()}?mode=ro", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    with opening.open_store(released.root / STORE, "read") as opened:
        assert not leaked(repr([opened.summaries(), opened.load("leaky"), opened.commits()]))
    assert (released.root / DATABASE).read_bytes() == before


def test_the_logs_are_read_again_with_no_twin_and_no_deleted_run(released, saved):
    """The logs are put where Claude Code keeps them, and the store is told so in its own old format."""
    folder = released.home / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(released.root))
    folder.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(released.root / DATABASE)) as database, database:
        for name, thread in (("leaky", ""), ("agent-a1", "a1")):
            log = folder / f"{name}.jsonl"
            log.write_bytes(
                saved(f"logs/{log.name}").replace(b'"/work/ledgerly"', json.dumps(str(released.root)).encode())
            )
            stamp = f"{log.stat().st_size} {log.stat().st_mtime_ns} 0 0.1.0"
            database.execute("INSERT INTO logs VALUES (?, ?, ?)", (digest(str(log)), stamp, b'["leaky"]'))
            place = "WHERE run = 'leaky' AND thread = ?"
            (facts,) = database.execute(f"SELECT facts FROM parts {place}", (thread,)).fetchone()
            facts = json.dumps(json.loads(facts) | {"source": redact(os.fspath(log))})
            database.execute(f"UPDATE parts SET facts = ? {place}", (facts.encode(), thread))
    before = listed(released)
    assert json.loads(released.run("runs", "import", "--format", "json").stdout)["updated"] == 1
    after = listed(released)
    assert after.keys() == before.keys()
    assert (after["leaky"]["cwd"], after["leaky"]["outcome"]) == (redact(str(released.root)), "success")


def test_an_old_refusal_holds_for_a_copy_without_the_flag(released, saved):
    copy = {"messages": json.loads(saved("logs/refuses.jsonl"))["messages"]}
    released.run("runs", "import", released.write("copy.jsonl", json.dumps(copy)))
    exported = released.run("runs", "export")
    assert "Keep this one out" not in exported.stdout and "Left out 2 runs" in exported.stderr


@pytest.mark.beyond_base
def test_a_trials_journal_opens_whole_and_is_redacted_again(released):
    from agentlint.harness.jobs.journal import open_journal
    from agentlint.harness.scene import Result

    folder = released.root / ".agentlint/trials"
    assert leaked((folder / "journal.sqlite").read_bytes().decode("latin-1"))
    with open_journal(folder, lambda kept: Result.from_json(kept).as_json()) as journal:
        result = Result.from_json(journal.get("job"))
        assert not leaked("".join(file.read_bytes().decode("latin-1") for file in folder.glob("journal*")))
    assert (result.reward, result.turns, result.tokens, result.succeeded, len(result.run.steps)) == (1, 1, 70, True, 2)
    assert "aws configure set" in result.diff and not leaked(repr(result))
