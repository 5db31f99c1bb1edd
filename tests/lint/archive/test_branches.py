"""Branches that archive, restore or write a baseline come together with no conflict, and with no git settings."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

import pytest

from agentlint.lint import api
from agentlint.lint.archive import record
from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.operations import archive, list_archived
from agentlint.lint.editing.writer import Writer
from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.repository import Repository

TEXT = "# Shop\n\n## One\n\n- ant\n- bee\n- cat\n- dog\n\n## Two\n\neel\n\n## Three\n\n1. fox\n2. gnu\n3. hen\n\nibis\n"
WAYS = {
    "merge": ["merge", "--no-edit", "one"],
    "rebase": ["rebase", "one"],
    "cherry-pick": ["cherry-pick", "main..one"],
    "squash": ["merge", "--squash", "one"],
}


@pytest.fixture(autouse=True)
def a_day_between_commands(monkeypatch):
    days = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(day) for day in count())
    monkeypatch.setattr(record, "datetime", SimpleNamespace(now=lambda _: next(days)))


def take(project, words):
    file, repository = parse("AGENTS.md", "instructions", project.read("AGENTS.md")), Repository(project.root)
    made = cut(file, [passage.position for passage in file.passages if passage.text in words.split()])
    assert archive(Writer(repository), made, {}, record.read_records(repository)[0])


def archive_on_branches(project, one, two):
    project.write("AGENTS.md", TEXT)
    project.commit()
    for branch, steps in (("one", one), ("two", two)):
        project.git("checkout", "-qb", branch, "main")
        for words in steps:
            take(project, words)
            project.commit(branch)


def entries(project):
    return [item.entry for item in list_archived(record.read_records(Repository(project.root))[0])]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("one", "two"),
    [
        (["bee"], ["bee"]),
        (["ant eel"], ["eel gnu"]),
        (["ant"], ["cat ibis"]),
        (["fox", "ant"], ["eel", "ant"]),
    ],
)
def test_the_original_comes_back_once(project, one, two, way):
    archive_on_branches(project, one, two)
    project.git(*WAYS[way])
    api.restore(project.root)
    assert project.read("AGENTS.md") == TEXT
    assert not list(project.root.glob(".agentlint/archive/*.json"))


@pytest.mark.parametrize("side", ["ours", "theirs"])
@pytest.mark.parametrize("intro", ["", "Written after the merge.\n\n"])
@pytest.mark.parametrize(("one", "two"), [("ant bee", "bee cat"), ("ant bee cat dog", "bee"), ("fox gnu hen", "fox")])
def test_also_when_the_guidance_itself_was_in_conflict(project, one, two, side, intro):
    archive_on_branches(project, [one], [two])
    project.git("merge", "--no-edit", f"-X{side}", "one")
    project.write("AGENTS.md", intro + project.read("AGENTS.md"))
    api.restore(project.root)
    assert project.read("AGENTS.md") == intro + TEXT


def test_a_passage_from_both_branches_has_one_id(project):
    archive_on_branches(project, ["bee"], ["bee ibis"])
    project.git(*WAYS["merge"])
    bee, ibis = json.loads(project.run("restore", "--format", "json").stdout)["archived"]
    api.restore(project.root, bee["id"])
    assert project.read("AGENTS.md") == TEXT.removesuffix("\nibis\n")
    assert [entry.id for entry in entries(project)] == [ibis["id"]]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("others", [slice(1, 2), slice(0, 2)])
def test_branches_that_restore_from_one_record(project, way, others):
    project.write("AGENTS.md", TEXT)
    take(project, "ant ibis")
    project.commit()
    ids = [entry.id for entry in entries(project)]
    for branch, chosen in (("one", ids[:1]), ("two", ids[others])):
        project.git("checkout", "-qb", branch, "main")
        api.restore(project.root, *chosen)
        project.commit(branch)
    project.git(*WAYS[way])
    assert project.read("AGENTS.md") == TEXT and entries(project) == []
    assert all(word in project.read(".agentlint/archive/kept.txt") for word in ("ant", "ibis"))


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_baselines_from_two_branches(project, style):
    project.git("commit", "-qm", "start", "--allow-empty")
    for branch in ("one", "two"):
        project.git("checkout", "-qb", branch, "main")
        project.write(f"{branch}/AGENTS.md", "# A\n\n- Write clean code.\n")
        assert "Accepted 1 finding in .agentlint/baseline.json" in project.run("check", "--write-baseline").stdout
        project.commit(branch)
    project.git("-c", f"merge.conflictStyle={style}", *WAYS["merge"])
    report = api.check(project.root)
    assert (report.findings, report.baselined) == ([], 2)


@pytest.mark.parametrize(("ours", "theirs"), [("one", "two"), ("two", "one")])
def test_a_baseline_of_version_1_is_merged_with_one_of_today(project, ours, theirs):
    """Git knows of no union on the branch that has version 1, and leaves conflict markers there."""
    project.git("commit", "-qm", "start", "--allow-empty")
    for branch in ("one", "two"):
        project.git("checkout", "-qb", branch, "main")
        project.write(f"{branch}/AGENTS.md", "# A\n\n- Write clean code.\n")
        project.run("check", "--write-baseline")
        if branch == "one":
            (path, key, _), _ = json.loads(project.read(".agentlint/baseline.json"))["accepted"]
            project.write(
                ".agentlint/baseline.json", json.dumps({"version": 1, "files": {path: [key]}}, indent=2) + "\n"
            )
            (project.root / ".agentlint/.gitattributes").unlink()
        project.commit(branch)
    project.git("checkout", "-q", ours)
    project.call("git", "merge", "--no-edit", theirs, status=None)
    assert '"files"' in project.read(".agentlint/baseline.json")
    report = api.check(project.root)
    assert (report.findings, report.baselined) == ([], 2)
