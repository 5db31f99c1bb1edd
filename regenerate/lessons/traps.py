"""Traps: a way of writing a command that fails in run after run, with the cure if the runs found one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from agentlint.regenerate.evidence.errors import is_a_message
from agentlint.regenerate.evidence.trace import TracedCommand
from agentlint.regenerate.evidence.values import opens_with
from agentlint.regenerate.lessons.cures import OF_THE_PROGRAM, Recovery, by_option, operands_of, recoveries
from agentlint.regenerate.lessons.lesson import (
    Corpus,
    Lesson,
    LessonClaim,
    Occurrence,
    Use,
    code,
    independent,
    listing,
)
from agentlint.regenerate.lessons.spelling import canonical, occurrences_of, purpose_of, split_options, stem_of
from agentlint.runs.commands.programs import (
    INTERPRETERS,
    Words,
    invocation_of,
    is_a_utility,
    is_known,
    is_the_projects_own,
    program_of,
)

KINDS = ("swap", "option", "folder", "first", "fallback", "single", "rejected")
TOKENS_PER_STEP = 500  # a wasted step sends the conversation again, besides adding to it
NEVER_STARTS = (*OF_THE_PROGRAM, "no such script")
RUNS_THAT_SHOW_A_CURE = 2  # of the runs that met the error
DISSENT = 0.25  # runs against, for each run in favour
FAILS_OFTEN = 0.4  # of the runs that try a form, for a line about the times that it fails
MAX_MERGED = 4
FIELD = re.compile(r"[a-z]{2,15}(?:[A-Z_][a-z]{2,15}){0,3}")


def traps(corpus: Corpus) -> list[Lesson]:
    """A lesson for each trap that enough runs fell into."""
    cured = list(_cured(corpus))
    # A cure that the checkout has outgrown leaves the trap still to be told.
    told = [
        one.claim
        for one in cured
        if one.claim.kind != "swap" or not corpus.checkout.objection(one.claim.remedy, one.claim.folder)
    ]
    return [*_merged(cured), *_uncured(corpus, told)]


def cost_of(evidence: tuple[Occurrence, ...]) -> int:
    return sum(TOKENS_PER_STEP * max(1, one.steps_lost) + one.tokens_lost for one in evidence)


def against_trap(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the form that is warned of simply worked, or the form that is advised could not start."""
    against: list[Use] = []
    if claim.remedy:
        uses = corpus.attempts_at(claim.subject if claim.kind == "folder" else claim.remedy)
        if claim.kind != "first":
            folder = claim.remedy[0] if claim.kind == "folder" else claim.folder
            uses = [use for use in uses if use[1].folder == folder and not is_warned_of(claim, use[1])]
        ran = {trace.origin for trace, attempt in uses if attempt.result != "broken"}
        against += (use for use in uses if use[0].origin not in ran and use[1].cause in NEVER_STARTS)
    if claim.kind not in ("first", "fallback"):
        against += (use for use in _first_tries(claim, corpus) if use[1].worked)
    return list(occurrences_of(against))


def is_warned_of(claim: LessonClaim, attempt: TracedCommand) -> bool:
    """Whether a command has the form that a trap's claim warns of."""
    stem = _stem(claim)
    holds_everywhere = not claim.folder and claim.kind != "folder"
    if not opens_with(attempt.line, stem) or not (holds_everywhere or attempt.folder == claim.folder):
        return False
    if claim.kind == "single":
        own = attempt.words[: attempt.words.index("--")] if "--" in attempt.words else attempt.words
        return sum(word in own for word in operands_of(attempt)) > 1
    if claim.kind not in ("option", "rejected"):
        return True
    given, bad, good = (_pieces(words[len(stem) :]) for words in (attempt.line, claim.subject, claim.remedy))
    return bad <= given and not (good and good <= given)


def _cured(corpus: Corpus) -> Iterator[Lesson]:
    votes: dict[LessonClaim, list[tuple[LessonClaim, Recovery]]] = defaultdict(list)
    for recovery in corpus.once(recoveries):
        for claim in (_masked(claim, corpus) for claim in recovery.claims):
            if _can_be_told(claim, recovery.failed, corpus):
                trap = claim._replace(subject=_however_spelled(claim.subject), remedy=_however_spelled(claim.remedy))
                votes[trap].append((claim, recovery))
    for cast in votes.values():
        shown = independent(_occurrence(recovery) for _, recovery in cast)
        if len(shown) < min(RUNS_THAT_SHOW_A_CURE, corpus.min_runs):
            continue
        spellings = Counter(claim for claim, _ in cast)
        claim = min(spellings, key=lambda one: (-spellings[one], len(str(one)), str(one)))
        evidence = independent((*shown, *_fell_alike(claim, [recovery.failed for _, recovery in cast], corpus)))
        is_an_error = any(one.failed.cause or one.failed.named or is_a_message(one.failed.error) for _, one in cast)
        if len(evidence) >= corpus.min_runs and (
            is_an_error or claim.kind != "option" or purpose_of(cast[0][1].failed)
        ):
            cause, times = Counter(recovery.failed.cause for _, recovery in cast).most_common(1)[0]
            yield from _lesson(claim, cause if 2 * times > len(cast) else "", evidence, len(shown), corpus)


def _occurrence(recovery: Recovery) -> Occurrence:
    trace, failed, worked, _ = recovery
    return Occurrence(trace, failed.step, worked.step - failed.step, worked.spent - failed.spent)


def _fell_alike(claim: LessonClaim, cured: list[TracedCommand], corpus: Corpus) -> tuple[Occurrence, ...]:
    """The runs in which the same form met the same error, whatever they did about it."""
    errors = {attempt.error for attempt in cured if attempt.error and attempt.never_began}
    uses = corpus.attempts_at(_stem(claim)) if errors else []
    return occurrences_of(
        (trace, one)
        for trace, one in uses
        if one.error in errors and trace.status != "failure" and is_warned_of(claim, one)
    )


def _lesson(
    claim: LessonClaim, cause: str, evidence: tuple[Occurrence, ...], cures: int, corpus: Corpus
) -> Iterator[Lesson]:
    tries = _first_tries(claim, corpus)
    since = min(one.trace.started for one in evidence)
    working = sum(attempt.worked and trace.started >= since for trace, attempt in tries)
    is_rare = len(evidence) < FAILS_OFTEN * len(tries) and cures < 2 * corpus.min_runs
    if claim.kind == "swap" and cause and working > max(1, DISSENT * len(evidence)):
        claim = claim._replace(kind="fallback")
    # A cure that few runs agree on, for a form that mostly works, may be luck.
    is_offer = claim.kind in ("first", "fallback") and (is_rare or cures < corpus.min_runs)
    is_local = cause == "command not found" and len(claim.subject) == len(claim.remedy) == 1
    replaces = claim.kind in ("swap", "option")
    yield Lesson(
        claim,
        _text(claim, cause),
        evidence,
        cost_of(evidence),
        is_offer=is_offer,
        is_local=is_local,
        advises=((claim.folder, claim.remedy),) if replaces else (),
        warns_of=(claim.subject,) if replaces else (),
    )


def _uncured(corpus: Corpus, known: list[LessonClaim]) -> Iterator[Lesson]:
    """An option, a field or a subcommand that a program names in its error, and that has never worked."""
    seen: dict[LessonClaim, list[Use]] = defaultdict(list)
    for trace in corpus.unfailed:
        for attempt in (one.command for one in trace.failures if one.command.has_failed and one.command.never_began):
            for subject in _rejected_forms(attempt, corpus):
                seen[LessonClaim("rejected", "", subject)].append((trace, attempt))
    for claim, uses in seen.items():
        fresh = (use for use in uses if not any(is_warned_of(other, use[1]) for other in known))
        if corpus.is_enough(evidence := occurrences_of(fresh)):
            text, is_local = _text(claim, uses[0][1].cause), is_a_utility(uses[0][1].invocation)
            yield Lesson(claim, text, evidence, cost_of(evidence), is_local=is_local, warns_of=(claim.subject,))


def _rejected_forms(attempt: TracedCommand, corpus: Corpus) -> Iterator[Words]:
    invocation = attempt.invocation
    stem = attempt.words[:1] if is_a_utility(invocation) else stem_of(attempt)
    if not corpus.values.is_public(stem, attempt.folder):
        return
    lacks_the_task = stem[-1] in attempt.named and attempt.cause in ("unknown subcommand", "no such script")
    is_a_tool = is_known(invocation.program) and not is_the_projects_own(invocation)
    if is_a_tool and attempt.cause == "unknown subcommand" and invocation.task in attempt.named:
        yield attempt.head  # with no word after it, since none is a subcommand of what does not exist
    elif len(stem) > 1 and lacks_the_task and not attempt.folder and corpus.values.is_a_public_task(stem[-1], ""):
        yield stem
    for word in attempt.named if attempt.cause == "unknown option" else ():
        if word.startswith("-") and "=" not in word and corpus.values.is_public((*stem, word), attempt.folder):
            yield *stem, word
    for option, *value in by_option(split_options(invocation.arguments))[0]:
        # One of a list of names that a well-known tool defines is nobody's secret.
        pieces = value[0].split(",") if is_a_tool and value and "," in value[0] else ()
        yield from ((*stem, option, piece) for piece in pieces if piece in attempt.named and FIELD.fullmatch(piece))


def _merged(lessons: list[Lesson]) -> Iterator[Lesson]:
    """One line for the commands that all need one prefix, or all fail behind one."""
    groups: dict[object, list[Lesson]] = defaultdict(list)
    for lesson in sorted(lessons, key=lambda one: (-len(one.evidence), one.text)):
        prefixes = _prefixes(lesson.claim)
        groups[(lesson.claim.folder, *prefixes) if any(prefixes) and not lesson.is_offer else lesson.claim].append(
            lesson
        )
    for group in (group[:MAX_MERGED] for group in groups.values()):
        first = group[0]
        if len(group) == 1:
            yield first
            continue
        dropped, added = _prefixes(first.claim)
        wrong = tuple(dict.fromkeys(one.claim.subject for one in group))
        right = tuple(dict.fromkeys(one.claim.remedy for one in group))
        fail = "can fail" if any(one.claim.kind == "fallback" for one in group) else "fail"
        where = f"outside {code(added)}" if added else f"behind the {code(dropped)} prefix"
        text = f"- {listing(map(code, wrong))} {fail} {where}; use {listing(map(code, right), 'or')}."
        evidence = independent(one for lesson in group for one in lesson.evidence)
        advises = tuple((first.claim.folder, line) for line in right)
        yield replace(first, text=text, evidence=evidence, score=cost_of(evidence), warns_of=wrong, advises=advises)


def _prefixes(claim: LessonClaim) -> tuple[Words, Words]:
    """The prefix that a cure takes away, and the launcher that it puts in front."""
    if claim.kind not in ("swap", "fallback"):
        return (), ()
    wrong, right = claim.subject, claim.remedy
    launcher = invocation_of(right).launcher[:2]
    is_new = launcher and launcher[0] != wrong[0] and program_of(launcher[0]) not in INTERPRETERS
    return wrong[: -len(right)] if wrong[-len(right) :] == right else (), launcher if is_new else ()


def _first_tries(claim: LessonClaim, corpus: Corpus) -> list[Use]:
    """Each run's first use of the form that is warned of, among those whose end is known."""
    tries: dict[str, Use] = {}
    for trace, attempt in corpus.attempts_at(_stem(claim)):
        if trace.origin not in tries and (attempt.worked or attempt.has_failed) and is_warned_of(claim, attempt):
            tries[trace.origin] = trace, attempt
    return list(tries.values())


def _masked(claim: LessonClaim, corpus: Corpus) -> LessonClaim:
    subject = corpus.values.masked(claim.subject, claim.folder)
    remedy = claim.remedy if claim.kind == "folder" else corpus.values.masked(claim.remedy, claim.remedy_folder)
    return claim._replace(subject=subject, remedy=remedy)


def _can_be_told(claim: LessonClaim, failed: TracedCommand, corpus: Corpus) -> bool:
    if claim.subject == claim.remedy and claim.kind != "folder":
        return False  # only a value that may not be shown made the difference
    task = failed.invocation.task
    is_missing = failed.cause == "no such script" and task in claim.subject
    return not is_missing or corpus.values.is_a_public_task(task, failed.folder)


def _however_spelled(words: Words) -> Words:
    """A trap is the same one with or without an interpreter: `pytest`, `python -m pytest`, `python3 -m pytest`."""
    words = tuple(word.partition("<")[0] or word for word in words)  # a variable counts, whatever its value
    spelled = split_options(canonical(words))
    kept = (word for word in spelled[:-1] if word != "-m" and not re.fullmatch(r"python[\d.]*", word))
    return (*kept, *spelled[-1:])


def _stem(claim: LessonClaim) -> Words:
    """What the failing form opens with. Options may come anywhere after it."""
    if claim.kind == "rejected":
        return claim.subject[:1] + tuple(takewhile(lambda word: not word.startswith("-"), claim.subject[1:]))
    if claim.kind != "option":
        return claim.subject
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(claim.subject, claim.remedy, strict=False))
    return tuple(word for word, _ in shared)


def _pieces(words: Words) -> set[str]:
    return {piece for word in split_options(words) for piece in word.split(",") if "<" not in piece}


def _text(claim: LessonClaim, cause: str) -> str:
    subject, remedy = code(claim.subject), code(claim.remedy)
    fails = f"fails ({cause})" if cause else "fails"
    if claim.kind == "first":
        where = "" if claim.elsewhere is None else f" in {_place(claim.elsewhere)}"
        return f"- If {subject} {fails}, run {remedy}{where} and try again."
    if claim.kind == "fallback":
        return f"- If {subject} {fails}, use {remedy}."
    if claim.kind == "folder":
        return f"- Run {subject} in {_place(claim.remedy[0])}; in {_place(claim.folder)} it {fails}."
    if claim.kind == "single":
        return f"- {subject} takes a single name; given several, it fails."
    if claim.kind == "rejected":
        is_a_field = len(claim.subject) > 2 and claim.subject[-2].startswith("-") and claim.subject[-1][0] != "-"
        return f"- {subject} fails: the option does not take that name." if is_a_field else f"- {subject} {fails}."
    if claim.subject[-len(claim.remedy) :] == claim.remedy:
        prefix = code(claim.subject[: -len(claim.remedy)])
        return f"- {subject} {fails}; run {remedy} directly, without the {prefix} prefix."
    if claim.subject[:-1] == claim.remedy:
        return f"- {subject} {fails}; leave the option out."
    is_plain = " ".join(("", *claim.subject, "")) in " ".join(("", *claim.remedy, ""))
    return f"- {'Plain ' if is_plain else ''}{subject} {fails}; use {remedy}."


def _place(folder: str) -> str:
    return code(folder + "/") if folder else "the root"
