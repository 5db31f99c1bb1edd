"""Takes the user's answers to offered lines, from options or by asking, for `regenerate` and `refresh`."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from agentlint.base.text import count
from agentlint.cli.render.output import paint
from agentlint.cli.render.regeneration import print_evidence
from agentlint.regenerate.pipeline import offer_decisions
from agentlint.regenerate.update import RegenerateOptions
from agentlint.regenerate.writing.offers import Offer, OfferDecisions

Command = TypeVar("Command", bound=Callable[..., Any])
HELP = """\
y - add this line to the guidance
n - leave it out, and do not offer it again
l - leave it for later
q - stop here, and apply the answers so far"""


def offer_options(command: Command) -> Command:
    for option in (
        click.option("-i", "--interactive", is_flag=True, help="Ask about each line that is offered."),
        click.option("--decline", multiple=True, metavar="ID", help="Never offer this line again."),
        click.option("--accept", multiple=True, metavar="ID", help="Write this offered line into the guidance."),
    ):
        command = option(command)
    return command


def with_answers(
    options: RegenerateOptions, accept: Sequence[str], decline: Sequence[str], interactive: bool
) -> RegenerateOptions:
    """`options`, with the values of `offer_options` in them."""
    answers = offer_decisions(accept, decline)
    if interactive and (accept or decline):
        raise click.UsageError("--interactive takes no --accept or --decline")
    return options._replace(answers=answers, ask=_ask if interactive else None)


def _ask(offers: list[Offer]) -> OfferDecisions:
    ids: dict[str, set[str]] = {"y": set(), "n": set(), "l": set()}
    for number, offer in enumerate(offers, 1):
        click.echo(paint(f"\n({number}/{len(offers)}) {offer.text}", bold=True), err=True)
        click.echo(f"    Said in {count(len(offer.lesson.evidence), 'run')}:", err=True)
        print_evidence(offer.lesson.evidence, err=True)
        answer = _answer_to(f"Add it to {' and '.join(offer.paths)}, for all who read the repository")
        if answer == "q":
            break
        ids[answer].add(offer.id)
    return OfferDecisions(frozenset(ids["y"]), frozenset(ids["n"]))


def _answer_to(question: str) -> str:
    while True:
        click.echo(paint(f"{question} [y,n,l,q,?]? ", fg="blue", bold=True), nl=False, err=True)
        line = sys.stdin.readline()
        answer = line.strip().lower() if line else "q"
        if answer in ("y", "yes", "n", "no", "l", "later", "q", "quit"):
            return answer[0]
        click.echo(HELP, err=True)
