"""Upkeep: what else a change calls for, be it another file or a command that makes one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from agentlint.lint.discovery import kind_of
from agentlint.regenerate.evidence.checkout import BUILD_FILE
from agentlint.regenerate.evidence.safety import is_plain_path
from agentlint.regenerate.evidence.trace import Trace
from agentlint.regenerate.evidence.values import opens_with
from agentlint.regenerate.lessons.habits import Habit, can_advise, spelled_habits
from agentlint.regenerate.lessons.lesson import (
    MOST,
    TOKENS_TO_REPAIR,
    Corpus,
    Lesson,
    LessonClaim,
    Occurrence,
    code,
    independent,
    listing,
)
from agentlint.regenerate.lessons.obstacles import are_ignored
from agentlint.regenerate.lessons.places import DOCUMENTS, IS_A_TEST, SETTINGS, Seen
from agentlint.regenerate.lessons.spelling import HALF, family_of
from agentlint.regenerate.lessons.translations import are_translations
from agentlint.runs.commands.programs import starts_the_product

MAX_FILES = 20  # a sweeping change says nothing about which files belong together
MIN_COMMITS = 5  # more than the runs that suggested a tie will have made
ONE_FEATURES_RUNS = 10  # sessions on one feature keep touching the same files
CHANCE = 0.05
EDITING_RUNS_ASSUMED = 10  # a handful of runs cannot show that a file is edited all the time
NOTES_OF_CHANGES = re.compile(r"(?i)change|news|release.?notes")  # a folder with a file for each entry
IS_A_TEMPLATE = re.compile(r"(?i)(?:^|/)(?=[^/]*(?:env|conf|settings))[^/]*\b(?:example|sample)\b[^/]*$")
OFTEN = 0.15
FREQUENTLY = 0.25
USUALLY = 0.6
MAX_TIED = 4  # files


def first_edits(trace: Trace) -> dict[str, int]:
    """The step at which a run first changed each file, and first added to each folder, whose name ends in a slash."""
    # An agent that keeps rewriting its own guidance must not be told to go on.
    edits = {edit.name: edit.step for edit in reversed(trace.edits) if not kind_of(edit.name)}
    # What is added to a hidden folder, other than prose, is mostly some tool's own record.
    new = (one for one in reversed(trace.additions) if one.name[0] != "." or one.name.endswith(DOCUMENTS))
    added = {f"{one.name.rpartition('/')[0]}/": one.step for one in new if not kind_of(one.name)}
    return edits | added if len(edits) <= MAX_FILES else {}


def editors_by_path(corpus: Corpus) -> dict[str, tuple[Occurrence, ...]]:
    found = defaultdict(list)
    for trace in corpus.unfailed:
        for path, step in first_edits(trace).items():
            found[path].append(Occurrence(trace, step))
    return {path: independent(seen) for path, seen in found.items() if is_plain_path(path)}


def editing_runs(corpus: Corpus) -> int:
    return len({one.trace.origin for seen in corpus.once(editors_by_path).values() for one in seen})


def changed_together(corpus: Corpus) -> Iterator[Lesson]:
    """Pairs of files in which a change to one needs a change to the other. Most pairs that runs suggest are chance."""
    editors, editing = corpus.once(editors_by_path), corpus.once(editing_runs)
    # That a change comes with its tests goes without saying.
    usual = {
        one
        for one, seen in editors.items()
        if len(seen) >= (2 * corpus.min_runs if one[-1] == "/" else corpus.min_runs)
        and (one[-1] == "/" or not (IS_A_TEST.search(one) or IS_A_TEMPLATE.search(one)))
    }
    pairs: dict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    for trace in corpus.unfailed:
        edits = {path: step for path, step in first_edits(trace).items() if path in usual}
        for first, second in (pair for pair in permutations(edits, 2) if pair[1][-1] != "/"):
            pairs[first, second].append(Occurrence(trace, edits[second]))

    def is_sure(first: str, second: str, found: tuple[Occurrence, ...]) -> bool:
        # Among many pairs, a file that is often edited anyway will keep some other file company by chance.
        elsewhere = (len(editors[second]) - len(found)) / max(editing - len(editors[first]), EDITING_RUNS_ASSUMED)
        is_usual = len(found) > MOST * len(editors[first]) and corpus.spans_tasks(found)
        return is_usual and len(pairs) * elsewhere ** len(found) < CHANCE and _lasts(corpus, first, second, len(found))

    frequent = ((pair, independent(found)) for pair, found in sorted(pairs.items()) if len(found) >= corpus.min_runs)
    # A document follows the code that it is about, and calls for no change itself.
    sure = {pair: found for pair, found in frequent if not are_translations(*pair) and is_sure(*pair, found)}
    sure = {pair: found for pair, found in sure.items() if not pair[0].endswith(DOCUMENTS) or pair[::-1] in sure}
    kept = {path for lesson in corpus.once(kept_up) for path in lesson.paths}
    sure = {pair: found for pair, found in sure.items() if kept.isdisjoint(pair)}
    named: set[str] = set()
    for (first, second), evidence in sorted(sure.items(), key=lambda item: -len(item[1])):
        if len(named) >= MAX_TIED or {first, second} <= named:
            continue
        named.update((first, second))
        if first[-1] == "/":
            text = f"- A new file in {code(first)} usually needs a change to {code(second)}."
        elif (second, first) not in sure:
            text = f"- A change to {code(first)} usually needs one to {code(second)}."
        else:
            text = f"- {code(first)} and {code(second)} usually change together."
        # Two busy files keep company without any duty to.
        is_offer = len(evidence) < ONE_FEATURES_RUNS or ((second, first) not in sure and first[-1] != "/")
        claim = LessonClaim("together", "", (first,), (second,))
        yield Lesson(claim, text, evidence, TOKENS_TO_REPAIR * len(evidence), is_offer=is_offer)


def kept_up(corpus: Corpus) -> list[Lesson]:
    return list(_kept_up(corpus))


def _kept_up(corpus: Corpus) -> Iterator[Lesson]:
    """The documents, such as a change log, that runs update along with whatever code they change."""
    editors = corpus.once(editors_by_path)
    sources = (seen for path, seen in editors.items() if not path.endswith((*DOCUMENTS, *SETTINGS, "/")))
    coding = {one.trace.origin for seen in sources for one in seen}
    # The code that older runs changed may have moved since.
    endings = {path.rpartition(".")[2] for path in editors if not path.endswith((*DOCUMENTS, *SETTINGS))}
    coding.update(one.origin for one in corpus.unfailed if endings & {name.split(".")[-1] for name in one.scratch})
    of_notes = {
        f"{one.name.rpartition('/')[0]}/"
        for trace in corpus.unfailed
        for one in trace.additions
        if one.name.endswith(DOCUMENTS) and NOTES_OF_CHANGES.search(one.name.rpartition("/")[0])
    }
    documents: dict[bool, Seen] = defaultdict(dict)  # by whether they are sure
    for path, seen in editors.items():
        evidence = tuple(one for one in seen if one.trace.origin in coding or path in of_notes)
        if len(evidence) < 2 * corpus.min_runs or not corpus.spans_tasks(evidence):
            continue
        if path in of_notes:
            text = f"- Add a file to {code(path)} for a change that users will notice."
            yield Lesson(LessonClaim("upkeep", "", (path,)), text, evidence, TOKENS_TO_REPAIR * len(evidence))
        elif path.endswith(DOCUMENTS) and len(evidence) >= OFTEN * len(coding):
            documents[len(evidence) >= FREQUENTLY * len(coding) or _is_asked_for(path, corpus)][path] = evidence
    for is_sure, found in documents.items():
        paths = tuple(sorted(found, key=lambda path: (-len(found[path]), path))[:MAX_TIED])
        evidence = independent(one for path in paths for one in found[path])
        is_usual = all(len(found[path]) >= HALF * len(coding) for path in paths)
        where = "" if is_usual else f", where a change bears on {'it' if len(paths) == 1 else 'them'}"
        text = f"- Update {listing(map(code, paths))} along with the code{where}."
        claim = LessonClaim("upkeep", "", paths[:1], paths if len(paths) > 1 else ())
        yield Lesson(claim, text, evidence, TOKENS_TO_REPAIR * len(evidence), is_offer=not is_sure, paths=paths)


def templates(corpus: Corpus) -> Iterator[Lesson]:
    """The sample settings, such as `.env.example`, that runs keep up to date."""
    for path, evidence in corpus.once(editors_by_path).items():
        if IS_A_TEMPLATE.search(path) and not IS_A_TEST.search(path) and corpus.spans_tasks(evidence):
            text = f"- When you add or change a setting, update {code(path)} too."
            yield Lesson(LessonClaim("upkeep", "", (path,)), text, evidence, TOKENS_TO_REPAIR * len(evidence))


def records(corpus: Corpus) -> Iterator[Lesson]:
    """The data files, such as a board of tasks, that most runs keep up to date. Git may ignore them."""
    seen: dict[str, list[Occurrence]] = defaultdict(list)
    for trace in corpus.unfailed:
        for path, step in trace.stray_edits.items():
            seen[path].append(Occurrence(trace, step))
    enough = max(2 * corpus.min_runs, FREQUENTLY * corpus.runs)
    usual = {path: runs for path, found in seen.items() if len(runs := independent(found)) >= enough}
    for path in sorted(are_ignored((one for one in usual if is_plain_path(one) and not kind_of(one)), corpus.checkout)):
        if corpus.spans_tasks(evidence := usual[path]):
            text = f"- Keep {code(path)} up to date as you work; git ignores it."
            claim, score = LessonClaim("ignored", "", (path,)), TOKENS_TO_REPAIR * len(evidence)
            yield Lesson(claim, text, evidence, score, is_local=True, absent=(path,))
    for path, evidence in corpus.once(editors_by_path).items():
        is_data = path.endswith(SETTINGS) and not BUILD_FILE.fullmatch(path.rpartition("/")[2])
        if is_data and len(evidence) >= max(enough, USUALLY * corpus.once(editing_runs)):
            text, score = f"- Keep {code(path)} up to date as you work.", TOKENS_TO_REPAIR * len(evidence)
            yield Lesson(LessonClaim("upkeep", "", (path,)), text, evidence, score)


def regenerated(corpus: Corpus) -> Iterator[Lesson]:
    """A lesson for each file whose change, or folder whose new file, is usually followed by a job."""
    editors = corpus.once(editors_by_path)
    for habit, spelling in corpus.once(spelled_habits):
        if not _may_generate(habit) or not (habit.purpose or can_advise(spelling, corpus)):
            continue
        followed: dict[str, list[Occurrence]] = defaultdict(list)
        for trace, attempt in {
            trace.id: (trace, one) for trace, one in habit.uses if not _tries_out(trace, habit)
        }.values():
            for path, step in first_edits(trace).items():
                if step <= attempt.step and path in editors and not IS_A_TEST.search(path):
                    followed[path].append(Occurrence(trace, attempt.step))
        explained: set[str] = set()
        # The file that explains most uses of the command is its input; others were merely edited in the same runs.
        for path, seen in sorted(followed.items(), key=lambda item: (-len(item[1]), item[0][-1] == "/", item[0])):
            evidence = independent(seen)
            is_new = corpus.spans_tasks(one for one in evidence if one.trace.origin not in explained)
            # Where its name does not say that it generates, runs must show that little else calls for it.
            is_tied = habit.purpose or len(evidence) > HALF * len(habit.evidence)
            if is_new and is_tied and len(evidence) > USUALLY * len(editors[path]):
                explained.update(one.trace.origin for one in evidence)
                change = f"adding a file to {code(path)}" if path[-1] == "/" else f"changing {code(path)}"
                subject = (path, *corpus.values.masked(habit.job[1], spelling.folder))
                claim = LessonClaim("regenerate", spelling.folder, subject, spelling.line)
                text = f"- After {change}, run {spelling.as_markdown()}."
                yield Lesson(claim, text, evidence, 2 * TOKENS_TO_REPAIR * len(evidence))


def against_edit(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs that changed the file, did without what is said to follow, and did not fail."""

    def went_on(trace: Trace) -> bool:
        if claim.kind == "together":
            return claim.remedy[0] in first_edits(trace)
        return any(opens_with(family_of(attempt)[1], claim.subject[1:]) for attempt in trace.attempts)

    return [one for one in corpus.once(editors_by_path).get(claim.subject[0], ()) if not went_on(one.trace)]


def _is_asked_for(path: str, corpus: Corpus) -> bool:
    """Whether users named the document in the runs that then changed it."""
    name = path.rpartition("/")[2].partition(".")[0].lower()
    editors = corpus.once(editors_by_path)[path]
    return corpus.is_enough(one for one in editors if any(name in said.text.lower() for said in one.trace.remarks))


def _lasts(corpus: Corpus, first: str, second: str, runs: int) -> bool:
    """Commits, or many runs, tell a lasting tie from the work on one feature."""
    if runs >= max(ONE_FEATURES_RUNS, MOST * len(corpus.once(editors_by_path)[second])):
        return True
    commits = corpus.checkout.changed_with(first)
    if commits is None:
        return runs >= min(2 * corpus.min_runs, OFTEN * corpus.runs)
    return sum(second in paths for paths in commits) >= max(MIN_COMMITS, MOST * len(commits))


def _may_generate(habit: Habit) -> bool:
    if habit.purpose or starts_the_product(habit.first.invocation):
        return habit.purpose in ("generate", "migrate")
    return habit.is_own


def _tries_out(trace: Trace, habit: Habit) -> bool:
    """Whether the run changed the script that it ran."""
    name = habit.first.invocation.script.rpartition("/")[2]
    return bool(name) and any(edit.name.rpartition("/")[2] == name for edit in trace.edits)
