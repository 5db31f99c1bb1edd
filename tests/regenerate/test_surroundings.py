"""Lessons about how work is handed in, and about failures that are not the run's doing."""

import pytest

from tests.regenerate.test_noticing import COMMIT, PASSES, failing, learned, lessons, write
from tests.runs.logs import edit, sh

BUMPS = sh("sh scripts/bump-version.sh", "Bumped.")


def test_runs_that_tag_a_version_leave_a_skill_that_does_not_push(team):
    team.project.write("scripts/bump-version.sh", "echo Bumped.\n")
    team.project.write(".github/workflows/ship.yml", "on:\n  push:\n    tags: ['v*']\n")
    team.ran(lambda n: [edit("src/a.py"), BUMPS, COMMIT, sh(f"git tag -a v1.{n}.0 -m Done"), sh("git push --tags")])
    team.regenerate()
    skills = [path.read_text("utf-8") for path in team.project.root.rglob("SKILL.md")]
    assert skills and all("name: release" in skill and "git push" not in skill for skill in skills)
    assert "1. Run `sh scripts/bump-version.sh`.\n2. Commit, and tag that commit `v<version>`." in skills[0]
    assert "starts `.github/workflows/ship.yml`" in skills[0]


def test_listing_tags_is_no_release(team):
    team.ran([COMMIT, sh("git tag -l v1.2.0"), sh("git tag --sort=-v:refname")])
    assert not any(lesson.skill for lesson in learned(team).lessons)


@pytest.mark.parametrize(("others", "is_said"), [(0, True), (8, False)])
def test_a_new_branch_is_a_rule_only_if_most_commits_are_on_one(team, others, is_said):
    team.ran(lambda n: [sh(f"git checkout -b fix/issue-{n}"), edit("src/a.py"), COMMIT], 6)
    if others:
        team.ran([edit("src/b.py"), COMMIT], others)
    line = "Commit each change on a new branch, named for the kind of change, such as `fix/<topic>`."
    assert (line in team.lines()) == is_said


@pytest.mark.parametrize(("folder", "shown"), [("/opt/zig/bin", "/opt/zig/bin"), ("/home/dana/.zig/bin", "~/.zig/bin")])
def test_where_a_program_that_is_off_the_path_was_found(team, folder, shown):
    team.ran([sh("zig build", "bash: line 1: zig: command not found", 127), sh(f"{folder}/zig build", "ok")])
    assert lessons(team)[f"`zig` is not on the shell's PATH; it is `{shown}/zig`."].is_local


def test_a_program_in_a_scratch_folder_is_not_pointed_to(team):
    team.ran([sh("zig build", "bash: line 1: zig: command not found", 127), sh("/tmp/x/bin/zig build", "ok")])
    team.regenerate()
    assert "/tmp/x" not in "".join(path.read_text("utf-8") for path in team.project.root.glob("*.md"))


def test_requests_that_break_off_and_then_go_through(team):
    fails = sh("gh pr view 3", 'Post "https://api.github.com/graphql": EOF', 1)
    team.ran([fails, sh("gh pr view 3", "title: A")])
    assert any(text.startswith("Requests by `gh` break off") and one.is_local for text, one in lessons(team).items())


@pytest.mark.parametrize(("edited", "is_said"), [("src/b.py", True), ("src/a.py", False)])
def test_errors_in_files_that_the_runs_had_not_touched(team, edited, is_said):
    team.project.write("mypy.ini")
    fails = sh("mypy", "src/a.py:3: error: Name 'x' is not defined\nFound 1 error in 1 file", 1)
    team.ran([edit(edited), fails, sh("mypy | grep b.py", "")])
    assert any("errors that are there already, as in `src/a.py`" in text for text in lessons(team)) == is_said


def test_sample_settings_that_runs_keep_up(team):
    team.project.write(".env.example")
    assert "When you add or change a setting, update `.env.example` too." in team.ran([edit(".env.example")]).lines()


def test_a_file_that_registers_each_new_one(team):
    team.project.write("suite.list")
    team.ran(lambda n: [write(f"tests/test_new{n}.py"), edit("suite.list"), PASSES], 10)
    assert "A new file in `tests/` usually needs a change to `suite.list`." in team.lines()


@pytest.mark.parametrize("command", ["cargo test", "cargo test --manifest-path engine/Cargo.toml"])
def test_a_command_goes_with_its_manifest(team, command):
    team.project.write("engine/Cargo.toml", '[package]\nname = "engine"\n')
    assert team.ran([sh(command, "test result: ok. 3 passed")]).lines("engine/AGENTS.md") == ["Test: `cargo test`"]


def test_another_tools_errors_recur_too(team):
    team.ran([failing("Grep", "A record exceeded 65536 bytes", pattern="x")])
    assert any(one.kind == "failure" and "exceeded" in one.subject for one in learned(team).recurrences)


@pytest.mark.parametrize(("history", "is_said"), [("fix(api): round", True), ("Round", False)])
def test_how_subjects_open_is_said_only_if_the_history_agrees(team, history, is_said):
    for _ in range(3):
        team.project.git("commit", "--allow-empty", "-qm", history)
    team.ran([edit("src/a.py"), sh("git commit -m \"$(cat <<'EOF'\nfeat: add it\nEOF\n)\"", "[main 1a2b3c4]")], 6)
    assert ("Start a commit's subject with the kind of change, as in `fix: …`." in team.lines()) == is_said


def test_translations_that_change_together_are_written(team):
    paths = ("locales/en/app.strings", "locales/ko/app.strings")
    for path in paths:
        team.project.write(path)
    assert f"`{paths[0]}` and `{paths[1]}` usually change together." in team.ran(list(map(edit, paths)), 4).lines()
