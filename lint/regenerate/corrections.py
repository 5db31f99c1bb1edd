"""Corrections that the user had to repeat. They are the only prose taken from a log, and only a person's own."""

import re
from collections import defaultdict
from collections.abc import Iterator

from agentlint.lint.regenerate.lesson import Claim, Lesson, Sighting, Study, independent
from agentlint.lint.regenerate.safety import holds_no_secret, is_harmless
from agentlint.lint.regenerate.trace import Trace

Meaning = frozenset[str]

TOKENS_TO_CORRECT = 2000
ALIKE = 0.6
MAX_RIVALS = 50
PREAMBLE = re.compile(
    r"(?i)(?:(?:no+|nope|again|please|hey|ugh|wait|also|and|but|remember(?: to)?|as I said(?: before)?|like I said|"
    r"I (?:already )?(?:told you|said)(?: before| already)?(?: to)?|reminder|stop(?=[,!:]))\b[\s,:!—-]*){0,4}"
)
IN_THIS_PROJECT = re.compile(r"(?i) ?\b(?:in|for) this (?:repo|repository|project|codebase)\b,?")
INSISTS = re.compile(r"(?i)(?:no+|nope|again|remember|as I said|like I said|I (?:already )?(?:told you|said))\b")
IMPERATIVE = re.compile(r"(?i)(?:use|put|keep|write|name|import) ")
FORBIDS = re.compile(r"(?i)(?:do not|don['’]?t|never|avoid|stop \w+ing)\b")
DIRECTS = re.compile(
    r"(?i)(?:always|prefer|we (?:always|never|use|don['’]?t|do not))\b|.*\b(?:instead of|rather than|, not) "
)
# What points at the task in hand, or was pasted from elsewhere, is no standing rule.
NOT_A_RULE = re.compile(
    r"(?i)^(?:can|could|is|are|should|why|what|how)\b|\b(?:this|that|these|those|it|them|yet|now|today|I|me|my|worry)\b|[?<>\[\]@#|\\\"]|://|www\."
)
NEGATION = frozenset({"not", "don't", "dont", "never", "avoid", "stop", "instead", "rather"})
FILLER = frozenset(
    "a an the to of in on for and or we you do use using always please than here repo project with is are".split()
)


def repeated_corrections(study: Study) -> Iterator[Lesson]:
    groups: dict[Meaning, list[tuple[str, Sighting]]] = {}
    by_word: dict[str, list[Meaning]] = defaultdict(list)
    for trace in study.teachers:
        for sentence, sighting in _directives(trace):
            meaning = meaning_of(sentence)
            rivals = (leader for word in sorted(meaning) for leader in by_word[word][-MAX_RIVALS:])
            leader = meaning if meaning in groups else next((one for one in rivals if alike(one, meaning)), meaning)
            if leader not in groups:
                for word in leader:
                    by_word[word].append(leader)
            groups.setdefault(leader, []).append((sentence, sighting))
    for leader, said in groups.items():
        evidence = independent(sighting for _, sighting in said)
        if leader and study.is_enough(evidence):
            sentence = min((sentence for sentence, _ in said), key=lambda text: (len(text), text))
            text = f"- {sentence[0].upper()}{sentence[1:]}."
            yield Lesson(
                Claim("correction", "", tuple(sorted(leader))), text, evidence, TOKENS_TO_CORRECT * len(evidence)
            )


def against_correction(claim: Claim, study: Study) -> list[Sighting]:
    """Runs in which the user said the opposite."""
    said = (directive for trace in study.traces for directive in _directives(trace))
    return list(
        independent(seen for sentence, seen in said if _opposes(meaning_of(sentence), frozenset(claim.subject)))
    )


def meaning_of(sentence: str) -> Meaning:
    """Its content words, marked with `!` where they are what is ruled out."""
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
    return bool(one) and len(one & other) >= ALIKE * len(one | other)


def _opposes(one: Meaning, other: Meaning) -> bool:
    """They speak of the same things, but each allows all that the other rules out."""
    ruled_out = [{word for word in meaning if word.startswith("!")} for meaning in (one, other)]
    is_one_subject = alike(*(frozenset(word.lstrip("!") for word in meaning) for meaning in (one, other)))
    return is_one_subject and any(ruled_out) and ruled_out[0].isdisjoint(ruled_out[1])


def _directives(trace: Trace) -> Iterator[tuple[str, Sighting]]:
    for step, remark in trace.remarks:
        is_typed = remark.count("\n") <= 2 and "```" not in remark and not re.search(r"^\s*>|[:\"]\s*\n", remark, re.M)
        for part in re.split(r"(?<=[.!?])\s+|\n", remark) if is_typed else ():
            said = IN_THIS_PROJECT.sub("", part).strip()
            sentence = PREAMBLE.sub("", said, count=1).rstrip(".!, ")
            insists = INSISTS.match(remark) and IMPERATIVE.match(sentence)
            is_rule = (insists or FORBIDS.match(sentence) or DIRECTS.match(sentence)) and not NOT_A_RULE.search(
                sentence
            )
            if is_rule and 2 <= len(sentence.split()) <= 30 and sentence.isprintable() and _is_safe(sentence):
                yield sentence, Sighting(trace, step)


def _is_safe(sentence: str) -> bool:
    """Harm may be named only to forbid it."""
    only_forbids = FORBIDS.match(sentence) and not re.search(
        r"(?i)[,;:]|\b(?:forget|hesitate|ask|wait|without)\b", sentence
    )
    drops_a_guard = re.search(r"(?i)\b(?:ask|asking|confirm\w*|permission|approval)\b", sentence) and not only_forbids
    is_intact = sentence.count("`") % 2 == 0 and holds_no_secret(sentence)
    return is_intact and not drops_a_guard and bool(only_forbids or is_harmless(sentence))
