"""`check --fix`: what it may change, what it says, and how it is undone."""

import json
import re

import pytest

LOUD = "# Shop\n\n- NEVER EVER push to main.\n- Port 81 is taken.\n- Write clean code.\n- You MUST ALWAYS run it!!!\n"
CALM = LOUD.replace("NEVER EVER", "Never ever").replace("MUST ALWAYS run it!!!", "must always run it.")
SOURCE = "".join(f"N{number} = {number}\n" for number in range(20))


def undo(project, said):
    return project.run(*re.search(r"Undo with `agentlint (.*)`", said)[1].split())


@pytest.mark.parametrize(
    "text",
    [
        "CRITICAL: NEVER send a status other than REQUIRED, OPTIONAL or NEVER.",
        "ALWAYS mark notes with the prefix IMPORTANT: so that the build finds them.",
        "ALWAYS restarts the container, while NEVER leaves it down.",
        "NEVER use pull policy ALWAYS in production.",
        "NEVER EVER USE ANY in queries.",
        "You MUST keep the DO NOT EDIT comment.",
        "Print this:\n\nIMPORTANT: DO NOT close the window.",
        "The error says YOU MUST ALWAYS run the setup.",
        "The bot replies: NEVER EVER push to main.",
        "Clients MUST retry, and servers MUST NOT cache.",
        "- CRITICAL: you MUST stop.\n- LOW: go on.",
        "- ALWAYS run tests and NEVER skip them.\n- PREFER small commits.\n- AVOID globals.",
    ],
)
def test_capitals_that_may_mean_something_have_no_safe_fix(lint, text):
    assert {finding.fix.safe for finding in lint(text + "\n", "shouting")} == {False}


def test_requirement_levels_are_not_shouting(lint):
    assert lint("- A client MUST NOT retry, and MUST log.\n- It SHOULD wait, and MAY warn.\n", "shouting") == []


@pytest.mark.parametrize(
    "line",
    [
        "Ping @\u200bdocs/a.md",
        "\u200b# Not a heading",
        "Strip `\u200b` first.",
        "The parser splits `a\u200bb` in two.",
        "שלום \u2066make\u2069",
        "ภาษา\u200bไทย",
    ],
)
def test_invisible_characters_that_are_at_work_have_no_safe_fix(lint, line):
    assert not any(finding.fix.safe for finding in lint(line + "\n", "invisible-unicode"))


@pytest.fixture
def renamed(project):
    for path in ("src/first.py", "api/a.py", "tools/run.sh", "src/spare.py"):
        project.write(path, f"# {path}\n" + SOURCE.replace("N", path))
    project.commit()
    (project.root / "legacy").mkdir()
    for old, new in (
        ("src/first.py", "src/new.py"),
        ("api", "http"),
        ("tools/run.sh", "."),
        ("src/spare.py", "legacy"),
    ):
        project.git("mv", old, new)
    project.commit()
    return project


@pytest.mark.parametrize(
    "text",
    [
        "Never import `src/first.py`.",
        "Take the client from `src/new.py`, and leave `src/first.py` alone.",
        "The client lived in `src/first.py`.",
        "In 2023 the client is in `src/first.py`.",
        "The client is in `src/first.py`.\n\nIt was called `src/first.py` at first.",
        "The client is in `src/first.py`, and first.py is big.",
        "## Deprecated\n\nThe client is in `src/first.py`.",
        "Use `git show main:src/first.py` to see it, as in `src/first.py`.",
        "Use `git log -- src/first.py` to see who wrote `src/first.py`.",
        "| Before | After |\n|---|---|\n| `src/first.py` | the client |",
        "Before: `src/first.py`",
        "Importiere niemals `src/first.py`.",
        "`src/first.py` 에 클라이언트가 있습니다.",
        "The client is in `src/spare.py`.",
        "---\nglobs: api/**\n---\nThe handler is in `api/a.py`.",
        "---\nglobs: src/f*.py\n---\nThe client is in `src/first.py`.",
    ],
)
def test_a_rename_is_not_followed_where_the_old_name_may_be_meant(renamed, lint, text):
    fixes = [finding.fix for finding in lint({".cursor/rules/a.mdc": text + "\n"}, "missing-path")]
    assert fixes and not any(fix.safe for fix in fixes)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\nglobs: {}**/*.py\n---\nHandlers are in `{}a.py`, under `{}`.\n", ("api/", "http/")),
        (
            "---\nglobs: {}\n---\nThe client is defined in `{}`.\n\n```sh\npython {}\n```\n",
            ("src/first.py", "src/new.py"),
        ),
        ("Run `{}` to start.\n", ("./tools/run.sh", "./run.sh")),
        ("[클라이언트]({})를 보세요.\n", ("src/first.py", "src/new.py")),
    ],
)
def test_a_rename_is_followed_throughout_the_file(renamed, before, after):
    old, new = (before.replace("{}", path) for path in after)
    renamed.write(".cursor/rules/a.mdc", old)
    said = renamed.run("check", "--fix", status=None).stdout
    assert renamed.read(".cursor/rules/a.mdc") == new
    undo(renamed, said)
    assert renamed.read(".cursor/rules/a.mdc") == old


@pytest.mark.parametrize(
    ("text", "is_followed"),
    [
        ("The build is in `tools/build.js`.", True),
        ("Run `node tools/build.js` to build the app.", False),
        ("The build is in `tools/build.js`.\n\n```sh\nnode tools/build.js\n```", False),
    ],
)
def test_a_command_is_not_given_another_type_of_file(project, text, is_followed):
    project.write("AGENTS.md", text + "\n")
    project.write("tools/build.js", SOURCE)
    project.commit()
    project.git("mv", "tools/build.js", "tools/build.ts")
    project.commit()
    project.run("check", "--fix", status=0 if is_followed else 1)
    assert ("build.ts" in project.read("AGENTS.md")) == is_followed


def test_fixes_are_named_and_undone_run_by_run(project):
    project.write("AGENTS.md", LOUD)
    project.write("a/AGENTS.md", LOUD.replace("\n", "\r\n"))
    project.commit()
    assert "Undo" not in project.run("check", "--fix", "--dry-run", status=1).stdout
    assert project.git("status", "--porcelain", "--ignored") == ""
    said = project.run("check", "a", "--fix", status=1).stdout
    assert said.startswith("a/AGENTS.md:3: shouting\na/AGENTS.md:6: shouting\nFixed 2 findings.")
    shown = json.loads(project.run("check", "--fix", "--format", "json", status=1).stdout)
    assert [(one["path"], one["line"], one["rule"]) for one in shown["fixes"]] == [
        ("AGENTS.md", 3, "shouting"),
        ("AGENTS.md", 6, "shouting"),
    ]
    undo(project, said)
    assert project.git("status", "--porcelain") == " M AGENTS.md\n"
    project.run(*shown["undo"].split()[1:])
    assert project.git("status", "--porcelain") == ""


def test_an_undo_keeps_later_edits(project):
    project.write("AGENTS.md", LOUD)
    said = project.run("check", "--fix", status=1).stdout
    project.write("AGENTS.md", "Intro.\n\n" + CALM.replace("run it.", "run it twice."))
    assert "changed again" in undo(project, said).stderr
    assert project.read("AGENTS.md") == "Intro.\n\n" + LOUD.replace(
        "MUST ALWAYS run it!!!", "must always run it twice."
    )


def test_a_fix_can_be_undone_after_a_restore_on_another_branch(project):
    project.write("AGENTS.md", LOUD)
    project.commit()
    project.git("checkout", "-qb", "calm")
    project.run("check", "--fix", status=1)
    project.commit()
    project.git("checkout", "-q", "-")
    assert "Nothing was restored" in project.run("restore", "--all").stdout
    project.git("checkout", "-q", "calm")
    project.run("restore", "--all")
    assert project.read("AGENTS.md") == LOUD


def test_a_fix_that_was_made_twice_is_undone_once(project):
    for _ in range(2):
        project.write("AGENTS.md", LOUD)
        project.run("check", "--fix", status=1)
    assert project.run("restore", "--all").stderr == "" and project.read("AGENTS.md") == LOUD
    assert "empty" in project.run("restore").stdout


@pytest.mark.parametrize("order", [1, -1])
def test_fixing_and_archiving_are_undone_together(project, order):
    project.write("AGENTS.md", LOUD)
    for command in (["check", "--fix"], ["archive", "AGENTS.md", "--lines", "4-6"])[::order]:
        project.run(*command, status=None)
    project.run("restore", "--all")
    assert project.read("AGENTS.md") == LOUD


def test_undoing_a_move_deletes_the_skill(project):
    step = "Register the exporter in `EXPORTERS`, after the ones that it wraps, since the table is walked in order " * 2
    project.write("AGENTS.md", "## Adding an exporter\n\n" + "".join(f"{n}. {step}{n}.\n" for n in range(1, 7)))
    project.commit()
    said = project.run("check", "--fix", "--unsafe-fixes").stdout
    assert "into .agents/skills/adding-an-exporter/SKILL.md" in said
    undo(project, said)
    assert project.git("status", "--porcelain") == ""
