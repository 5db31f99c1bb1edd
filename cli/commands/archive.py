from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from agentlint.base.text import count
from agentlint.cli.options.agents import outside_options
from agentlint.cli.options.common import dry_run_option, format_option, paths_argument, targets_among
from agentlint.cli.options.models import model_options
from agentlint.cli.prompts.archive import Walk
from agentlint.cli.render.archive import ArchiveResult, carry_out, warn_of_unstaged
from agentlint.cli.render.output import paint, print_diff, print_json, warn
from agentlint.lint.archive.cut import uncut
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.removal import Removal, certain_removals, chosen_removal, unless_owned_elsewhere
from agentlint.lint.engine.selection import Selection
from agentlint.lint.judge.verdicts import Verdicts, cache_verdicts, judged_reasons, parse_verdicts, passage_id
from agentlint.lint.project import Project, open_project
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

if TYPE_CHECKING:
    from agentlint.cli.judging import Judgement

Planner = Callable[[Linter, list[GuidanceFile]], list[Removal]]


def _line_ranges(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> tuple[tuple[int, int], ...]:
    ranges = []
    for value in values:
        match = re.fullmatch(r"\s*(\d+)\s*(?:[-:–]\s*(\d+)\s*)?", value)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise click.BadParameter(f"'{value}' is not a line or a range such as 10-25")
        ranges.append((int(match[1]), int(match[2] or match[1])))
    return tuple(ranges)


@click.command("archive")
@paths_argument
@click.option("-i", "--interactive", is_flag=True, help="Ask about each section, the likely ones included.")
@click.option("--verdicts", type=click.File("rb"), help="Archive what a judge's verdicts on `agentlint passages` say.")
@model_options(help="Archive what this model judges removable. The guidance is sent to it.")
@click.option("--agent", metavar="NAME", help="Ask this coding agent instead, such as claude-code or codex.")
@outside_options
@click.option("--section", "sections", multiple=True, metavar="TITLE", help="Archive the section with this heading.")
@click.option("--lines", multiple=True, metavar="N-M", callback=_line_ranges, help="Archive these lines of one file.")
@click.option("--all-but-safety", is_flag=True, help="Start afresh: archive everything but the safety lines.")
@click.option("--include-restored", is_flag=True, help="Also archive passages that you restored or kept before.")
@dry_run_option
@format_option
def command(
    paths: tuple[str, ...],
    interactive: bool,
    verdicts: BinaryIO | None,
    sections: tuple[str, ...],
    lines: tuple[tuple[int, int], ...],
    all_but_safety: bool,
    include_restored: bool,
    dry_run: bool,
    output_format: str,
    **judge: Any,
) -> None:
    """Move what is certainly over-prescriptive into .agentlint/archive/."""
    selection = Selection(sections, lines, all_but_safety)
    has_judge = any(judge.values())
    if sum(map(bool, (interactive, verdicts, has_judge, any(selection)))) > 1:
        raise click.UsageError(
            "choose one of --interactive, --verdicts, --model or --agent, and --section, --lines or --all-but-safety"
        )
    session = open_project(paths)
    judgement = _judgement(session, paths, include_restored, judge) if has_judge else None
    judged = _read_verdicts(verdicts) if verdicts else judgement.verdicts if judgement else {}
    planner: Planner = certain_removals
    if interactive:
        planner = _asked
    elif verdicts or judgement:
        planner = partial(_judged, judged)
    elif any(selection):
        planner = partial(_selected, selection, bool(paths))
    removals, unreadable = _plan(session, paths, planner, include_restored)
    result, diff = ArchiveResult(removals, [], []), ""
    if judged or any(removal.cut.pieces or removal.to_keep for removal in removals):
        with editing(session.repository, dry_run=dry_run) as writer:
            if _is_outdated(writer, removals):
                removals, unreadable = _plan(session, paths, planner, include_restored)
            result, diff = carry_out(writer, removals), writer.diff() if dry_run else ""
            if judged:
                cache_verdicts(writer, judged)
            warn_of_unstaged(writer)
    if judgement and judgement.unjudged:
        (warn if judgement.verdicts else result.failures.append)(judgement.shortfall())
    if output_format == "json":
        asked = {"judge": judgement.as_json()} if judgement else {}
        print_json(result.as_json() | {"unreadable": unreadable, "diff": diff} | asked)
    else:
        print_diff(diff)
        if judgement:
            click.echo(paint(judgement.summary()))
        result.print(dry_run=dry_run)
        if result.archived and not dry_run:
            click.echo("Undo with `agentlint restore ID` or `agentlint restore --all`.")
    for path, cause in unreadable.items():
        warn(f"{path}: skipped: it {cause}")
    for problem in dict.fromkeys(result.failures + session.plugins.problems):
        warn(problem, "error")
    sys.exit(2 if result.failures or session.plugins.problems else 0)


def _judgement(session: Project, paths: tuple[str, ...], include_kept: bool, given: dict[str, Any]) -> Judgement:
    from agentlint.cli.judging import chosen_judge, judgement_of

    guidance = Guidance(session.repository, session.settings)
    kept = Linter(guidance, session.plugins, include_kept=include_kept).spared
    return judgement_of(chosen_judge(given, session.plugins), list(targets_among(guidance, paths).files()), kept)


def _plan(
    session: Project, paths: tuple[str, ...], planner: Planner, include_kept: bool
) -> tuple[list[Removal], dict[str, str]]:
    guidance = Guidance(session.repository, session.settings)
    targets = targets_among(guidance, paths)
    return planner(
        Linter(guidance, session.plugins, include_kept=include_kept), list(targets.files())
    ), targets.unreadable()


def _is_outdated(writer: Writer, removals: list[Removal]) -> bool:
    """Planning happens before the lock is taken, so that a run with nothing to do leaves no trace."""
    return any(writer.read(removal.cut.before.path) != removal.cut.before.text for removal in removals)


def _asked(linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
    walk, writer = Walk(linter), Writer(linter.guidance.repository, dry_run=True)
    removals = []
    for file in files:
        cause = writer.obstacle(file.path)  # no answer about such a file could be acted on
        removals.append(Removal(uncut(file), {}, withheld=cause) if cause else walk.removal(file))
    return removals


def _judged(verdicts: Verdicts, linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
    stale = verdicts.keys() - {passage_id(file, passage) for file in files for passage in file.passages}
    if stale:
        warn(f"{count(len(stale), 'verdict')} matched no passage: the text has changed, or is archived already")
    removals = []
    for file in files:
        # Otherwise the next plain `archive` would overrule the judge.
        doomed = (file.passages[position] for position in linter.plan(file).certain)
        rescued = tuple(passage for passage in doomed if verdicts.get(passage_id(file, passage)) in ("keep", "safety"))
        removal = chosen_removal(file, judged_reasons(file, verdicts), linter.spared)._replace(to_keep=rescued)
        removals.append(unless_owned_elsewhere(linter, removal))
    return removals


def _selected(selection: Selection, has_paths: bool, linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
    if selection.line_ranges and len(files) != 1:
        raise click.UsageError("--lines needs the path of one file")
    selection.require_sections_in(files)
    # A skill is loaded only when it is wanted, and its body is its point.
    files = [file for file in files if has_paths or not selection.all_but_safety or file.kind != "skill"]
    kept = linter.spared if selection.all_but_safety else frozenset()
    removals = [chosen_removal(file, selection.reasons(file), kept) for file in files]
    # A file that was named is refused with an error instead.
    return removals if has_paths else [unless_owned_elsewhere(linter, removal) for removal in removals]


def _read_verdicts(source: BinaryIO) -> Verdicts:
    try:
        return parse_verdicts(source.name, source.read().decode("utf-8"))
    except UnicodeDecodeError as error:
        raise AgentlintError(f"{source.name}: is not UTF-8 text; save it as UTF-8") from error
