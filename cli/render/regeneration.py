"""Shows what `regenerate` and `refresh` learned, offer and doubt, and takes the user's answers to the offers."""

import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import click

from agentlint.base.text import count
from agentlint.cli.render.output import paint, print_json
from agentlint.lint.markdown.inline import excerpt
from agentlint.regenerate.from_store import offer_decisions
from agentlint.regenerate.lessons.lesson import Occurrence
from agentlint.regenerate.update import RegenerateOptions, Regeneration
from agentlint.regenerate.writing.offers import Offer, OfferDecisions
from agentlint.regenerate.writing.rewrite import Decision

MARKS = {"added": ("+", "green"), "changed": ("~", "yellow"), "retired": ("-", "red")}
SHOWN_FINDINGS = 10
SHOWN_RUNS = 3
HELP = """\
y - make this change to the guidance
n - do not make it, and do not offer it again
l - leave it for later
q - stop here, and apply the answers so far"""


def print_regeneration(
    result: Regeneration, *, dry_run: bool, evidence: bool = False, command: str = "agentlint regenerate"
) -> None:
    """Errors are left to the caller. `command` is the one that would answer the offers."""
    _print_contradictions(result, command, evidence)
    # With nothing to show, the reasons are the answer.
    explains = evidence or all(one.state == "left out" for one in result.decisions)
    shown = [one for one in result.decisions if explains or one.state in MARKS or _is_a_refused_proposal(one)]
    for path in dict.fromkeys(one.path for one in shown if one.state != "left out"):
        click.echo(paint(path, bold=True))
        for decision in (one for one in shown if one.path == path and one.state != "left out"):
            _print_decision(decision, evidence)
    if left_out := [one for one in shown if one.state == "left out"]:
        click.echo(paint("Left out", bold=True))
        for decision in left_out:
            _print_decision(decision, False)
    click.echo(paint(_summary(result, dry_run), bold=True))
    if not explains and any(one.state != "kept" for one in result.decisions):
        click.echo("`agentlint regenerate --evidence` shows the runs behind each line, and what was left out.")
    for path, lines in Counter(path for path, _ in result.hand_edits).items():
        click.echo(paint(f"{path}: kept {count(lines, 'line')} of your own in the learned section."))
    for note in result.notes:
        click.echo(paint(note))
    if result.declined:
        verb = "Would decline" if dry_run else "Declined"
        click.echo(f"{verb} {count(result.declined, 'line')} for good.")
    _print_offers([one for one in result.offered if one.lesson.claim.kind != "fix"], command, with_evidence=evidence)
    _print_missed(result)


def print_brief(pages: list[str], page: int, *, as_json: bool) -> None:
    if page > len(pages):
        raise click.BadParameter(f"the brief has {count(len(pages), 'page')}", param_hint="--page")
    if as_json:
        print_json({"page": page, "pages": len(pages), "text": pages[page - 1]})
        return
    click.echo("\n".join(map(paint, pages[page - 1].split("\n"))))
    following = f"Read on with `agentlint regenerate --brief --page {page + 1}`."
    last = "Save your answer outside the repository, and try it with `agentlint regenerate --proposals FILE --dry-run`."
    click.echo(f"Page {page} of {len(pages)}. {following if page < len(pages) else last}")


def _is_a_refused_proposal(decision: Decision) -> bool:
    return decision.state == "left out" and decision.line.claim.kind == "proposed"


def print_removal(result: Regeneration, dry_run: bool) -> None:
    paths = dict.fromkeys([*(one.path for one in result.decisions), *(path for path, _ in result.hand_edits)])
    removed = f"{'Would remove' if dry_run else 'Removed'} {count(len(result.decisions), 'learned line')}"
    click.echo(paint(f"{removed} from {', '.join(paths)}.") if paths else "There is no learned section.")
    if result.hand_edits:
        click.echo(f"Kept {count(len(result.hand_edits), 'line')} that agentlint has no record of writing.")


def _print_evidence(seen: Sequence[Occurrence], *, err: bool = False) -> None:
    for one in seen[-SHOWN_RUNS:]:
        click.echo(paint(f"      agentlint runs show {one.trace.id} --step {one.step + 1}", dim=True), err=err)


def _summary(result: Regeneration, dry_run: bool) -> str:
    states: Counter[str] = Counter(decision.state for decision in result.decisions)
    runs = count(result.runs, "run")
    if result.settled:
        kept = f"{'Would keep' if dry_run else 'Kept'} both branches' learned lines in {', '.join(result.settled)}"
        return f"{kept}. Finish the merge, and regenerate again."
    if any(state in MARKS for state in states):
        tally = ", ".join(f"{states[state]} {state}" for state in (*MARKS, "kept", "left out") if states[state])
        return f"{'Would learn' if dry_run else 'Learned'} from {runs}. Lines: {tally}."
    if states["kept"]:
        verb = "holds" if states["kept"] == 1 else "hold"
        return f"Nothing to change: {count(states['kept'], 'learned line')} still {verb}."
    if result.offered or result.declined:
        return f"Nothing was written from {runs}."
    if states["left out"]:
        return f"Nothing to add from {runs}: {count(states['left out'], 'lesson')} left out."
    need = f"a line needs {count(result.min_runs, 'independent run')}"
    if result.runs < result.min_runs:
        hint = "" if result.runs else " `agentlint runs import` reads logs."
        return f"Not enough evidence: {need} that did not fail; found {result.runs}.{hint}"
    return f"Not enough evidence in {runs}: {need} that show the same thing."


def _print_contradictions(result: Regeneration, command: str, in_full: bool) -> None:
    for said, text in result.fixed.items():
        click.echo(paint(f"{said.path}:{said.line}: corrected to {text}", fg="green"))
    if not result.contradictions:
        return
    click.echo(paint("Runs contradict these lines of yours, which were left as they are:", bold=True))
    for finding, group in groupby(result.contradictions, lambda one: one.finding):
        found = list(group)
        click.echo(paint(f"  {finding} ({count(len(found[0].evidence), 'run')})"))
        for said, *_ in found if in_full else found[:SHOWN_FINDINGS]:
            click.echo(f"    {paint(f'{said.path}:{said.line}', bold=True)} {paint(excerpt(said.text, 100))}")
        if len(found) > SHOWN_FINDINGS and not in_full:
            click.echo(f"    and {len(found) - SHOWN_FINDINGS} more")
        for fix in result.fixes:
            if fix.offer in result.offered and any(one.statement in fix.corrected for one in found):
                accept = paint(f"{command} --accept {fix.offer.id}", fg="yellow")
                click.echo(f"    {paint(fix.offer.text)} To do so: {accept}")
    click.echo()


def _print_missed(result: Regeneration) -> None:
    if result.missed:
        click.echo(paint("\nLater runs needed these archived passages:", bold=True))
    for item, lesson, evidence in result.missed:
        how = paint(f"agentlint restore {item.entry.id}", fg="yellow")
        click.echo(f"  {how}  {paint(excerpt(''.join(item.entry.text)))}")
        click.echo(paint(f"    {excerpt(lesson.text.removeprefix('- '), 120)} ({count(len(evidence), 'run')})"))


def _print_decision(decision: Decision, with_evidence: bool) -> None:
    mark, colour = MARKS.get(decision.state, (" ", None))
    seen = decision.lesson.evidence if decision.lesson else ()
    lost = sum(sighting.steps_lost for sighting in seen)
    cost = f", {count(lost, 'step')} and about {sum(one.tokens_lost for one in seen):,} tokens lost" if lost else ""
    why = decision.reason or count(decision.line.runs, "run") + cost
    *first, last = (paint(f"  {mark} {line}", fg=colour) for line in decision.line.text.removeprefix("- ").split("\n"))
    click.echo("\n".join([*first, f"{last} {paint(f'({why})', dim=True)}"]))
    if with_evidence and decision.state != "retired":
        _print_evidence(seen)
        if not seen:
            click.echo(paint("      from runs that are not in this store", dim=True))


def _print_caution(offer: Offer, *, err: bool = False) -> None:
    if offer.lesson.caution:
        click.echo(f"    Check first: {paint(offer.lesson.caution)}.", err=err)


def _print_offers(offers: list[Offer], command: str, *, with_evidence: bool) -> None:
    if not offers:
        return
    click.echo(paint("\nWritten only if you say yes:", bold=True))
    for offer in offers if with_evidence else offers[:SHOWN_FINDINGS]:
        runs = paint(f"({count(len(offer.lesson.evidence), 'run')})", dim=True)
        click.echo(f"  {paint(offer.id, fg='yellow')}  {_indented(offer.text)} {runs}")
        _print_caution(offer)
        if with_evidence:
            _print_evidence(offer.lesson.evidence)
    if len(offers) > SHOWN_FINDINGS and not with_evidence:
        click.echo(f"  and {len(offers) - SHOWN_FINDINGS} more, which `agentlint regenerate --evidence` lists")
    click.echo(f"Answer with `{command} --interactive`, or with `--accept ID` and `--decline ID`.")


def _indented(text: str, **style: bool) -> str:
    return "\n      ".join(paint(line, **style) for line in text.split("\n"))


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
        click.echo(f"\n({number}/{len(offers)}) {_indented(offer.text, bold=True)}", err=True)
        _print_caution(offer, err=True)
        click.echo(f"    Seen in {count(len(offer.lesson.evidence), 'run')}:", err=True)
        _print_evidence(offer.lesson.evidence, err=True)
        verb = "Do so in" if offer.lesson.claim.kind == "fix" else "Add it to"
        readers = "which git ignores" if offer.lesson.is_local else "for all who read the repository"
        answer = answer_to(f"{verb} {' and '.join(offer.paths)}, {readers}")
        if answer == "q":
            break
        ids[answer].add(offer.id)
    return OfferDecisions(frozenset(ids["y"]), frozenset(ids["n"]))


def answer_to(question: str) -> str:
    while True:
        click.echo(paint(f"{question} [y,n,l,q,?]? ", fg="blue", bold=True), nl=False, err=True)
        line = sys.stdin.readline()
        answer = line.strip().lower() if line else "q"
        if answer in ("y", "yes", "n", "no", "l", "later", "q", "quit"):
            return answer[0]
        click.echo(HELP, err=True)
