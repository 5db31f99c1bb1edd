"""Candidate cures: how a failed command differs from the next one like it that did not meet the error.

One recovery may be read in several ways. Other runs show which reading holds.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from agentlint.regenerate.evidence.safety import completes_the_checkout
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.lessons.lesson import Corpus, LessonClaim
from agentlint.regenerate.lessons.spelling import (
    COSMETIC,
    TAKES_NO_VALUE,
    purpose_of,
    split_options,
    stem_of,
    subcommand_of,
)
from agentlint.runs.commands.programs import (
    CHECKS,
    INTERPRETERS,
    PACKAGE_MANAGERS,
    Words,
    copies_a_template,
    is_the_projects_own,
    program_of,
    sets_up_the_shell,
)

WINDOW = 12  # later commands among which the cure is looked for
MAX_PREFIX = 8
FINDS_FAULT = frozenset({"lint", "types", "format", "fix"})
OF_THE_PROGRAM = ("command not found", "unknown subcommand")


class Recovery(NamedTuple):
    """A failed command, the later one that got past its error, and what their difference suggests."""

    trace: Trace
    failed: TracedCommand
    worked: TracedCommand
    claims: tuple[LessonClaim, ...]


def recoveries(corpus: Corpus) -> list[Recovery]:
    return [recovery for trace in corpus.unfailed for recovery in _recoveries_in(trace)]


def is_misuse(attempt: TracedCommand) -> bool:
    return attempt.is_misused or (
        attempt.cause in OF_THE_PROGRAM and attempt.words[0] in (attempt.named or attempt.words)
    )


def operands_of(attempt: TracedCommand) -> Words:
    arguments = attempt.invocation.arguments[len(subcommand_of(attempt)) :]
    return by_option(arguments)[1]


def by_option(words: Words) -> tuple[list[Words], Words]:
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


def _recoveries_in(trace: Trace) -> Iterator[Recovery]:
    proven = {attempt.head for attempt in trace.attempts if attempt.worked}
    for at, failed in enumerate(trace.attempts):
        if not (failed.has_failed or (failed.error and failed.never_began)):
            continue
        between: list[TracedCommand] = []
        for later in trace.attempts[at + 1 : at + 1 + WINDOW]:
            if later.epoch != failed.epoch and not is_misuse(failed):
                break
            if later.thread != failed.thread or "--help" in later.words:
                continue
            if _got_past(failed, later, proven):
                claims = tuple(_readings(failed, later, between))
                if claims := claims or (() if failed.head in proven else tuple(_own_way(failed, later))):
                    yield Recovery(trace, failed, later, claims)
                    break
                if (later.line, later.folder) == (failed.line, failed.folder):
                    break  # it was a flake
            if not trace.wrote_script_of(later):
                between.append(later)


def _got_past(failed: TracedCommand, later: TracedCommand, proven: set[Words]) -> bool:
    """Tests that run and fail are an improvement on tests that cannot start."""
    if later.worked or later.result != "failed" or (later.error and later.error == failed.error):
        return later.worked
    return is_misuse(failed) or bool(failed.never_began and later.head != failed.head and later.head in proven)


def _readings(failed: TracedCommand, worked: TracedCommand, between: list[TracedCommand]) -> Iterator[LessonClaim]:
    given, kept = set(_words(failed)), set(_words(worked))
    # Running fewer tests is no cure for a test that fails, and a right path none for the command.
    is_same_work = failed.never_began or kept <= given
    is_a_path = any("/" in word for word in failed.named) or failed.cause == "file not found"
    had_a_wrong_path = is_a_path and not given <= kept and not is_misuse(failed)
    if not failed.never_began and set(failed.variables) - set(worked.variables):
        return  # the variable made it stricter
    if stem_of(failed) != stem_of(worked):
        if failed.folder == worked.folder and is_same_work and not had_a_wrong_path:
            yield from _other_command(failed, worked)
    elif failed.folder != worked.folder:
        if failed.never_began and (purpose_of(failed) or not is_a_path):
            yield LessonClaim("folder", failed.folder, stem_of(failed), (worked.folder,))
    else:
        preparations = [
            one for one in between if prepares(one) and (one.folder, one.line) != (failed.folder, failed.line)
        ]
        # That formatting satisfies the formatter's own check goes without saying.
        preparations = [one for one in preparations if not purpose_of(one) == purpose_of(failed) == "format"]
        if preparations and is_same_work and not is_misuse(failed):
            yield from (_first(failed, one) for one in preparations)
        elif not had_a_wrong_path:
            yield from _other_arguments(failed, worked)


def _first(failed: TracedCommand, preparation: TracedCommand) -> LessonClaim:
    elsewhere = None if preparation.folder == failed.folder else preparation.folder
    line = preparation.line
    if purpose_of(preparation) in ("fix", "format"):  # it is given the files of the task at hand
        arguments = (one if one.startswith("-") or one == "." else "<path>" for one in preparation.invocation.arguments)
        line = preparation.head + tuple(dict.fromkeys(arguments))
    return LessonClaim("first", failed.folder, stem_of(failed), line, elsewhere)


def _other_command(failed: TracedCommand, worked: TracedCommand) -> Iterator[LessonClaim]:
    before, after = failed.invocation, worked.invocation
    wrong, right = stem_of(failed), stem_of(worked)
    if len(wrong) == len(right) > 1 and wrong[:-1] == right[:-1] and wrong[-1] in failed.named:
        if _are_alike(wrong[-1], right[-1]) or (purpose_of(failed) and purpose_of(failed) == purpose_of(worked)):
            yield LessonClaim("swap", failed.folder, wrong, right)
        return
    for name in (after.name, before.name):
        bad, good = _before(name, failed.line), _before(name, worked.line)
        if bad is not None and good is not None and bad != good:
            yield _other_prefix(failed, worked, bad, good, len(name))
            return
    if failed.cause == "command not found" and failed.words[1:] == worked.words[1:] and failed.words[1:]:
        yield LessonClaim("swap", "", failed.words[:1], worked.variables + worked.words[:1])
        return
    is_a_rival = before.purpose == "test" or {before.program, after.program} <= PACKAGE_MANAGERS
    if before.purpose and before.purpose == after.purpose and (failed.cause or is_a_rival):
        yield LessonClaim("swap", failed.folder, failed.head, worked.head)


def _other_prefix(failed: TracedCommand, worked: TracedCommand, bad: Words, good: Words, length: int) -> LessonClaim:
    """One command behind two prefixes. The claim is as wide as the cause."""
    is_interpreted = all(prefix and program_of(prefix[-1]) in INTERPRETERS | {"-m"} for prefix in (bad, good))
    if is_interpreted and failed.cause == "command not found":
        bad, good = (prefix[:-1] if prefix[-1] == "-m" else prefix for prefix in (bad, good))
        return LessonClaim("swap", "", bad, good)
    folder, length = ("", 1) if failed.cause in OF_THE_PROGRAM else (failed.folder, length)
    return LessonClaim("swap", folder, failed.line[: len(bad) + length], worked.line[: len(good) + length])


def _other_arguments(failed: TracedCommand, worked: TracedCommand) -> Iterator[LessonClaim]:
    stem = stem_of(failed)
    before, after = failed.invocation.arguments, worked.invocation.arguments
    dropped = [word for word in before if word not in after and word.startswith("-") and word != "--"]
    options, operands = by_option(tuple(word for word in after if word not in before))
    added = [option for option in options if not COSMETIC.match(option[0])]
    rejected = [word for word in dropped if word in failed.named or word.partition("=")[0] in failed.named]
    # "Squash merges are not allowed" names an option too.
    rejected = rejected or [word for word in dropped if len(word) > 5 and word[2:] in failed.error.lower().split()]
    if rejected or (failed.cause == "unknown option" and len(dropped) == 1):
        for option in (word.partition("=")[0] for word in rejected or dropped):
            yield LessonClaim("option", "", (*stem, option), stem + (added[0][:1] if len(added) == 1 else ()))
        return
    had, has = operands_of(failed), operands_of(worked)
    if failed.never_began and len(has) == 1 and had[0:1] != had and set(had[1:]).intersection(failed.named):
        yield LessonClaim("single", "", stem)
        return
    dropped = [word for word in dropped if not COSMETIC.match(word)]
    blames_an_operand = any(word in before and word not in after for word in failed.named)
    if failed.never_began and dropped and not blames_an_operand and (added or set(has) == set(had)):
        # What else was changed may be the cure, but the command that failed was not a plain one.
        yield from (LessonClaim("option", "", (*stem, word), stem) for word in dropped)
        return
    if failed.cause == "several projects":
        added = [operands[:1]]
    # An option that quietens a linter's findings, or runs other tests, has cured nothing.
    picks = any(not value.isdigit() for option in added for value in split_options(option)[1:])
    is_same_work = (
        not (operands or picks) and set(_words(failed)) <= set(after) and purpose_of(failed) not in FINDS_FAULT
    )
    if not purpose_of(failed) and len(added) == 1 and set(before) <= set(after) and not operands:
        is_same_work, added = True, [added[0][:1] + ("<value>",) * picks]
    if (
        added not in ([], [("--",)])
        and purpose_of(failed) == purpose_of(worked)
        and (failed.never_began or is_same_work)
    ):
        yield LessonClaim("option", failed.folder, stem, stem + sum(added, ()))
        if len(added) > 1 and ("--",) not in added:
            yield from (LessonClaim("option", failed.folder, stem, stem + option) for option in added)


def _own_way(failed: TracedCommand, worked: TracedCommand) -> Iterator[LessonClaim]:
    """Tests that never started were given up for a script of the project's whose name tells nothing."""
    gave_up = failed.never_began and failed.invocation.purpose == "test" and worked.result == "passed"
    if gave_up and failed.folder == worked.folder and _has_a_name_of_its_own(worked):
        options = (word for word in worked.invocation.arguments if word.startswith("-") and not COSMETIC.match(word))
        yield LessonClaim("swap", failed.folder, failed.head, (*worked.head, *options))


def _are_alike(wrong: str, right: str) -> bool:
    """As `db:migrate` and `db_migrate` are."""
    return "".join(filter(str.isalnum, wrong)).rstrip("s") == "".join(filter(str.isalnum, right)).rstrip("s")


def _before(name: Words, line: Words) -> Words | None:
    """What stands before a name in a line. A launcher may be told the name too, as in `mise x hk -- hk`."""
    wanted = tuple(map(program_of, name[:1])) + name[1:]
    places = range(min(len(line), MAX_PREFIX))
    found = [at for at in places if (program_of(line[at]), *line[at + 1 : at + len(name)]) == wanted]
    return line[: next((at for at in found if at and line[at - 1] == "--"), found[0])] if found else None


def _words(attempt: TracedCommand) -> Words:
    return tuple(word for word in attempt.invocation.arguments if not word.startswith("-"))


def _has_a_name_of_its_own(attempt: TracedCommand) -> bool:
    return is_the_projects_own(attempt.invocation) and not attempt.invocation.purpose


def prepares(attempt: TracedCommand) -> bool:
    """Whether a command may have changed what the next one finds, as a check does not."""
    invocation, words, purpose = attempt.invocation, attempt.words, purpose_of(attempt)
    starts_services = "up" in invocation.task.replace(":", "-").split("-")
    is_set_up = sets_up_the_shell(words) or starts_services or copies_a_template(words) or completes_the_checkout(words)
    is_preparation = (purpose and purpose not in CHECKS - {"build"}) or _has_a_name_of_its_own(attempt) or is_set_up
    return bool(is_preparation) and not attempt.has_failed
