"""`agentlint check`: lint the guidance, and apply fixes if asked."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options.common import POSITIVE, paths_argument, rule_names
from agentlint.cli.render.output import paint, print_diff, print_json, report_errors, warn_of_skipped, warn_of_unstaged
from agentlint.lint.project import Project, open_to_check

if TYPE_CHECKING:
    from agentlint.lint.engine.fix import Fixer
    from agentlint.lint.engine.report import Report

FORMATS = ("text", "concise", "json", "sarif", "github", "html")


@click.command("check")
@paths_argument
@click.option("--format", "output_format", type=click.Choice(FORMATS), default="text", help="How to print the result.")
@click.option("--tokens", "all_tokens", is_flag=True, help="List all that each agent loads, and what slim takes.")
@click.option("--max-tokens", type=POSITIVE, metavar="N", help="Fail if an agent loads more on every request.")
@click.option("--since", metavar="REVISION", help="Report only what has changed, or gone stale, since then.")
@click.option("--staged", "commit", flag_value="staged", help="Report only what the staged commit touches or breaks.")
@click.option("--pre-commit", "commit", flag_value="pre-commit", hidden=True)  # each PATH is a file of the commit
@click.option("--user", "with_users", is_flag=True, help="Also check your own guidance and memory.")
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
    all_tokens: bool,
    max_tokens: int | None,
    since: str | None,
    commit: str | None,
    with_users: bool,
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
    edits = fix or writes_baseline
    if with_users and (paths or edits or commit or since is not None):
        raise click.UsageError("--user reports on all that your agents load here: it takes no PATH, revision or edit")
    project, problems = open_to_check(paths, _names(select), _names(ignore), edits=edits)
    if max_tokens:
        project = project._replace(settings=project.settings._replace(max_tokens=max_tokens))
    from agentlint.lint.engine.baseline import LOCATION  # these load while git is listing
    from agentlint.lint.engine.check import CheckOptions, check_project, fix_project

    options = CheckOptions(paths, commit, since, not no_baseline, use_cache, may_fork=True, with_users=with_users)
    extra: dict[str, object] = {}
    if edits:
        report, fixer, writer, found = fix_project(
            project, options, fix=fix, unsafe=unsafe_fixes, writes_baseline=writes_baseline, dry_run=dry_run
        )
        warn_of_unstaged(writer)
        problems += fixer.failures.values()
        undo = f"agentlint restore {fixer.id}" if fixer.records and not dry_run else None
        if output_format == "json":
            extra = {"fixed": fixer.fixed, "fixes": _fixes(fixer), "undo": undo, "diff": writer.diff()}
        else:
            is_for_people = output_format in ("text", "concise")
            print_diff(writer.diff() if dry_run and is_for_people else "")
            if fix:
                click.echo(_about_fixes(fixer, undo, dry_run=dry_run), err=not is_for_people)
            if writes_baseline:
                accepted = f"{'Would accept' if dry_run else 'Accepted'} {count(found, 'finding')}"
                click.echo(f"{accepted} in {LOCATION}.\n", err=not is_for_people)
    else:
        report = check_project(project, options)
    if (all_tokens or output_format == "html") and report.loads and not (with_users or dry_run or problems):
        from agentlint.lint.slim.forecast import with_exact_savings

        report = with_exact_savings(report, project)
    warn_of_skipped(report.skipped)
    problems = list(dict.fromkeys(problems + project.plugins.problems))
    if output_format == "json":
        print_json(report.as_json() | extra)
    else:
        _print(report, project, output_format, problems, all_tokens=all_tokens)
    sys.exit(report_errors(problems) or int(report.fails))


def _print(report: Report, project: Project, output_format: str, problems: list[str], *, all_tokens: bool) -> None:
    from agentlint.cli.render.findings import Style, render, summary

    if output_format == "sarif":
        from agentlint.cli.render.sarif import sarif

        print_json(sarif(report, project, problems))
    elif output_format == "github":
        from agentlint.cli.render.findings import annotations

        click.echo("\n".join([*annotations(report), *summary(report, all_tokens=all_tokens)]))
    elif output_format == "html":
        from agentlint.cli.render.page import page

        click.echo(page(report, project.repository.root.name))
    else:
        click.echo(render(report, Style(os.fspath(project.repository.root), output_format == "concise", all_tokens)))


def _fixes(fixer: Fixer) -> list[dict[str, Any]]:
    """Each place that was changed, by its lines once fixed."""
    places = sorted((record.path, entry.line, entry) for record in fixer.records for entry in record.entries)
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


def _about_fixes(fixer: Fixer, undo: str | None, *, dry_run: bool) -> str:
    lines = [
        paint(f"{one['path']}:{one['line']}: {one['rule']}" + "".join(f", into {path}" for path in one["created"]))
        for one in _fixes(fixer)
    ]
    total = f"{'Would fix' if dry_run else 'Fixed'} {count(fixer.fixed, 'finding')}."
    return "\n".join([*lines, f"{total} Undo with `{undo}`." if undo else total, ""])


def _names(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
