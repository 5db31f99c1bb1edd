import json

import pytest


@pytest.fixture
def repository(project):
    project.write("AGENTS.md", "- Auth is in `src/auth.py`.\n- See [old](gone.md).\n- Run `npm run lint`.\n")
    project.write("web/AGENTS.md", "- Follow best practices.\n- Pages are static.\n")
    project.write("package.json", '{"scripts": {"lint": "x", "test": "y"}}')
    project.write("src/auth.py")
    project.write("src/app.py")
    project.commit()
    project.git("checkout", "-qb", "topic")
    return project


def found(project, revision="main"):
    report = json.loads(project.run("check", "--since", revision, "--format", "json", status=None).stdout)
    return [(finding["path"], finding["rule"]) for finding in report["findings"]]


def test_old_findings_in_untouched_files_are_left_out(repository):
    repository.write("src/app.py", "pass\n")
    (repository.root / "AGENTS.md").touch()
    assert "No guidance has changed" in repository.run("check", "--since", "main").stdout


def test_changed_and_new_files_are_reported_whole(repository):
    repository.write("web/AGENTS.md", "- Follow best practices.\n- Port 81 is taken.\n")
    repository.commit()
    repository.write("api/AGENTS.md", "See [this](nothing.md).\n")
    assert found(repository) == [("api/AGENTS.md", "broken-link"), ("web/AGENTS.md", "generic-advice")]


@pytest.mark.parametrize("commits", [True, False])
def test_what_a_change_made_stale_is_reported(repository, commits):
    (repository.root / "src/auth.py").unlink()
    repository.write("package.json", '{"scripts": {"test": "y"}}')
    if commits:
        repository.commit()
    assert found(repository) == [("AGENTS.md", "missing-path"), ("AGENTS.md", "missing-command")]


def test_what_the_other_branch_did_meanwhile_is_not_ours(repository):
    repository.git("checkout", "-q", "main")
    repository.write("web/AGENTS.md", "- Pages are static.\n")
    repository.commit()
    repository.git("checkout", "-q", "topic")
    assert found(repository) == []


@pytest.mark.parametrize("revision", ["mian", "--all", ""])
def test_an_unknown_revision_is_named(repository, revision):
    assert f"'{revision}' is no revision" in repository.run("check", f"--since={revision}", status=2).stderr
