"""All that recurs in a project's runs, worded or not. It is what a model is shown, to word the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agentlint.regenerate.evidence.errors import normalised
from agentlint.regenerate.evidence.trace import Failure, TracedCommand
from agentlint.regenerate.lessons import places
from agentlint.regenerate.lessons.cures import recoveries
from agentlint.regenerate.lessons.habits import habits_in
from agentlint.regenerate.lessons.lesson import Corpus, Example, Lesson, Occurrence, Recurrence, RecurrenceKind, Use
from agentlint.regenerate.lessons.lint_rules import breaches_by_rule
from agentlint.regenerate.lessons.obstacles import Met, evidence_of, failures_in, grouped
from agentlint.regenerate.lessons.procedures import procedures_in
from agentlint.regenerate.lessons.spelling import occurrences_of
from agentlint.regenerate.lessons.upkeep import editors_by_path

MIN_RUNS = 2
MAX_EXAMPLES = 3
MAX_CALL = 200
NEXT_COMMANDS = 2
# The most of each kind that are given, so that one does not crowd the others out.
LIMITS: dict[RecurrenceKind, int] = {
    "failure": 45,
    "refusal": 8,
    "rule": 10,
    "habit": 35,
    "sequence": 6,
    "upkeep": 15,
    "hunt": 25,
    "wrong path": 10,
}


def recurrences(corpus: Corpus, lessons: Sequence[Lesson] = ()) -> tuple[Recurrence, ...]:
    """What two or more independent runs did or met, with those of `lessons` that word it. The commonest are first."""
    found = (one for find in (_failures, _tool_errors, _rules, _habits, _sequences, _paths) for one in find(corpus))
    counts, kept = Counter[str](), []
    cited = [({(one.trace.id, one.step) for one in lesson.evidence}, lesson) for lesson in lessons]
    for one in sorted(found, key=lambda one: (-len(one.evidence), one.kind, one.subject)):
        counts[one.kind] += 1
        if len(one.evidence) >= MIN_RUNS and counts[one.kind] <= LIMITS[one.kind]:
            steps = {(at.trace.id, at.step) for at in one.evidence}
            its = (lesson for at, lesson in cited if 2 * len(at & steps) > len(steps) and _is_about(lesson, one))
            kept.append(replace(one, lessons=tuple(its)))
    return tuple(kept)


def _is_about(lesson: Lesson, recurrence: Recurrence) -> bool:
    """One step may hold several commands, and several lessons may cite it."""
    if recurrence.kind in ("failure", "refusal"):
        return lesson.claim.kind not in ("command", "routine", "regenerate", "procedure", "rules")
    return recurrence.kind == "sequence" or recurrence.subject.split()[-1].removeprefix("**/") in lesson.text


def _failures(corpus: Corpus) -> Iterator[Recurrence]:
    cured = {id(one.failed): one.worked for one in corpus.once(recoveries)}
    for key, met in grouped(corpus.once(failures_in), lambda failure: failure.key):
        if len(met) < MIN_RUNS:
            continue
        # `command not found: hk` and `command not found: python` are two matters.
        apart = [one for one in grouped(met, _what_it_names) if corpus.is_enough(evidence_of(one[1]))]
        names = {name for name, _ in apart}
        for name, its in (*apart, ("", [one for one in met if _what_it_names(one[1]) not in names])):
            if its:
                yield _failure(f"{key} [{name}]" if name else key, its, cured)


def _tool_errors(corpus: Corpus) -> Iterator[Recurrence]:
    """Of tools other than the shell, such as a search that a generated file keeps breaking."""
    seen: dict[str, dict[str, Example]] = defaultdict(dict)
    for trace in corpus.traces:
        for step, tool, text in trace.tool_errors:
            example = Example(Occurrence(trace, step), f"the {tool} tool", text)
            seen[f"{tool}: {normalised(text)}"].setdefault(trace.origin, example)
    for subject, examples in seen.items():
        evidence = tuple(one.occurrence for one in examples.values())
        yield Recurrence("failure", subject, evidence, tuple(examples.values())[:1])


def _what_it_names(failure: Failure) -> str:
    return " ".join(failure.command.words[:2] if failure.speaker in ("harness", "user") else failure.named[-1:])


def _failure(subject: str, met: list[Met], cured: dict[int, TracedCommand]) -> Recurrence:
    by_run = {
        trace.origin: (trace, failure) for trace, failure in sorted(met, key=lambda one: id(one[1].command) in cured)
    }
    cures = [cured[id(failure.command)] for _, failure in by_run.values() if id(failure.command) in cured]
    heads = Counter(attempt.head for attempt in cures)
    examples = []
    for trace, failure in sorted(by_run.values(), key=lambda one: id(one[1].command) not in cured)[:MAX_EXAMPLES]:
        command = failure.command
        later = (
            one for one in trace.attempts if one.step > command.step and one.thread == command.thread and one.worked
        )
        then = (
            [cured[id(command)]]
            if id(command) in cured
            else [one for one, _ in zip(later, range(NEXT_COMMANDS), strict=False)]
        )
        examples.append(
            Example(Occurrence(trace, command.step), _call(command), failure.text, "; ".join(map(_call, then)))
        )
    speaker = met[0][1].speaker
    cure = _call(min(cures, key=lambda one: (-heads[one.head], len(one.line)))) if cures else ""
    kind: RecurrenceKind = "refusal" if speaker in ("harness", "user") else "failure"
    return Recurrence(kind, subject, evidence_of(met), tuple(examples), cure, is_local=speaker == "shell")


def _rules(corpus: Corpus) -> Iterator[Recurrence]:
    for rule, uses in corpus.once(breaches_by_rule):
        yield Recurrence("rule", rule, occurrences_of(uses), _examples(uses))


def _habits(corpus: Corpus) -> Iterator[Recurrence]:
    for habit in corpus.once(habits_in)[: 3 * LIMITS["habit"]]:
        words = habit.job[1]
        # Every project's runs use git alike, unless they give it options.
        if words[0] != "git" or words[-1] in ("checkout", "switch", "worktree", "tag", "rebase", "commit"):
            yield Recurrence("habit", " ".join(words), habit.evidence, _examples(habit.uses))


def _sequences(corpus: Corpus) -> Iterator[Recurrence]:
    for procedure in corpus.once(procedures_in):
        yield Recurrence("sequence", " ".join(move.as_markdown() for move in procedure.moves), procedure.evidence)


def _paths(corpus: Corpus) -> Iterator[Recurrence]:
    folders = {f"{folder}/": seen for folder, seen in corpus.once(places.listed_folders).items()}
    kinds: Iterable[tuple[RecurrenceKind, str, places.Seen]] = (
        ("upkeep", "changed", corpus.once(editors_by_path)),
        ("hunt", "searched for", corpus.once(places.sought_names)),
        ("hunt", "listed", folders),
        ("hunt", "read", dict(list(corpus.once(places.files_read).items())[: LIMITS["hunt"] // 3])),
        ("wrong path", "not found:", corpus.once(places.wrong_guesses)),
    )
    for kind, verb, found in kinds:
        for name, evidence in (item for item in found.items() if len(item[1]) >= MIN_RUNS):
            did = "added a file to" if kind == "upkeep" and name.endswith("/") else verb
            yield Recurrence(kind, name, evidence, (Example(evidence[0], f"{did} {name}"),))


def _examples(uses: list[Use]) -> tuple[Example, ...]:
    """The commonest spellings, each from another run."""
    by_line: dict[tuple[str, ...], list[Use]] = defaultdict(list)
    for use in uses:
        by_line[use[1].line].append(use)
    chosen: dict[str, Example] = {}
    for alike in sorted(by_line.values(), key=lambda alike: -len(alike)):
        trace, attempt = next((use for use in alike if use[0].origin not in chosen), alike[0])
        chosen.setdefault(trace.origin, Example(Occurrence(trace, attempt.step), _call(attempt)))
        if len(chosen) == MAX_EXAMPLES:
            break
    return tuple(chosen.values())


def _call(attempt: TracedCommand) -> str:
    line = " ".join(" ".join(attempt.line).split())[:MAX_CALL]
    return f"(in {attempt.folder}/) {line}" if attempt.folder else line
