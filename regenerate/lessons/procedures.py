"""Mines sequences of the project's own commands that runs keep going through. Each becomes a skill."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from agentlint.regenerate.evidence.safety import is_advisable, is_plain_path
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.lessons.files import IS_A_TEST, editors_by_file
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, Use, code, independent
from agentlint.regenerate.lessons.spelling import Family, by_popularity, family_of, occurrences_of, spell
from agentlint.runs.commands.programs import CHECKS, is_the_projects_own, starts_the_product

EVERYDAY = frozenset({"test", "lint", "types", "check", "fix", "format", "install"})
MIN_COMMANDS, MAX_COMMANDS = 3, 8
TOKENS_PER_COMMAND = 300

Traversal = tuple[Trace, list[TracedCommand]]  # one run's way through a sequence


def procedures(corpus: Corpus) -> Iterator[Lesson]:
    traversals: dict[tuple[Family, ...], list[Traversal]] = defaultdict(list)
    for trace in corpus.unfailed:
        steps = _special_steps(trace, corpus)
        for start in range(len(steps)):
            for end in range(start + 2, min(start + MAX_COMMANDS, len(steps)) + 1):
                traversals[tuple(map(family_of, steps[start:end]))].append((trace, steps[start:end]))
    taken: set[Family] = set()
    for families, seen in sorted(traversals.items(), key=lambda item: (-len(item[0]) * len(item[1]), item[0])):
        evidence = independent(Occurrence(trace, steps[0].step) for trace, steps in seen)
        if taken.isdisjoint(families) and corpus.spans_tasks(evidence) and (lesson := _lesson(corpus, seen, evidence)):
            taken.update(families)
            yield lesson


def _special_steps(trace: Trace, corpus: Corpus) -> list[TracedCommand]:
    """The project's own commands, other than everyday checks, in the order in which each first worked."""
    first: dict[Family, TracedCommand] = {}
    for attempt in trace.attempts:
        invocation = attempt.invocation
        is_a_step = invocation.purpose or (is_the_projects_own(invocation) and not starts_the_product(invocation))
        is_special = is_a_step and invocation.purpose not in EVERYDAY
        if attempt.result == "passed" and is_special and corpus.checkout.has(invocation.script, attempt.folder):
            first.setdefault(family_of(attempt), attempt)
    return list(first.values())


def _lesson(corpus: Corpus, seen: list[Traversal], evidence: tuple[Occurrence, ...]) -> Lesson | None:
    columns = [[(trace, steps[at]) for trace, steps in seen] for at in range(len(seen[0][1]))]
    commands = [spell(uses, corpus) for uses in columns + _closing_checks(seen, len(evidence))]
    if len(commands) < MIN_COMMANDS or not all(is_advisable(command.line) for command in commands):
        return None
    trigger = _trigger(corpus, seen)
    steps = [f"Make the change in {code(trigger)}."] if trigger else []
    steps += (f"Run {one.as_markdown()}." for one in commands)
    names = [uses[0][1].invocation.task or uses[0][1].invocation.program.partition(".")[0] for uses in columns]
    name = re.sub(r"[^a-z0-9]+", "-", "-and-".join(dict.fromkeys((names[0], names[-1]))).lower())[:64].strip("-")
    listing = ", then ".join(" ".join(command.head) for command in commands)
    when = f"changing {trigger}" if trigger else f"a task calls for {' '.join(commands[0].head)}"
    description = f"Runs {listing}. Use when {when}."
    script = tuple(f"{command.folder}\t{' '.join(command.line)}" for command in commands)
    text = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    claim = LessonClaim("procedure", "", (name,), (trigger, *script))
    return Lesson(claim, text, evidence, TOKENS_PER_COMMAND * len(commands) * len(evidence), (name, description))


def commands_in(claim: LessonClaim) -> list[tuple[str, tuple[str, ...]]]:
    """A procedure's commands, each with its folder."""
    return [(folder, tuple(line.split())) for folder, _, line in (step.partition("\t") for step in claim.remedy[1:])]


def _closing_checks(seen: list[Traversal], runs: int) -> list[list[Use]]:
    later = (
        (trace, attempt)
        for trace, steps in seen
        for attempt in trace.attempts
        if attempt.step >= steps[-1].step
        and attempt.result == "passed"
        and attempt.invocation.purpose in CHECKS & EVERYDAY
    )
    return [uses for _, uses in by_popularity(later, family_of)[:1] if len(occurrences_of(uses)) >= MOST * runs]


def _trigger(corpus: Corpus, seen: list[Traversal]) -> str:
    """The file whose change sets the procedure off, if there is one."""
    before = Counter(path for trace, steps in seen for path in {e.name for e in trace.edits if e.step <= steps[0].step})
    editors = corpus.once(editors_by_file)
    for path, times in sorted(before.items(), key=lambda item: (-item[1], item[0])):
        if times >= MOST * max(len(seen), len(editors[path])) and is_plain_path(path) and not IS_A_TEST.search(path):
            return path
    return ""
