"""Checks a repository: in one go if it is small, and otherwise with a cache and on several cores."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from agentlint.lint.check import Linter
from agentlint.lint.discovery import Guidance
from agentlint.lint.report import Report, check_files, report_on
from agentlint.lint.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.lint.targets import Targets
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.manager import BUILT_INS, Plugins

if TYPE_CHECKING:
    from agentlint.lint.cache import Cache, News, Stored

FEW_FILES = 30  # with fewer, a cache costs a first run more than it saves the next
CHARACTERS_PER_WORKER = 300_000
MAX_WORKERS = 8
BATCHES_PER_WORKER = 6

_inherited: Cache  # by forked workers


class _WrongGuess(Exception):
    """The list of paths is not as it was at the last check."""


def check_repository(
    repository: Repository,
    settings: Settings,
    plugins: Plugins,
    paths: Sequence[str] = (),
    *,
    read: Callable[[str], str | None] | None = None,
    use_cache: bool = True,
    may_fork: bool = False,
) -> Report:
    """`read` stands in for the disk. `may_fork` is for a caller that has no threads."""
    # There is no telling what an outside rule looks at.
    is_all_ours = all(rule.plugin in BUILT_INS for rule in plugins.announced("rules").values())
    are_few_named = 0 < len(paths) < FEW_FILES and not any(map(os.path.isdir, paths))
    may_be_many = is_all_ours and not are_few_named

    @cache
    def stored() -> Stored | None:
        from agentlint.lint.cache import read_stored

        return read_stored(repository.root) if use_cache else None

    def confirm(seen: Repository) -> None:
        if seen.listed != repository.listed:
            raise _WrongGuess

    def check(seen: Repository) -> Report:
        linter = Linter(Guidance(seen, settings, read), plugins)
        targets = Targets(linter.guidance, paths)
        if may_be_many and len(linter.guidance.names) >= FEW_FILES:
            report = _check_many(linter, list(targets.files()), stored(), use_cache, may_fork, partial(confirm, seen))
        else:
            report = check_files(linter, targets.files())
        others = [finding for finding in linter.repository_findings() if targets.holds(finding.path)]
        confirm(seen)
        findings = sorted(report.findings + others, key=lambda finding: finding.path)
        return report._replace(findings=findings, skipped=targets.skipped)

    # Git can take as long to list the paths as all the rest takes, so work from its last answer in the meantime.
    if may_be_many and repository.is_slow_to_list and (last_time := stored()):
        repository.list_ahead()
        guess = Repository(repository.root)
        guess.listed = last_time.listed
        with suppress(_WrongGuess):
            return check(guess)
    return check(repository)


def _check_many(
    linter: Linter,
    files: list[GuidanceFile],
    stored: Stored | None,
    saves: bool,
    may_fork: bool,
    confirm: Callable[[], None],
) -> Report:
    from agentlint.lint.cache import Cache

    results = Cache(linter, stored)
    stale = [file for file in files if not results.knows(file)]
    if len(stale) >= FEW_FILES:
        confirm()
    workers = min(sum(len(file.text) for file in stale) // CHARACTERS_PER_WORKER, MAX_WORKERS)
    if may_fork and sys.platform == "linux" and (workers := min(workers, len(os.sched_getaffinity(0)))) > 1:
        for news in _in_workers(results, linter.guidance.repository, stale, workers):
            results.learn(news)
    else:
        results.learn(results.check([file.path for file in stale]))
    if saves:
        results.save()
    return report_on(linter.guidance, {file: results.result(file) for file in files})


def _in_workers(results: Cache, repository: Repository, files: list[GuidanceFile], workers: int) -> Iterator[News]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    global _inherited
    _inherited = results
    repository.index  # noqa: B018  # indexed once, rather than in each worker
    # Neighbours go together, since they read each other.
    size = len(files) // (workers * BATCHES_PER_WORKER) + 1
    batches = [files[start : start + size] for start in range(0, len(files), size)]
    batches.sort(key=lambda batch: -sum(len(file.text) for file in batch))
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        yield from pool.map(_check_batch, [[file.path for file in batch] for batch in batches])


def _check_batch(paths: list[str]) -> News:
    return _inherited.check(paths)
