"""The parts of `slim` and `archive` that deal with a judge: printing the brief, asking, and reporting refusals."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import click

from agentlint.base.text import count
from agentlint.cli.options.asking import Asked
from agentlint.cli.render.output import paint, print_json, progress_bar, warn
from agentlint.lint.judge.model_judge import Judgement, judge
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.project import Project
from agentlint.lint.proposals.brief import brief_pages
from agentlint.lint.proposals.reading import read_proposals
from agentlint.lint.proposals.subjects import Subject, Survey
from agentlint.lint.proposals.verifier import Refusal, Review, verified
from agentlint.plugin.errors import AgentlintError

MOST_LISTED = 8


class Outcome(NamedTuple):
    """What became of a judge's proposals."""

    review: Review
    refusals: Sequence[Refusal]
    judgement: Judgement | None

    def as_json(self) -> dict[str, Any]:
        waiting = ((subject.file.path, subject.section.body[line]) for subject, line in self.review.awaiting)
        return {
            **({"judge": self.judgement.as_json()} if self.judgement else {}),
            "refused": [refusal._asdict() for refusal in self.refusals],
            "undecided": [subject.handle for subject in self.review.undecided],
            "guarded": [{"path": path, "line": passage.line, "text": passage.text} for path, passage in waiting],
        }

    def print(self, *, dry_run: bool) -> None:
        if self.judgement:
            click.echo(paint(self.judgement.summary()))
        elif undecided := [subject.handle for subject in self.review.undecided]:
            click.echo(f"{count(len(undecided), 'section')} had no proposal: {excerpt(', '.join(undecided), 200)}.")
        if self.refusals:
            click.echo(paint(f"Refused {count(len(self.refusals), 'proposal')}:", fg="yellow", bold=True))
        for refusal in self.refusals:
            click.echo(paint(f"  {refusal}"))
        if awaiting := self.review.awaiting:
            click.echo(
                f"The judge would also move {count(len(awaiting), 'guarded line')}, which only the user can allow:"
            )
            for subject, line in awaiting[:MOST_LISTED]:
                click.echo(paint(f"  {subject.file.path}: {excerpt(subject.section.body[line].text, 100)}"))
            if len(awaiting) > MOST_LISTED:
                click.echo(f"  and {len(awaiting) - MOST_LISTED} more")
            how = "add" if dry_run else "`restore` this, and run it again with --include-restored and"
            click.echo(f"To be asked about each in a terminal, {how} --overrule-guard.")


def print_brief(survey: Survey, page: int, output_format: str) -> None:
    pages = brief_pages(survey)
    if page > max(len(pages), 1):
        raise click.BadParameter(f"the brief has {count(len(pages), 'page')}", param_hint="--page")
    text = pages[page - 1] if pages else "There is nothing to judge: no section that may change loads on every request."
    if output_format == "json":
        counts = {"page": page, "pages": len(pages), "sections": len(survey.subjects), "skipped": survey.spared}
        print_json(counts | {"text": text}, ensure_ascii=False)
        return
    click.echo(paint(text))
    if survey.spared and page == 1:
        left_out = f"Left out: {count(survey.spared, 'section')} that were kept or restored"
        click.echo(f"\n{left_out}. To judge them, add --include-restored here and with --proposals.")
    if pages:
        then = f"Next: --page {page + 1}." if page < len(pages) else "Give the answer to `slim --proposals FILE`."
        click.echo(f"\nPage {page} of {len(pages)}. {then}")


def reviewed(
    project: Project, survey: Survey, file: BinaryIO | None, asked: Asked | None, *, asks_user: bool = False
) -> tuple[Review, Judgement | None]:
    """The verified proposals of the file or of the judge. Raises if none is about a section of the survey."""
    judgement = _judged(project, survey, asked) if asked else None
    proposals = read_proposals(file.name, file.read()) if file else judgement.proposals if judgement else []
    review = verified(survey, proposals, _user_overrules if asks_user else lambda *_: False)
    if file and not review.choices:
        remedy = "add --include-restored, or " * bool(survey.spared) + "make them afresh from `slim --brief`"
        raise AgentlintError(f"{file.name}: no proposal names a section of the brief as it is now; {remedy}")
    return review, judgement


def _judged(project: Project, survey: Survey, asked: Asked) -> Judgement:
    """Raises if there was something to judge, and nothing usable came of it."""
    judgement = judge(
        survey, asked.name, asked.spec, partial(asked.open, project.plugins), partial(progress_bar, "Judging")
    )
    if shortfall := judgement.shortfall():
        if not judgement.proposals:
            raise AgentlintError(shortfall)
        warn(shortfall)
    return judgement


def _user_overrules(subject: Subject, line: int) -> bool:
    passage = subject.section.body[line]
    click.echo(paint(f"\n{subject.file.path}:{passage.line}", bold=True), err=True)
    click.echo(paint(subject.source_of(line).replace("\r", "")), err=True)
    return click.confirm("This may be a safety line. Load it only on demand?", default=False, err=True)


def require_a_person() -> None:
    if not sys.stdin.isatty():
        raise click.UsageError("--overrule-guard asks about each line, so a person must run it, in a terminal")
