"""The archive, kept list, baseline and ledger that the last release wrote."""

import json

PERSONA = "You are a world-class senior software engineer"
CORRECTION = "- Use Decimal for money, not float.\n"


def test_the_archive_lists_every_entry(released, saved):
    expected = json.loads(saved("shown/entries.json"))["archived"]
    listed = json.loads(released.run("restore", "--format", "json").stdout)["archived"]
    by_id = {entry["id"]: entry for entry in listed}
    assert len(by_id) == len(expected) == 6
    assert [{name: by_id[entry["id"]][name] for name in entry} for entry in expected] == expected


def test_undoing_gives_the_original_bytes(released, saved):
    released.run("regenerate", "--remove")
    released.run("restore", "--all")
    assert released.read("CLAUDE.md") == saved("before/CLAUDE.md").decode()


def test_a_kept_passage_stays_kept(released):
    released.run("archive")
    assert PERSONA in released.read("CLAUDE.md")
    released.run("archive", "--include-restored")
    assert PERSONA not in released.read("CLAUDE.md")


def test_the_baseline_still_accepts_its_finding(released):
    def rules(*flags):
        output = released.run("check", "--format", "json", *flags, status=None).stdout
        return [finding["rule"] for finding in json.loads(output)["findings"]]

    assert "shouting" in rules("--no-baseline")
    assert "shouting" not in rules()


def test_learned_lines_stay_with_the_store_and_without(released):
    before = released.read("CLAUDE.md")
    assert CORRECTION in before
    for _ in ("with the store", "as in a teammate's clone"):
        result = json.loads(released.run("regenerate", "--format", "json").stdout)
        assert not result["hand_edits"], "the ledger no longer knows a line for its own"
        assert set(before.splitlines()) <= set(released.read("CLAUDE.md").splitlines())
        (released.root / ".agentlint/runs/runs.sqlite").unlink(missing_ok=True)
