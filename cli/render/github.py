"""Workflow commands, which GitHub Actions shows as annotations."""

from collections.abc import Iterator

from agentlint.cli.render.output import paint
from agentlint.lint.engine.report import Report

LEVELS = {"error": "error", "warning": "warning", "suggestion": "notice"}
IN_MESSAGES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
IN_PROPERTIES = IN_MESSAGES | {ord(":"): "%3A", ord(","): "%2C"}


def annotations(report: Report) -> Iterator[str]:
    """A command for each finding, the gravest first: GitHub shows only so many."""
    for finding in sorted(report.findings, key=lambda finding: list(LEVELS).index(finding.severity)):
        properties = {"file": finding.path, "line": finding.line, "endLine": finding.end_line, "title": finding.rule}
        listed = ",".join(f"{name}={str(value).translate(IN_PROPERTIES)}" for name, value in properties.items())
        message = f"{finding.message}\n{finding.advice}".translate(IN_MESSAGES)
        yield paint(f"::{LEVELS[finding.severity]} {listed}::{message}")
