import json
import re
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlint.lint.markdown.parse import parse
from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate.lessons.lesson import LessonClaim
from agentlint.regenerate.writing import section
from agentlint.regenerate.writing.ledger import LOCATION, FileLedger, LedgerLine
from tests.runs.logs import sh, user

WORKS = [sh("make test"), sh("make lint")]
LINES = ["Test: `make test`", "Lint: `make lint`"]
TRAP = [sh("pytest", "No module named 'app'", 2), sh("uv run pytest")]
WARNING = "Plain `pytest` fails (missing module); use `uv run pytest`."
FUTURE = 365 * 70


def snapshot(project):
    files = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in files if path.parent.name not in ("runs", "lock")}


@given(st.booleans(), st.lists(st.sampled_from(["# A", "text", "- item", "", " "])), st.sampled_from(["\n", "\r\n"]))
def test_adding_then_removing_a_section_gives_back_the_bytes(bom, lines, newline):
    text = "\ufeff" * bom + newline.join(lines)
    page = FileLedger([LedgerLine("- Test: `x`", LessonClaim("command", "", ("x",), ("x",)), 3, 1, "")])
    file = section.with_text(section.with_section(parse("AGENTS.md", "instructions", text), page), "- Test: `x`")
    assert file.text.startswith(text) and section.find(file, "- Test: `x`")
    assert section.without_section(file, page) == text


@pytest.mark.parametrize("files", [{}, {"CLAUDE.md": "\ufeff# App\r\n\r\nOur text"}, {"AGENTS.md": ""}])
def test_a_second_run_changes_nothing_and_remove_undoes_the_first(team, files):
    for path, text in files.items():
        team.project.write(path, text)
    before = snapshot(team.project)
    assert team.ran(WORKS).lines(next(iter(files), "AGENTS.md")) == LINES
    after = snapshot(team.project)
    team.regenerate()
    assert snapshot(team.project) == after
    team.remove()
    assert snapshot(team.project) == before


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({"CLAUDE.md": "Ours.\n", "AGENTS.md": "Theirs.\n"}, "CLAUDE.md"),
        ({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Shared.\n"}, "AGENTS.md"),
        ({".claude/CLAUDE.md": "Ours.\n"}, ".claude/CLAUDE.md"),
    ],
)
def test_the_section_goes_where_the_agent_will_read_it(team, files, written):
    for path, text in files.items():
        team.project.write(path, text)
    assert {decision.path for decision in team.ran(WORKS).regenerate().decisions} == {written}


def test_a_link_stays_a_link(team):
    team.project.write("AGENTS.md", "Shared.\n")
    (team.project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert team.ran(WORKS).lines() == LINES and (team.project.root / "CLAUDE.md").is_symlink()


@pytest.mark.parametrize(
    "content",
    [b"caf\xe9", b"```\nopen fence", b"<!-- agentlint:learned v1 -->\nMine", b"<!-- agentlint:learned v9 -->\n"],
)
def test_a_file_that_cannot_take_a_section_is_named_and_left_alone(team, content):
    team.project.write("CLAUDE.md", content)
    before = snapshot(team.project)
    (error,) = team.ran(WORKS).regenerate().errors
    assert error.startswith("CLAUDE.md: ") and snapshot(team.project) == before


def test_the_users_text_is_not_repeated(team):
    team.project.write("AGENTS.md", "Run `make test` first.\n\n```sh\nmake lint-all\n```\n")
    assert team.ran(WORKS).lines() == LINES[1:]


def test_hand_edits_stay(team):
    team.ran([*WORKS, sh("make build")]).regenerate()
    text = team.project.read("AGENTS.md").replace("- Build: `make build`\n", "- Mine.\n")
    team.project.write("AGENTS.md", text.replace("`make lint`", "`make lint`, slowly"))
    assert team.ran([sh("make fmt")]).lines() == ["Mine.", LINES[0], LINES[1] + ", slowly", "Format: `make fmt`"]
    team.remove()
    assert team.project.read("AGENTS.md") == "- Mine.\n- Lint: `make lint`, slowly\n"


def test_a_teammate_with_fewer_logs_wipes_nothing(team):
    assert team.ran(WORKS, 5).lines() == LINES
    before = snapshot(team.project)
    shutil.rmtree(team.project.root / ".agentlint/runs")
    team.regenerate()
    assert snapshot(team.project) == before
    assert team.ran([sh("make test V=1"), sh("make build")]).lines() == ["Build: `make build`", *LINES]


def test_a_lost_or_conflicted_ledger_costs_nothing(team):
    team.ran(WORKS).regenerate()
    before = snapshot(team.project)
    ledger = team.project.read(LOCATION)
    team.project.write(LOCATION, f"<<<<<<< ours\n{ledger}=======\n{ledger}>>>>>>> theirs\n")
    team.regenerate()
    assert snapshot(team.project) == before
    (team.project.root / LOCATION).unlink()
    assert team.lines() == LINES
    team.project.write(LOCATION, '{"version": 3}\n')
    with pytest.raises(AgentlintError, match="upgrade"):
        team.regenerate()


def test_a_line_that_newer_runs_contradict_is_retired_and_can_be_restored(team):
    assert WARNING in team.ran(TRAP).lines()
    assert WARNING not in team.ran([sh("pytest")], 2).lines()
    (entry,) = json.loads(team.project.run("restore", "--format", "json").stdout)["archived"]
    assert entry["rule"] == "retired" and "2 newer runs" in entry["reason"]
    team.project.run("restore", entry["id"])
    assert WARNING in team.lines()


def test_a_line_that_the_checkout_outgrew_is_retired(team):
    team.ran(WORKS).regenerate()
    team.project.write("Makefile", "test:\n\ttrue\n")
    assert team.lines() == LINES[:1]
    team.project.write("Makefile", "all:\n\ttrue\n")
    team.regenerate()
    assert not (team.project.root / "AGENTS.md").exists()


def test_the_costliest_lessons_get_the_budget(team):
    assert team.ran([*TRAP, sh("make lint")]).lines(budget=16) == [WARNING]


def test_runs_contradict_the_users_lines(team):
    lines = [
        "Run `pytest -q`.",
        "Always prefix commands with `wrap`.",
        "Use `make docs` for the site.",
        "Never run `pytest` bare.",
        "Check with `wrap git status`.",
        "Scopes: `cli`, `pytest`, `docs`.",
        "The CI job runs `pytest` in its own image.",
    ]
    team.project.write(".claude/skills/add-ci/SKILL.md", "---\nname: add-ci\n---\nIn a new project, run `pytest`.\n")
    team.project.write("CLAUDE.md", "\n\n".join(lines))
    unknown = sh("wrap make lint", "wrap: unknown command 'make'", 2)
    team.ran([*TRAP, unknown, sh("make lint"), sh("make docs", "make: *** No rule to make target 'docs'", 2)])
    assert {found.statement.text for found in team.regenerate().contradictions} == set(lines[:3])


def test_starting_afresh(team):
    text = "# App\n\nTests need `uv run pytest`.\n\n## Lint\n\nRun `make lint`.\n\n## Style\n\nUse `make fmt`.\n"
    team.project.write("CLAUDE.md", text)
    team.ran([sh("make build")])
    with pytest.raises(AgentlintError, match="archive is empty"):
        team.regenerate(since_archive=True)
    team.project.run("archive", "--all-but-safety", "CLAUDE.md")
    team.ran([*TRAP, sh("make lint")], day=FUTURE)
    result = team.regenerate(since_archive=True)
    assert "build" not in team.project.read("CLAUDE.md") and WARNING in team.project.read("CLAUDE.md")
    offered = "".join(line for found in result.missed for line in found.archived.entry.text)
    assert "uv run pytest" in offered and "make lint" in offered
    team.remove()
    team.project.run("restore", "--all")
    assert team.project.read("CLAUDE.md") == text


def test_only_a_passage_whose_absence_cost_something_is_offered_back(team):
    team.project.write(
        "CLAUDE.md", "# App\n\n## A\n\nUse `uv run pytest`.\n\n## B\n\nKeep.\n\n## C\n\nRun `make lint`.\n"
    )
    team.ran(TRAP)
    team.project.run("archive", "CLAUDE.md", "--section", "A")
    team.project.run("archive", "CLAUDE.md", "--section", "C")
    assert team.regenerate().missed == []
    (found,) = team.ran([*TRAP, sh("make lint")], 2, day=FUTURE).regenerate().missed
    assert (found.archived.entry.section, len(found.evidence)) == ("A", 2)


def test_a_deleted_skill_stays_deleted(team):
    team.ran([sh("make migrate"), sh("make openapi"), sh("make test")]).regenerate()
    shutil.rmtree(team.project.root / ".claude")
    team.regenerate()
    assert not (team.project.root / ".claude").exists()


def test_a_renamed_file_takes_its_section_along(team):
    team.project.write("CLAUDE.md", "Ours.\n")
    team.ran(WORKS).regenerate()
    (team.project.root / "CLAUDE.md").rename(team.project.root / "AGENTS.md")
    assert team.lines() == LINES and not (team.project.root / "CLAUDE.md").exists()
    team.remove()
    assert team.project.read("AGENTS.md").strip() == "Ours."


def test_removing_leaves_no_retired_line_for_restore_to_bring_back(team):
    team.ran(TRAP).regenerate()
    team.ran([sh("pytest")], 2).regenerate()
    assert list(team.project.root.glob(".agentlint/archive/*.json"))
    team.remove()
    assert not list(team.project.root.glob(".agentlint/archive/*.json"))
    assert not (team.project.root / "AGENTS.md").exists()


def test_remove_undoes_a_run_that_stopped_before_its_last_write(team, monkeypatch):
    team.project.write("AGENTS.md", "Ours.")
    before = snapshot(team.project)
    team.ran(WORKS)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(section, "others_lines", lambda *_: sys.exit())
        team.regenerate()
    assert LINES[0] in team.project.read("AGENTS.md")
    team.remove()
    assert snapshot(team.project) == before


def test_a_script_that_the_root_lacks_says_nothing_against_a_package(team):
    team.project.write("web/package.json", '{"scripts": {"e2e": "true"}}')
    for path in ("AGENTS.md", "web/AGENTS.md"):
        team.project.write(path, "Run `npm run e2e`.\n")
    team.ran([sh("npm run e2e", 'npm error Missing script: "e2e"', 1)])
    assert [found.statement.path for found in team.regenerate().contradictions] == ["AGENTS.md"]


def test_an_archived_rule_that_had_to_be_repeated_is_offered_back(team):
    team.project.write("CLAUDE.md", "# App\n\n## A\n\nFor ratios, use Decimal and never float.\n\n## B\n\nUse tabs.\n")
    team.project.run("archive", "--all-but-safety")
    team.ran([sh("ls"), user("No, use Decimal for ratios, not float.")], 1, day=FUTURE)
    (found,) = team.regenerate().missed
    assert "Decimal" in "".join(found.archived.entry.text)


def test_lessons_for_a_file_in_conflict_are_reported_as_left_out(team):
    team.project.write("AGENTS.md", "<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> other\n")
    result = team.ran([sh("make test", "3 passed")]).regenerate()
    assert [(one.state, one.reason) for one in result.decisions] == [("left out", "for AGENTS.md")]
    assert "conflict marker" in result.errors[0]


def test_a_line_that_runs_keep_failing_on_is_reported_first_and_corrected_after_a_yes(team):
    text = "# App\r\n\r\nWe like pytest: run `pytest -q` often.\r\n\r\n```\r\nmake && pytest\r\n```\r\n"
    team.project.write("CLAUDE.md", text)
    report = team.ran([*TRAP, *WORKS]).project.run("regenerate").stdout
    assert report.startswith("Runs contradict") and team.project.read("CLAUDE.md").startswith(text)
    team.project.run("regenerate", "--accept", re.search(r"--accept (\w{8})", report)[1])
    assert team.project.read("CLAUDE.md").startswith(re.sub("(`|&& )pytest", r"\1uv run pytest", text))
    assert not team.regenerate().contradictions


def test_what_a_page_says_is_not_learned_again(team):
    team.project.write("AGENTS.md", "# App\n\n## Read when needed\n\n- Before testing, read `docs/testing.md`.\n")
    team.project.write("docs/testing.md", "Run `make test`.\n")
    assert team.ran(WORKS).lines()[1:] == LINES[1:]


def test_of_two_ways_the_one_that_succeeded_comes_first(team):
    team.project.write("Makefile", "test:\n\ttrue\n")
    team.project.write("package.json", '{"scripts": {"test": "true"}}')
    team.ran([sh("make test", "3 passed")], 4).ran([sh("npm test", "3 passed")], 3)
    assert team.lines() == ["Test: `make test`, `npm test`"]
    team.remove()
    for number in range(3):
        team.project.run("runs", "label", f"batch1-{number}", "success")
    assert team.lines() == ["Test: `npm test`, `make test`"]
