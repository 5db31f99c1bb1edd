"""All that a run has shown, as events and then as claims. Each fold chooses among these, so nothing decays."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agentlint.base.text import clip_middle, one_line
from agentlint.base.words import folded, sentences, terms
from agentlint.plugin.model import Message, ToolCall

LONGEST_LABEL = 100
LONGEST_CLAIM = 400
SHORT_OUTPUT = 200
MOST_SOURCES = 2
# How far a claim is wanted whatever its words, in units of one rare word of the task.
WHOLE_OUTPUT, FAILURE = 0.5, 1.5
_HIT = re.compile(r"^\[([^\]\n]+)\]", re.MULTILINE)
_REFERS_BACK = re.compile(r"(?:It|Its|They|Their|This|That|These|Those|He|She|His|Her|Both)\b|(?:그|이)(?: |것|는 |들)")
_LINE_NUMBER = re.compile(r"\b\d+\t|, line \d+")
_TROUBLE = re.compile(r"error|fail|exception|denied|not found|no such|cannot|fatal", re.IGNORECASE)
Standing = Literal["trusted", "contradicted", "uncertain"]
STANDINGS: tuple[Standing, ...] = ("trusted", "contradicted", "uncertain")  # of duplicates, the earliest here wins


@dataclass(frozen=True)
class Event:
    """One tool call with its output, or a remark with no call."""

    step: int
    remark: str  # what the agent said first
    call: ToolCall | None = None
    output: str = ""
    failed: bool = False
    refused: bool = False  # by the harness, so that it never happened

    @property
    def action(self) -> str:
        if not self.call:
            return ""
        return f"{self.call.name} {json.dumps(self.call.arguments, ensure_ascii=False, sort_keys=True)}"

    @property
    def label(self) -> str:
        brief = self._brief(LONGEST_LABEL)
        if self.refused:
            return f"{brief} (refused)"
        return f"{brief} (failed)" if self.failed else brief

    @property
    def is_search(self) -> bool:
        return bool(self.call and self.call.name == "search")

    @property
    def document(self) -> str:
        """The name that cites what was opened, if anything was."""
        return one_line(str(self.call.arguments.get("source", ""))).strip("[]") if self.call else ""

    @property
    def source(self) -> str:
        if self.document and not self.failed:
            return re.sub(r" page \d+$", "", self.document)
        return f"step {self.step}: {self._brief(LONGEST_LABEL // 2)}"

    @property
    def remark_source(self) -> str:
        return f"your words at step {self.step}"

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each source with what was seen of it. A search shows a little of several."""
        parts = _HIT.split(self.output) if self.is_search else []
        if len(parts) > 1:
            yield from zip(parts[1::2], parts[2::2], strict=True)
        elif self.document and not self.failed:
            path = re.escape(self.source.partition("#")[0])
            yield self.source, re.sub(rf"(?m)^\[{path}[^\]\n]*\] ?|^\(Next: .*\)\Z", "", self.output)
        elif self.output.strip():
            yield self.source, self.output

    def _brief(self, length: int) -> str:
        """The call in a few words. A path or an option says more of an action than the text that it wrote."""
        if not self.call:
            return ""
        values = {name: str(value) for name, value in self.call.arguments.items()}
        if len(values) > 1:
            kept = [f"{name}={value}" for name, value in values.items() if "\n" not in value]
            return f"{self.call.name} {_short(' '.join(kept), length)}"
        return " ".join([self.call.name, *(_short(value, length) for value in values.values())])


def events_in(messages: Sequence[Message], first_step: int) -> list[Event]:
    events: list[Event] = []
    for position, message in enumerate(messages):
        if message.role != "assistant":
            continue
        # Some servers give every call the same id, so answers are matched by their order.
        answers = iter(messages[position + 1 : position + 1 + len(message.calls)])
        for index, call in enumerate(message.calls or (None,)):
            answer = next(answers, Message("tool"))
            failed = answer.is_error or bool(re.search(r"\[exit status \d+\]$", answer.text))
            remark, refused = "" if index else message.text, bool(answer.warning and not answer.text)
            events.append(Event(first_step + len(events), remark, call, answer.text, failed, refused))
    return events


@dataclass(frozen=True)
class Claim:
    """One statement in the notes, with its sources and how far it can be trusted."""

    text: str
    standing: Standing
    sources: tuple[str, ...]
    reason: str = ""  # why it is contradicted
    next_action: str = ""  # what would settle it, if it is uncertain

    def __post_init__(self) -> None:
        if not (self.text and self.sources):
            raise ValueError("a claim needs text and a source")
        if self.standing == "uncertain" and not self.next_action:
            raise ValueError("an uncertain claim needs a next action")


@dataclass
class SourcedClaim:
    claim: Claim
    step: int
    terms: frozenset[str]
    title: frozenset[str] = frozenset()
    follows: "SourcedClaim | None" = None  # the statement before it, which may hold its subject
    leans: bool = False  # it was chosen mainly for the sake of that one
    sought: frozenset[str] = frozenset()  # what the agent was looking for when it saw this
    worth: float = 0.0
    is_remark: bool = False  # the agent's own words
    written: bool = False  # by a model, not quoted
    merit: float = 0.0  # its value when it was last weighed, before anything had been chosen
    is_dormant: bool = False  # it was far from being chosen, so it is not weighed until something calls for it


class Evidence:
    """Every claim of a run so far, and the sources that the agent has seen."""

    def __init__(self) -> None:
        self.pieces: dict[str, SourcedClaim] = {}
        self.frequency: Counter[str] = Counter()
        self.read: dict[str, dict[str, None]] = {}  # the texts of each source that was opened or run
        self.glimpsed: set[str] = set()  # search results, and the agent's own words
        self.actions: list[str] = []
        self.aim: frozenset[str] = frozenset()  # what the agent said and did last
        self._query: frozenset[str] = frozenset()
        self._outputs: dict[str, tuple[str, set[str]]] = {}  # by action: its last source and pieces

    def add(self, event: Event) -> None:
        if event.is_search:
            self._query = terms(event.label)
        self.aim = self._query | terms(event.remark[:1000]) | terms(event.label if event.output else "")
        self.glimpsed.add(event.remark_source)
        remark = one_line(event.remark)
        for text in filter(terms, [remark]) if len(remark) <= LONGEST_CLAIM else _statements(event.remark):
            claim = Claim(text, "uncertain", (event.remark_source,), next_action="verify")
            self.pieces[self._keep(claim, event.step)].is_remark = True
        if event.call:
            self.actions.append(event.label)
        keys = {key for source, text in event.texts() for key in self._add_output(event, source, text)}
        if event.call and not (event.is_search or event.refused):
            self._supersede(event, keys)

    def _add_output(self, event: Event, source: str, output: str) -> Iterator[str]:
        if event.is_search:
            self.glimpsed.add(source)
        else:
            self.read.setdefault(source, {})[output.lstrip()] = None
        title = terms(output.strip().partition("\n")[0][:200])
        is_short = len(output) <= SHORT_OUTPUT and not (event.is_search or event.document)
        before = None
        for text in [one_line(output)] if is_short else _statements(output):
            if event.is_search:
                key = self._keep(Claim(text, "uncertain", (source,), next_action="open it"), event.step)
            else:
                # "42" means nothing apart from the command that printed it.
                worth, scope = (WHOLE_OUTPUT, event.action) if is_short else (0.0, "")
                if event.failed and _TROUBLE.search(text):
                    worth = FAILURE
                key = self._keep(Claim(text, "trusted", (source,)), event.step, worth, scope)
            if (piece := self.pieces[key]).step == event.step:
                piece.title, piece.follows = title, before
            before = piece
            yield key

    def _keep(self, claim: Claim, step: int, worth: float = 0, scope: str = "") -> str:
        key = folded(claim.text + scope)
        if not (known := self.pieces.get(key)):
            piece = SourcedClaim(claim, step, terms(_LINE_NUMBER.sub("", claim.text)), sought=self.aim, worth=worth)
            self.pieces[key] = piece
            self.frequency.update(piece.terms)
            return key
        known.worth, known.is_dormant = max(known.worth, worth), False
        if claim.standing == known.claim.standing:
            sources = tuple(dict.fromkeys(known.claim.sources + claim.sources))
            known.claim = replace(claim, sources=sources[-MOST_SOURCES:])
        elif claim.standing == "trusted":
            known.claim, known.step = claim, step
        return key

    def _supersede(self, event: Event, keys: set[str]) -> None:
        """What an action showed before, and shows no longer, has been overtaken."""
        source, before = self._outputs.get(event.action, ("", set()))
        self._outputs[event.action] = event.source, keys
        for piece in (self.pieces[key] for key in before - keys):
            if piece.claim.sources[-1] == source:
                reason = f"no longer shown at step {event.step}."
                piece.claim = replace(piece.claim, standing="contradicted", reason=reason)


def _statements(text: str) -> Iterator[str]:
    """Sentences, or the lines of a log. One that refers back is kept with the one before it."""
    for paragraph in re.split(r"\n\s*\n", text):
        found = sentences(paragraph)
        if any(len(sentence) > LONGEST_CLAIM for sentence in found):
            found = [sentence for line in paragraph.splitlines() for sentence in sentences(line)]
        joined: list[str] = []
        for sentence in found:
            if joined and _REFERS_BACK.match(sentence) and len(joined[-1]) + len(sentence) < LONGEST_CLAIM:
                joined[-1] += " " + sentence
            else:
                joined += [sentence] if len(sentence) <= LONGEST_CLAIM else textwrap.wrap(sentence, LONGEST_CLAIM)
        yield from filter(terms, joined)


def _short(text: str, length: int) -> str:
    return clip_middle(one_line(text), length, "…", head=length // 3)
