"""Reads the runs, and drafts the lessons that they state outright. Both writers start from this."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Run
from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.lessons.learn import doubt, learn
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Recurrence
from agentlint.regenerate.lessons.wishes import remembered_rules, repeated_wishes
from agentlint.regenerate.tracing import traced
from agentlint.regenerate.verify.case import Doubt
from agentlint.regenerate.verify.verifier import Verifier
from agentlint.regenerate.writing.wording import for_its_shells

LeftOut = tuple[Lesson, str]  # with the reason


class Study(NamedTuple):
    corpus: Corpus
    verifier: Verifier
    lessons: list[Lesson]  # verified, and some of them only to be offered
    left_out: list[LeftOut]
    recurrences: tuple[Recurrence, ...]
    load: Callable[[str], Run]


def study(
    repository: Repository,
    runs: Iterable[Run],
    load: Callable[[str], Run] | None,
    min_runs: int,
    since: str = "",
    workers: int = 0,
) -> Study:
    """`load` gives a run again by its id. Without it, all of them stay in memory."""
    if load is None:
        held = {run.id: run for run in runs}
        runs, load = held.values(), held.__getitem__
    read = list(traced((run for run in runs if run.started >= since), repository, workers))
    shells = {one.trace.id: one.shells for one in read}
    corpus = Corpus([one.trace for one in read], Checkout(repository), min_runs)
    verifier = Verifier(corpus, load)
    learned = learn(corpus)
    said = [(lesson, doubt(lesson, corpus)) for lesson in (*repeated_wishes(corpus), *remembered_rules(corpus))]
    found = Study(corpus, verifier, [], [], learned.recurrences, load)
    for lesson, reason in (*((one, "") for one in learned.lessons), *learned.left_out, *said):
        its_doubt = verifier.verify(lesson).doubt
        if its_doubt and its_doubt.outcome != "offer":
            found.left_out.append(refusal_of(lesson, its_doubt))
        elif reason:
            found.left_out.append((lesson, reason))
        else:
            verified = replace(lesson, is_offer=True, caution=its_doubt.reason) if its_doubt else lesson
            found.lessons.append(for_its_shells(verified, shells))
    return found


def is_fit_to_show(lesson: Lesson, verifier: Verifier) -> bool:
    its_doubt = verifier.verify(lesson).doubt
    return its_doubt is None or its_doubt.outcome != "withhold"


def refusal_of(lesson: Lesson, its_doubt: Doubt, name: str = "A line") -> LeftOut:
    """A report is read by agents too, so it repeats no secret and no planted instruction."""
    if its_doubt.outcome == "withhold":
        lesson = replace(lesson, claim=LessonClaim(lesson.claim.kind, "", ("withheld",)), text=f"- {name}, not shown.")
    return lesson, its_doubt.reason
