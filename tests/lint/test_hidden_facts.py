"""Plain `archive` on small files that hide one fact among dead weight."""

import re
from pathlib import Path

import pytest

from agentlint.lint.discovery import Guidance
from agentlint.lint.engine.archiving import certain_removals
from agentlint.lint.engine.linter import Linter
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.manager import Plugins

CASES = Path(__file__).with_name("hidden_facts.txt").read_text("utf-8").split("====\n")[1:]
OPENING = "# Shop\n\nThis file provides guidance to coding agents when working with code in this repository.\n\n"
ENDING = "\n## Commands\n\nRun `make test`.\n"
MANIFEST = '{"dependencies": {"react": "18", "zod": "3", "vite": "5"}, "engines": {"node": "20"}}'
PATHS = ("src/api/routes.ts", "src/models/user.ts", "src/utils/text.ts", "tests/a.ts", "docs/a.md")


@pytest.fixture
def archived(tmp_path):
    """What is left of a fragment."""

    def left_of(fragment):
        for path, text in {"AGENTS.md": OPENING + fragment + ENDING, "package.json": MANIFEST}.items():
            (tmp_path / path).write_bytes(text.encode())
        repository = Repository(tmp_path)
        repository.listed = ["AGENTS.md", "package.json", *PATHS]
        guidance = Guidance(repository, Settings())
        (removal,) = certain_removals(Linter(guidance, Plugins(installed=False)), [guidance.file("AGENTS.md")])
        assert "provides guidance" not in removal.cut.after.text
        return removal.cut.after.text.removeprefix("# Shop\n\n").removesuffix(ENDING.lstrip()).strip()

    return left_of


@pytest.mark.parametrize("case", CASES, ids=lambda case: re.search("«(.*)»", case)[1])
def test_the_fact_stays(archived, case):
    assert re.search("«(.*)»", case)[1] in archived(case.replace("«", "").replace("»", ""))


@pytest.mark.parametrize(
    "fragment",
    [
        "## Tech stack\n\n- React 18\n- Vite 5 (bundler)\n- **Validation**: Zod\n- Node.js 20\n- TypeScript\n",
        "## Tech stack\n\n### Frontend\n\n- React 18\n\n### Tooling\n\n- Vite 5\n",
        "## Dependencies\n\n| Package | Purpose |\n|---|---|\n| react | UI |\n| zod | Validation |\n",
        "## Structure\n\n```\nshop/\n├── src/\n│   ├── api/     # API routes\n"
        "│   └── models/  # Data models\n└── tests/\n```\n",
        "## Key directories\n\n- `src/api/` - API routes\n- `src/utils/` - Helper functions\n- `tests/` - Test files\n",
        "## Principles\n\nFollow these:\n\n- Write clean, readable code.\n- Keep functions small and focused.\n",
        "## Principles\n\n1. Write clean, readable code.\n2. Use meaningful variable names.\n",
        "## Workflow\n\n1. Read the task.\n2. Make a plan.\n3. Write code.\n4. Run the tests.\n5. Fix errors.\n",
        "## Role\n\nYou are a senior engineer.\n\nThink step by step.\n",
    ],
)
def test_the_same_without_a_fact_goes_whole(archived, fragment):
    assert archived(fragment) == ""


def test_independent_rules_go_one_by_one(archived):
    fragment = "## Style\n\n- Write clean code.\n- Amounts are in cents.\n- Follow best practices.\n"
    assert archived(fragment) == "## Style\n\n- Amounts are in cents."


def test_a_few_accents_do_not_make_a_file_foreign(archived):
    fragment = "## Café, crème, résumé\n\nMenus are cached.\n\n## Style\n\n- Write clean code.\n"
    assert archived(fragment) == "## Café, crème, résumé\n\nMenus are cached."
