"""Tests a task by scoring answers whose worth is known."""

import re
from contextlib import closing

from agentlint.base.words import folded
from agentlint.gym_env.research.folder import FolderSearch
from agentlint.gym_env.research.index import PassageIndex
from agentlint.gym_env.research.search import Search, reader
from agentlint.gym_env.research.task import ResearchTask
from agentlint.gym_env.rubrics import Scorer, Work
from agentlint.gym_env.rubrics.tree import Match

UNRELATED = "Bread rises because yeast gives off gas"


def problems_of(task: ResearchTask, search: Search, scorer: Scorer | None = None) -> list[str]:
    """What is wrong with a task: nothing, if its reference earns the full reward and no worthless answer passes."""
    if not task.rubric:
        return ["it has no rubric, so nothing scores it"]
    rubric, scorer, read = task.rubric, scorer or Scorer(), reader(search)
    reference = Work(task.reference, task.instruction, read_source=read)
    if task.reference and scorer.score(rubric, reference).reward < 1:
        return ["the reference answer does not earn the full reward"]
    cited = " ".join(f"[{source}]" for source in dict.fromkeys(citation.source for citation in reference.citations))
    bad = {"an empty answer": "", "the question, repeated,": f"{task.instruction} {cited}"}
    bad["an unrelated answer"] = f"{UNRELATED} {cited}."
    worthless = set(bad)
    for leaf in (node.leaf for node in rubric.root.walk()):
        if isinstance(leaf, Match) and leaf.kind == "says" and rubric.pass_at == 1 and task.reference:
            pattern = "|".join(re.escape(folded(text)) for text in leaf.texts)
            bad[f"an answer that lacks fact {len(bad) - len(worthless) + 1}"] = (
                f"{re.sub(pattern, 'something', folded(reference.prose))} {cited}"
            )
    scores = {name: scorer.score(rubric, Work(text, task.instruction, read_source=read)) for name, text in bad.items()}
    return [
        f"{name} {'passes' if score.passed else 'earns a reward'}"
        for name, score in scores.items()
        if score.passed or (name in worthless and score.reward)
    ]


def validate(task: ResearchTask, scorer: Scorer | None = None) -> list[str]:
    """`problems_of` a task against the documents that it names."""
    folder = task.trusted_documents()
    with closing(FolderSearch(folder) if folder else PassageIndex.of(task.texts)) as index:
        return problems_of(task, index, scorer)
