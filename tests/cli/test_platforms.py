"""What goes wrong on Windows or macOS and not on Linux. Each runs wherever it can."""

import json
import os
import shutil
import sys
import threading
import unicodedata

import pytest

from agentlint.lint.editing.writer import Writer
from agentlint.lint.repo.repository import Repository
from tests.conftest import PROGRAM
from tests.platforms import IS_WINDOWS

LEAN = "Port 81 is taken.\n"
BLOATED = LEAN + "\nWrite clean code.\n"
MANY_SCRIPTS = "Café → 테스트 🚀 runs on port 81."

only_on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="only Windows does this")


def checked_files(project, *paths, **options):
    return json.loads(project.run("check", "--format", "json", *paths, status=1, **options).stdout)["files"]


def test_pipes_carry_utf8_whatever_the_code_page(project):
    if not IS_WINDOWS:
        project.environment["PYTHONIOENCODING"] = "cp1252"
    project.write("AGENTS.md", f"{MANY_SCRIPTS}\n")
    assert json.loads(project.run("passages", "--format", "json").stdout)["passages"][0]["text"] == MANY_SCRIPTS
    assert MANY_SCRIPTS in project.run("archive", "AGENTS.md", "--lines", "1", "--dry-run").stdout
    assert "없음.md: no such file" in project.run("check", "없음.md", status=2).stderr


def test_verdicts_with_the_byte_order_mark_that_windows_powershell_writes(project):
    project.write("AGENTS.md", BLOATED)
    passage = json.loads(project.run("passages", "--format", "json").stdout)["passages"][1]
    project.write("verdicts.json", json.dumps({passage["id"]: "handholding"}).encode("utf-8-sig"))
    project.run("archive", "--verdicts", "verdicts.json")
    assert project.read("AGENTS.md") == LEAN


@pytest.mark.parametrize("typed", ["CAFÉ", "café/agents.md", unicodedata.normalize("NFD", "café")])
def test_a_path_in_another_spelling_that_the_disk_takes(project, typed):
    project.write("café/AGENTS.md", BLOATED)
    if not (project.root / typed).exists():
        pytest.skip("this disk tells the spellings apart")
    assert checked_files(project, typed) == ["café/AGENTS.md"]


def test_paths_through_a_linked_folder_as_macos_has_for_var(project, tmp_path):
    (tmp_path / "alias").symlink_to(project.root, target_is_directory=True)
    project.write("CLAUDE.md", BLOATED)
    project.run("archive", tmp_path / "alias/CLAUDE.md")
    (project.root / "CLAUDE.md").rename(project.root / "AGENTS.md")
    project.run("restore", "--all", "--into", tmp_path / "alias/AGENTS.md")
    assert project.read("AGENTS.md") == BLOATED
    assert "Installed .codex/skills/" in project.run("skill", tmp_path / "alias/.codex/skills").stdout


def test_paths_with_the_systems_separator(project):
    project.write("a/CLAUDE.md", BLOATED)
    project.run("archive", os.path.join("a", "CLAUDE.md"))
    (project.root / "a/CLAUDE.md").rename(project.root / "a/AGENTS.md")
    project.run("restore", "--all", "--into", os.path.join("a", "AGENTS.md"))
    assert project.read("a/AGENTS.md") == BLOATED
    assert "Installed .codex/skills/" in project.run("skill", os.path.join(".codex", "skills")).stdout


def test_a_read_only_file_leaves_no_scratch_file_behind(project):
    file = project.write("AGENTS.md", BLOATED)
    file.chmod(0o444)
    project.run("archive", status=None)
    project.run("restore", "--all", status=None)
    assert project.read("AGENTS.md") == BLOATED and not file.stat().st_mode & 0o222
    assert {path.name for path in project.root.iterdir()} <= {".agentlint", ".git", "AGENTS.md"}


def test_a_write_waits_for_a_reader_such_as_a_virus_scanner(project):
    with project.write("AGENTS.md", BLOATED).open("rb") as reader:
        threading.Timer(0.5, reader.close).start()
        Writer(Repository(project.root)).write("AGENTS.md", LEAN)
    assert project.read("AGENTS.md") == LEAN


@only_on_windows
def test_a_repository_on_another_drive(project):
    elsewhere = os.environ["SYSTEMROOT"]
    if os.path.splitdrive(elsewhere)[0].upper() == project.root.drive.upper():
        pytest.skip("the tests' folder is on the system's drive")
    file = project.write("AGENTS.md", BLOATED)
    assert f"{file}:3: warning" in project.run("check", project.root, cwd=elsewhere, status=1).stdout
    for command in (["check", "AGENTS.md"], ["skill"]):
        assert "outside the repository" in project.run(*command, elsewhere, status=2).stderr


@only_on_windows
def test_a_git_that_the_repository_brings_is_not_run(project):
    project.write("AGENTS.md", BLOATED)
    shutil.copy(f"{PROGRAM}.exe", project.root / "git.exe")
    assert project.call(
        sys.executable, "-c", "import subprocess; subprocess.run(['git', '--version'])"
    ).stdout.startswith("agentlint")
    assert checked_files(project) == ["AGENTS.md"]
