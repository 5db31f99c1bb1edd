"""Traps: a command that failed, and the variant that then worked with no edit between."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from agentlint.lint.regenerate.lesson import Claim, Lesson, Sighting, Study, code, independent
from agentlint.lint.regenerate.safety import completes_the_checkout
from agentlint.lint.regenerate.spelling import COSMETIC, canonical, sightings
from agentlint.lint.regenerate.trace import Attempt, Trace
from agentlint.runs.programs import (
    INTERPRETERS,
    PACKAGE_MANAGERS,
    Words,
    copies_a_template,
    is_the_projects_own,
    program_of,
)

KINDS = ("swap", "option", "folder", "first")
WINDOW = 8  # later commands among which the remedy is looked for
TOKENS_PER_STEP = 500  # a wasted step sends the conversation again, besides adding to it
PREPARES = frozenset({"install", "build", "generate", "migrate", "fix", "format"})
OF_THE_PROGRAM = ("command not found", "unknown subcommand")


class Fall(NamedTuple):
    claim: Claim
    failed: Attempt
    worked: Attempt


def falls_in(trace: Trace) -> Iterator[Fall]:
    proven = {attempt.head for attempt in trace.attempts if attempt.result == "passed"}
    for at, failed in enumerate(trace.attempts):
        if failed.result not in ("failed", "broken"):
            continue
        between: list[Attempt] = []
        for later in trace.attempts[at + 1 : at + 1 + WINDOW]:
            if later.epoch != failed.epoch:
                break
            if later.thread != failed.thread or "--help" in later.words:
                continue
            # Tests that run and fail are an improvement on tests that cannot start.
            got_further = failed.cause in OF_THE_PROGRAM or (
                failed.cause and later.head != failed.head and later.head in proven
            )
            if later.result == "passed" or (later.result == "failed" and got_further):
                if claim := _difference(failed, later, between):
                    yield Fall(claim, failed, later)
                    break
                if (later.line, later.folder) == (failed.line, failed.folder):
                    break  # it was a flake
            if later.invocation.script.rpartition("/")[2] not in trace.scratch:
                between.append(later)


def traps(study: Study) -> Iterator[Lesson]:
    seen: dict[Claim, list[Sighting]] = defaultdict(list)
    causes: dict[Claim, Counter[str]] = defaultdict(Counter)
    spellings: dict[Claim, Counter[Claim]] = defaultdict(Counter)
    for trace in study.teachers:
        for claim, failed, worked in falls_in(trace):
            trap = claim._replace(subject=_however_spelled(claim.subject), remedy=_however_spelled(claim.remedy))
            seen[trap].append(Sighting(trace, failed.step, worked.step - failed.step, worked.spent - failed.spent))
            causes[trap][failed.cause] += 1
            spellings[trap][claim] += 1
    for trap, found in seen.items():
        if study.is_enough(found):
            evidence = independent(found)
            score = sum(TOKENS_PER_STEP * max(1, one.steps_lost) + one.tokens_lost for one in evidence)
            cause, times = causes[trap].most_common(1)[0]
            claim = min(spellings[trap].items(), key=lambda item: (-item[1], len(str(item[0])), item[0]))[0]
            yield Lesson(claim, _text(claim, cause if 2 * times > len(found) else ""), evidence, score)


def against_trap(claim: Claim, study: Study) -> list[Sighting]:
    """Runs in which the form that is warned of simply worked, or the form that is advised could not start."""
    if claim.kind == "first":
        uses = study.attempts_at(claim.remedy)
    else:
        advised = claim.subject if claim.kind == "folder" else claim.remedy
        folder = claim.remedy[0] if claim.kind == "folder" else claim.folder
        uses = [
            use for use in study.attempts_at(advised) if use[1].folder == folder and not is_warned_of(claim, use[1])
        ]
    ran = {trace.origin for trace, attempt in uses if attempt.result != "broken"}
    against = [use for use in uses if use[0].origin not in ran and use[1].cause in (*OF_THE_PROGRAM, "no such script")]
    if claim.kind != "first":
        first_tries: dict[str, tuple[Trace, Attempt]] = {}
        for trace, attempt in study.attempts_at(_stem(claim)):
            if attempt.result != "unknown" and is_warned_of(claim, attempt):
                first_tries.setdefault(trace.origin, (trace, attempt))
        against += [use for use in first_tries.values() if use[1].result == "passed"]
    return list(sightings(against))


def is_warned_of(claim: Claim, attempt: Attempt) -> bool:
    stem = _stem(claim)
    holds_everywhere = not claim.folder and claim.kind != "folder"
    if attempt.line[: len(stem)] != stem or not (holds_everywhere or attempt.folder == claim.folder):
        return False
    if claim.kind != "option":
        return True
    given, bad, good = (set(words[len(stem) :]) for words in (attempt.line, claim.subject, claim.remedy))
    return bad <= given and not (good and good <= given)


def _however_spelled(words: Words) -> Words:
    """A trap is the same one with or without an interpreter: `pytest`, `python -m pytest`, `python3 -m pytest`."""
    return tuple(word for word in canonical(words) if word != "-m" and not re.fullmatch(r"python[\d.]*", word))


def _stem(claim: Claim) -> Words:
    """What the failing form opens with. Options may come anywhere after it."""
    if claim.kind != "option":
        return claim.subject
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(claim.subject, claim.remedy, strict=False))
    return tuple(word for word, _ in shared)


def _difference(failed: Attempt, worked: Attempt, between: list[Attempt]) -> Claim | None:
    before, after = failed.invocation, worked.invocation
    # Running fewer tests is no remedy for a test that fails.
    is_same_work = failed.never_began or _operands(worked) <= _operands(failed)
    if failed.head == worked.head:
        if failed.folder != worked.folder:
            return Claim("folder", failed.folder, failed.head, (worked.folder,)) if failed.never_began else None
        preparation = next(filter(_prepares, reversed(between)), None)
        if preparation and preparation.folder == failed.folder and preparation.head != failed.head and is_same_work:
            return Claim("first", failed.folder, failed.head, _without_paths(preparation))
        return _options(failed, worked)
    if failed.folder != worked.folder or not is_same_work:
        return None
    for name in (after.name, before.name):
        bad, good = _before(name, failed.line), _before(name, worked.line)
        if bad is not None and good is not None and bad != good:
            return _swap(failed, bad, good, name)
    if failed.cause == "command not found" and failed.words[1:] == worked.words[1:] and failed.words[1:]:
        return Claim("swap", "", failed.words[:1], worked.variables + worked.words[:1])
    is_a_rival = before.purpose == "test" or {before.program, after.program} <= PACKAGE_MANAGERS
    if before.purpose and before.purpose == after.purpose and (failed.cause or is_a_rival):
        return Claim("swap", failed.folder, failed.head, worked.head)
    return None


def _swap(failed: Attempt, bad: Words, good: Words, name: Words) -> Claim:
    """One command behind two prefixes. The claim is as wide as the cause."""
    is_interpreted = all(prefix and program_of(prefix[-1]) in INTERPRETERS | {"-m"} for prefix in (bad, good))
    if is_interpreted and failed.cause == "command not found":
        return Claim("swap", "", *(prefix[:-1] if prefix[-1] == "-m" else prefix for prefix in (bad, good)))
    if failed.cause in OF_THE_PROGRAM:
        return Claim("swap", "", bad + name[:1], good + name[:1])
    return Claim("swap", failed.folder, bad + name, good + name)


def _options(failed: Attempt, worked: Attempt) -> Claim | None:
    before, after = failed.invocation.arguments, worked.invocation.arguments
    dropped = tuple(word for word in before if word not in after and word.startswith("-"))
    if failed.cause == "unknown option" and len(dropped) == 1:
        added = tuple(word for word in after if word not in before and word.startswith("-"))
        return Claim("option", "", failed.head + dropped, worked.head + added[:1])
    added = tuple(word for word in after if word not in before and not COSMETIC.match(word))
    names_the_project = failed.cause == "several projects"
    if (
        added
        and (added[0].startswith("-") or names_the_project)
        and _operands(failed) <= set(after)
        and len(added) <= 3
    ):
        return Claim("option", failed.folder, failed.head, worked.head + added)
    return None


def _before(name: Words, line: Words) -> Words | None:
    return next((line[:at] for at in range(min(len(line), 8)) if line[at : at + len(name)] == name), None)


def _operands(attempt: Attempt) -> set[str]:
    return {word for word in attempt.invocation.arguments if not word.startswith("-")}


def _prepares(attempt: Attempt) -> bool:
    invocation, words = attempt.invocation, attempt.words
    activates = words[0] in ("source", ".") and words[-1].endswith("bin/activate")
    starts_services = "up" in invocation.task.replace(":", "-").split("-")
    has_a_name_of_its_own = is_the_projects_own(invocation) and not invocation.purpose
    is_set_up = activates or starts_services or copies_a_template(words) or completes_the_checkout(words)
    is_preparation = invocation.purpose in PREPARES or has_a_name_of_its_own or is_set_up
    return is_preparation and attempt.result in ("passed", "unknown")


def _without_paths(attempt: Attempt) -> Words:
    """A fixer is given the files of the task at hand."""
    if attempt.invocation.purpose not in ("fix", "format"):
        return attempt.line
    arguments = (word if word.startswith("-") or word == "." else "<path>" for word in attempt.invocation.arguments)
    return attempt.head + tuple(dict.fromkeys(arguments))


def _text(claim: Claim, cause: str) -> str:
    fails = f"fails ({cause})" if cause else "fails"
    if claim.kind == "first":
        return f"- If {code(claim.subject)} {fails}, run {code(claim.remedy)} and try again."
    if claim.kind == "folder":
        right, wrong = (code(folder + "/") if folder else "the root" for folder in (claim.remedy[0], claim.folder))
        return f"- Run {code(claim.subject)} in {right}; in {wrong} it {fails}."
    if claim.subject[-len(claim.remedy) :] == claim.remedy:
        prefix = code(claim.subject[: -len(claim.remedy)])
        return f"- {code(claim.subject)} {fails}; run {code(claim.remedy)} directly, without the {prefix} prefix."
    plain = "Plain " if _before(claim.subject, claim.remedy) is not None else ""
    return f"- {plain}{code(claim.subject)} {fails}; use {code(claim.remedy)}."
