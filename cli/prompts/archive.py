"""Walks through what can go, a section at a time, as `git add -p` does."""

import sys
from itertools import groupby

import click

from agentlint.cli.render.output import paint
from agentlint.lint.archive.cut import uncut
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.removal import Removal, chosen_removal, reasons_from
from agentlint.lint.markdown.outline import outline_of
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

CONTEXT_LINES = 2
HELP = """\
y - archive this
n - keep it, and do not ask again
l - leave it for later
s - split into single passages
a - archive this and the rest of this file
d - leave this and the rest of this file for later
q - stop here, and apply the answers so far"""


def asked_removals(linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
    """The planner that archives what the user says yes to."""
    walk, writer = _Walk(linter), Writer(linter.guidance.repository, dry_run=True)
    removals = []
    for file in files:
        cause = writer.obstacle(file.path)  # no answer about such a file could be acted on
        removals.append(Removal(uncut(file), {}, withheld=cause) if cause else walk.removal(file))
    return removals


class _Walk:
    """The questions of one command, file after file, until the user quits."""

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
            answer = for_the_rest or self._ask(file, group, findings)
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

    def _ask(self, file: GuidanceFile, group: list[Passage], findings: dict[int, Finding]) -> str:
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
