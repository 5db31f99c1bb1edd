"""Habits: the commands that a project's runs keep using, and those that they use after an edit or before a commit."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from agentlint.regenerate.effects.vouching import Vouching
from agentlint.regenerate.evidence.checkout import join
from agentlint.regenerate.evidence.safety import is_advisable
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, Use, code, listing
from agentlint.regenerate.lessons.purposes import described_purpose
from agentlint.regenerate.lessons.spelling import (
    HALF,
    NAMES_A_PACKAGE,
    Family,
    Spelling,
    by_popularity,
    family_of,
    job_of,
    label_root,
    occurrences_of,
    purpose_of,
    spell,
    split_options,
    stem_of,
    subcommand_of,
    usual_head,
)
from agentlint.runs.commands.effects import TAKES_PATHS, git_words
from agentlint.runs.commands.programs import (
    CHECKS,
    INTERPRETERS,
    LOOKING,
    Words,
    invocation_of,
    is_known,
    is_the_projects_own,
    program_of,
    starts_the_product,
    without_variables,
)

TITLES = {
    "install": "Set up",
    "build": "Build",
    "test": "Test",
    "lint": "Lint",
    "fix": "Fix lint findings",
    "format": "Format",
    "types": "Type-check",
    "check": "Check",
    "generate": "Generate",
    "migrate": "Migrate",
    "": "Also in regular use",
}
IN_ORDER = ("format", "fix", "lint", "types", "check", "test")
EVERYDAY = frozenset({*IN_ORDER, "install"})
TOKENS_TO_FIND_A_COMMAND = 400
RIVAL_SHARE = 0.4
ALSO_SHARE = 0.15  # of the runs that use the main command, for another to be named beside it
MAX_PER_LINE = 4
MAX_DESCRIBED = 4
DESCRIBED_SHARE = 0.1  # of all runs
ASKS_FOR_HELP = frozenset({"--help", "-h", "--version"})
USUAL_TASKS = frozenset("add doc env get list metadata mod search show tree update version view".split())
BEFORE_COMMITS = 0.6
HANDS_IN = {
    ("git", "commit"): "Commit",
    ("gh", "pr", "create"): "Open pull requests",
    ("gh", "pr", "merge"): "Merge pull requests",
}
# What says how the work is handed in. Any other option of theirs belongs to the one change, or skips a check.
MANNERS = re.compile(
    r"-[sS]|--signoff|--gpg-sign|--draft|--auto|--squash|--merge|--rebase|--delete-branch|--base=(?!main$|master$).+"
)


class Habit(NamedTuple):
    """One job that runs did with one command, however they spelled it."""

    first: TracedCommand  # in the usual spelling
    purpose: str
    uses: list[Use]
    evidence: tuple[Occurrence, ...]

    @property
    def job(self) -> Family:
        return family_of(self.first)

    @property
    def is_own(self) -> bool:
        invocation = self.first.invocation
        # Without `run`, a word after `mise` may be one of its own subcommands.
        is_built_in = invocation.program == "mise" and "run" not in invocation.name and not self.purpose
        return is_the_projects_own(invocation) and not is_built_in

    @property
    def is_variant(self) -> bool:
        """As `test:e2e` is: a job of its own, and no rival to the plain task."""
        return self.is_own and any(mark in self.first.invocation.task for mark in ":-")


def habits_in(corpus: Corpus) -> list[Habit]:
    """Every command that worked in more than one run, or in one if that is enough. Those in the most runs are first."""
    uses = ((trace, one) for trace in corpus.unfailed for one in trace.attempts if one.worked or _found_fault(one))
    kept = (
        (trace, one) for trace, one in uses if not trace.wrote_script_of(one) and ASKS_FOR_HELP.isdisjoint(one.words)
    )
    groups = by_popularity(kept, lambda attempt: (job_of(attempt, corpus.checkout), purpose_of(attempt)))
    return [
        Habit(usual_head(seen, corpus)[1][0][1], purpose, seen, evidence)
        for (_, purpose), seen in groups
        if len(evidence := occurrences_of(seen)) >= min(2, corpus.min_runs) and any(one.worked for _, one in seen)
    ]


def spelled_habits(corpus: Corpus) -> list[tuple[Habit, Spelling]]:
    """The project's own habits, each as it is usually written."""
    usual = (habit for habit in corpus.once(habits_in) if len(habit.evidence) >= corpus.min_runs)
    return [(habit, spell(habit.uses, corpus)) for habit in usual if _is_the_projects(habit, corpus)]


def can_advise(spelling: Spelling, corpus: Corpus) -> bool:
    """Whether a command may share a line with others, which would all be dropped with it."""
    is_fit = is_advisable(spelling.line) and corpus.values.is_public(spelling.line, spelling.folder)
    is_fit = is_fit and "<" not in invocation_of(without_variables(spelling.line)).program
    return is_fit and not corpus.checkout.objection(spelling.line, spelling.folder)


def working_commands(corpus: Corpus) -> Iterator[Lesson]:
    """One line for each job in each folder, such as testing, with the commands that enough runs did it with."""
    jobs: dict[tuple[str, str], list[tuple[Habit, Spelling]]] = defaultdict(list)
    for habit, spelling in corpus.once(spelled_habits):
        if habit.purpose in TITLES and _tells_something(habit, spelling, corpus):
            jobs[habit.purpose, spelling.folder].append((habit, spelling))
    for purpose in TITLES:
        in_the_root = [habit for habit, spelling in jobs.get((purpose, ""), ()) if can_advise(spelling, corpus)]
        for folder, rivals in ((folder, rivals) for (its, folder), rivals in jobs.items() if its == purpose):
            possible = [one for one in rivals if can_advise(one[1], corpus)]
            yield from (
                _unvouched(one, corpus)
                for one in rivals
                if one not in possible and (purpose or _is_particular(one[0], corpus) or _is_described(one[0], corpus))
            )
            # One command that waits for a yes would hold the others on its line back.
            vouched = [one for one in possible if _is_clear(one[1], corpus)]
            described = (
                [] if purpose else [(one, said) for one in possible if (said := described_purpose(one[0].uses, corpus))]
            )
            yield from (_line([one], corpus, said) for one, said in described[:MAX_DESCRIBED])
            possible, vouched = (
                [one for one in some if one not in [told for told, _ in described]] for some in (possible, vouched)
            )
            chosen = _worth_naming(vouched or possible) if possible else []
            if chosen and not (folder and any(_stands_for(habit, *chosen[0]) for habit in in_the_root)):
                yield _line(chosen, corpus)
                yield from _label_lesson(*chosen[0], corpus)


def against_command(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the command never got going."""
    head = claim.remedy
    while head and head[-1].startswith("<"):
        head = head[:-1]
    uses = [use for use in corpus.attempts_at(head) if use[1].folder == claim.folder and not _has_a_bad_option(use[1])]
    ran = {trace.origin for trace, attempt in uses if attempt.worked or attempt.result == "failed"}
    return list(occurrences_of(use for use in uses if use[1].result == "broken" and use[0].origin not in ran))


def before_commits(corpus: Corpus) -> Iterator[Lesson]:
    """The checks that most runs made between their edits and a commit."""
    usable = [one for one in corpus.once(spelled_habits) if one[0].purpose in IN_ORDER and can_advise(one[1], corpus)]
    commits = {trace.id: (trace, steps) for trace in corpus.unfailed if (steps := _commits_of_edits(trace))}
    committing = len({trace.origin for trace, _ in commits.values()})
    by_purpose: dict[str, list[tuple[Spelling, list[Use]]]] = defaultdict(list)
    for habit, spelling in usable:
        ahead = [use for use in habit.uses if use[0].id in commits and _comes_before(use, commits[use[0].id][1])]
        if not spelling.folder:
            by_purpose[habit.purpose].append((spelling, [use for use in ahead if _is_whole(use[1], spelling)]))
    checks = []
    for choices in (by_purpose[purpose] for purpose in IN_ORDER):
        if not (whole := [one for one in choices if not any("<" in word for word in one[0].line)]):
            continue
        spelling, ahead = max(whole, key=lambda one: len(occurrences_of(one[1])))
        doing = len(occurrences_of(use for _, uses in choices for use in uses))
        if doing >= BEFORE_COMMITS * committing and len(occurrences_of(ahead)) >= HALF * doing:
            checks.append((spelling, ahead))
    runs = set.intersection(*({trace.origin for trace, _ in ahead} for _, ahead in checks)) if checks else set()
    if len(checks) > 1 and len(runs) >= corpus.min_runs:
        evidence = occurrences_of(use for use in checks[0][1] if use[0].origin in runs)
        text = f"- Before committing, run {listing(code(spelling.line) for spelling, _ in checks)}."
        claim = LessonClaim("routine", "", ("commit",), tuple(f"\t{' '.join(one.line)}" for one, _ in checks))
        yield Lesson(claim, text, evidence, TOKENS_TO_FIND_A_COMMAND * len(evidence))


def manners(corpus: Corpus) -> Iterator[Lesson]:
    """The options that nearly all runs give when they commit or open a pull request."""
    for stem, deed in HANDS_IN.items():
        uses = [use for use in corpus.attempts_at(stem) if use[1].worked and use[0].status != "failure"]
        given: dict[str, list[Use]] = defaultdict(list)
        for use in uses:
            for option in filter(MANNERS.fullmatch, (*use[1].words, *map("=".join, pairwise(use[1].words)))):
                given[option].append(use)
        enough = max(BEFORE_COMMITS * len(occurrences_of(uses)), 2 * corpus.min_runs)
        if usual := sorted(option for option, seen in given.items() if len(occurrences_of(seen)) >= enough):
            line, evidence = (*stem, *split_options(tuple(usual))), occurrences_of(given[usual[0]])
            score = TOKENS_TO_FIND_A_COMMAND * len(evidence) // 2
            claim = LessonClaim("manner", "", stem, line)
            yield Lesson(claim, f"- {deed} with {code(line)}.", evidence, score, advises=(("", line),))


def on_edited_files(corpus: Corpus) -> Iterator[Lesson]:
    """A command that runs keep giving the file that they have just edited, as `ruby -c` is."""
    seen: dict[tuple[Words, str], list[Use]] = defaultdict(list)
    for trace in corpus.unfailed:
        edited = {edit.name: edit.step for edit in reversed((*trace.edits, *trace.additions))}
        for attempt in (one for one in trace.attempts if one.worked and not purpose_of(one) and len(one.words) > 2):
            *opening, operand = attempt.words
            is_fresh = edited.get(join(attempt.folder, operand), attempt.step) < attempt.step
            is_a_check = opening[-1].startswith("-") or opening[-2:-1] == ["-m"]
            program = program_of(opening[0])
            is_its_language = program in INTERPRETERS or operand.endswith(f".{program}")
            if is_fresh and is_a_check and is_its_language:
                seen[(*opening, "<path>"), posixpath.splitext(operand)[1]].append((trace, attempt))
    for (line, ending), uses in seen.items():
        if ending[1:].isalnum() and corpus.spans_tasks(evidence := occurrences_of(uses)):
            text = f"- After editing a {ending} file, check it with {code(line)}."
            claim = LessonClaim("on-edit", "", (ending,), line)
            yield Lesson(claim, text, evidence, TOKENS_TO_FIND_A_COMMAND * len(evidence) // 2)


def _vouching(corpus: Corpus) -> Vouching:
    return Vouching(corpus.checkout)


def _is_clear(spelling: Spelling, corpus: Corpus) -> bool:
    """Whether all that it runs is known to be safe, and no option of it had to be cut short, as `-extra` is."""
    words = without_variables(tuple("*" if "<" in word else word for word in spelling.line))
    is_whole = not any(re.fullmatch("-[a-z]<value>", word) for word in spelling.line)
    return is_whole and not corpus.once(_vouching).gap_in(words, spelling.folder)


def _stands_for(in_the_root: Habit, habit: Habit, spelling: Spelling) -> bool:
    """What works in the root is not said again for each package, unless the package is where most runs do it."""
    is_same_tool = in_the_root.first.invocation.program == habit.first.invocation.program
    is_as_usual = len(in_the_root.evidence) >= len(habit.evidence)
    return is_same_tool and (is_as_usual or in_the_root.first.line[: len(spelling.line)] == spelling.line)


def _unvouched(rival: tuple[Habit, Spelling], corpus: Corpus) -> Lesson:
    """A line that the checkout will turn down, so that the report says why.

    A tool that many runs used, and that the checkout does not name, is at least installed on the user's machine.
    """
    habit, spelling = rival
    lesson = _line([rival], corpus, "" if habit.purpose else described_purpose(habit.uses, corpus))
    invocation = habit.first.invocation
    is_installed = not (is_known(invocation.program) or invocation.launcher or invocation.script)
    if is_installed and len(habit.evidence) >= 2 * corpus.min_runs and corpus.spans_tasks(habit.evidence):
        claim = lesson.claim._replace(kind="tool")
        return replace(lesson, claim=claim, is_local=True, advises=((spelling.folder, spelling.line),))
    return lesson


def _has_a_bad_option(attempt: TracedCommand) -> bool:
    return attempt.is_misused and any(word.startswith("-") for word in attempt.named)


def _found_fault(attempt: TracedCommand) -> bool:
    return attempt.result == "failed" and not attempt.never_began and attempt.invocation.purpose in CHECKS


def _is_the_projects(habit: Habit, corpus: Corpus) -> bool:
    """Whether a command belongs to work on this project, as `curl` and `git` do not."""
    invocation = habit.first.invocation
    if is_a_wrapper(habit):
        return False
    if habit.purpose or habit.is_own:
        return True
    if _is_particular(habit, corpus) or _is_described(habit, corpus):
        return True
    if is_known(invocation.program):
        return invocation.task == "up" or (invocation.task == "run" and invocation.program not in ("gh", "docker"))
    return invocation.program not in TAKES_PATHS and bool(invocation.launcher)  # the project's environment provides it


def _is_particular(habit: Habit, corpus: Corpus) -> bool:
    """Whether many runs use a program or a subcommand that we do not know, and the project's own files name it."""
    invocation = habit.first.invocation
    is_a_subcommand = (
        invocation.task and invocation.program not in ("git", "gh", "docker") and invocation.task not in USUAL_TASKS
    )
    is_a_program = not (is_known(invocation.program) or subcommand_of(habit.first) or invocation.program in TAKES_PATHS)
    is_regular = len(habit.evidence) >= max(2 * corpus.min_runs, ALSO_SHARE * corpus.runs)
    is_fit = (is_a_subcommand or (is_a_program and _acts_on_the_checkout(habit, corpus))) and is_advisable(
        invocation.name
    )
    name = invocation.task if is_a_subcommand and "-" in invocation.task else " ".join(invocation.name)  # an alias
    return bool(is_regular and is_fit) and corpus.checkout.shows(name)


def _is_described(habit: Habit, corpus: Corpus) -> bool:
    """Whether agents agree on what a subcommand is for, and the project's own files name it."""
    stem = without_variables(stem_of(habit.first))
    is_a_subcommand = len(stem) > 1 and stem[0] not in ("git", "gh", "docker") and stem[-1] not in USUAL_TASKS
    is_regular = len(habit.evidence) >= max(2 * corpus.min_runs, DESCRIBED_SHARE * corpus.runs)
    is_described = is_a_subcommand and is_regular and described_purpose(habit.uses, corpus)
    return bool(is_described) and corpus.checkout.shows(stem[0]) and corpus.checkout.shows(stem[-1])


def _acts_on_the_checkout(habit: Habit, corpus: Corpus) -> bool:
    """Whether most runs give it the same file, as they give a compiler its main one."""
    arguments = spell(habit.uses, corpus).arguments
    return any(join(habit.first.folder, word) in corpus.checkout.repository.files for word in arguments)


def is_a_wrapper(habit: Habit) -> bool:
    """Whether it is one user's wrapper around the real command."""
    invocation = habit.first.invocation
    return not (is_known(invocation.program) or habit.is_own) and any(map(_is_a_tool, invocation.arguments[:2]))


def _is_a_tool(word: str) -> bool:
    return is_known(word) and word not in LOOKING


def _tells_something(habit: Habit, spelling: Spelling, corpus: Corpus) -> bool:
    """Adding a package is one task's business, and `go run <path>` is every project's."""
    if any("<" in word for word in spelling.arguments[: len(subcommand_of(habit.first))]) and habit.purpose:
        return False  # without its subcommand it cannot be run
    if habit.purpose == "install":
        return all(
            corpus.checkout.has(word) for word in spelling.arguments if word[0] != "-" and word not in habit.job[1]
        )
    is_whole = not spelling.arguments and (_is_particular(habit, corpus) or described_purpose(habit.uses, corpus))
    is_named = habit.purpose or habit.is_own or is_whole
    return bool(is_named) or any("<" not in word and word != "--" for word in spelling.arguments)


def _worth_naming(rivals: list[tuple[Habit, Spelling]]) -> list[tuple[Habit, Spelling]]:
    """The main way to do a job, which is the project's own task if runs use it, and then the others that matter."""
    # A task that covers the whole workspace says all that its packages' do.
    whole = {habit.first.invocation.task for habit, spelling in rivals if NAMES_A_PACKAGE.isdisjoint(spelling.head)}
    rivals = [one for one in rivals if NAMES_A_PACKAGE.isdisjoint(one[1].head) or one[0].job[1][-1] not in whole]
    most = len(rivals[0][0].evidence)
    usual = [one for one in rivals if len(one[0].evidence) >= RIVAL_SHARE * most and not one[0].is_variant]
    main = next((one for one in usual if one[0].is_own), usual[0] if usual else rivals[0])
    others = [
        (habit, spelling)
        for habit, spelling in rivals
        if habit is not main[0]
        and len(habit.evidence) >= (ALSO_SHARE if habit.is_own or not habit.purpose else RIVAL_SHARE) * most
        and (habit.is_own or not main[0].is_own or not habit.purpose or _is_used_beside(habit, spelling, main[0]))
    ]
    return [main, *others][:MAX_PER_LINE]


def _is_used_beside(tool: Habit, spelling: Spelling, task: Habit) -> bool:
    """Whether a bare tool adds to the project's task: it runs a part, or many runs use it in the task's place."""
    both = {one.trace.origin for one in tool.evidence} & {one.trace.origin for one in task.evidence}
    takes_a_part = any("<" in word for word in spelling.line + spelling.narrowed)
    return (takes_a_part and tool.purpose == "test") or len(both) < MOST * len(tool.evidence)


def _line(chosen: list[tuple[Habit, Spelling]], corpus: Corpus, title: str = "") -> Lesson:
    (habit, spelling), *others = chosen
    whole = [spelling.line]
    parts: list[Words] = []
    for at, (other, its) in enumerate(chosen):
        narrowed = its.head + its.narrowed if its.narrowed and is_advisable(its.narrowed) else ()
        is_a_part = (
            habit.purpose == "test" and not other.is_variant and any("<" in word for word in its.line + narrowed)
        )
        if is_a_part and (at or narrowed):
            parts.insert(0 if at and not other.is_own else len(parts), narrowed or its.line)
        elif at:
            whole.append(its.line)
    starts = not habit.purpose and all(starts_the_product(other.first.invocation) for other, _ in chosen)
    text = f"{title or ('Start' if starts else TITLES[habit.purpose])}: {', '.join(map(code, whole))}"
    if spelling.folder != corpus.checkout.package_of(spelling.folder):
        text += f" in {code(spelling.folder + '/')}"
    if parts := [part for part in parts if part not in whole]:
        text += f"; a part with {code(parts[0])}"
    named = {(one.trace.origin): one for other, _ in reversed(chosen) for one in other.evidence}
    evidence = tuple(named.values()) if others else habit.evidence
    claim = LessonClaim("command", spelling.folder, corpus.values.masked(habit.job[1], spelling.folder), spelling.line)
    advises = tuple((spelling.folder, line) for line in (*whole[1:], *parts[:1]))
    score = TOKENS_TO_FIND_A_COMMAND * len(evidence) // (1 if habit.purpose else 2)
    # A few runs do not show that a command with no known purpose is worth a line.
    is_offer = (
        not (habit.purpose or title) and len(evidence) < 2 * corpus.min_runs and len(evidence) < HALF * corpus.runs
    )
    return Lesson(claim, f"- {text}", evidence, score, is_offer=is_offer, advises=advises)


def _label_lesson(habit: Habit, spelling: Spelling, corpus: Corpus) -> Iterator[Lesson]:
    if "<label>" not in spelling.line + spelling.narrowed:
        return
    root, shown = label_root(habit.uses, corpus.checkout)
    if root and root != spelling.folder and corpus.is_enough(evidence := occurrences_of(shown)):
        example = f"{code(f'{root}/<folder>/<file>.py')} is {code('<folder>.<file>')}"
        text = f"- A test label is a dotted path from {code(root + '/')}, not from the root: {example}."
        claim = LessonClaim("label", spelling.folder, corpus.values.masked(habit.job[1], spelling.folder), (root,))
        yield Lesson(claim, text, evidence, TOKENS_TO_FIND_A_COMMAND * len(evidence) // 2)


def _commits_of_edits(trace: Trace) -> list[int]:
    """The steps at which a run committed, once it had edited something."""
    start = trace.edits[0].step if trace.edits else None
    commits = (one.step for one in trace.attempts if one.worked and git_words(one.words)[:1] == ("commit",))
    return [step for step in commits if start is not None and step > start]


def _comes_before(use: Use, commits: list[int]) -> bool:
    return use[0].edits[0].step < use[1].step <= commits[-1]


def _is_whole(attempt: TracedCommand, spelling: Spelling) -> bool:
    return all(word.startswith("-") or word in spelling.line for word in attempt.invocation.arguments)
