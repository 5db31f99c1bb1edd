"""`agentlint archive`: move passages out of the guidance, as the rules, a judge or the user choose."""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from functools import partial
from typing import BinaryIO

import click

from agentlint.base.text import count
from agentlint.cli import judging
from agentlint.cli.asking import Question, ask
from agentlint.cli.options.asking import Asked, asking_options
from agentlint.cli.options.common import dry_run_option, format_option, paths_argument
from agentlint.cli.render.archive import print_archiving
from agentlint.cli.render.output import (
    print_diff,
    print_json,
    report_errors,
    warn,
    warn_of_skipped,
    warn_of_unreadable,
    warn_of_unstaged,
)
from agentlint.lint.archive.cut import uncut
from agentlint.lint.archive.offers import Offer, offers_in
from agentlint.lint.archive.operations import Reason
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.archiving import (
    CHOSEN,
    Planner,
    Removal,
    Selection,
    archive_project,
    certain_removals,
    chosen_removal,
    reasons_from,
    selected_removals,
)
from agentlint.lint.engine.linter import Linter, ProtectedPassages
from agentlint.lint.judge.verdicts import Verdicts, cache_verdicts, judged_removals, parse_verdicts, verdicts_from
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.project import open_project
from agentlint.lint.proposals.subjects import survey_of
from agentlint.lint.slim.draft import Draft
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

ANSWERS = {"y": "archive this", "n": "keep it, and do not ask again"}
NOT_OFFERED = (
    "Not asking about {} that `check` suggests, but that may be warnings, or that other text depends on."
    " To archive those, use --lines."
)
GUESS = " (a guess: read it for facts)"
WITH_ITS_LIST = Reason(CHOSEN, "You archived the list that this is in.")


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
@asking_options(help="Archive what this model judges removable. The guidance is sent to it.")
@click.option("--section", "sections", multiple=True, metavar="TITLE", help="Archive the section with this heading.")
@click.option("--lines", multiple=True, metavar="N-M", callback=_line_ranges, help="Archive these lines of one file.")
@click.option("--overrule-guard", is_flag=True, help="With --lines: archive them even if they look like safety lines.")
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
    overrule_guard: bool,
    all_but_safety: bool,
    include_restored: bool,
    dry_run: bool,
    output_format: str,
    asked: Asked | None,
) -> None:
    """Move what is certainly over-prescriptive into .agentlint/archive/."""
    if overrule_guard and (sections or all_but_safety or not lines):
        raise click.UsageError("--overrule-guard takes only the lines that you name: give PATH --lines N-M")
    selection = Selection(sections, lines, all_but_safety, overrule_guard)
    if sum(map(bool, (interactive, verdicts, asked, any(selection)))) > 1:
        raise click.UsageError(
            "choose one of --interactive, --verdicts, --model or --agent, and --section, --lines or --all-but-safety"
        )
    project = open_project(paths)
    judged: Verdicts = {}
    if asked:
        survey = survey_of(Draft(project, paths, include_restored=include_restored), only_archives=True)
        review, judgement = judging.reviewed(project, survey, None, asked)
        judged, outcome = verdicts_from(survey, review), judging.Outcome(review, review.refusals, judgement)
    if verdicts:
        judged = parse_verdicts(verdicts.name, verdicts.read())
    planner: Planner = certain_removals
    if interactive:
        planner = asked_removals
    elif verdicts or asked:
        planner = partial(judged_removals, judged, warn)
    elif any(selection):
        planner = partial(selected_removals, selection, bool(paths))
    result = archive_project(
        project, paths, planner, dry_run=dry_run, include_kept=include_restored, on_skipped=warn_of_skipped
    )
    if judged and not dry_run:
        cache_verdicts(project.repository, judged)
    warn_of_unstaged(result.writer)
    diff = result.writer.diff() if dry_run else ""
    if output_format == "json":
        told = outcome.as_json() if asked else {}
        print_json(result.as_json() | {"unreadable": result.unreadable, "diff": diff} | told)
    else:
        print_diff(diff)
        if asked:
            outcome.print(dry_run=dry_run)
        print_archiving(result, dry_run=dry_run)
        if result.archived and not dry_run:
            click.echo("Undo with `agentlint restore ID` or `agentlint restore --all`.")
    warn_of_unreadable(result.unreadable)
    sys.exit(report_errors(result.failures + project.plugins.problems))


def asked_removals(linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
    """The planner that asks about each section with certain or likely dead weight."""
    writer = Writer(linter.guidance.repository, dry_run=True)
    causes = {file: writer.obstacle(file.path) for file in files}  # no answer about such a file could be acted on
    plans = {file: linter.plan(file) for file in files if not causes[file]}
    findings = {file: plan.certain | plan.likely for file, plan in plans.items()}
    offers = {file: offers_in(file, found, ProtectedPassages(file, linter.kept)) for file, found in findings.items()}
    questions = [_question(file, offer, findings[file]) for file in offers for offer in offers[file]]
    flagged = {(file, position) for file in findings for position in findings[file]}
    offered = {(file, one.position) for file in offers for offer in offers[file] for one in offer.passages}
    if held := flagged - offered:
        click.echo(NOT_OFFERED.format(count(len(held), "passage")), err=True)
    chosen: defaultdict[tuple[GuidanceFile, str], list[Passage]] = defaultdict(list)
    for (file, offer), key in ask(questions):
        chosen[file, key] += offer.passages
    removals = [Removal(uncut(file), {}, withheld=cause) for file, cause in causes.items() if cause]
    for file, plan in plans.items():
        given = reasons_from(findings[file])
        reasons = {passage.position: given.get(passage.position, WITH_ITS_LIST) for passage in chosen[file, "y"]}
        removal = chosen_removal(file, reasons, linter.kept)
        removals.append(removal._replace(to_keep=tuple(chosen[file, "n"]), skipped=plan.skipped))
    return removals


def _question(file: GuidanceFile, offer: Offer, findings: dict[int, Finding]) -> Question[tuple[GuidanceFile, Offer]]:
    outline = outline_of(file)
    first, last = (outline.owners(passage) for passage in (offer.passages[0], offer.passages[-1]))
    title = next((owner.text for owner in first if owner.kind == "heading" and owner in last), "")
    found = [findings[passage.position] for passage in offer.passages if passage.position in findings]
    guessed = {finding.rule for finding in found if finding.removal != "certain"}
    reasons = {one.rule: f"{one.rule}{GUESS if one.rule in guessed else ''}: {one.message}" for one in found}
    parts = [_question(file, part, findings) for part in offer.parts]
    return Question((file, offer), file, title, offer.rows, list(reasons.values()), "Archive this", ANSWERS, parts)
