import pytest


def filler(lines, word):
    return "```\n" + f"{word:<99}\n" * lines + "```\n"


def test_codex_cuts_the_deepest_file(lint):
    files = {"AGENTS.md": filler(280, "root"), "api/AGENTS.md": filler(100, "api")}
    assert [(f.path, f.line) for f in lint(files, "over-byte-limit")] == [("api/AGENTS.md", 49)]
    assert lint({".codex/config.toml": "project_doc_max_bytes = 65536"}, "over-byte-limit") == []


def test_hidden_files(lint):
    agents = {"AGENTS.md": "Run `make test`.\n"}
    assert "Claude Code never" in lint(agents | {"CLAUDE.md": "Port 81 is taken.\n"}, "hidden-file")[0].message
    assert lint({"CLAUDE.md": "@AGENTS.md\n"}) == []
    assert [f.severity for f in lint({"AGENTS.override.md": ""}, "hidden-file")] == ["warning"]


def test_imports_too_deep_or_circular(lint):
    chain = {"CLAUDE.md": "@1.md\n", **{f"{n}.md": f"@{n + 1}.md\n" for n in range(1, 5)}, "5.md": "Port 81.\n"}
    assert [f.path for f in lint(chain, "import-chain")] == ["4.md"]
    assert [(f.path, "leads back" in f.message) for f in lint({"2.md": "@1.md\n"}, "import-chain")] == [("2.md", True)]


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
