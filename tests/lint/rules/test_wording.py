"""Shouting, repetition, layout rules, long procedures and hazards."""

import pytest
from skills_ref import validate


@pytest.mark.parametrize(
    ("loud", "calm"),
    [
        ("IMPORTANT: You MUST ALWAYS run `make GEN`!!!", "Important: You must always run `make GEN`."),
        (
            "- **NEVER** EVER push. ALWAYS USE THE API. It is CRITICAL!",
            "- **Never** ever push. Always use the API. It is critical!",
        ),
        (
            "NEVER EVER USE CORS, and NEVER write user!! in Kotlin.",
            "Never ever use CORS, and never write user!! in Kotlin.",
        ),
        ("1. DO NOT EDIT API_KEY or NOT NULL columns; NEVER.", "1. Do not edit API_KEY or NOT NULL columns; never."),
    ],
)
def test_shouting_is_calmed_once(project, loud, calm):
    project.write("AGENTS.md", f"\ufeff# A\r\n\r\n{loud}")
    project.run("check", "--fix", "--dry-run")
    assert loud in project.read("AGENTS.md")
    for fixed in ("Fixed 1 finding", "Fixed 0 findings"):
        assert fixed in project.run("check", "--fix").stdout
        assert project.read("AGENTS.md") == f"\ufeff# A\r\n\r\n{calm}"


@pytest.mark.parametrize(
    "text",
    [
        "NEVER commit `.env`.",
        "> [!IMPORTANT]\n> Start with // DO NOT EDIT and use the AND, OR and NOT operators.",
        'It prints "YOU MUST NEVER DO THAT".',
        "Per RFC 2119, a client MUST NOT retry and MUST log.",
    ],
)
def test_not_shouting(lint, text):
    assert lint(text) == []


def test_calming_what_might_be_a_name_is_not_safe(lint):
    (finding,) = lint("YOU MUST NEVER EDIT THE LICENSE FILE.\n")
    assert (finding.fix.text, finding.fix.safe) == ("You must never edit the license file.\n", False)


def test_text_loaded_twice(lint):
    line = "Invoice numbers have no gaps, so take one only inside the saving transaction.\n"
    assert lint({"a/AGENTS.md": line, "b/AGENTS.md": line}) == []
    assert [f.path for f in lint(line, "duplicate-text")] == ["a/AGENTS.md", "b/AGENTS.md"]


def test_layout_rules_need_a_formatter(lint):
    text = "- Use 2 spaces for indentation.\n- Use tabs in `Makefile`.\n\n## Rust\n\n- Indent with 4 spaces.\n"
    assert lint(text, "formatter-rule") == []
    assert [f.line for f in lint({".prettierrc": "{}"}, "formatter-rule")] == [1]


def test_a_long_procedure_becomes_a_valid_skill(project):
    step = "Register the exporter in `EXPORTERS`, after the ones that it wraps, since the table is walked in order " * 2
    steps = "".join(f"{n}. {step}{n}.\n" for n in range(1, 7))
    project.write("AGENTS.md", f"# A\n\n## Adding an exporter\n\n{steps}\n## Ports\n\nPort 81 is taken.\n")
    assert "Fixed 0" in project.run("check", "--fix").stdout
    project.run("check", "--fix", "--unsafe-fixes")
    path = ".agents/skills/adding-an-exporter/SKILL.md"
    assert (
        project.read("AGENTS.md")
        == f"# A\n\n## Adding an exporter\n\nFollow `{path}`.\n\n## Ports\n\nPort 81 is taken.\n"
    )
    assert steps in project.read(path) and "Use when adding an exporter." in project.read(path)
    assert validate((project.root / path).parent) == []


def test_a_secret_is_reported_and_not_repeated(project):
    token = "ghp_" + "Zq8Lm3Vt7Rk2Wn9Yd4Hs6Jf5Gp0Uc1Ex"
    project.write("AGENTS.md", f"YOU MUST ALWAYS use {token} here.\n\nLocally: postgres://app:hunter2@localhost/app\n")
    for style in ("text", "json"):
        output = project.run("check", "--format", style, status=1).stdout
        assert output.count("holds a credential") == 1
        assert token not in output


def test_invisible_characters(project):
    family = "👨\u200d👩\u200d👧"
    project.write("AGENTS.md", f"Run make\u200b test\U000e0041\u202e {family}\n")
    assert "U+200B, U+202E, U+E0041" in project.run("check", status=1).stdout
    project.run("check", "--fix")
    assert project.read("AGENTS.md") == f"Run make test {family}\n"
