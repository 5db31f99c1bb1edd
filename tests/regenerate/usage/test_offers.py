import pytest

from agentlint.lint.api import restore
from agentlint.lint.markdown.parse import parse
from agentlint.lint.project import project_at
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.sections import Choice, sections_of
from agentlint.lint.slim.steps import slim_project
from agentlint.regenerate.api import refresh
from tests.regenerate.usage.conftest import skill
from tests.runs.logs import CWD, say, tool

IDLE = ".claude/skills/idle/SKILL.md"
TEXT = skill("idle", "Tag the build as `rc`.").replace("\n", "\r\n").removesuffix("\r\n")


@pytest.fixture
def unused(timeline):
    others = {f".claude/skills/{name}/SKILL.md": skill(name) for name in ("used", "named", "preloaded")}
    helper = "---\nname: helper\ndescription: Helps.\nskills:\n  - preloaded\n---\nHelp.\n"
    timeline.commit(
        0, {"CLAUDE.md": "Release with `/named`.\n", IDLE: TEXT, ".claude/agents/helper.md": helper, **others}
    )
    timeline.ran(1, [tool("Skill", skill="used")])
    timeline.ran(2, [say("Done.")], 19)
    return lambda **options: refresh(timeline.project.root, logs=timeline.logs, **options)


def test_an_unused_skill_is_archived_after_a_yes_and_comes_back_exactly(unused, project):
    (offer,) = unused().usage.offered
    assert (offer.action, offer.item.path) == ("archive", IDLE)
    assert "+++ /dev/null" in unused(accept=[offer.id], dry_run=True).writer.diff()
    assert project.read(IDLE) == TEXT
    unused(accept=[offer.id])
    assert not (project.root / IDLE).exists()
    restore(project.root)
    assert project.read(IDLE) == TEXT


def test_a_declined_offer_is_not_made_again(unused, project):
    asked = project.run("refresh", "--logs", project.home / "logs", "--interactive", stdin="n\n")
    assert f"Declined: Archive {IDLE}: none of 20 runs used it" in asked.stdout
    assert not unused().usage.offered
    assert project.read(IDLE) == TEXT


def test_a_page_that_most_runs_read_comes_back_and_stays(timeline, project):
    text = "# App\n\nAmounts are in cents.\n\n## Ports\n\n" + "".join(f"- Port {n} is taken.\n" for n in range(300))
    project.write("CLAUDE.md", text)
    choices = {sections_of(parse("CLAUDE.md", "instructions", text))[-1].id: Choice("move")}
    (moved,) = slim_project(lambda: Draft(project_at(project.root), choices=choices), dry_run=False).moved
    page = moved.entry.page
    timeline.commit(0)
    timeline.ran(1, lambda number: [tool("Read", file_path=f"{CWD}/{page}") if number < 6 else say("Done.")], 10)
    (offer,) = refresh(project.root, logs=timeline.logs).usage.offered
    assert offer.text == f"Bring {page} back into CLAUDE.md: 6 of 10 runs loaded it."
    refresh(project.root, logs=timeline.logs, accept=[offer.id])
    refresh(project.root, logs=timeline.logs)
    assert project.read("CLAUDE.md").startswith(text)
    assert not (project.root / page).exists()
