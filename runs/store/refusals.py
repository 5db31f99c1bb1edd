"""Carries a refusal of reuse from the record that states it to every copy, fork and part of its conversation."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from agentlint.plugin.run import Run
from agentlint.runs.fingerprints import MARK, OPENING, OPENING_EVENTS, digest, fingerprint
from agentlint.runs.privacy.redact import redact_run

EXCHANGE = 2 * MARK  # a question alone is too little to know a conversation by
SHARED_BY_FORKS = 2 * EXCHANGE  # strangers may share a greeting and its answer, but seldom more


class ConversationIdentity(NamedTuple):
    """What a conversation is known by, wherever it is copied to."""

    id: str
    origin: str
    opening: str  # the marks of its first events
    log: str  # the log that it is in, at one moment

    @classmethod
    def of(cls, run: Run) -> "ConversationIdentity":
        return cls(run.id, run.origin, fingerprint(run.steps, OPENING), run.source)

    @classmethod
    def as_stored(cls, run: Run) -> "ConversationIdentity":
        """Of a run that is not redacted yet, as the store would know it."""
        steps = tuple(islice((step for step in run.steps if step.role != "system"), OPENING_EVENTS))
        return cls(run.id, run.origin, fingerprint(redact_run(Run("", "", steps)).steps, OPENING), run.source)

    @property
    def names_its_conversation(self) -> bool:
        """Otherwise its origin comes from its first words, which strangers may share."""
        return bool(self.origin) and self.origin != digest(self.opening)

    def lineage(self) -> list[str]:
        """The keys that it shares with its forks, its retries and its sub-agents."""
        if self.origin:
            return [f"origin {self.origin}"] if self.names_its_conversation else []
        return [f"origin {digest(self.id)}"]

    def beginnings(self) -> list[str]:
        return [self.opening[:length] for length in range(EXCHANGE, len(self.opening), MARK)]

    def keys(self) -> list[str]:
        """What is remembered of a conversation that refuses. They hold none of its text."""
        whole = [f"whole {digest(self.opening)}"] if self.opening else []
        return [*self.lineage(), *whole, *(f"start {digest(marks)}" for marks in self.beginnings())]


class Refusals:
    """The conversations that refuse reuse, known by keys that hold none of their text."""

    def __init__(self, known: Iterable[tuple[str, str]] = ()) -> None:
        """`known` has keys of conversations that refuse, each with its log."""
        self._logs: defaultdict[str, set[str]] = defaultdict(set)
        for key, log in known:
            self._logs[key].add(log)

    def __bool__(self) -> bool:
        return bool(self._logs)

    def add(self, refusing: ConversationIdentity) -> None:
        for key in refusing.keys():  # noqa: SIM118
            self._logs[key].add(refusing.log)

    def cover(self, one: ConversationIdentity) -> bool:
        """Whether it descends from a conversation that refuses, or is a shorter, equal or longer copy of one."""
        logs = self._logs.get(f"whole {digest(one.opening)}", ())
        # One log lists a conversation once, so there the same few words are another person's.
        is_a_stranger = one.log in logs and len(one.opening) <= SHARED_BY_FORKS
        keys = [*one.lineage(), f"start {digest(one.opening)}", *(f"whole {digest(its)}" for its in one.beginnings())]
        if len(one.opening) > SHARED_BY_FORKS:
            keys.append(f"start {digest(one.opening[:SHARED_BY_FORKS])}")
        return any(key in self._logs for key in keys) or (bool(logs) and not is_a_stranger)


def refusal_test(runs: Iterable[Run], stored: Refusals | None = None) -> Callable[[Run], bool]:
    """Tells whether a run read straight from a log is refused: by itself, by one of `runs`, or by the store."""
    stated = Refusals()
    for run in runs:
        if run.consent == "withheld":
            stated.add(ConversationIdentity.of(run))

    def is_refused(run: Run) -> bool:
        if run.consent == "withheld" or (stated and stated.cover(ConversationIdentity.of(run))):
            return True
        return bool(stored and stored.cover(ConversationIdentity.as_stored(run)))

    return is_refused
