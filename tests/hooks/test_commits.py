"""What a commit is faulted for: by pre-commit, by `check --staged` in git's own hook, and after the commit."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

MANIFEST = Path(__file__).resolve().parents[2] / ".pre-commit-hooks.yaml"
FILES = {
    "AGENTS.md": (
        "Sessions are checked in `src/auth.py`.\n\nRun `make lint` first.\n\nRun `npm run build` last.\n\n"
        "Seed it with `bash tools/seed.sh`.\n\nSee the [guide](docs/guide.md).\n\n@docs/style.md\n"
    ),
    "web/CLAUDE.md": "Routes are in `src/gone.py` and `src/routes.py`.\n",  # the first is an old finding
    "Makefile": "lint:\ntest:\n",
    "package.json": '{"scripts": {"build": "x", "dev": "y"}}',
    "docs/style.md": "Port 81 is taken.\n",
    **{path: f"# {path}\n" for path in ("src/auth.py", "src/routes.py", "src/other.py", "tools/seed.sh")},
    "docs/guide.md": "Run `make nothing` first.\n",  # not guidance
}


def configure_pre_commit(project, **overrides):
    """Our manifest's hook, run from this environment."""
    if not shutil.which("pre-commit", path=project.environment["PATH"]):
        pytest.skip("pre-commit is not installed")
    hook = yaml.safe_load(MANIFEST.read_bytes())[0] | {"language": "system"} | overrides
    project.write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}))
    project.git("add", ".pre-commit-config.yaml")
    project.git("commit", "-qm", "configure", "--no-verify")


@pytest.fixture
def project(project):
    for path, text in FILES.items():
        project.write(path, text)
    project.commit()
    return project


@pytest.fixture(params=["pre-commit", "staged", "post-commit"])
def commit(request, project):
    """Commits, and gives each `PATH:LINE` that the hook faulted."""
    if request.param == "pre-commit":
        configure_pre_commit(project)
        project.call("pre-commit", "install")
    elif request.param == "staged":
        project.write(".git/hooks/pre-commit", "#!/bin/sh\nexec agentlint check --staged\n").chmod(0o755)
    else:
        project.run("hooks", "install", "git")

    def commit(*options):
        done = project.call("git", "commit", "-qm", "change", *options, status=None)
        faulted = re.findall(r"(?m)^(?:agentlint: )?(\S+\.md:\d+):", done.stderr.replace("\\", "/"))
        assert done.returncode == int(bool(faulted) and request.param != "post-commit"), done.stderr
        commit.said = done.stderr
        return faulted

    return commit


def test_each_kind_of_loss_is_faulted_where_it_is_cited(project, commit):
    project.git("mv", "src/auth.py", "src/sessions.py")
    project.git("rm", "-q", "tools/seed.sh", "docs/guide.md", "docs/style.md")
    project.write("Makefile", "test:\n")
    project.write("package.json", '{"scripts": {"dev": "y"}}')
    assert commit("-a") == [f"AGENTS.md:{line}" for line in (1, 3, 5, 7, 9, 11)]
    assert "src/sessions.py" in commit.said


def test_a_lost_target_alone_is_faulted(project, commit):
    project.write("Makefile", "test:\n")
    assert commit("Makefile") == ["AGENTS.md:3"]


def test_only_the_new_one_of_two_findings_on_a_line_is_faulted(project, commit):
    project.git("rm", "-q", "src/routes.py")
    assert commit() == ["web/CLAUDE.md:1"]
    assert "`src/routes.py` does not" in commit.said and "`src/gone.py` does not" not in commit.said


def test_a_citation_in_a_passage_that_could_be_archived_is_faulted(project, commit):
    names = ("auth", "routes", "other", "users", "models")
    for name in names:
        project.write(f"lib/{name}.py", f"# the {name} of the library\n")
    project.write("pkg/lib/users.py")  # a namesake, by which the listing still passes for true
    project.write("GEMINI.md", "## Structure\n\n" + "".join(f"- `lib/{name}.py` - {name.title()}\n" for name in names))
    project.git("add", "-A")
    project.git("commit", "-qm", "describe", "--no-verify")
    project.git("mv", "lib/users.py", "lib/people.py")
    before = json.loads(project.run("check", "GEMINI.md", "--format", "json", status=1).stdout)
    assert {finding["rule"] for finding in before["findings"]} >= {"missing-path"}
    assert commit() == ["GEMINI.md:6"]


def test_a_file_that_leaves_git_but_not_the_disk_is_faulted(project, commit):
    project.git("rm", "-q", "--cached", "src/auth.py")
    assert commit() == ["AGENTS.md:1"]


def test_a_correction_that_is_not_staged_does_not_count(project, commit):
    project.git("mv", "src/auth.py", "src/sessions.py")
    project.write("AGENTS.md", FILES["AGENTS.md"].replace("auth", "sessions"))
    assert commit() == ["AGENTS.md:1"]
    assert commit("-a") == []


def test_an_unrelated_commit_passes_whatever_else_is_wrong(project, commit):
    project.git("rm", "-q", "src/other.py")
    project.write("docs/guide.md", FILES["docs/guide.md"] + "More.\n")
    project.git("add", "-A")
    (project.root / "src/auth.py").unlink()
    project.write("new/AGENTS.md", "Run `make nothing` first.\n")
    assert commit() == []


def test_guidance_that_is_touched_answers_for_its_old_findings(project, commit):
    project.write("web/CLAUDE.md", FILES["web/CLAUDE.md"] + "\nPort 81 is taken.\n")
    project.write("docs/style.md", "Run `make nothing` first.\n")
    assert commit("-a") == ["docs/style.md:1", "web/CLAUDE.md:1"]


def test_a_merge_answers_for_what_neither_side_had(project, commit):
    project.git("checkout", "-qb", "side")
    project.write("api/AGENTS.md", "Run `make nothing` first.\n\nJobs are in `src/other.py`.\n")
    project.git("add", "-A")
    project.git("commit", "-qm", "side", "--no-verify")
    project.git("checkout", "-q", "main")
    project.git("rm", "-q", "src/other.py")
    assert commit() == []
    project.git("merge", "-q", "--no-commit", "side")
    assert commit() == ["api/AGENTS.md:3"]


def test_pre_commit_on_all_files_and_on_a_range(project):
    configure_pre_commit(project)
    said = project.call("pre-commit", "run", "--all-files", status=1).stdout
    assert f"web{os.sep}CLAUDE.md:1" in said and "guide.md" not in said
    project.git("rm", "-q", "src/auth.py")
    project.commit()
    said = project.call("pre-commit", "run", "--from-ref", "HEAD~", "--to-ref", "HEAD", status=1).stdout
    assert "AGENTS.md:1" in said and f"web{os.sep}CLAUDE.md:1" not in said


def test_pre_commits_own_exclusions_and_arguments_hold(project):
    configure_pre_commit(project, exclude="^web/", args=["--ignore", "missing-command"])
    project.write("web/CLAUDE.md", "\n" + FILES["web/CLAUDE.md"])
    project.write("Makefile", "test:\n")
    project.git("add", "-A")
    project.call("pre-commit", "run")


def test_the_first_commit_is_checked(project):
    project.git("checkout", "-q", "--orphan", "fresh")
    assert f"web{os.sep}CLAUDE.md:1" in project.run("check", "--staged", status=1).stdout
