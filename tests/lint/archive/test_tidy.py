"""What a cut leaves. Passages that hold "GO" are the ones asked for."""

import pytest

from agentlint.lint.archive.cut import cut
from agentlint.lint.engine.linter import ProtectedPassages
from agentlint.lint.markdown.parse import parse

CASES = {
    "empty section": ("# T\n\nA\n\n## S\n\nGO\n\n### Sub\n\n- GO\n\n## U\n\nB\n", "# T\n\nA\n\n## U\n\nB\n"),
    "last section": ("A\n\n## S\n\nGO\n", "A\n"),
    "heading over a kept subsection": ("## S\n\nGO\n\n### Sub\n\nB\n", "## S\n\n### Sub\n\nB\n"),
    "section before a comment": ("A\n\n## S\n\nGO\n\n<!-- c -->\n## U\n\nB\n", "A\n\n<!-- c -->\n## U\n\nB\n"),
    "lead-in": ("A\n\nFollow these:\n\n- GO\n- GO\n\nB\n", "A\n\nB\n"),
    "lead-in still needed": ("GO with these:\n\n- GO\n- B\n", "GO with these:\n\n- B\n"),
    "lead-in with a fact": ("Under `src/` only:\n\n- GO\n", "Under `src/` only:\n\n- GO\n"),
    "heading that warns": ("## Never force-push\n\nGO\n", "## Never force-push\n\nGO\n"),
    "label item": ("- **Style**:\n  - GO\n- B\n", "- B\n"),
    "parent of a kept item": ("- GO\n  - B\n", "- GO\n  - B\n"),
    "first of a tight list": ("A\n\n- GO\n- B\n", "A\n\n- B\n"),
    "last of a tight list": ("- A\n- GO\n\nB\n", "- A\n\nB\n"),
    "numbers": ("1. GO\n2. A\n3. GO\n4. B\n", "1. A\n2. B\n"),
    "all ones": ("1. A\n1. GO\n1. B\n", "1. A\n1. B\n"),
    "cited numbers": ("1. GO\n2. A\n\nRepeat step 2.\n", "1. GO\n2. A\n\nRepeat step 2.\n"),
    "numbered headings": ("## 1. A\n\nA\n\n## 2. S\n\nGO\n\n## 3. B\n\nB\n", "## 1. A\n\nA\n\n## 2. B\n\nB\n"),
    "lists that would join": ("1. A\n\nGO\n\n1. B\n", "1. A\n\nGO\n\n1. B\n"),
    "tags": ("A\n\n<rules>\n\nGO\n\n</rules>\n\nB\n", "A\n\nB\n"),
    "lead-in with a full stop": ("A\n\nMind the following.\n\n- GO\n", "A\n"),
    "cited section": ("See the Tips section.\n\n## Tips\n\nGO\n", "See the Tips section.\n\n## Tips\n\nGO\n"),
    "plain title": ("A.\n\nError Handling\n- GO\n", "A.\n"),
    "label that instructs": ("**Use Postgres**\n\n- GO\n", "**Use Postgres**\n\n- GO\n"),
    "doubled rule": ("A\n\n---\n\n## S\n\nGO\n\n---\n\n## U\n\nB\n", "A\n\n---\n\n## U\n\nB\n"),
    "trailing rule": ("A\n\n---\n\nGO\n", "A\n"),
    "linked section": ("See [S](#s).\n\n## S\n\nGO\n", "See [S](#s).\n\n## S\n\nGO\n"),
    "frontmatter": ("---\na: b\n---\n\nGO\n\nB\n", "---\na: b\n---\n\nB\n"),
    "as saved": ("\ufeffGO\r\n\r\nA  \r\n\r\n\r\n- GO\r\n- B", "\ufeffA  \r\n\r\n\r\n- B"),
}


@pytest.mark.parametrize(("before", "after"), CASES.values(), ids=CASES)
def test_what_remains(before, after):
    file = parse("AGENTS.md", "instructions", before)
    wanted = [passage.position for passage in file.passages if "GO" in passage.text]
    assert cut(file, wanted, ProtectedPassages(file, frozenset())).after.text == after


def test_a_skill_keeps_a_body():
    file = parse("SKILL.md", "skill", "---\nname: a\n---\n# A\n\nGO\n")
    assert cut(file, [1]).after is file
