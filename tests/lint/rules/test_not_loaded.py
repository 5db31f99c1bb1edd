import json

import pytest

from tests.platforms import IGNORES_CASE, needs_symlinks

TEXT = "Port 81 is taken.\n"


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


def test_a_lower_limit_and_another_name(lint):
    config = 'project_doc_max_bytes = 1000\nproject_doc_fallback_filenames = ["TEAM.md"]'
    found = lint({"TEAM.md": filler(20, "root"), ".codex/config.toml": config}, "over-byte-limit")
    assert [(f.path, f.line) for f in found] == [("TEAM.md", 11)]


@pytest.mark.parametrize(
    ("files", "is_hidden"),
    [
        ({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Run it.\n"}, True),
        ({".claude/CLAUDE.md": "Run it.\n"}, True),
        ({"CLAUDE.local.md": "Run it.\n"}, True),
        ({"AGENTS.md": "Run it.\n"}, False),
        ({"CLAUDE.md": "Run it.\n", "a/b/CLAUDE.md": "@AGENTS.md\n"}, False),
        ({"CLAUDE.md": "Run it.\n", "a/CLAUDE.md": "@b/AGENTS.md\n"}, False),
        ({"CLAUDE.md": "Read a/b/AGENTS.md before you work there.\n"}, False),
        ({"CLAUDE.md": "Run it.\n", ".claude/settings.json": '{"claudeMdExcludes": ["**/b/*.md"]}'}, False),
    ],
)
def test_a_claude_file_above_hides_a_nested_agents_md(lint, files, is_hidden):
    found = lint({"a/b/AGENTS.md": TEXT, **files}, "hidden-file")
    assert [f.path for f in found] == (["a/b/AGENTS.md"] if is_hidden else [])


def test_a_template_is_not_meant_to_be_loaded(lint):
    files = {"CLAUDE.md": "Run it.\n", "templates/web/AGENTS.md": TEXT, "apps/web/AGENTS.md": TEXT}
    assert [f.path for f in lint(files, "hidden-file")] == ["apps/web/AGENTS.md"]


def reported(project, files, status=0):
    for path, text in files.items():
        project.write(path, text)
    report = json.loads(project.run("check", "--format", "json", status=status).stdout)
    return [(finding["path"], finding["rule"], finding["severity"]) for finding in report["findings"]]


@pytest.mark.parametrize(
    ("path", "is_misnamed"),
    [
        ("Agents.md", True),
        ("CLAUDE.MD", True),
        (".claude/claude.md", True),
        ("web/claude.md", True),
        (".github/Copilot-Instructions.md", True),
        (".github/instructions/sql.md", True),
        (".claude/rules/sql.mdc", True),
        (".agents/skills/a.md", True),
        ("docs/agents.md", False),
        (".claude/commands/agents.md", False),
        (".claude/skills/README.md", False),
    ],
)
def test_misnamed_files(project, path, is_misnamed):
    found = reported(project, {path: f"---\nname: a\ndescription: It.\n---\n{TEXT}", "web/package.json": "{}"})
    assert found == ([(path, "misnamed-file", "suggestion")] if is_misnamed else [])


def test_a_miscased_file_is_linted_where_the_disk_ignores_case(project):
    project.write("agents.md", TEXT)
    report = json.loads(project.run("check", "--format", "json").stdout)
    readers = {load["agent"] for load in report["agents"]}
    assert report["files"] == (["agents.md"] if IGNORES_CASE else [])
    assert readers == ({"Claude Code", "Codex", "Cursor", "Copilot", "OpenCode"} if IGNORES_CASE else {"Copilot"})


def test_a_link_that_was_committed_as_text(project):
    found = reported(project, {"AGENTS.md": TEXT, "CLAUDE.md": "AGENTS.md"}, status=1)
    assert found == [("CLAUDE.md", "link-as-text", "warning")]


@needs_symlinks
def test_a_rule_that_is_linked_from_outside_is_no_error(project):
    (project.home / "security.md").write_bytes(TEXT.encode())
    project.write(".claude/rules/ours.md", TEXT).with_name("security.md").symlink_to(project.home / "security.md")
    assert reported(project, {}) == [(".claude/rules/security.md", "unreadable-file", "suggestion")]


def test_gemini_clis_old_key(project):
    files = {"AGENTS.md": TEXT, ".gemini/settings.json": '{"contextFileName": "AGENTS.md"}'}
    assert reported(project, files, status=1) == [(".gemini/settings.json", "ignored-setting", "warning")]
    assert reported(project, {"GEMINI.md": "@AGENTS.md\n"}) == []


def test_a_file_that_a_scoped_rule_imports_is_not_hidden(lint):
    files = {"CLAUDE.md": "Port 80 is free.\n", "api/AGENTS.md": TEXT}
    assert len(lint(files, "hidden-file")) == 1
    assert lint({".claude/rules/api.md": "---\npaths: ['api/**']\n---\n@../../api/AGENTS.md\n"}, "hidden-file") == []


@needs_symlinks
def test_a_broken_link_hides_nothing(project):
    project.write("AGENTS.md", TEXT).with_name("CLAUDE.md").symlink_to("AGENTS.md\n")
    report = json.loads(project.run("check", "--format", "json", status=1).stdout)
    (finding,) = report["findings"]
    assert "broken link to AGENTS.md\\n" in finding["message"]
    assert {tuple(agent["files"]) for agent in report["agents"]} == {("AGENTS.md",)}


@needs_symlinks
@pytest.mark.parametrize("link", [".claude/skills/ship", ".claude/skills", ".claude/commands", ".cursor/rules"])
def test_a_link_to_a_folder_that_is_gone(project, link):
    (project.root / link).parent.mkdir(parents=True)
    (project.root / link).symlink_to("../" * link.count("/") + "made/ship")
    assert reported(project, {"AGENTS.md": TEXT}, status=1) == [(link, "unreadable-file", "warning")]
    assert reported(project, {".gitignore": "made/\n"}) == []
    assert reported(project, {".gitignore": "", "made/ship/notes.txt": TEXT}) == []


def test_instructions_that_are_missing(project):
    settings = {"instructions": ["docs/ports.md", "more/*.md", "mine.md", "~/a.md", "https://example.org/a.md"]}
    files = {"AGENTS.md": TEXT, ".gitignore": "mine.md\n", "opencode.json": json.dumps(settings)}
    assert reported(project, files, status=1) == [("opencode.json", "ignored-setting", "warning")]
    assert reported(project, {"docs/ports.md": "Port 80 is free.\n"}) == []
