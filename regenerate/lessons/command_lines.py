"""The lines that give a project's everyday commands, one for each job."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from agentlint.regenerate.effects.recipes import recipes_of
from agentlint.regenerate.effects.vouching import Vouching
from agentlint.regenerate.evidence.safety import is_advisable
from agentlint.regenerate.evidence.trace import TracedCommand
from agentlint.regenerate.lessons.habits import (
    ALSO_SHARE,
    TOKENS_TO_FIND_A_COMMAND,
    Habit,
    Rival,
    can_advise,
    is_described,
    is_particular,
    spelled_habits,
)
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, code
from agentlint.regenerate.lessons.purposes import described_purpose
from agentlint.regenerate.lessons.spelling import (
    HALF,
    NAMES_A_PACKAGE,
    Spelling,
    label_root,
    occurrences_of,
    subcommand_of,
)
from agentlint.runs.commands.programs import (
    Words,
    invocation_of,
    is_known,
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
RIVAL_SHARE = 0.4
MAX_PER_LINE = 4
MAX_DESCRIBED = 4


def working_commands(corpus: Corpus) -> Iterator[Lesson]:
    """One line for each job in each folder, such as testing, with the commands that enough runs did it with."""
    jobs: dict[tuple[str, str], list[Rival]] = defaultdict(list)
    for habit, spelling in corpus.once(spelled_habits):
        if habit.purpose in TITLES and _tells_something(habit, spelling, corpus):
            jobs[habit.purpose, spelling.folder].append((habit, _trimmed(habit, spelling)))
    for purpose in TITLES:
        in_the_root = [habit for habit, spelling in jobs.get((purpose, ""), ()) if can_advise(spelling, corpus)]
        for folder, rivals in ((folder, rivals) for (its, folder), rivals in jobs.items() if its == purpose):
            possible = [one for one in rivals if can_advise(one[1], corpus)]
            yield from (
                _unvouched(one, corpus)
                for one in rivals
                if one not in possible and (purpose or is_particular(one[0], corpus) or is_described(one[0], corpus))
            )
            if not purpose:
                titles = [described_purpose(habit.uses, corpus) for habit, _ in possible]
                titled = [(one, title) for one, title in zip(possible, titles, strict=True) if title]
                yield from (_line([one], corpus, title) for one, title in titled[:MAX_DESCRIBED])
                # With no word on what it is for, nobody could fill its blanks in.
                possible = [one for one, title in zip(possible, titles, strict=True) if not (title or _has_blanks(one))]
            # One command that waits for a yes would hold the others on its line back.
            vouched = [one for one in possible if _is_clear(one[1], corpus)]
            chosen = _less_what_tasks_wrap(_worth_naming(vouched or possible), corpus) if possible else []
            told = [one for one in chosen if folder and any(_stands_for(habit, *one) for habit in in_the_root)]
            if chosen and chosen[0] not in told:
                yield _line([one for one in chosen if one not in told], corpus)
                yield from _label_lesson(*chosen[0], corpus)


def against_command(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the command never got going."""
    head = claim.remedy
    while head and head[-1].startswith("<"):
        head = head[:-1]
    uses = [use for use in corpus.attempts_at(head) if use[1].folder == claim.folder and not _has_a_bad_option(use[1])]
    ran = {trace.origin for trace, attempt in uses if attempt.worked or attempt.result == "failed"}
    return list(occurrences_of(use for use in uses if use[1].result == "broken" and use[0].origin not in ran))


def _trimmed(habit: Habit, spelling: Spelling) -> Spelling:
    """A task that starts the product does so without the options whose values cannot be shown."""
    is_plainer = habit.is_own and starts_the_product(habit.first.invocation) and _has_blanks((habit, spelling))
    return spelling._replace(arguments=()) if is_plainer else spelling


def _has_blanks(rival: Rival) -> bool:
    return any("<name>" in word or "<value>" in word for word in rival[1].line)


def _less_what_tasks_wrap(chosen: list[Rival], corpus: Corpus) -> list[Rival]:
    """A tool that one of the tasks only starts is the same command again. What runs everything comes first."""
    tasks = (recipes_of(without_variables(its.line), its.folder, corpus.checkout) for one, its in chosen if one.is_own)
    recipes = (list(recipe.commands()) for found in tasks for recipe in found)
    wrapped = {invocation_of(commands[0].words).program for commands in recipes if len(commands) == 1}

    def is_again(habit: Habit, spelling: Spelling) -> bool:
        takes_a_part = any("<" in word for word in spelling.line + spelling.narrowed)
        return not (habit.is_own or takes_a_part) and habit.first.invocation.program in wrapped

    left = [one for one in chosen if not is_again(*one)]
    return sorted(left, key=lambda one: one[0].is_variant or any("<" in word for word in one[1].arguments))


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


def _unvouched(rival: Rival, corpus: Corpus) -> Lesson:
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


def _tells_something(habit: Habit, spelling: Spelling, corpus: Corpus) -> bool:
    """Adding a package is one task's business, and `go run <path>` is every project's."""
    if any("<" in word for word in spelling.arguments[: len(subcommand_of(habit.first))]) and habit.purpose:
        return False  # without its subcommand it cannot be run
    if habit.purpose == "install":
        return all(
            corpus.checkout.has(word) for word in spelling.arguments if word[0] != "-" and word not in habit.job[1]
        )
    is_whole = not spelling.arguments and (is_particular(habit, corpus) or described_purpose(habit.uses, corpus))
    is_named = habit.purpose or habit.is_own or is_whole
    return bool(is_named) or any("<" not in word and word != "--" for word in spelling.arguments)


def _worth_naming(rivals: list[Rival]) -> list[Rival]:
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


def _line(chosen: list[Rival], corpus: Corpus, title: str = "") -> Lesson:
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
