"""The leaves that test an answer by its words."""

from agentlint.base.words import length_of, numbers, says, sentences, terms
from agentlint.gym_env.rubrics.citations import agrees
from agentlint.gym_env.rubrics.tree import Length, Match
from agentlint.gym_env.rubrics.work import Work

COVERED_SHARE = 0.6


def match(leaf: Match | Length, work: Work) -> tuple[bool, str]:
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
