import pytest


@pytest.mark.parametrize(
    ("path", "field", "is_dead"),
    [
        (".cursor/rules/a.mdc", "globs: **/*.ts", False),
        (".cursor/rules/a.mdc", "globs: *.py, src/**/*.{ts,tsx}", False),
        (".cursor/rules/a.mdc", "globs:", False),
        (".cursor/rules/a.mdc", "globs: web/**\nalwaysApply: true", False),
        (".cursor/rules/a.mdc", "globs: web/**", True),
        (".claude/rules/a.md", 'paths:\n  - "src/**"', False),
        (".claude/rules/a.md", 'paths: ["web/**/*.ts"]', True),
        (".github/instructions/a.instructions.md", 'applyTo: "src/**/*.py"', True),
    ],
)
def test_globs(lint, path, field, is_dead):
    found = lint({path: f"---\n{field}\n---\nPort 81 is taken.\n", "src/a.ts": ""})
    assert [f.rule for f in found] == ["dead-glob"] * is_dead


def test_a_starter_kit_and_ignored_folders_have_no_dead_globs(lint):
    rule = "---\nglobs: web/**\n---\nPort 81 is taken.\n"
    assert lint({".cursor/rules/a.mdc": rule, ".gitignore": "web/\n"}) == []
    assert lint({".cursor/rules/b.mdc": rule, ".cursor/rules/c.mdc": rule, ".gitignore": ""}) == []


@pytest.mark.parametrize(
    ("path", "fields", "severity"),
    [
        (".claude/rules/a.md", 'globs: "src/**"\nalwaysApply: false', "warning"),
        (".claude/rules/a.md", 'applyTo: "src/**"', "warning"),
        ("web/.claude/rules/a.md", "path:\n  - src/**", "warning"),
        (".cursor/rules/a.mdc", "paths:\n  - src/**", "warning"),
        (".cursor/rules/a.mdc", "globs:\napplyTo: src/**", "warning"),
        (".github/instructions/a.instructions.md", 'globs: "src/**"', "warning"),
        (".github/instructions/a.instructions.md", 'paths: "src/**"', "suggestion"),
        (".claude/rules/a.md", 'globs: "src/**"\npaths: "src/**"', None),
        (".claude/rules/a.md", 'globs: "**/*"', None),
        (".claude/rules/a.md", 'globs: "src/**"\nalwaysApply: true', None),
        (".claude/rules/a.md", "description: Ports.", None),
    ],
)
def test_another_agents_scope_key(lint, path, fields, severity):
    found = lint({path: f"---\n{fields}\n---\nPort 81 is taken.\n", "src/a.ts": ""})
    assert [(f.rule, f.severity) for f in found] == ([("scope-key", severity)] if severity else [])
