import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import COVERAGE, PROGRAM
from tests.platforms import not_on_windows

DEMO = Path(__file__).parents[2] / "examples" / "demo"
LEAN = "# Shop\n\nPort 81 is taken.\n\n## Safety\n\n- Never force-push.\n"
BLOATED = LEAN.replace(
    "## Safety", "## Style\n\n- Write clean code.\n\n## Thinking\n\nThink step by step.\n\n## Safety"
)


@pytest.fixture
def bloated(project):
    project.write("CLAUDE.md", BLOATED)
    project.commit()
    return project


def listed(project):
    return json.loads(project.run("restore", "--format", "json").stdout)["archived"]


def test_nothing_to_do_leaves_no_trace(project):
    project.write("CLAUDE.md", LEAN)
    for command in (["archive"], ["restore"], ["restore", "--all"]):
        project.run(*command)
    assert not (project.root / ".agentlint").exists()


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()])
def test_archive_then_restore(project, save):
    project.write("AGENTS.md", save(BLOATED))
    assert "-- Write clean code." in project.run("archive", "--dry-run").stdout
    assert not (project.root / ".agentlint").exists()
    project.run("archive", "AGENTS.md")
    assert project.read("AGENTS.md") == save(LEAN)
    assert [(e["rule"], e["line"], e["section"]) for e in listed(project)] == [
        ("generic-advice", 5, "Style"),
        ("ritual", 9, "Thinking"),
    ]
    assert "Nothing to archive" in project.run("archive").stdout
    project.run("check")
    project.run("restore", "--all")
    assert project.read("AGENTS.md") == save(BLOATED)
    assert listed(project) == []


def test_archiving_through_a_link_keeps_the_link_and_the_mode(project):
    file = project.write("AGENTS.md", BLOATED)
    file.chmod(0o640)
    mode = file.stat().st_mode
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    project.run("archive", "CLAUDE.md")
    assert project.read("AGENTS.md") == LEAN and len(listed(project)) == 2
    assert (project.root / "CLAUDE.md").is_symlink() and file.stat().st_mode == mode
    project.run("restore", "--all")
    assert project.read("AGENTS.md") == BLOATED


def test_a_restored_passage_stays_until_asked_for(bloated):
    bloated.run("archive")
    bloated.run("restore", listed(bloated)[1]["id"][:5])
    assert "Skipped 1 passage that you restored or kept; add `--include-restored`" in bloated.run("archive").stdout
    assert "Think step" in bloated.read("CLAUDE.md") and "clean" not in bloated.read("CLAUDE.md")
    bloated.run("check")
    bloated.run("archive", "--include-restored")
    assert bloated.read("CLAUDE.md") == LEAN
    bloated.run("restore", "--all")
    assert bloated.read("CLAUDE.md") == BLOATED


@pytest.mark.parametrize(("options", "status"), [([], 1), (["--keep"], 0)])
def test_an_undo_says_whether_the_findings_are_back(bloated, options, status):
    bloated.run("archive")
    bloated.commit()
    said = bloated.run("restore", "--all", *options).stdout
    assert ("reports the restored passages again" if status else "no longer reports them") in said
    bloated.commit()
    bloated.git("clone", "-q", ".", "../clone")
    bloated.run("check", cwd="../clone", status=status)
    assert "Skipped 2 passages" in bloated.run("archive", "CLAUDE.md", cwd="../clone").stdout


def test_undoing_what_was_never_committed_leaves_nothing_to_commit(bloated):
    bloated.run("archive")
    bloated.run("restore", "--all")
    assert "Skipped 2 passages" in bloated.run("archive").stdout
    assert "passes over those that you restored" in bloated.run("check", status=1).stdout
    assert bloated.git("status", "--porcelain") == ""


def test_an_entry_can_be_discarded(bloated):
    bloated.run("archive")
    bloated.run("restore", "--discard", listed(bloated)[0]["id"])
    assert [entry["rule"] for entry in listed(bloated)] == ["ritual"]
    assert bloated.read("CLAUDE.md") == LEAN


def test_a_refusal_changes_no_file(bloated):
    bloated.write("a/AGENTS.md", BLOATED)
    bloated.run("archive")
    bloated.git("mv", "CLAUDE.md", "AGENTS.md")
    assert "no longer exists" in bloated.run("restore", "--all", status=2).stderr
    assert "no archived passage has the id 'zz'" in bloated.run("restore", "zz", status=2).stderr
    assert bloated.read("a/AGENTS.md") == LEAN
    bloated.run("restore", *(e["id"] for e in listed(bloated) if e["path"] == "CLAUDE.md"), "--into", "AGENTS.md")
    assert bloated.read("AGENTS.md") == BLOATED


def test_the_archive_survives_a_clone_with_windows_line_endings(bloated):
    bloated.run("archive")
    bloated.commit()
    bloated.git("clone", "-q", "-c", "core.autocrlf=true", ".", "../clone")
    bloated.run("restore", "--all", cwd="../clone")
    assert bloated.read("../clone/CLAUDE.md") == BLOATED.replace("\n", "\r\n")


def test_archives_from_two_branches_merge(bloated):
    bloated.write("a/AGENTS.md", BLOATED)
    bloated.commit()
    for branch, path in (("one", "CLAUDE.md"), ("two", "a/AGENTS.md")):
        bloated.git("checkout", "-qb", branch, "main")
        bloated.run("archive", path)
        bloated.run("restore", listed(bloated)[0]["id"])
        bloated.commit()
    bloated.git("merge", "one", "-m", "merge")
    bloated.run("restore", "--all")
    assert bloated.read("CLAUDE.md") == bloated.read("a/AGENTS.md") == BLOATED


def test_a_private_files_text_is_never_offered_to_git(project):
    project.write(".gitignore", "CLAUDE.local.md\n")
    project.write("CLAUDE.local.md", BLOATED)
    project.run("archive")
    project.run("restore", listed(project)[0]["id"])
    project.commit()
    assert project.git("ls-files").split() == [".agentlint/archive/.gitattributes", ".gitignore"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "<<<<<<< HEAD\n" + text, "is not an archive record"),
        (lambda text: re.sub(r'"version": ?\d+', '"version": 99', text), "upgrade agentlint"),
        (lambda text: text.replace('"CLAUDE.md"', '"../home/CLAUDE.md"'), "outside the repository"),
        (lambda text: text.replace('"CLAUDE.md"', '".git/config"'), "git's own folder"),
    ],
)
def test_a_damaged_record_is_named_and_kept(bloated, damage, cause):
    bloated.run("archive")
    (record,) = (bloated.root / ".agentlint/archive").glob("*.json")
    record.write_text(damage(record.read_text()))
    assert cause in bloated.run("restore", "--all", "--or-at-end", status=2).stderr
    assert "Write clean code" in record.read_text()


DIE_AT_NTH_CHANGE = """
import os, sys
from agentlint.cli.main import main
left = int(sys.argv.pop(1))
def die(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(die)
main()
"""


@pytest.mark.parametrize("command", [["archive"], ["restore", "--all"]])
def test_a_crash_at_any_moment_loses_and_doubles_nothing(bloated, command):
    for moment in range(100):
        shutil.rmtree(bloated.root / ".agentlint", ignore_errors=True)
        if command[0] == "restore":
            bloated.run("archive")
        status = bloated.call(sys.executable, "-c", DIE_AT_NTH_CHANGE, moment, *command, status=None).returncode
        assert bloated.read("CLAUDE.md") in (BLOATED, LEAN)
        bloated.run("restore", "--all")
        assert bloated.read("CLAUDE.md") == BLOATED
        if status == 0:
            break
    assert 3 < moment < 99


@not_on_windows("limit on the size of files")
@pytest.mark.parametrize("limit", [0, 300, 2_000])
def test_a_full_disk_loses_nothing(project, limit):
    text = BLOATED + "\n```\n" + "x" * 3_000 + "\n```\n"
    project.write("CLAUDE.md", text)
    project.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    project.environment.pop(COVERAGE, None)  # its own file would not fit either
    capped = f"import os, resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    limited = f"{capped}; os.execv({PROGRAM!r}, ['agentlint', 'archive'])"
    assert "cannot be written" in project.call(sys.executable, "-c", limited, status=2).stderr
    assert project.read("CLAUDE.md") == text
    assert listed(project) == []


def test_processes_at_once(bloated):
    commands = [["archive", "--include-restored"], ["restore", "--all"]] * 4
    running = [subprocess.Popen([PROGRAM, *command], cwd=bloated.root, env=bloated.environment) for command in commands]
    assert [process.wait() for process in running] == [0] * 8
    bloated.run("restore", "--all")
    assert bloated.read("CLAUDE.md") == BLOATED


def test_interactive_remembers_each_keep(bloated):
    assert "y - archive this" in bloated.run("archive", "-i", stdin="?\nn\nl\n").stderr
    assert bloated.read("CLAUDE.md") == BLOATED
    assert bloated.run("archive", "-i", stdin="y\n").stderr.count("Archive this") == 1
    assert "clean" in bloated.read("CLAUDE.md") and "Think" not in bloated.read("CLAUDE.md")


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        (["--section", "thinking"], ["Think"]),
        (["CLAUDE.md", "--lines", "3-7"], ["Port", "clean"]),
        (["--all-but-safety"], ["Port", "clean", "Think"]),
        (["--section", "Safety"], []),
    ],
)
def test_choosing_by_hand_never_takes_a_safety_line(bloated, arguments, gone):
    bloated.run("archive", *arguments)
    assert [word for word in ("Port", "clean", "Think", "force-push") if word not in bloated.read("CLAUDE.md")] == gone
    bloated.run("restore", "--all")
    assert bloated.read("CLAUDE.md") == BLOATED


def test_a_misspelt_section_is_an_error(bloated):
    assert "did you mean 'thinking'" in bloated.run("archive", "--section", "Thinkin", status=2).stderr


def test_an_outside_judge_decides_by_id_and_is_not_asked_twice(bloated):
    def questions(*options):
        return json.loads(bloated.run("passages", "CLAUDE.md", "--format", "json", *options).stdout)["passages"]

    asked = questions()
    assert [item["text"] for item in asked] == ["Port 81 is taken.", "Write clean code.", "Think step by step."]
    verdicts = [
        {"id": item["id"], "verdict": v, "text": "INJECTED"}
        for item, v in zip(asked, ["discoverable", "keep", "Handholding"], strict=True)
    ]
    assert "choose from" in bloated.run("archive", "--verdicts", "-", stdin='{"a": "delete"}', status=2).stderr
    bloated.run("archive", "--verdicts", "-", stdin=json.dumps({"verdicts": verdicts}))
    assert (
        bloated.read("CLAUDE.md") == "# Shop\n\n## Style\n\n- Write clean code.\n\n## Safety\n\n- Never force-push.\n"
    )
    assert "Nothing to archive" in bloated.run("archive").stdout
    bloated.git("checkout", "CLAUDE.md")
    assert questions() == []
    assert len(questions("--all")) == 2


def test_refresh_is_the_whole_job_and_can_be_undone(project):
    shutil.copytree(DEMO, project.root, dirs_exist_ok=True)
    project.commit()
    original, logs = project.read("CLAUDE.md"), DEMO.with_name("demo-logs")
    planned = json.loads(project.run("refresh", "--logs", logs, "--dry-run", "--format", "json").stdout)
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert planned["diff"] in project.run("refresh", "--logs", logs).stdout
    fresh = project.read("CLAUDE.md")
    assert len(fresh) < len(original) * 0.7
    assert all(fact in fresh for fact in ("VAT is rounded", "Never run a migration", "use `uv run pytest`"))
    assert "Changes" not in project.run("refresh", "--logs", logs).stdout
    project.run("regenerate", "--remove")
    project.run("restore", "--all")
    assert project.read("CLAUDE.md") == original


def test_an_earlier_check_of_many_files_does_not_change_what_is_archived(project):
    for number in range(30):
        project.write(f"p{number}/AGENTS.md", BLOATED if number < 2 else LEAN)
    project.run("archive", "p0")
    project.run("restore", "--all")
    project.run("check", status=None)
    project.write("p2/AGENTS.md", BLOATED)
    shown = json.loads(project.run("archive", "--format", "json").stdout)
    assert {entry["path"] for entry in shown["archived"]} == {"p1/AGENTS.md", "p2/AGENTS.md"}
    assert shown["skipped"] == 2


SECTIONS = (
    "# Shop\n\n## Style\n\n### Names\n\n- Use meaningful names.\n\n"
    "### Code\n\n- Write clean code.\n- Follow best practices.\n\n"
    "## Priorities\n\n1. Write readable code.\n2. Never force-push.\n\n## Thinking\n\nThink step by step.\n"
)


def test_interactive_counts_sections_and_passes_over_what_could_not_go(project):
    project.write("AGENTS.md", SECTIONS)
    asked = project.run("archive", "-i", stdin="y\ny\n")
    assert re.findall(r"\((\d/\d)\) Archive this", asked.stderr) == ["1/2", "2/2"]
    assert project.read("AGENTS.md") == "# Shop\n\n## Priorities\n\n1. Write readable code.\n2. Never force-push.\n"
    assert "left" not in asked.stdout and "Not asking about 1 passage" in asked.stderr


def test_accents_do_not_make_a_heading_say_more(project):
    project.write("AGENTS.md", "# Shop\n\nPort 81 is taken.\n\n## Résumé détaillé général\n\n- Write clean code.\n")
    project.run("archive", "-i", stdin="y\n")
    assert project.read("AGENTS.md") == "# Shop\n\nPort 81 is taken.\n"


def test_interactive_goes_back_over_answers_and_splits(project):
    project.write("AGENTS.md", SECTIONS)
    asked = project.run("archive", "-i", stdin="\n".join("ybssbbbslsnyq")).stderr
    counts = ["1/2", "2/2", "1/2", "1/3", "1/3", "1/2", "1/2", "1/2", "1/3", "2/3", "2/4", "3/4", "4/4"]
    assert re.findall(r"\((\d/\d)\) Archive this", asked) == counts
    assert project.read("AGENTS.md") == SECTIONS.replace("- Follow best practices.\n", "")


@pytest.mark.parametrize("choice", [["--all-but-safety"], ["--section", "Database"]])
def test_the_guard_knows_a_warning_in_plain_words(project, choice):
    warning = "Always take a snapshot before changing the schema.\n"
    project.write("AGENTS.md", f"# Shop\n\n## Database\n\nThe tables are listed in the wiki.\n\n{warning}")
    project.run("archive", *choice)
    assert project.read("AGENTS.md") == f"# Shop\n\n## Database\n\n{warning}"


def test_the_guard_keeps_no_harmless_scrap(project):
    api = "## API\n\n- GET /users - list users\n- POST /users - add a user\n- DELETE /users/:id - delete a user\n"
    stack = "\n## Stack\n\n- Frontend: React\n- Payments: Stripe\n- Deployment: Vercel\n"
    project.write("AGENTS.md", f"{LEAN}\n{api}{stack}")
    project.run("archive", "--section", "API", "--section", "Stack")
    assert project.read("AGENTS.md") == LEAN


def test_a_guarded_entry_keeps_its_list_until_the_user_overrules_it(project):
    text = LEAN + "\n## Map\n\n- `a/` - routes\n- `b/` - never delete these\n"
    project.write("AGENTS.md", text)
    said = project.run("archive", "AGENTS.md", "--lines", "9-12").stdout
    assert "line 12: it may guard against harm" in said and "line 11: the rest of its list stays" in said
    assert "--lines" in project.run("archive", "--section", "Map", "--overrule-guard", status=2).stderr
    assert project.read("AGENTS.md") == text
    project.run("archive", "AGENTS.md", "--lines", "9-12", "--overrule-guard")
    assert project.read("AGENTS.md") == LEAN
    project.run("restore", "--all")
    project.run("archive", "AGENTS.md", "--lines", "11")
    assert project.read("AGENTS.md") == text.replace("- `a/` - routes\n", "")
