"""The rule for misspelt `<!-- agentlint: ... -->` comments."""

from collections.abc import Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.engine.suppression import VERBS, suppressions_in
from agentlint.lint.rule import rule
from agentlint.lint.settings import unknown
from agentlint.plugin.guidance import Finding, GuidanceFile


@rule
def unknown_directive(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A comment addressed to agentlint that it does not understand.

    It silences nothing. Until it is corrected, the passage after it is treated as marked to keep.

    Flagged:

        <!-- agentlint: kep -->
    """
    for directive in suppressions_in(file).directives:
        if directive.verb not in VERBS:
            message = f"This comment has an {unknown('directive', directive.verb, VERBS)}"
            yield Finding(directive.line, directive.line, message, "Correct it.")
