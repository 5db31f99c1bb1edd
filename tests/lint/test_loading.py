"""What Claude Code and Cursor load, by their documents, and settings of any shape.

The other agents are held against their own requests in tests/harness/agents/test_loading.py.
"""

import json

import pytest

from agentlint.lint.agent_settings import SETTINGS
from agentlint.lint.agents import AGENTS, CLAUDE_CODE, CURSOR
from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import load_of, loads
from agentlint.lint.repo.globs import matching
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings


@pytest.fixture
def guidance(project):
    def of(files):
        for path, text in files.items():
            project.write(path, text)
        return Guidance(Repository(project.root), Settings())

    return of


def skill(name, fields=""):
    return {f".claude/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: About {name}.\n{fields}\n---\nText.\n"}


def test_claude_codes_listing(guidance):
    files = {
        **skill("a", "when_to_use: Often."),
        **skill("b", "disable-model-invocation: true"),
        **skill("c"),
        **skill("d"),
        **skill("e"),
        **skill("group/f"),
        ".claude/commands/ops/g.md": "\nDo g.\n\nThen rest.\n",
        ".claude/settings.json": '{"skillOverrides": {"c": "name-only", "d": "off", "e": "off"}}',
        ".claude/settings.local.json": '{"skillOverrides": {"e": "on"}}',
    }
    assert load_of(CLAUDE_CODE, guidance(files)).listing() == "g Do g. a About a. Often. c e About e."


def test_claude_code_cuts_descriptions(guidance):
    files = {path: text for n in range(30) for path, text in skill(f"s{n:02}", f"when_to_use: {'x' * 2000}").items()}
    lengths = [len(one.description) for one in load_of(CLAUDE_CODE, guidance(files)).skills]
    assert (lengths[0], lengths[-1], sum(lengths)) == (1_536, 0, 40_000)


def test_claude_codes_excludes_add_up(guidance):
    files = dict.fromkeys(("CLAUDE.md", ".claude/rules/a.md", ".claude/rules/old/b.md", ".claude/rules/c.md"), "Text.")
    files[".claude/settings.json"] = '{"claudeMdExcludes": ["**/rules/old/**", "CLAUDE.md"]}'
    files[".claude/settings.local.json"] = '{"claudeMdExcludes": ["**/c.md"]}'
    assert [file.path for file in load_of(CLAUDE_CODE, guidance(files)).files] == ["CLAUDE.md", ".claude/rules/a.md"]


def test_cursor_is_sent_the_descriptions_of_rules_that_it_may_choose(guidance):
    fields = {"a": "alwaysApply: true", "b": "globs: *.py", "c": "globs:\nalwaysApply: false"}
    files = {
        f".cursor/rules/{n}.mdc": f"---\ndescription: About {n}.\n{more}\n---\n{n}\n" for n, more in fields.items()
    }
    load = load_of(CURSOR, guidance(files))
    assert (load.text(), load.listing()) == ("a\n", "About c.")


ODD_VALUES = [None, True, -1, 1.5, "", "../secret.md", "/etc/hostname", "a\0b", "[", "{a,b}" * 40, "**/" * 99 + "x"]
ODD_VALUES += [[[]], [{}], {"a": []}, {"a": {}}, ["..", "~/x.md", "C:\\x.md", "https://example.invalid/a.md", "\ud800"]]


@pytest.mark.parametrize("setting", SETTINGS, ids=lambda setting: setting.key)
def test_a_setting_of_any_shape_does_no_harm(project, guidance, setting):
    (project.root.parent / "secret.md").write_bytes(b"Outside.")
    path = next(agent.settings_files[0] for agent in AGENTS if agent.name == setting.agent)
    for value in ODD_VALUES:
        document = value
        for part in reversed(setting.key.split(".")):
            document = {part: document}
        text = f"{setting.key} = {json.dumps(value)}" if path.endswith(".toml") else json.dumps(document)
        found = loads(guidance({"AGENTS.md": "Text.", path: text, **skill("a")}))
        assert {file.path for load in found for file in load.files} == {"AGENTS.md"}


@pytest.mark.parametrize(
    "text", [b"\xff\xfe", b"[" * 100_000, b'{"a": "', b"/*", b"[]", b"a." * 99 + b"a = 1"], ids=len
)
def test_malformed_settings_count_as_none(guidance, text):
    keys = " ".join(setting.key for setting in SETTINGS).encode()
    plain = guidance({"AGENTS.md": "Text."}).agents
    assert guidance({path: text + keys for agent in AGENTS for path in agent.settings_files}).agents == plain


def test_globs():
    paths = ["a.md", "d/a.md", "d/e/a.md", "d/a.txt"]
    assert matching(("*.md",), paths) == ["a.md"]
    assert matching(("d/**/*.md",), paths) == ["d/a.md", "d/e/a.md"]
    assert matching(("*/a.{md,txt}",), paths) == ["d/a.md", "d/a.txt"]
