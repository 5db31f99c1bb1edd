"""Finds what users keep asking for or correcting, and the rules that agents saved to memory.

A wish is a phrase that independent runs share, in sentences that are alike. It is only ever offered.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from agentlint.base.words import length_of
from agentlint.regenerate.evidence.grammar import EVERYDAY, INSISTS, force_of, subjects_in
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, independent
from agentlint.regenerate.lessons.meaning import HANGUL, Meaning, meaning_of, opposes

Phrase = tuple[str, ...]

TOKENS_TO_CORRECT = 2000
REACH = 3  # content words from one end of a phrase to the other
LEAST_RUNS = 2
MAX_SENTENCE = 300
MAX_LINE = 220
MAX_SENTENCES = 30_000  # the latest
MAX_COMPARED = 12
MAX_WISHES = 60
MAX_OFFERED = 6
MAX_NOTES = 5
WORTH_OFFERING = 1.0
WORTH_QUOTING = 0.75
SAME_REQUEST = 0.34  # the share of words that two sentences have in common
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\n\d\.)(?<!^\d\.) |(?<=[。！？])|\n")
LEAD_IN = re.compile(
    r"(?i)(?:[-*] |\d\d?[.)] )?(?:(?:no+(?= ?[,!])|nope|yes|yeah|ok|okay|again|please|hey|ugh|wait(?=,)|also|and|but|"
    r"remember(?: to)?|(?:as|like) I said(?: before)?|I (?:already )?(?:told you|said)(?: before| already)?(?: to)?|"
    r"you (?:should|must|need to|have to|forgot to)|아니[요야]?(?=,))\b[\s,:!—-]{0,4}){0,4}"
)
# It points at the task in hand, so it cannot stand alone.
POINTS = re.compile(
    r"(?i)\b(?:this(?! (?:repo|project|codebase))|(?:sure|ensure|do|for|to) (?:that|it)|"
    r"these|those|again|yet|now(?! on)|today|above|here)\b|#\d"
    r"|(?<![가-힣])(?:[이그저](?:거|것|건|걸|게)|아직|지금|이번)"
)
# A machine's words: a time, a log's tag, or a path from its root.
PRINTED = re.compile(r"\d:\d\d|^[\[❯]|\b(?:hint|error|fatal): |(?<![\w.:/])/(?:Users|home|tmp|var|private)/")
# It tells of something, and asks nothing.
REPORTS = re.compile(
    r"(?i)(?:the|it|its|there|when|this|that|my|because|i)\b(?!.*\b(?:should|must|always|never|like|want))"
)
GOES_ON = re.compile(r",? (?:and )?then |; |, (?:and|also) ")
QUALIFIES = re.compile(r"(?i)\b(?:unless|except|but only|only (?:if|when))\b")
# It names a piece of work or its ticket, and says nothing of how things are done here.
SETS_A_TASK = re.compile(r"(?i)/|(?:fix|implement|resolve|address|continue)\b|.*[-#]\d+\b")
# Without such a word, what users repeat is mostly a topic, thanks or "go on".
OF_THE_WAY_OF_WORKING = re.compile(
    r"(?i)`|\b(?:run|comm?it|push|prs?\b|pull request|branch|merg|review|test|lint|format|releas|version|bump)"
    r"|\bagent|커밋|푸시|리뷰|테스트|提交|推送|测试|コミット|レビュー|テスト"
)
MENTION = re.compile(r"(?<!\S)@([\w./-]{0,200}\w)")
MARKUP = re.compile(r'[<>\[\]@|\\"]|://')


class Sentence(NamedTuple):
    text: str
    occurrence: Occurrence
    subjects: frozenset[str]
    force: float
    interrupts: bool


class Wish(NamedTuple):
    phrase: Phrase
    said: tuple[Sentence, ...]  # one for each independent run; the one that stands best alone is first
    weight: float


def wishes(corpus: Corpus) -> list[Wish]:
    """What recurs in users' words, the likeliest to be a standing wish first."""
    sentences = corpus.once(sentences_in)
    by_phrase: dict[Phrase, list[int]] = defaultdict(list)
    for number, sentence in enumerate(sentences):
        for phrase in _phrases(sentence):
            by_phrase[phrase].append(number)
    uses = Counter(subject for sentence in sentences for subject in sentence.subjects)
    shared = {phrase: numbers for phrase, numbers in by_phrase.items() if len(numbers) >= LEAST_RUNS}
    weights = {phrase: _weight(phrase, [sentences[at] for at in numbers], uses) for phrase, numbers in shared.items()}
    found: list[Wish] = []
    taken: set[int] = set()
    for phrase in sorted(shared, key=lambda phrase: (-weights[phrase], phrase)):
        free = [sentences[at] for at in shared[phrase] if at not in taken]
        if 2 * len(free) > len(shared[phrase]) and len(said := _best_first(free)) >= LEAST_RUNS:
            taken.update(shared[phrase])
            found.append(Wish(phrase, said, weights[phrase]))
            if len(found) == MAX_WISHES:
                break
    return found


def repeated_wishes(corpus: Corpus) -> Iterator[Lesson]:
    lessons = (_lesson_of(wish, corpus) for wish in corpus.once(wishes))
    yield from [lesson for lesson in lessons if lesson][:MAX_OFFERED]


def _lesson_of(wish: Wish, corpus: Corpus) -> Lesson | None:
    """A wish in the words of its best sentence. A rule needs one run fewer."""
    best = wish.said[0]
    if REPORTS.match(best.text) or not _can_be_quoted(best.text) or _is_from_a_script(wish):
        return None
    words = MENTION.sub(r"`\1`", best.text)
    is_a_rule = best.force > 0 and not POINTS.search(words)
    if is_a_rule:
        is_firm = best.force == 1 or len({one.text for one in wish.said}) == 1
        is_enough = len(wish.said) >= corpus.min_runs - is_firm and wish.weight >= WORTH_OFFERING
    else:
        # Runs that share a topic differ in what they ask about it.
        echoes = sum(_likeness(best, one) >= SAME_REQUEST for one in wish.said)
        is_enough = echoes >= corpus.min_runs and wish.weight >= WORTH_QUOTING and not SETS_A_TASK.match(words)
        is_enough = is_enough and OF_THE_WAY_OF_WORKING.search(words) is not None
    if not is_enough:
        return None
    text = _as_a_line(words) if is_a_rule else f'- Users keep saying: "{words}".'
    # The claim is committed with the line, so it holds no word of the wordings that were not shown.
    claim = LessonClaim("correction", "", tuple(sorted(meaning_of(words))))
    evidence = tuple(sentence.occurrence for sentence in wish.said)
    return Lesson(claim, text, evidence, round(TOKENS_TO_CORRECT * wish.weight), is_offer=True)


def _days_of(wish: Wish) -> int:
    return len({one.occurrence.trace.started[:10] for one in wish.said})


def _is_from_a_script(wish: Wish) -> bool:
    """A batch of runs gets the very same words within a day."""
    is_alike = len({one.text for one in wish.said}) == 1
    return is_alike and _days_of(wish) == 1 and bool(wish.said[0].occurrence.trace.started)


def stated_rules(corpus: Corpus) -> Iterator[Lesson]:
    """Every rule that a user laid down, be it only once."""
    said: dict[Meaning, list[Sentence]] = defaultdict(list)
    for sentence in corpus.once(sentences_in):
        if sentence.force and _can_be_quoted(sentence.text) and meaning_of(sentence.text):
            said[meaning_of(sentence.text)].append(sentence)
    for meaning, sentences in said.items():
        evidence = independent(sentence.occurrence for sentence in sentences)
        claim = LessonClaim("correction", "", tuple(sorted(meaning)))
        yield Lesson(claim, _as_a_line(sentences[0].text), evidence, TOKENS_TO_CORRECT * len(evidence), is_offer=True)


def remembered_rules(corpus: Corpus) -> Iterator[Lesson]:
    """What agents saved to memory as a rule or as the user's feedback: once each, and feedback first."""
    found: dict[frozenset[str], Lesson] = {}
    for trace in reversed(corpus.unfailed):
        for note in trace.notes if len(found) < MAX_WISHES else ():
            is_a_rule = note.is_feedback or INSISTS.match(note.text)
            words = note.text.rstrip(".")
            if is_a_rule and not note.was_read and _can_be_quoted(words) and not POINTS.search(words):
                claim = LessonClaim("memory", "", tuple(sorted(meaning_of(words))))
                evidence = (Occurrence(trace, note.step),)
                subjects = frozenset(subjects_in(words))
                if all(len(subjects & other) < SAME_REQUEST * len(subjects | other) for other in found):
                    score = TOKENS_TO_CORRECT * (1 + note.is_feedback)
                    found[subjects] = Lesson(claim, _as_a_line(words), evidence, score, is_offer=True)
    yield from sorted(found.values(), key=lambda lesson: -lesson.score)[:MAX_NOTES]


def against_wish(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the user said the opposite."""
    rule = frozenset(claim.subject)
    return list(independent(seen for meaning, seen in corpus.once(_rules_in) if opposes(meaning, rule)))


def sentences_in(corpus: Corpus) -> list[Sentence]:
    """What users typed. A correction counts even in a run that went on to fail."""
    found: list[Sentence] = []
    for trace in reversed(corpus.traces):
        for step, remark, interrupts in reversed(trace.remarks) if len(found) < MAX_SENTENCES else ():
            for part in map(_cut_short, SENTENCE_END.split(remark)):
                text = LEAD_IN.sub("", part.strip(), count=1).rstrip(".!,。！ ")
                if len(text) <= MAX_SENTENCE and not PRINTED.search(text) and (subjects := subjects_in(text)):
                    force = max(force_of(part), force_of(text))
                    found.append(Sentence(text, Occurrence(trace, step), frozenset(subjects), force, interrupts))
    return found[::-1]


def _cut_short(sentence: str) -> str:
    """Of a long sentence that opens with a rule, the clauses before it goes on to the task."""
    if len(sentence) <= MAX_LINE or not INSISTS.match(sentence):
        return sentence
    ends = [found.start() for found in GOES_ON.finditer(sentence, 0, MAX_LINE)]
    return sentence[: ends[0]] if ends and not QUALIFIES.search(sentence, ends[0]) else sentence


def _rules_in(corpus: Corpus) -> list[tuple[Meaning, Occurrence]]:
    return [(meaning_of(one.text), one.occurrence) for one in corpus.once(sentences_in) if one.force]


def _phrases(sentence: Sentence) -> set[Phrase]:
    """Pairs of words that stand close together; and single ones, if they are names or all that is insisted on."""
    words = subjects_in(sentence.text)
    pairs = {tuple(sorted({one, other})) for at, one in enumerate(words) for other in words[at + 1 : at + REACH]}
    rare = sentence.subjects - EVERYDAY
    singles = {(word,) for word in rare if "/" in word or (sentence.force and len(rare) <= 2)}
    return {pair for pair in pairs if len(pair) == 2 and not EVERYDAY.issuperset(pair)} | singles


def _weight(phrase: Phrase, sentences: list[Sentence], uses: Counter[str]) -> float:
    """How much a phrase looks like a standing wish. A mere topic recurs too, but in sentences that share no more."""
    by_run = {one.occurrence.trace.origin: one for one in sorted(sentences, key=lambda one: one.force)}
    said = list(by_run.values())
    pairs = list(combinations(said[-MAX_COMPARED:], 2))
    likeness = sum(_likeness(one, other) for one, other in pairs) / len(pairs) if pairs else 0
    # How much of its rarest word's use the phrase accounts for.
    cohesion = len(sentences) / min(uses[word] for word in phrase if word not in EVERYDAY)
    force = sum(one.force + one.interrupts / 2 for one in said) / len(said)
    asks = sum(not (one.text.endswith(("?", "？")) or REPORTS.match(one.text)) for one in said)
    # What is said on one day alone is that day's task.
    days = {one.occurrence.trace.started[:10] or one.occurrence.trace.id for one in said}
    spread = math.log2((2 * len(said) + len(days)) / 3)
    return spread * math.sqrt(likeness * cohesion) * (0.6 + 2.4 * force) * asks / len(said)


def _likeness(one: Sentence, other: Sentence) -> float:
    return len(one.subjects & other.subjects) / len(one.subjects | other.subjects)


def _best_first(sentences: list[Sentence]) -> tuple[Sentence, ...]:
    others = sentences[-MAX_COMPARED:]

    def merit(one: Sentence) -> tuple[float, str]:
        typical = sum(_likeness(one, other) for other in others) / len(others)
        # What is tacked on to another run's sentence may be private, or meant for one task.
        has_a_tail = any(one.text.startswith(f"{other.text},") for other in others)
        standing = 2 * _can_be_quoted(one.text) + 0.25 * (one.force == 1) - 0.35 * bool(POINTS.search(one.text))
        return -(standing + typical - has_a_tail / 10 - abs(length_of(one.text) - 7) / 100), one.text

    best: dict[str, Sentence] = {}
    for sentence in sorted(sentences, key=merit):
        best.setdefault(sentence.occurrence.trace.origin, sentence)
    return tuple(best.values())


def _can_be_quoted(text: str) -> bool:
    is_whole = len(subjects_in(text)) >= 2 and (length_of(text) > 2 or not text.isascii() or force_of(text) > 0)
    is_whole = is_whole and not text.endswith(("?", "？", ":")) and text.count("`") % 2 == 0
    return is_whole and len(text) <= MAX_LINE and text.isprintable() and not MARKUP.search(MENTION.sub("", text))


def _as_a_line(words: str) -> str:
    # A Korean sentence that opens with a Latin word opens with a name.
    return f"- {words if HANGUL.search(words) else words[0].upper() + words[1:]}."
