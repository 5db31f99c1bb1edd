"""Scores one piece of work against a rubric's file or a research task's, outside any episode."""

from dataclasses import replace
from pathlib import Path

from agentlint.gym_env.research.folder import FolderSearch
from agentlint.gym_env.research.index import PassageIndex
from agentlint.gym_env.research.search import reader
from agentlint.gym_env.research.task import is_task_file, load_task
from agentlint.gym_env.rubrics import Score, Scorer, Work, load_rubric
from agentlint.plugin.errors import AgentlintError


class DocumentsNeeded(AgentlintError):
    """The rubric counts citations, and there are no documents to check them in."""


def score_work(file: Path, work: Work, scorer: Scorer, documents: Path | None = None) -> Score:
    """Scores `work`. A research task brings its own instruction, and its documents unless others are given."""
    search: PassageIndex | None = None
    if is_task_file(file):
        task = load_task(file)
        assert task.rubric
        rubric, work = task.rubric, replace(work, instruction=task.instruction)
        documents = documents or task.trusted_documents()
        search = PassageIndex.of(task.texts) if task.texts else None
    else:
        rubric = load_rubric(file)
    search = FolderSearch(documents) if documents else search
    if rubric.citations and not search:
        raise DocumentsNeeded(f"{file} counts citations")
    return scorer.score(rubric, replace(work, read_source=reader(search) if search else None))
