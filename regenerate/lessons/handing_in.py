"""How finished work is handed in: its branch, its commits' subjects, its review, and the steps of a release."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import Literal, NamedTuple

from agentlint.lint.repo.manifests import PACKAGE_MANIFESTS
from agentlint.regenerate.evidence.checkout import WORKFLOWS
from agentlint.regenerate.evidence.safety import is_plain_path
from agentlint.regenerate.lessons.habits import TOKENS_TO_FIND_A_COMMAND, Habit, can_advise, spelled_habits
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, Use, code, listing
from agentlint.regenerate.lessons.spelling import HALF, Spelling, occurrences_of
from agentlint.regenerate.lessons.traps import RUNS_THAT_SHOW_A_CURE
from agentlint.regenerate.lessons.upkeep import USUALLY, editors_by_path
from agentlint.runs.commands.effects import git_words

VERSION = re.compile(r"(v?)\d+\.\d+[\w.+-]*")
OF_VERSIONS = re.compile(r"(?i)version|bump|change|news|release")
KINDS = "feat|feature|fix|chore|docs|refactor|test|ci|perf|build|style"
KIND_OF_CHANGE = re.compile(f"(?:{KINDS})/")
TYPED, EMOJI = "typed", "emoji"
OPENINGS = {TYPED: "the kind of change, as in `fix: …`", EMOJI: "an emoji for the kind of change, as in `git log`"}
STARTING = 0.25  # of the runs that commit
FOLLOWING = 0.25  # of the runs that push
SHOWS_CHECKS = (("pr", "checks"), ("run", "list"), ("run", "watch"), ("run", "view"))
INLINE_COMMENTS = re.compile(r"repos/[^/ ]+/[^/ ]+/pulls/[^/ ]+/comments")
JUST_BEFORE = 6  # steps
PROTECTED = re.compile(r"(?i)protected branch|rule violations|hook declined")
STARTS_A_BRANCH = (("checkout", "-b"), ("switch", "-c"))


class Release(NamedTuple):
    evidence: tuple[Occurrence, ...]
    prefix: str  # of the tags
    files: list[str]
    commands: list[tuple[Habit, Spelling]]


def own_branches(corpus: Corpus) -> Iterator[Lesson]:
    """That most runs which commit first start a branch, and how they name it."""
    started = [use for opening in STARTS_A_BRANCH for use in _done(corpus, opening) if len(use[1].words) > 3]
    apart = _done(corpus, ("worktree", "add"))
    evidence, committing = occurrences_of(started + apart), occurrences_of(_done(corpus, ("commit",)))
    refusals = Counter(refusal for refusal, _ in {(_refusal_before(use), use[0].origin) for use in started} if refusal)
    forced = [refusal for refusal, runs in refusals.most_common(1) if runs >= RUNS_THAT_SHOW_A_CURE]
    # Many runs go on with a branch that an earlier one started.
    is_usual = len(evidence) >= max(corpus.min_runs + 1, STARTING * len(committing))
    if (is_usual or forced) and corpus.spans_tasks(evidence):
        names = [next((word for word in one.words[3:] if KIND_OF_CHANGE.match(word)), "") for _, one in started + apart]
        is_typed = sum(map(bool, names)) >= MOST * len(names)
        named = " (such as `fix/<topic>`)" if is_typed else ""
        where = ", in a worktree of its own" if len(occurrences_of(apart)) >= HALF * len(evidence) else ""
        is_reviewed = len(occurrences_of(_done(corpus, ("pr", "create"), "gh"))) >= HALF * len(evidence)
        claim = LessonClaim("branch", "", ("branch",), (TYPED,) if is_typed else ())
        text = f"- Make each change on a new branch{named}{where}"
        text += ", and hand it in as a pull request." if is_reviewed else "."
        if forced:
            trunk = max(("main", "master"), key=lambda name: sum(name in one.words for _, one in _done(corpus, ())))
            text += f" {forced[0].format(code(trunk))}"
        yield Lesson(claim, text, evidence, TOKENS_TO_FIND_A_COMMAND * len(evidence) // 2)


def _refusal_before(start: Use) -> str:
    """A sentence on why a run started its branch, if its commit or push had just been turned down."""
    trace, attempt = start
    for failure in (one for one in trace.failures if 0 < attempt.step - one.command.step <= JUST_BEFORE):
        deed = git_words(failure.command.words)[:1]
        if deed == ("commit",) and failure.speaker == "harness" and "hook" in failure.text:
            return "A hook blocks commits on {}."
        if deed == ("push",) and PROTECTED.search(failure.text):
            return "{} is protected against direct pushes."
    return ""


def after_pushing(corpus: Corpus) -> Iterator[Lesson]:
    """That runs follow what a push sets off; and if that is a deployment, that it is."""
    pushed = {trace.id: attempt.step for trace, attempt in reversed(_done(corpus, ("push",)))}
    followed = {
        opening: [use for use in _done(corpus, opening, "gh") if use[1].step >= pushed.get(use[0].id, inf)]
        for opening in SHOWS_CHECKS
    }
    evidence = occurrences_of(use for uses in followed.values() for use in uses)
    if len(evidence) >= max(corpus.min_runs + 1, FOLLOWING * len(pushed)) and corpus.spans_tasks(evidence):
        line = ("gh", *max(SHOWS_CHECKS[:2], key=lambda one: len(occurrences_of(followed[one]))))
        # A condition on the event may keep the deploying step from a push.
        always = (path for path in _started_by(corpus, "branches") if "event_name" not in corpus.checkout.text(path))
        deploying = tuple(path for path in always if "deploy" in path.lower())[:1]
        text = f"After a push, check with {code(line)} that CI passes."
        if deploying:
            text = f"A push can start a deployment ({code(deploying[0])}); follow it with {code(line)}."
        score = TOKENS_TO_FIND_A_COMMAND * len(evidence) // 2
        claim = LessonClaim("manner", "", ("git", "push"), line)
        yield Lesson(claim, f"- {text}", evidence, score, advises=(("", line),), paths=deploying)


def review_comments(corpus: Corpus) -> Iterator[Lesson]:
    """Where runs find what a reviewer wrote. `gh` fills in the owner and the repository itself."""
    calls = _done(corpus, ("api",), "gh")
    evidence = occurrences_of(use for use in calls if any(map(INLINE_COMMENTS.search, use[1].words)))
    if len(evidence) > corpus.min_runs and len(evidence) >= FOLLOWING * HALF * corpus.runs:
        text = (
            "- Read a review's inline comments with `gh api repos/{owner}/{repo}/pulls/<number>/comments`; "
            "`gh pr view` leaves them out."
        )
        claim = LessonClaim("manner", "", ("gh", "api"), ("gh", "api", "comments"))
        yield Lesson(claim, text, evidence, TOKENS_TO_FIND_A_COMMAND * len(evidence))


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
            if history.count(opening) >= max(corpus.min_runs, HALF * len(history) if opening in OPENINGS else 0):
                how = OPENINGS.get(opening) or code(opening)
                claim = LessonClaim("subject", "", ("subject",), (opening,))
                yield Lesson(claim, f"- Start a commit's subject with {how}.", evidence, 50 * len(evidence))


def _opening_of(subject: str) -> str:
    if re.match(rf"(?:{KINDS})(?:\([^()]*\))?!?: ", subject):
        return TYPED
    if subject and unicodedata.category(subject[0]) == "So":
        return EMOJI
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
    workflows = _started_by(corpus, "tags")[:1]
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


def _done(corpus: Corpus, opening: tuple[str, ...], program: str = "git") -> list[Use]:
    return [use for use in corpus.attempts_at((program, *opening)) if use[1].worked and use[0].status != "failure"]


def _version_tagged(use: Use) -> re.Match[str] | None:
    words = [word for word in git_words(use[1].words)[1:] if word not in ("-a", "-s")]
    return VERSION.fullmatch(words[0]) if words else None


def _started_by(corpus: Corpus, pushed: Literal["tags", "branches"]) -> list[str]:
    workflows = (path for path in corpus.checkout.repository.listed if path.startswith(WORKFLOWS))
    on_a_push = re.compile(r"(?m)^ +push:\s*\n(?: {3,}.*\n)*? {3,}" + pushed + ":")
    return [path for path in workflows if is_plain_path(path) and on_a_push.search(corpus.checkout.text(path)[:2000])]
