"""Habits: the commands that a project's runs keep using, and which of them belong to the project."""

from typing import NamedTuple

from agentlint.regenerate.evidence.checkout import join
from agentlint.regenerate.evidence.safety import is_advisable
from agentlint.regenerate.evidence.trace import TracedCommand
from agentlint.regenerate.lessons.lesson import Corpus, Occurrence, Use
from agentlint.regenerate.lessons.purposes import described_purpose
from agentlint.regenerate.lessons.spelling import (
    Family,
    Spelling,
    by_popularity,
    family_of,
    job_of,
    occurrences_of,
    purpose_of,
    spell,
    stem_of,
    subcommand_of,
    usual_head,
)
from agentlint.runs.commands.effects import TAKES_PATHS
from agentlint.runs.commands.programs import (
    CHECKS,
    LOOKING,
    invocation_of,
    is_known,
    is_the_projects_own,
    without_variables,
)

IN_ORDER = ("format", "fix", "lint", "types", "check", "test")
EVERYDAY = frozenset({*IN_ORDER, "install"})
TOKENS_TO_FIND_A_COMMAND = 400
ALSO_SHARE = 0.15  # of the runs that use the main command, for another to be named beside it
DESCRIBED_SHARE = 0.1  # of all runs
ASKS_FOR_HELP = frozenset({"--help", "-h", "--version"})
USUAL_TASKS = frozenset("add doc env get list metadata mod search show tree update version view".split())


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


Rival = tuple[Habit, Spelling]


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


def spelled_habits(corpus: Corpus) -> list[Rival]:
    """The project's own habits, each as it is usually written."""
    usual = (habit for habit in corpus.once(habits_in) if len(habit.evidence) >= corpus.min_runs)
    return [(habit, spell(habit.uses, corpus)) for habit in usual if _is_the_projects(habit, corpus)]


def can_advise(spelling: Spelling, corpus: Corpus) -> bool:
    """Whether a command may share a line with others, which would all be dropped with it."""
    is_fit = is_advisable(spelling.line) and corpus.values.is_public(spelling.line, spelling.folder)
    is_fit = is_fit and "<" not in invocation_of(without_variables(spelling.line)).program
    return is_fit and not corpus.checkout.objection(spelling.line, spelling.folder)


def _found_fault(attempt: TracedCommand) -> bool:
    return attempt.result == "failed" and not attempt.never_began and attempt.invocation.purpose in CHECKS


def _is_the_projects(habit: Habit, corpus: Corpus) -> bool:
    """Whether a command belongs to work on this project, as `curl` and `git` do not."""
    invocation = habit.first.invocation
    if is_a_wrapper(habit):
        return False
    if habit.purpose or habit.is_own:
        return True
    if is_particular(habit, corpus) or is_described(habit, corpus):
        return True
    if is_known(invocation.program):
        return invocation.task == "up" or (invocation.task == "run" and invocation.program not in ("gh", "docker"))
    return invocation.program not in TAKES_PATHS and bool(invocation.launcher)  # the project's environment provides it


def is_particular(habit: Habit, corpus: Corpus) -> bool:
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


def is_described(habit: Habit, corpus: Corpus) -> bool:
    """Whether agents agree on what a subcommand is for, and the project's own files name it."""
    stem = without_variables(stem_of(habit.first))
    is_a_subcommand = len(stem) > 1 and stem[0] not in ("git", "gh", "docker") and stem[-1] not in USUAL_TASKS
    is_regular = len(habit.evidence) >= max(2 * corpus.min_runs, DESCRIBED_SHARE * corpus.runs)
    is_agreed = is_a_subcommand and is_regular and described_purpose(habit.uses, corpus)
    return bool(is_agreed) and corpus.checkout.shows(stem[0]) and corpus.checkout.shows(stem[-1])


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
