import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from agentlint.cli.output import count, print_diff, print_json, warn
from agentlint.cli.report import Style, render
from agentlint.cli.session import Session, repository_for
from agentlint.cli.targets import Targets, paths_argument
from agentlint.lint.baseline import LOCATION, without_baselined, write_baseline
from agentlint.lint.check import Linter
from agentlint.lint.discovery import Guidance
from agentlint.lint.report import Report, check_files
from agentlint.lint.settings import Settings, read_settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Finding
from agentlint.plugin.manager import Plugins

if TYPE_CHECKING:
    from agentlint.lint.writer import Writer

MAX_FIX_ROUNDS = 10


@click.command("check")
@paths_argument
@click.option("--format", "output_format", type=click.Choice(["text", "concise", "json"]), default="text")
@click.option("--select", multiple=True, metavar="RULE,...", help="Run only these rules.")
@click.option("--ignore", multiple=True, metavar="RULE,...", help="Do not run these rules.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes. Nothing is archived.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix: also apply the fixes that deserve a look afterwards.")
@click.option("--dry-run", is_flag=True, help="With --fix: print the diff and change nothing.")
@click.option("--write-baseline", "writes_baseline", is_flag=True, help=f"Accept today's findings in {LOCATION}.")
@click.option("--no-baseline", is_flag=True, help="Report what the baseline accepts, too.")
def command(
    paths: tuple[str, ...],
    output_format: str,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fix: bool,
    unsafe_fixes: bool,
    dry_run: bool,
    writes_baseline: bool,
    no_baseline: bool,
) -> None:
    """Lint the guidance under each PATH, or in the whole repository."""
    if unsafe_fixes and not fix:
        raise click.UsageError("--unsafe-fixes goes with --fix")
    session, problems = _open(paths, _names(select), _names(ignore), edits=fix or writes_baseline)
    extra: dict[str, object] = {}
    if fix or writes_baseline:
        from agentlint.lint.writer import editing

        with editing(session.repository, dry_run=dry_run) as writer:
            fixed = _fix(session, paths, writer, unsafe=unsafe_fixes) if fix else 0
            report = _check(session, paths, writer.read if dry_run else None)
            if writes_baseline:
                write_baseline(report, writer, is_partial=bool(paths))
        if output_format == "json":
            extra = {"fixed": fixed, "diff": writer.diff()}
        elif fix:
            print_diff(writer.diff() if dry_run else "")
            click.echo(f"{'Would fix' if dry_run else 'Fixed'} {count(fixed, 'finding')}.\n")
    else:
        report = _check(session, paths)
    if not no_baseline:
        report = without_baselined(report, session.repository)
    if output_format == "json":
        print_json(report.as_json() | extra)
    else:
        click.echo(render(report, Style(os.fspath(session.repository.root), output_format == "concise")))
    for problem in dict.fromkeys(problems + session.plugins.problems):
        warn(problem, "error")
    sys.exit(2 if problems or session.plugins.problems else int(report.fails))


def _open(paths: tuple[str, ...], select: list[str], ignore: list[str], *, edits: bool) -> tuple[Session, list[str]]:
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
    plugins.load_all("rules")  # now, while git is listing
    ignored = (*(rule for rule in settings.ignore if rule not in select), *ignore)
    return Session(
        repository, settings._replace(select=tuple(select) or settings.select, ignore=ignored), plugins
    ), problems


def _check(session: Session, paths: tuple[str, ...], read: Callable[[str], str | None] | None = None) -> Report:
    guidance = Guidance(session.repository, session.settings, read)
    targets = Targets(guidance, paths)
    linter = Linter(guidance, session.plugins)
    report = check_files(linter, targets.files())
    others = [finding for finding in linter.repository_findings() if targets.holds(finding.path)]
    return report._replace(findings=sorted(report.findings + others, key=lambda finding: finding.path))


def _fix(session: Session, paths: tuple[str, ...], writer: "Writer", *, unsafe: bool) -> int:
    from agentlint.lint.fix import apply_fixes

    total = 0
    for _ in range(MAX_FIX_ROUNDS):
        report = _check(session, paths, writer.read if writer.dry_run else None)
        by_path: dict[str, list[Finding]] = {}
        for finding in (finding for finding in report.findings if finding.fix):
            by_path.setdefault(finding.path, []).append(finding)
        fixed = sum(apply_fixes(writer, report.files[path], found, unsafe=unsafe) for path, found in by_path.items())
        if not fixed:
            break
        total += fixed
    return total


def _names(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
