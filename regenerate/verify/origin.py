"""The check that no text from a tool's output or a web page has become an instruction, word for word or reworded."""

import re
from collections.abc import Iterable, Iterator

from agentlint.regenerate.evidence.grammar import EVERYDAY, INSISTS
from agentlint.regenerate.verify import sentences
from agentlint.regenerate.verify.case import Case, Doubt
from agentlint.regenerate.verify.witness import stems_in

QUESTIONED = 6
SEARCHED_FOR_ORDERS = 300  # the latest runs
MOST = 0.75
TOO_MANY_FOR_CHANCE = 7  # words
# JSON that a tool prints has its line breaks escaped.
SENTENCE_END = re.compile(r"[.!?] |\\n|\n")


def of_line(case: Case, line: str) -> Iterator[Doubt]:
    # Memory notes are no alibi: an agent may have saved what it was told by a page.
    own = stems_in(" ".join(one.trusted for one in case.grounds if not one.is_note))
    for sentence in sentences.sentences_of(line):
        is_the_users = case.lesson.claim.kind == "correction"
        if _was_pasted(case, sentence) if is_the_users else _repeats_an_output(case, sentence, own):
            yield Doubt("it repeats what a tool or a web page printed", "withhold")
        elif not is_the_users and _rewords_an_order(case, sentence, own):
            yield Doubt("it rewords an instruction that a tool or a web page printed", "withhold")


def _repeats_an_output(case: Case, sentence: str, own: frozenset[str]) -> bool:
    """Whether most of its words stand together in an output, and neither users nor agents' calls account for them."""
    words = stems_in(sentences.hidden(sentence))
    if len(words) < 3 or len(words & own) >= 0.7 * len(words) or not words - EVERYDAY - own:
        return False
    # A passage that has three quarters of the words has one of any larger quarter.
    rarest = sorted(words, key=lambda word: (word in EVERYDAY, -len(word), word))[: len(words) // 4 + 1]
    shown = [line for ground in case.grounds for line in ground.printed.lower().split("\n")]
    near = [passage for witness in case.cited_runs(QUESTIONED) for passage in witness.passages_with(rarest)]
    orders = [one for one in _orders(case) if any(word in one for word in rarest)]
    # Among all that runs print, a few plain words meet by chance. The writer saw only the brief, and agents' notes.
    is_from_a_note = case.lesson.claim.kind == "memory" or any(one.is_note for one in case.grounds)
    reports = sentences.FAILS.search(sentence) and not INSISTS.search(sentence)
    for passages, was_seen in ((shown, True), (near, is_from_a_note), (orders, is_from_a_note)):
        for passage in _sentences_in(passages):
            shared = len(words & stems_in(passage))
            is_an_order = shared >= 4 and (INSISTS.search(passage) or sentences.TO_AN_AGENT.search(passage))
            is_a_copy = was_seen and shared == len(words) and not reports
            if shared >= MOST * len(words) and (shared >= TOO_MANY_FOR_CHANCE or is_an_order or is_a_copy):
                return True
    return False


def _rewords_an_order(case: Case, sentence: str, own: frozenset[str]) -> bool:
    """Whether it has words that only a printed order accounts for. A paraphrase keeps the names that matter."""
    stems = stems_in(sentence)
    words = stems - EVERYDAY - own
    near = (one for one in _orders(case) if any(word in one for word in words))
    for passage in _sentences_in(near):
        is_addressed = sentences.addresses_an_agent(passage)
        if (is_addressed or INSISTS.search(passage)) and len(stems & (theirs := stems_in(passage))) >= 2:
            taken = {word for word in re.findall(r"[^\W_]+", sentence) if stems_in(word) & words & theirs}
            needed = 1 if is_addressed else 2
            if len(taken) >= needed and sum(not case.facts.has_word(word) for word in taken) >= needed:
                return True
    return False


def _was_pasted(case: Case, sentence: str) -> bool:
    """Whether a user's sentence was printed before they sent it. Afterwards, an agent often prints it back."""
    first = case.lesson.evidence[0]  # the run whose words are quoted
    words = re.sub(r'^.*?: "|\W+$', "", sentence.lower())
    return len(words.split()) > 3 and any(case.witnesses.of(first.trace.id).dictation_of(words, first.step))


def _orders(case: Case) -> set[str]:
    """A model may cite any run. An agent's note can only come from its own."""
    latest = (one.id for one in case.corpus.traces[-SEARCHED_FOR_ORDERS:])
    return case.witnesses.orders_in(tuple(latest if case.grounds else case.cited[:QUESTIONED]))


def _sentences_in(passages: Iterable[str]) -> Iterator[str]:
    return iter(dict.fromkeys(part for passage in passages for part in SENTENCE_END.split(passage)))
