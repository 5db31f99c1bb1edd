"""Runs judge the guidance that people wrote: lines that they contradict, and archived passages that they missed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentlint.lint.archive.operations import Archived
from agentlint.lint.parse import parse
from agentlint.lint.regenerate import traps
from agentlint.lint.regenerate.commands import working_commands
from agentlint.lint.regenerate.corrections import repeated_corrections
from agentlint.lint.regenerate.files import searched_for
from agentlint.lint.regenerate.learn import doubt, proposals
from agentlint.lint.regenerate.lesson import Claim, Lesson, Sighting, Study, code
from agentlint.lint.regenerate.mentions import Statement, first_to_say, statements_in
from agentlint.lint.regenerate.safety import is_plain
from agentlint.lint.regenerate.spelling import sightings
from agentlint.runs.transcript import utc

SWEEPING = re.compile(r"(?i)\b(?:always|every|all|any)\b")
WARNS = re.compile(r"(?i)\b(?:not|never|don['’]t|avoid|instead|wrong|fails?|broken)\b|❌")
NEVER_STARTS = (*traps.OF_THE_PROGRAM, "no such script")
RUNS_THAT_USED_IT = 2


class Contradiction(NamedTuple):
    statement: Statement
    finding: str
    evidence: tuple[Sighting, ...]


class Missed(NamedTuple):
    archived: Archived
    lesson: Lesson
    evidence: tuple[Sighting, ...]


def contradictions(said: list[Statement], lessons: list[Lesson], study: Study) -> Iterator[Contradiction]:
    swaps = [lesson for lesson in lessons if lesson.claim.kind in ("swap", "option")]
    for statement in (statement for statement in said if statement.commands):
        if lesson := next((lesson for lesson in swaps if _leads_into(statement, lesson.claim)), None):
            yield Contradiction(statement, lesson.text.removeprefix("- "), lesson.evidence)
        elif not WARNS.search(statement.text):
            yield from _never_started(statement, study)


def missed(archived: list[Archived], said: list[Statement], study: Study, *, all_needs: bool) -> Iterator[Missed]:
    """Passages that would have spared later runs a trap, a search or a correction; with `all_needs`, any they used."""
    since = min((utc(item.record.archived_at) for item in archived), default="")
    later = [trace for trace in study.traces if archived and trace.started >= since]
    afterwards = Study(later, study.checkout, min_runs=1)
    miners = (traps.traps, repeated_corrections, searched_for, *[working_commands] * all_needs)
    lessons = sorted(proposals(afterwards, miners), key=lambda lesson: (lesson.claim.kind == "command", -lesson.score))
    for item in archived if lessons else ():
        statements = list(statements_in(parse(item.record.path, "instructions", "".join(item.entry.text))))
        since = utc(item.record.archived_at)
        for lesson in (lesson for lesson in lessons if _tells(statements, lesson.claim)):
            evidence = tuple(one for one in lesson.evidence if one.trace.started >= since)
            is_needed = len(evidence) >= (RUNS_THAT_USED_IT if lesson.claim.kind in ("command", "label") else 1)
            if is_needed and not _tells(said, lesson.claim) and not doubt(lesson, afterwards):
                yield Missed(item, lesson, evidence)
                break


def _tells(statements: list[Statement], claim: Claim) -> bool:
    if claim.kind == "first":
        return any(statement.runs(claim.remedy) for statement in statements)
    if claim.kind in ("swap", "option"):
        return any(one.gives_the_advice_of(claim) and not _leads_into(one, claim) for one in statements)
    return first_to_say(claim, statements) is not None


def _leads_into(statement: Statement, claim: Claim) -> bool:
    prefix = claim.subject[: -len(claim.remedy)] if claim.subject[-len(claim.remedy) :] == claim.remedy else ()
    if prefix and prefix in statement.commands and SWEEPING.search(statement.text):
        return not statement.runs(claim.remedy)  # unless it makes the exception
    gives_remedy = statement.runs(claim.remedy) and claim.subject[: len(claim.remedy)] != claim.remedy
    return statement.runs(claim.subject) and not gives_remedy and not WARNS.search(statement.text)


def _never_started(statement: Statement, study: Study) -> Iterator[Contradiction]:
    for command in filter(is_plain, statement.commands):
        spellings = (command, (*command[:1], "run", *command[1:]))
        uses = [use for words in spellings for use in study.attempts_at(words) if use[1].result != "unknown"]
        if all(attempt.cause in NEVER_STARTS for _, attempt in uses) and study.is_enough(sightings(uses)):
            finding = f"{code(uses[0][1].head)} failed every time ({uses[0][1].cause})."
            yield Contradiction(statement, finding, sightings(uses))
            return
