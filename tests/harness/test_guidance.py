import json
import tomllib

from agentlint.harness.guidance import briefing_in, briefing_of, put_in_place, snapshot, with_pages
from agentlint.harness.trial.arms import files_of
from agentlint.lint.repo.repository import Repository

SKILL = "---\nname: release\ndescription: >\n  Cut a\n  release.\n---\nRun `scripts/cut.sh`.\n"


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_copilots_skills_are_taken_whole_and_offered(project):
    project.write(".github/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nRun run.sh.\n")
    project.write(".github/skills/ship/run.sh", "true\n")
    files = snapshot(Repository(project.root))
    assert sorted(files) == [".github/skills/ship/SKILL.md", ".github/skills/ship/run.sh"]
    offered = {name: [skill.name for skill in briefing_of(files, name).skills] for name in ("any", "copilot", "codex")}
    assert offered == {"any": ["ship"], "copilot": ["ship"], "codex": []}


def test_guidance_travels_with_its_imports_links_and_skills(project, tmp_path):
    project.write("AGENTS.md", "Use uv.\n@docs/testing.md\n<!-- for people -->\n")
    project.write("docs/testing.md", "Tests need TZ=UTC.\n")
    project.write("README.md", "Not guidance.\n")
    project.write(".agents/skills/release/SKILL.md", SKILL)
    project.write(".agents/skills/release/scripts/cut.sh", "#!/bin/sh\n")
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    put_in_place(snapshot(Repository(project.root)), workspace)
    assert "README.md" not in files_in(workspace)
    assert (workspace / ".agents/skills/release/scripts/cut.sh").stat().st_mode & 0o100
    text, (skill,), *_ = briefing_in(workspace)
    assert text == "Use uv.\nTests need TZ=UTC."
    assert skill[:3] == ("release", "Cut a release.", ".agents/skills/release/SKILL.md")
    assert "TZ=UTC" not in briefing_in(workspace, "codex").text


def test_a_workspace_keeps_none_of_its_own_guidance(project):
    for path in ("CLAUDE.md", "api/AGENTS.md", ".claude/rules/a.md", ".claude/skills/x/SKILL.md", ".agentlint/a/b.txt"):
        project.write(path, "Old.\n")
    project.write("main.py", "pass\n")
    put_in_place({"AGENTS.md": b"New.\n"}, project.root)
    left = {path: text for path, text in files_in(project.root).items() if not path.startswith(".git/")}
    assert left == {"AGENTS.md": "New.\n", "main.py": "pass\n"}


def test_links_in_a_task_lead_nowhere(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "AGENTS.md").write_text("Private.\n")
    (project.root / "api").symlink_to(outside)
    (project.root / "CLAUDE.md").symlink_to(outside / "AGENTS.md")
    assert briefing_in(project.root).text == ""
    put_in_place({"api/AGENTS.md": b"New.\n", "CLAUDE.md": b"New.\n"}, project.root)
    assert files_in(outside) == {"AGENTS.md": "Private.\n"}
    assert project.read("api/AGENTS.md") == "New.\n"


def test_a_tasks_gitignore_hides_no_guidance(project):
    for path, text in {".gitignore": "CLAUDE.md\n.claude/\n", ".claude/rules/a.md": "Old.\n"}.items():
        project.write(path, text)
    put_in_place({"CLAUDE.md": b"New.\n"}, project.root)
    assert briefing_in(project.root).text == "New."
    assert not (project.root / ".claude/rules/a.md").exists()


def test_the_code_beside_a_packages_own_skill_is_no_guidance(project):
    project.write("src/tool/SKILL.md", SKILL)
    code = project.write("src/tool/main.py", "the_answer()\n")
    assert list(snapshot(Repository(project.root))) == ["src/tool/SKILL.md"]
    put_in_place({}, project.root)
    assert code.exists()


def test_a_link_stays_one_only_if_it_would_read_the_same(project):
    project.write("AGENTS.md", "Old.\n")
    (link := project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    for text, is_link in ((b"New.\n", True), (b"Other.\n", False)):
        put_in_place({"AGENTS.md": b"New.\n", "CLAUDE.md": text}, project.root)
        assert (link.is_symlink(), link.read_bytes(), project.read("AGENTS.md")) == (is_link, text, "New.\n")


def test_the_settings_that_decide_what_is_loaded_travel_and_no_others(project):
    project.write("TEAM.md", "Use uv.\n")
    project.write("ours/release/SKILL.md", SKILL)
    project.write("ours/release/scripts/cut.sh", "true\n")
    project.write(".gemini/settings.json", '{"context": {"fileName": "TEAM.md"}, "mcpServers": {"a": "unshared"}}')
    project.write(".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]\nproject_doc_max_bytes = 3\n')
    project.write(".github/copilot/settings.json", '{"skillDirectories": ["ours"]}')
    files = snapshot(Repository(project.root))
    assert b"unshared" not in b"".join(files.values()) and "ours/release/scripts/cut.sh" in files
    texts = {name: briefing_of(files, name).text for name in ("any", "gemini-cli", "codex", "claude-code")}
    assert texts == {"any": "Use uv.", "gemini-cli": "Use uv.", "codex": "Use", "claude-code": ""}
    assert [skill.name for skill in briefing_of(files).skills] == ["release"]


def test_a_workspace_takes_an_arms_loading_settings_and_keeps_its_others(project, tmp_path):
    project.write("AGENTS.md", "New.\n")
    project.write("opencode.json", '{"instructions": ["notes/*.md"]}')
    project.write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    workspace, untouched = tmp_path / "workspace", '{ "hooks": {} } // As it was.'
    for path, text in {
        ".gemini/settings.json": '{"context": {"fileName": "OLD.md", "includeDirectories": []}, "ui": {}}',
        ".codex/config.toml": 'model = "m"\nproject_doc_max_bytes = 2\n',
        ".claude/settings.json": untouched,
        "OLD.md": "Old.\n",
        "notes/old.md": "Old.\n",
    }.items():
        project.write(workspace / path, text)
    put_in_place(snapshot(Repository(project.root)), workspace)
    assert {briefing_in(workspace, name).text for name in ("gemini-cli", "codex", "opencode")} == {"New."}
    context = {"fileName": "AGENTS.md", "includeDirectories": []}
    assert json.loads((workspace / ".gemini/settings.json").read_text()) == {"context": context, "ui": {}}
    assert tomllib.loads((workspace / ".codex/config.toml").read_text()) == {"model": "m"}
    assert (workspace / ".claude/settings.json").read_text() == untouched


def test_a_revision_has_its_own_loading_settings_and_the_personal_ones(project):
    project.write(".gitignore", "settings.local.json\n")
    project.write("AGENTS.md", "Use uv.\n")
    project.write(".claude/settings.local.json", '{"claudeMdExcludes": ["**/old.md"]}')
    project.write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    project.git("add", "-A")
    project.git("commit", "-m", "Add guidance")
    repository = Repository(project.root)
    assert files_of(repository, "HEAD") == files_of(repository, "working")
    project.write(".gemini/settings.json", "{}")
    texts = [briefing_of(files_of(repository, arm), "gemini-cli").text for arm in ("HEAD", "working")]
    assert texts == ["Use uv.", ""]


def test_an_import_gives_way_to_its_text():
    files = {"CLAUDE.md": b"@AGENTS.md\n\nAsk @ana. See @a.md first.\n", "AGENTS.md": b"Use uv.\n- @b.md\n"}
    files |= {"a.md": b"A, after @b.md\n", "b.md": b"B\n\n@CLAUDE.md\n"}
    expected = "Use uv.\nB\n\nAsk @ana. See a.md first.\n\nContents of a.md:\n\nA, after b.md"
    assert briefing_of(files).text == expected


def test_moved_pages_travel_and_a_tasks_own_documents_stay(project, tmp_path):
    pointers = "When testing, read `docs/agents/tests.md`. See [more](docs/new.md), README.md and gone.md.\n@docs/a.md"
    project.write("AGENTS.md", pointers)
    project.write("docs/agents/tests.md", "Then [this](more.md).")
    for path in ("docs/agents/more.md", "docs/new.md", "docs/a.md", "docs/unnamed.md", "README.md"):
        project.write(path, "Today's.")
    workspace = tmp_path / "workspace"
    project.write(workspace / "AGENTS.md", "Read `docs/agents/old.md` and `docs/theirs.md`.")
    for path in ("docs/agents/old.md", "docs/agents/more.md", "docs/theirs.md", "docs/a.md", "README.md"):
        project.write(workspace / path, "The task's.")
    put_in_place(with_pages(Repository(project.root)), workspace)
    assert files_in(workspace) == {
        "AGENTS.md": pointers,
        "docs/agents/tests.md": "Then [this](more.md).",
        **dict.fromkeys(("docs/agents/more.md", "docs/new.md", "docs/a.md"), "Today's."),
        **dict.fromkeys(("docs/theirs.md", "README.md"), "The task's."),
    }
