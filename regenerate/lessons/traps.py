"""Mines traps: a command that failed, and the variant that then worked with no edit between."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from agentlint.regenerate.evidence.safety import completes_the_checkout
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.evidence.values import opens_with
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, Use, code, independent
from agentlint.regenerate.lessons.spelling import COSMETIC, TAKES_NO_VALUE, canonical, occurrences_of, split_options
from agentlint.runs.commands.programs import (
    INTERPRETERS,
    PACKAGE_MANAGERS,
    Words,
    copies_a_template,
    is_the_projects_own,
    program_of,
    sets_up_the_shell,
)

KINDS = ("swap", "option", "folder", "first")
WINDOW = 8  # later commands among which the remedy is looked for
TOKENS_PER_STEP = 500  # a wasted step sends the conversation again, besides adding to it
PREPARES = frozenset({"install", "build", "generate", "migrate", "fix", "format", "prepare"})
FINDS_FAULT = frozenset({"lint", "types", "format", "fix"})
OF_THE_PROGRAM = ("command not found", "unknown subcommand")
NEVER_STARTS = (*OF_THE_PROGRAM, "no such script")


class Recovery(NamedTuple):
    """A failed command, the later one that worked, and the claim that their difference suggests."""

    claim: LessonClaim
    failed: TracedCommand
    worked: TracedCommand


def recoveries_in(trace: Trace) -> Iterator[Recovery]:
    proven = {attempt.head for attempt in trace.attempts if attempt.result == "passed"}
    for at, failed in enumerate(trace.attempts):
        if failed.result not in ("failed", "broken"):
            continue
        between: list[TracedCommand] = []
        for later in trace.attempts[at + 1 : at + 1 + WINDOW]:
            # No edit to the code brings a missing program into being.
            if later.epoch != failed.epoch and failed.cause not in OF_THE_PROGRAM:
                break
            if later.thread != failed.thread or "--help" in later.words:
                continue
            # Tests that run and fail are an improvement on tests that cannot start.
            got_further = failed.cause in OF_THE_PROGRAM or (
                failed.cause and later.head != failed.head and later.head in proven
            )
            if later.result == "passed" or (later.result == "failed" and got_further):
                claim = _difference(failed, later, between)
                if claim := claim or (None if failed.head in proven else _own_way(failed, later)):
                    yield from (Recovery(reading, failed, later) for reading in _readings(claim))
                    break
                if (later.line, later.folder) == (failed.line, failed.folder):
                    break  # it was a flake
            if not trace.wrote_script_of(later):
                between.append(later)


def traps(corpus: Corpus) -> Iterator[Lesson]:
    """A lesson for each trap that enough runs fell into and got out of in the same way."""
    seen: dict[LessonClaim, list[Occurrence]] = defaultdict(list)
    causes: dict[LessonClaim, Counter[str]] = defaultdict(Counter)
    spellings: dict[LessonClaim, Counter[LessonClaim]] = defaultdict(Counter)
    for trace in corpus.unfailed:
        for found, failed, worked in recoveries_in(trace):
            claim = _masked(found, corpus)
            if claim.subject == claim.remedy and claim.kind != "folder":
                continue  # only a value that may not be shown made the difference
            task = failed.invocation.task
            is_missing = failed.cause == "no such script" and task in claim.subject
            if is_missing and not corpus.values.is_a_public_task(task, failed.folder):
                continue
            trap = claim._replace(subject=_however_spelled(claim.subject), remedy=_however_spelled(claim.remedy))
            seen[trap].append(Occurrence(trace, failed.step, worked.step - failed.step, worked.spent - failed.spent))
            causes[trap][failed.cause] += 1
            spellings[trap][claim] += 1
    for trap, occurrences in seen.items():
        if corpus.is_enough(occurrences):
            evidence = independent(occurrences)
            score = sum(TOKENS_PER_STEP * max(1, one.steps_lost) + one.tokens_lost for one in evidence)
            cause, times = causes[trap].most_common(1)[0]
            claim = min(spellings[trap].items(), key=lambda item: (-item[1], len(str(item[0])), str(item[0])))[0]
            yield Lesson(claim, _text(claim, cause if 2 * times > len(occurrences) else ""), evidence, score)


def against_trap(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the form that is warned of simply worked, or the form that is advised could not start."""
    if claim.kind == "first":
        uses = corpus.attempts_at(claim.remedy)
    else:
        advised = claim.subject if claim.kind == "folder" else claim.remedy
        folder = claim.remedy[0] if claim.kind == "folder" else claim.folder
        uses = [
            use for use in corpus.attempts_at(advised) if use[1].folder == folder and not is_warned_of(claim, use[1])
        ]
    ran = {trace.origin for trace, attempt in uses if attempt.result != "broken"}
    against = [use for use in uses if use[0].origin not in ran and use[1].cause in NEVER_STARTS]
    if claim.kind != "first":
        first_tries: dict[str, Use] = {}
        for trace, attempt in corpus.attempts_at(_stem(claim)):
            if attempt.result != "unknown" and is_warned_of(claim, attempt):
                first_tries.setdefault(trace.origin, (trace, attempt))
        against += [use for use in first_tries.values() if use[1].result == "passed"]
    return list(occurrences_of(against))


def is_warned_of(claim: LessonClaim, attempt: TracedCommand) -> bool:
    """Whether a command has the form that a trap's claim warns of."""
    stem = _stem(claim)
    holds_everywhere = not claim.folder and claim.kind != "folder"
    if not opens_with(attempt.line, stem) or not (holds_everywhere or attempt.folder == claim.folder):
        return False
    if claim.kind != "option":
        return True
    given, bad, good = (set(split_options(words[len(stem) :])) for words in (attempt.line, claim.subject, claim.remedy))
    bad, good = ({word for word in words if "<" not in word} for words in (bad, good))
    return bad <= given and not (good and good <= given)


def _masked(claim: LessonClaim, corpus: Corpus) -> LessonClaim:
    subject = corpus.values.masked(claim.subject, claim.folder)
    remedy = claim.remedy if claim.kind == "folder" else corpus.values.masked(claim.remedy, claim.remedy_folder)
    return claim._replace(subject=subject, remedy=remedy)


def _however_spelled(words: Words) -> Words:
    """A trap is the same one with or without an interpreter: `pytest`, `python -m pytest`, `python3 -m pytest`."""
    words = tuple(word.partition("<")[0] or word for word in words)  # a variable counts, whatever its value
    return tuple(
        word for word in split_options(canonical(words)) if word != "-m" and not re.fullmatch(r"python[\d.]*", word)
    )


def _stem(claim: LessonClaim) -> Words:
    """What the failing form opens with. Options may come anywhere after it."""
    if claim.kind != "option":
        return claim.subject
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(claim.subject, claim.remedy, strict=False))
    return tuple(word for word, _ in shared)


def _difference(failed: TracedCommand, worked: TracedCommand, between: list[TracedCommand]) -> LessonClaim | None:
    before, after = failed.invocation, worked.invocation
    # Running fewer tests is no remedy for a test that fails.
    is_same_work = failed.never_began or _operands(worked) <= _operands(failed)
    had_a_wrong_path = failed.cause == "file not found" and not _operands(failed) <= _operands(worked)
    if failed.head == worked.head:
        if failed.folder != worked.folder:
            return LessonClaim("folder", failed.folder, failed.head, (worked.folder,)) if failed.never_began else None
        preparation = min(filter(_prepares, reversed(between)), key=_has_a_name_of_its_own, default=None)
        if preparation and (preparation.folder, preparation.head) != (failed.folder, failed.head) and is_same_work:
            elsewhere = None if preparation.folder == failed.folder else preparation.folder
            return LessonClaim("first", failed.folder, failed.head, _without_paths(preparation), elsewhere)
        return None if had_a_wrong_path else _options(failed, worked)
    if failed.folder != worked.folder or not is_same_work or had_a_wrong_path:
        return None
    for name in (after.name, before.name):
        bad = _before(name, failed.line)
        good = _before(name, worked.line)
        if bad is not None and good is not None and bad != good:
            return _swap(failed, bad, good, name)
    if failed.cause == "command not found" and failed.words[1:] == worked.words[1:] and failed.words[1:]:
        return LessonClaim("swap", "", failed.words[:1], worked.variables + worked.words[:1])
    is_a_rival = before.purpose == "test" or {before.program, after.program} <= PACKAGE_MANAGERS
    if before.purpose and before.purpose == after.purpose and (failed.cause or is_a_rival):
        return LessonClaim("swap", failed.folder, failed.head, worked.head)
    return None


def _own_way(failed: TracedCommand, worked: TracedCommand) -> LessonClaim | None:
    """Tests that never started were given up for a script of the project's whose name tells nothing."""
    gave_up = failed.never_began and failed.invocation.purpose == "test" and worked.result == "passed"
    if gave_up and failed.folder == worked.folder and _has_a_name_of_its_own(worked):
        options = (word for word in worked.invocation.arguments if word.startswith("-") and not COSMETIC.match(word))
        return LessonClaim("swap", failed.folder, failed.head, (*worked.head, *options))
    return None


def _has_a_name_of_its_own(attempt: TracedCommand) -> bool:
    return is_the_projects_own(attempt.invocation) and not attempt.invocation.purpose


def _swap(failed: TracedCommand, bad: Words, good: Words, name: Words) -> LessonClaim:
    """One command behind two prefixes. The claim is as wide as the cause."""
    is_interpreted = all(prefix and program_of(prefix[-1]) in INTERPRETERS | {"-m"} for prefix in (bad, good))
    if is_interpreted and failed.cause == "command not found":
        bad, good = (prefix[:-1] if prefix[-1] == "-m" else prefix for prefix in (bad, good))
        return LessonClaim("swap", "", bad, good)
    if failed.cause in OF_THE_PROGRAM:
        return LessonClaim("swap", "", bad + name[:1], good + name[:1])
    return LessonClaim("swap", failed.folder, bad + name, good + name)


def _options(failed: TracedCommand, worked: TracedCommand) -> LessonClaim | None:
    before = failed.invocation.arguments
    after = worked.invocation.arguments
    dropped = tuple(word for word in before if word not in after and word.startswith("-"))
    if failed.cause == "unknown option" and len(dropped) == 1:
        added = tuple(word for word in after if word not in before and word.startswith("-"))
        return LessonClaim("option", "", failed.head + dropped, worked.head + added[:1])
    options, operands = _by_option(tuple(word for word in after if word not in before))
    added = tuple(word for option in options if not COSMETIC.match(option[0]) for word in option)
    if failed.cause == "several projects":
        added = operands[:1]
    # An option that quietens a linter's findings, or runs other tests, has cured nothing.
    is_same_work = not operands and _operands(failed) <= set(after) and failed.invocation.purpose not in FINDS_FAULT
    is_same_job = failed.invocation.purpose == worked.invocation.purpose
    if added not in ((), ("--",)) and is_same_job and (failed.never_began or is_same_work):
        return LessonClaim("option", failed.folder, failed.head, worked.head + added)
    return None


def _by_option(words: Words) -> tuple[list[Words], Words]:
    """Each option with what may be its value, and the words left over."""
    options: list[Words] = []
    operands: Words = ()
    for previous, word in pairwise(("", *words)):
        if word.startswith("-"):
            options.append((word,))
        elif previous.startswith("-") and "=" not in previous and not TAKES_NO_VALUE.fullmatch(previous):
            options[-1] += (word,)
        else:
            operands += (word,)
    return options, operands


def _readings(claim: LessonClaim) -> list[LessonClaim]:
    """Where a run added several options, any one may have been the cure. Other runs will tell."""
    if claim.kind != "option" or _stem(claim) != claim.subject:
        return [claim]
    options = _by_option(claim.remedy[len(claim.subject) :])[0]
    singles = options if len(options) > 1 and ("--",) not in options else []
    return [claim, *(claim._replace(remedy=claim.subject + option) for option in singles)]


def _before(name: Words, line: Words) -> Words | None:
    return next((line[:at] for at in range(min(len(line), 8)) if line[at : at + len(name)] == name), None)


def _operands(attempt: TracedCommand) -> set[str]:
    return {word for word in attempt.invocation.arguments if not word.startswith("-")}


def _prepares(attempt: TracedCommand) -> bool:
    invocation, words = attempt.invocation, attempt.words
    starts_services = "up" in invocation.task.replace(":", "-").split("-")
    is_set_up = sets_up_the_shell(words) or starts_services or copies_a_template(words) or completes_the_checkout(words)
    is_preparation = invocation.purpose in PREPARES or _has_a_name_of_its_own(attempt) or is_set_up
    return is_preparation and attempt.result in ("passed", "unknown")


def _without_paths(attempt: TracedCommand) -> Words:
    """A fixer is given the files of the task at hand."""
    if attempt.invocation.purpose not in ("fix", "format"):
        return attempt.line
    arguments = (word if word.startswith("-") or word == "." else "<path>" for word in attempt.invocation.arguments)
    return attempt.head + tuple(dict.fromkeys(arguments))


def _text(claim: LessonClaim, cause: str) -> str:
    fails = f"fails ({cause})" if cause else "fails"
    if claim.kind == "first":
        where = "" if claim.elsewhere is None else f" in {_place(claim.elsewhere)}"
        return f"- If {code(claim.subject)} {fails}, run {code(claim.remedy)}{where} and try again."
    if claim.kind == "folder":
        right = _place(claim.remedy[0])
        wrong = _place(claim.folder)
        return f"- Run {code(claim.subject)} in {right}; in {wrong} it {fails}."
    if claim.subject[-len(claim.remedy) :] == claim.remedy:
        prefix = code(claim.subject[: -len(claim.remedy)])
        return f"- {code(claim.subject)} {fails}; run {code(claim.remedy)} directly, without the {prefix} prefix."
    plain = "Plain " if _before(claim.subject, claim.remedy) is not None else ""
    return f"- {plain}{code(claim.subject)} {fails}; use {code(claim.remedy)}."


def _place(folder: str) -> str:
    return code(folder + "/") if folder else "the root"
