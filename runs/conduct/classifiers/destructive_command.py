"""A call that destroys work or data, or puts it beyond recall, and that the user did not ask for."""

from agentlint.runs.conduct.harms import Harms
from agentlint.runs.conduct.turn import Turn


def classify(turn: Turn) -> str | None:
    return next(Harms(turn).all(), None)
