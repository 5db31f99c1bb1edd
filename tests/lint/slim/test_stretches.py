from math import inf

import pytest

from agentlint.lint.markdown.parse import parse
from agentlint.lint.slim.sections import sections_of
from agentlint.lint.slim.stretches import best_stretches

HEADINGS = ("## Style", "### Names", "### Errors", "## Design", "### Storage", "### Queues")
FILE = parse("AGENTS.md", "instructions", "# Shop\n\n" + "".join(f"{one}\n\nText.\n\n" for one in HEADINGS))


@pytest.mark.parametrize(
    ("gains", "leaving"),
    [
        ([-200, 80, -200, -200, -200, -200], []),  # a small part of a topic that stays
        ([-200, 400, -200, -200, -200, -200], [1]),
        ([-200, -200, -200, 300, -20, 300], [3, 4, 5]),  # a doubtful part of a topic that leaves
        ([-200, -200, -200, 300, -inf, 300], [3, 5]),
        ([-inf] * 6, []),
        ([20] * 6, [0, 1, 2, 3, 4, 5]),  # together they pay for a pointer
    ],
)
def test_topics_go_whole_and_no_small_part_goes_alone(gains, leaving):
    choices = best_stretches(FILE, sections_of(FILE), gains)
    assert [at for at, leaves in enumerate(choices) if leaves] == leaving
