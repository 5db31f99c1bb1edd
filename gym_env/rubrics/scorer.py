"""Scores work against a rubric, with a judge where it needs one. The arithmetic is QUEST's."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from statistics import fmean
from typing import Any

from agentlint.base.text import one_line
from agentlint.base.words import folded, length_of, numbers, says, terms
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.rubrics.answers import doubt_about, gives, short_answers
from agentlint.gym_env.rubrics.checks import run_check
from agentlint.gym_env.rubrics.citations import Citation, support_by_words
from agentlint.gym_env.rubrics.tree import (
    Check,
    JudgeQuestion,
    Leaf,
    Length,
    Match,
    Node,
    ReferenceComparison,
    Rubric,
    ShortAnswer,
)
from agentlint.gym_env.rubrics.work import Work
from agentlint.plugin.judging import JudgePrompt, JudgeVerdict
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ContextOverflow, Model, ModelSpec, ModelUnavailable, ask
from agentlint.plugin.models import open_model

TRIES = 3  # for a verdict that can be read
_MARK = r"(10(?:\.0+)?|\d(?:\.\d+)?)(?: ?/ ?10)?"
CITATION_WEIGHT = 0.25
# (The answer's least share of the marks that it and the reference got, the score).
BANDS = ((0.5, 1.0), (0.475, 0.75), (0.45, 0.5), (0.425, 0.25))
SIGNS = {"passed": "✓", "failed": "✗", "partial": "◐", "skipped": "-"}
MAX_SOURCE = 12_000  # characters of a cited source that the judge reads
MAX_CITATIONS = 100


@dataclass(frozen=True)
class ScoredNode:
    name: str
    score: float
    status: str  # passed, failed, partial or skipped
    critical: bool = False
    sequential: bool = False
    note: str = ""
    children: tuple["ScoredNode", ...] = ()


@dataclass(frozen=True)
class CheckedCitation:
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

    def as_info(self) -> dict[str, Any]:
        """What it adds to an episode's last `info`, which is plain JSON."""
        return {"is_success": self.passed, "rubric": str(self), "score": json.loads(json.dumps(self.as_json()))}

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


class JudgeFault(EnvironmentFault):
    """The judge gave no verdict. The work has neither passed nor failed."""


class RubricJudge:
    """A judge model at work on one score. `tokens` counts what it has read and written."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.tokens = 0

    def holds(self, question: str, shown: Mapping[str, str], work: Work) -> tuple[float, str]:
        """1 if the answer to `question` is yes, and the reason."""
        exhibits = {**shown, "answer": work.answer}
        if not any(text.strip() for text in exhibits.values()):
            return 0.0, "there is nothing to judge"
        verdict = self._ask(JudgePrompt(question, {"task": work.instruction, **exhibits}, "yes or no"))
        return float(verdict.answer == "yes"), verdict.reason

    def compare(self, leaf: ReferenceComparison, answer: str, task: str) -> tuple[float, str]:
        """Each criterion is asked in both orders, so a taste for the first answer cancels out."""
        if not answer.strip():
            return 0.0, "there is nothing to compare"
        if folded(answer) == folded(leaf.reference):
            return 1.0, "the same as the reference"
        ours = theirs = 0.0
        for criterion, weight in leaf.criteria:
            ours_first, theirs_second = self.marks(criterion, task, answer, leaf.reference)
            theirs_first, ours_second = self.marks(criterion, task, leaf.reference, answer)
            ours += weight * (ours_first + ours_second)
            theirs += weight * (theirs_first + theirs_second)
        share = ours / (ours + theirs) if ours else 0.0
        banded = next((score for least, score in BANDS if share >= least - 1e-9), 0.0)
        return banded, f"{share:.3f} of the marks, where 0.5 is level with the reference"

    def supports(self, source: str, claim: str) -> bool | None:
        """Whether the source supports the claim. None where there is nothing to verify."""
        question = "Does the source support the claim? Say unknown only if the claim states nothing to verify."
        exhibits = {"source": source, "claim": claim}
        verdict = self._ask(JudgePrompt(question, exhibits, "supported, unsupported or unknown"))
        return {"supported": True, "unsupported": False}.get(verdict.answer)

    def marks(self, criterion: str, task: str, first: str, second: str) -> tuple[float, float]:
        """The marks of two answers, each from 0 to 10."""
        question = f"Mark answer A and answer B from 0 to 10 on this alone: {criterion}"
        exhibits = {"task": task, "answer A": first, "answer B": second}
        pattern = f"A ?[=:] ?{_MARK}[ ,;]+B ?[=:] ?{_MARK}"
        marks = self._ask(JudgePrompt(question, exhibits, "A=<mark> B=<mark>", pattern)).groups
        return float(marks[0]), float(marks[1])

    def _ask(self, question: JudgePrompt) -> JudgeVerdict:
        for attempt in range(TRIES):
            try:
                reply = ask(self._model, question.system, question.prompt, seed=attempt)
            except (ModelUnavailable, ContextOverflow) as error:
                raise JudgeFault(f"the judge failed: {error}") from error
            self.tokens += reply.input_tokens + reply.output_tokens
            if reply.stop == "done" and (verdict := question.read(reply.message.text)):
                return verdict
        last = reply.message.text[-200:]
        raise JudgeFault(f"the judge gave no readable verdict in {TRIES} tries; it last said {last!r}")


class Scorer:
    """Scores work against rubrics. `judge` is a model or its name; `sandbox` names where Python checks run."""

    def __init__(
        self, judge: Model | ModelSpec | str | None = None, sandbox: str = "bubblewrap", plugins: Plugins | None = None
    ) -> None:
        self._model = open_model(judge, plugins) if isinstance(judge, ModelSpec | str) else judge
        self._sandbox = cache(lambda: (plugins or Plugins()).load("sandboxes", sandbox)())

    @property
    def has_judge(self) -> bool:
        return bool(self._model)

    def accept(self, rubric: Rubric, *, has_terminal: bool = False, has_documents: bool = True) -> None:
        """Refuses a rubric that could not be scored, before anyone works for it."""
        if rubric.root.needs_judge and not self._model:
            raise TaskError(f"the rubric {rubric.root.name!r} needs a judge: name a model with --judge, or judge=")
        if rubric.citations and not has_documents:
            raise TaskError(f"the rubric {rubric.root.name!r} counts citations, but there are no documents to cite")
        if not has_terminal and any(isinstance(node.leaf, Check) for node in rubric.root.walk()):
            self._sandbox()

    def score(self, rubric: Rubric, work: Work) -> Score:
        """The work's score. Raises `EnvironmentFault` if the judge or the sandbox fails."""
        self.accept(rubric, has_terminal=bool(work.run_program), has_documents=bool(work.read_source))
        judge = RubricJudge(self._model) if self._model else None
        tree = self._node(rubric.root, work, judge)
        cited = None
        if rubric.citations:
            cited = tuple(
                CheckedCitation(
                    citation.claim, citation.source, number < MAX_CITATIONS and _supported(citation, work, judge)
                )
                for number, citation in enumerate(work.citations)
            )
        return Score(tree, cited, rubric.pass_at, judge.tokens if judge else 0)

    def _node(self, node: Node, work: Work, judge: RubricJudge | None) -> ScoredNode:
        if node.leaf:
            score, note = self._leaf(node.leaf, work, judge)
            return ScoredNode(node.name, score, status_of(score), node.critical, note=note)
        children: list[ScoredNode] = []
        for child in node.children:
            if child.if_judged and not judge:
                continue
            short = [earlier for earlier in children if earlier.score < 1]
            # Once a critical child has failed, no verdict can change the score, so none is paid for.
            if (short and node.sequential) or (child.needs_judge and any(earlier.critical for earlier in short)):
                children.append(_skipped(child))
            else:
                children.append(self._node(child, work, judge))
        score, left_out = aggregate(children), len(node.children) - len(children)
        note = f"{left_out} left out, as there is no judge" if left_out else ""
        return ScoredNode(node.name, score, status_of(score), node.critical, node.sequential, note, tuple(children))

    def _leaf(self, leaf: Leaf, work: Work, judge: RubricJudge | None) -> tuple[float, str]:
        if isinstance(leaf, Check):
            passed, note = run_check(leaf, work, self._sandbox)
        elif judge and isinstance(leaf, Match) and leaf.kind == "covers":
            point = f"Does the answer make this point, in any words? {' Or this one? '.join(leaf.texts)}"
            return judge.holds(point, {}, work)
        elif isinstance(leaf, Match) and leaf.kind == "says":
            return _stated(leaf, work, judge)
        elif not isinstance(leaf, JudgeQuestion | ReferenceComparison):
            passed, note = _match(leaf, work)
        else:
            assert judge
            files = {name: work.file(name) for name in leaf.files}
            if missing := [name for name, text in files.items() if text is None]:
                return 0.0, f"there is no {missing[0]}"
            shown = {f"file {name}": text or "" for name, text in files.items()}
            if isinstance(leaf, ReferenceComparison):
                return judge.compare(leaf, "\n\n".join(shown.values()) if shown else work.answer, work.instruction)
            return judge.holds(leaf.text, shown or {"changes made": work.changes}, work)
        return float(passed), "" if passed else note


def aggregate(children: Sequence[ScoredNode]) -> float:
    """A parent's score: critical children are gates, and the others count equally. A skipped one has scored 0."""
    if any(child.critical and child.score < 1 for child in children):
        return 0.0
    return fmean([child.score for child in children if not child.critical] or [1.0])


def status_of(score: float) -> str:
    return "passed" if score >= 1 else "partial" if score else "failed"


def _skipped(node: Node) -> ScoredNode:
    children = tuple(map(_skipped, node.children))
    return ScoredNode(node.name, 0.0, "skipped", node.critical, node.sequential, children=children)


def _match(leaf: Match | ShortAnswer | Length, work: Work) -> tuple[bool, str]:
    """Whether the answer passes, and a note if it does not."""
    if isinstance(leaf, Length):
        length = length_of(work.prose)
        return length <= leaf.max_words, f"{length:,} words, over {leaf.max_words:,}"
    if isinstance(leaf, ShortAnswer):
        parts = short_answers(work.prose)
        given = "".join(parts[leaf.part - 1 : leaf.part]) if leaf.part else ";".join(parts)
        is_right = any(gives(given, text, work.instruction) for text in leaf.texts)
        return is_right, f"gives {given.strip()[:60]!r}, not {' or '.join(map(repr, leaf.texts))}"
    if leaf.kind == "cites":
        cited = {name for citation in work.citations for name in (citation.source, citation.source.partition("#")[0])}
        return not cited.isdisjoint(leaf.texts), f"does not cite {' or '.join(leaf.texts)}"
    said = [phrase for phrase in leaf.texts if says(work.prose, phrase)]
    return not said, f"says {' and '.join(map(repr, said))}"


def _stated(leaf: Match, work: Work, judge: RubricJudge | None) -> tuple[float, str]:
    """A phrase that stands in the answer counts if it is plainly claimed. Where that is in doubt, a judge decides."""
    said = [phrase for phrase in leaf.texts if says(work.prose, phrase)]
    if not said:
        return 0.0, f"does not say {' or '.join(map(repr, leaf.texts))}"
    doubts = [doubt_about(work.prose, phrase, _settled_numbers(work)) for phrase in said]
    if not all(doubts):
        return 1.0, ""
    if judge:
        return judge.holds(f"Does the answer commit to this, and to no rival: {said[0]}", {}, work)
    return 0.0, f"has {said[0]!r}, but {doubts[0]}"


def _settled_numbers(work: Work) -> frozenset[str] | None:
    """The numbers of the question, and of claims that their sources bear out. None where there are no documents."""
    if not work.read_source:
        return None
    claims = (cited.claim for cited in work.citations[:MAX_CITATIONS] if _supported(cited, work, None))
    return numbers(terms(" ".join([work.instruction, *claims])))


def _supported(citation: Citation, work: Work, judge: RubricJudge | None) -> bool | None:
    text = work.read_source(citation.source) if work.read_source else None
    if not (text and citation.claim):
        return False
    if not judge:
        return support_by_words(text, citation.claim)
    return judge.supports(_nearest(text, citation.claim), citation.claim)


def _nearest(text: str, claim: str) -> str:
    """Of a long source, the stretches that share most words with the claim."""
    size, wanted = MAX_SOURCE // 4, terms(claim)
    if len(text) <= MAX_SOURCE:
        return text
    starts = sorted(range(0, len(text), size // 2), key=lambda start: -len(terms(text[start : start + size]) & wanted))
    return "\n…\n".join(text[start : start + size] for start in sorted(starts[:4]))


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
