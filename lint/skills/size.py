"""How large a skill is, against what the Agent Skills specification advises."""

from typing import NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.plugin.guidance import GuidanceFile


class Size(NamedTuple):
    lines: int
    tokens: int

    def exceeds(self, other: "Size") -> bool:
        return self.lines > other.lines or self.tokens > other.tokens


LIMIT = Size(500, 5_000)


def is_a_skill(file: GuidanceFile) -> bool:
    """Commands and sub-agents have the same kind, but no folder of their own."""
    return file.path.rpartition("/")[2] == "SKILL.md"


def size_of(lines: list[str]) -> Size:
    return Size(len(lines), estimate_tokens("".join(lines)))


def body_size(skill: GuidanceFile) -> Size:
    return size_of(skill.lines[skill.body_start :])
