"""Lists the words that guidance treats as names, so that a pointer keeps their capitals."""

from collections import Counter

from agentlint.lint.slim.titles import words_within_sentences
from benchmarks.placement.labels import Labelled

FEWEST_OWNERS = 3


def usual_names(files: list[Labelled]) -> list[str]:
    """Those that most owners write with a capital."""
    uses = {(source.repo.partition("/")[0], word) for source in files for word in words_within_sentences(source.file)}
    owners = Counter(word for _, word in uses)
    return sorted(word for word, count in owners.items() if count >= FEWEST_OWNERS and count > 2 * owners[word.lower()])
