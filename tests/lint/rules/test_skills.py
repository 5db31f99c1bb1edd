import pytest

PATH = ".agents/skills/ship/SKILL.md"


def skill(fields="name: ship\ndescription: Ships a build.", closing="---", body="Run `make ship`.\n"):
    return f"---\n{fields}\n{closing}\n{body}"


def faults(findings):
    return [finding for finding in findings if finding.rule != "skill-trigger"]


@pytest.mark.parametrize(
    "text",
    [
        skill(),
        skill().replace("\n", "\r\n"),
        skill("name: ship\ndescription: Ships a build --- then tags it."),
        skill("name: ship\ndescription: >\n  Ships.\nallowed-tools: Bash(make ship *) Read"),
        skill("name: ship\ndescription: Ships.\nallowed-tools: [Read, Grep, Frobnicate]\nmodel: any"),
        skill("name: ship\ndescription: Ships.\n2031: x\non: y"),
    ],
)
def test_valid_skills(lint, text):
    assert faults(lint({PATH: text})) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (skill(closing="---oops"), "not closed"),
        (skill("name: ship\ndescription: Use when: asked"), "not valid YAML"),
        (skill("name: ship\ndescription: x\nloop: &a [*a]"), "not valid YAML"),
        (skill("x: " + "[" * 100_000), "more than"),
        (skill("- a list"), "key: value"),
        ("Just a body.\n", "no frontmatter"),
        (skill("name: ship"), "`description` is missing"),
        (skill("name: ship\ndescription: " + "x" * 1000 + " --- " + "x" * 20), "1,025 characters"),
        (skill("name: Ship_It\ndescription: x"), "not a valid name"),
        (skill("name: a--b\ndescription: x"), "not a valid name"),
        (skill("name: deploy\ndescription: x"), "name of its folder"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_skills(lint, text, words):
    assert [words in finding.message for finding in faults(lint({PATH: text}))] == [True]


@pytest.mark.parametrize(
    ("path", "fields", "severities"),
    [
        (".claude/skills/ship/SKILL.md", "description: Ships.", []),
        (".claude/skills/ship/SKILL.md", "description: Ships.\nargument-hint: [a] [b]", []),
        (".claude/skills/ship/SKILL.md", "description: a: b\nargument-hint: [a] [b]", ["error"]),
        (".claude/skills/ship_it/SKILL.md", "name: ship_it\ndescription: Ships.", ["suggestion"]),
        (".claude/skills/ship_it/SKILL.md", "name: ship_it\ndescription: Ships.\nauthor: Acme", []),
        ("plugins/amp-skill/SKILL.md", "name: ship\ndescription: Ships.", ["suggestion"]),
        (PATH, "description: Ships.", ["warning"]),
    ],
)
def test_only_what_an_agent_would_skip_fails(lint, path, fields, severities):
    assert [finding.severity for finding in faults(lint({path: skill(fields)}))] == severities


def test_names_collide_only_between_different_skills(lint):
    assert lint({PATH: skill(), ".claude/skills/ship/SKILL.md": skill()}, "skill-collision") == []
    assert len(lint({PATH: skill(body="Run `make other`.\n")}, "skill-collision")) == 1


@pytest.mark.parametrize(
    ("files", "agents"),
    [
        ({".claude/skills/ops/ship/SKILL.md": skill()}, ["Claude"]),
        ({"web/.claude/skills/a/b/ship/SKILL.md": skill()}, ["Claude"]),
        ({".claude/skills/SKILL.md": skill()}, ["Claude"]),
        ({".gemini/skills/ops/ship/SKILL.md": skill()}, ["Gemini"]),
        ({".agents/skills/ops/ship/SKILL.md": skill()}, []),
        ({".agents/skills/ops/ship/SKILL.md": skill(), "GEMINI.md": ""}, ["Gemini"]),
        ({".claude/skills/ship/SKILL.md": skill(), ".claude/skills/ship/example/SKILL.md": skill()}, []),
        ({".claude/skills/_old/ship/SKILL.md": skill()}, []),
        ({".agents/skills/ship/SKILL.md": "\ufeff" + skill()}, ["Codex"]),
        ({".claude/skills/ship/SKILL.md": "\ufeff" + skill()}, []),
        ({".claude/skills/ship/SKILL.md": skill(f"description: {'a' * 900}\nwhen_to_use: {'b' * 900}")}, ["With"]),
    ],
)
def test_skills_that_an_agent_drops(lint, files, agents):
    assert [finding.message.split()[0] for finding in lint(files, "dropped-skill")] == agents


def test_a_command_is_linted_but_neither_archived_nor_held_to_the_specification(lint):
    text = (
        "---\nargument-hint: [a] [b]\n---\nYou are an expert engineer.\n\nWrite clean code.\n\nSee [this](gone.md).\n"
    )
    assert [finding.rule for finding in lint({".claude/commands/ship.md": text})] == ["broken-link"]
