import pytest

SOURCES = {"src/app.py": "", "lib/grid.pyi": "", ".gitignore": "build/\n*.local.md\n", "docs/a b.md": ""}


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Sessions are checked in `src/auth.py`.", "missing-path"),
        ("Sessions are checked in `src/auth.py:40`.", "missing-path"),
        ("Sessions are checked early (see src/auth.py).", "missing-path"),
        ("Read the [guide](docs/guide.md#top).", "broken-link"),
        ("@docs/testing.md", "broken-import"),
        ("Never edit `src/gen.py` by hand.", "missing-path"),
        ("When the schema changes, run `python src/seed.py --all`.", "missing-path"),
        ("Read [this](/docs/username.md).", "broken-link"),
    ],
)
def test_what_leads_nowhere_is_found(lint, text, rule):
    assert [(f.rule, f.line) for f in lint({"CLAUDE.md": f"# A\n\n{text}\n", **SOURCES})] == [(rule, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "(see lib/grid.pyi)",
        "Plans are in `docs/plans/`.",
        "The layout follows: `src/gone.py` → `src/app.py`.",
        "State is in `~/.tool/`:\n\n- `src/cache.json`",
        "타입은 lib/grid.pyi에서 선언",
        "Bundles are in `build/app.js`.",
        "Run `${SKILL_DIR}/src/x.py` on `src/<name>.py` and `src/*.ts`.",
        "Create `src/billing.py` for billing.",
        "Mirror `octocat/hello.js` and `https://example.com/src/a.py`.",
        "[Spaces](docs/a%20b.md), [web](https://example.com/a.md) and [anchor](#a).",
        "```python\n@cache.memo\n@docs/testing.md\n```",
        'Ask "@mia.berg (42)" about @types/node or `@docs/testing.md`.',
        "@~/notes/mine.md and @mine.local.md",
    ],
)
def test_near_misses_are_not(lint, text):
    assert lint({"CLAUDE.md": f"# A\n\n{text}\n", **SOURCES}) == []


def test_a_nested_file_may_count_from_its_folder_or_the_root(lint):
    assert lint({"pkg/AGENTS.md": "See `lib/a.py` and `src/app.py`.\n", "pkg/lib/a.py": "", **SOURCES}) == []


def test_a_rename_is_followed_through_history_and_fixed(project):
    project.write("AGENTS.md", "Sessions: `lib/auth.py`. The rest of `lib/sub/` is [here](lib/sub/notes.md).\r\n")
    project.write("lib/auth.py", "def check(): ...\n")
    project.write("lib/sub/notes.md", "# Notes\n")
    project.commit()
    for old, new in (("lib", "mid"), ("mid", "new")):
        project.git("mv", old, new)
        project.commit()
    assert "write `new/auth.py`" in project.run("check", status=1).stdout
    project.run("check", "--fix")
    assert (
        project.read("AGENTS.md") == "Sessions: `new/auth.py`. The rest of `new/sub/` is [here](new/sub/notes.md).\r\n"
    )


def test_a_namesake_in_another_package_does_not_hide_a_rename(project, lint):
    files = {"AGENTS.md": "It starts in `src/main.rs`.\n", "src/main.rs": "a\n", "crates/x/src/main.rs": "b\n"}
    assert lint(files) == []
    project.commit()
    project.git("mv", "src/main.rs", "src/start.rs")
    assert [finding.advice for finding in lint({})] == ["It was renamed: write `src/start.rs`."]


def test_a_deletion_that_is_only_staged_is_known(project, lint):
    assert (
        lint({"AGENTS.md": "Seed with `tools/seed.sh`, then `make db`.\n", "tools/seed.sh": "", "Makefile": "db:"})
        == []
    )
    project.commit()
    project.git("rm", "-q", "tools/seed.sh", "Makefile")
    assert {finding.rule for finding in lint({})} == {"missing-path", "missing-command"}


def test_no_hint_names_another_kind_of_file_or_another_skills(lint):
    skill = "---\nname: a\ndescription: Use when plotting.\n---\nRead [this](references/benchmarks.md).\n"
    files = {
        "AGENTS.md": "Styles are in `src/app.css`.\n",
        "skills/a/SKILL.md": skill,
        "skills/b/references/benchmarks.md": "",
    }
    assert [one.advice for one in lint(files | SOURCES)] == ["Correct it, or delete what is said of it."] * 2
