import re
from collections.abc import Iterator
from datetime import date

from agentlint.lint.discovery import Guidance
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile

UNTIL = re.compile(r"(?i)\buntil (\d{4}-\d{2}-\d{2})")


@rule
def expired_instruction(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An instruction whose end date has passed.

    Agents do not look at the calendar before they obey.

    Flagged:

        Skip the payment tests until 2024-03-01.
    """
    for passage in file.passages:
        if passage.is_prose and (match := UNTIL.search(passage.text)) and match[1] < date.today().isoformat():
            yield Finding(passage.line, passage.end_line, f"This expired on {match[1]}.", "Delete or renew it.")
