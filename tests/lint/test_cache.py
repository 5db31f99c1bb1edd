"""After any change, a check with a warm cache must equal one without."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from platformdirs import user_cache_path

import agentlint
from agentlint.lint import api
from agentlint.lint.engine import cache, runner
from agentlint.lint.project import Project
from agentlint.lint.repo import listing
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import read_settings
from agentlint.plugin import hookimpl
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins

SHARED = "Invoices are numbered per tenant, and a number is never used twice, even after a refund.\n"
ROOT = """# Ledger

- Auth is in `src/auth.py`, reports in `src/reports.py`, and the client in `src/client.py`.
- Run `npm install`, `npm run docs` and `npm run lint`. The [manual](built/manual.md) is generated.
- Follow best practices.

@docs/more.md
"""
SKILL = "---\nname: {}\ndescription: Does a thing.\n---\nStep {}.\n"
CHANGES = {
    "edit": lambda p: p.write("AGENTS.md", ROOT + "\nSee [this](nothing.md).\n"),
    "edit of a file that another depends on": lambda p: p.write("AGENTS.md", ROOT + "\n" + SHARED),
    "edit of an import": lambda p: p.write("docs/more.md", "Back to @../AGENTS.md\n"),
    "colliding skill": lambda p: p.write(".claude/skills/s0/SKILL.md", SKILL.format("s1", "x")),
    "deleted path": lambda p: (p.root / "src/auth.py").unlink(missing_ok=True),
    "deleted import": lambda p: (p.root / "docs/more.md").unlink(missing_ok=True),
    "staged rename": lambda p: p.call("git", "mv", "src/reports.py", "src/statements.py", status=None),
    "added path": lambda p: p.write("src/client.py"),
    "added namesake": lambda p: p.write("lib/src/client.py"),
    "added template": lambda p: p.write("src/client.py.in"),
    "added lockfile": lambda p: p.write("pnpm-lock.yaml"),
    "added manifest": lambda p: p.write("web/package.json", '{"scripts": {"docs": "y"}}'),
    "added match for a glob": lambda p: p.write("web/a.vue"),
    "manifest": lambda p: p.write("package.json", '{"scripts": {"test": "y"}}'),
    "ignore rule": lambda p: p.write(".git/info/exclude", "client.py\n"),
    "settings": lambda p: p.write("agentlint.toml", 'ignore = ["generic-advice"]\n'),
    "an agent's settings": lambda p: p.write(".codex/config.toml", "project_doc_max_bytes = 100\n"),
    "a sign of an agent": lambda p: p.write(".opencode/notes.txt"),
    "kept passage": lambda p: (p.run("archive"), p.run("restore", "--all", "--keep")),
    "unreadable file": lambda p: p.write("api/AGENTS.md", b"\xff"),
}


@pytest.fixture
def large(project, at_home, monkeypatch, request):
    """It guesses the untracked files, and goes the other way too whenever that is wrong."""
    if getattr(request, "param", "") != "git first":
        monkeypatch.setattr(runner, "MANY_PATHS", 0)
        monkeypatch.setattr(listing, "SMALL_INDEX", 0)
    project.write("AGENTS.md", ROOT)
    project.write("api/AGENTS.md", SHARED)
    project.write("docs/more.md", "More.\n")
    project.write("package.json", '{"scripts": {"lint": "x", "test": "y"}}')
    project.write("agentlint.toml")
    project.write(".claude/rules/web.md", "---\npaths: web/*.vue\n---\nUse the store.\n")
    project.write("src/auth.py", "auth\n")
    project.write("src/reports.py", "reports\n")
    for number in range(runner.FEW_FILES):
        project.write(f".claude/skills/s{number}/SKILL.md", SKILL.format(f"s{number}", number))
    project.commit()
    return project


@pytest.fixture
def checked(monkeypatch):
    """The paths that had to be checked."""
    paths, check_file = [], cache.check_file
    monkeypatch.setattr(cache, "check_file", lambda linter, file: paths.append(file.path) or check_file(linter, file))
    return paths


def check(project, plugins=None, **options):
    repository = Repository(project.root)
    report = runner.check_repository(Project(repository, read_settings(repository), plugins or Plugins()), **options)
    return report.as_json(), report.findings, [file.passages for file in report.files.values()]


def plainly(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runner, "FEW_FILES", 10**9)
        patch.setattr(runner, "MANY_PATHS", 10**9)
        return check(project)


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_is_noticed(large, monkeypatch, change):
    before = check(large)
    CHANGES[change](large)
    assert check(large) == plainly(large, monkeypatch) != before


@pytest.mark.parametrize(("large", "seed"), [("git first", 0), ("guessing", 1)], indirect=["large"])
def test_changes_and_commits_in_any_order(large, monkeypatch, seed):
    random = Random(seed)
    for change in random.sample(sorted(CHANGES.keys() - {"kept passage"}), 10):
        CHANGES[change](large)
        assert check(large) == plainly(large, monkeypatch), change
        if random.random() < 0.5:
            large.git("add", "-A")
            large.git("commit", "-qm", change, "--allow-empty")
            assert check(large) == plainly(large, monkeypatch), change


@pytest.mark.skipif(sys.platform != "linux", reason="`check` forks workers only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_second_process_notices_changes_and_nothing_else(large, checked, monkeypatch):
    monkeypatch.setattr(runner, "cores", lambda: 2)
    before = check(large)
    checked.clear()
    assert check(large, may_fork=True) == before and checked == []
    for change in ("manifest", "added path", "staged rename"):
        CHANGES[change](large)
        after = check(large, may_fork=True)
        assert after == plainly(large, monkeypatch) != before, change
        before = after


def test_an_edit_of_an_agents_settings_is_noticed_and_their_text_is_not_kept(large, monkeypatch):
    large.write(".codex/config.toml", 'project_doc_max_bytes = 9000\nword = "open sesame"\n')
    before = check(large)
    assert b"open sesame" not in cache._file_for(Repository(large.root).root).read_bytes()
    large.write(".codex/config.toml", "project_doc_max_bytes = 90\n")
    after = check(large)
    assert after == plainly(large, monkeypatch) and after[1] != before[1]


def test_what_a_skill_depends_on_is_not_stored_for_each_skill(large):
    check(large)
    stored = cache.read_stored(Repository(large.root).root)
    assert max(len(reads) for reads, _ in stored.entries.values()) < runner.FEW_FILES / 3


def test_history_alone_can_change_a_finding(large, monkeypatch):
    large.git("mv", "src/reports.py", "src/statements.py")
    large.commit()
    before = check(large)
    large.git("checkout", "-q", "--orphan", "fresh")
    large.commit()
    assert check(large) == plainly(large, monkeypatch) != before


def test_only_what_an_edit_touches_is_checked_again(large, checked):
    check(large)
    checked.clear()
    large.write("api/AGENTS.md", SHARED + "More.\n")
    check(large)
    assert checked == ["api/AGENTS.md"]


def test_a_cached_file_is_not_parsed(large):
    check(large)
    repository = Repository(large.root)
    report = runner.check_repository(Project(repository, read_settings(repository), Plugins()))
    assert "passages" not in vars(report.files["api/AGENTS.md"])


def test_a_path_that_no_rule_asked_about_voids_nothing(large, checked, monkeypatch):
    check(large)
    checked.clear()
    large.write("lib/unheard_of.py")
    assert check(large) == plainly(large, monkeypatch)
    assert checked == []


def test_an_unreadable_file_that_is_no_longer_imported_is_not_reported(large):
    pictures = [f"p{number}.png" for number in range(30)]  # so that no order of reading passes by luck
    for picture in pictures:
        large.write(picture, b"\xff")
    large.write("AGENTS.md", "".join(f"@{picture}\n" for picture in pictures))
    assert sum(finding.rule == "unreadable-file" for finding in check(large)[1]) == len(pictures)
    large.write("AGENTS.md", ROOT)
    assert "unreadable-file" not in {finding.rule for finding in check(large)[1]}


def test_a_slim_with_nothing_to_do_spares_the_next_one_and_a_check(large, checked):
    large.write("AGENTS.md", SHARED)
    assert api.slim(large.root) == []
    assert len(checked) > runner.FEW_FILES
    checked.clear()
    assert api.slim(large.root) == []
    check(large)
    assert checked == []
    large.write("api/AGENTS.md", f"{SHARED}\nFollow best practices.\n")
    assert len(api.slim(large.root)) == 1


def test_a_named_file_is_checked_against_untracked_files_that_were_not_guessed(large):
    named = [str(large.root / "AGENTS.md")]
    assert any("client.py" in finding.message for finding in check(large, paths=named)[1])
    large.write("src/client.py")
    assert not any("client.py" in finding.message for finding in check(large, paths=named)[1])


def test_archive_says_the_same_after_a_check(large):
    large.write("docs/more.md", "See @logo.png\n")
    large.write("docs/logo.png", b"\xff")
    before = large.run("archive", "--dry-run")
    check(large)
    after = large.run("archive", "--dry-run")
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)
    assert "Follow best practices" in after.stdout


@pytest.mark.parametrize("spoilt", [".git/index", ".agentlint/archive/kept.txt"])
def test_an_error_leaves_no_git_running(project, monkeypatch, spoilt):
    project.write("AGENTS.md", ROOT)
    project.commit()
    project.write(spoilt, b"\xff")
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    monkeypatch.setattr(runner, "MANY_PATHS", 0)
    monkeypatch.setattr(listing, "SMALL_INDEX", 0)
    with pytest.raises(AgentlintError, match=spoilt):
        check(project, use_cache=False)
    assert [process.returncode is not None for process in started] == [True, True]


def test_rules_ask_about_paths_only_through_noted_questions():
    lint = Path(cache.__file__).parents[1]
    files = [file for folder in ("rules", "detector", "prose") for file in (lint / folder).glob("*.py")]
    files += [lint / "repo/history.py", lint / "repo/manifests.py"]
    uses = [
        (f.name, use)
        for f in files
        for use in re.findall(r"repository\.(files|folders|index|listed)\b", f.read_text("utf-8"))
    ]
    assert uses == [("not_loaded.py", "listed")]  # in a rule for the whole repository, which is never cached


def test_another_version_or_a_damaged_cache_is_not_used(large, checked, monkeypatch):
    expected = check(large)
    everything = len(checked)
    (file,) = (user_cache_path("agentlint") / "check").iterdir()
    file.write_bytes(file.read_bytes().replace(b"does not exist", b"does yet exist"))
    assert check(large) == expected
    monkeypatch.setattr(cache.sys, "version", "another")
    assert check(large) == expected
    assert len(checked) == 3 * everything


def test_an_edit_in_any_folder_of_the_linter_voids_the_cache(project, at_home, checked, monkeypatch, tmp_path):
    for number in range(runner.FEW_FILES):
        project.write(f"part{number}/AGENTS.md", SHARED)
    for layer in ("lint", "runs", "plugin", "base"):
        source = Path(agentlint.__path__[0], layer)
        shutil.copytree(source, tmp_path / "code" / layer, ignore=shutil.ignore_patterns("__pycache__"))
    check(project)  # imports what is needed, before the package is pointed at the copy
    monkeypatch.setattr(agentlint, "__path__", [str(tmp_path / "code")])
    check(project)
    edited = ("lint/prose/glossary.txt", "runs/privacy/secrets/__init__.py", "plugin/errors.py", "base/git.py")
    for file in (tmp_path / "code" / name for name in edited):
        checked.clear()
        check(project)
        assert checked == []
        file.write_bytes(file.read_bytes() + b"\n")
        check(project)
        assert len(checked) == runner.FEW_FILES, file


def test_a_new_plugin_is_heard(large):
    class Plugin:
        @hookimpl
        def agentlint_rules(self):
            return {"links-again": "agentlint.lint.rules.references:broken_link"}

    check(large)
    plugins = Plugins()
    plugins.manager.register(Plugin())
    assert "links-again" in {finding.rule for finding in check(large, plugins)[1]}


def test_workers_find_what_one_process_does(large, monkeypatch):
    for number in range(8):
        large.write(f"part{number}/AGENTS.md", f"# Part\n\n{SHARED * 1000}\nSee [this](gone{number}.md).\n")
    first, again = (json.loads(large.run("check", "--format", "json", status=1).stdout) for _ in range(2))
    assert first == again == plainly(large, monkeypatch)[0]
    assert large.git("status", "--porcelain", "--ignored").count("\n") == 8
    assert os.listdir(user_cache_path("agentlint") / "check")
