import pytest

from agentlint.harness.attempt import Attempt
from agentlint.harness.guidance import snapshot
from agentlint.harness.scene import AgentSpec
from agentlint.harness.trial.announcement import likenesses
from agentlint.harness.trial.arms import TrialArm, choose_arms, with_changes
from agentlint.harness.trial.plan import TrialPlan
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError

TEXT = (
    "# Notes\n\n## Tests\n\n- Use `make check`.\n  - Never `pytest`.\n- Keep them quick.\n\n## Money\n\nUse Decimal.\n"
)


def arms(project, *names):
    return {arm.name: arm.files for arm in choose_arms(Repository(project.root), names)}


def test_the_usual_arms(project):
    with pytest.raises(AgentlintError, match="no guidance to try"):
        arms(project)
    project.write("AGENTS.md", "Old.\n")
    assert arms(project) == {"none": {}, "working": {"AGENTS.md": b"Old.\n"}}
    project.commit()
    project.write("AGENTS.md", "Old.\r\n")
    assert list(arms(project)) == ["none", "working"]
    project.write("AGENTS.md", "New.\n")
    assert list(arms(project)) == list(arms(project, "HEAD")) == ["HEAD", "working"]
    assert arms(project)["HEAD"] == {"AGENTS.md": b"Old.\n"}
    assert list(arms(project, "none", "none", "git:main")) == ["none", "none (2)", "git:main"]


def test_guidance_that_git_ignores_is_in_every_arm_but_none(project):
    project.write(".gitignore", "CLAUDE*.md\n.claude/\n")
    project.write("AGENTS.md", "Old.\n")
    project.commit()
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    mine = dict.fromkeys(("CLAUDE.local.md", ".claude/rules/a/b.md", ".claude/skills/x/SKILL.md"), b"Mine.\n")
    for path in (*mine, ".claude/skills/x/.env", ".claude/worktrees/other/AGENTS.md"):
        project.write(path, "Mine.\n")
    assert list(arms(project)) == ["none", "working"]
    project.write("AGENTS.md", "New.\n")
    old, new = (mine | {"AGENTS.md": text, "CLAUDE.md": text} for text in (b"Old.\n", b"New.\n"))
    assert arms(project) == {"HEAD": old, "working": new}
    assert arms(project, "without:CLAUDE.local.md:1")["without:CLAUDE.local.md:1"] == new | {"CLAUDE.local.md": b""}


def test_a_revision_gives_what_its_checkout_would(project):
    project.write("AGENTS.md", "See @docs/한글.md\n")
    project.write("docs/한글.md", "Imported.\n")
    project.write("docs/other.md", "For people.\n")
    project.write("notes.txt", "Linked.\n")
    project.write(".agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nRun it.\n")
    project.write(".agents/skills/ship/run.bin", b"\0\n\xff\n")
    (project.root / ".claude").mkdir()
    (project.root / ".claude/skills").symlink_to("../.agents/skills")
    (project.root / "GEMINI.md").symlink_to("notes.txt")
    (project.home / "private.md").write_text("Private.\n")
    (project.root / "CLAUDE.md").symlink_to(project.home / "private.md")
    project.commit()
    expected = snapshot(Repository(project.root))
    assert {"docs/한글.md", ".claude/skills/ship/run.bin", "GEMINI.md"} < expected.keys()
    assert with_changes(Repository(project.root), {}) == expected
    project.git("rm", "-rq", ".")
    project.commit()
    assert arms(project, "HEAD~1") == {"HEAD~1": expected, "working": {}}


@pytest.mark.parametrize(
    ("place", "gone"),
    [
        ("7", "- Keep them quick.\n"),
        ("5", "- Use `make check`.\n  - Never `pytest`.\n"),
        ("9", "\n## Money\n\nUse Decimal.\n"),
        ("6-7", "  - Never `pytest`.\n- Keep them quick.\n"),
    ],
)
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_passage_is_left_out_under_every_name(project, place, gone, mark, ending):
    before, after = ((mark + text.replace("\n", ending)).encode() for text in (TEXT, TEXT.replace(gone, "")))
    file = project.write("AGENTS.md", before)
    (project.root / "CLAUDE.md").symlink_to(file)
    working, without = arms(project, f"without:{project.root}/CLAUDE.md:{place}").values()
    assert working == {"AGENTS.md": before, "CLAUDE.md": before}
    assert without == {"AGENTS.md": after, "CLAUDE.md": after}
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nowhere", "is no arm"),
        ("--all", "is no arm"),
        ("without:AGENTS.md", "PATH:LINE"),
        ("without:AGENTS.md:2", "no passage there"),
        ("without:other.md:1", "not one of this repository's guidance files"),
        ("without:../AGENTS.md:1", "outside the repository"),
    ],
)
def test_a_wrong_arm_is_named(project, name, message, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write("AGENTS.md", TEXT)
    project.write("other.md", TEXT)
    project.commit()
    with pytest.raises(AgentlintError, match=message):
        arms(project, name)


@pytest.mark.parametrize(("agent", "warns"), [("loop", False), ("gemini-cli", False), ("codex", True)])
def test_arms_that_the_agent_would_not_tell_apart_are_flagged(agent, warns):
    pair = [TrialArm(name, {"AGENTS.md": b"Same.\n", "CLAUDE.md": name.encode()}) for name in ("old", "new")]
    plan = TrialPlan(Attempt(agent=AgentSpec(agent)), pair, [])
    assert any("not loaded" in caution for caution in likenesses(plan)) == warns


def test_a_document_that_one_arm_no_longer_names_is_not_shown_as_deleted():
    full = TrialArm("full", {"AGENTS.md": b"Update `CHANGELOG.md`.\n", "CHANGELOG.md": b"# Changes\n"})
    diff = TrialArm("lean", {"AGENTS.md": b"Be brief.\n"}).diff_from(full)
    assert "+Be brief." in diff and "# Changes" not in diff
