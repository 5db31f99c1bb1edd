"""Checks a repository: in one go if it is small, and otherwise with a cache."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from agentlint.lint.discovery import Guidance, Reader, Targets, kind_of
from agentlint.lint.engine.linter import Linter, Removals, are_rules_cacheable, outside_rules
from agentlint.lint.engine.report import Report, check_files, from_plain_types, in_plain_types, report_on, result_of
from agentlint.lint.engine.workers import batches_of, cores, in_background, in_workers, workers_for
from agentlint.lint.pages import with_pages
from agentlint.lint.project import Project
from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule_table import SHARES
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.manager import Plugins

if TYPE_CHECKING:
    from agentlint.lint.engine.cache import CacheContents, Recollection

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
        self.paths, self.read, self.use_cache = paths, read, use_cache
        self._cores = cores() if may_fork else 1

    def run(self) -> Report:
        """While git looks for untracked files, light work goes on as if it will find the same as last time."""
        tracked = self.repository.list_ahead().tracked
        if len(tracked) > MANY_PATHS and are_rules_cacheable(self.plugins):
            guess = Repository(self.repository.root)
            guess.listed = tracked + (self._stored.untracked if self._stored else [])
            with suppress(_WrongGuess):
                try:
                    return self._check_large(guess)
                except AgentlintError:
                    self._confirm(guess)  # which also leaves no git running in a program that goes on
                    raise
            return self._check_large(self.repository)
        return self._check(self.repository)

    def _check_large(self, seen: Repository) -> Report:
        """Another process holds the cache against the disk while this one reads the guidance."""
        from agentlint.lint.engine.cache import Recollection

        recalled = Recollection(seen, self._stored)
        with seen.unchanging(), ExitStack() as stack:
            if self._stored and self._may_be_many and self._cores > 1:
                recalled.asked_elsewhere = stack.enter_context(in_background(recalled.ask_again))
            return self._check(seen, recalled)

    def _check(self, seen: Repository, recalled: Recollection | None = None) -> Report:
        guidance = Guidance(seen, self.settings, self.read)
        if not self.paths or not all(kind_of(path.replace(os.sep, "/")) for path in self.paths):
            with_pages(guidance)
        targets = Targets(guidance, self.paths)
        files = [*targets.files(), *targets.pages()]
        if self._may_be_many and len(guidance.names) + len(guidance.pages) >= FEW_FILES:
            linter = Linter(guidance, self.plugins)
            report = self._check_many(linter, files, recalled)
        elif self._may_share(files):
            linter, report = self._check_by_rule(guidance, files)
        else:
            linter = Linter(guidance, self.plugins)
            report = check_files(linter, files)
        report = _with_repository_findings(report, linter, targets)
        self._confirm(seen)
        return report

    def _may_share(self, files: list[GuidanceFile]) -> bool:
        """Skills seldom need the detector, and an outside rule may keep state."""
        needs_detector = any(file.kind != "skill" for file in files)
        return self._cores > 1 and needs_detector and not outside_rules(self.plugins)

    def _check_by_rule(self, guidance: Guidance, files: list[GuidanceFile]) -> tuple[Linter, Report]:
        """With few files, loading the rules takes as long as running them. So each worker loads only its own."""
        rules = self.plugins.announced("rules")
        quick, archiving, forecasting = ([name for name in rules if SHARES.get(name, 0) == n] for n in range(3))

        def run(names: list[str]) -> tuple[list[tuple[Any, ...]], list[str]]:
            linter = Linter(guidance, self.plugins, only=names)
            found = ((linter.faults(file), *linter.removals(file)) for file in files)
            plain = [(in_plain_types(faults), in_plain_types(dead), *rest) for faults, dead, *rest in found]
            return plain, self.plugins.problems

        shares, problems = zip(*in_workers(run, [quick, archiving, forecasting], 2), strict=True)
        self.plugins.problems = list(dict.fromkeys(chain(*problems)))
        linter, results = Linter(guidance, self.plugins, only=quick), {}
        for file, (faults, *_), (_, dead, *rest), (forecast, *_) in zip(files, *shares, strict=True):
            removals = Removals(from_plain_types(dead), *rest)
            results[file] = result_of(linter, file, from_plain_types(faults + forecast), removals)
        return linter, report_on(guidance, results)

    def _check_many(self, linter: Linter, files: list[GuidanceFile], recalled: Recollection | None) -> Report:
        from agentlint.lint.engine.cache import Cache, Recollection

        seen = linter.guidance.repository
        cache = Cache(linter, recalled or Recollection(seen, self._stored))
        stale = [file for file in files if not cache.knows(file)]
        workers = min(workers_for(stale), self._cores)
        if len(stale) >= FEW_FILES or workers > 1:
            seen.index  # noqa: B018  # made while git is at work, and not in each worker
            self._confirm(seen)
        if workers > 1:
            for update in in_workers(cache.check, list(batches_of(stale, workers)), workers):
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
