import os
import sys
from pathlib import Path

import pytest

from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Run, Step
from agentlint.regenerate import tracing
from agentlint.runs import importing, steps
from agentlint.runs.importers import claude_code
from agentlint.runs.importing import ImportJob
from agentlint.runs.privacy.redact import redact_run
from agentlint.runs.store.opening import open_store
from agentlint.runs.workers import Workers
from tests.runs.logs import sh, write_sessions


@pytest.fixture(params=["spawned", "as the system allows"])
def workers(request, monkeypatch):
    if request.param == "spawned":
        monkeypatch.setattr("agentlint.runs.workers.can_fork", lambda: False)
    pool = Workers(2)
    yield pool
    pool.close()


def test_workers_are_other_processes_that_import_nothing_from_the_working_folder(workers, tmp_path, monkeypatch):
    (tmp_path / "multiprocessing.py").write_text("raise SystemExit(1)")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    assert workers.start(os.getpid)() not in (None, os.getpid())


def test_what_a_worker_cannot_do_is_done_here(workers):
    assert list(workers.map(lambda number: number + 1, range(9))) == list(range(1, 10))  # a lambda cannot be sent
    assert workers.start(os._exit, 1)() is None
    assert list(workers.map(abs, [-1, -2])) == [1, 2]


def test_chunks_are_redacted_as_one_run(workers, monkeypatch):
    monkeypatch.setattr(steps, "CHUNK_BYTES", 1)
    monkeypatch.setattr("agentlint.runs.privacy.redact.FEW_CHUNKS", 0)
    said = [
        "It was otter7741 before.",
        "What is the password?",
        "otter7741",
        "DB_PASSWORD=heron5520",
        "heron5520 it is",
    ]
    run = Run("r", "codex", steps.StepList(Step("user", text) for text in said))
    shared = [step.text for step in redact_run(run, workers).steps]
    assert shared == [step.text for step in redact_run(run).steps]
    assert sum("[redacted]" in text for text in shared) == 4


def test_workers_import_what_one_process_does(tmp_path, monkeypatch):
    logs = write_sessions(tmp_path / "logs", lambda number: [sh(f"DB_PASSWORD=heron552{number} make")], 5)
    (logs / "other.jsonl").write_text("no log\n")
    paths = sorted(logs.rglob("*.jsonl"))
    monkeypatch.setattr(importing, "WORTH_WORKERS", 0)
    opened, open_log = [], importing.LogFile
    monkeypatch.setattr(importing, "LogFile", lambda path: opened.append(path.name) or open_log(path))

    def imported(folder: Path, workers: int):
        with open_store(folder) as store:
            job = ImportJob(store, {"claude-code": claude_code}, folder, revive=True)
            job.read(paths, set(), workers)
            return job.report, list(store.runs())

    report, runs = imported(tmp_path / "shared", 2)
    assert opened == ["other.jsonl"]
    assert len(runs) == 5 and "heron" not in repr(runs)
    assert (report, runs) == imported(tmp_path / "alone", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only forks trace")
def test_workers_trace_what_one_process_does(tmp_path, monkeypatch):
    work = [sh("pytest", "No module named 'app'", 2), sh("uv run pytest", "1 passed")]
    logs = write_sessions(tmp_path / "logs", lambda number: work * (1 if number == 1 else 25), 3)
    monkeypatch.setattr("threading.active_count", lambda: 1)  # earlier tests leave idle ones
    here, trace_of = [], tracing.trace_of
    monkeypatch.setattr(tracing, "trace_of", lambda run, place: here.append(len(run.steps)) or trace_of(run, place))
    with open_store(tmp_path / "store") as store:
        ImportJob(store, {"claude-code": claude_code}, tmp_path, revive=True).read(logs.rglob("*.jsonl"), set())
        shared = list(tracing.traced(store.runs(packed=True), Repository(tmp_path), 2))
        assert len(here) == 1  # the short one
        assert shared == list(tracing.traced(store.runs(), Repository(tmp_path), 0))
    assert sorted(len(one.trace.attempts) for one in shared) == [2, 50, 50]
