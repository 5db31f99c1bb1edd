"""Narrows a check to one commit, or to all since a revision: the guidance that it touches, and what it breaks."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress

from agentlint.base.git import git
from agentlint.lint.discovery import Guidance, Reader
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.report import Report
from agentlint.lint.engine.runner import check_repository, check_whole
from agentlint.lint.pages import with_pages
from agentlint.lint.project import Project
from agentlint.lint.repo.commit import STAGED, Commit, Snapshot
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.lint.settings import Settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Finding
from agentlint.plugin.manager import Plugins


def check_commit(
    repository: Repository,
    settings: Settings,
    plugins: Plugins,
    commit: Commit,
    *,
    read: Reader | None = None,
    use_cache: bool = True,
) -> Report:
    """The findings that `commit` answers for."""
    if not commit.bears_on_guidance and settings.max_tokens is None:  # any file may be imported
        return Report({}, [], [], 0, 0, {}, since="HEAD")
    listing = repository.list_ahead()
    # Untracked files are there before and after, unless it is this commit that stops tracking them.
    beside = [path for path in listing.untracked if path not in commit.changes]
    revision = STAGED if commit.revision is None and len(beside) < len(listing.untracked) else commit.revision
    after = None if revision is None else Snapshot(repository, revision, beside)
    project = Project(repository, settings, plugins)
    if after is None or after.is_as_on_disk:
        report = check_repository(project, read=read, use_cache=use_cache, may_fork=True)
    else:
        report = check_whole(Guidance(after, settings), plugins)
    touched = _with_link_targets(repository, commit)
    # A changed file that is not among the touched is one that the user has excluded.
    untouched = set(listing.tracked).difference(touched, commit.changes)
    broken = [finding for finding in report.findings if finding.path in untouched and finding.severity != "suggestion"]
    for parent in commit.parents:
        broken = broken and _absent_in(Snapshot(repository, parent, beside), broken, project)
    return _narrowed(report, touched, broken if commit.parents else [])._replace(since="HEAD")


def only_since(revision: str, report: Report, project: Project) -> Report:
    """The report narrowed to one change: from where HEAD left `revision` to the working tree, as a pull request is."""
    past = Snapshot(project.repository, _fork_point(project.repository, revision))
    elsewhere = [finding for finding in report.findings if finding.path not in past.changed]
    return _narrowed(report, past.changed, _absent_in(past, elsewhere, project))._replace(since=revision)


def _with_link_targets(repository: Repository, commit: Commit) -> set[str]:
    """Findings are reported at the file that a link leads to."""
    touched = set(commit.touched)
    for path in commit.touched:
        with suppress(UnreadableFile):
            touched.add(repository.real_path(path, to_read=True))
    return touched


def _narrowed(report: Report, touched: Collection[str], brought: list[Finding]) -> Report:
    """The report with only the findings in the `touched` files, and those `brought` about in others."""
    chosen = set(map(id, brought))  # two findings can be equal
    findings = [finding for finding in report.findings if finding.path in touched or id(finding) in chosen]
    shown = {*touched, *(finding.path for finding in findings)}
    files = {path: file for path, file in report.files.items() if path in shown}
    return report._replace(findings=findings, files=files, archivable_passages=0, archivable_tokens=0)


def _absent_in(past: Snapshot, findings: list[Finding], project: Project) -> list[Finding]:
    """Which of these findings, in files whose text was the same, `past` did not have."""
    findings = [finding for finding in findings if not finding.removal]
    if not findings:
        return []
    earlier = list(_found_again(findings, Linter(with_pages(Guidance(past, project.settings)), project.plugins)))
    # A message may name other files and change with them, so it only tells apart the findings of one line.
    counts = Counter(map(_place, earlier))
    messages = {(_place(found), found.message) for found in earlier}
    new = []
    for finding in sorted(findings, key=lambda one: (_place(one), one.message) not in messages):
        counts[_place(finding)] -= 1
        if counts[_place(finding)] < 0:
            new.append(finding)
    return new


def _fork_point(repository: Repository, revision: str) -> str:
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
