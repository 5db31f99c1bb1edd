"""The steps of `check`: lint, apply fixes if asked, and leave out the findings that are old or accepted."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agentlint.lint.engine.baseline import acceptable, without_baselined, write_baseline
from agentlint.lint.engine.report import Report
from agentlint.lint.engine.runner import check_repository, check_whole
from agentlint.lint.project import Project

if TYPE_CHECKING:
    from agentlint.lint.editing.writer import Writer
    from agentlint.lint.engine.fix import Fixer


class CheckOptions(NamedTuple):
    paths: Sequence[str] = ()
    commit: str | None = None  # "staged", or "pre-commit" if `paths` are the files of the commit
    since: str | None = None  # a revision
    use_baseline: bool = True
    use_cache: bool = True
    may_fork: bool = False
    with_users: bool = False  # whether the user's own guidance and memory are checked too


class FixRun(NamedTuple):
    """One run of `check --fix` or `--write-baseline`."""

    report: Report  # of what is left
    fixer: Fixer
    writer: Writer
    found: int  # findings after fixing, with those that the baseline accepts


def check_project(project: Project, options: CheckOptions) -> Report:
    return _reported(_lint(project, options), project, options)


def fix_project(
    project: Project, options: CheckOptions, *, fix: bool, unsafe: bool, writes_baseline: bool, dry_run: bool
) -> FixRun:
    """Apply fixes, accept what is left as the baseline, or both."""
    from agentlint.lint.editing.writer import editing
    from agentlint.lint.engine.fix import Fixer

    with editing(project.repository, dry_run=dry_run) as writer:
        lint = partial(_lint, project, options, writer)
        fixer = Fixer(writer, unsafe=unsafe)
        report = fixer.run(lint) if fix else lint()
        if writes_baseline:
            write_baseline(report, writer, is_partial=bool(options.paths))
    return FixRun(_reported(report, project, options), fixer, writer, len(acceptable(report)))


def _lint(project: Project, options: CheckOptions, writer: Writer | None = None) -> Report:
    read = writer.read if writer and writer.dry_run else None
    repository, paths = project.repository, options.paths
    if options.with_users:
        from agentlint.lint.user_files import GuidanceWithUsers

        return check_whole(GuidanceWithUsers(repository, project.settings), project.plugins)
    if options.commit:
        from agentlint.lint.engine.since import check_commit
        from agentlint.lint.repo.commit import commit_from_pre_commit, staged_commit

        made = staged_commit(repository) if options.commit == "staged" else commit_from_pre_commit(repository, paths)
        return check_commit(*project, made, read=read, use_cache=options.use_cache)
    return check_repository(project, paths, read=read, use_cache=options.use_cache, may_fork=options.may_fork)


def _reported(report: Report, project: Project, options: CheckOptions) -> Report:
    if options.since is not None:
        from agentlint.lint.engine.since import only_since

        report = only_since(options.since, report, project)
    return without_baselined(report, project.repository) if options.use_baseline else report
