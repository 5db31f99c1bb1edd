"""Prints the result of `check`, for people or as the workflow commands that GitHub Actions shows as annotations."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from agentlint.base.text import count, shortened
from agentlint.cli.render.output import paint
from agentlint.lint.discovery import is_users
from agentlint.lint.engine.report import Extent, Report
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.markdown.lines import is_blank
from agentlint.lint.repo.repository import from_here
from agentlint.plugin.guidance import Finding, GuidanceFile

COLOURS = {"error": "red", "warning": "yellow", "suggestion": "cyan"}
EXCERPT_LINES = 4
EXCERPT_WIDTH = 110
SUGGESTIONS_PER_RULE = 3  # in one file; the rest are counted
GITHUB_LEVELS = {"error": "error", "warning": "warning", "suggestion": "notice"}
IN_MESSAGES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
IN_PROPERTIES = IN_MESSAGES | {ord(":"): "%3A", ord(","): "%2C"}


class Style(NamedTuple):
    """The root that findings' paths start from, and whether each finding gets only a line."""

    root: str
    is_concise: bool


def render(report: Report, style: Style) -> str:
    lines: list[str] = []
    for path, group in groupby(report.findings, key=lambda finding: finding.path):
        findings = list(group)
        file = report.files.get(path)
        if hidden := {finding.line for finding in findings if not finding.quotes and finding.severity == "error"}:
            findings = [f._replace(quotes=hidden.isdisjoint(range(f.line, f.end_line + 1))) for f in findings]
        for finding in (finding for finding in findings if finding.severity != "suggestion"):
            lines += [_headline(finding, style)] if style.is_concise else _block(finding, file, style)
        suggestions = [finding for finding in findings if finding.severity == "suggestion"]
        if suggestions:
            extents = report.extents.get(path, {})
            lines += _by_section([f for f in suggestions if f.removal and f.line in extents], extents, style)
            lines += _first_few([f for f in suggestions if not (f.removal and f.line in extents)], style)
            lines += [] if style.is_concise else [""]
    return "\n".join([*lines, *summary(report)])


def _headline(finding: Finding, style: Style, message: str = "") -> str:
    place = paint(f"{_from_here(style.root, finding.path)}:{finding.line}:", bold=True)
    label = paint(f"{finding.severity}[{finding.rule}]", fg=COLOURS.get(finding.severity), bold=True)
    return f"{place} {label} {paint(message or finding.message)}".replace("\n", "\\n")  # a name may hold one


@lru_cache(maxsize=1)
def _from_here(root: str, path: str) -> str:
    is_ready = root == os.getcwd() or is_users(path)
    return path.replace("/", os.sep) if is_ready else from_here(os.path.join(root, path))


def _block(finding: Finding, file: GuidanceFile | None, style: Style) -> list[str]:
    rows = range(finding.line - 1, finding.end_line)
    texts = []
    if file and finding.quotes:
        texts = [(row + 1, file.lines[row][:1000]) for row in rows[: len(file.lines) - rows.start]]
    shown = [(number, text.rstrip().expandtabs(4)) for number, text in texts if not is_blank(text)]
    width = len(str(finding.end_line))
    lines = [_headline(finding, style)]
    for number, text in shown[:EXCERPT_LINES]:
        lines.append(f"{paint(f' {number:>{width}} |', fg='blue')} {paint(shortened(text, EXCERPT_WIDTH))}")
    if len(shown) > EXCERPT_LINES:
        lines.append(paint(f" {'':>{width}} | … {count(len(shown) - EXCERPT_LINES, 'more line')}", fg="blue"))
    fixable = f" (`check --fix{'' if finding.fix.safe else ' --unsafe-fixes'}` does this.)" if finding.fix else ""
    return [*lines, f"{paint(' ' * (width + 2) + '= help:', fg='blue')} {paint(finding.advice + fixable)}", ""]


def _by_section(findings: list[Finding], extents: Mapping[int, Extent], style: Style) -> list[str]:
    lines = []
    for heading, group in groupby(findings, key=lambda finding: extents[finding.line][0]):
        members = list(group)
        by_rule = Counter[str]()
        tokens = 0
        for finding in members:
            by_rule[finding.rule] += extents[finding.line][1]
            tokens += extents[finding.line][2]
        where = f' under "{excerpt(heading[1], 40)}"' if heading else ""
        message = f"{count(by_rule.total(), 'passage')}{where} can probably go ({count(tokens, 'token')})"
        lines.append(_headline(members[0]._replace(rule=max(by_rule, key=by_rule.__getitem__)), style, message))
    return lines


def _first_few(findings: list[Finding], style: Style) -> list[str]:
    lines: list[str] = []
    for rule in dict.fromkeys(finding.rule for finding in findings):
        alike = [finding for finding in findings if finding.rule == rule]
        shown = alike if style.is_concise else alike[:SUGGESTIONS_PER_RULE]
        lines += (_headline(finding, style, f"{finding.message} {finding.advice}") for finding in shown)
        if len(alike) > len(shown):
            lines.append(f"  and {len(alike) - len(shown)} more of {rule}; `--format concise` lists them all")
    return lines


def summary(report: Report) -> list[str]:
    if not report.files and not report.findings:
        if report.since:
            return [paint(f"No guidance has changed or gone stale since {report.since}.")]
        return [
            "No guidance found (AGENTS.md, CLAUDE.md, SKILL.md and the like), other than ignored or excluded files."
        ]
    counts = Counter(finding.severity for finding in report.findings)
    found = ", ".join(count(counts[severity], severity) for severity in COLOURS if counts[severity])  # type: ignore[index]
    lines = [paint(f"Checked {count(len(report.files), 'file')}: {found or 'no findings'}.", bold=True)]
    if report.loads:
        lines.append("Tokens loaded on every request (estimated):")
    for load in report.loads:
        saved = load.tokens - load.tokens_after_archive
        share = f" (-{saved / load.tokens:.0%})" if saved * 200 > load.tokens else ""  # less would print as -0%
        after = f" → {load.tokens_after_archive:,} after archiving{share}" if saved > 0 else ""
        lines.append(f"  {load.agent:<12}{load.tokens:>7,}{paint(after, fg='green')}")
    if report.archivable_passages:
        amount = f"{count(report.archivable_passages, 'passage')} ({count(report.archivable_tokens, 'token')})"
        lines.append(f"`agentlint archive` would move {amount} to the archive; add `--dry-run` to see the diff.")
        if report.has_restored:
            lines.append("It passes over those that you restored, unless you add `--include-restored`.")
    if any(finding.removal == "likely" for finding in report.findings):
        lines.append("`agentlint archive --interactive` walks through the passages that can probably go.")
    if report.baselined:
        lines.append(f"{count(report.baselined, 'finding')} in the baseline not shown.")
    return lines


def annotations(report: Report) -> Iterator[str]:
    """A command for each finding, the gravest first: GitHub shows only so many."""
    for finding in sorted(report.findings, key=lambda finding: list(GITHUB_LEVELS).index(finding.severity)):
        properties = {"file": finding.path, "line": finding.line, "endLine": finding.end_line, "title": finding.rule}
        listed = ",".join(f"{name}={str(value).translate(IN_PROPERTIES)}" for name, value in properties.items())
        message = f"{finding.message}\n{finding.advice}".translate(IN_MESSAGES)
        yield paint(f"::{GITHUB_LEVELS[finding.severity]} {listed}::{message}")
