"""Tests guidance that people wrote against runs: lines that they contradict, and archived passages that they needed."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from agentlint.lint.archive.operations import Archived
from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.repository import upwards
from agentlint.plugin.guidance import GuidanceFile
from agentlint.regenerate.evidence.safety import is_plain
from agentlint.regenerate.lessons import traps
from agentlint.regenerate.lessons.command_lines import working_commands
from agentlint.regenerate.lessons.cures import OF_THE_PROGRAM
from agentlint.regenerate.lessons.learn import doubt, proposals
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, code
from agentlint.regenerate.lessons.places import searched_for
from agentlint.regenerate.lessons.spelling import canonical, occurrences_of
from agentlint.regenerate.lessons.wishes import stated_rules
from agentlint.regenerate.writing.statements import Prose, Statement, first_to_say, may_say
from agentlint.runs.commands.programs import Words, invocation_of, without_variables
from agentlint.runs.transcript import utc

SWEEPING = re.compile(r"(?i)\b(?:always|every|all|any)\b")
WARNS = re.compile(r"(?i)\b(?:not|never|don['’]t|avoid|instead|wrong|fails?|broken)\b|❌")
DESCRIBES = re.compile(r"(?i)^[^`]*\b(?:runs|calls|invokes|executes) `")
RUNS_THAT_USED_IT = 2


class Contradiction(NamedTuple):
    statement: Statement
    finding: str
    evidence: tuple[Occurrence, ...]
    fix: tuple[str, str] | None = None  # text on that line, and what it should be


class MissedPassage(NamedTuple):
    """An archived passage that later runs needed."""

    archived: Archived
    lesson: Lesson
    evidence: tuple[Occurrence, ...]


def contradictions(said: list[Prose], lessons: list[Lesson], corpus: Corpus) -> Iterator[Contradiction]:
    """What fails on one machine says nothing against the team's line."""
    shared = (one for one in lessons if not one.is_local)
    swaps = [(canonical(one.claim.subject), one) for one in shared if _is_about_a_form(one.claim)]
    failing = {one.line[0] for trace in corpus.traces for one in trace.attempts if one.has_failed and one.never_began}
    never_started = cache(partial(_never_started, corpus))
    for text in said:
        near = [lesson for words, lesson in swaps if all(word in text.file.text for word in words[:1])]
        near = [lesson for lesson in near if _bears_on(lesson.claim.subject, lesson.evidence, text.file)]
        if not (near or any(program.removeprefix("./") in text.file.text for program in failing)):
            continue
        package = corpus.checkout.package_of(text.file.path)
        for statement in (statement for statement in text.statements if _gives_a_command(statement)):
            if lesson := next((lesson for lesson in near if _leads_into(statement, lesson.claim)), None):
                fix = " ".join(lesson.claim.subject), " ".join(lesson.claim.remedy)
                yield Contradiction(statement, lesson.text.removeprefix("- "), lesson.evidence, fix if fix[1] else None)
            elif not WARNS.search(statement.text):
                for command in filter(None, statement.commands):
                    if (found := never_started(command, package)) and _bears_on(command, found[1], text.file):
                        yield Contradiction(statement, *found)
                        break


def missed(archived: list[Archived], said: list[Prose], corpus: Corpus, *, all_needs: bool) -> list[MissedPassage]:
    """Passages that would have spared later runs a trap, a search or a correction; with `all_needs`, any they used."""
    items = {Prose(parse(one.record.path, "instructions", "".join(one.entry.text))): one for one in archived}
    since = min((utc(item.record.archived_at) for item in archived), default="")
    later = [trace for trace in corpus.traces if archived and trace.started >= since]
    afterwards = Corpus(later, corpus.checkout, min_runs=1)
    miners = [traps.traps, stated_rules, searched_for]
    if all_needs:
        miners.append(working_commands)
    found: dict[Prose, MissedPassage] = {}
    for lesson in sorted(proposals(afterwards, miners), key=lambda one: (one.claim.kind == "command", -one.score)):
        claim, needs = lesson.claim, {}
        for text in may_say(claim, items):
            since = utc(items[text].record.archived_at)
            evidence = tuple(one for one in lesson.evidence if one.trace.started >= since)
            is_needed = len(evidence) >= (RUNS_THAT_USED_IT if claim.kind in ("command", "label") else 1)
            if is_needed and text not in found and _tells(text.statements, claim):
                needs[text] = MissedPassage(items[text], lesson, evidence)
        is_said = (_tells(text.statements, claim) for text in may_say(claim, said if needs else ()))
        if needs and not any(is_said) and not doubt(lesson, afterwards):
            found |= needs
    return [found[text] for text in items if text in found]


def _is_about_a_form(claim: LessonClaim) -> bool:
    """As against a task that one folder lacks."""
    is_an_option = claim.kind == "rejected" and any(word.startswith("-") for word in claim.subject)
    return is_an_option or claim.kind in ("swap", "option")


def _bears_on(command: Words, evidence: tuple[Occurrence, ...], file: GuidanceFile) -> bool:
    """A skill may be about any project, unless it names this one's script or the failing runs had loaded it."""
    if file.kind != "skill" or invocation_of(without_variables(command)).script:
        return True
    loaded = {visit.name for one in evidence for visit in one.trace.skills}
    return not loaded.isdisjoint(file.path.split("/")[-2:-1])


def _gives_a_command(statement: Statement) -> bool:
    """As against a list of names, or an account of what a script does."""
    is_a_list = len(statement.commands) > 2 and all(len(command) == 1 for command in statement.commands)
    return bool(statement.commands) and not is_a_list and not DESCRIBES.search(statement.text)


def _tells(statements: list[Statement], claim: LessonClaim) -> bool:
    if claim.kind == "first":
        return any(statement.runs(claim.remedy) for statement in statements)
    if claim.kind in ("swap", "option"):
        return any(one.gives_the_advice_of(claim) and not _leads_into(one, claim) for one in statements)
    return first_to_say(claim, statements) is not None


def _leads_into(statement: Statement, claim: LessonClaim) -> bool:
    prefix = claim.subject[: -len(claim.remedy)] if claim.subject[-len(claim.remedy) :] == claim.remedy else ()
    if prefix and prefix in statement.commands and SWEEPING.search(statement.text):
        return not statement.runs(claim.remedy)  # unless it makes the exception
    gives_remedy = claim.subject[: len(claim.remedy)] != claim.remedy and statement.runs(claim.remedy)
    return statement.runs(claim.subject) and not gives_remedy and not WARNS.search(statement.text)


def _never_started(corpus: Corpus, command: Words, package: str) -> tuple[str, tuple[Occurrence, ...]] | None:
    """That a script is missing elsewhere says nothing against a package's own guidance."""
    spellings = (command, (command[0], "run", *command[1:]))
    uses = [
        (trace, attempt)
        for words in spellings
        for trace, attempt in corpus.attempts_at(words)
        if (attempt.worked or attempt.has_failed)
        and (attempt.cause in OF_THE_PROGRAM or package in upwards(attempt.folder))
    ]
    evidence = occurrences_of(uses)
    if all(one.never_began for _, one in uses) and corpus.is_enough(evidence) and is_plain(command):
        first = uses[0][1]
        shown = next((words for words in spellings if first.line[: len(words)] == words), command)
        return f"{code(shown)} failed every time" + (f" ({first.cause})." if first.cause else "."), evidence
    return None
