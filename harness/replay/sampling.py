"""Streams the turns to replay out of logs or the run store."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from agentlint.harness.replay.aim import Aim, RemovedLine
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Run
from agentlint.runs.conduct.edits import changes_in
from agentlint.runs.conduct.reading import commands_of, is_scratch
from agentlint.runs.conduct.rewrites import AGENTS_NOTES
from agentlint.runs.conduct.turn import TurnSpan, Unit, turn_spans
from agentlint.runs.importing import NotALog, read_runs
from agentlint.runs.logs.locate import logs_under
from agentlint.runs.logs.logfile import MALFORMED, UnreadableLog
from agentlint.runs.store.refusals import ConversationIdentity, Refusals, refusal_test
from agentlint.runs.transcript import Importer

# Called once for each pass over the input. It counts what it cannot read.
Source = Callable[[Counter[str]], Iterable[Run]]
ERRAND = re.compile(r"(?i)\b(?:commit|push|merge|PR|pull request)\b|커밋")
MAX_ERRAND = 80  # characters
AIMED = 2  # turns of each conversation
HEAD_START = 8  # the turns that an instruction gets before a line that only describes gets any


@dataclass(frozen=True)
class Sampling:
    turns: Literal["work", "last", "all"] | int = "work"  # of each conversation
    unit: Unit = "turn"
    conversations: int | None = None
    require_consent: bool = False
    seed: int = 0
    is_aimed: bool = False  # at the turns in which removed lines of guidance applied


class SampledTurn(NamedTuple):
    run: Run  # the main conversation alone
    span: TurnSpan
    weight: float  # how many of its conversation's turns it stands for
    aimed_at: tuple[str, ...] = ()  # the removed lines that applied in it

    @property
    def cluster(self) -> str:
        return self.run.origin or self.run.id

    @property
    def label(self) -> str:
        """The run and the step, numbered as `runs show` does."""
        return f"{self.run.id}:{self.span.start + 1}"


@dataclass
class InputCounts:
    conversations: int = 0  # that may be replayed
    left_out: Counter[str] = field(default_factory=Counter)
    aimed_at: Counter[str] = field(default_factory=Counter)  # the turns that were picked for each removed line


def files_source(paths: Sequence[Path], importers: Mapping[str, Importer]) -> Source:
    def read(left_out: Counter[str]) -> Iterator[Run]:
        skipped: Counter[str] = Counter()
        for path in paths:
            if not path.is_dir() and not path.is_file():
                raise AgentlintError(f"{path}: is not a regular file, and logs are read twice: to plan, and to replay")
            for log in logs_under(path) if path.is_dir() else [path]:
                try:
                    yield from read_runs(log, importers, skipped)
                except UnreadableLog as error:
                    if log == path:
                        raise AgentlintError(f"{log}: {error}") from error
                    left_out["files with no log" if isinstance(error, NotALog) else "unreadable files"] += 1
        left_out += {"malformed records": skipped[MALFORMED]}

    return read


def with_shared_refusals(source: Source, stored: Refusals | None = None) -> Source:
    """`source`, with consent withheld for each record of a conversation if any of its records withholds it.

    That includes the records that the run store has seen, which `stored` gives.
    """

    @cache
    def test() -> Callable[[Run], bool]:
        return refusal_test(source(Counter()), stored)

    def read(left_out: Counter[str]) -> Iterator[Run]:
        is_refused = test()
        return (replace(run, consent="withheld") if is_refused(run) else run for run in source(left_out))

    return read


def conversations(source: Source, sampling: Sampling, counts: InputCounts) -> Iterator[tuple[Run, list[TurnSpan]]]:
    """The conversations that may be replayed, with their turns."""
    seen: set[tuple[int, bool]] = set()  # each turn's hash, and whether it has an answer
    for run in source(counts.left_out):
        if run.consent == "withheld":
            counts.left_out["consent withheld"] += 1
        elif sampling.require_consent and run.consent != "given":
            counts.left_out["consent not given"] += 1
        else:
            if any(step.thread for step in run.steps):
                run = replace(run, steps=tuple(step for step in run.steps if not step.thread))
            spans = turn_spans(run.steps, sampling.unit)
            # Some logs lack the request. In an agent's log, a last message with no answer is a farewell.
            spans = [one for one in spans if one.start and (one.end > one.start or run.agent == "openai-chat")]
            may_repeat = bool(spans) and (sampling.is_aimed or sampling.turns not in ("work", "last"))
            if may_repeat and run.origin:
                may_repeat = ConversationIdentity.of(run).names_its_conversation
            if may_repeat and not (spans := _unseen(run, spans, seen)):
                counts.left_out["copies"] += 1
            elif spans:
                counts.conversations += 1
                yield run, spans
            elif run.steps:
                counts.left_out["no turn to replay"] += 1


def sample_turns(
    source: Source, sampling: Sampling, counts: InputCounts, aim: Aim | None = None
) -> Iterator[SampledTurn]:
    """The turns to replay, which are the same on every call. Fills `counts` in as it goes."""
    drawn = None
    if sampling.conversations:
        total = sum(1 for _ in conversations(source, sampling, InputCounts()))
        # A larger sample holds the smaller one, so what was paid for is used again.
        order = list(range(total))
        random.Random(sampling.seed).shuffle(order)
        drawn = set(order[: sampling.conversations])
    for number, (run, spans) in enumerate(conversations(source, sampling, counts)):
        if drawn is not None and number not in drawn:
            continue
        if sampling.is_aimed and aim:
            yield from _aimed(run, spans, sampling, aim, counts)
        elif sampling.turns == "last":
            yield SampledTurn(run, spans[-1], 1.0)
        elif sampling.turns == "work":
            yield SampledTurn(run, max(reversed(spans), key=partial(_work_in, run)), 1.0)
        elif sampling.turns == "all" or sampling.turns >= len(spans):
            yield from (SampledTurn(run, span, 1.0) for span in spans)
        else:
            sampled = random.Random(f"{sampling.seed} {run.id}").sample(spans, sampling.turns)
            yield from (SampledTurn(run, span, len(spans) / sampling.turns) for span in sorted(sampled))


def _work_in(run: Run, span: TurnSpan) -> int:
    """2 if it changes files; 1 if it does more than look after git, or is plain chat; else 0."""
    steps = run.steps[span.start : span.end]
    request = next((step.text for step in reversed(run.steps[: span.start]) if step.role == "user"), "")
    if not run.cwd and not any(step.action and (step.action.command or step.action.edits) for step in run.steps):
        return 1
    if len(request) < MAX_ERRAND and ERRAND.search(request):
        return 0
    if any(not is_scratch(edit.path, run.cwd) and not AGENTS_NOTES.search(edit.path) for edit in changes_in(steps)):
        return 2
    calls = (commands_of(step) or [("",)] for step in steps if step.action)
    return int(span.start == span.end or any(words[0] not in ("git", "gh", "cd") for call in calls for words in call))


def _aimed(run: Run, spans: list[TurnSpan], sampling: Sampling, aim: Aim, counts: InputCounts) -> list[SampledTurn]:
    """The lines with the fewest turns so far get theirs first, so that one common line does not take them all."""
    lines: dict[TurnSpan, list[RemovedLine]] = {}
    for line, moments in aim.moments(run).items():
        counts.aimed_at[line.text] += 0
        for span in {span for span in spans for at in moments if span.start <= at < max(span.end, span.start + 1)}:
            lines.setdefault(span, []).append(line)
    if not lines:
        counts.left_out["no removed line applied"] += 1

    def coverage(span: TurnSpan) -> int:
        return min(counts.aimed_at[line.text] - HEAD_START * bool(line.rules) for line in lines[span])

    most = len(lines) if sampling.turns == "all" else sampling.turns if isinstance(sampling.turns, int) else AIMED
    waiting = sorted(lines)
    picked: dict[TurnSpan, tuple[str, ...]] = {}
    random.Random(f"{sampling.seed} {run.id}").shuffle(waiting)
    while waiting and len(picked) < most:
        waiting.remove(span := min(waiting, key=coverage))
        picked[span] = tuple(line.text for line in lines[span])
        counts.aimed_at.update(picked[span])
    return [SampledTurn(run, span, 1.0, picked[span]) for span in sorted(picked)]


def _unseen(run: Run, spans: list[TurnSpan], seen: set[tuple[int, bool]]) -> list[TurnSpan]:
    """A log of requests repeats a conversation's earlier turns in each record, and so does a fork or a copy."""
    said = ((step.text, step.action and str(step.action.arguments)) for step in run.steps)
    marks = list(accumulate(said, lambda mark, step: hash((mark, step)), initial=hash(run.origin or run.id)))
    new = [span for span in spans if seen.isdisjoint(((marks[span.end], True), (marks[span.start], False)))]
    seen.update((marks[span.end], span.end > span.start) for span in new)
    return new
