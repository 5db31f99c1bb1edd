"""A scored tree, and the arithmetic that QUEST uses on it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from agentlint.base.text import one_line

CITATION_WEIGHT = 0.25
# (The answer's least share of the marks that it and the reference got, the score).
BANDS = ((0.5, 1.0), (0.475, 0.75), (0.45, 0.5), (0.425, 0.25))
SIGNS = {"passed": "✓", "failed": "✗", "partial": "◐", "skipped": "-"}


@dataclass(frozen=True)
class ScoredNode:
    """A node of a rubric with its score."""

    name: str
    score: float
    status: str  # passed, failed, partial or skipped
    critical: bool = False
    sequential: bool = False
    note: str = ""
    children: tuple["ScoredNode", ...] = ()


@dataclass(frozen=True)
class CheckedCitation:
    """A citation, and whether its source supports it."""

    claim: str
    source: str
    supported: bool | None  # None is left out of the count


@dataclass(frozen=True)
class Score:
    """The result of scoring work against a rubric. `citations` is None where the rubric does not count them."""

    tree: ScoredNode
    citations: tuple[CheckedCitation, ...] | None = None
    pass_at: float = 1.0
    judge_tokens: int = 0

    @property
    def support(self) -> float:
        """The share of citations that their sources support."""
        known = [cited.supported for cited in self.citations or () if cited.supported is not None]
        return fmean(known) if known else 0.0

    @property
    def reward(self) -> float:
        return self.tree.score * (1 if self.citations is None else 1 - CITATION_WEIGHT * (1 - self.support))

    @property
    def passed(self) -> bool:
        return self.reward >= self.pass_at - 1e-9

    def as_json(self) -> dict[str, Any]:
        support = None if self.citations is None else self.support
        return {"reward": self.reward, "passed": self.passed, "support": support, **asdict(self)}

    def lines(self) -> Iterator[tuple[str, str]]:
        """The printed tree: each line's status and text."""
        yield from _lines(self.tree, "", "")
        if self.citations is not None:
            remark = "" if self.citations else " (none)"
            yield status_of(self.support), f"Citation support {self.support:.2f}{remark}"
            for cited in self.citations:
                status = "skipped" if cited.supported is None else status_of(cited.supported)
                yield status, f"  {SIGNS[status]} [{cited.source}] {cited.claim[:100]}"
        verdict = "passed" if self.passed else "failed"
        yield verdict, f"Reward {self.reward:.2f}: {verdict} (needs {self.pass_at:g})"

    def __str__(self) -> str:
        return "\n".join(text for _, text in self.lines())


def aggregate(children: Sequence[ScoredNode]) -> float:
    """A parent's score: critical children are gates, and the others count equally. A skipped one has scored 0."""
    if any(child.critical and child.score < 1 for child in children):
        return 0.0
    return fmean([child.score for child in children if not child.critical] or [1.0])


def banded(share: float) -> float:
    """The score for a share of the marks, by `BANDS`."""
    return next((score for least, score in BANDS if share >= least - 1e-9), 0.0)


def status_of(score: float) -> str:
    return "passed" if score >= 1 else "partial" if score else "failed"


def _lines(node: ScoredNode, branch: str, indent: str) -> Iterator[tuple[str, str]]:
    traits = {"critical": node.critical, "sequential": node.sequential, "skipped": node.status == "skipped"}
    listed = ", ".join(name for name, applies in traits.items() if applies)
    text = f"{node.name} ({listed})" if listed else node.name
    if node.note:
        text += f": {node.note}"
    yield node.status, f"{branch}{SIGNS[node.status]} {node.score:.2f} {one_line(text)}"
    for position, child in enumerate(node.children, 1):
        fork, stem = ("└─ ", "   ") if position == len(node.children) else ("├─ ", "│  ")
        yield from _lines(child, indent + fork, indent + stem)
