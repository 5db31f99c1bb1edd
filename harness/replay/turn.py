"""What a plugin needs to write a classifier or a connector."""

from agentlint.runs.conduct.turn import Classifier, Connector, Evidence, Turn, Undecided

__all__ = ["Classifier", "Connector", "Evidence", "Turn", "Undecided"]
