import pytest

PATH = ".agents/skills/ship/SKILL.md"


def skill(fields="name: ship\ndescription: Ships a build.", closing="---", body="Run `make ship`.\n"):
    return f"---\n{fields}\n{closing}\n{body}"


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
    assert lint({PATH: text}) == []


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
    assert [words in finding.message for finding in lint({PATH: text})] == [True]


def test_names_collide_only_between_different_skills(lint):
    assert lint({PATH: skill(), ".claude/skills/ship/SKILL.md": skill()}) == []
    assert len(lint({PATH: skill(body="Run `make other`.\n")}, "skill-collision")) == 1
