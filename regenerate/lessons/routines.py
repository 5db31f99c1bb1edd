"""Routines: the commands that runs use after an edit or before a commit, and their options for handing in."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from agentlint.regenerate.evidence.checkout import join
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.lessons.habits import (
    IN_ORDER,
    TOKENS_TO_FIND_A_COMMAND,
    can_advise,
    spelled_habits,
)
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Use, code, listing
from agentlint.regenerate.lessons.spelling import (
    HALF,
    Spelling,
    occurrences_of,
    purpose_of,
    split_options,
)
from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import (
    INTERPRETERS,
    Words,
    program_of,
)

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


def _commits_of_edits(trace: Trace) -> list[int]:
    """The steps at which a run committed, once it had edited something."""
    start = trace.edits[0].step if trace.edits else None
    commits = (one.step for one in trace.attempts if one.worked and git_words(one.words)[:1] == ("commit",))
    return [step for step in commits if start is not None and step > start]


def _comes_before(use: Use, commits: list[int]) -> bool:
    return use[0].edits[0].step < use[1].step <= commits[-1]


def _is_whole(attempt: TracedCommand, spelling: Spelling) -> bool:
    return all(word.startswith("-") or word in spelling.line for word in attempt.invocation.arguments)
