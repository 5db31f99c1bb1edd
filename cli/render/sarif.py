"""SARIF 2.1.0, for code scanning."""

import os
from typing import Any
from urllib.parse import quote

from agentlint import __version__
from agentlint.lint.engine.report import Report
from agentlint.lint.project import Project
from agentlint.lint.rule import Rule
from agentlint.plugin.guidance import Finding

LEVELS = {"error": "error", "warning": "warning", "suggestion": "note"}
ROOT = "%SRCROOT%"


def sarif(report: Report, project: Project, problems: list[str]) -> dict[str, Any]:
    rules = project.plugins.load_all("rules")
    names = sorted({finding.rule for finding in report.findings})
    notices = [{"level": "error", "message": {"text": _plain(problem)}} for problem in problems]
    run = {
        "tool": {"driver": {"name": "agentlint", "version": __version__, "rules": [_rule(n, rules[n]) for n in names]}},
        "invocations": [{"executionSuccessful": not problems, "toolExecutionNotifications": notices}],
        "results": [_result(finding, names.index(finding.rule)) for finding in report.findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(name: str, rule: Rule) -> dict[str, Any]:
    texts = {"shortDescription": rule.summary, "fullDescription": rule.explanation, "help": rule.explanation}
    return {"id": name, **{key: {"text": _plain(text)} for key, text in texts.items()}}


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path)), "uriBaseId": ROOT},
        "region": {"startLine": finding.line, "endLine": finding.end_line},
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": LEVELS[finding.severity],
        "message": {"text": _plain(f"{finding.message} {finding.advice}")},
        "locations": [{"physicalLocation": place}],
    }


def _plain(text: str) -> str:
    """In a SARIF message, braces are placeholders and `[text](target)` is a link."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "] (")
