"""Carries out `check` and prints its result. It is apart from the command so that it can run without click."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from agentlint.base.text import count
from agentlint.cli.render.output import (
    echo,
    paint,
    print_diff,
    print_json,
    report_errors,
    warn_of_skipped,
    warn_of_unstaged,
)
from agentlint.lint.project import Project, open_to_check

if TYPE_CHECKING:
    from agentlint.lint.engine.check import FixRun
    from agentlint.lint.engine.fix import Fixer
    from agentlint.lint.engine.report import Report


class CheckRequest(NamedTuple):
    """The arguments and options of `check`."""

    paths: Sequence[str] = ()
    commit: str | None = None
    since: str | None = None
    with_users: bool = False
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    max_tokens: int | None = None
    use_baseline: bool = True
    use_cache: bool = True
    fix: bool = False
    unsafe_fixes: bool = False
    writes_baseline: bool = False
    dry_run: bool = False
    output_format: str = "text"
    all_tokens: bool = False


def run_check(asked: CheckRequest) -> int:
    """Gives the exit status."""
    edits = asked.fix or asked.writes_baseline
    project, problems = open_to_check(asked.paths, asked.select, asked.ignore, edits=edits)
    if asked.max_tokens:
        project = project._replace(settings=project.settings._replace(max_tokens=asked.max_tokens))
    from agentlint.lint.engine.check import CheckOptions, check_project, fix_project  # while git is listing

    options = CheckOptions(
        asked.paths,
        asked.commit,
        asked.since,
        asked.use_baseline,
        asked.use_cache,
        may_fork=True,
        with_users=asked.with_users,
    )
    extra: dict[str, object] = {}
    if edits:
        run = fix_project(
            project,
            options,
            fix=asked.fix,
            unsafe=asked.unsafe_fixes,
            writes_baseline=asked.writes_baseline,
            dry_run=asked.dry_run,
        )
        report, extra = run.report, _report_edits(run, asked)
        problems += run.fixer.failures.values()
    else:
        report = check_project(project, options)
    wants_savings = asked.all_tokens or asked.output_format == "html"
    if wants_savings and report.loads and not (asked.with_users or asked.dry_run or problems):
        from agentlint.lint.slim.forecast import with_exact_savings

        report = with_exact_savings(report, project)
    warn_of_skipped(report.skipped)
    problems = list(dict.fromkeys(problems + project.plugins.problems))
    if asked.output_format == "json":
        print_json(report.as_json() | extra)
    else:
        _print(report, project, asked.output_format, problems, all_tokens=asked.all_tokens)
    return report_errors(problems) or int(report.fails)


def _report_edits(run: "FixRun", asked: CheckRequest) -> dict[str, object]:
    """Print what was edited; or for JSON, give the fields that say so."""
    from agentlint.lint.engine.baseline import LOCATION

    _, fixer, writer, found = run
    warn_of_unstaged(writer)
    undo = f"agentlint restore {fixer.id}" if fixer.records and not asked.dry_run else None
    if asked.output_format == "json":
        return {"fixed": fixer.fixed, "fixes": _fixes(fixer), "undo": undo, "diff": writer.diff()}
    is_for_people = asked.output_format in ("text", "concise")
    print_diff(writer.diff() if asked.dry_run and is_for_people else "")
    if asked.fix:
        echo(_about_fixes(fixer, undo, dry_run=asked.dry_run), err=not is_for_people)
    if asked.writes_baseline:
        accepted = f"{'Would accept' if asked.dry_run else 'Accepted'} {count(found, 'finding')}"
        echo(f"{accepted} in {LOCATION}.\n", err=not is_for_people)
    return {}


def _print(report: "Report", project: Project, output_format: str, problems: list[str], *, all_tokens: bool) -> None:
    from agentlint.cli.render.findings import Style, render, summary

    if output_format == "sarif":
        from agentlint.cli.render.sarif import sarif

        print_json(sarif(report, project, problems))
    elif output_format == "github":
        from agentlint.cli.render.findings import annotations

        echo("\n".join([*annotations(report), *summary(report, all_tokens=all_tokens)]))
    elif output_format == "html":
        from agentlint.cli.render.page import page

        echo(page(report, project.repository.root.name))
    else:
        echo(render(report, Style(os.fspath(project.repository.root), output_format == "concise", all_tokens)))


def _fixes(fixer: "Fixer") -> list[dict[str, Any]]:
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


def _about_fixes(fixer: "Fixer", undo: str | None, *, dry_run: bool) -> str:
    lines = [
        paint(f"{one['path']}:{one['line']}: {one['rule']}" + "".join(f", into {path}" for path in one["created"]))
        for one in _fixes(fixer)
    ]
    total = f"{'Would fix' if dry_run else 'Fixed'} {count(fixer.fixed, 'finding')}."
    return "\n".join([*lines, f"{total} Undo with `{undo}`." if undo else total, ""])
