import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.platforms import needs_case_sensitive_disk, not_on_windows

CHECKOUT = Path(__file__).parents[2]
BLOAT = "Port 81 is taken.\n\nWrite clean code.\n"
SKILL = "---\nname: a\ndescription: Does a.\n---\nRun `a`.\n"


def checked(project, *arguments, **options):
    return json.loads(project.run("check", "--format", "json", *arguments, status=None, **options).stdout)


def test_the_report_gives_place_excerpt_and_tokens(project):
    project.write("CLAUDE.md", BLOAT)
    output = project.run(status=1).stdout
    assert output.startswith(
        "CLAUDE.md:3: warning[generic-advice] 1 passage (5 tokens) can be archived: "
        '1 warning on line 3 ("Write clean code.").\n'
    )
    assert "Claude Code       9 → 4 after archiving (-56%)" in output
    assert "Codex" not in output
    assert "\x1b" not in output
    assert project.git("status", "--porcelain", "--ignored") == "?? CLAUDE.md\n"


def test_a_saving_that_rounds_to_nothing_has_no_percentage(project):
    project.write("CLAUDE.md", "".join(f"Port {port} is taken.\n\n" for port in range(300)) + BLOAT)
    assert " after archiving\n" in project.run().stdout


def test_output_that_cannot_take_unicode(project):
    project.write("CLAUDE.md", "깨끗한 코드를 작성하세요.\n")
    project.environment["PYTHONIOENCODING"] = "cp1252"
    assert "generic-advice" in project.run(status=1).stdout


@not_on_windows("POSIX terminals")
def test_a_terminal_gets_colour_but_not_the_files_escapes(project):
    project.write("CLAUDE.md", "YOU MUST NEVER EVER \x1b]0;title\x07 stop.\n")
    ours, theirs = os.openpty()
    subprocess.run(["agentlint"], cwd=project.root, env=project.environment, stdout=theirs)
    output = os.read(ours, 65536)
    assert b"\x1b[33m" in output
    assert b"\\x1b]0;title" in output


@pytest.mark.parametrize("in_git", [True, False])
def test_discovery(project, in_git):
    found = [
        *("AGENTS.md", "a b/한글/AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "GEMINI.md"),
        *(".claude/rules/x/y.md", ".cursorrules", "web/.cursor/rules/a.mdc", ".github/copilot-instructions.md"),
        *(".github/instructions/a.instructions.md", ".gemini/skills/a/SKILL.md", ".agents/skills/a/SKILL.md"),
        *("docs/imported.md", "gen/kept/AGENTS.md"),
    ]
    others = ["docs/agents.md", "README.md", "build/AGENTS.md", "gen/x/AGENTS.md", "tests/fixtures/AGENTS.md"]
    for path in found + others:
        project.write(path, SKILL if path.endswith("SKILL.md") else "Port 81.\n")
    project.write("CLAUDE.md", "See @docs/imported.md and @README.md.\n")
    project.write(".gitignore", "build/\nCLAUDE.local.md\n")
    project.write("gen/.gitignore", "/*/\n!kept/\n")
    if not in_git:
        shutil.rmtree(project.root / ".git")
    assert checked(project)["files"] == sorted(found)


def test_paths_narrow_the_check(project):
    for path in ("AGENTS.md", "a/AGENTS.md", "ab/AGENTS.md", "notes.md"):
        project.write(path, BLOAT)
    assert checked(project, ".", cwd="a")["files"] == ["a/AGENTS.md"]
    assert checked(project, "notes.md", "ab")["files"] == ["ab/AGENTS.md", "notes.md"]
    assert checked(project, project.root / "a", cwd=project.home)["files"] == ["a/AGENTS.md"]
    assert "gone.md: no such file" in project.run("gone.md", status=2).stderr


def test_links_are_one_file_and_never_lead_out(project):
    project.write("AGENTS.md", BLOAT)
    project.write(".agents/skills/a/SKILL.md", SKILL)
    (project.home / "private.md").write_text("PRIVATE: YOU MUST NEVER see this.\n")
    project.write(".claude/CLAUDE.md", "@../../home/private.md\n")
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (project.root / ".claude/skills").symlink_to("../.agents/skills")
    (project.root / "GEMINI.md").symlink_to(project.home / "private.md")
    report = checked(project)
    assert [(f["path"], f["rule"]) for f in report["findings"]] == [
        ("AGENTS.md", "generic-advice"),
        ("GEMINI.md", "unreadable-file"),
    ]
    assert report["agents"][0]["files"] == ["AGENTS.md", ".claude/CLAUDE.md"]


def test_bad_files_are_named_and_the_rest_are_handled(project):
    project.write("AGENTS.md", BLOAT)
    project.write("a/AGENTS.md", "caf\xe9\n".encode("latin-1"))
    project.write("b/AGENTS.md", "text".encode("utf-16-le"))
    project.write("c/AGENTS.md", "x" * 5_000_000)
    messages = {finding["path"]: finding["message"] for finding in checked(project)["findings"]}
    causes = {"a/AGENTS.md": "not UTF-8", "b/AGENTS.md": "binary", "c/AGENTS.md": "4 MiB"}
    assert all(cause in messages[path] for path, cause in causes.items())
    assert project.run("archive").stderr.count("skipped") == 3
    assert project.read("AGENTS.md") == "Port 81 is taken.\n"


def test_links_that_lead_nowhere_are_named_and_the_rest_are_handled(project):
    project.write("AGENTS.md", BLOAT)
    (project.root / "CLAUDE.md").symlink_to("gone.md")
    (project.root / "GEMINI.md").symlink_to("GEMINI.md")
    messages = {finding["path"]: finding["message"] for finding in checked(project)["findings"]}
    assert "broken link to gone.md" in messages["CLAUDE.md"] and "broken link to GEMINI.md" in messages["GEMINI.md"]
    assert project.run("archive").stderr.count("skipped") == 2
    assert project.read("AGENTS.md") == "Port 81 is taken.\n"


@needs_case_sensitive_disk
def test_misnamed_files(project):
    for path in ("claude.md", ".claude/skills/a/skill.md", ".cursor/rules/a.md", "docs/agents.md"):
        project.write(path, BLOAT)
    found = [(finding["path"], finding["rule"]) for finding in checked(project)["findings"]]
    assert found == [
        (path, "misnamed-file") for path in (".claude/skills/a/skill.md", ".cursor/rules/a.md", "claude.md")
    ]


def test_settings(project):
    for folder in "abc":
        project.write(f"{folder}/AGENTS.md", BLOAT)
    project.write(
        "pyproject.toml",
        '\ufeff[tool.agentlint]\r\nexclude = ["a/"]\r\nseverity = {generic-advice = "suggestion"}\r\n'
        'per-path-ignores = {"b/**" = ["generic-advice"]}\r\n',
    )
    assert [(f["path"], f["severity"]) for f in checked(project)["findings"]] == [("c/AGENTS.md", "suggestion")]
    project.run("check")
    assert checked(project, "--select", "persona,shouting")["findings"] == []
    assert checked(project, "--ignore", "generic-advice")["findings"] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('exlude = ["a"]', "unknown setting 'exlude'; did you mean 'exclude'?"),
        ('ignore = ["shoutin"]', "unknown rule 'shoutin'"),
        ("exclude = 3", "must be a list"),
        ('[severity]\nshouting = "loud"', "unknown severity"),
        ("exclude = [", "not valid TOML"),
    ],
)
def test_bad_settings_stop_edits_but_not_the_check(project, text, cause):
    project.write("AGENTS.md", BLOAT)
    project.write("agentlint.toml", text)
    result = project.run("check", status=2)
    assert "agentlint.toml" in result.stderr and cause in result.stderr and "generic-advice" in result.stdout
    assert cause in project.run("archive", status=2).stderr
    assert project.read("AGENTS.md") == BLOAT


def test_a_baseline_accepts_only_old_findings(project):
    project.write("AGENTS.md", BLOAT)
    project.run("check", "--write-baseline")
    project.write("AGENTS.md", "# Moved down\n\n" + BLOAT)
    project.run("check")
    project.run("check", "--no-baseline", status=1)
    project.write("AGENTS.md", BLOAT + "\nThink step by step.\n")
    assert [finding["rule"] for finding in checked(project)["findings"]] == ["ritual"]


def test_the_repositorys_git_configuration_runs_nothing(project):
    project.write("AGENTS.md", BLOAT)
    project.commit()
    project.git("config", "core.fsmonitor", "touch ran")
    project.run("check", status=1)
    assert not (project.root / "ran").exists()


def test_the_rule_reference_is_current(project):
    assert project.run("explain", "--format", "markdown").stdout == (CHECKOUT / "docs/rules.md").read_text("utf-8")


def test_our_own_guidance_is_clean(project):
    assert "no findings" in project.run("check", CHECKOUT).stdout


def test_explain(project):
    rules = json.loads(project.run("explain", "--format", "json").stdout)["rules"]
    assert all("Flagged" in rule["explanation"] for rule in rules)
    assert "15 years" in project.run("explain", "persona").stdout
    assert "did you mean 'persona'" in project.run("explain", "persna", status=2).stderr
