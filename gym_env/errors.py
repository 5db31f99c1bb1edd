"""What can go wrong in an environment, by whose fault it is."""

from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.errors import SetupError as SetupError  # sandbox plugins import it from either place


class TaskError(AgentlintError):
    """A task is wrongly written."""


class InvalidAction(AgentlintError):
    """The agent asked for something that cannot be done."""


class EnvironmentFault(AgentlintError):
    """A part of the environment died or froze. Neither the agent nor the task is to blame."""
