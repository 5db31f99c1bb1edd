"""Checks one commit: all of the guidance that it touches, and of the rest only what it breaks."""

from contextlib import suppress

from agentlint.lint.discovery import Guidance, Reader
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.report import Report, check_file, check_files
from agentlint.lint.engine.runner import check_repository
from agentlint.lint.engine.since import absent_in, narrowed
from agentlint.lint.engine.targets import Targets
from agentlint.lint.repo.commit import Commit
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.lint.repo.snapshot import STAGED, Snapshot
from agentlint.lint.settings import Settings
from agentlint.plugin.manager import Plugins

CITATION_RULES = ("missing-path", "broken-link", "missing-command")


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
    if not commit.bears_on_guidance:
        return Report({}, [], [], 0, 0, {}, since="HEAD")
    listing = repository.list_ahead()
    # Untracked files are there before and after, unless it is this commit that stops tracking them.
    beside = [path for path in listing.untracked if path not in commit.changes]
    revision = STAGED if commit.revision is None and len(beside) < len(listing.untracked) else commit.revision
    after = None if revision is None else Snapshot(repository, revision, beside)
    if after is None or after.is_as_on_disk:
        report = check_repository(repository, settings, plugins, read=read, use_cache=use_cache, may_fork=True)
    else:
        report = _check_snapshot(after, settings, plugins)
    report = _with_masked_citations(report, after or repository, settings, plugins, read)
    touched = _with_link_targets(repository, commit)
    # A changed file that is not among the touched is one that the user has excluded.
    untouched = set(listing.tracked).difference(touched, commit.changes)
    broken = [finding for finding in report.findings if finding.path in untouched and finding.severity != "suggestion"]
    for parent in commit.parents:
        broken = broken and absent_in(Snapshot(repository, parent, beside), broken, settings, plugins)
    return narrowed(report, touched, broken if commit.parents else [])._replace(since="HEAD")


def _check_snapshot(snapshot: Snapshot, settings: Settings, plugins: Plugins) -> Report:
    """Without the cache, which is of the disk."""
    linter = Linter(Guidance(snapshot, settings), plugins)
    report = check_files(linter, Targets(linter.guidance, ()).files())
    findings = [*report.findings, *linter.repository_findings()]
    return report._replace(findings=sorted(findings, key=lambda finding: finding.path))


def _with_masked_citations(
    report: Report, repository: Repository, settings: Settings, plugins: Plugins, read: Reader | None
) -> Report:
    """`check` faults an archivable passage for nothing else, but agents read it until it has been archived."""
    paths = {finding.path for finding in report.findings if finding.removal == "certain"}
    rules = tuple(rule for rule in CITATION_RULES if rule in (settings.select or plugins.announced("rules")))
    if not (paths and rules):
        return report
    linter = Linter(Guidance(repository, settings._replace(select=rules), read), plugins)
    known = {(finding.path, finding.line, finding.rule) for finding in report.findings}
    files = filter(None, map(linter.guidance.file, paths))
    found = (finding for file in files for finding in check_file(linter, file).findings)
    masked = [finding for finding in found if (finding.path, finding.line, finding.rule) not in known]
    return report._replace(findings=sorted(report.findings + masked, key=lambda finding: (finding.path, finding.line)))


def _with_link_targets(repository: Repository, commit: Commit) -> set[str]:
    """Findings are reported at the file that a link leads to."""
    touched = set(commit.touched)
    for path in commit.touched:
        with suppress(UnreadableFile):
            touched.add(repository.real_path(path, to_read=True))
    return touched
