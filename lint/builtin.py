"""The built-in rules."""

from agentlint.lint.rule_table import TARGETS
from agentlint.plugin import hookimpl


@hookimpl
def agentlint_rules() -> dict[str, str]:
    return TARGETS
