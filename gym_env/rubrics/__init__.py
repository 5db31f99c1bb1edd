"""Rubric trees: rewards for work that has no single answer. The Gymnasium wrapper is in `wrapper`."""

from pathlib import Path

from agentlint.gym_env.rubrics.scorer import JudgeFault, Score, Scorer
from agentlint.gym_env.rubrics.tree import Rubric
from agentlint.gym_env.rubrics.work import Work
from agentlint.plugin.extras import require_extra

__all__ = ["JudgeFault", "Rubric", "Score", "Scorer", "Work", "load_rubric", "parse_rubric"]


def load_rubric(path: str | Path) -> Rubric:
    """The rubric in a YAML file."""
    from agentlint.gym_env.yaml_files.parsing import read_bytes

    return _read(read_bytes(path), path)


def parse_rubric(text: str) -> Rubric:
    """The rubric in YAML text."""
    return _read(text, "rubric")


def _read(source: str | bytes, name: object) -> Rubric:
    """Imports pydantic only now: every agent's condenser imports this package, for its citations."""
    require_extra("harness", "pydantic")
    from agentlint.gym_env.rubrics.file import read_rubric_file

    return read_rubric_file(source, name)
