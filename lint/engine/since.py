"""Narrows a report to what a change brought: its own guidance files, and what it made stale in the others."""

from collections import Counter
from collections.abc import Collection, Iterator

from agentlint.base.git import git
from agentlint.lint.discovery import Guidance
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.report import Report
from agentlint.lint.repo.repository import Repository
from agentlint.lint.repo.snapshot import Snapshot
from agentlint.lint.settings import Settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Finding
from agentlint.plugin.manager import Plugins


def only_since(revision: str, report: Report, repository: Repository, settings: Settings, plugins: Plugins) -> Report:
    """The report narrowed to one change: from where HEAD left `revision` to the working tree, as a pull request is."""
    past = Snapshot(repository, fork_point(repository, revision))
    elsewhere = [finding for finding in report.findings if finding.path not in past.changed]
    return narrowed(report, past.changed, absent_in(past, elsewhere, settings, plugins))._replace(since=revision)


def narrowed(report: Report, touched: Collection[str], brought: list[Finding]) -> Report:
    """The report with only the findings in the `touched` files, and those `brought` about in others."""
    chosen = set(map(id, brought))  # two findings can be equal
    findings = [finding for finding in report.findings if finding.path in touched or id(finding) in chosen]
    shown = {*touched, *(finding.path for finding in findings)}
    files = {path: file for path, file in report.files.items() if path in shown}
    return report._replace(findings=findings, files=files, archivable_passages=0, archivable_tokens=0)


def absent_in(past: Snapshot, findings: list[Finding], settings: Settings, plugins: Plugins) -> list[Finding]:
    """Which of these findings, in files whose text was the same, `past` did not have."""
    findings = [finding for finding in findings if not finding.removal]
    if not findings:
        return []
    earlier = list(_found_again(findings, Linter(Guidance(past, settings), plugins)))
    # A message may name other files and change with them, so it only tells apart the findings of one line.
    counts = Counter(map(_place, earlier))
    messages = {(_place(found), found.message) for found in earlier}
    new = []
    for finding in sorted(findings, key=lambda one: (_place(one), one.message) not in messages):
        counts[_place(finding)] -= 1
        if counts[_place(finding)] < 0:
            new.append(finding)
    return new


def fork_point(repository: Repository, revision: str) -> str:
    if not repository.is_git:
        raise AgentlintError(f"--since needs git, and {repository.root} is not a checkout")
    found = git(repository.root, "merge-base", "--end-of-options", revision, "HEAD")
    if found.returncode:
        is_shallow = git(repository.root, "rev-parse", "--is-shallow-repository").stdout.startswith(b"true")
        advice = "; this clone is shallow, so fetch its history (in GitHub Actions, `fetch-depth: 0`)"
        problem = f"--since: '{revision}' is no revision that shares history with HEAD"
        raise AgentlintError(problem + advice if is_shallow else problem)
    return found.stdout.decode().strip()


def _found_again(findings: list[Finding], linter: Linter) -> Iterator[Finding]:
    """Runs just the rules that these came from, on just their files."""
    rules_by_path: dict[str, set[str]] = {}
    for finding in findings:
        rules_by_path.setdefault(finding.path, set()).add(finding.rule)
    for path, rules in rules_by_path.items():
        if linter.guidance.repository.exists(path) and (file := linter.guidance.file(path)):
            yield from linter.run(file, rules)
    if any(linter.rules[finding.rule].is_for_repository for finding in findings):
        yield from linter.repository_findings()


def _place(finding: Finding) -> tuple[str, int, str]:
    return finding.path, finding.line, finding.rule
