"""Folders, paths in commands, trees, tools, opposed rules, copies, and the pages that pointers name."""

import pytest

CODE = dict.fromkeys(("src/api/app.py", "src/db/a.py", "src/web/a.py", "tests/test_app.py", "docs/a.md"), "")
CODE |= {"java/src/com/acme/di/A.java": "", "web/package.json": "{}", ".gitignore": "build/\n"}
JS = {"package.json": '{"devDependencies": {"oxlint": "1", "vitest": "3", "prettier": "3"}}'}


def shell(*lines):
    return "\n".join(["```sh", *lines, "```"])


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("Jobs live in `src/jobs/`.", "src/jobs/"),
        ("Jobs start in `src/jobs/run.py`.", "src/jobs/run.py"),
        ("- `src/`: ours\n- `tests/`: pytest\n- `server/`: port 81", "server/"),
        ("Run `uv run pytest tests/integration` nightly.", "tests/integration"),
        ("Run `cd frontend && npm start`.", "frontend"),
        (shell("CI=1 docker compose -f docs/compose.yml up"), "docs/compose.yml"),
        (shell("go test ./src/jobs/..."), "./src/jobs/"),
    ],
)
def test_missing_folders_and_paths_in_commands(lint, text, path):
    found = lint({"AGENTS.md": text, **CODE}, "missing-path")
    assert [finding.message for finding in found] == [f"`{path}` does not exist."]


@pytest.mark.parametrize(
    "text",
    [
        "The client is `src/client.py` in the `acme/sdk` repository.",
        "In the sibling repo:\n\n- `src/client.py` signs requests",
        "Notes go by the name of `docs/sessionN.md` or `docs/00X_teams.md`.",
        "Records are named `docs/NNNN-title.md`, and views `src/web/ComponentName.tsx`.",
        "It returns a `src/api.Device`.",
        "Modules are in `java/src/di/`.",
        "Work on a branch, as in `tests/flaky-login`.",
        shell("git clone $URL", "cd ledger"),
        shell("cd build && make", "cd web"),
        "**src/jobs.py**:\n\n```python\nJOBS = []\n```",
        shell("cd project && npm start"),
        shell("cd ~/tools", "python src/run.py"),
        shell("pytest --junitxml tests/report.xml > tests/out.txt", "touch src/b.py"),
        shell("# Run a single file", "pytest tests/test_login.py"),
    ],
)
def test_paths_that_are_not_said_to_be_here(lint, text):
    assert lint({"AGENTS.md": text, **CODE}, "missing-path") == []


def test_the_same_file_with_another_ending_is_the_best_guess(lint):
    [found] = lint({"AGENTS.md": "Words are in `docs/a.txt`.", "src/a.txt": "", **CODE}, "missing-path")
    assert found.advice == "Did you mean `docs/a.md`?"


def test_a_published_skill_does_not_fail_for_what_another_project_may_have(project, lint):
    skill = (
        "---\nname: notes\ndescription: Use when taking notes.\n---\n\nRead `.notes/index.md`.\n\nRun `scripts/a.sh`.\n"
    )
    gone = (".notes/index.md", "skills/notes/scripts/a.sh")
    for path in (*gone, "skills/notes/SKILL.md", ".claude/skills/notes/SKILL.md"):
        project.write(path, skill if path.endswith("SKILL.md") else path)
    project.commit()
    project.git("rm", "-q", *gone)
    project.commit()
    assert {(one.path, one.line, one.severity) for one in lint({}, "missing-path")} == {
        (".claude/skills/notes/SKILL.md", 6, "warning"),
        ("skills/notes/SKILL.md", 6, "suggestion"),
        ("skills/notes/SKILL.md", 8, "warning"),
    }


def test_a_borrowed_sub_agent_does_not_fail(lint):
    borrowed = "`src/app.py`, `src/c.py`, `src/d.py`"
    files = {".claude/agents/own.md": "Read `src/app.py`.", ".claude/agents/any.md": borrowed}
    found = {(finding.path, finding.severity) for finding in lint(files | CODE, "missing-path")}
    assert found == {(".claude/agents/own.md", "warning"), (".claude/agents/any.md", "suggestion")}


def test_what_git_never_had_fails_only_where_the_repository_bears_it_out(project, lint):
    fails = {
        "AGENTS.md": {
            "Routes are in `src/api/routes.py`.": True,
            "The kernel is in `src/api/kernel.c`.": False,
            "Jobs live in `src/jobs/`.": False,
            "Views are in `src/web/widgets.py`.": False,
            "Tests mirror them: `tests/widget_test.py`.": False,
            "After a correction, update `docs/lessons.md`.": False,
            "Run `npm run smoke`.": True,
        },
        ".claude/commands/ship.md": {
            "Read `src/api/routes.py`.": False,
            "Read `src/web/gone.py`.": True,
            "See the [guide](./guide.md).": False,
            "Run `npm run smoke`.": False,
            "Run `npm run e2e`.": True,
            "Run `npx jest --watch`.": False,
        },
        ".claude/skills/a/SKILL.md": {
            "See [b](../b/SKILL.md).": False,
            "See [API](docs/api.md).": False,
            "See [more](references/more.md).": True,
        },
    }
    project.write("src/web/gone.py", "gone")
    project.write("package.json", '{"scripts": {"e2e": "vitest", "test": "vitest"}}')
    project.commit()
    project.git("rm", "-q", "src/web/gone.py")
    project.write("package.json", '{"scripts": {"test": "vitest"}}')
    project.commit()
    files = {path: "\n\n".join(lines) for path, lines in fails.items()}
    rules = ("missing-path", "broken-link", "missing-command", "replaced-tool")
    found = {path: {} for path in fails}
    for one in (one for rule in rules for one in lint(files | CODE, rule)):
        found[one.path][files[one.path].split("\n")[one.line - 1]] = one.severity != "suggestion"
    assert found == fails


def test_a_command_that_only_shows_its_form_does_not_fail(project, lint):
    project.write("tests/test_old.py", "old")
    project.commit()
    project.git("rm", "-q", "tests/test_old.py")
    text = shell("pytest tests/test_old.py", "pytest tests/test_file.py")
    other = shell("pytest tests/test_old.py  # a single file")
    found = lint({"AGENTS.md": text, "CLAUDE.md": other, **CODE}, "missing-path")
    assert [one.severity for one in found] == ["warning", "suggestion", "suggestion"]


def test_a_skill_that_no_agent_finds_does_not_fail_if_guidance_points_to_it(lint):
    skills = {f".claude/skills/kit/{name}/SKILL.md": f"---\nname: {name}\ndescription: X.\n---\n" for name in "ab"}
    found = lint({"CLAUDE.md": "To trace, read `.claude/skills/kit/a/SKILL.md`.", **skills}, "dropped-skill")
    assert [one.severity for one in found] == ["suggestion", "warning"]


def test_a_publishable_key_is_no_secret(lint):
    text = "".join(f'"api_key": "{prefix}q7Zk2Lm9Xv4Rt8Wn3Bc6"\n' for prefix in ("phc_", "phx_"))
    assert [one.line for one in lint(text, "secret")] == [2]


@pytest.mark.parametrize("top", ["ledger/", "."])
def test_a_tree_that_is_mostly_true(lint, top):
    inside = "│   ├── api/\n│   ├── db/\n│   ├── jobs/  # port 81\n│   └── web/\n"
    tree = f"```\n{top}\n├── src/\n{inside}├── build/\n└── tests/\n```\n"
    [found] = lint({"AGENTS.md": tree, **CODE}, "stale-tree")
    assert (found.line, found.message) == (6, "This tree shows what does not exist: `src/jobs`.")
    assert lint(tree.replace("src/", "app/"), "stale-tree") == []


@pytest.mark.parametrize(
    ("text", "files", "is_flagged"),
    [
        ("Fix all ESLint warnings first.", JS, True),
        (shell("npx jest --watch"), JS, True),
        ("Format with Black.", {"pyproject.toml": "[tool.ruff.lint.isort]\n# like black\n"}, True),
        ("The header is black.", {"pyproject.toml": "[tool.ruff]\n"}, False),
        ("Testy: jest to ważne.", JS, False),
        ("Posts earn karma.", JS, False),
        ("We use oxlint, where others have ESLint.", JS, False),
        ("Do not use Jest. Prettier formats.", JS, False),
        ("Fix all ESLint warnings first.", JS | {"web/eslint.config.js": ""}, False),
        ("Fix all ESLint warnings first.", JS | {"Makefile": "lint:\n\tnpx eslint .\n"}, False),
        ("Fix all ESLint warnings first.", {"package.json": "{}"}, False),
    ],
)
def test_replaced_tools(lint, text, files, is_flagged):
    assert len(lint({"AGENTS.md": text, **files}, "replaced-tool")) == is_flagged


@pytest.mark.parametrize(
    ("first", "second", "is_flagged"),
    [
        ("Always use named exports.", "**Never** use named exports.", True),
        ("Rebase before merging.", "Do not rebase before merging.", True),
        ("Prefer `type` over `interface`.", "Use `interface` instead of `type`.", True),
        ("Use tabs for indentation.", "## Style\n\nIndent with 4 spaces.", True),
        ("Always use pnpm.", "IMPORTANT: use yarn as the package manager.", True),
        ("Never squash commits.", "## Releases\n\nAlways squash commits.", True),
        ("Use `===`.", "Never use `==`.", False),
        ("Use spaces.", "Indent with 4 spaces.", False),
        ("## Go\n\nUse tabs.", "## Python\n\nUse spaces.", False),
        ("Go: use tabs.", "Python: use spaces.", False),
        ("Never use mocks.", "## Don't\n\n- Use mocks.", False),
        ("Never use mocks.", "Use mocks. But only for the network.", False),
        ("Never use mocks.", "Use mocks for the network.", False),
    ],
)
def test_opposed_rules(lint, first, second, is_flagged):
    assert len(lint(f"# Ledger\n\n{first}\n\n{second}\n", "opposed-rules")) == is_flagged


def test_rules_are_opposed_across_files_only_if_they_load_together(lint):
    files = {"CLAUDE.md": "Always use pnpm.\n", "web/CLAUDE.md": "Use yarn.\n", ".claude/rules/a.md": "Use npm.\n"}
    [found] = lint(files, "opposed-rules")
    assert (found.path, found.message) == (".claude/rules/a.md", "This contradicts line 1 of CLAUDE.md.")


def test_a_copy_of_opposed_rules_is_reported_once(lint):
    files = dict.fromkeys(("AGENTS.md", "CLAUDE.md"), "- Always use tabs.\n- Never use tabs.\n")
    assert [found.message for found in lint(files, "opposed-rules")] == ["This contradicts line 1."] * 2


def test_a_file_copied_for_another_agent(lint):
    text = "".join(
        f"Port {port} is taken by the service that prints the invoices of that desk.\n\n" for port in range(9)
    )
    files = {"AGENTS.md": f"# Agents\n\n{text}", "GEMINI.md": f"# Gemini\n\n{text}", "CLAUDE.md": "@AGENTS.md\n"}
    assert [(finding.path, finding.rule) for finding in lint(files)] == [("GEMINI.md", "copied-file")]


def test_a_slight_repeat_is_not_reported(lint):
    line = "Invoice numbers have no gaps, so take one only inside the saving transaction.\n\n"
    own = "".join(f"Port {port} is taken.\n\n" for port in range(80))
    assert lint({"AGENTS.md": line, "a/AGENTS.md": own + line}) == []


def test_a_capital_or_two_in_a_calm_file(lint):
    own = "".join(f"Port {port} is taken.\n\n" for port in range(20))
    assert lint(f"{own}IMPORTANT: NEVER bind port 81.\n") == []


def test_a_page_that_a_pointer_names_is_checked_for_its_facts(project):
    project.write("AGENTS.md", "# A\n\n## Read when needed\n\n- For jobs, read `docs/agents/jobs.md`.\n")
    project.write("docs/agents/jobs.md", "Write clean code.\n\nJobs start in `src/run.py`.\n")
    project.write("src/app.py")
    shown = project.run("check", "--format", "concise", status=1).stdout
    assert "jobs.md:3: warning[missing-path]" in shown and "2 files: 1 warning." in shown
