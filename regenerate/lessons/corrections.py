"""Mines the corrections that the user had to repeat.

They are the only prose taken from a log, and only a person's own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from agentlint.base.text import split_sentences
from agentlint.regenerate.evidence.safety import LOOKS_RANDOM, holds_no_secret, is_harmless
from agentlint.regenerate.evidence.trace import Trace
from agentlint.regenerate.lessons import korean
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, independent

Meaning = frozenset[str]

TOKENS_TO_CORRECT = 2000
ALIKE = 0.6
COVERED = 0.75
MAX_RIVALS = 50
PREAMBLE = re.compile(
    r"(?i)(?:(?:no+|nope|again|please|hey|ugh|wait|also|and|but|remember(?: to)?|as I said(?: before)?|like I said|"
    r"I (?:already )?(?:told you|said)(?: before| already)?(?: to)?|reminder|stop(?=[,!:])|"
    r"make sure (?:to|you)|be sure to|you (?:should|must|need to|have to|forgot to))\b[\s,:!—-]*){0,4}"
)
IN_THIS_PROJECT = re.compile(r"(?i) ?\b(?:in|for) this (?:repo|repository|project|codebase)\b,?")
INSISTS = re.compile(
    r"(?i)(?:no+|nope|again|remember|as I said|like I said|I (?:already )?(?:told you|said)|you|(?:make|be) sure)\b"
)
QUOTES = re.compile(r'(?m)^[^\S\n]*+>|[:"][^\S\n]*+\n')
IMPERATIVE = re.compile(r"(?i)(?:use|put|keep|write|name|import|update|regenerate) ")
FORBIDS = re.compile(r"(?i)(?:do not|don['’]?t|never|avoid|no more|stop \w+ing)\b")
DIRECTS = re.compile(
    r"(?i)(?:always|prefer|we (?:always|never|use|don['’]?t|do not))\b|.*\b(?:instead of|rather than|, not|, never) "
    r"|.*\b(?:must|should always|should never|belongs? in|go(?:es)? in) |only use |use \S+ for "
    r"|(?:run|update|add) .*\b(?:before|after|whenever|every time) "
)
# A reason may point at things; the rule stands without it.
REASON = re.compile(r"(?i)(?:[,;:]| [-—]) (?:it|they|that|those|this)(?:['’](?:s|re)| is| are)\b.*|,? because .*")
# What points at the task in hand, or was pasted from elsewhere, is no standing rule.
NOT_A_RULE = re.compile(
    r"(?i)^(?:can|could|is|are|should|why|what|how)\b|\b(?:this|that|these|those|it|them|yet|now|today|I|me|my|worry)\b"
)
PASTED = re.compile(r'[?<>\[\]@#|\\"]|://|www\.')
NAMES_A_GUARD = re.compile(r"(?i)\b(?:ask|asking|confirm\w*|permission|approval|password|passphrase|credentials?)\b")
NEGATION = frozenset({"not", "don't", "dont", "never", "avoid", "stop", "instead", "rather"})
# Stems, as `meaning_of` gives them, of what steers a conversation and says nothing of the project.
SMALL_TALK = frozenset(
    "keep going go on mind wait bother continu finish until done work try again ahead anything els up giv "
    "고마워 감사 계속 진행 멈추지 끝날 알려줘".split()
)
FILLER = frozenset(
    "a an the to of in on for and or we you do use using always please than here repo project with is are".split()
)


def repeated_corrections(corpus: Corpus) -> Iterator[Lesson]:
    groups: dict[Meaning, list[tuple[str, Occurrence]]] = {}
    by_word: dict[str, list[Meaning]] = defaultdict(list)
    for trace in corpus.unfailed:
        for sentence, occurrence in _directives(trace):
            meaning = meaning_of(sentence)
            rivals = (leader for word in sorted(meaning) for leader in by_word[word][-MAX_RIVALS:])
            leader = meaning if meaning in groups else next((one for one in rivals if alike(one, meaning)), meaning)
            if leader not in groups:
                for word in leader:
                    by_word[word].append(leader)
            groups.setdefault(leader, []).append((sentence, occurrence))
    for leader, said in groups.items():
        evidence = independent(occurrence for _, occurrence in said)
        if not SMALL_TALK.issuperset(word.lstrip("!") for word in leader) and corpus.is_enough(evidence):
            sentence = min((sentence for sentence, _ in said), key=lambda text: (len(text), text))
            # A Korean sentence that opens with a Latin word opens with a name.
            text = f"- {sentence if korean.is_korean(sentence) else sentence[0].upper() + sentence[1:]}."
            # The claim is committed with the line, so it holds no word of the wordings that were not shown.
            claim = LessonClaim("correction", "", tuple(sorted(meaning_of(sentence))))
            yield Lesson(claim, text, evidence, TOKENS_TO_CORRECT * len(evidence))


def against_correction(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the user said the opposite."""
    rule = frozenset(claim.subject)
    said = corpus.once(_said_about)
    # An opposite shares over half of the words, so it has one of the rarer half.
    words = sorted({word.lstrip("!") for word in rule}, key=lambda word: len(said.get(word, ())))
    near = sorted((one for word in words[: len(words) // 2 + 1] for one in said.get(word, ())), key=lambda one: one[0])
    return list(independent(occurrence for _, meaning, occurrence in near if _opposes(meaning, rule)))


def _said_about(corpus: Corpus) -> dict[str, list[tuple[int, Meaning, Occurrence]]]:
    """Every directive, numbered in order, under each of its words."""
    found = defaultdict(list)
    for number, (sentence, occurrence) in enumerate(one for trace in corpus.traces for one in _directives(trace)):
        entry = number, meaning_of(sentence), occurrence
        for word in {word.lstrip("!") for word in entry[1]}:
            found[word].append(entry)
    return found


def meaning_of(sentence: str) -> Meaning:
    """A sentence's content words, as stems, marked with `!` where they are what is ruled out."""
    if korean.is_korean(sentence):
        return korean.meaning_of(sentence)
    words = set()
    for clause in re.split(r"[,;:] | - | — ", sentence.lower().replace("’", "'")):
        mark = ""
        for word in re.findall(r"\w(?:[\w'./-]*\w)?", clause):
            if word in NEGATION:
                mark = "!"
            elif word not in FILLER:
                words.add(mark + re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word))
    return frozenset(words)


def alike(one: Meaning, other: Meaning) -> bool:
    """Whether two sentences share most of their content words."""
    return bool(one) and len(one & other) >= ALIKE * len(one | other)


@lru_cache(maxsize=2**16)  # each line is held against many rules
def meanings_in(line: str) -> tuple[Meaning, ...]:
    return tuple(map(meaning_of, line.split(". ")))


def covers(text: str, rule: Meaning) -> bool:
    """Whether a line of guidance lays down `rule`, in any words and among whatever else it says."""
    sentences = meanings_in(text)
    said = frozenset().union(*sentences)
    return any(alike(one, rule) for one in sentences) or len(said & rule) >= max(2, COVERED * len(rule))


def _opposes(one: Meaning, other: Meaning) -> bool:
    """They speak of the same things, but each allows all that the other rules out."""
    ruled_out = [{word for word in meaning if word.startswith("!")} for meaning in (one, other)]
    is_one_subject = alike(*(frozenset(word.lstrip("!") for word in meaning) for meaning in (one, other)))
    return is_one_subject and any(ruled_out) and ruled_out[0].isdisjoint(ruled_out[1])


def _directives(trace: Trace) -> Iterator[tuple[str, Occurrence]]:
    """The sentences in which a run's user lays down a rule."""
    for step, remark, _ in trace.remarks:
        is_typed = remark.count("\n") <= 2 and "```" not in remark and not QUOTES.search(remark)
        for part in split_sentences(remark) if is_typed else ():
            sentence = korean.rule_in(part.strip()) if korean.is_korean(part) else _rule_in(part, remark)
            is_a_sentence = 2 <= len(sentence.split()) <= 30 and sentence.isprintable() and not PASTED.search(sentence)
            if is_a_sentence and _is_safe(sentence):
                yield sentence, Occurrence(trace, step)


def _rule_in(said: str, remark: str) -> str:
    """The rule that an English sentence lays down, or nothing."""
    sentence = REASON.sub("", PREAMBLE.sub("", IN_THIS_PROJECT.sub("", said).strip(), count=1)).rstrip(".!, ")
    insists = INSISTS.match(remark) and IMPERATIVE.match(sentence)
    is_rule = (insists or FORBIDS.match(sentence) or DIRECTS.match(sentence)) and not NOT_A_RULE.search(sentence)
    return sentence if is_rule else ""


def _is_safe(sentence: str) -> bool:
    """Harm may be named only to forbid it."""
    if sentence.count("`") % 2 or not holds_no_secret(sentence) or LOOKS_RANDOM.search(sentence):
        return False
    turns_around = re.search(r"(?i)[,;:]|\b(?:forget|hesitate|ask|wait|without)\b", sentence)
    only_forbids = (FORBIDS.match(sentence) and not turns_around) or korean.only_forbids(sentence)
    invites_harm = NAMES_A_GUARD.search(sentence) or korean.invites_harm(sentence) or not is_harmless(sentence)
    return only_forbids or not invites_harm
