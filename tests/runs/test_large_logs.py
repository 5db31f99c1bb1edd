"""What keeps a large log out of memory must not change what is read."""

import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs import steps as spilling
from agentlint.runs.compression import zstd
from agentlint.runs.logs.logfile import MAX_STRING_BYTES, MIB, LogFile, shortened
from agentlint.runs.steps import StepList, collect
from agentlint.runs.store.opening import open_store

HEAVY = Observation("output " * 200, 1, True)


def step(number):
    return Step("agent", f"step {number}", Action("bash", {"command": "ls"}, "ls", "/work", ("a.py",)))


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.sampled_from(["append", "append", "append", "answer", "pop"]), st.integers(0, 99)), min_size=40
    )
)
def test_a_step_list_behaves_as_a_list(operations):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spilling, "CHUNK_BYTES", 1200)
        ours, plain = StepList(), []
        for operation, number in operations:
            if operation == "append" or not plain:
                ours.append(step(number))
                plain.append(step(number))
            elif operation == "pop":
                assert ours.pop() == plain.pop()
            else:
                ours[number % len(plain)] = plain[number % len(plain)] = Step("agent", str(number), None, HEAVY)
        assert list(ours) == plain == list(pickle.loads(pickle.dumps(ours)))
        assert list(reversed(ours[2:][:-1])) == plain[2:-1][::-1]
        assert sum(length for length, _ in ours.packed_chunks()) == len(plain)


def test_a_run_that_spills_is_stored_and_loaded_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(spilling, "CHUNK_BYTES", 2000)
    main, part = [step(number) for number in range(200)], (Step("agent", "looked", thread="t"),)
    assert isinstance(collect(main), StepList) and isinstance(collect(part), tuple)
    with open_store(tmp_path) as store:
        assert [store.save(Run("a", "toy", collect(main)))[1] for _ in range(2)] == ["new", "unchanged"]
        store.save(Run("a", "toy", part))
        loaded = store.load("a")
    assert list(loaded.steps) == [*main, *part]


@pytest.mark.parametrize("filler", ["word ", "QUJD", "한", "😀", "\\", '"', "a\n", '\\"x\\'])
@pytest.mark.parametrize("is_ascii", [True, False])
@pytest.mark.parametrize("piece", [4099, MIB])
def test_a_long_string_keeps_its_ends_and_its_neighbours(filler, is_ascii, piece):
    long = f"start {filler * (MIB // len(filler))} end"
    text = json.dumps({"before": 'a"\\', "long": [long, long], "after": 1}, ensure_ascii=is_ascii).encode()
    short = b"".join(shortened(text[at : at + piece] for at in range(0, len(text), piece)))
    record = json.loads(short)
    assert (record["before"], record["after"]) == ('a"\\', 1)
    assert len(short) < 2 * MAX_STRING_BYTES + 100
    for value in record["long"]:
        head, _, tail = value.partition(" bytes clipped] ")
        assert long.startswith(head.rpartition(" [")[0]) and long.endswith(tail)
        assert filler == "\\" or (head.startswith("start") and tail.endswith("end"))


def test_arguments_that_are_json_in_a_string_still_parse(tmp_path):
    arguments = json.dumps({"content": 'say "hi"\n\\' * MIB, "path": "a.py"})
    (tmp_path / "a.jsonl").write_bytes(f'{json.dumps({"arguments": arguments})}\n{{"next": 1}}\n'.encode())
    call, following = LogFile(tmp_path / "a.jsonl").records()
    assert json.loads(call["arguments"])["path"] == "a.py" and len(call["arguments"]) < MIB
    assert following == {"next": 1}


def test_a_long_string_that_is_cut_off_is_malformed(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"a": 1}\n{"b": "' + b"x" * 5 * MIB + b'\n{"c": 3}\n')
    log = LogFile(tmp_path / "a.jsonl")
    assert (list(log.records()), log.skipped) == ([{"a": 1}, {"c": 3}], {"malformed": 1})


def test_a_log_compressed_with_the_widest_window_is_read(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    (tmp_path / "a.jsonl.zst").write_bytes(packer.compress(b'{"a": 1}\n') + packer.flush())
    assert list(LogFile(tmp_path / "a.jsonl.zst").records()) == [{"a": 1}]


def test_numbers_beyond_the_usual_range_cost_no_record(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"a": 1e999, "b": 1}\n{"a": -1e999, "b": 1%b}\n' % (b"0" * 400))
    assert [record["a"] for record in LogFile(tmp_path / "a.jsonl").records()] == [None, None]
