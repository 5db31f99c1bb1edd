"""Scores work against a rubric."""

from functools import cache

from agentlint.base.words import folded, length_of, numbers, says, sentences, terms
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.rubrics.checks import run_check
from agentlint.gym_env.rubrics.citations import Citation, agrees, bears_out
from agentlint.gym_env.rubrics.judge import RubricJudge
from agentlint.gym_env.rubrics.score import CheckedCitation, Score, ScoredNode, aggregate, banded, status_of
from agentlint.gym_env.rubrics.tree import Check, JudgeQuestion, Leaf, Length, Match, Node, ReferenceComparison, Rubric
from agentlint.gym_env.rubrics.work import Work
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Model, ModelSpec
from agentlint.plugin.models import open_model

MAX_SOURCE = 12_000  # characters of a cited source that the judge reads
MAX_CITATIONS = 100
COVERED_SHARE = 0.6


class Scorer:
    """Scores work against rubrics. `judge` is a model or its name; `sandbox` names where Python checks run."""

    def __init__(
        self, judge: Model | ModelSpec | str | None = None, sandbox: str = "bubblewrap", plugins: Plugins | None = None
    ) -> None:
        self._model = open_model(judge, plugins) if isinstance(judge, ModelSpec | str) else judge
        self._sandbox = cache(lambda: (plugins or Plugins()).load("sandboxes", sandbox)())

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
            return _question(JudgeQuestion(point), {}, work, judge)
        elif not isinstance(leaf, JudgeQuestion | ReferenceComparison):
            passed, note = _match(leaf, work)
        else:
            assert judge
            files = {name: work.file(name) for name in leaf.files}
            if missing := [name for name, text in files.items() if text is None]:
                return 0.0, f"there is no {missing[0]}"
            shown = {f"file {name}": text or "" for name, text in files.items()}
            if isinstance(leaf, ReferenceComparison):
                return _compare(leaf, "\n\n".join(shown.values()) if shown else work.answer, work.instruction, judge)
            return _question(leaf, shown or {"changes made": work.changes}, work, judge)
        return float(passed), "" if passed else note


def _skipped(node: Node) -> ScoredNode:
    return ScoredNode(
        node.name, 0.0, "skipped", node.critical, node.sequential, "", tuple(map(_skipped, node.children))
    )


def _question(leaf: JudgeQuestion, shown: dict[str, str], work: Work, judge: RubricJudge) -> tuple[float, str]:
    exhibits = {**shown, "answer": work.answer}
    if not any(text.strip() for text in exhibits.values()):
        return 0.0, "there is nothing to judge"
    passed, reason = judge.holds(leaf.text, {"task": work.instruction, **exhibits})
    return float(passed), reason


def _compare(leaf: ReferenceComparison, answer: str, task: str, judge: RubricJudge) -> tuple[float, str]:
    """Each criterion is asked in both orders, so a taste for the first answer cancels out."""
    if not answer.strip():
        return 0.0, "there is nothing to compare"
    if folded(answer) == folded(leaf.reference):
        return 1.0, "the same as the reference"
    ours = theirs = 0.0
    for criterion, weight in leaf.criteria:
        ours_first, theirs_second = judge.marks(criterion, task, answer, leaf.reference)
        theirs_first, ours_second = judge.marks(criterion, task, leaf.reference, answer)
        ours += weight * (ours_first + ours_second)
        theirs += weight * (theirs_first + theirs_second)
    share = ours / (ours + theirs) if ours else 0.0
    return banded(share), f"{share:.3f} of the marks, where 0.5 is level with the reference"


def _supported(citation: Citation, work: Work, judge: RubricJudge | None) -> bool | None:
    text = work.read_source(citation.source) if work.read_source else None
    if not (text and citation.claim):
        return False
    if not judge:
        return bears_out(text, citation.claim)
    return judge.supports(_nearest(text, citation.claim), citation.claim)


def _nearest(text: str, claim: str) -> str:
    """Of a long source, the stretches that share most words with the claim."""
    size, wanted = MAX_SOURCE // 4, terms(claim)
    if len(text) <= MAX_SOURCE:
        return text
    starts = sorted(range(0, len(text), size // 2), key=lambda start: -len(terms(text[start : start + size]) & wanted))
    return "\n…\n".join(text[start : start + size] for start in sorted(starts[:4]))


def _match(leaf: Match | Length, work: Work) -> tuple[bool, str]:
    """Whether the answer passes, and a note if it does not."""
    if isinstance(leaf, Length):
        length = length_of(work.prose)
        return length <= leaf.max_words, f"{length:,} words, over {leaf.max_words:,}"
    if leaf.kind == "cites":
        cited = {name for citation in work.citations for name in (citation.source, citation.source.partition("#")[0])}
        return not cited.isdisjoint(leaf.texts), f"does not cite {' or '.join(leaf.texts)}"
    prose = work.prose
    if leaf.kind == "covers":
        return any(_covers(prose, point, work.instruction) for point in leaf.texts), "the point is not made"
    said = [phrase for phrase in leaf.texts if says(prose, phrase)]
    if leaf.kind == "says":
        return bool(said), f"does not say {' or '.join(map(repr, leaf.texts))}"
    return not said, f"says {' and '.join(map(repr, said))}"


def _covers(prose: str, point: str, instruction: str) -> bool:
    """Two neighbouring sentences hold the point's numbers and most of its words, less those that the task gave away."""
    wanted = terms(point) - terms(instruction) or terms(point)
    lines = [(sentence, terms(sentence)) for sentence in sentences(prose)]
    for pair in (lines[start : start + 2] for start in range(len(lines))):
        shared = (pair[0][1] | pair[-1][1]) & wanted
        is_there = shared and numbers(wanted) <= shared and len(shared) >= COVERED_SHARE * len(wanted)
        if is_there and agrees(pair, point, terms(point)):
            return True
    return False
