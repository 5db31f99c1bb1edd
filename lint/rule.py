"""What a rule is. Its docstring is its documentation: a summary line, the reason, then an example."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from agentlint.lint.discovery import Guidance
    from agentlint.plugin.guidance import Finding, GuidanceFile

    Check = Callable[[GuidanceFile, Guidance], Iterable[Finding]]


class Rule(NamedTuple):
    check: Callable[..., Iterable[Finding]]
    archives: bool = False  # whether its findings may set `removal`
    is_for_repository: bool = False

    @property
    def explanation(self) -> str:
        return inspect.cleandoc(self.check.__doc__ or "This rule has no description.")

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


def rule(check: Check) -> Rule:
    """Decorator for a rule that reports, and perhaps fixes."""
    return Rule(check)


def archiving_rule(check: Check) -> Rule:
    """Decorator for a rule that finds passages to archive. The safety guard still has the last word."""
    return Rule(check, archives=True)


def repository_rule(check: Callable[[Guidance], Iterable[Finding]]) -> Rule:
    """Decorator for a rule that runs once, and sets each finding's `path` itself."""
    return Rule(check, is_for_repository=True)
