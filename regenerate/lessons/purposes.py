"""What a command is for, in the words that agents agree on when they describe their calls."""

import re
from collections import Counter

from agentlint.regenerate.evidence.grammar import EVERYDAY, subjects_in
from agentlint.regenerate.evidence.safety import is_harmless
from agentlint.regenerate.evidence.values import is_common
from agentlint.regenerate.lessons.lesson import Corpus, Use
from agentlint.regenerate.lessons.spelling import HALF

MOST_WORDS = 6
WORD = re.compile(r"[A-Za-z]+(?:-[A-Za-z]+)*")


def described_purpose(uses: list[Use], corpus: Corpus) -> str:
    """The longest opening of a description whose words half of the runs use; or nothing.

    It is an agent's prose, so each word must be an everyday one or one that the checkout shows.
    """
    said = list({trace.origin: one.description for trace, one in uses if one.description}.values())
    runs = Counter(stem for text in said for stem in set(subjects_in(text)))
    agreed = {stem for stem, count in runs.items() if count >= max(corpus.min_runs, HALF * len(said))}
    openings = (_opening(text, agreed, corpus) for text in sorted(set(said)))
    best = max(openings, key=lambda opening: (len(subjects_in(opening)), -len(opening)), default="")
    # "Run e2e" would only repeat the command.
    says_more = set(subjects_in(best)) - {"run", *subjects_in(" ".join(uses[0][1].head))}
    return best[0].upper() + best[1:] if len(subjects_in(best)) > 1 and says_more and is_harmless(best) else ""


def _opening(text: str, agreed: set[str], corpus: Corpus) -> str:
    words: list[str] = []
    for word in text.removesuffix(" in background").split()[:MOST_WORDS]:
        stems = subjects_in(word)
        if not (WORD.fullmatch(word) and agreed.issuperset(stems)):
            break
        if not (EVERYDAY.issuperset(stems) or is_common(word) or corpus.checkout.shows(word.lower())):
            break
        words.append(word)
    while words and not subjects_in(words[-1]):
        words.pop()
    return " ".join(words)
