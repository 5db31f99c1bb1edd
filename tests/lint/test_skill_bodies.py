import json
import re

import pytest
from skills_ref import read_properties, validate

from agentlint.lint import api

FOLDER = ".agents/skills/charts"
PATH, COPY = f"{FOLDER}/SKILL.md", ".claude/skills/charts/SKILL.md"
WARNING = "Never delete the production database without asking the user first."
WHEN = "## When to use\n\n- Plotting quarterly revenue\n- Exporting a dashboard\n\n"
WORKFLOW = "## Workflow\n\n1. Read `data.csv`.\n2. Run `plot --all`.\n\n"


def skill(body=WORKFLOW, description="Draws charts. Use when asked for a graph.", more=""):
    return f"---\nname: charts\ndescription: {description}\n{more}---\n\n# Charts\n\n{body}"


def listing(name, lines):
    return "```python\n" + "".join(f"{name}_{number} = axis({number})\n" for number in range(lines)) + "```\n\n"


def long_skill(examples="", **options):
    parts = (
        f"## Core rules\n\n{listing('rule', 150)}",
        f"## Examples\n\n{examples}### Bars\n\n{listing('bar', 130)}### Pies\n\n{listing('pie', 130)}",
        f"## Colours\n\n{listing('colour', 130)}",
    )
    return skill(WORKFLOW + "".join(parts).rstrip() + "\n", **options)


def files(project):
    paths = (path.relative_to(project.root) for path in project.root.rglob("*") if path.is_file())
    return {path.as_posix(): project.read(path) for path in paths if path.parts[0] not in (".git", ".agentlint")}


def slim(project, written):
    """The files after one run. A second must change nothing, and a restore must bring back the first."""
    for path, text in written.items():
        project.write(path, text)
    before = files(project)
    api.slim(project.root)
    after = files(project)
    assert api.slim(project.root) == []
    api.restore(project.root)
    assert files(project) == before
    assert api.slim(project.root) == []
    return after


@pytest.mark.parametrize(
    "saved",
    [str, str.rstrip, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("Examples\n\n", "Examples\n")],
)
def test_the_least_needed_section_moves_word_for_word(project, saved):
    after = slim(project, {PATH: saved(long_skill())})
    body, page = (after.pop(path).replace("\r\n", "\n") for path in (PATH, f"{FOLDER}/references/examples.md"))
    assert after == {}
    pointer = "When you need an example (Bars, Pies), read [references/examples.md](references/examples.md)."
    assert re.search(f"## Examples\n+{re.escape(pointer)}\n\n## Colours", body)
    assert WORKFLOW in body
    assert listing("bar", 130) in page
    assert "bar_1" not in body


def test_each_page_has_one_pointer_and_a_subsection_with_a_warning_stays_whole(project):
    careful = f"### Purging\n\nRun `plot --purge` to start again.\n\n{WARNING}\n\n"
    kinds = "".join(f"### {name}\n\n{listing(name, 80)}" for name in ("Bars", "Pies"))
    others = "".join(f"## {name}\n\n{listing(name, 15)}" for name in ("Axes", "Grids", "Legends"))
    after = slim(project, {PATH: skill(f"{WORKFLOW}{listing('step', 330)}## Kinds\n\n{kinds}{careful}{others}")})
    pointer = "When the task needs this (Bars, Pies), read [references/kinds.md](references/kinds.md)."
    assert f"## Kinds\n\n{pointer}\n\n{careful}{others}" in after.pop(PATH)
    assert list(after) == [f"{FOLDER}/references/kinds.md"]
    assert "Purging" not in after[f"{FOLDER}/references/kinds.md"]


def test_a_pointer_does_not_make_a_needed_section_a_matter_of_choice(project):
    text = skill(f"{WORKFLOW}{listing('step', 300)}## Output requirements\n\n{listing('field', 250)}")
    assert "## Output requirements\n\nBefore going on, read" in slim(project, {PATH: text})[PATH]


def test_a_page_may_have_a_name_in_another_script(project):
    text = skill(f"{WORKFLOW}{listing('step', 300)}## 차트 종류\n\n{listing('차트의종류', 250)}")
    assert "](references/차트-종류.md) 문서를 읽으세요." in slim(project, {PATH: text})[PATH]


def test_a_chapter_that_is_only_called_critical_gives_up_all_but_its_warnings(project):
    cases = "".join(f"### {name}\n\n{listing(name, 150)}" for name in ("Bars", "Pies", "Maps", "Dots"))
    rules = f"## Critical rules\n\n{listing('rule', 20)}"
    after = slim(project, {PATH: skill(f"{WORKFLOW}{rules}## Critical mistakes\n\n{cases}{WARNING}\n")})[PATH]
    assert after.count("\n") < 500 and rules in after and WARNING in after


@pytest.mark.parametrize(("beside", "is_split"), [("scripts/plot.py", True), ("plot.py", False)])
def test_a_folder_of_another_name_is_a_skills_own_if_it_holds_nothing_else(project, beside, is_split):
    after = slim(project, {"tools/plots/SKILL.md": long_skill(), f"tools/plots/{beside}": ""})
    assert ("tools/plots/references/examples.md" in after) == is_split


def test_the_result_is_valid_and_has_no_findings(project, lint):
    assert [(one.rule, one.severity) for one in lint({PATH: long_skill()})] == [("long-skill", "suggestion")]
    api.slim(project.root)
    assert validate(project.root / FOLDER) == []
    assert api.check(project.root).findings == []


def test_warnings_stay_and_links_keep_working(project):
    opening = f"{WARNING}\n\n### Dots\n\nCompare [colours](#colours) and [notes](notes.md).\n\n"
    after = slim(project, {PATH: long_skill(opening), f"{FOLDER}/notes.md": "Notes.\n"})
    assert WARNING in after[PATH]
    assert "[colours](../SKILL.md#colours) and [notes](../notes.md)" in after[f"{FOLDER}/references/examples.md"]


@pytest.mark.parametrize("line", ["Plot $ARGUMENTS.", "Branch: !`git branch`", "Run ${CLAUDE_SKILL_DIR}/plot.py."])
def test_what_the_agent_fills_in_stays(project, line):
    assert line in slim(project, {PATH: long_skill(f"{line}\n\n")})[PATH]


def test_steps_keep_their_headings_and_order(project):
    steps = "".join(f"### Step {n}: Layer {n}\n\n{listing(f'layer{n}', 200)}" for n in (1, 2, 3))
    after = slim(project, {PATH: skill(f"## Workflow\n\n{steps}")})[PATH]
    assert re.findall(r"### Step (\d)", after) == ["1", "2", "3"]
    assert after.count("Before doing this step, read") == 1


def test_a_template_with_fences_in_it_is_not_cut_at_its_own_headings(project):
    template = f"```markdown\n# Report\n\n```sh\nplot\n```\n\n## Examples\n\n{listing('bar', 300)}## End\n```\n\n"
    text = skill(f"## Workflow\n\n{listing('step', 250)}{template}")
    assert slim(project, {PATH: text}) == {PATH: text}


def test_a_skill_that_cannot_come_under_the_limit_is_left_whole(project):
    text = skill(f"## Workflow\n\n{listing('step', 600)}## Examples\n\n{listing('bar', 50)}")
    project.write(PATH, text)
    assert "divide it by hand" in project.run("slim").stdout
    assert files(project) == {PATH: text}


def test_no_page_is_written_over_and_later_edits_return(project):
    project.write(f"{FOLDER}/references/examples.md", "Mine.\n")
    project.write(PATH, text := skill(f"{WORKFLOW}See references/examples.md.\n\n## Examples\n\n{listing('pie', 520)}"))
    api.slim(project.root)
    page = f"{FOLDER}/references/charts-examples.md"
    project.write(page, project.read(page).replace("pie_7 =", "tart_7 ="))
    api.restore(project.root)
    assert files(project) == {PATH: text.replace("pie_7 =", "tart_7 ="), f"{FOLDER}/references/examples.md": "Mine.\n"}


def test_copies_change_and_return_together(project):
    text = long_skill().replace(WORKFLOW, WHEN + WORKFLOW)
    for path in (PATH, COPY):
        project.write(path, text)
    assert api.slim(project.root / PATH) == []
    result = json.loads(project.run("slim", "--format", "json").stdout)
    assert project.read(PATH) == project.read(COPY) != text
    for entry in (result["moved"][0], result["edited"][0]):
        api.restore(project.root, entry["id"])
    assert files(project) == {PATH: text, COPY: text}


def test_a_skill_that_is_linked_without_its_folder_is_not_split(project):
    project.write(PATH, long_skill())
    (project.root / COPY).parent.mkdir(parents=True)
    (project.root / COPY).symlink_to(f"../../../{PATH}")
    assert api.slim(project.root) == []


@pytest.mark.parametrize("written", ["Draws charts", '"Draws charts."', "'Draws charts'", ">\n  Draws\n  charts."])
@pytest.mark.parametrize(
    ("section", "added"),
    [
        (WHEN, "Use when plotting quarterly revenue, or exporting a dashboard."),
        ('## Triggers\n\n- "what\'s up"\n- Drawing charts\n\n', 'Triggers: "what\'s up".'),
        ("## When to use\n\nUse this skill when you need to:\n\n- Plot sales\n\n", "Use when you need to plot sales."),
    ],
)
def test_triggers_that_it_lacks_go_to_the_description(project, written, section, added):
    project.write(PATH, skill(section + WORKFLOW, written))
    api.slim(project.root)
    assert validate(project.root / FOLDER) == []
    assert read_properties(project.root / FOLDER).description == f"Draws charts. {added}"
    assert project.read(PATH).endswith(f"# Charts\n\n{WORKFLOW}")


def test_a_section_that_repeats_the_description_goes_and_one_that_says_more_stays(project):
    description = "Use when plotting quarterly revenue or exporting dashboards."
    remark = skill(WHEN.replace("dashboard", "dashboard, but never the live one") + WORKFLOW, description)
    other = "skills/charts/SKILL.md"
    after = slim(project, {PATH: skill(WHEN + WORKFLOW, description), other: remark})
    assert after == {PATH: skill(WORKFLOW, description), other: remark}


def test_what_every_request_loads_grows_little(project):
    written = {f".claude/skills/s{n}/SKILL.md": skill(WHEN + WORKFLOW, "Draws charts.") for n in range(20)}
    assert sum("Use when" in text for text in slim(project, written).values()) == 3


@pytest.mark.parametrize(
    ("description", "more", "found"),
    [
        ("Draws charts from the data.", "", 1),
        ("차트를 그린다.", "", 1),
        ("Draws charts from the data.", "disable-model-invocation: true\n", 0),
        ("Draws charts from the data.", "when_to_use: Graphs\n", 0),
        ("Draws the charts. Use for graphs.", "", 0),
        ("차트를 그릴 때 사용한다.", "", 0),
        ("Zeichnet Diagramme, wenn danach gefragt wird.", "", 0),
    ],
)
def test_a_description_with_no_trigger(lint, description, more, found):
    assert len(lint({PATH: skill(description=description, more=more)}, "skill-trigger")) == found


@pytest.mark.parametrize(
    ("mention", "found"),
    [("", 1), ("[a](references/axes.md)", 0), ("See `references/`.", 0), ("references/<topic>.md", 0), ("index.md", 0)],
)
def test_what_counts_as_linked(lint, mention, found):
    written = {PATH: skill(mention), f"{FOLDER}/references/axes.md": "# Axes\n", f"{FOLDER}/index.md": "axes.md\n"}
    assert len(lint(written, "unlinked-reference")) == found


def test_an_unlinked_reference_gets_a_pointer(project):
    text = skill(WORKFLOW.rstrip())
    after = slim(project, {PATH: text, f"{FOLDER}/references/log axes.md": "# SVG axes\n"})
    assert "- When a task involves SVG axes, read [references/log axes.md](references/log%20axes.md)." in after[PATH]


def test_slim_and_fix_move_triggers_alike(project):
    after = slim(project, {PATH: skill(WHEN + WORKFLOW, "Draws charts.")})
    project.run("check", "--fix")
    assert files(project) != after
    project.run("check", "--fix", "--unsafe-fixes")
    assert files(project) == after


def test_the_cache_notices_a_new_reference(project):
    project.write(PATH, skill("Read references/axes.md.\n"))
    project.write(f"{FOLDER}/references/axes.md", "# Axes\n")
    assert "unlinked-reference" not in project.run("check").stdout
    project.write(f"{FOLDER}/references/grids.md", "# Grids\n")
    assert "Nothing leads to references/grids.md" in project.run("check").stdout


@pytest.mark.parametrize(
    ("more", "others", "is_theirs"),
    [
        ("", {"skills-lock.json": '{"skills": {"charts": {"source": "acme/skills"}}}'}, True),
        ("", {"skills-lock.json": '<<<<<<< a\n{"skills": {"charts": {}}}'}, True),
        ("", {"boost.json": '{"skills": ["charts"]}'}, True),
        ("", {"apm.lock.yaml": f"dependencies:\n- repo_url: a/b\n  deployed_files:\n  - {FOLDER}\n"}, True),
        ("", {f"{FOLDER}/.openskills.json": "{}"}, True),
        ("", {f"{FOLDER}/LICENSE.txt": "Copyright Acme\n"}, True),
        ("metadata:\n  github-repo: https://github.com/acme/skills\n", {}, True),
        ("metadata:\n  author: acme\n", {"package.json": '{\n  "dependencies": {\n    "acme": "1"\n  }\n}'}, True),
        ("license: MIT\n", {}, True),
        ("license: MIT\n", {"LICENSE": "MIT License\n"}, False),
        ("metadata:\n  author: Acme Ltd\n", {"LICENSE": "Copyright 2024 Acme Ltd.\n"}, False),
        ("", {"skills-lock.json": '{"skills": {"maps": {"source": "acme/charts"}}}'}, False),
    ],
)
def test_third_party_skills_are_left_alone(project, lint, more, others, is_theirs):
    assert bool(lint({PATH: long_skill(more=more), **others}, "long-skill")) != is_theirs
    assert bool(api.slim(project.root, dry_run=True)) != is_theirs


def test_a_skill_that_the_repository_publishes_is_its_own(lint):
    text = long_skill(more="license: MIT\nmetadata:\n  author: someone\n")
    written = {"skills/charts/SKILL.md": text, PATH: text, "skills-lock.json": '{"skills": {"charts": {}}}'}
    assert [finding.path for finding in lint(written, "long-skill")] == ["skills/charts/SKILL.md"]


def test_no_command_edits_a_third_party_skill(project):
    text = skill("You are an expert engineer.\n\nWrite clean code.\n\nRun the pl\u200bot now.\n\n" + WORKFLOW)
    project.write(PATH, text)
    project.write("skills-lock.json", '{"skills": {"charts": {}}}')
    assert "third-party" in project.run("archive", PATH, "--lines", "8", status=2).stderr
    for command in (["archive"], ["check", "--fix", "--unsafe-fixes"], ["slim"]):
        project.run(*command, status=None)
    assert project.read(PATH) == text
    project.write("skills-lock.json", "{}")
    project.run("check", "--fix", "--unsafe-fixes", status=None)
    assert project.read(PATH) != text
