import pytest

LOUD = "YOU MUST ALWAYS read `src/gone.py`.\n"
FILES = {"src/a.py": ""}


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (LOUD, ["missing-path", "shouting"]),
        ("<!-- agentlint: ignore shouting -->\n" + LOUD, ["missing-path"]),
        ("<!-- agentlint: ignore shouting -->\n<!-- agentlint: ignore missing-path -->\n" + LOUD, []),
        ("<!-- agentlint: ignore -->\n\n" + LOUD, []),
        (LOUD.strip() + " <!-- agentlint: ignore shouting, missing-path -->\n", []),
        ("<!-- agentlint: ignore -->\n## A\n\nText.\n\n" + LOUD, []),
        ("<!-- agentlint: ignore -->\nText.\n\n" + LOUD, ["missing-path", "shouting"]),
        (LOUD + "\n<!-- agentlint: ignore-file missing-path -->\n", ["shouting"]),
        ("<!-- agentlint: off -->\n" + LOUD + "<!-- agentlint: on -->\nWrite clean code.\n", ["generic-advice"]),
        ("`<!-- agentlint: ignore-file -->`\n\n" + LOUD, ["missing-path", "shouting"]),
        ("<!-- agentlint: ignore because Legal wants it -->\nWrite clean code.\n", []),
        ("<!-- agentlint: keep -->\nWrite clean code.\n", []),
        ("<!-- agentlint: keep -->\n- Write clean code.\n- Follow best practices.\n", ["generic-advice"]),
        ("- Write clean code. <!-- agentlint: keep -->\n", []),
        ("<!-- agentlint: kep -->\nWrite clean code.\n", ["unknown-directive"]),
    ],
)
def test_directives(lint, text, left):
    assert [finding.rule for finding in lint({"AGENTS.md": text, **FILES})] == left
