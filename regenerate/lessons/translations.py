"""Translations: the files that differ only in their language, and that runs change together."""

import re
from collections import defaultdict
from collections.abc import Iterator

from agentlint.regenerate.evidence.safety import is_plain_path
from agentlint.regenerate.lessons.lesson import (
    TOKENS_TO_REPAIR,
    Corpus,
    Lesson,
    LessonClaim,
    Occurrence,
    code,
    independent,
    listing,
)
from agentlint.regenerate.lessons.spelling import HALF

MAX_LINES, MAX_NAMED = 2, 3
# The commonest languages, as ISO 639 and BCP 47 write them.
LOCALE = re.compile(r"[./_-](?:en|ko|ja|zh|de|fr|es|pt|ru|it|ar)(?:[-_][A-Za-z]{2,4})?(?=[./])", re.I)


def are_translations(first: str, second: str) -> bool:
    return LOCALE.sub("", first) == LOCALE.sub("", second)


def translations(corpus: Corpus) -> Iterator[Lesson]:
    """One line for each text that runs keep alike in several languages."""
    editors: dict[str, list[tuple[Occurrence, set[str]]]] = defaultdict(list)
    for trace in corpus.unfailed:
        versions: dict[str, set[str]] = defaultdict(set)
        for edit in (one for one in trace.edits if is_plain_path(one.name)):
            versions[LOCALE.sub("", edit.name)].add(edit.name)
        steps = {LOCALE.sub("", edit.name): edit.step for edit in trace.edits}
        for text, paths in versions.items():
            editors[text].append((Occurrence(trace, steps[text]), paths))
    lessons = []
    for runs in editors.values():
        evidence = independent(one for one, paths in runs if len(paths) > 1)
        if len(evidence) >= HALF * len(runs) and corpus.spans_tasks(evidence):
            every = sorted({path for _, its in runs for path in its}, key=_english_first)
            shown = every if len(every) <= MAX_NAMED else every[:1]
            named = listing(map(code, shown)) + (" and its translations" if shown != every else "")
            claim, score = LessonClaim("upkeep", "", tuple(shown)), TOKENS_TO_REPAIR * len(evidence)
            lessons.append(Lesson(claim, f"- Update {named} together, in every language.", evidence, score))
    yield from sorted(lessons, key=lambda lesson: (-lesson.score, lesson.text))[:MAX_LINES]


def _english_first(path: str) -> tuple[bool, str]:
    found = LOCALE.search(path)
    return found is not None and found[0][1:3].lower() != "en", path
