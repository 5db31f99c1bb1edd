"""Mines the commands that really build, test and lint."""

from collections import defaultdict
from collections.abc import Iterator

from agentlint.regenerate.evidence.safety import is_advisable
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, Use, code
from agentlint.regenerate.lessons.spelling import Spelling, by_popularity, family_of, label_root, occurrences_of, spell
from agentlint.runs.commands.programs import Words, is_the_projects_own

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
}
TOKENS_TO_FIND_A_COMMAND = 400
RIVAL_SHARE = 0.4


def working_commands(corpus: Corpus) -> Iterator[Lesson]:
    """A lesson for each job, such as testing, that enough runs did with the same command."""
    by_purpose: dict[str, list[Use]] = defaultdict(list)
    for trace in corpus.unfailed:
        for attempt in trace.attempts:
            invocation = attempt.invocation
            if attempt.result == "passed" and invocation.purpose and not trace.wrote_script_of(attempt):
                by_purpose[invocation.purpose].append((trace, attempt))
    for purpose in TITLES:
        by_folder: dict[str, list[tuple[Words, list[Use]]]] = defaultdict(list)
        for (folder, family), uses in by_popularity(by_purpose[purpose], family_of):
            if corpus.is_enough(occurrences_of(uses)):
                by_folder[folder].append((family, uses))
        for rivals in by_folder.values():
            yield from _best_of(rivals, purpose, corpus)


def against_command(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the command never got going."""
    head = claim.remedy
    while head and head[-1].startswith("<"):
        head = head[:-1]
    uses = [use for use in corpus.attempts_at(head) if use[1].folder == claim.folder]
    ran = {trace.origin for trace, attempt in uses if attempt.result in ("passed", "failed")}
    return list(occurrences_of(use for use in uses if use[1].result == "broken" and use[0].origin not in ran))


def _best_of(rivals: list[tuple[Words, list[Use]]], purpose: str, corpus: Corpus) -> Iterator[Lesson]:
    """One way to do each job: the project's own task if runs use it, and the variants that the project has named."""
    possible = [one for one in rivals if not corpus.checkout.objection(one[1][0][1].head, one[1][0][1].folder)]
    most = max((len(occurrences_of(uses)) for _, uses in possible), default=0)
    usual = [one for one in possible if len(occurrences_of(one[1])) >= RIVAL_SHARE * most and not _is_variant(one[1])]
    main = next((one for one in usual if is_the_projects_own(one[1][0][1].invocation)), usual[0] if usual else None)
    has_a_part = False
    for rival in sorted(rivals, key=lambda one: one is not main):
        family, uses = rival
        spelling = spell(uses, corpus)
        part = spelling.narrowed or (spelling.arguments if "<path>" in spelling.arguments else ())
        is_a_job_of_its_own = _is_variant(uses) or (main is not None and _complements(uses, main[1]))
        if rival is main or is_a_job_of_its_own or rival not in possible:  # the impossible are reported as left out
            has_a_part = has_a_part or (rival is main and bool(part or "<label>" in spelling.arguments))
            yield from _lessons(corpus, purpose, TITLES[purpose], family, spelling, uses)
        elif purpose == "test" and part and not has_a_part:
            has_a_part = True
            yield from _lessons(corpus, purpose, "Test a part", family, Spelling(*spelling[:2], part), uses)


def _is_variant(uses: list[Use]) -> bool:
    """As `test:e2e` or `--filter web test` is: a job of its own, and no rival to the plain task."""
    invocation = uses[0][1].invocation
    is_named = ":" in invocation.task or "-" in invocation.task or invocation.name[1:2] in (("--filter",), ("-w",))
    return is_the_projects_own(invocation) and is_named


def _complements(uses: list[Use], main: list[Use]) -> bool:
    """Two tools, or two of the project's tasks, that runs use side by side: neither stands in for the other."""
    one = uses[0][1].invocation
    other = main[0][1].invocation
    both = {trace.origin for trace, _ in uses} & {trace.origin for trace, _ in main}
    return is_the_projects_own(one) == is_the_projects_own(other) and len(both) >= MOST * len(occurrences_of(main))


def _lessons(
    corpus: Corpus, purpose: str, title: str, family: Words, spelling: Spelling, uses: list[Use]
) -> Iterator[Lesson]:
    if purpose == "install" and any(word[0] != "-" and not corpus.checkout.has(word) for word in spelling.arguments):
        return  # it adds a package, which is one task's business
    evidence = occurrences_of(uses)
    family = corpus.values.masked(family, spelling.folder)
    score = TOKENS_TO_FIND_A_COMMAND * len(evidence)
    text = f"{title}: {code(spelling.line)}"
    if spelling.folder != corpus.checkout.package_of(spelling.folder):
        text += f" in {code(spelling.folder + '/')}"
    if spelling.narrowed and purpose == "test" and is_advisable(spelling.narrowed):
        if spelling.arguments:
            text += f", or a part with {code(spelling.head + spelling.narrowed)}"
        else:
            text += f" (add {code(spelling.narrowed)} to run a part)"
    yield Lesson(LessonClaim("command", spelling.folder, family, spelling.line), f"- {text}", evidence, score)
    root, shown = label_root(uses, corpus.checkout)
    takes_labels = "<label>" in spelling.line + spelling.narrowed
    if takes_labels and root and root != spelling.folder and corpus.is_enough(occurrences_of(shown)):
        example = f"{code(f'{root}/<folder>/<file>.py')} is {code('<folder>.<file>')}"
        text = f"- A test label is a dotted path from {code(root + '/')}, not from the root: {example}."
        yield Lesson(LessonClaim("label", spelling.folder, family, (root,)), text, occurrences_of(shown), score // 2)
