"""Checks a repository: in one go if it is small, and otherwise with a cache and on several cores."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from agentlint.lint.discovery import Guidance, Reader, Targets, kind_of
from agentlint.lint.engine.linter import Linter, are_rules_cacheable
from agentlint.lint.engine.report import Report, check_files, report_on
from agentlint.lint.pages import with_pages
from agentlint.lint.project import Project
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.manager import Plugins

if TYPE_CHECKING:
    from agentlint.lint.engine.cache import CacheContents

FEW_FILES = 30  # with fewer, a cache costs a first run more than it saves the next
MANY_PATHS = 5_000  # with more, git is still looking for untracked ones when the rules have loaded


def check_repository(
    project: Project,
    paths: Sequence[str] = (),
    *,
    read: Reader | None = None,
    use_cache: bool = True,
    may_fork: bool = False,
) -> Report:
    """Run every rule on the guidance under `paths`, or on all of it. `may_fork` is for a caller with no threads."""
    return _RepositoryCheck(project, paths, read, use_cache, may_fork).run()


def check_whole(guidance: Guidance, plugins: Plugins) -> Report:
    """Run every rule on guidance that is not as the repository's disk has it, and so without the cache."""
    linter, targets = Linter(with_pages(guidance), plugins), Targets(guidance, ())
    return _with_repository_findings(check_files(linter, [*targets.files(), *targets.pages()]), linter, targets)


def _with_repository_findings(report: Report, linter: Linter, targets: Targets) -> Report:
    others = [finding for finding in linter.repository_findings() if targets.holds(finding.path)]
    findings = sorted(report.findings + others, key=lambda finding: finding.path)
    return report._replace(findings=findings, skipped=targets.skipped)


class _WrongGuess(Exception):
    """The untracked files are not those that were assumed."""


class _RepositoryCheck:
    def __init__(
        self, project: Project, paths: Sequence[str], read: Reader | None, use_cache: bool, may_fork: bool
    ) -> None:
        self.repository, self.settings, self.plugins = project
        self.paths, self.read, self.use_cache, self.may_fork = paths, read, use_cache, may_fork

    def run(self) -> Report:
        """While git looks for untracked files, light work goes on as if it will find the same as last time."""
        tracked = self.repository.list_ahead().tracked
        if len(tracked) > MANY_PATHS and are_rules_cacheable(self.plugins):
            guess = Repository(self.repository.root)
            guess.listed = tracked + (self._stored.untracked if self._stored else [])
            with suppress(_WrongGuess):
                try:
                    return self._check(guess)
                except AgentlintError:
                    self._confirm(guess)  # which also leaves no git running in a program that goes on
                    raise
        return self._check(self.repository)

    def _check(self, seen: Repository) -> Report:
        linter = Linter(Guidance(seen, self.settings, self.read), self.plugins)
        if not self.paths or not all(kind_of(path.replace(os.sep, "/")) for path in self.paths):
            with_pages(linter.guidance)
        targets = Targets(linter.guidance, self.paths)
        files = [*targets.files(), *targets.pages()]
        if self._may_be_many and len(linter.guidance.names) + len(linter.guidance.pages) >= FEW_FILES:
            report = self._check_many(linter, files)
        else:
            report = check_files(linter, files)
        report = _with_repository_findings(report, linter, targets)
        self._confirm(seen)
        return report

    def _check_many(self, linter: Linter, files: list[GuidanceFile]) -> Report:
        from agentlint.lint.engine.cache import Cache
        from agentlint.lint.engine.workers import in_workers, workers_for

        cache, seen = Cache(linter, self._stored), linter.guidance.repository
        stale = [file for file in files if not cache.knows(file)]
        if len(stale) >= FEW_FILES:
            seen.index  # noqa: B018  # made while git is at work, and not in each worker
            self._confirm(seen)
        if self.may_fork and (workers := workers_for(stale)) > 1:
            for update in in_workers(cache.check, stale, workers):
                cache.add(update)
        else:
            cache.add(cache.check([file.path for file in stale]))
        if self.use_cache:
            cache.save(untracked=seen.listed[len(self.repository.list_ahead().tracked) :])
        return report_on(linter.guidance, {file: cache.result(file) for file in files})

    def _confirm(self, seen: Repository) -> None:
        if seen is not self.repository and seen.listed != self.repository.listed:
            raise _WrongGuess

    @cached_property
    def _may_be_many(self) -> bool:
        are_few_named = 0 < len(self.paths) < FEW_FILES and not any(map(os.path.isdir, self.paths))
        return not are_few_named and are_rules_cacheable(self.plugins)

    @cached_property
    def _stored(self) -> CacheContents | None:
        from agentlint.lint.engine.cache import read_stored

        return read_stored(self.repository.root) if self.use_cache else None
