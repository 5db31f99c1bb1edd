"""Shows `refresh`'s offers about unused skills and much-read pages, and takes the user's answers."""

from collections.abc import Sequence

import click

from agentlint.cli.render.output import paint
from agentlint.cli.render.regeneration import answer_to
from agentlint.regenerate.usage.offers import Answered, UsageOffer
from agentlint.regenerate.writing.offers import OfferDecisions


def print_offers(result: Answered, *, dry_run: bool) -> None:
    for done, offers in (("Accepted", result.accepted), ("Declined", result.declined)):
        for offer in offers:
            click.echo(paint(f"{done}{', if this is adopted' if dry_run else ''}: {offer.text}"))
    if result.offered:
        click.echo(paint("Done only if you say yes:", bold=True))
        for offer in result.offered:
            click.echo(f"  {paint(offer.id, fg='yellow')}  {paint(offer.text)}")
        click.echo("Answer with `agentlint refresh --interactive`, or with `--accept ID` and `--decline ID`.")


def ask_about(offers: Sequence[UsageOffer]) -> OfferDecisions:
    ids: dict[str, set[str]] = {"y": set(), "n": set(), "l": set()}
    for number, offer in enumerate(offers, 1):
        click.echo(f"\n({number}/{len(offers)}) {paint(offer.text, bold=True)}", err=True)
        if (answer := answer_to("Do that")) == "q":
            break
        ids[answer].add(offer.id)
    return OfferDecisions(frozenset(ids["y"]), frozenset(ids["n"]))
