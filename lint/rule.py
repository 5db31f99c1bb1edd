"""What a rule is, and the decorators that make one of a function.

The function's docstring is the rule's documentation: a summary line, the reason, then an example.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, overload

if TYPE_CHECKING:
    from agentlint.lint.discovery import Guidance
    from agentlint.plugin.guidance import Finding, GuidanceFile

    Check = Callable[[GuidanceFile, Guidance], Iterable[Finding]]


class Rule(NamedTuple):
    """A function that yields findings, and how the linter is to run it."""

    check: Callable[..., Iterable[Finding]]
    archives: bool = False  # whether its findings may set `removal`
    is_for_repository: bool = False
    cacheable: bool = False  # an outside rule's promise; see `rule`

    @property
    def explanation(self) -> str:
        from inspect import cleandoc

        return cleandoc(self.check.__doc__ or "This rule has no description.")

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


@overload
def rule(check: Check, *, cacheable: bool = False) -> Rule: ...
@overload
def rule(*, cacheable: bool = False) -> Callable[[Check], Rule]: ...
def rule(check: Check | None = None, *, cacheable: bool = False) -> Rule | Callable[[Check], Rule]:
    """Decorator for a rule that reports, and perhaps fixes.

    A plugin's rule turns off the cache and the worker processes of `check`, unless it is `cacheable`. That promises
    what every built-in rule does: it keeps no state between calls, and learns of the world only through its file, the
    `Guidance`, and the noted questions of `guidance.repository`, which `Repository` lists.
    """
    make = partial(Rule, cacheable=cacheable)
    return make(check) if check else make


@overload
def archiving_rule(check: Check, *, cacheable: bool = False) -> Rule: ...
@overload
def archiving_rule(*, cacheable: bool = False) -> Callable[[Check], Rule]: ...
def archiving_rule(check: Check | None = None, *, cacheable: bool = False) -> Rule | Callable[[Check], Rule]:
    """Decorator, used as `rule` is, for a rule that finds passages to archive. The safety guard has the last word."""
    make = partial(Rule, archives=True, cacheable=cacheable)
    return make(check) if check else make


def repository_rule(check: Callable[[Guidance], Iterable[Finding]]) -> Rule:
    """Decorator for a rule that runs once in each check, is never cached, and sets each finding's `path` itself."""
    return Rule(check, is_for_repository=True)
