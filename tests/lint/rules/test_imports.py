import pytest

GUIDE = {"docs/guide.md": "Port 81 is taken.\n"}
CODEX = {".codex/config.toml": ""}


def test_imports_too_deep_or_circular(lint):
    chain = {"CLAUDE.md": "@1.md\n", **{f"{n}.md": f"@{n + 1}.md\n" for n in range(1, 5)}, "5.md": "Port 81.\n"}
    assert [f.path for f in lint(chain, "import-chain")] == ["4.md"]
    assert [(f.path, "leads back" in f.message) for f in lint({"2.md": "@1.md\n"}, "import-chain")] == [("2.md", True)]


def test_gemini_cli_goes_one_import_further(lint):
    chain = {"GEMINI.md": "@f1.md\n", **{f"f{n}.md": f"@f{n + 1}.md\n" for n in range(1, 6)}, "f6.md": "Port 81.\n"}
    assert [f.path for f in lint(chain, "import-chain")] == ["f5.md"]


@pytest.mark.parametrize(
    ("text", "failing"),
    [
        ("See @docs/guide.md for more.", ""),
        ("See `@docs/guide.md`.", ""),
        ("Write to ops@docs/guide.md.", ""),
        ("@docs/guide.md\n\nSee @docs/guide.md.", ""),
        ("See @docs/guide.md.", "CLAUDE.md GEMINI.md"),
        ("- @docs/guide.md: ports", "CLAUDE.md GEMINI.md"),
        ("Ports (@docs/guide.md) differ.", "CLAUDE.md GEMINI.md"),
        ("Read @docs/guide.md's table.", "CLAUDE.md GEMINI.md"),
        ("@docs/guide.md를 읽으세요.", "CLAUDE.md GEMINI.md"),
        ("详见：@docs/guide.md。然后", "CLAUDE.md GEMINI.md"),
        ("Read **@docs/guide.md** first.", "GEMINI.md"),
        ("@docs/guide.md#ports", "GEMINI.md"),
    ],
)
def test_what_touches_an_import(lint, text, failing):
    found = lint({"CLAUDE.md": text, "GEMINI.md": text, **GUIDE}, "punctuated-import")
    assert [f.path for f in found] == failing.split()


def test_the_line_of_a_punctuated_import_and_whom_it_is_for(lint):
    assert lint({"AGENTS.md": "Ports differ.\nSee @docs/guide.md.\n", **GUIDE}) == []
    [found] = lint({"CLAUDE.md": "@AGENTS.md\n"})
    assert (found.path, found.line, found.message.split(" does")[0]) == ("AGENTS.md", 2, "Claude Code")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"AGENTS.md": "@docs/guide.md\n", **CODEX}, [("AGENTS.md", "warning")]),
        ({"AGENTS.md": "See @docs/guide.md for ports.\n", **CODEX}, [("AGENTS.md", "suggestion")]),
        ({"api/AGENTS.md": "- @../docs/guide.md\n", **CODEX}, [("api/AGENTS.md", "warning")]),
        ({"CLAUDE.md": "@docs/guide.md\n", "opencode.json": "{}"}, [("CLAUDE.md", "warning")]),
        (
            {".github/instructions/a.instructions.md": "@../../docs/guide.md\n"},
            [(".github/instructions/a.instructions.md", "warning")],
        ),
        ({"AGENTS.md": "@docs/guide.md\n", "CLAUDE.md": "@AGENTS.md\n"}, []),
        ({"AGENTS.md": "Run it.\n", "CLAUDE.md": "@docs/guide.md\n", "opencode.json": "{}", **CODEX}, []),
        ({"AGENTS.md": "@docs/guide.md\n", "opencode.json": '{"instructions": ["docs/*.md"]}'}, []),
        ({"GEMINI.md": "@docs/guide.md\n", ".github/copilot-instructions.md": "Run it.\n"}, []),
    ],
)
def test_imports_that_an_agent_in_use_does_not_expand(lint, files, expected):
    assert [(f.path, f.severity) for f in lint(files | GUIDE, "inert-import")] == expected
