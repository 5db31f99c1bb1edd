"""Standing errors: those that runs keep meeting whatever they changed, with what got some of them past."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentlint.lint.repo.manifests import needed_by
from agentlint.regenerate.evidence.errors import code_in
from agentlint.regenerate.evidence.quotes import quote_from
from agentlint.regenerate.evidence.safety import is_harmless
from agentlint.regenerate.evidence.trace import Failure, Trace, TracedCommand
from agentlint.regenerate.lessons.cures import operands_of, prepares
from agentlint.regenerate.lessons.habits import can_advise, spelled_habits
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Use, code, listing
from agentlint.regenerate.lessons.obstacles import Met, evidence_of, failures_in, grouped, plain_stem
from agentlint.regenerate.lessons.spelling import (
    HALF,
    Spelling,
    by_popularity,
    occurrences_of,
    purpose_of,
    spell,
    stem_of,
)
from agentlint.regenerate.lessons.traps import cost_of, is_warned_of, traps
from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import Words, is_the_projects_own, sets_up_the_shell

MAX_LINES = 5
MAX_FOLDERS = 3
WINDOW = 15  # later commands among which a way out is looked for
OF_THE_WORK = 1 / 3  # of the runs that meet an error; if more mend it by editing, it is an ordinary mistake
OF_THE_SET_UP = (
    "timed out",
    "out of memory",
    "connection refused",
    "unknown host",
    "missing variable",
    "pending migrations",
)
OF_ONE_MACHINE = ("not permitted", "permission denied", "read-only file system")


class WayOut(NamedTuple):
    how: Literal["first", "instead", "edit"]
    commands: tuple[TracedCommand, ...] = ()


def standing_errors(corpus: Corpus) -> list[Lesson]:
    """A line for each error that the project's usual commands keep meeting. One with no cure is offered."""
    by_cure: dict[object, Lesson] = {}
    for lesson in _each_error(corpus):
        by_cure.setdefault(lesson.claim.remedy or lesson.claim, lesson)
    return list(by_cure.values())[:MAX_LINES]


def _each_error(corpus: Corpus) -> Iterator[Lesson]:
    usual = {habit.first.invocation.program for habit, _ in corpus.once(spelled_habits)}
    told = [lesson for lesson in corpus.once(traps) if not lesson.is_offer]

    def name(failure: Failure) -> str:
        command = failure.command
        is_usual = purpose_of(command) or (command.invocation.program in usual and command.invocation.task)
        is_open = is_usual and not command.is_misused and not _lacks_a_manifest(command, corpus)
        return _name_of(failure) if is_open and failure.speaker == "program" else ""

    cited: set[tuple[str, int]] = set()
    for its_name, met in grouped(corpus.once(failures_in), name):
        # One code stands for many matters.
        met = met if " " in its_name else grouped(met, lambda failure: failure.key)[0][1]
        known = sum(
            (trace.id, failure.command.step) in cited or any(_warns_of(one, failure.command) for one in told)
            for trace, failure in met
        )
        # What stops a command from starting has nothing to do with the task.
        is_enough = corpus.is_enough if all(one.command.never_began for _, one in met) else corpus.spans_tasks
        if known < HALF * len(met) and is_enough(evidence_of(met)) and (lesson := _lesson(its_name, met, corpus)):
            cited.update((trace.id, failure.command.step) for trace, failure in met)
            if not any(one.claim.kind == "first" and one.claim.remedy == lesson.claim.remedy for one in told):
                yield lesson


def outside_a_package(corpus: Corpus) -> Iterator[Lesson]:
    """A tool that runs keep starting in the root, though only folders further down have its manifest."""
    tried: dict[str, list[Use]] = defaultdict(list)
    for trace in corpus.traces:
        for one in trace.attempts:
            if not one.folder and purpose_of(one) and _lacks_a_manifest(one, corpus):
                tried[one.invocation.program].append((trace, one))
    for program, uses in tried.items():
        evidence = occurrences_of(use for use in uses if use[1].has_failed and use[1].never_began)
        inside = (use for use in corpus.attempts_at((program,)) if use[1].worked and use[1].folder)
        homes = by_popularity(inside, lambda one: _manifest_for(one, corpus))
        manifests = [path for path, seen in homes if path and len(occurrences_of(seen)) > 1][:MAX_FOLDERS]
        if manifests and corpus.is_enough(evidence):
            folders = tuple(path.rpartition("/")[0] for path in manifests)
            where = listing((code(f"{folder}/") for folder in folders), "or")
            where = f"from a folder that has one, such as {where}" if len(homes) > 1 else f"in {where}"
            manifest = manifests[0].rpartition("/")[2]
            text = f"- The root has no {code(manifest)}: run {code(program)} {where}."
            yield Lesson(LessonClaim("rootless", "", (manifest,), folders), text, evidence, cost_of(evidence))


def _lacks_a_manifest(command: TracedCommand, corpus: Corpus) -> bool:
    return bool(needed_by(command.invocation.program)) and not _manifest_for(command, corpus)


def _manifest_for(command: TracedCommand, corpus: Corpus) -> str:
    return corpus.checkout.nearest(needed_by(command.invocation.program), command.folder)


def _warns_of(trap: Lesson, command: TracedCommand) -> bool:
    forms = (trap.claim._replace(subject=form) for form in trap.warns_of or [trap.claim.subject])
    return trap.claim.kind != "first" and any(is_warned_of(form, command) for form in forms)


def _name_of(failure: Failure) -> str:
    """A quotation, a code, or our own words. An exception's class is too wide to tell one matter from another."""
    quote, name = quote_from(failure.text), code_in(failure.text)
    # What repeats an operand is about that operand.
    if quote.text and is_harmless(quote.text) and not any("/" in word for word in failure.named):
        return code(quote.text)
    if name and not name.endswith("Error") and is_harmless(name):
        return code(name)
    return f"({failure.command.cause})" if failure.command.cause in OF_THE_SET_UP else ""


def _lesson(name: str, met: list[Met], corpus: Corpus) -> Lesson | None:
    firsts = list({trace.origin: (trace, failure) for trace, failure in reversed(met)}.values())
    ways = [(trace, _way_out(trace, failure, name)) for trace, failure in firsts]
    mended = sum(way.how == "edit" or _names_an_edit(*one) for one, (_, way) in zip(firsts, ways, strict=True))
    stems = grouped(met, lambda failure: plain_stem(failure, corpus))
    names = quote_from(name.strip("`")).names
    if mended > OF_THE_WORK * len(firsts) or not stems or not all(map(corpus.checkout.shows, names)):
        return None
    stem, evidence = stems[0][0], evidence_of(met)
    fails = f"fails with {name}" if name[0] == "`" else f"fails {name}"
    (first, prepared), (other, switched) = _cure(ways, "first", met, corpus), _cure(ways, "instead", met, corpus)
    if first and prepared >= switched:
        cure, text = first, f"- If {code(stem)} {fails}, run {first.as_markdown()} first."
    elif other:
        cure, text = other, f"- If {code(stem)} {fails}, use {other.as_markdown()}."
    elif len(evidence) >= 2 * corpus.min_runs or any(failure.command.never_began for _, failure in met):
        cure, text = None, f"- {code(stem)} often {fails}, whatever was changed."
    else:
        return None
    is_shown = max(prepared, switched) >= (1 if len(evidence) >= 2 * corpus.min_runs and other else 2)
    # It is worth knowing that the sandbox is at fault, even with no way round it.
    is_local = any(words in met[0][1].text.lower() for words in OF_ONE_MACHINE)
    return Lesson(
        LessonClaim("error", "", (name.strip("`()"),), cure.line if cure else (), cure.folder if cure else None),
        text,
        evidence,
        cost_of(evidence),
        is_offer=not (is_shown or is_local),
        is_local=is_local,
        warns_of=(stem,),
    )


def _way_out(trace: Trace, failure: Failure, name: str) -> WayOut:
    """What a run did between an error and the next time that the same kind of command worked."""
    failed = failure.command
    later = [one for one in trace.attempts if one.step > failed.step and one.thread == failed.thread]
    later = [one for one in later if not git_words(one.words)]
    again = {id(one.command) for one in trace.failures if one.speaker == "program" and _name_of(one) == name}
    prepared: list[TracedCommand] = []
    for at, one in enumerate(later):
        is_alike = purpose_of(one) == purpose_of(failed) if purpose_of(failed) else _job(one) == _job(failed)
        if id(one) in again:
            prepared = []
        elif is_alike and one.worked and _builds_a_part(one, failed):
            prepared.append(one)
        elif is_alike and one.worked:
            is_unchanged = one.epoch == failed.epoch and at < WINDOW
            # Choosing a toolchain lasts, so it counts however much later it came.
            if kept := [step for step in prepared if is_unchanged or sets_up_the_shell(step.words)]:
                return WayOut("first", tuple(kept))
            if is_unchanged and _job(one) != _job(failed) and is_the_projects_own(one.invocation):
                return WayOut("instead", (one,))
            if one.words == failed.words and one.epoch != failed.epoch:
                return WayOut("edit")
        elif prepares(one) and purpose_of(one) not in ("format", "fix") and not trace.wrote_script_of(one):
            prepared.append(one._replace(variables=()) if sets_up_the_shell(one.words) else one)
    return WayOut("first")


def _cure(ways: list[tuple[Trace, WayOut]], how: str, met: list[Met], corpus: Corpus) -> tuple[Spelling | None, int]:
    """The way out that most runs took, and how many did. A command that meets the error itself is none."""
    failing = Counter(job for job, _ in {(_job(failure.command), trace.origin) for trace, failure in met})
    uses = ((trace, one) for trace, way in ways if way.how == how for one in way.commands)
    for job, seen in by_popularity(uses, _job):
        runs = len(occurrences_of(seen))
        habitual = (spelling for habit, spelling in corpus.once(spelled_habits) if _job(habit.first) == job)
        for spelling in (*habitual, spell(seen, corpus)) if failing[job] < HALF * runs else ():
            if can_advise(spelling, corpus) and not any("<" in word for word in spelling.line):
                return spelling, runs
    return None, 0


def _job(command: TracedCommand) -> Words:
    """A task is the same one whichever package it is run for."""
    invocation = command.invocation
    if sets_up_the_shell(command.words):
        return command.words
    if invocation.task and is_the_projects_own(invocation):
        return (invocation.task,)
    return stem_of(command) + _parts_built(command)


def _parts_built(command: TracedCommand) -> Words:
    is_a_build = purpose_of(command) == "build"
    return tuple(word for word in operands_of(command) if is_a_build and ("/" in word or "." in word))


def _builds_a_part(command: TracedCommand, failed: TracedCommand) -> bool:
    return stem_of(command) == stem_of(failed) and _parts_built(command) not in ((), _parts_built(failed))


def _names_an_edit(trace: Trace, failure: Failure) -> bool:
    names = (edit.name.rpartition("/")[2] for edit in trace.edits if edit.step < failure.command.step)
    # A test's runner names the file in which any error came up.
    return not failure.command.never_began and any(name in failure.text for name in names)
