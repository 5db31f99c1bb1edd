"""Lets a scripted model answer as a judge."""

import re


def verdict_line(system, answer):
    """The line that gives `answer` to the question whose system message is `system`."""
    return f"VERDICT {re.search('the tag ([0-9a-f]{10})', system)[1]}: {answer}"
