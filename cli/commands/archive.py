"""`agentlint archive`: move passages out of the guidance, as the rules, a judge or the user choose."""

from __future__ import annotations

import re
import sys
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from agentlint.cli.options.common import dry_run_option, format_option, paths_argument
from agentlint.cli.options.harness import outside_options, take_agent
from agentlint.cli.options.models import model_options
from agentlint.cli.render.archive import print_archiving
from agentlint.cli.render.output import (
    paint,
    print_diff,
    print_json,
    progress_bar,
    report_errors,
    warn,
    warn_of_skipped,
    warn_of_unreadable,
    warn_of_unstaged,
)
from agentlint.lint.archive.cut import uncut
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.archiving import (
    Planner,
    Removal,
    Selection,
    archive_project,
    certain_removals,
    chosen_removal,
    reasons_from,
    selected_removals,
)
from agentlint.lint.engine.linter import Linter
from agentlint.lint.judge.verdicts import Verdicts, cache_verdicts, judged_removals, parse_verdicts
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.project import Project, open_project
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

if TYPE_CHECKING:
    from agentlint.lint.judge.model_judge import Judgement
CONTEXT_LINES = 2
HELP = """\
y - archive this
n - keep it, and do not ask again
l - leave it for later
s - split into single passages
a - archive this and the rest of this file
d - leave this and the rest of this file for later
q - stop here, and apply the answers so far"""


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
    project = open_project(paths)
    judgement = _judgement(project, paths, include_restored, judge) if has_judge else None
    judged: Verdicts = judgement.verdicts if judgement else {}
    if verdicts:
        judged = parse_verdicts(verdicts.name, verdicts.read())
    planner: Planner = certain_removals
    if interactive:
        planner = asked_removals
    elif verdicts or judgement:
        planner = partial(judged_removals, judged, warn)
    elif any(selection):
        planner = partial(selected_removals, selection, bool(paths))
    result = archive_project(
        project, paths, planner, dry_run=dry_run, include_kept=include_restored, on_skipped=warn_of_skipped
    )
    if judged and not dry_run:
        cache_verdicts(project.repository, judged)
    warn_of_unstaged(result.writer)
    if judgement and judgement.unjudged:
        if judgement.verdicts:
            warn(judgement.shortfall())
        else:
            result.failures.append(judgement.shortfall())
    diff = result.writer.diff() if dry_run else ""
    if output_format == "json":
        asked = {"judge": judgement.as_json()} if judgement else {}
        print_json(result.as_json() | {"unreadable": result.unreadable, "diff": diff} | asked)
    else:
        print_diff(diff)
        if judgement:
            click.echo(paint(judgement.summary()))
        print_archiving(result, dry_run=dry_run)
        if result.archived and not dry_run:
            click.echo("Undo with `agentlint restore ID` or `agentlint restore --all`.")
    warn_of_unreadable(result.unreadable)
    sys.exit(report_errors(result.failures + project.plugins.problems))


def _judgement(project: Project, paths: tuple[str, ...], include_kept: bool, given: dict[str, Any]) -> Judgement:
    """Ask the judge that `--model`, or `--agent` and its companions, name."""
    from agentlint.lint.judge.model_judge import AGENT_BATCH, ChosenJudge, judge_passages
    from agentlint.plugin.models import open_model

    if given["agent"]:
        from agentlint.harness.agents.as_model import agent_as_model

        agent = take_agent(dict(given))
        model = agent_as_model(agent, plugins=project.plugins)
        judge = ChosenJudge(model.name, agent, lambda: model, AGENT_BATCH)
    elif any(value for name, value in given.items() if name != "model"):
        raise click.UsageError("the options for an outside agent need --agent")
    else:
        spec = given["model"]
        judge = ChosenJudge(spec.name, spec, lambda: open_model(spec, project.plugins))
    return judge_passages(project, paths, judge, include_kept=include_kept, progress=partial(progress_bar, "Judging"))


def asked_removals(linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
    """The planner that asks about a section at a time, as `git add -p` does."""
    walk = _Walk(linter)
    writer = Writer(linter.guidance.repository, dry_run=True)
    removals = []
    for file in files:
        cause = writer.obstacle(file.path)  # no answer about such a file could be acted on
        removals.append(Removal(uncut(file), {}, withheld=cause) if cause else walk.removal(file))
    return removals


class _Walk:
    def __init__(self, linter: Linter) -> None:
        self.linter = linter
        self.has_quit = False

    def removal(self, file: GuidanceFile) -> Removal:
        plan = self.linter.plan(file)
        findings = plan.certain | plan.likely
        passages = [file.passages[position] for position in sorted(findings)]
        pending = [list(group) for _, group in groupby(passages, key=lambda passage: passage.heading)]
        answers: dict[str, list[Passage]] = {"y": [], "n": [], "l": []}
        for_the_rest = None
        while pending and not self.has_quit:
            group = pending.pop(0)
            answer = for_the_rest or _ask(file, group, findings)
            if answer in "ad":
                answer = for_the_rest = "y" if answer == "a" else "l"
            if answer == "s":
                pending[:0] = [[passage] for passage in group]
            elif answer == "q":
                self.has_quit = True
            else:
                answers[answer] += group
        reasons = reasons_from({passage.position: findings[passage.position] for passage in answers["y"]})
        return chosen_removal(file, reasons, self.linter.kept)._replace(
            to_keep=tuple(answers["n"]), skipped=plan.skipped
        )


def _ask(file: GuidanceFile, group: list[Passage], findings: dict[int, Finding]) -> str:
    _show(file, group, findings)
    keys = "ynlsadq" if len(group) > 1 else "ynladq"
    while True:
        click.echo(paint(f"Archive this [{','.join(keys)},?]? ", fg="blue", bold=True), nl=False, err=True)
        line = sys.stdin.readline()
        answer = line.strip().lower()[:1] if line else "q"
        if answer and answer in keys:
            return answer
        click.echo(HELP, err=True)


def _show(file: GuidanceFile, group: list[Passage], findings: dict[int, Finding]) -> None:
    heading = outline_of(file).heading(group[0])
    lines = ["", paint(f"{file.path}:{group[0].line}  {heading.text if heading else ''}", bold=True)]
    leaving = {row for passage in group for row in passage.rows}
    near = {row + offset for row in leaving for offset in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    previous = None
    for row in sorted(row for row in near if 0 <= row < len(file.lines)):
        text = file.lines[row].rstrip()
        lines += ["  …"] if previous not in (None, row - 1) else []
        lines.append(paint(f"- {text}", fg="red") if row in leaving else paint(f"  {text}"))
        previous = row
    reasons = dict.fromkeys(_reason(findings[passage.position]) for passage in group)
    click.echo("\n".join([*lines, *(paint(reason, fg="cyan") for reason in reasons)]), err=True)


def _reason(finding: Finding) -> str:
    doubt = "" if finding.removal == "certain" else " (a guess: read it for facts)"
    return f"{finding.rule}{doubt}: {finding.message}"
