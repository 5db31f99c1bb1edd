"""What all miners share: a lesson, the claim that it makes, and the corpus of runs that it is mined from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal, NamedTuple, TypeVar

from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.trace import Trace, TracedCommand
from agentlint.regenerate.evidence.values import HarmlessValues, opens_with
from agentlint.runs.commands.programs import Words

MIN_RUNS = 3
MOST = 0.8  # the share that counts as "most runs"
TOKENS_TO_REPAIR = 300  # a change that missed a file
INDEXED_WORDS = 3
# Claims of lines that a user, an agent or a model worded. Their subject is the stems of the words.
PROSE_KINDS = ("correction", "memory", "proposed")
Index = TypeVar("Index")
Use = tuple[Trace, TracedCommand]


class LessonClaim(NamedTuple):
    """What a line asserts, in a form that runs and the checkout can be held against."""

    kind: str
    folder: str
    subject: Words
    remedy: Words = ()
    elsewhere: str | None = None  # the remedy's folder, if it is not `folder`

    @property
    def topic(self) -> tuple[str, str, Words]:
        """Two claims on one topic are rivals: a file holds only one of them."""
        return self.kind, self.folder, self.subject

    @property
    def remedy_folder(self) -> str:
        return self.folder if self.elsewhere is None else self.elsewhere


class Occurrence(NamedTuple):
    """A step of a run that speaks for or against a lesson, and what the mistake there cost."""

    trace: Trace
    step: int
    steps_lost: int = 0
    tokens_lost: int = 0


@dataclass(frozen=True)
class Lesson:
    """One line of guidance, with the claim that it makes and the runs that show it."""

    claim: LessonClaim
    text: str
    evidence: tuple[Occurrence, ...]  # one for each independent run
    score: int  # about how many tokens of conversation the line would have saved
    skill: tuple[str, str] | None = None  # name and description, for a lesson that makes a skill of its own
    is_offer: bool = False  # the runs suggest it without stating it, so it waits for a yes
    is_local: bool = False  # it holds on one machine: its shell, its PATH or its sandbox
    # The commands and paths that the text names besides those of the claim, for the verifier.
    advises: tuple[tuple[str, Words], ...] = ()  # each with its folder
    warns_of: tuple[Words, ...] = ()
    paths: Words = ()
    absent: Words = ()  # paths that it says are not there, or are ignored
    caution: str = ""  # the verifier's doubt, for whoever is asked to accept it

    @property
    def last_seen(self) -> str:
        return max((occurrence.trace.started for occurrence in self.evidence), default="")


RecurrenceKind = Literal["failure", "refusal", "rule", "habit", "sequence", "upkeep", "hunt", "wrong path"]


class Example(NamedTuple):
    """One instance of a recurrence, in the log's own words. They are untrusted."""

    occurrence: Occurrence
    call: str  # the command, or what was searched for or opened
    output: str = ""  # the line that shows the error
    then: str = ""  # what the run did next that worked


@dataclass(frozen=True)
class Recurrence:
    """Something that independent runs kept doing or meeting, whether or not it can be worded without a model."""

    kind: RecurrenceKind
    subject: str  # a normalised error, a command or a path; untrusted
    evidence: tuple[Occurrence, ...]  # one for each independent run
    examples: tuple[Example, ...] = ()  # at most three, from different runs
    cure: str = ""  # what most of those runs did next, and stopped failing with
    is_local: bool = False
    lessons: tuple[Lesson, ...] = ()  # its wording, if it has one


class Corpus:
    """The runs to learn from. A failed run can speak against a lesson, but never for one."""

    def __init__(self, traces: list[Trace], checkout: Checkout, min_runs: int = MIN_RUNS) -> None:
        self.traces, self.checkout, self.min_runs = traces, checkout, min_runs
        self.values = HarmlessValues(checkout)
        self.unfailed = [trace for trace in traces if trace.status != "failure"]
        self._indexes: dict[object, Any] = {}
        self.runs = len({trace.origin for trace in self.unfailed})
        self._by_opening: dict[Words, list[Use]] = defaultdict(list)
        for trace in traces:
            for attempt in trace.attempts:
                line = _index_words(attempt.line)
                use = (trace, attempt)
                for length in range(1, len(line) + 1):
                    self._by_opening[line[:length]].append(use)

    def with_min_runs(self, min_runs: int) -> "Corpus":
        other = copy(self)
        other.min_runs, other._indexes = min_runs, {}
        return other

    def once(self, build: Callable[["Corpus"], Index]) -> Index:
        """What `build` makes of these runs, for the many lessons that would otherwise each go through them all."""
        if build not in self._indexes:
            self._indexes[build] = build(self)
        index: Index = self._indexes[build]
        return index

    def attempts_at(self, start: Words) -> list[Use]:
        """Every attempt whose command line opens with `start`, in the order in which they were made."""
        candidates = self._by_opening.get(_index_words(start), [])
        return [(trace, attempt) for trace, attempt in candidates if opens_with(attempt.line, start)]

    def is_enough(self, occurrences: Iterable[Occurrence]) -> bool:
        """Whether they come from enough independent runs."""
        return len(independent(occurrences)) >= self.min_runs

    def spans_tasks(self, occurrences: Iterable[Occurrence]) -> bool:
        """Whether they come from enough different tasks, for what could be true of one alone."""
        return len({occurrence.trace.task for occurrence in independent(occurrences)}) >= self.min_runs


def _index_words(line: Words) -> Words:
    """A command's opening, less all that a placeholder could stand for."""
    return tuple(takewhile(lambda word: "<" not in word, (word.partition("=")[0] for word in line[:INDEXED_WORDS])))


def independent(occurrences: Iterable[Occurrence]) -> tuple[Occurrence, ...]:
    """The first occurrence in each run, counting a run's forks and retries with it."""
    first: dict[str, Occurrence] = {}
    for occurrence in occurrences:
        first.setdefault(occurrence.trace.origin, occurrence)
    return tuple(first.values())


def successes_in(evidence: Iterable[Occurrence]) -> int:
    return sum(occurrence.trace.status == "success" for occurrence in evidence)


def weight_of(evidence: Sequence[Occurrence]) -> int:
    """What decides between rivals. A run that is known to have succeeded counts twice."""
    return len(evidence) + successes_in(evidence)


def listing(items: Iterable[str], last: str = "and") -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def code(words: Words | str) -> str:
    """A command or a path as a Markdown code span."""
    if isinstance(words, str):
        return f"`{words}`"
    # zsh takes `.[test]` for a pattern.
    return code(" ".join(f'"{word}"' if "[" in word or "(" in word else word for word in words))
