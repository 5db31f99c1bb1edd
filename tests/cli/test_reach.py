"""What `check` covers beyond the files that load at the start."""

import json
import re

import pytest

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"
HELPER = "---\nname: reviewer\ndescription: Reviews a diff. Example: any change.\n---\n"
SKILL = "---\nname: ship\ndescription: Ships. Use when releasing.\n---\nSee [more](references/a.md) and steps.md.\n"


def checked(project, *arguments):
    return json.loads(project.run("check", "--format", "json", *arguments, status=None).stdout)


def found(report):
    return [(one["path"], one["rule"]) for one in report["findings"]]


def at_home(project, path, text):
    file = project.home / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def test_sub_agents_and_commands_are_checked_and_never_archived(project):
    paths = [".claude/agents/team/a.md", ".github/agents/a.agent.md", ".gemini/agents/a.md", ".opencode/agent/a.md"]
    paths += [".cursor/commands/a.md", ".github/prompts/a.prompt.md", "web/.claude/commands/a.md"]
    for path in paths:
        project.write(path, f"{HELPER}You are a senior engineer.\n\nWrite clean code.\n\nLog in with {TOKEN}.\n")
    project.write(".claude/agents/README.md", TOKEN)
    failing = [one for one in checked(project)["findings"] if one["severity"] != "suggestion"]
    assert [(one["path"], one["rule"]) for one in failing] == [(path, "secret") for path in sorted(paths)]
    assert checked(project, ".claude/agents")["files"] == [paths[0]]
    project.commit()
    project.run("archive")
    assert project.git("status", "--porcelain") == ""


def test_a_sub_agent_costs_its_description(project):
    project.write(".claude/agents/a.md", HELPER + "Look at each line.\n" * 50)
    [load] = checked(project)["agents"]
    assert (load["agent"], load["tokens"], load["files"]) == ("Claude Code", 11, [])


def test_a_skills_references_are_checked_for_their_facts_alone(project):
    project.write(".claude/skills/ship/SKILL.md", SKILL)
    for name in ("references/a.md", "steps.md", "notes.md", "assets/steps.md"):
        project.write(f".claude/skills/ship/{name}", "Write clean code.\n\nRead [this](gone.md).\n")
    pages = [".claude/skills/ship/references/a.md", ".claude/skills/ship/steps.md"]
    assert found(checked(project)) == [(page, "broken-link") for page in pages]
    assert found(checked(project, pages[0])) == found(checked(project, pages[0].removesuffix("/a.md")))


def test_include(project):
    project.write("agentlint.toml", 'include = ["ai/", ".windsurfrules"]\nexclude = ["ai/old.md"]\n')
    for path in ("ai/a.md", "ai/old.md", "ai/logo.svg", ".windsurfrules", "other.md"):
        project.write(path, "Port 81 is taken.\n")
    report = checked(project)
    assert (report["files"], report["agents"]) == ([".windsurfrules", "ai/a.md"], [])


def test_the_users_own_guidance_and_memory(project):
    project.write("CLAUDE.md", "Port 81 is taken.\n\n@~/private.md\n")
    project.write("src/app.py")
    memory = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(project.root.resolve()))}/memory"
    at_home(project, "private.md", TOKEN)
    at_home(project, ".claude/CLAUDE.md", "Write clean code.\n\nSee `src/main.py`.\n\n@~/notes/git.md\n")
    at_home(project, "notes/git.md", f"Push with {TOKEN}.\n")
    at_home(project, ".claude/rules/a.md", "Answer in Norwegian.\n")
    at_home(project, ".claude/rules/sql.md", "---\npaths: db/*.sql\n---\nKeywords are in lower case.\n")
    at_home(project, f"{memory}/MEMORY.md", "".join(f"- Port {n} is taken.\n" for n in range(201)))
    at_home(project, f"{memory}/auth.md", "Sessions are checked in `src/auth.py`.\n")
    at_home(project, ".claude/projects/another/memory/MEMORY.md", TOKEN)
    assert checked(project)["files"] == ["CLAUDE.md"]
    report = checked(project, "--user")
    assert found(report) == [
        ("~/.claude/CLAUDE.md", "generic-advice"),
        (f"~/{memory}/MEMORY.md", "over-byte-limit"),
        (f"~/{memory}/auth.md", "missing-path"),
        ("~/notes/git.md", "secret"),
    ]
    mine = ["~/.claude/rules/a.md", "~/.claude/CLAUDE.md", f"~/{memory}/MEMORY.md", "~/notes/git.md"]
    assert report["agents"][0]["files"] == ["CLAUDE.md", *mine]
    assert report["archivable"]["passages"] == 0
    assert "no PATH, revision or edit" in project.run("check", "--user", "--fix", status=2).stderr


@pytest.mark.parametrize(("variable", "file"), [("CODEX_HOME", "AGENTS.md"), ("GEMINI_CLI_HOME", ".gemini/GEMINI.md")])
def test_a_variable_moves_the_users_folder(project, tmp_path, variable, file):
    project.environment[variable] = str(tmp_path / "elsewhere")
    at_home(project, f"../elsewhere/{file}", "Answer in Norwegian.\n")
    assert [load["files"] for load in checked(project, "--user")["agents"]] == [[f"${variable}/{file}"]]
