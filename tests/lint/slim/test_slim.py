"""`slim` as a user runs it, with the shipped models."""

import json
import re

import pytest
from skills_ref import validate

from tests.lint.slim.guidance import (
    ARCHITECTURE,
    ENDPOINTS,
    HEAVY,
    OPENING,
    RELEASE,
    TABLES,
    TIMETABLE,
)


def slim(project, files, *options):
    for path, text in ({"AGENTS.md": files} if isinstance(files, str) else files).items():
        project.write(path, text)
    project.commit()
    return json.loads(project.run("slim", "--format", "json", *options).stdout)


def pages(result):
    return [entry["page"] for entry in result["moved"]]


def page_with(project, result, words):
    return next(page for page in pages(result) if words in project.read(page))


def assert_undone(project):
    assert json.loads(project.run("slim", "--dry-run", "--format", "json").stdout)["diff"] == ""
    project.run("restore", "--all")
    assert project.git("status", "--porcelain", "--untracked-files=all") == ""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
def test_what_few_tasks_need_moves_word_for_word_and_comes_back(project, saved):
    result = slim(project, saved(HEAVY))
    left = project.read("AGENTS.md")
    assert left.startswith(saved(OPENING)) and "DeckPlanner" not in left
    everywhere = left + "".join(map(project.read, pages(result)))
    assert all(line.lstrip("# ") in everywhere for line in HEAVY.splitlines())
    assert all(re.search(rf"(?m)^- When .+, read `{page}`\.", left) for page in pages(result))
    assert "seat allocation" in left
    assert result["agents"][0]["after"] < result["agents"][0]["before"] / 2
    project.run("check")
    assert_undone(project)


def test_a_lean_file_is_left_alone_and_nothing_is_created(project):
    slim(project, f"{OPENING}\n{ARCHITECTURE}")
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert "Found nothing" in project.run("slim").stdout


def test_a_dry_run_shows_what_the_real_run_does(project):
    diff = slim(project, HEAVY, "--dry-run")["diff"]
    assert project.git("status", "--porcelain", "--ignored") == ""
    project.run("slim")
    project.call("git", "apply", "--reverse", "--check", stdin=diff)


def test_the_record_holds_no_copy_of_the_text(project):
    slim(project, HEAVY)
    (record,) = (project.root / ".agentlint/archive").glob("*.json")
    assert "DeckPlanner" not in record.read_text() and record.stat().st_size < len(HEAVY) / 2


@pytest.mark.parametrize(
    "warning",
    [
        "Never run `make reseed` against production: it drops every booking.",
        "Always take a snapshot of the database before changing the schema.",
        "Do not commit the operator's API key.",
    ],
)
def test_a_warning_stays_under_its_heading(project, warning):
    assert pages(slim(project, f"{HEAVY}\n{warning}\n"))
    assert warning in project.read("AGENTS.md").partition("## Timetable API reference\n")[2]


def test_a_short_section_with_a_warning_is_not_divided(project):
    slim(project, f"{HEAVY}\nDo not commit the operator's API key.\n")
    assert TIMETABLE in project.read("AGENTS.md")


def test_the_warning_of_a_long_section_stays_alone_and_is_on_the_page_too(project):
    warning = "Do not commit the operator's API key."
    rows = "".join(f"OBN,MV Tern,2031-05-{day}T11:30,2031-05-{day}T12:25,5\n" for day in range(10, 30))
    result = slim(project, HEAVY.replace("12:25,5\n", f"12:25,5\n{rows}") + f"\n{warning}\n")
    left = project.read("AGENTS.md").partition("## Timetable API reference\n")[2]
    assert (
        left.startswith("\nWhen a task involves timetable") and f"timetable-api-reference.md`.\n\n{warning}\n" in left
    )
    assert warning in project.read(page_with(project, result, "gzipped CSV"))
    assert_undone(project)


def test_a_warning_keeps_its_whole_list(project):
    items = "- Responses are cached\n- Never run `make reseed` against production: it drops every booking.\n"
    slim(project, f"{HEAVY}\n{items}")
    assert items in project.read("AGENTS.md")


def test_text_in_a_language_that_the_models_cannot_read_stays(project):
    section = "## Database schema reference\n\n" + "Tablodaki eski satirlar hemen silinmez, sadece gizlenir.\n" * 12
    slim(project, f"{HEAVY}\n{section}")
    assert section in project.read("AGENTS.md")


def test_links_keep_working(project):
    text = HEAVY.replace("see the parser", "see [the parser](notes/feed.md) and [tools](#commands)")
    readme = "See [problems](AGENTS.md#the-relay-falls-behind).\n"
    result = slim(project, {"AGENTS.md": text, "notes/feed.md": "x\n", "README.md": readme})
    page = project.read(page_with(project, result, "gzipped CSV"))
    assert "(../../notes/feed.md)" in page and "(../../AGENTS.md#commands)" in page
    assert "### The relay falls behind" in project.read("AGENTS.md")
    assert_undone(project)


def test_a_table_of_contents_goes_with_what_it_listed(project):
    names = ["Commands", "Conventions", "Troubleshooting"]
    contents = "## Contents\n\n" + "".join(f"- [{name}](#{name.lower()})\n" for name in names)
    slim(project, HEAVY.replace("## Commands", f"{contents}\n## Commands"))
    assert "](#" not in project.read("AGENTS.md") and "DeckPlanner" not in project.read("AGENTS.md")
    assert_undone(project)


def test_restore_keeps_later_edits_to_a_page_and_to_the_file(project):
    page = page_with(project, slim(project, HEAVY), "ninety seconds")
    project.write(page, project.read(page).replace("ninety", "sixty") + "\nThe planner is single-threaded.\n")
    project.write("AGENTS.md", project.read("AGENTS.md").replace("- Money", "- Dates are UTC.\n- Money"))
    project.run("restore", "--all")
    text = project.read("AGENTS.md")
    assert text.replace("\nThe planner is single-threaded.\n", "") == HEAVY.replace("ninety", "sixty").replace(
        "- Money", "- Dates are UTC.\n- Money"
    )
    assert "single-threaded" in text and not (project.root / "docs").exists()


def test_a_restored_page_stays_until_it_is_asked_for_again(project):
    first = slim(project, HEAVY)["moved"][0]
    project.run("restore", first["id"])
    assert not (project.root / first["page"]).exists()
    project.write("AGENTS.md", project.read("AGENTS.md") + TABLES.replace("schema", "layout").replace("_", "-") * 2)
    assert "--include-restored" in project.run("slim").stdout and not (project.root / first["page"]).exists()


def test_what_was_archived_from_a_page_comes_back_with_it(project):
    page = page_with(project, slim(project, HEAVY), "DeckPlanner")
    project.run("archive", page, "--section", "Seat allocation components")
    assert "DeckPlanner" not in project.read(page)
    project.run("restore", "--all")
    assert project.read("AGENTS.md") == HEAVY and not (project.root / page).exists()


def test_a_section_that_is_marked_to_keep_stays(project):
    slim(project, HEAVY.replace("## API endpoints", "<!-- agentlint: keep -->\n## API endpoints"))
    assert ENDPOINTS in project.read("AGENTS.md") and "DeckPlanner" not in project.read("AGENTS.md")


@pytest.mark.parametrize("other", [{"mkdocs.yml": ""}, {"docs/conf.py": ""}, {".gitignore": "/docs/\n"}, {"docs": ""}])
def test_pages_stay_out_of_a_site_and_of_ignored_folders(project, other):
    assert {page.rpartition("/")[0] for page in pages(slim(project, {"AGENTS.md": HEAVY} | other))} == {".agents/docs"}


def test_no_file_is_written_over(project):
    result = slim(project, {"AGENTS.md": HEAVY, "docs/agents/architecture.md": "Mine.\n"})
    assert project.read("docs/agents/architecture.md") == "Mine.\n" and page_with(project, result, "DeckPlanner")
    assert_undone(project)


def test_private_guidance_gets_no_shared_pages(project):
    assert not pages(slim(project, {".gitignore": "CLAUDE.local.md\n", "CLAUDE.local.md": HEAVY}))


def test_a_section_about_one_package_goes_to_that_package(project):
    section = TABLES.replace("## Database", "## `engine/` database")
    result = slim(project, {"AGENTS.md": HEAVY.replace(TABLES, section), "engine/pyproject.toml": ""})
    assert page_with(project, result, "database schema") == "engine/AGENTS.md"
    assert "read `engine/AGENTS.md`" in project.read("AGENTS.md")
    assert_undone(project)


@pytest.mark.parametrize(("name", "folder"), [("AGENTS.md", ".agents"), ("CLAUDE.md", ".claude")])
def test_a_procedure_becomes_a_valid_skill(project, name, folder):
    skill = f"{folder}/skills/cutting-a-release/SKILL.md"
    assert skill in pages(slim(project, {name: f"{HEAVY}\n{RELEASE}"}))
    assert '"Use when cutting a release."' in project.read(skill)
    assert not validate((project.root / skill).parent)
    assert_undone(project)


def test_a_copy_for_another_agent_becomes_an_import(project):
    own = "\n## Claude\n\nUse plan mode for changes to the ledger.\n"
    slim(project, {"AGENTS.md": HEAVY, "CLAUDE.md": HEAVY + own})
    assert project.read("CLAUDE.md") == f"# Ferrybook\n\n@AGENTS.md\n{own}"
    assert_undone(project)


def test_copies_that_cannot_import_share_their_pages_and_stay_the_same(project):
    result = slim(project, {"AGENTS.md": HEAVY, ".github/copilot-instructions.md": HEAVY})
    assert project.read("AGENTS.md") == project.read(".github/copilot-instructions.md") != HEAVY
    assert len(set(pages(result))) * 2 == len(pages(result))
    assert_undone(project)


def test_a_section_is_not_dropped_for_a_copy_that_some_agent_does_not_load(project):
    slim(
        project,
        {"AGENTS.md": OPENING, ".cursor/rules/a.mdc": f"---\nalwaysApply: true\n---\n{OPENING}\n## A\n\nB c.\n"},
    )
    assert project.read("AGENTS.md") == OPENING


def test_a_heavy_import_becomes_a_pointer(project):
    source = "".join(f"export const fare{n} = {{ base: {n} }};\n" for n in range(200))
    text = f"{OPENING}\n## Types\n\n@src/fares.ts\n\nPorts are in @src/ports.ts, and the rest in @src/small.ts.\n"
    slim(project, {"CLAUDE.md": text, "src/fares.ts": source, "src/ports.ts": source + "\n", "src/small.ts": "x\n"})
    left = project.read("CLAUDE.md")
    assert "read `src/fares.ts`." in left and "in `src/ports.ts`, and the rest in @src/small.ts." in left
    project.run("restore", "--all")
    assert project.read("CLAUDE.md") == text and "--include-restored" in project.run("slim").stdout


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("globs: engine/**\nalwaysApply: true\n", "globs: engine/**\nalwaysApply: false\n"),
        ("description: How it works\nalwaysApply: true\n", "description: How it works\nalwaysApply: false\n"),
        ("alwaysApply: true\n", 'alwaysApply: false\ndescription: "Use when a task involves database'),
    ],
)
def test_an_always_on_rule_gets_its_real_scope(project, fields, expected):
    body = "\n".join([TABLES, TIMETABLE, TABLES.replace("_", "-"), TABLES.replace("_", ".")])
    slim(project, {".cursor/rules/engine.mdc": f"---\n{fields}---\n{body}", "engine/a.py": ""})
    text = project.read(".cursor/rules/engine.mdc")
    assert text.startswith(f"---\n{expected}") and text.endswith(body)
    assert_undone(project)


def test_the_pointers_of_a_file_that_codex_cuts_short_are_near_its_top(project):
    kept = "<!-- agentlint: keep -->\n## Fares\n\n" + "".join(f"- Route {n} costs {n} euros.\n" for n in range(1500))
    slim(project, f"{HEAVY}\n{kept}")
    assert project.read("AGENTS.md").index("## Read when needed") < 1000
    assert_undone(project)


def test_a_file_that_may_not_be_written_is_named_with_the_cause(project):
    result = slim(project, {"AGENTS.md": HEAVY, ".gitattributes": "AGENTS.md linguist-generated\n"})
    assert "is generated" in result["left_alone"]["AGENTS.md"] and not pages(result)


def test_refresh_slims(project):
    project.write("AGENTS.md", HEAVY)
    assert "moved" in project.run("refresh").stdout and "DeckPlanner" not in project.read("AGENTS.md")


def test_interactive_changes_only_what_is_agreed_to(project):
    project.write("AGENTS.md", HEAVY)
    project.commit()
    asked = project.run("slim", "--interactive", stdin="y\nb\nn\ny\nq\n").stderr
    assert "(1/" in asked and "Move to docs/agents/architecture" in asked
    left = project.read("AGENTS.md")
    assert ARCHITECTURE in left and TIMETABLE in left and ENDPOINTS not in left
    project.run("slim", "--interactive", stdin="a\n")
    left = project.read("AGENTS.md")
    assert ARCHITECTURE in left and TIMETABLE not in left


def test_interactive_with_no_answer_changes_nothing(project):
    project.write("AGENTS.md", f"{HEAVY}\n## Code quality\n\n- Write clean, readable code.\n- Think step by step.\n")
    project.commit()
    assert "Archive: " in project.run("slim", "--interactive", stdin="l\n" * 20).stderr
    assert project.git("status", "--porcelain") == ""


def test_chapters_keep_their_numbers_and_a_cited_one_can_be_found(project):
    chapters = HEAVY.replace("## Architecture", "## 1. Architecture").replace("## API", "## 2. API")
    slim(project, f"{chapters}\n## 3. Git workflow\n\n- Always run `make test` before you commit; see section 2.\n")
    left = project.read("AGENTS.md")
    assert "## 3. Git workflow" in left and "## 2. API" not in left and "(§2)" in left
    assert_undone(project)


def test_pointers_are_not_swallowed_by_a_fence_that_is_never_closed(project):
    slim(project, f"{HEAVY}\n## Commit messages\n\nAlways use this format:\n\n```\ntype: subject\n")
    left = project.read("AGENTS.md")
    assert left.index("## Read when needed") < left.index("## Commands")
    assert_undone(project)


@pytest.mark.parametrize(
    "text",
    [
        HEAVY.replace("before you commit.\n", "before you commit.\n- Prices come from the cache (see below).\n"),
        HEAVY.replace("- `FareTable`", "- VERY IMPORTANT: after making code changes, reload\n- `FareTable`"),
    ],
    ids=["referred to", "insists"],
)
def test_a_section_stays_if_the_text_depends_on_it(project, text):
    assert pages(slim(project, text)) and "QuoteCache" in project.read("AGENTS.md")


def test_a_copy_that_a_tool_wrote_is_not_imported_on_top(project):
    generated = f"<!-- BEGIN GENERATED: do not edit -->\n\n{ARCHITECTURE}\n{TABLES}\n<!-- END GENERATED -->\n"
    text = f"# Ferrybook\n\n{generated}\n{RELEASE}"
    result = slim(project, {"AGENTS.md": text, "CLAUDE.md": text})
    assert all(load["after"] <= load["before"] for load in result["agents"])


@pytest.mark.parametrize("rule", ["Times are local (see Timetable API reference).", "Times are local."])
def test_a_section_that_staying_text_cites_stays(project, rule):
    slim(project, HEAVY.replace("\n## ", f"\n{rule}\n\n## ", 1))
    assert (TIMETABLE in project.read("AGENTS.md")) == ("see" in rule)


@pytest.mark.parametrize(
    ("rule", "occasion"),
    [
        ("When adding, naming or painting a vessel, update the map.", "when adding, naming or painting a vessel"),
        ("**Ports**: Before you rename a port, check the feed.", "before you rename a port"),
        ("Every new planner must be listed in `registry.py`.", "when adding any new planner"),
    ],
)
def test_a_pointer_repeats_the_occasion_that_a_moved_rule_names(project, rule, occasion):
    slim(project, HEAVY.replace("Bookings emit", f"{rule} Bookings emit"))
    assert f"{occasion}, read `docs/agents/architecture.md`." in project.read("AGENTS.md")


@pytest.mark.parametrize("rule", ["When adding new features, list their events.", "Every new method must emit one."])
def test_a_short_rule_for_nearly_every_task_stays(project, rule):
    assert pages(slim(project, HEAVY.replace("Bookings emit", f"{rule} Bookings emit")))
    assert rule in project.read("AGENTS.md")


@pytest.mark.parametrize(
    "saved", [str, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n\n#", "\n#")]
)
def test_the_pointer_stands_under_a_heading_of_which_a_part_stays(project, saved):
    rule = "Never delete the outbox table in production."
    slim(project, saved(HEAVY.replace("## Architecture details\n", f"## Architecture details\n\n{rule}\n")))
    topic = project.read("AGENTS.md").partition("## Architecture details")[2].partition("\n## ")[0]
    assert rule in topic and "read `docs/agents/architecture.md`." in topic
    assert project.read("AGENTS.md").count("architecture.md") == 1
    assert_undone(project)


def test_subheadings_that_count_go_together(project):
    text = HEAVY.replace("### Pricing", "### Week 1: pricing").replace(
        "### Event flow\n", "### Week 2\n\nNever drop it.\n"
    )
    assert pages(slim(project, text)) and "QuoteCache" in project.read("AGENTS.md")


def test_the_pointers_of_a_long_file_stay_out_of_a_generated_block(project):
    block = "<!-- BEGIN GENERATED: do not edit -->\n## Tools\n\nUse them.\n<!-- END GENERATED -->\n\n## Commands"
    rules = "".join(f"- Never push to the production branch of harbour {n}.\n" for n in range(600))
    result = slim(project, f"{HEAVY.replace('## Commands', block, 1)}\n## Safety\n\n{rules}")
    assert pages(result) and not result["left_alone"]


@pytest.mark.parametrize("path", ["cli/templates/flask/CLAUDE.md", "bot/skills/tidy/SKILL.md"])
def test_what_the_project_ships_is_changed_only_when_it_is_named(project, path):
    frontmatter = "---\nname: tidy\ndescription: Tidies.\n---\n\n" if "SKILL" in path else ""
    text = f"{frontmatter}## When to use\n\n- Sorting imports\n\n## Style\n\n- Write clean code.\n- Use `ruff`.\n"
    assert "name it to slim it" in slim(project, {path: text, "bot/package.json": "{}"})["left_alone"][path]
    assert project.read(path) == text
    project.run("slim", path)
    assert project.read(path) != text


def test_a_section_stays_if_staying_text_points_at_its_subject(project):
    slim(project, HEAVY.replace("\n## ", "\nTimes are local (see the timetable below).\n\n## ", 1))
    assert TIMETABLE in project.read("AGENTS.md")
