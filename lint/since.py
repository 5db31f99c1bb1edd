"""Narrows a report to what a change brought: its own guidance files, and what it made stale in the others."""

from collections import Counter
from functools import cached_property

from agentlint.lint.check import Linter
from agentlint.lint.discovery import Guidance
from agentlint.lint.listing import git, git_fields
from agentlint.lint.report import Report
from agentlint.lint.repository import MAX_FILE_BYTES, Repository, UnreadableFile
from agentlint.lint.settings import Settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins


def only_since(revision: str, report: Report, repository: Repository, settings: Settings, plugins: Plugins) -> Report:
    """The change runs from where HEAD left `revision` to the working tree, as a pull request's does."""
    past = _Past(repository, _fork_point(repository, revision))
    linter = Linter(Guidance(past, settings), plugins)
    in_question: dict[str, set[str]] = {}
    for finding in report.findings:
        if finding.path in report.files and finding.path not in past.changed and not finding.removal:
            in_question.setdefault(finding.path, set()).add(finding.rule)
    files = filter(None, map(linter.guidance.file, in_question))
    then = (found for file in files for found in linter.run(file, in_question[file.path]))
    # Not by message or advice, which name other files and may change with them.
    before = Counter((found.path, found.line, found.rule) for found in then)
    new = []
    for finding in report.findings:
        key = (finding.path, finding.line, finding.rule)
        is_unparsed = finding.path not in report.files and past.exists(finding.path) == repository.exists(finding.path)
        if finding.path in past.changed or not (before[key] or is_unparsed or finding.removal):
            new.append(finding)
        before[key] = max(0, before[key] - 1)
    shown = past.changed | {finding.path for finding in new}
    files_shown = {path: file for path, file in report.files.items() if path in shown}
    return report._replace(findings=new, files=files_shown, archivable_passages=0, archivable_tokens=0, since=revision)


def _fork_point(repository: Repository, revision: str) -> str:
    if not repository.is_git:
        raise AgentlintError(f"--since needs git, and {repository.root} is not a checkout")
    found = git(repository.root, "merge-base", "--end-of-options", revision, "HEAD")
    if found.returncode:
        is_shallow = git(repository.root, "rev-parse", "--is-shallow-repository").stdout.startswith(b"true")
        advice = "; this clone is shallow, so fetch its history (in GitHub Actions, `fetch-depth: 0`)" * is_shallow
        raise AgentlintError(f"--since: '{revision}' is no revision that shares history with HEAD{advice}")
    return found.stdout.decode().strip()


class _Past(Repository):
    """The repository at a commit. What has not changed since is read from the disk."""

    def __init__(self, now: Repository, commit: str) -> None:
        super().__init__(now.root)
        self._now, self._commit = now, commit
        self.listed = git_fields(self.root, "ls-tree", "-z", "-r", "--name-only", commit)
        # Plumbing, since `git diff` would run the repository's filters. A file that was only touched counts too.
        touched = git_fields(self.root, "diff-index", "-z", "--name-only", "--no-renames", commit)
        self._touched = {*touched, *(now.files - self.files)}

    @cached_property
    def changed(self) -> set[str]:
        """Of the Markdown files, only those whose text differs."""
        return {path for path in self._touched if not (path.endswith((".md", ".mdc")) and self._is_same(path))}

    def exists(self, path: str) -> bool:
        if path in self.files or path in self.folders:
            return True
        return path not in self._now.files and path not in self._now.folders and super().exists(path)

    def file_at(self, path: str) -> str | None:
        return super().file_at(path) if path not in self._touched else path if path in self.files else None

    def read_text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        if path not in self._touched:
            return super().read_text(path, limit)
        blob = git(self.root, "cat-file", "blob", f"{self._commit}:{path}")
        if blob.returncode or len(blob.stdout) > limit:
            raise UnreadableFile(path, "could not be read then")
        return blob.stdout.decode(errors="replace")

    def _is_same(self, path: str) -> bool:
        try:
            return self.read_text(path).splitlines() == self._now.read_text(path).splitlines()
        except UnreadableFile:
            return False
