"""Prints the result of `check`, for people or as the workflow commands that GitHub Actions shows as annotations."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlint.base.text import count, shortened
from agentlint.cli.render.costs import cost_lines, next_steps
from agentlint.cli.render.output import paint
from agentlint.lint.discovery import is_users
from agentlint.lint.engine.report import Report
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.markdown.lines import is_blank
from agentlint.lint.repo.repository import from_here
from agentlint.plugin.guidance import Finding

COLOURS = {"error": "red", "warning": "yellow", "suggestion": "cyan"}  # the gravest first
EXCERPT_LINES = 4
EXCERPT_WIDTH = 110
FAULTS_SHOWN = 5  # of one rule in one file; the rest are counted
SUGGESTIONS_SHOWN = 5  # lines, of one rule or of dead weight
LINES_NAMED = 8
GITHUB_LEVELS = {"error": "error", "warning": "warning", "suggestion": "notice"}
IN_MESSAGES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
IN_PROPERTIES = IN_MESSAGES | {ord(":"): "%3A", ord(","): "%2C"}


class Style(NamedTuple):
    """The root that findings' paths start from, and how much is shown."""

    root: str
    is_concise: bool  # one line for each finding
    all_tokens: bool = False


def render(report: Report, style: Style) -> str:
    findings = gravest_first(report.findings)
    if style.is_concise:
        lines = [_headline(one, style, f"{one.message} {one.advice}") for one in findings]
    else:
        removals: list[Finding] = []
        faults: list[Finding] = []
        suggestions: list[Finding] = []
        for one in findings:
            (
                removals if report.is_dead_weight(one) else suggestions if one.severity == "suggestion" else faults
            ).append(one)
        parts = _dead_weight(removals, report, style), _suggestions(suggestions, style)
        lines = [*_faults(faults, report, style), *(line for part in parts if part for line in (*part, ""))]
    return "\n".join([*lines, *summary(report, all_tokens=style.all_tokens)])


def summary(report: Report, *, all_tokens: bool = False) -> list[str]:
    if not report.files and not report.findings:
        if report.since:
            return [paint(f"No guidance has changed or gone stale since {report.since}.")]
        if any(load.tokens for load in report.loads):
            nothing = "Nothing to check here: see the `include` setting for a file that is also for people."
            return [nothing, *cost_lines(report.loads, in_full=all_tokens)]
        return [
            "No guidance found (AGENTS.md, CLAUDE.md, SKILL.md and the like), other than ignored or excluded files."
        ]
    return [
        paint(f"Checked {count(len(report.files), 'file')}: {tally(report.findings)}.", bold=True),
        *([f"{count(report.baselined, 'finding')} in the baseline not shown."] if report.baselined else []),
        *cost_lines(report.loads, in_full=all_tokens),
        *next_steps(report),
    ]


def annotations(report: Report) -> Iterator[str]:
    """A command for each finding, the gravest first: GitHub shows only so many."""
    for finding in gravest_first(report.findings):
        properties = {"file": finding.path, "line": finding.line, "endLine": finding.end_line, "title": finding.rule}
        listed = ",".join(f"{name}={str(value).translate(IN_PROPERTIES)}" for name, value in properties.items())
        message = f"{finding.message}\n{finding.advice}".translate(IN_MESSAGES)
        yield paint(f"::{GITHUB_LEVELS[finding.severity]} {listed}::{message}")


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(COLOURS).index(finding.severity))


def tally(findings: Iterable[Finding]) -> str:
    """Such as "1 error, 3 suggestions"."""
    counts = Counter[str](finding.severity for finding in findings)
    return ", ".join(count(counts[severity], severity) for severity in COLOURS if counts[severity]) or "no findings"


def grouped(findings: Iterable[Finding], key: Callable[[Finding], Hashable]) -> list[list[Finding]]:
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return list(groups.values())


def _faults(findings: list[Finding], report: Report, style: Style) -> Iterator[str]:
    """Each with its lines. A piece of help is given once."""
    hidden = {(one.path, one.line) for one in report.findings if not one.quotes and one.severity == "error"}
    helped: set[str] = set()
    for group in grouped(findings, lambda one: (one.severity, one.path)):
        surplus = [alike[FAULTS_SHOWN:] for alike in grouped(group, lambda one: one.rule) if alike[FAULTS_SHOWN + 1 :]]
        counted = {id(finding) for rest in surplus for finding in rest}
        for finding in (finding for finding in group if id(finding) not in counted):
            yield _headline(finding, style)
            if finding.quotes and hidden.isdisjoint(
                (finding.path, n) for n in range(finding.line, finding.end_line + 1)
            ):
                yield from _quoted(finding, report)
            fix = finding.fix
            how = f" (`check --fix{'' if fix.safe else ' --unsafe-fixes'}` does this.)" if fix else ""
            if (advice := finding.advice + how) not in helped:
                helped.add(advice)
                yield f"{paint(' ' * (len(str(finding.end_line)) + 2) + '= help:', fg='blue')} {paint(advice)}"
        for rest in surplus:
            yield f"  and {len(rest):,} more of {rest[0].rule} in this file, on {_lines_of(rest)}"
        yield ""


def _quoted(finding: Finding, report: Report) -> Iterator[str]:
    file, width = report.files.get(finding.path), len(str(finding.end_line))
    lines = enumerate(file.lines[finding.line - 1 : finding.end_line] if file else (), finding.line)
    shown = [(number, text[:1000].rstrip().expandtabs(4)) for number, text in lines if not is_blank(text)]
    for number, text in shown[:EXCERPT_LINES]:
        yield f"{paint(f' {number:>{width}} |', fg='blue')} {paint(shortened(text, EXCERPT_WIDTH))}"
    if len(shown) > EXCERPT_LINES:
        yield paint(f" {'':>{width}} | … {count(len(shown) - EXCERPT_LINES, 'more line')}", fg="blue")


def _dead_weight(findings: list[Finding], report: Report, style: Style) -> list[str]:
    """One line for each file. Of those that do not fail, only the heaviest."""
    groups = grouped(findings, lambda finding: finding.path)
    failing = [group for group in groups if group[0].severity != "suggestion"]
    others = sorted(groups[len(failing) :], key=lambda group: -report.dead_weight(group).all_tokens)
    lines = [_dead_weight_line(group, report, style) for group in (*failing, *others[:SUGGESTIONS_SHOWN])]
    return lines + _more(others[SUGGESTIONS_SHOWN:], "of dead weight")


def _dead_weight_line(findings: list[Finding], report: Report, style: Style) -> str:
    weight = report.dead_weight(findings)
    parts = []
    if weight.passages:
        parts.append(f"{count(weight.passages, 'passage')} ({count(weight.tokens, 'token')}) can be archived")
    if weight.likely_passages:
        amount = f"{weight.likely_passages:,} more" if weight.passages else count(weight.likely_passages, "passage")
        parts.append(f"{amount} ({count(weight.likely_tokens, 'token')}) can probably go")
    failing = [finding for finding in findings if finding.severity != "suggestion"]
    counts = [f"{tally(failing)} on {_lines_of(failing)}{_sample(failing[0], report)}"] if failing else []
    if others := findings[len(failing) :]:
        counts.append(tally(others) if failing else f"{tally(others)} on {_lines_of(others, SUGGESTIONS_SHOWN)}")
    return _headline(findings[0], style, f"{', and '.join(parts)}: {'; '.join(counts)}.")


def _sample(finding: Finding, report: Report) -> str:
    if any(one.rule == "secret" for one in report.results[finding.path].findings):
        return ""
    line = report.files[finding.path].lines[finding.line - 1]
    return f' ("{excerpt(line.replace("**", "").lstrip("-*+> ").removeprefix("[ ]"), 40)}")'


def _suggestions(findings: list[Finding], style: Style) -> list[str]:
    """By rule, with one line for what is said several times of one file."""
    lines: list[str] = []
    advised: set[str] = set()
    for of_rule in grouped(findings, lambda finding: finding.rule):
        groups = sorted(grouped(of_rule, lambda one: (one.path, one.message)), key=len, reverse=True)
        for first, *others in groups[:SUGGESTIONS_SHOWN]:
            also = f"Also on {_lines_of(others)}." if others else ""
            advice = "" if first.advice in advised else first.advice
            advised.add(advice)
            lines.append(_headline(first, style, " ".join(filter(None, (first.message, also, advice)))))
        lines += _more(groups[SUGGESTIONS_SHOWN:], f"of {of_rule[0].rule}")
    return lines


def _more(groups: list[list[Finding]], what: str) -> list[str]:
    files = count(len({group[0].path for group in groups}), "file")
    return [f"  and {sum(map(len, groups)):,} more {what} in {files}; `--format concise` lists all"] if groups else []


def _lines_of(findings: list[Finding], most: int = LINES_NAMED) -> str:
    places = [*dict.fromkeys(f"{f.line}-{f.end_line}" if f.end_line > f.line else str(f.line) for f in findings)]
    more = f" and {len(places) - most:,} more" if len(places) > most else ""
    named = ", ".join(places[:most])
    return f"{'line' if named.isdigit() else 'lines'} {named}{more}"


def _headline(finding: Finding, style: Style, message: str = "") -> str:
    place = paint(f"{_from_here(style.root, finding.path)}:{finding.line}:", bold=True)
    label = paint(f"{finding.severity}[{finding.rule}]", fg=COLOURS.get(finding.severity), bold=True)
    return f"{place} {label} {paint(message or finding.message)}".replace("\n", "\\n")  # a name may hold one


@lru_cache(maxsize=1)
def _from_here(root: str, path: str) -> str:
    is_ready = root == os.getcwd() or is_users(path)
    return path.replace("/", os.sep) if is_ready else from_here(os.path.join(root, path))
