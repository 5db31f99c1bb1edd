"""The built-in rules."""

from agentlint.lint.rules import TARGETS
from agentlint.plugin import hookimpl


@hookimpl
def agentlint_rules() -> dict[str, str]:
    return TARGETS
