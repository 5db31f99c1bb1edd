"""Failing forms: for each error that recurs, the way of writing a command that foretells it.

No program is known here. An error that comes of the work, such as a failed test, follows commands
that also pass. One that comes of the command follows a form that next to never works.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from agentlint.regenerate.effects.harm import Harms
from agentlint.regenerate.evidence.errors import code_in
from agentlint.regenerate.evidence.quotes import quote_from
from agentlint.regenerate.evidence.safety import is_harmless
from agentlint.regenerate.evidence.trace import TracedCommand
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, Use, code
from agentlint.regenerate.lessons.obstacles import Met, evidence_of, failures_in, grouped
from agentlint.regenerate.lessons.spelling import COSMETIC, HALF, occurrences_of, purpose_of, stem_of
from agentlint.regenerate.lessons.standing import standing_errors
from agentlint.regenerate.lessons.traps import DISSENT, cost_of, traps
from agentlint.runs.commands.programs import INTERPRETERS, Words, is_the_projects_own, without_variables

MAX_LINES = 4
MOST_OPERANDS = 2  # as in `git push origin main`


class FailingForm(NamedTuple):
    stem: Words
    rest: Words  # an option, one with its value, or operands; nothing if the command fails however it is written

    @property
    def words(self) -> Words:
        return self.stem + self.rest


def failing_forms(corpus: Corpus) -> Iterator[Lesson]:
    """A line for each error that no other miner has explained, and whose cause may be told."""
    harms = Harms(corpus.checkout)
    # The verifier will drop a line whose cure does harm, and the warning is still worth having.
    others = (
        lesson
        for lesson in (*corpus.once(traps), *corpus.once(standing_errors))
        if not any(harms.of(line, folder, is_local=False) for folder, line in lesson.advises)
    )
    told = {(one.trace.id, one.step) for lesson in others for one in lesson.evidence}
    by_programs = (one for one in corpus.once(failures_in) if one[1].speaker == "program")
    found: dict[FailingForm, Lesson] = {}
    for _, met in grouped(by_programs, lambda failure: failure.key):
        evidence = evidence_of(met)
        if len(evidence) < corpus.min_runs or len(found) == MAX_LINES:
            break
        is_new = sum((one.trace.id, one.step) in told for one in evidence) < HALF * len(evidence)
        reason, named = _reason(met, corpus) if is_new else "", met[0][1].named
        foretold = _foretelling(met, corpus) if reason or (is_new and named) else None
        # An error that repeats the form's last word needs no other reason.
        if (
            foretold
            and foretold[0] not in found
            and (reason or (len(foretold[0].rest) > 1 and foretold[0].rest[-1] in named))
        ):
            found[foretold[0]] = _lesson(*foretold, reason, met, corpus)
            told.update((trace.id, failure.command.step) for trace, failure in met)
    yield from found.values()


def against_form(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the form worked."""
    form = FailingForm(claim.subject[: len(claim.subject) - len(claim.remedy)], claim.remedy)
    return list(occurrences_of(use for use in _uses_of(form, corpus) if use[1].worked))


def _foretelling(met: list[Met], corpus: Corpus) -> tuple[FailingForm, list[Use]] | None:
    """The widest form that most of the error's runs used, and that has seldom worked since."""
    suspects: dict[FailingForm, list[Use]] = defaultdict(list)
    for trace, failure in met:
        # One output holds all of a step's commands, so the error may be any one's.
        for attempt in (one for one in trace.attempts if one.step == failure.command.step and _is_a_suspect(one)):
            for form in _forms_of(attempt):
                suspects[form].append((trace, attempt))
    enough = max(corpus.min_runs, HALF * len(evidence_of(met)))
    failed = {form: runs for form, uses in suspects.items() if (runs := len(occurrences_of(uses))) >= enough}
    worked = {form: len(_worked(form, met, corpus)) for form in failed if _is_public(form, suspects[form], corpus)}

    def likelihood(form: FailingForm) -> tuple[int, int, int, int, Words]:
        named = sum(word.lstrip("-").lower() in met[0][1].text.lower() for word in form.words[1:])
        return -failed[form], -named, worked[form], len(form.rest), form.words

    best = min((form for form in worked if worked[form] <= HALF * failed[form]), key=likelihood, default=None)
    return (best, suspects[best]) if best else None


def _is_public(form: FailingForm, uses: list[Use], corpus: Corpus) -> bool:
    return corpus.values.is_public(form.words, uses[0][1].folder)


def _is_a_suspect(attempt: TracedCommand) -> bool:
    """A check that ran and found fault did its job, and inline code is its author's."""
    invocation = attempt.invocation
    is_a_check = purpose_of(attempt) or is_the_projects_own(invocation)
    is_code = invocation.program in INTERPRETERS or not (is_a_check or len(without_variables(stem_of(attempt))) > 1)
    is_rejected = attempt.is_misused or (attempt.never_began and bool(attempt.named))
    return attempt.result != "passed" and not is_code and (is_rejected or not is_a_check)


def _forms_of(attempt: TracedCommand) -> list[FailingForm]:
    stem = stem_of(attempt)
    rest = attempt.line[len(stem) :]
    options = (word.partition("=")[0] for word in rest if word.startswith("--") and word != "--")
    operands = tuple(word for word in rest if not word.startswith("-"))[:MOST_OPERANDS]
    forms = [(), *((one,) for one in options if not COSMETIC.match(one)), *([operands] if operands else [])]
    forms += (pair for pair in pairwise(rest) if pair[0].startswith("-") and not pair[1].startswith("-"))
    return [FailingForm(stem, one) for one in forms]


def _uses_of(form: FailingForm, corpus: Corpus) -> list[Use]:
    return [use for use in corpus.attempts_at(form.stem) if form in _forms_of(use[1])]


def _lesson(form: FailingForm, uses: list[Use], reason: str, met: list[Met], corpus: Corpus) -> Lesson:
    evidence = occurrences_of(uses)
    is_steady = len(_worked(form, met, corpus)) <= max(1, DISSENT * len(evidence))
    text = f"- {code(form.words)} {'fails' if is_steady else 'often fails'} here"
    text += f" with {code(reason)}" if reason else ""
    text += "." if form.rest else "; tell the user instead of trying again and again."
    claim = LessonClaim("form" if is_steady else "unsteady", "", form.words, form.rest)
    # What fails however it is written lacks something on this machine: a key, a login or a network.
    return Lesson(claim, text, evidence, cost_of(evidence), is_local=not form.rest, warns_of=(form.words,))


def _worked(form: FailingForm, met: list[Met], corpus: Corpus) -> tuple[Occurrence, ...]:
    """The runs in which the form worked, from the first that met the error."""
    since = min(trace.started for trace, _ in met)
    return occurrences_of(use for use in _uses_of(form, corpus) if use[1].worked and use[0].started >= since)


def _reason(met: list[Met], corpus: Corpus) -> str:
    """The part of the error that may be repeated, or else its code."""
    text = met[0][1].text
    quote = quote_from(text)
    is_fit = quote.text and is_harmless(quote.text) and all(map(corpus.checkout.shows, quote.names))
    return quote.text if is_fit else code_in(text)
