"""Why training stops early."""

from agentlint.plugin.errors import AgentlintError


class Diverged(AgentlintError):
    """The loss, a gradient or a weight has left the range of sound numbers."""
