"""When a log is read again, and what becomes of the runs that it gave before."""

import io
import json
import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from agentlint.plugin.run import Outcome, Run, Step
from agentlint.runs import importing
from agentlint.runs.importing import ImportJob
from agentlint.runs.logs.logfile import EmbeddedLog, UnreadableLog
from agentlint.runs.store import opening, run_store
from agentlint.runs.store.opening import open_store

LABEL = Outcome("success", "labelled by the user")
WORDS = ["one", "two", "three", "four", "five"]


def as_written(record, log):
    steps = tuple(Step("agent" if at % 2 else "user", word) for at, word in enumerate(record["said"]))
    return [Run(record.get("id", ""), "toy", steps, started=record.get("started", ""))]


def changed(change):
    return lambda record, log: map(change, as_written(record, log))


class Shelf:
    """A store, and an importer whose code a test can change."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.opened, self._read, self._version = folder, 0, as_written, 0
        monkeypatch.setattr(importing, "reader_digest", lambda _: f"reader {self._version}")

    def upgrade(self, read):
        self._read, self._version = read, self._version + 1

    def write(self, name, *records):
        (self.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        return self.folder / name

    def store(self):
        return open_store(self.folder / "store")

    def take(self, *logs, named=False):
        def recognises(record):
            self.opened += 1
            return "said" in record

        def read(log):
            return (run for record in log.records() for run in self._read(record, log))

        with self.store() as opened:
            job = ImportJob(
                opened, {"toy": SimpleNamespace(recognises=recognises, read=read)}, self.folder, revive=named
            )
            job.read(logs, set(logs) if named else set())
        return job.report

    def label(self, run_id):
        with self.store() as opened:
            opened.judge(run_id, "label", LABEL)

    def said(self):
        with self.store() as opened:
            return {run.id: [step.text for step in run.steps] for run in opened.runs()}

    def labelled(self):
        with self.store() as opened:
            return [summary.id for summary in opened.summaries() if summary.outcome == LABEL]


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    return Shelf(tmp_path, monkeypatch)


def test_an_unchanged_log_is_not_opened_whatever_it_gave(shelf):
    def read(record, log):
        if record["said"] == "broken":
            raise UnreadableLog("is broken")
        log.skip("odd")
        log.unread("exec")
        return as_written(record, log)

    shelf.upgrade(read)
    contents = ({"said": WORDS}, {"said": []}, {"said": "broken"}, {"no": "log"})
    logs = [shelf.write(f"{number}.jsonl", record) for number, record in enumerate(contents)]
    first, opened = shelf.take(*logs), shelf.opened
    assert (len(first.errors), len(first.passed_over), first.unread_calls) == (1, 2, {"exec": 2})
    assert shelf.take(*logs) == replace(first, runs={"0": "unchanged"})
    assert len(shelf.take(*logs, named=True).errors) == 3
    assert shelf.opened == opened


def test_the_reader_changes_with_a_plugins_source(tmp_path):
    from types import ModuleType

    from agentlint.runs.importing import reader_digest

    plugin = ModuleType("plugin")
    plugin.__file__ = str(tmp_path / "plugin.py")
    digests = []
    for source in (b"1", b"1", b"2"):
        (tmp_path / "plugin.py").write_bytes(source)
        digests.append(reader_digest({"plugin": plugin}))
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize("is_touched", [False, True])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda run: replace(run, steps=run.steps[2:]), WORDS[2:]),
        (lambda run: replace(run, steps=run.steps[:2]), WORDS[:2]),
        (lambda run: replace(run, steps=(Step("user", "ONE"), *run.steps[1:])), ["ONE", *WORDS[1:]]),
    ],
)
def test_a_new_reading_replaces_the_old_and_keeps_its_label(shelf, change, expected, is_touched):
    shelf.take(log := shelf.write("a.jsonl", {"said": WORDS}))
    shelf.label("a")
    shelf.upgrade(changed(change))
    if is_touched:
        os.utime(log, (1, 1))
    assert shelf.take(log).runs == {"a": "updated"}
    assert (shelf.said(), shelf.labelled()) == ({"a": expected}, ["a"])


def test_a_new_fact_is_stored_though_the_steps_are_the_same(shelf):
    shelf.take(log := shelf.write("a.jsonl", {"said": WORDS}))
    shelf.upgrade(as_written)
    assert shelf.take(log).runs == {"a": "unchanged"}
    shelf.upgrade(changed(lambda run: replace(run, scripted=True)))
    shelf.take(log)
    with shelf.store() as opened:
        assert opened.load("a").scripted


def test_a_log_that_has_moved_is_read_anew_but_a_shorter_copy_takes_nothing_away(shelf):
    shelf.take(log := shelf.write("a.jsonl", {"id": "s", "said": WORDS}))
    shelf.upgrade(changed(lambda run: replace(run, steps=run.steps[1:])))
    shelf.take(shelf.write("short.jsonl", {"id": "s", "said": WORDS[:3]}))
    assert shelf.said() == {"s": WORDS}
    shelf.take(log.rename(log.with_name("archived.jsonl")))
    assert shelf.said() == {"s": WORDS[1:]}


def test_a_run_under_a_new_id_leaves_no_twin_and_a_deleted_one_stays_away(shelf):
    logs = [shelf.write(f"{name}.jsonl", {"said": [name, *WORDS]}) for name in ("kept", "deleted")]
    shelf.take(*logs)
    shelf.label("kept")
    with shelf.store() as opened:
        opened.delete("deleted")
    shelf.upgrade(changed(lambda run: replace(run, id=f"session-{run.steps[0].text}")))
    shelf.take(*logs)
    assert list(shelf.said()) == shelf.labelled() == ["session-kept"]


def test_a_run_that_turns_out_to_be_a_sub_agents_joins_its_parent(shelf):
    logs = [shelf.write("parent.jsonl", {"said": ["go"]}), shelf.write("child.jsonl", {"said": ["look"]})]
    shelf.take(*logs)
    child = Run("parent", "toy", (Step("system", "look", thread="t"),))
    shelf.upgrade(lambda record, log: [child] if log.stem == "child" else as_written(record, log))
    shelf.take(*logs)
    assert shelf.said() == {"parent": ["go", "look"]}


def test_a_log_that_is_no_users_run_is_no_error_and_takes_its_old_run_along(shelf):
    shelf.take(log := shelf.write("review.jsonl", {"said": WORDS}))
    shelf.upgrade(lambda record, log: log.pass_over("an approval review") or [])
    report = shelf.take(log, named=True)
    assert (report.errors, report.passed_over, report.runs, shelf.said()) == ([], [], {}, {})


def test_labels_follow_their_conversations_when_a_record_is_no_longer_read(shelf):
    log = shelf.write("a.jsonl", *({"said": [word, word.upper()]} for word in WORDS[:3]))
    shelf.take(log)
    shelf.label("a-2")
    shelf.upgrade(lambda record, log: [] if record["said"][0] == "one" else as_written(record, log))
    shelf.take(log)
    said = shelf.said()
    assert sorted(said.values()) == [["three", "THREE"], ["two", "TWO"]]
    assert [said[run_id] for run_id in shelf.labelled()] == [["two", "TWO"]]


@pytest.mark.parametrize("is_upgraded_first", [False, True])
def test_a_file_that_is_used_again_loses_no_conversation(shelf, is_upgraded_first):
    shelf.take(shelf.write("last.jsonl", {"said": WORDS}))
    if is_upgraded_first:
        shelf.upgrade(as_written)
    shelf.take(log := shelf.write("last.jsonl", {"said": ["other", "work"]}))
    shelf.upgrade(changed(lambda run: replace(run, steps=run.steps[1:])))
    shelf.take(log)
    assert sorted(shelf.said().values()) == [WORDS, ["work"]]


def test_a_deleted_twin_stays_away_when_its_log_grows(shelf):
    shelf.take(shelf.write("a.jsonl", {"id": "s", "said": WORDS}))
    (twin,) = shelf.take(shelf.write("b.jsonl", {"id": "s", "said": ["other"]})).runs
    with shelf.store() as opened:
        opened.delete(twin)
    shelf.take(shelf.write("b.jsonl", {"id": "s", "said": ["other", "work"]}))
    assert shelf.said() == {"s": WORDS}


def test_one_session_from_two_sources_is_one_run(shelf):
    facts = {"id": "6513270e-269e-4d37-b2a7-4de452e6b438", "started": "2026-03-01T00:00:00Z"}
    shelf.take(shelf.write("team.jsonl", {**facts, "said": ["REDACTED", *WORDS[1:4]]}))
    shelf.take(shelf.write("local.jsonl", {**facts, "said": WORDS}))
    assert shelf.said() == {facts["id"]: WORDS}


def test_an_extract_is_opened_only_under_a_new_stamp(shelf):
    def extract(stamp, words):
        content = io.BytesIO(json.dumps({"said": words}).encode())
        return EmbeddedLog(shelf.folder / "db/s1", stamp, lambda: content, lambda run: replace(run, id="session"))

    for stamp, length, expected in (("1", 2, 2), ("1", 3, 2), ("2", 4, 4)):
        shelf.take(extract(stamp, WORDS[:length]))
        assert shelf.said() == {"session": WORDS[:expected]}


def test_a_new_redactor_reaches_every_column(shelf, monkeypatch):
    def hidden(text):
        return text.replace("quince", "[redacted]")

    def hidden_run(run):
        return replace(run, steps=tuple(replace(step, text=hidden(step.text)) for step in run.steps))

    shelf.take(shelf.write("a.jsonl", {"said": ["quince", "ok"]}))
    with shelf.store() as opened:
        opened.judge("a", "label", Outcome("success", "labelled in quince.csv"))
    monkeypatch.setattr(opening, "REDACTOR", "next")
    for name, value in (("redact", hidden), ("redact_run", hidden_run)):
        monkeypatch.setattr(run_store, name, value)
    with open_store(shelf.folder / "store", "read") as opened:
        assert opened.load("a").outcome == Outcome("success", "labelled in [redacted].csv")
    assert shelf.said() == {"a": ["[redacted]", "ok"]}
    assert b"quince" not in (shelf.folder / "store/runs.sqlite").read_bytes()
