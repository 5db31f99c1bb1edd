from __future__ import annotations

import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options.common import paths_argument, rule_names, warn_of_skipped
from agentlint.cli.render.output import paint, print_diff, print_json, warn
from agentlint.lint.project import Project, repository_for
from agentlint.lint.settings import Settings, read_settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins

if TYPE_CHECKING:
    from agentlint.lint.editing.writer import Writer
    from agentlint.lint.engine.fix import Fixer
    from agentlint.lint.engine.report import Report

FORMATS = ("text", "concise", "json", "sarif", "github", "html")


@click.command("check")
@paths_argument
@click.option("--format", "output_format", type=click.Choice(FORMATS), default="text", help="How to print the result.")
@click.option("--since", metavar="REVISION", help="Report only what has changed, or gone stale, since then.")
@click.option("--staged", "commit", flag_value="staged", help="Report only what the staged commit touches or breaks.")
@click.option("--pre-commit", "commit", flag_value="pre-commit", hidden=True)  # each PATH is a file of the commit
@click.option("--select", multiple=True, metavar="RULE,...", shell_complete=rule_names, help="Run only these rules.")
@click.option("--ignore", multiple=True, metavar="RULE,...", shell_complete=rule_names, help="Do not run these rules.")
@click.option("--fix", is_flag=True, help="Apply the fixes that cannot change what a line means.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix: also apply the fixes that deserve a look afterwards.")
@click.option("--dry-run", is_flag=True, help="With --fix: print the diff and change nothing.")
@click.option("--write-baseline", "writes_baseline", is_flag=True, help="Accept today's findings as the baseline.")
@click.option("--no-baseline", is_flag=True, help="Report what the baseline accepts, too.")
@click.option("--cache/--no-cache", "use_cache", default=True, help="Reuse results in a large repository.")
def command(
    paths: tuple[str, ...],
    output_format: str,
    since: str | None,
    commit: str | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fix: bool,
    unsafe_fixes: bool,
    dry_run: bool,
    writes_baseline: bool,
    no_baseline: bool,
    use_cache: bool,
) -> None:
    """Lint the guidance under each PATH, or in the whole repository."""
    if unsafe_fixes and not fix:
        raise click.UsageError("--unsafe-fixes goes with --fix")
    if since is not None and (fix or writes_baseline):
        raise click.UsageError("--since only reports: it goes with neither --fix nor --write-baseline")
    if commit and (since is not None or writes_baseline):
        raise click.UsageError(f"--{commit} goes with neither --since nor --write-baseline")
    if commit == "staged" and (paths or fix):
        raise click.UsageError("--staged reports on the whole commit: it goes with neither a PATH nor --fix")
    session, problems = _open(paths, _names(select), _names(ignore), edits=fix or writes_baseline)
    from agentlint.lint.engine.baseline import LOCATION, without_baselined, write_baseline  # while git is listing

    extra: dict[str, object] = {}
    if fix or writes_baseline:
        from agentlint.cli.render.archive import warn_of_unstaged
        from agentlint.lint.editing.writer import editing
        from agentlint.lint.engine.fix import Fixer

        with editing(session.repository, dry_run=dry_run) as writer:
            check = partial(_check, session, paths, commit, use_cache, writer)
            fixing = Fixer(writer, unsafe=unsafe_fixes)
            report = fixing.run(check) if fix else check()
            if writes_baseline:
                write_baseline(report, writer, is_partial=bool(paths))
            warn_of_unstaged(writer)
        problems += fixing.failures.values()
        undo = f"agentlint restore {fixing.id}" if fixing.records and not dry_run else None
        if output_format == "json":
            extra = {"fixed": fixing.fixed, "fixes": _fixes(fixing), "undo": undo, "diff": writer.diff()}
        else:
            is_for_people = output_format in ("text", "concise")
            print_diff(writer.diff() if dry_run and is_for_people else "")
            if fix:
                click.echo(_about_fixes(fixing, undo, dry_run=dry_run), err=not is_for_people)
            if writes_baseline:
                accepted = f"{'Would accept' if dry_run else 'Accepted'} {count(len(report.findings), 'finding')}"
                click.echo(f"{accepted} in {LOCATION}.\n", err=not is_for_people)
    else:
        report = _check(session, paths, commit, use_cache)
    warn_of_skipped(report.skipped)
    if since is not None:
        from agentlint.lint.engine.since import only_since

        report = only_since(since, report, *session)
    if not no_baseline:
        report = without_baselined(report, session.repository)
    problems = list(dict.fromkeys(problems + session.plugins.problems))
    if output_format == "json":
        print_json(report.as_json() | extra)
    else:
        _print(report, session, output_format, problems)
    for problem in problems:
        warn(problem, "error")
    sys.exit(2 if problems else int(report.fails))


def _print(report: Report, session: Project, output_format: str, problems: list[str]) -> None:
    from agentlint.cli.render.findings import Style, render, summary

    if output_format == "sarif":
        from agentlint.cli.render.sarif import sarif

        print_json(sarif(report, session, problems))
    elif output_format == "github":
        from agentlint.cli.render.github import annotations

        click.echo("\n".join([*annotations(report), *summary(report)]))
    elif output_format == "html":
        from agentlint.cli.render.page import page

        click.echo(page(report, session.repository.root.name))
    else:
        click.echo(render(report, Style(os.fspath(session.repository.root), output_format == "concise")))


def _open(paths: tuple[str, ...], select: list[str], ignore: list[str], *, edits: bool) -> tuple[Project, list[str]]:
    """Bad settings still let the files be checked, but never edited: an exclusion may be what was misspelt."""
    repository, problems = repository_for(paths), []
    repository.list_ahead()
    try:
        settings = read_settings(repository)
        plugins = Plugins(settings.disable_plugins)
        settings.require_known_rules(plugins)
    except AgentlintError as error:
        if edits:
            raise
        settings, plugins = Settings(), Plugins()
        problems.append(f"{error} (checked without these settings)")
    Settings("the command line", select=(*select, *ignore)).require_known_rules(plugins)
    plugins.load_all("rules")
    ignored = (*(rule for rule in settings.ignore if rule not in select), *ignore)
    return Project(
        repository, settings._replace(select=tuple(select) or settings.select, ignore=ignored), plugins
    ), problems


def _check(
    session: Project, paths: tuple[str, ...], commit: str | None, use_cache: bool, writer: Writer | None = None
) -> Report:
    from agentlint.lint.engine.runner import check_repository

    read = writer.read if writer and writer.dry_run else None
    if commit:
        from agentlint.lint.engine.commit_check import check_commit
        from agentlint.lint.repo.commit import commit_from_pre_commit, staged_commit

        repository = session.repository
        made = staged_commit(repository) if commit == "staged" else commit_from_pre_commit(repository, paths)
        return check_commit(*session, made, read=read, use_cache=use_cache)
    return check_repository(*session, paths, read=read, use_cache=use_cache, may_fork=True)


def _fixes(fixing: Fixer) -> list[dict[str, Any]]:
    """Each place that was changed, by its lines once fixed."""
    places = sorted((record.path, entry.line, entry) for record in fixing.records for entry in record.entries)
    return [
        {
            "path": path,
            "line": line,
            "end_line": max(line, entry.rows.stop),
            "rule": entry.rule,
            "created": [created for created, _ in entry.creates],
        }
        for path, line, entry in places
    ]


def _about_fixes(fixing: Fixer, undo: str | None, *, dry_run: bool) -> str:
    lines = [
        paint(f"{one['path']}:{one['line']}: {one['rule']}" + "".join(f", into {path}" for path in one["created"]))
        for one in _fixes(fixing)
    ]
    total = f"{'Would fix' if dry_run else 'Fixed'} {count(fixing.fixed, 'finding')}."
    return "\n".join([*lines, f"{total} Undo with `{undo}`." if undo else total, ""])


def _names(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
