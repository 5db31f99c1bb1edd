"""What a rubric is made of. All of it is plain data, so it can be sent to a worker or hashed."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """A leaf in Python: an expression, or statements that return."""

    code: str
    seconds: float = 60


@dataclass(frozen=True)
class JudgeQuestion:
    """A yes-or-no question for the judge, who also sees these files of the workspace."""

    text: str
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReferenceComparison:
    """A comparison of the answer, or these files, with a reference. `criteria` holds each one's text and weight."""

    reference: str
    criteria: tuple[tuple[str, float], ...]
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Match:
    """A test of the answer's words: says, avoids, cites, or covers, which only a judge can tell."""

    kind: str
    texts: tuple[str, ...]


@dataclass(frozen=True)
class ShortAnswer:
    """The answer's first line, or the `part` of it between semicolons, must be one of these texts."""

    texts: tuple[str, ...]
    part: int = 0  # from 1; 0 is the whole line


@dataclass(frozen=True)
class Length:
    max_words: int


Leaf = Check | JudgeQuestion | ReferenceComparison | Match | ShortAnswer | Length


@dataclass(frozen=True)
class Node:
    """A node, with either a `leaf` or `children`. One that is `if_judged` is left out when there is no judge."""

    name: str
    leaf: Leaf | None = None
    children: tuple["Node", ...] = ()
    critical: bool = False
    sequential: bool = False
    if_judged: bool = False

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def needs_judge(self) -> bool:
        is_judged = isinstance(self.leaf, JudgeQuestion | ReferenceComparison)
        is_judged = is_judged or (isinstance(self.leaf, Match) and self.leaf.kind == "covers")
        return is_judged or any(child.needs_judge for child in self.children if not child.if_judged)


@dataclass(frozen=True)
class Rubric:
    """A tree of things that work should meet."""

    root: Node
    citations: bool = False  # whether their support enters the reward
    pass_at: float = 1.0  # the least reward that counts as a success
