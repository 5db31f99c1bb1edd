"""Failures that are not the run's doing: a program off the PATH, an unsteady network, errors that were there before."""

import re
from collections import Counter
from collections.abc import Iterator

from agentlint.regenerate.evidence.checkout import join
from agentlint.regenerate.evidence.safety import is_plain_path
from agentlint.regenerate.evidence.trace import Failure, TracedCommand
from agentlint.regenerate.evidence.values import PROGRAM
from agentlint.regenerate.lessons.habits import can_advise, spelled_habits
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, code, listing
from agentlint.regenerate.lessons.obstacles import Met, evidence_of, failures_in, grouped, program_not_found
from agentlint.regenerate.lessons.spelling import HALF, occurrences_of
from agentlint.regenerate.lessons.traps import cost_of
from agentlint.runs.commands.effects import HOME_FOLDER

MAX_FILES = 3
# Where installers put programs. A scratch folder, or a project's, could hold anything.
INSTALLED = re.compile(
    r"(?:/usr/local|/opt|/snap|/nix/var|/Library|/Applications|~)(?:/\.?[A-Za-z][\w@.-]{0,30}){0,4}/[a-z]{0,4}bin"
)

BROKE_OFF = re.compile(r"(?i)https?://.*\b(EOF|TLS handshake timeout|connection reset|i/o timeout|50[234])\b")
NAMES_A_FILE = re.compile(r"(?:\./)?([^\s:]+?\.\w{1,6})(?::\d|\(\d)")


def off_the_path(corpus: Corpus) -> Iterator[Lesson]:
    """A program that the shell keeps not finding, and where runs then found it."""
    for name, met in grouped(corpus.once(failures_in), program_not_found):
        found = {(_folder_of(name, one), trace.origin) for trace, _ in met for one in trace.attempts if one.worked}
        folders = Counter(folder for folder, _ in found if INSTALLED.fullmatch(folder))
        for folder, runs in folders.most_common(1):
            if runs >= min(2, corpus.min_runs) and corpus.is_enough(evidence := evidence_of(met)):
                text = f"- If the shell does not find {code(name)}, use {code(f'{folder}/{name}')}."
                claim = LessonClaim("missing", "", (name,))
                yield Lesson(claim, text, evidence, cost_of(evidence), is_local=True, warns_of=((name,),))


def _folder_of(name: str, attempt: TracedCommand) -> str:
    """From which the attempt started the program: by its path, or by putting that first on the PATH."""
    folder, _, program = attempt.words[0].rpartition("/")
    added = (word.removeprefix("PATH=").partition(":")[0] for word in attempt.variables if word.startswith("PATH="))
    return HOME_FOLDER.sub("~", folder or next(added, "")) if program == name else ""


def broken_off(corpus: Corpus) -> Iterator[Lesson]:
    """A program whose requests keep breaking off, and then go through."""

    def program(failure: Failure) -> str:
        name = failure.command.words[0]
        return name if BROKE_OFF.search(failure.text) and PROGRAM.fullmatch(name) else ""

    for name, met in grouped(corpus.once(failures_in), program):
        evidence = evidence_of(met)
        recovered = evidence_of(
            (trace, failure)
            for trace, failure in met
            if any(one.step > failure.command.step and one.words[0] == name and one.worked for one in trace.attempts)
        )
        if corpus.spans_tasks(recovered) and len(recovered) >= HALF * len(evidence):
            cause = Counter(found for _, failure in met for found in BROKE_OFF.findall(failure.text)).most_common(1)
            text = f"- Requests by {code(name)} break off now and then ({cause[0][0]}); retry before you change course."
            yield Lesson(LessonClaim("unsteady", "", (name,)), text, evidence, cost_of(evidence), is_local=True)


def backlog(corpus: Corpus) -> Iterator[Lesson]:
    """A check that reports errors in files which the runs had not touched, and that has not passed since."""
    for habit, spelling in corpus.once(spelled_habits):
        if habit.purpose not in ("types", "lint") or not can_advise(spelling, corpus):
            continue
        its = {id(attempt) for _, attempt in habit.uses}
        by_file: dict[str, list[Met]] = {}
        for trace, failure in (one for one in corpus.once(failures_in) if id(one[1].command) in its):
            path = join(failure.command.folder, found[1]) if (found := NAMES_A_FILE.match(failure.text)) else ""
            if path and all(edit.name != path or edit.step > failure.command.step for edit in trace.edits):
                by_file.setdefault(path, []).append((trace, failure))
        usual = [path for path, met in by_file.items() if corpus.spans_tasks(evidence_of(met)) and is_plain_path(path)]
        paths = tuple(filter(corpus.checkout.has, usual))[:MAX_FILES]
        evidence = evidence_of(one for path in paths for one in by_file[path])
        if paths and len(evidence) >= HALF * len(habit.evidence):
            text = (
                f"- {code(spelling.line)} reports errors that are there already, as in {listing(map(code, paths))}; "
                "heed those in the files that you changed."
            )
            claim = LessonClaim("backlog", spelling.folder, spelling.line)
            yield Lesson(claim, text, evidence, cost_of(evidence), paths=paths, warns_of=(spelling.line,))


def against_backlog(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    uses = corpus.attempts_at(claim.subject)
    return list(occurrences_of(use for use in uses if use[1].result == "passed" and use[1].line == claim.subject))
