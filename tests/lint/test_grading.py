import pytest

SOURCES = {"src/app.py": "", "package.json": '{"devDependencies": {"vitest": "1"}}'}
STALE = "Sessions are checked in `src/auth.py`.\n"
FACTS = "".join(f"- Port {8000 + number} serves tenant {number}.\n" for number in range(60))
SKILL = "---\nname: a\ndescription: Use when plotting.\n---\n"
WORDY = SKILL.replace("plotting", "plotting " * 120)
INSTALLED = {"skills-lock.json": '{"version": 1, "skills": {"a": {"source": "acme/skills"}}}'}
TOKEN = "Send eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI{}In0.q8Zr4Tn1Vb7Kx2Lm9Pw3\n"
LINK = "Read [the guide](guide.md).\n"


def failing(lint, files):
    return {finding.rule for finding in lint(SOURCES | files) if finding.severity != "suggestion"}


@pytest.mark.parametrize(
    ("rule", "fails", "passes"),
    [
        ("missing-path", {"legacy/AGENTS.md": STALE}, {"legacy/shop/AGENTS.md": STALE}),
        ("missing-path", {"AGENTS.md": STALE}, {"AGENTS.md": f"<!-- rtk v2 -->\n{STALE}<!-- /rtk -->\n"}),
        ("missing-path", {"AGENTS.md": "`src/auth.py`를 읽으세요.\n"}, {"AGENTS.md": "`src/auth.py`는 제거됨.\n"}),
        (
            "generic-advice",
            {"AGENTS.md": "Write clean, readable code.\n"},
            {"AGENTS.md": f"{FACTS}\nWrite clean, readable code.\n"},
        ),
        ("broken-link", {"skills/a/SKILL.md": SKILL + LINK}, {"vendored/skills/a/SKILL.md": SKILL + LINK}),
        ("broken-link", {"AGENTS.md": LINK}, {"AGENTS.md": f"## Example 2\n\n### Steps\n\n- Next:\n  - {LINK}"}),
        ("skill-spec", {".agents/skills/a/SKILL.md": WORDY}, {".agents/skills/a/SKILL.md": WORDY, **INSTALLED}),
        ("secret", {"AGENTS.md": TOKEN.format("5ODc2NTQzMjEw")}, {"AGENTS.md": TOKEN.format("xMjM0NTY3ODkw")}),
        ("replaced-tool", {"AGENTS.md": "Tests use Jest.\n"}, {".claude/rules/a.md": "Tests use Jest.\n"}),
        ("invisible-unicode", {"AGENTS.md": "Run `make\u200b a`.\n"}, {"AGENTS.md": "See \u200b**this**.\n"}),
        (
            "opposed-rules",
            {"AGENTS.md": "- Use tuples.\n- Use lists, not tuples.\n"},
            {"AGENTS.md": "- Use tuples.\n- Use lists for results, not tuples.\n"},
        ),
        (
            "secret",
            {"examples/shop/AGENTS.md": "user_token = q8Zr4Tn1Vb7Kx2Lm9Pw3\n"},
            {"AGENTS.md": "user_token = mockOAuth2Server.issueJwt4U(\n"},
        ),
    ],
)
def test_only_what_is_worth_acting_on_fails(project, lint, rule, fails, passes):
    assert failing(lint, fails) == {rule}
    for path in fails:
        (project.root / path).unlink()
    assert failing(lint, passes) == set()


def test_a_starter_kit_may_link_to_what_its_users_will_write(project, lint):
    assert failing(lint, {"AGENTS.md": LINK}) == {"broken-link"}
    project.root = project.root.rename(project.root.with_name("shop-starter"))
    assert failing(lint, {}) == set()
