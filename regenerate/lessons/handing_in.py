"""How finished work is handed in: its branch, its commits' subjects, and the steps of a release."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from agentlint.lint.repo.manifests import PACKAGE_MANIFESTS
from agentlint.regenerate.evidence.checkout import WORKFLOWS
from agentlint.regenerate.evidence.safety import is_plain_path
from agentlint.regenerate.lessons.habits import TOKENS_TO_FIND_A_COMMAND, Habit, can_advise, spelled_habits
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, Use, code, listing
from agentlint.regenerate.lessons.spelling import HALF, Spelling, occurrences_of
from agentlint.regenerate.lessons.upkeep import USUALLY, editors_by_path
from agentlint.runs.commands.effects import git_words

VERSION = re.compile(r"(v?)\d+\.\d+[\w.+-]*")
OF_VERSIONS = re.compile(r"(?i)version|bump|change|news|release")
KINDS = "feat|feature|fix|chore|docs|refactor|test|ci|perf|build|style"
KIND_OF_CHANGE = re.compile(f"(?:{KINDS})/")
TYPED = "typed"
STARTS_A_BRANCH = (("checkout", "-b"), ("switch", "-c"))


class Release(NamedTuple):
    evidence: tuple[Occurrence, ...]
    prefix: str  # of the tags
    files: list[str]
    commands: list[tuple[Habit, Spelling]]


def own_branches(corpus: Corpus) -> Iterator[Lesson]:
    """That most runs which commit first start a branch, and how they name it."""
    started = [use for opening in STARTS_A_BRANCH for use in _done(corpus, opening) if len(use[1].words) > 3]
    evidence, committing = occurrences_of(started), occurrences_of(_done(corpus, ("commit",)))
    if len(evidence) >= max(2 * corpus.min_runs, HALF * len(committing)) and corpus.spans_tasks(evidence):
        is_typed = sum(bool(KIND_OF_CHANGE.match(one.words[3])) for _, one in started) >= MOST * len(started)
        named = ", named for the kind of change, such as `fix/<topic>`" if is_typed else ""
        claim = LessonClaim("branch", "", ("branch",), (TYPED,) if is_typed else ())
        text = f"- Commit each change on a new branch{named}."
        yield Lesson(claim, text, evidence, TOKENS_TO_FIND_A_COMMAND * len(evidence) // 2)


def commit_subjects(corpus: Corpus) -> Iterator[Lesson]:
    """How nearly all runs open their commits' subjects, if the project's history bears it out."""
    openings: dict[str, list[Use]] = defaultdict(list)
    for use in _done(corpus, ("commit",)):
        messages = (message for option, message in pairwise(use[1].words) if option in ("-m", "-am", "-qm", "-sm"))
        if message := next(messages, ""):
            openings[_opening_of(message.partition("\n")[2] if message.startswith("$(") else message)].append(use)
    committing = occurrences_of(use for uses in openings.values() for use in uses)
    for opening, uses in openings.items():
        evidence = occurrences_of(uses)
        if opening and len(evidence) >= max(2 * corpus.min_runs, MOST * len(committing)):
            history = list(map(_opening_of, corpus.checkout.recent_subjects()))
            if history.count(opening) >= max(corpus.min_runs, HALF * len(history) if opening == TYPED else 0):
                how = "the kind of change, as in `fix: …`" if opening == TYPED else code(opening)
                claim = LessonClaim("subject", "", ("subject",), (opening,))
                yield Lesson(claim, f"- Start a commit's subject with {how}.", evidence, 50 * len(evidence))


def _opening_of(subject: str) -> str:
    if re.match(rf"(?:{KINDS})(?:\([^()]*\))?!?: ", subject):
        return TYPED
    return found[0] if (found := re.match(r"[A-Z]{2,15}:(?= )", subject)) else ""


def release_in(corpus: Corpus) -> Release | None:
    """What the runs that tagged a version did beforehand."""
    tagged = [(use, version) for use in _done(corpus, ("tag",)) if (version := _version_tagged(use))]
    evidence = occurrences_of(use for use, _ in tagged)
    if not corpus.spans_tasks(evidence):
        return None
    last_tag = {trace.origin: attempt.step for (trace, attempt), _ in tagged}

    def is_a_step(seen: tuple[Occurrence, ...]) -> bool:
        return sum(one.step <= last_tag.get(one.trace.origin, -1) for one in seen) >= USUALLY * len(evidence)

    commands = [
        (habit, spelling)
        for habit, spelling in corpus.once(spelled_habits)
        if habit.is_own and OF_VERSIONS.search(" ".join(spelling.head)) and is_a_step(habit.evidence)
        if can_advise(spelling, corpus)
    ]
    files = [
        path
        for path, seen in sorted(corpus.once(editors_by_path).items())
        if (name := path.rpartition("/")[2]) and is_a_step(seen)
        if OF_VERSIONS.search(name) or (name in PACKAGE_MANIFESTS and not commands)
    ]
    return Release(evidence, tagged[-1][1][1], files, commands)


def releases(corpus: Corpus) -> Iterator[Lesson]:
    """A skill that stops short of pushing, which no mined line may advise."""
    if not (release := corpus.once(release_in)):
        return
    spellings = [spelling for _, spelling in release.commands]
    steps = [f"Run {spelling.as_markdown().replace('<name>', '<version>')}." for spelling in spellings]
    steps += [f"Update {listing(map(code, release.files))} for the new version."] if release.files else []
    steps = [*(steps or ["Raise the version."]), f"Commit, and tag that commit `{release.prefix}<version>`."]
    workflows = _started_by_a_tag(corpus)[:1]
    effect = f"Pushing the tag starts {code(workflows[0])}, so check" if workflows else "Check"
    steps.append(f"{effect} with the user before you push.")
    script = (f"{spelling.folder}\t{' '.join(spelling.line)}" for spelling in spellings)
    yield Lesson(
        LessonClaim("procedure", "", ("release",), ("", *script)),
        "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        release.evidence,
        TOKENS_TO_FIND_A_COMMAND * len(steps) * len(release.evidence),
        ("release", "Use when the user asks to release or tag a new version. Gives the steps, in order."),
        paths=(*release.files, *workflows),
    )


def _done(corpus: Corpus, opening: tuple[str, ...]) -> list[Use]:
    return [use for use in corpus.attempts_at(("git", *opening)) if use[1].worked and use[0].status != "failure"]


def _version_tagged(use: Use) -> re.Match[str] | None:
    words = [word for word in git_words(use[1].words)[1:] if word not in ("-a", "-s")]
    return VERSION.fullmatch(words[0]) if words else None


def _started_by_a_tag(corpus: Corpus) -> list[str]:
    workflows = (path for path in corpus.checkout.repository.listed if path.startswith(WORKFLOWS))
    on_a_tag = re.compile(r"(?m)^ +push:\s*\n(?: {3,}.*\n)*? {3,}tags:")
    return [path for path in workflows if is_plain_path(path) and on_a_tag.search(corpus.checkout.text(path)[:2000])]
