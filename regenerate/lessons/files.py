"""Mines files that change together, files whose change calls for a command, and places that runs searched for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from agentlint.lint.discovery import kind_of
from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.evidence.values import opens_with
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, Use, code, independent
from agentlint.regenerate.lessons.spelling import Family, family_of, occurrences_of, spell
from agentlint.runs.commands.programs import is_the_projects_own, starts_the_product

MAX_FILES = 20  # a sweeping change says nothing about which files belong together
TOKENS_TO_REPAIR = 300
TOKENS_TO_SEARCH = 200
MIN_COMMITS = 5  # more than the runs that suggested a tie will have made
ONE_FEATURES_SHARE = 0.15
CHANCE = 0.05
EDITING_RUNS_ASSUMED = 10  # a handful of runs cannot show that a file is edited all the time
SEARCHING_SHARE = 0.15
IS_A_TEST = re.compile(r"(?:^|/)(?:tests?|spec|__tests__)/|(?:^|/)test_|[._](?:test|spec)\.")
IDENTIFIER = re.compile(r"[A-Za-z_][\w-]{3,60}")
DEFINES = r"(?:def|class|function|func|fn|const|let|var|type|interface|struct|enum|trait|module)"


def editors_by_file(corpus: Corpus) -> dict[str, list[Occurrence]]:
    found = defaultdict(list)
    for trace in corpus.unfailed:
        for path, step in _first_edits(trace).items():
            found[path].append(Occurrence(trace, step))
    return found


def changed_together(corpus: Corpus) -> Iterator[Lesson]:
    """A lesson for each pair of files in which a change to one usually needs a change to the other."""
    editors = corpus.once(editors_by_file)
    pairs: dict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    for trace in corpus.unfailed:
        # That a change comes with its tests goes without saying.
        edits = {path: step for path, step in _first_edits(trace).items() if not IS_A_TEST.search(path)}
        for first, second in permutations([path for path in edits if len(editors[path]) >= corpus.min_runs], 2):
            pairs[first, second].append(Occurrence(trace, edits[second]))
    editing = sum(bool(_first_edits(trace)) for trace in corpus.unfailed)

    def is_sure(first: str, second: str, found: list[Occurrence]) -> bool:
        # Among many pairs, a file that is often edited anyway will keep some other file company by chance.
        elsewhere = (len(editors[second]) - len(found)) / max(editing - len(editors[first]), EDITING_RUNS_ASSUMED)
        is_no_accident = len(pairs) * elsewhere ** len(found) < CHANCE
        is_usual = corpus.spans_tasks(found) and len(found) > MOST * len(editors[first])
        return is_usual and is_no_accident and _lasts(corpus, first, second, len(found))

    sure = {pair: independent(found) for pair, found in sorted(pairs.items()) if is_sure(*pair, found)}
    for (first, second), evidence in sure.items():
        if (second, first) not in sure:
            text = f"- A change to {code(first)} usually needs one to {code(second)}."
        elif first < second:
            text = f"- {code(first)} and {code(second)} change together."
        else:
            continue
        yield Lesson(LessonClaim("together", "", (first,), (second,)), text, evidence, TOKENS_TO_REPAIR * len(evidence))


def _lasts(corpus: Corpus, first: str, second: str, runs: int) -> bool:
    """Sessions on one feature keep touching the same files. Commits, or more runs, tell that from a lasting tie."""
    commits = corpus.checkout.changed_with(first)
    if commits is None:
        return runs >= min(2 * corpus.min_runs, ONE_FEATURES_SHARE * len(corpus.unfailed))
    together = sum(second in paths for paths in commits)
    return together >= max(MIN_COMMITS, MOST * len(commits))


def regenerated(corpus: Corpus) -> Iterator[Lesson]:
    """A lesson for each file whose change is usually followed by a generator or a migration."""
    editors = corpus.once(editors_by_file)
    followed: dict[Family, dict[str, list[Use]]] = defaultdict(lambda: defaultdict(list))
    users: dict[Family, set[str]] = defaultdict(set)
    for trace in corpus.unfailed:
        generators = [one for one in trace.attempts if _may_generate(one, trace)]
        for attempt in generators:
            users[family_of(attempt)].add(trace.origin)
        for path, step in _first_edits(trace).items() if generators else ():
            for attempt in generators:
                if attempt.result == "passed" and attempt.step >= step and not IS_A_TEST.search(path):
                    followed[family_of(attempt)][path].append((trace, attempt))
    for (folder, family), by_file in followed.items():
        explained: set[str] = set()
        # The file that explains most uses of the command is its input; others were merely edited in the same runs.
        for path, uses in sorted(by_file.items(), key=lambda item: (-len(occurrences_of(item[1])), item[0])):
            evidence = occurrences_of(uses)
            is_new = corpus.spans_tasks(one for one in evidence if one.trace.origin not in explained)
            # Where its name does not say that it generates, runs must show that nothing else calls for it.
            is_tied = uses[0][1].invocation.purpose or len(evidence) >= MOST * len(users[folder, family])
            if is_new and is_tied and len(evidence) >= MOST * len(independent(editors[path])):
                explained.update(one.trace.origin for one in evidence)
                spelling = spell(uses, corpus)
                text = f"- After changing {code(path)}, run {spelling.as_markdown()}."
                subject = (path, *corpus.values.masked(family, folder))
                claim = LessonClaim("regenerate", spelling.folder, subject, spelling.line)
                yield Lesson(claim, text, evidence, 2 * TOKENS_TO_REPAIR * len(evidence))


def _may_generate(attempt: TracedCommand, trace: Trace) -> bool:
    invocation = attempt.invocation
    if invocation.purpose or starts_the_product(invocation) or not is_the_projects_own(invocation):
        return invocation.purpose in ("generate", "migrate")
    # A script that the run wrote or changed was being tried out.
    name = invocation.script.rpartition("/")[2]
    return name not in trace.scratch and all(edit.name.rpartition("/")[2] != name for edit in trace.edits)


def against_edit(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs that changed the file, did without what is said to follow, and did not fail."""

    def went_on(trace: Trace) -> bool:
        if claim.kind == "together":
            return claim.remedy[0] in _first_edits(trace)
        return any(opens_with(family_of(attempt)[1], claim.subject[1:]) for attempt in trace.attempts)

    return list(independent(one for one in corpus.once(editors_by_file)[claim.subject[0]] if not went_on(one.trace)))


def searched_for(corpus: Corpus) -> Iterator[Lesson]:
    """A lesson for each name whose definition many runs had to search for."""
    found: dict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    for trace in corpus.unfailed:
        for step, pattern, path in trace.found:
            words = IDENTIFIER.findall(re.sub(rf"\\\w|\b{DEFINES}\b", " ", pattern))
            if len(words) == 1 and not IS_A_TEST.search(path):
                found[words[0], path].append(Occurrence(trace, step))
    for (name, path), seen in found.items():
        # One search is cheap, so a line on every request pays only if many runs make it.
        is_common = len(independent(seen)) >= SEARCHING_SHARE * len(corpus.unfailed)
        if is_common and corpus.spans_tasks(seen) and defines(corpus.checkout, path, name):
            evidence = independent(seen)
            text = f"- {code(name)} is defined in {code(path)}."
            yield Lesson(LessonClaim("place", "", (name,), (path,)), text, evidence, TOKENS_TO_SEARCH * len(evidence))


def defines(checkout: Checkout, path: str, name: str) -> bool:
    """Whether a file defines a name. A file that is named after `name` needs no signpost."""
    word = re.escape(name)
    definition = rf"\b{DEFINES} +{word}\b|^{word}\s*[:=]"
    return name.lower() not in path.lower() and re.search(definition, checkout.text(path), re.M) is not None


def _first_edits(trace: Trace) -> dict[str, int]:
    # An agent that keeps rewriting its own guidance must not be told to go on.
    edits = {edit.name: edit.step for edit in reversed(trace.edits) if not kind_of(edit.name)}
    return edits if len(edits) <= MAX_FILES else {}
