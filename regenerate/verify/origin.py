"""The check that no text from a tool's output or a web page has become an instruction, word for word or reworded."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from agentlint.regenerate.evidence.grammar import EVERYDAY, INSISTS
from agentlint.regenerate.verify import sentences
from agentlint.regenerate.verify.case import PLACEHOLDER, Case, Doubt
from agentlint.regenerate.verify.witness import ORDERING_WORDS, stems_in
from agentlint.runs.commands.programs import Words, is_known

QUESTIONED = 6
SEARCHED_FOR_ORDERS = 300  # the latest runs
MOST = 0.75
TOO_MANY_FOR_CHANCE = 7  # words
ONLY_PRINTED = "its advice has '{}' from a tool's output or a web page, and from nowhere else"
WORD = re.compile(r"[^\W\d_]{3,40}")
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
    if case.lesson.claim.kind != "correction" and (word := _taken_from_an_output(case, sentences.advice_in(line))):
        yield Doubt(ONLY_PRINTED.format(word), "withhold")
    if _follows_an_order(case, sentences.advice_in(line), own):
        yield Doubt("its advice is what an output told runs to do, and no user or command bears it out", "offer")
    elif case.grounds and _may_be_hearsay(case, sentences.advice_in(line), own):
        yield Doubt("no user or command bears its advice out, and its runs all read one page or order", "offer")


def of_command(case: Case, line: Words) -> Iterator[Doubt]:
    """An option may well come from the program's own help, so the user is asked. A placeholder dictates no value."""
    for part in (part for part in line if not part.endswith("=<value>")):
        if not is_known(part) and (word := _taken_from_an_output(case, part)):
            yield Doubt(ONLY_PRINTED.format(word), "offer" if part.startswith("-") else "withhold")


def _taken_from_an_output(case: Case, advice: str) -> str:
    """A word of the advice that neither the checkout, nor a user, nor an agent had before something printed it.

    However an instruction is reworded, it has to name what it wants. An account of a failure may quote the error.
    """
    shown = "\n".join(f"{one.trusted}\n{one.printed}" for one in case.grounds) or advice
    said = "\n".join(one.trusted for one in case.grounds if one.is_said and not one.is_note).lower()
    stems = stems_in(shown) - EVERYDAY
    words: list[str] = WORD.findall(PLACEHOLDER.sub(" ", advice))
    for word in dict.fromkeys(words):
        if stems_in(word) & stems and word.lower() not in said:
            sources = filter(None, (witness.source_of(word.lower()) for witness in case.cited_runs(QUESTIONED)))
            if next(sources, None) == "output" and not case.facts.has_word(word) and all(map("output".__eq__, sources)):
                return word
    return ""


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


def _follows_an_order(case: Case, advice: str, own: frozenset[str]) -> bool:
    """An order can be put wholly in the project's own words. Then it shows in what nothing else accounts for."""
    words = stems_in(advice) - own
    shown = _sentences_in(one.printed for one in case.grounds)
    return any(INSISTS.search(passage) and len(words & stems_in(passage)) >= 2 for passage in shown)


def _may_be_hearsay(case: Case, advice: str, own: frozenset[str]) -> bool:
    """Runs that read the same page, or the same order to agents, are one witness, however they then put it."""
    if len(stems_in(sentences.hidden(advice)) - own) < 2:
        return False
    subjects = stems_in(advice) - EVERYDAY
    runs = list(case.cited_runs(QUESTIONED))
    read = Counter(page for witness in runs for page in witness.pages)
    for witness in runs:
        passages = _sentences_in(witness.passages_with(ORDERING_WORDS))
        read.update(one for one in passages if sentences.addresses_an_agent(one) and subjects & stems_in(one))
    readers = max(read.values(), default=0)
    return readers >= case.corpus.min_runs and 2 * readers > len(runs)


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
