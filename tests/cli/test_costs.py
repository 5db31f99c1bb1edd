"""Where the tokens go, the budget, and the order of the report."""

import json

import pytest


def facts(tokens, noun="Port"):
    """Lines that no rule objects to, of five tokens each."""
    return "".join(f"{noun} {number} is taken\n\n" for number in range(1_000, 1_000 + tokens // 5))


def checked(project, *arguments):
    return json.loads(project.run("check", "--format", "json", *arguments, status=None).stdout)


@pytest.fixture
def heavy(project):
    sections = f"## Ports\n\n{facts(1_000)}### Spare\n\n{facts(100, 'Slot')}## Desks\n\n{facts(500, 'Desk')}"
    project.write("CLAUDE.md", f"# Ledger\n\n<!-- {'unsent ' * 200}-->\n\n@db/schema.sql\n\n{sections}")
    project.write("db/schema.sql", "create table a (b);\n" * 600)
    project.write(
        ".claude/skills/a/SKILL.md", "---\nname: a\ndescription: Ships a. Use when releasing.\n---\nRun `a`.\n"
    )
    return project


def test_tokens_by_file_import_and_section_add_up(heavy):
    loads = checked(heavy)["agents"]
    schema, main, skills = loads[0]["sources"]
    assert (schema["kind"], schema["path"], schema["imported_by"]) == ("import", "db/schema.sql", "CLAUDE.md")
    assert (skills["kind"], skills["count"]) == ("skills", 1)
    sections = [(one["heading"], round(one["tokens"], -2)) for one in main["sections"]]
    assert sections == [("Ledger", 0), ("Ports", 1_100), ("Desks", 500)]
    assert sum(one["tokens"] for one in main["sections"]) == main["tokens"]
    assert all(sum(one["tokens"] for one in load["sources"]) == load["tokens"] for load in loads)
    shown = heavy.run("check").stdout
    assert "db/schema.sql, imported by CLAUDE.md" in shown and "Ports (line 7)" in shown
    assert "Ledger (line 1)" not in shown and "Ledger (line 1)" in heavy.run("check", "--tokens").stdout


def test_what_codex_cuts_off_is_not_counted(project):
    project.write("AGENTS.md", f"## A\n\n{facts(9_000)}## B\n\n{facts(100)}")
    [source] = next(load for load in checked(project)["agents"] if load["agent"] == "Codex")["sources"]
    assert [(one["heading"], one["tokens"]) for one in source["sections"]] == [("A", 8_192)]


def test_a_heavy_import_is_said_and_a_bridge_is_not(heavy):
    heavy.write("GEMINI.md", "@AGENTS.md\n")
    heavy.write("AGENTS.md", facts(3_000, "Room"))
    [found] = [one for one in checked(heavy)["findings"] if one["rule"] == "heavy-import"]
    assert (found["path"], found["line"]) == ("CLAUDE.md", 5) and "adds 3,000 tokens" in found["message"]


def test_an_import_is_no_dead_weight_and_saves_only_those_who_follow_it(project):
    project.write("AGENTS.md", f"# Shop\n\n@src/big.py\n\n## Ports\n\n{facts(50)}")
    project.write("CLAUDE.md", "@AGENTS.md\n")
    project.write("src/big.py", "x = 1\n" * 600)
    report = checked(project)
    assert [one["rule"] for one in report["findings"] if one["removal"]] == []
    saved = {load["agent"]: load["tokens"] - load["tokens_after_slim"] for load in report["agents"]}
    assert (saved["Claude Code"], saved["Codex"]) == (900, 0)


def test_the_budget(heavy):
    heavy.write(".cursorrules", "Port 81 is taken.\n")
    tokens = checked(heavy)["agents"][0]["tokens"]
    heavy.write("agentlint.toml", f"max-tokens = {tokens}\n")
    heavy.run("check")
    said = heavy.run("check", "--max-tokens", tokens - 1, status=1).stdout
    assert f"error[over-budget] Claude Code loads {tokens:,} tokens on every request, 1 over" in said
    heavy.commit()
    heavy.write("db/schema.sql", heavy.read("db/schema.sql") + "create table c (d);\n")
    heavy.git("add", "-A")
    assert "over-budget" in heavy.run("check", "--staged", status=1).stdout
    heavy.run("check", "--write-baseline", status=1)
    heavy.write("agentlint.toml", 'max-tokens = "many"\n')
    assert "whole number" in heavy.run("check", status=2).stderr


def test_errors_come_first_and_help_is_given_once(project):
    project.write("src/app.py")
    project.write("AGENTS.md", "Write clean code.\n\n" + "".join(f"See `src/a{n}.py`.\n\n" for n in range(20)))
    project.write("web/AGENTS.md", b"\xff")
    shown = project.run("check", status=1).stdout
    assert shown.startswith("web") and shown.count("Correct it") == 1 and "and 15 more of missing-path" in shown
    assert shown.index("missing-path") < shown.index("generic-advice")
    assert "1 error, 21 warnings." in shown
    assert project.run("check", "--format", "concise", status=1).stdout.count("warning[") == 21


def test_a_description_does_not_fail(project):
    project.write(
        "CLAUDE.md", "This file provides guidance to Claude Code when working with code in this repository.\n"
    )
    assert [(one["severity"], one["removal"]) for one in checked(project)["findings"]] == [("suggestion", "certain")]
    project.run("check")


def test_what_slim_would_save(project):
    rows = "".join(
        f"| GET | `/v1/ledgers/{n}/entries` | Returns the entries of ledger {n}, by date |\n" for n in range(120)
    )
    reference = f"## API reference\n\n### Endpoints\n\n| Method | Path | Description |\n|---|---|---|\n{rows}"
    project.write("CLAUDE.md", f"# Ledger\n\n## Commands\n\n- Run `make test` before each commit.\n\n{reference}")
    project.commit()
    slimmed = json.loads(project.run("slim", "--dry-run", "--format", "json").stdout)["agents"][0]
    estimated, exact = checked(project)["agents"][0], checked(project, "--tokens")["agents"][0]
    assert exact["tokens_after_slim"] == slimmed["after"] < slimmed["before"] / 2
    assert estimated["tokens_after_slim"] == pytest.approx(slimmed["after"], abs=slimmed["before"] / 10)
    taken = {one["heading"]: one["unloaded_by_slim"] / one["tokens"] for one in exact["sources"][0]["sections"]}
    assert (taken["Commands"], taken["Endpoints"]) == (0, 1)
    assert "agentlint slim" in project.run("check").stdout and project.git("status", "--porcelain", "--ignored") == ""
    project.run("slim")
    assert "slim" not in project.run("check").stdout
