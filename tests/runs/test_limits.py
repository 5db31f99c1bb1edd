import gzip
from unicodedata import normalize

import pytest

from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Outcome
from agentlint.runs.compression import zstd
from agentlint.runs.logs import logfile
from agentlint.runs.logs.logfile import MIB, TOO_LARGE, LogFile, UnreadableLog
from agentlint.runs.store import labels
from agentlint.runs.store.folder import make_private
from agentlint.runs.store.run_store import RunSummary


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(logfile, "LONG_RECORD_BYTES", MIB)
    monkeypatch.setattr(logfile, "MAX_EVENT_BYTES", MIB)
    monkeypatch.setattr(logfile, "MAX_RECORD_BYTES", 2 * MIB)

    def records(content, name="a.jsonl"):
        (tmp_path / name).write_bytes(content)
        log = LogFile(tmp_path / name)
        return list(log.records()), log.skipped

    return records


def test_a_line_past_the_limit_is_counted_and_the_rest_is_read(read):
    assert read(b'{"a": 1}\n' + b"{} " * 3 * MIB + b'\n{"a": 2}\n') == ([{"a": 1}, {"a": 2}], {TOO_LARGE: 1})


def test_a_whole_trajectory_may_be_longer_than_an_event(read):
    items = b'"steps": [%b1]}\n' % (b"1, " * (MIB // 2))
    records, skipped = read(b'{"a": 1}\n{' + items + b'{"schema_version": 1, ' + items)
    assert ([list(record) for record in records], skipped) == ([["a"], ["schema_version", "steps"]], {TOO_LARGE: 1})


@pytest.mark.parametrize("shape", [b"[%b{}]", b"[\n%b{}]"])
@pytest.mark.parametrize("item", [b"{},", b" {},\n"])
def test_a_document_past_the_limit_is_refused(read, shape, item):
    with pytest.raises(UnreadableLog, match="larger than the limit"):
        read(shape % (item * MIB))


@pytest.mark.parametrize(("suffix", "compress"), [(".GZ", gzip.compress), (".zst", zstd.compress)])
def test_a_log_that_expands_without_end_is_refused(read, suffix, compress):
    lines = compress((b'{"a": "%b"}\n' % (b"a" * 2**16)) * 24)
    assert len(read(lines, f"a.jsonl{suffix}")[0]) == 24
    with pytest.raises(UnreadableLog, match="expands past the limit"):
        read(lines * 20, f"a.jsonl{suffix}")


def test_blank_lines_at_the_top_hide_nothing(read):
    assert read(b"\n" * 100 + b'{"a": 1}\n{"a": 2}\n')[0] == [{"a": 1}, {"a": 2}]


def test_a_table_with_no_header_may_have_more_columns(tmp_path, monkeypatch):
    (table := tmp_path / "a.csv").write_text("결과\ra;성공\rb;FAIL;flaky, twice\r;;\r", "utf-8")
    assert labels.read_labels(table) == {"a": "success", "b": "failure"}
    monkeypatch.setattr(labels, "MAX_BYTES", 10)
    with pytest.raises(AgentlintError, match="larger than the limit"):
        labels.read_labels(table)


def test_a_log_is_found_by_its_name_as_people_type_it():
    source = normalize("NFD", "/logs/김민수 Run.JSONL")
    names = labels.RunNames([RunSummary("id", "", "", 1, Outcome(), "", source)])
    assert names.find("김민수 run") == names.find("logs\\김민수 Run.JSONL") == ["id"]


def test_the_store_is_hidden_again_after_a_crash_left_its_ignore_file_empty(tmp_path):
    (tmp_path / ".gitignore").touch()
    make_private(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "*\n"
