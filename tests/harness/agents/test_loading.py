"""The table of what agents load, held against the requests of the real programs.

Each piece of guidance holds a marker. Those in an agent's request must be exactly those that the table predicts.
"""

import re

import pytest

from agentlint.lint.agents import AGENTS
from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import load_of, loaded_paths
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings

from .listening import STARTS, requests_of

MARKER = re.compile(r"zq[a-z0-9]+")
CODE = "pkg/code.txt"


def marked(*paths):
    return {path: f"{marker(path)}\n" for path in paths}


def marker(text):
    return "zq" + re.sub(r"[^a-z0-9]", "", text.lower())


def skills(*folders, more="", start=""):
    """Some agents list folders, so the markers are not in their names."""
    form = "{0}---\nname: {1}name\ndescription: {1}about does it.\n{2}---\n{1}body\n"
    return {f"{folder}/SKILL.md": form.format(start, marker(folder), more) for folder in folders}


def rules(form, **frontmatters):
    return {form.format(name): f"---\n{fields}\n---\n{marker(form + name)}\n" for name, fields in frontmatters.items()}


def importing(name):
    """A file with an import in each form, and the files that those name."""
    forms = ["@{}", "See @{}.", "@{}, and", "@{}: this", "@{}?", "(@{})", "(see @{})", '"@{}"', "[@{}]", "**@{}**"]
    forms += ["Here:@{}", "@{}#part", "@{}를", "`@{}`", "```\n@{}\n```", "<!-- @{} -->", "- @{}", "> @{}", "@./{}"]
    targets = [f"d/{name[0]}{number}.md" for number in range(len(forms))]
    targets += [f"_{name[0]}.md", f"d/{name[0]}.txt"]
    lines = [form.format(target) for form, target in zip([*forms, "@{}", "@{}"], targets, strict=True)]
    head = f"---\nowner: {marker(name)}head\n---\n{marker(name)}\n\n<!-- {marker(name)}comment -->\n\n"
    return {name: head + "\n\n".join(lines) + "\n", **marked(*targets)}


FOLDERS = [f".{name}/skills" for name in ("agents", "claude", "codex", "cursor", "gemini", "github", "opencode")]
LAYOUTS = {
    "files and imports": {
        **importing("AGENTS.md"),
        **importing("GEMINI.md"),
        "CLAUDE.md": "zqclaude\n\n@hop/a.md\n",
        **{f"hop/{a}.md": f"zqhop{a}\n\n@{b}.md\n" for a, b in zip("abcdefghij", "bcdefghijk", strict=True)},
        ".github/copilot-instructions.md": "zqcopilot\n\n@../d/up.md\n\n@d/fromroot.md\n",
        **marked("d/up.md", "d/fromroot.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "CONTEXT.md", ".cursorrules"),
        **marked("pkg/AGENTS.md", "pkg/CLAUDE.md", "pkg/GEMINI.md", "other/AGENTS.md", "other/GEMINI.md"),
    },
    "rules and skills": {
        "AGENTS.override.md": "zqoverride\n",
        "AGENTS.md": "zqagents\n",
        "GEMINI.md": "zqgemini\n\n@hop/a.md\n",
        **{f"hop/{a}.md": f"zqhop{a}\n\n@{b}.md\n" for a, b in zip("abcdefg", "bcdefgh", strict=True)},
        **marked(".claude/rules/plain.md", ".github/instructions/plain.instructions.md", ".github/instructions/a.md"),
        **rules(".claude/rules/{}.md", scoped="paths: ['db/**']", foreign="globs: db/**", every="paths: ['**']"),
        **rules(".cursor/rules/{}.mdc", always="alwaysApply: true"),
        **rules(
            ".github/instructions/{}.instructions.md",
            star='applyTo: "*"',
            stars='applyTo: "**/*"',
            listed='applyTo: ["**"]',
            scoped='applyTo: "db/**"\ndescription: zqscopedabout',
            paths='paths: ["db/**"]',
            foreign='globs: "db/**"',
            excluded='applyTo: "**"\nexcludeAgent: coding-agent',
            unreviewed='applyTo: "**"\nexcludeAgent: code-review',
        ),
        **skills(*(f"{folder}/{place}" for folder in FOLDERS for place in ("one", "group/two"))),
        **skills(".opencode/skill/a", "pkg/skills/a", ".agents/skills/one/inner", ".agents/skills/.off/a"),
        **skills(".agents/skills/1/2/3/4/5/6", ".agents/skills/1/2/3/4/5/x/7", ".agents/skills/explicit"),
        ".agents/skills/explicit/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
        **skills(".agents/skills/bom", start="\ufeff"),
        **skills(".agents/skills/late", start="\n"),
        **skills(".agents/skills/manual", more="disable-model-invocation: true\nwhen_to_use: zqwhen\n"),
        ".agents/skills/nameless/SKILL.md": "---\ndescription: zqnameless\n---\nText.\n",
        ".agents/skills/silent/SKILL.md": "---\nname: zqsilent\n---\nzqsilentbody\n",
        ".agents/skills/invalid/SKILL.md": "---\nname: zqinvalid\ndescription: Use when: zqinvalidabout\n---\nText.\n",
        ".agents/skills/long/SKILL.md": f"---\nname: zqlong\ndescription: {'word ' * 250}zqlongend\n---\nText.\n",
        ".claude/commands/described.md": "---\ndescription: zqcommandabout\n---\nzqcommandbody\n",
        ".claude/commands/bare.md": "zqbarecommand\n",
        ".claude/commands/group/deep.md": "---\ndescription: zqdeepcommand\n---\nText.\n",
    },
    "settings": {
        "TEAM.md": "".join(f"zqline{number:03} {'.' * 89}\n" for number in range(30)),
        **marked("GEMINI.md", "CLAUDE.md", "docs/a.md", "docs/b.txt", "docs/deep/c.md", "more/x/y/d.md", "extra.md"),
        **marked("pkg/TEAM.md", "pkg/CLAUDE.md"),
        **skills(".agents/skills/on", ".agents/skills/off", "ours/a"),
        ".codex/config.toml": 'project_doc_max_bytes = 1000\nproject_doc_fallback_filenames = ["TEAM.md"]\n'
        "[features]\nomit_skill_descriptions = false\n",
        ".gemini/settings.json": '// Ours.\n{"context": {"fileName": ["TEAM.md", "docs/a.md"]}, /* Not this: */\n'
        '"skills": {"disabled": ["zqagentsskillsoffname"]}}',
        ".github/copilot/settings.json": '{"skillDirectories": ["ours"]}',
        "opencode.jsonc": '{"instructions": ["docs/*.{md,txt}", "./more/**/*.md",], // Ours.\n'
        '"skills": {"paths": ["ours"]}, "permission": {"skill": {"zqagents*": "deny", "*onname": "allow"}}}',
        ".opencode/opencode.json": '{"instructions": ["extra.md"]}',
    },
    "names that are passed over": {
        **marked("agents.md", "Gemini.md", "CONTEXT.md", "TEAM.md", ".claude/CLAUDE.md"),
        ".gemini/settings.json": '{"contextFileName": "TEAM.md"}',
        **skills(".agents/skills/a"),
        ".agents/skills/b/skill.md": "---\nname: zqlower\ndescription: zqlowerabout\n---\nText.\n",
    },
}
BROKEN_LINKS = {"settings": ("AGENTS.md", "AGENTS.override.md")}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("agent", [one for one in AGENTS if one.id in STARTS], ids=lambda agent: agent.id)
def test_an_agent_is_sent_what_the_table_says(project, install, agent, layout):
    for path, text in {**LAYOUTS[layout], CODE: "It was read.\n"}.items():
        project.write(path, text)
    for link in BROKEN_LINKS.get(layout, ()):
        (project.root / link).symlink_to("gone.md")
    guidance = Guidance(Repository(project.root), Settings())
    load = load_of(agent, guidance)
    at_first = set(MARKER.findall(f"{load.text()} {load.listing()}"))
    below = loaded_paths(load.agent, guidance, "pkg/") if agent.reads_below else ()

    first, second = requests_of(agent.id, install(agent.id), project.root, CODE)

    assert at_first and set(MARKER.findall(first)) == at_first
    assert "It was read." in second
    assert set(MARKER.findall(second)) - at_first == {marker(path) for path in below}
