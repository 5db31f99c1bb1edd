"""What a sentence says, as a set of stems, so that two wordings of one rule can be told to agree or to clash.

The ledger and the list of declined offers store these stems.
"""

import re
from functools import lru_cache

from agentlint.base.words import in_pairs

Meaning = frozenset[str]

ALIKE = 0.6
COVERED = 0.75
NEGATION = frozenset(
    "not don't dont never avoid stop instead rather nunca não evita evite nicht niemals statt jamais не никогда "
    "不要 不用 禁止".split()
)
FILLER = frozenset(
    "a an the to of in on for and or we you do use using always please than here repo project with is are".split()
)
HANGUL = re.compile(r"[가-힣]")
# In Korean, endings carry the mood, and a negation follows what it rules out.
KOREAN_NEGATION = re.compile(r"말고|대신에?|아니[라고]|금지\S{0,4}|(?<=지) ?(?:마|말)\S{0,6}|안 ?[돼된됩]\S{0,4}")
KOREAN_ENDING = re.compile(r"(?<=..)(?:[하해합할한]\S{0,8}|으로|에서|에는|[은는이가을를에로도만])$")
KOREAN_FILLER = re.compile(
    r"(?:쓰|써|쓸|사용|이용|하|해|합|주세|줘)\S*|항상|언제나|반드시|무조건|절대로?|앞으로는?|매번|꼭|좀|제발|때는?|으로|에서는?|에는|[은는이가을를에로도만]"
)


def meaning_of(sentence: str) -> Meaning:
    """A sentence's content words, as stems, marked with `!` where they are what is ruled out."""
    if HANGUL.search(sentence):
        return _korean_meaning(sentence)
    words = set()
    for clause in re.split(r"[,;:] | - | — |[，、；]", sentence.lower().replace("’", "'")):
        mark = ""
        for word in re.findall(r"\w(?:[\w'./-]*\w)?", in_pairs(clause)):
            if word in NEGATION:
                mark = "!"
            elif word not in FILLER:
                words.add(mark + re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word))
    return frozenset(words)


def alike(one: Meaning, other: Meaning) -> bool:
    """Whether two sentences share most of their content words."""
    return bool(one) and len(one & other) >= ALIKE * len(one | other)


def opposes(one: Meaning, other: Meaning) -> bool:
    """They speak of the same things, but each allows all that the other rules out."""
    ruled_out = [{word for word in meaning if word.startswith("!")} for meaning in (one, other)]
    is_one_subject = alike(*(frozenset(word.lstrip("!") for word in meaning) for meaning in (one, other)))
    return is_one_subject and any(ruled_out) and ruled_out[0].isdisjoint(ruled_out[1])


@lru_cache(maxsize=2**16)  # each line is held against many rules
def meanings_in(line: str) -> tuple[Meaning, ...]:
    return tuple(map(meaning_of, line.split(". ")))


def covers(text: str, rule: Meaning) -> bool:
    """Whether a line of guidance lays down `rule`, in any words and among whatever else it says."""
    sentences = meanings_in(text)
    said = frozenset().union(*sentences)
    return any(alike(one, rule) for one in sentences) or len(said & rule) >= max(2, COVERED * len(rule))


def korean_stems(text: str) -> list[str]:
    words = re.findall(r"[가-힣]+|[a-z0-9_](?:[a-z0-9_./-]*[a-z0-9_])?", text)
    return [KOREAN_ENDING.sub("", word) for word in words if not KOREAN_FILLER.fullmatch(word)]


def _korean_meaning(sentence: str) -> Meaning:
    *ruled_out, rest = KOREAN_NEGATION.split(sentence.lower())
    meaning = set(korean_stems(rest))
    for part in ruled_out:
        stems = korean_stems(part)
        # In "for logs, not print but structlog", only the last word is ruled out.
        kept = max(0, len(stems) - 1) if meaning else 0
        meaning.update(stems[:kept], (f"!{stem}" for stem in stems[kept:]))
    return frozenset(meaning)
