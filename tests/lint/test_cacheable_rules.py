"""Rules from an outside package, with the real program on a repository that is large enough for the cache."""

import json
import sys

import pytest

from agentlint.base.processes import usable_cores
from agentlint.lint.engine.runner import FEW_FILES
from agentlint.lint.engine.workers import CHARACTERS_PER_WORKER

ENTRY = """
from agentlint.plugin import hookimpl

@hookimpl
def agentlint_rules():
    return {"old-host": "house.rules.hosts:old_host"}
"""
RULE = """
import os
from pathlib import Path

from agentlint.lint.rule import archiving_rule, repository_rule, rule
from agentlint.plugin.guidance import Finding

@rule(cacheable=True)
def old_host(file, guidance):
    import house_words

    with open(os.environ["CALLS"], "a") as calls:
        print(os.getpid(), file=calls)
    if "ci-old" in file.text:
        host = guidance.repository.text_of("host.txt")
        data = Path(__file__).with_name("data.txt").read_text()
        yield Finding(1, 1, f"Gone: {host} {data} {house_words.WORD}", "")

@repository_rule
def whole(guidance):
    yield Finding(1, 1, guidance.repository.read_text("host.txt"), "", path="part0/AGENTS.md")
"""


class House:
    """A package that is installed as `pip install -e` does it: its record is in one folder, its source in another."""

    def __init__(self, project):
        self.project, self.source, self.calls = project, project.home / "source", project.home / "calls"
        files = {
            "site/house-1.dist-info/METADATA": "Name: house\nVersion: 1\n",
            "site/house-1.dist-info/entry_points.txt": "[agentlint]\nhouse = house\n",
            "site/sitecustomize.py": f"import sys\nsys.path.append({str(self.source)!r})\n",
            "source/house/__init__.py": ENTRY,
            "source/house/rules/__init__.py": "",
            "source/house/rules/hosts.py": RULE,
            "source/house/rules/data.txt": "datum",
            "source/house_words.py": "WORD = 'word'\n",
        }
        for path, text in files.items():
            project.write(project.home / path, text)
        project.environment |= {"PYTHONPATH": str(project.home / "site"), "CALLS": str(self.calls)}

    def edit(self, path, old, new):
        file = self.source / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def check(self):
        """The messages, and the id of the process in which each call of the rule was made."""
        self.calls.write_text("")
        report = json.loads(self.project.run("check", "--format", "json", status=1).stdout)
        return [finding["message"] for finding in report["findings"]], self.calls.read_text().split()


@pytest.fixture
def house(project):
    for number in range(FEW_FILES):
        project.write(f"part{number}/AGENTS.md", f"Use port {number}.\n")
    project.write("part0/AGENTS.md", "Builds run on ci-old.\n\nUse port 80.\n")
    project.write("host.txt", "ci")
    project.commit()
    return House(project)


def test_a_warm_check_calls_the_rule_only_for_what_changed(house, project):
    messages, calls = house.check()
    assert (messages, len(calls)) == (["Gone: ci datum word"], FEW_FILES)
    assert house.check() == (messages, [])
    project.write("part1/AGENTS.md", "So does this, on ci-old.\n")
    messages, calls = house.check()
    assert (len(messages), len(calls)) == (2, 1)
    project.write("host.txt", "builder")
    assert house.check()[0] == ["Gone: builder datum word"] * 2


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("house/rules/hosts.py", "Gone", "Retired", "Retired: ci datum word"),
        ("house/rules/data.txt", "datum", "fact", "Gone: ci fact word"),
        ("house_words.py", "word", "term!", "Gone: ci datum term!"),
    ],
    ids=["its source", "its data", "a module that it imports when it runs"],
)
def test_an_edit_of_the_rule_voids_the_cache(house, path, old, new, message):
    house.check()
    house.edit(path, old, new)
    messages, calls = house.check()
    assert (messages, len(calls)) == ([message], FEW_FILES)
    assert house.check() == ([message], [])


def test_the_findings_of_a_rule_go_and_come_with_it(house, project):
    house.check()
    site = project.environment.pop("PYTHONPATH")
    assert "Gone" not in project.run("check").stdout
    project.environment["PYTHONPATH"] = site
    assert house.check()[0] == ["Gone: ci datum word"]


@pytest.mark.parametrize("decorator", ["@rule", "@rule()", "@archiving_rule"])
def test_a_rule_that_makes_no_promise_is_always_called(house, project, decorator):
    house.edit("house/rules/hosts.py", "@rule(cacheable=True)", decorator)
    for _ in range(2):
        project.run("check", status=None)
    assert len(house.calls.read_text().split()) == 2 * FEW_FILES


def test_a_rule_for_the_repository_runs_each_time_and_leaves_the_cache_on(house):
    house.edit("house/__init__.py", "return {", 'return {"whole": "house.rules.hosts:whole", ')
    house.check()
    assert house.check() == (["Gone: ci datum word", "ci"], [])


def test_archive_uses_the_cache_of_an_archiving_rule(house, project):
    house.edit("house/rules/hosts.py", "@rule(", "@archiving_rule(")
    house.edit("house/rules/hosts.py", '", "")', '", "", removal="certain")')
    house.check()
    house.calls.write_text("")
    project.run("archive")
    assert project.read("part0/AGENTS.md") == "Use port 80.\n"
    assert len(house.calls.read_text().split()) == 2  # for that file, before the cut and after it


def test_a_failure_is_reported_each_time(house, project):
    house.edit("house_words.py", "WORD", "OTHER_NAME")
    for _ in range(2):
        assert "rule 'old-host' failed on part0/AGENTS.md" in project.run("check", status=2).stderr


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ("yield Finding('1', 1,", "Finding.line is not"),
        ("yield (1, 1,", "is not a Finding"),
        ("raise SystemExit(", "Exit"),
    ],
)
def test_a_rule_that_yields_nonsense_or_exits_is_named(house, project, wrong, said):
    house.edit("house/rules/hosts.py", 'yield Finding(1, 1, f"', f'{wrong} f"')
    errors = project.run("check", status=2).stderr
    assert "plugin 'house': rule 'old-host'" in errors and "on part0/AGENTS.md" in errors and said in errors


def test_a_finding_that_cannot_be_stored_is_still_reported(house):
    house.edit("house/rules/hosts.py", 'f"Gone', 'type("Text", (str,), {})("Odd") or f"Gone')
    assert house.check()[0] == house.check()[0] == ["Odd"]


@pytest.mark.skipif(sys.platform != "linux" or usable_cores() < 2, reason="`check` forks on Linux, with several cores")
def test_workers_run_the_rule_and_tell_what_it_imported(house, project):
    for number in range(1, FEW_FILES):
        project.write(f"part{number}/AGENTS.md", "Use port 81. " * (CHARACTERS_PER_WORKER // 25))
    messages, calls = house.check()
    assert len(set(calls)) > 1
    assert house.check() == (messages, [])
    house.edit("house_words.py", "word", "term!")
    assert "Gone: ci datum term!" in house.check()[0]
